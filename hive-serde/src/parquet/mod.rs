//! Parquet files as Hive writes and reads them, on the `parquet` crate.
//!
//! That crate cannot write INT96 from Arrow, and reads it into 64 bits, which lose either digits or centuries. But the
//! pages of an INT96 column are exactly those of a column of twelve bytes. So the crate is shown a schema with such
//! columns, the file keeps INT96, and [`int96`] converts the bytes.

mod clock;
mod file;
mod footer;
mod int96;
mod leaf;
mod options;
mod scan;
mod schema;
mod write;

use std::io::Write;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;

use crate::container::no_batches;
use crate::format::{Batches, FileBytes, FileFormat, FileSpec, FileSummary, FileWriter, ReadRequest};
use crate::reading::{batches_of, in_file, without_panic};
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

    /// For each column, the field of the file that Arrow's reader decodes to exactly its values, if there is one.
    ///
    /// The reader must ignore the file's Arrow schema, and be asked for string views. Its bounds are right too.
    pub fn direct_fields(&self, footer: &ParquetMetaData) -> Vec<Option<usize>> {
        let layout = Layout::new(self.spec.clone(), footer).ok();
        (0..self.spec.columns.len()).map(|column| layout.as_ref()?.direct_field(column, footer)).collect()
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
}

/// The crate trusts a file's pages.
fn guarded<T>(file: &Arc<dyn FileBytes>, read: impl FnOnce() -> Result<T>) -> Result<T> {
    in_file(&**file, || without_panic(read))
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
        let file = request.file.clone();
        if file.size() == 0 {
            return Ok(no_batches());
        }
        let mut scan = guarded(&file, || {
            let (footer, layout) = self.open(&file)?;
            Scan::new(footer, layout, request)
        })?;
        Ok(batches_of(file, move || without_panic(|| scan.next_batch())))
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
