//! Parquet files as Hive writes and reads them, on the `parquet` crate.
//!
//! That crate cannot write INT96 from Arrow, and reads it into 64 bits, which lose either digits or centuries. But the
//! pages of an INT96 column are exactly those of a column of twelve bytes. So the crate is shown a schema with such
//! columns, the file keeps INT96, and [`int96`] converts the bytes.
//!
//! Top-level columns in the usual encodings are decoded by [`decode`], a page at a time and only for the rows that a
//! scan's filters have left. The crate's reader decodes the others.

mod clock;
mod decode;
mod file;
mod footer;
mod groups;
mod int96;
mod leaf;
mod options;
mod others;
mod scan;
mod schema;
mod window;
mod write;

use std::io::Write;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;

use crate::format::{Batches, FileBytes, FileFormat, FileSpec, FileSummary, FileWriter, LazyBatches, ReadRequest};
use crate::reading::{InFile, damaged, in_file, whole_batches, without_panic};
use crate::{Column, Error, Notices, Result};
use file::Layout;
use scan::Scan;

const MAGIC: &[u8] = b"PAR1";

/// Keys of a file's metadata.
const WRITER_ZONE: &str = "writer.time.zone";
const WRITER_PROLEPTIC: &str = "writer.date.proleptic";
const WRITER_LEGACY: &str = "writer.zone.conversion.legacy";
/// Before a column's name, the key of its CHAR or VARCHAR type. It spares a reader from checking each value's length.
const TEXT_TYPE_PREFIX: &str = "datafusion-hive.type.";

const WRITER_NAME: &str = "datafusion-hive";

#[derive(Debug, Clone)]
pub struct ParquetFormat {
    spec: Arc<FileSpec>,
}

impl ParquetFormat {
    pub fn new(spec: FileSpec) -> Result<Self> {
        Ok(Self { spec: Arc::new(spec) })
    }

    /// The columns that a file holds, whatever the table's are.
    pub fn file_columns(&self, file: Arc<dyn FileBytes>) -> Result<Vec<Column>> {
        guarded(&file, || self.open(&file)?.1.stored_columns())
    }

    fn open(&self, file: &Arc<dyn FileBytes>) -> Result<(ParquetMetaData, Layout)> {
        let footer = footer::read(&**file)?;
        let layout = Layout::new(self.spec.clone(), &footer)?;
        Ok((footer, layout))
    }

    fn open_once(&self, request: &ReadRequest) -> Result<Arc<(ParquetMetaData, Layout)>> {
        if let Some(known) = request.footer.get().and_then(|known| Arc::clone(known).downcast().ok()) {
            return Ok(known);
        }
        let opened = Arc::new(self.open(&request.file)?);
        request.footer.get_or_init(|| opened.clone());
        Ok(opened)
    }
}

/// The crate trusts a file's pages.
fn guarded<T>(file: &Arc<dyn FileBytes>, read: impl FnOnce() -> Result<T>) -> Result<T> {
    in_file(&**file, || without_panic(read))
}

/// A failure of the storage stays one.
fn read_error(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => cause.downcast::<Error>().map_or_else(damaged, |cause| *cause),
        other => damaged(format!("its data is damaged ({other})")),
    }
}

/// A failure of the output stays one, so that a full disk is reported as such.
fn write_error(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => match cause.downcast::<std::io::Error>() {
            Ok(cause) => Error::Io(*cause),
            Err(cause) => Error::invalid(format!("cannot write Parquet: {cause}")),
        },
        other => Error::invalid(format!("cannot write Parquet: {other}")),
    }
}

impl FileFormat for ParquetFormat {
    fn is_splittable(&self, _path: &str) -> bool {
        true
    }

    fn read(&self, request: ReadRequest) -> Result<Batches> {
        whole_batches(self, &self.spec, request)
    }

    fn read_lazily(&self, request: ReadRequest) -> Result<Box<dyn LazyBatches>> {
        let file = request.file.clone();
        let scan = (file.size() > 0).then(|| guarded(&file, || Scan::new(self.open_once(&request)?, request)));
        let scan = scan.transpose()?;
        Ok(Box::new(InFile(file, scan)))
    }

    fn summary(&self, file: Arc<dyn FileBytes>) -> Result<Option<FileSummary>> {
        let columns = 0..self.spec.columns.len();
        if file.size() == 0 {
            return Ok(Some(FileSummary { rows: 0, bounds: vec![None; columns.len()] }));
        }
        guarded(&file, || {
            let (footer, layout) = self.open(&file)?;
            let groups: Vec<_> = footer.row_groups().iter().collect();
            let bounds = columns.map(|column| layout.bounds(column, &groups).map(Some)).collect::<Result<_>>()?;
            Ok(Some(FileSummary { rows: footer.file_metadata().num_rows() as u64, bounds }))
        })
    }

    fn check(&self, file: Arc<dyn FileBytes>) -> Result<()> {
        if file.size() == 0 { Ok(()) } else { guarded(&file, || footer::read(&*file).map(|_| ())) }
    }

    fn extension(&self) -> &str {
        ""
    }

    fn writer(&self, out: Box<dyn Write + Send>, _notices: &Notices) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(write::Writer::new(&self.spec, out)?))
    }
}
