//! From the class names in a table's metadata to the code that reads and writes its files.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::Arc;

use super::mixed::Mixed;
use super::{Batches, Container, FileFormat, FileSpec, FileWriter, JSON_SERDE, LAZY_SIMPLE_SERDE, SerDe};
use crate::avro::{self, AvroFormat};
use crate::codec::charset::Transcoded;
use crate::codec::columnar::Columnar;
use crate::codec::csv::{self, OpenCsv};
use crate::codec::json::Json;
use crate::codec::lazy_binary::LazyBinary;
use crate::codec::lazy_simple::LazySimple;
use crate::codec::regex::Regex;
use crate::codec::xml::Xml;
use crate::container::rc::RcFormat;
use crate::container::sequence::SequenceFormat;
use crate::container::text::TextFormat;
use crate::orc::OrcFormat;
use crate::parquet::ParquetFormat;
use crate::{Column, Error, Notices, Result};

/// The formats that a session knows: the built-in ones, and the user's own SerDes.
#[derive(Debug, Clone)]
pub struct Formats {
    serdes: BTreeMap<String, Arc<dyn SerDe>>,
}

impl Default for Formats {
    fn default() -> Self {
        let serdes: [(&str, Arc<dyn SerDe>); _] = [
            (LAZY_SIMPLE_SERDE, Transcoded::shared(LazySimple::OneByte)),
            ("org.apache.hadoop.hive.serde2.MetadataTypedColumnsetSerDe", Transcoded::shared(LazySimple::OneByte)),
            ("org.apache.hadoop.hive.serde2.MultiDelimitSerDe", Transcoded::shared(LazySimple::MultiDelimit)),
            ("org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe", Transcoded::shared(LazySimple::MultiDelimit)),
            ("org.apache.hadoop.hive.serde2.DelimitedJSONSerDe", Transcoded::shared(LazySimple::Printed)),
            (csv::CLASS, Transcoded::shared(OpenCsv)),
            (JSON_SERDE, Transcoded::shared(Json::Hive)),
            ("org.apache.hive.hcatalog.data.JsonSerDe", Transcoded::shared(Json::Hive)),
            ("org.apache.hcatalog.data.JsonSerDe", Transcoded::shared(Json::Hive)),
            ("org.openx.data.jsonserde.JsonSerDe", Transcoded::shared(Json::OpenX)),
            ("org.apache.hadoop.hive.serde2.RegexSerDe", Transcoded::shared(Regex::BuiltIn)),
            ("org.apache.hadoop.hive.contrib.serde2.RegexSerDe", Transcoded::shared(Regex::Contrib)),
            ("com.ibm.spss.hive.serde2.xml.XmlSerDe", Transcoded::shared(Xml)),
            ("org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe", Arc::new(LazyBinary)),
        ];
        Self { serdes: serdes.into_iter().map(|(class, serde)| (class.to_owned(), serde)).collect() }
    }
}

impl Formats {
    /// Makes `ROW FORMAT SERDE 'class'` work, in text files and SequenceFiles.
    pub fn register_serde(&mut self, class: impl Into<String>, serde: Arc<dyn SerDe>) {
        self.serdes.insert(class.into(), serde);
    }

    pub fn knows_serde(&self, class: &str) -> bool {
        self.serdes.contains_key(class) || Container::of_serde(class).is_some() || Columnar::of_class(class).is_some()
    }

    /// The columns that the SerDe dictates, whatever was declared. An unknown SerDe dictates none.
    pub fn columns(&self, spec: &FileSpec) -> Result<Option<Vec<Column>>> {
        if Container::of_serde(&spec.storage.serde) == Some(Container::Avro) {
            return avro::columns(spec).map(Some);
        }
        self.serdes.get(&spec.storage.serde).map_or(Ok(None), |serde| serde.columns(spec))
    }

    /// Fails, naming the class, if the SerDe or the input format is unknown.
    pub fn bind(&self, spec: FileSpec) -> Result<Arc<dyn FileFormat>> {
        let class = &spec.storage.input_format;
        let input = spec.storage.container().ok_or_else(|| Error::Unsupported(format!("the input format {class}")))?;
        if !self.knows_serde(&spec.storage.serde) {
            return Err(Error::Unsupported(format!("the SerDe {}", spec.storage.serde)));
        }
        let output = match Container::of_class(&spec.storage.output_format) {
            output if output == Some(input) => return self.bind_container(input, spec),
            Some(output) => self.bind_container(output, spec.clone()).map_err(|error| error.to_string()),
            None => Err(format!("the output format {} is not supported", spec.storage.output_format)),
        };
        Ok(Arc::new(Mixed { storage: spec.storage.clone(), input: self.bind_container(input, spec)?, output }))
    }

    fn bind_container(&self, container: Container, spec: FileSpec) -> Result<Arc<dyn FileFormat>> {
        Ok(match container {
            Container::Text | Container::Xml => Arc::new(self.text(spec)?),
            Container::Sequence => Arc::new(SequenceFormat { serde: self.serde(&spec)?, spec }),
            Container::Rc => Arc::new(RcFormat {
                serde: Columnar::of_class(&spec.storage.serde).ok_or_else(|| misplaced(&spec))?,
                spec,
            }),
            _ if Container::of_serde(&spec.storage.serde) != Some(container) => return Err(misplaced(&spec)),
            Container::Orc => Arc::new(OrcFormat::new(spec)?),
            Container::Parquet => Arc::new(ParquetFormat::new(spec)?),
            Container::Avro => Arc::new(AvroFormat::new(spec)?),
        })
    }

    /// Reads all the columns from lines of text that are not in a file. Messages call the stream `name`.
    pub fn stream_reader(
        &self,
        spec: FileSpec,
        name: &str,
        stream: Box<dyn Read + Send>,
        batch_size: usize,
        notices: &Notices,
    ) -> Result<Batches> {
        self.text(spec)?.read_stream(name, stream, batch_size, notices)
    }

    /// Writes rows as lines of text, never compressed.
    pub fn stream_writer(
        &self,
        spec: FileSpec,
        out: Box<dyn Write + Send>,
        notices: &Notices,
    ) -> Result<Box<dyn FileWriter>> {
        self.text(spec)?.write_stream(out, notices)
    }

    fn text(&self, spec: FileSpec) -> Result<TextFormat> {
        let serde = self.serde(&spec)?;
        TextFormat::new(spec, serde)
    }

    fn serde(&self, spec: &FileSpec) -> Result<Arc<dyn SerDe>> {
        self.serdes.get(&spec.storage.serde).cloned().ok_or_else(|| misplaced(spec))
    }
}

fn misplaced(spec: &FileSpec) -> Error {
    Error::Unsupported(format!("the SerDe {} with {}", spec.storage.serde, spec.storage.input_format))
}
