//! The Java class names by which tables say how they are stored.

use serde::{Deserialize, Serialize};

pub const LAZY_SIMPLE_SERDE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
pub(crate) const JSON_SERDE: &str = "org.apache.hadoop.hive.serde2.JsonSerDe";
pub(crate) const BINARY_COLUMNAR_SERDE: &str = "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe";

/// The three Java classes by which Hive names a format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StorageFormat {
    pub serde: String,
    pub input_format: String,
    pub output_format: String,
}

/// The kind of file that an input or output format stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Container {
    Text,
    Sequence,
    Rc,
    Orc,
    Parquet,
    Avro,
    /// Text whose records lie between two tags.
    Xml,
}

impl Container {
    /// Takes an input or output format. Many have moved between packages, so the package is not compared.
    pub fn of_class(class: &str) -> Option<Self> {
        let (package, name) = class.rsplit_once('.')?;
        let known = ["org.apache.", "parquet.hive", "com.ibm.spss.hive"];
        known.iter().find(|known| package.starts_with(**known))?;
        Some(match name.strip_suffix("InputFormat").or(name.strip_suffix("OutputFormat"))? {
            "Text" | "HiveIgnoreKeyText" | "IgnoreKeyText" | "CombineText" => Self::Text,
            "SequenceFile" | "HiveSequenceFile" => Self::Sequence,
            "RCFile" => Self::Rc,
            "Orc" | "VectorizedOrc" => Self::Orc,
            "MapredParquet" | "DeprecatedParquet" | "VectorizedParquet" => Self::Parquet,
            "AvroContainer" => Self::Avro,
            "Xml" => Self::Xml,
            _ => return None,
        })
    }

    /// The container of a SerDe that works with only one.
    pub(crate) fn of_serde(class: &str) -> Option<Self> {
        match class {
            "org.apache.hadoop.hive.ql.io.orc.OrcSerde" | "org.apache.hadoop.hive.ql.io.orc.VectorizedOrcSerde" => {
                Some(Self::Orc)
            }
            "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe" | "parquet.hive.serde.ParquetHiveSerDe" => {
                Some(Self::Parquet)
            }
            "org.apache.hadoop.hive.serde2.avro.AvroSerDe" => Some(Self::Avro),
            _ => None,
        }
    }
}

impl StorageFormat {
    /// The format of `STORED AS name`, in any case.
    pub fn named(name: &str) -> Option<Self> {
        const TEXT: [&str; 2] =
            ["org.apache.hadoop.mapred.TextInputFormat", "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"];
        let (serde, [input, output]) = match name.to_ascii_lowercase().as_str() {
            "textfile" => (LAZY_SIMPLE_SERDE, TEXT),
            "jsonfile" => (JSON_SERDE, TEXT),
            "sequencefile" => (
                LAZY_SIMPLE_SERDE,
                [
                    "org.apache.hadoop.mapred.SequenceFileInputFormat",
                    "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
                ],
            ),
            "rcfile" => (
                BINARY_COLUMNAR_SERDE,
                ["org.apache.hadoop.hive.ql.io.RCFileInputFormat", "org.apache.hadoop.hive.ql.io.RCFileOutputFormat"],
            ),
            "orc" | "orcfile" => (
                "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
                ["org.apache.hadoop.hive.ql.io.orc.OrcInputFormat", "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"],
            ),
            "parquet" | "parquetfile" => (
                "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
                [
                    "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
                    "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
                ],
            ),
            "avro" | "avrofile" => (
                "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
                [
                    "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
                    "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
                ],
            ),
            _ => return None,
        };
        Some(Self { serde: serde.into(), input_format: input.into(), output_format: output.into() })
    }

    /// Delimited text.
    pub fn text() -> Self {
        Self::named("textfile").unwrap_or_default()
    }

    /// The kind of file that is read, if we know its class.
    pub fn container(&self) -> Option<Container> {
        Container::of_class(&self.input_format)
    }

    pub fn is_orc(&self) -> bool {
        self.container() == Some(Container::Orc)
    }

    pub fn is_parquet(&self) -> bool {
        self.container() == Some(Container::Parquet)
    }

    pub fn is_avro(&self) -> bool {
        self.container() == Some(Container::Avro)
    }
}
