//! ORC files, read and written.
//!
//! A file is a row of *stripes* and a footer. In a stripe, each column is a few *streams*: which rows have a value,
//! the values, their lengths, a dictionary. A stream is a row of compressed *chunks*. Every 10,000 rows or so make a
//! *row group*, for which an index gives each column's bounds and each stream's position.
//!
//! Only the protobuf messages are orc-rust's. Its reader takes about twice as long as Parquet's, cannot seek to a row
//! group, decode part of a struct or produce string views, and panics on damaged input. The decoders here unpack a run
//! at a time into Arrow's buffers, check every length against the bytes that are there, and share a stripe's
//! dictionary among its batches.

mod acid;
mod bloom;
mod codec;
mod encoding;
mod read;
mod schema;
mod write;

use std::io::Write;
use std::sync::Arc;

use crate::calendar::Calendar;
use crate::evolve::{Dialect, Rules};
use crate::format::{Batches, FileBytes, FileFormat, FileSpec, FileSummary, FileWriter, LazyBatches, ReadRequest};
use crate::options::Given;
use crate::reading::{InFile, in_file, whole_batches};
use crate::{Column, Notices, Result};
use read::{Defaults, OpenFile, Scan};

const MAGIC: &str = "ORC";

#[derive(Debug, Clone)]
pub struct OrcFormat {
    /// With the event columns, if the files are transactional.
    spec: Arc<FileSpec>,
    /// How many of the columns are the table's own.
    table_width: usize,
}

impl OrcFormat {
    pub fn new(spec: FileSpec) -> Result<Self> {
        Ok(Self { table_width: spec.columns.len(), spec: Arc::new(spec) })
    }

    /// The files of a full ACID table, seen as flat rows: the table's columns, then `operation`,
    /// `originalTransaction`, `bucket`, `rowId` and `currentTransaction`.
    ///
    /// These five are NULL in a file from before the table was transactional. Events must be written in key order.
    pub fn for_acid(mut spec: FileSpec) -> Result<Self> {
        let table_width = spec.columns.len();
        spec.columns.extend(acid::event_columns());
        Ok(Self { table_width, spec: Arc::new(spec) })
    }

    /// The columns that a file holds, whatever the table's are.
    pub fn file_columns(&self, file: Arc<dyn FileBytes>) -> Result<Vec<Column>> {
        Ok(self.open(&file)?.stored_columns().to_vec())
    }

    fn is_acid(&self) -> bool {
        self.table_width < self.spec.columns.len()
    }

    /// Hive matches columns by position, which is what lets ALTER TABLE rename them.
    fn matches_by_position(&self) -> bool {
        let is_on = |name| Given::setting(&self.spec, &[name]).flag(true);
        is_on("orc.force.positional.evolution") && (self.is_acid() || is_on("hive.exec.schema.evolution"))
    }

    fn rules(&self) -> Rules {
        Rules { dialect: Dialect::Orc, time_zone: self.spec.time_zone }
    }

    fn open(&self, file: &Arc<dyn FileBytes>) -> Result<OpenFile> {
        let is_proleptic = Given::option(&self.spec, &["orc.proleptic.gregorian.default"]).flag(false);
        let defaults = Defaults { calendar: Calendar::proleptic_if(is_proleptic), zone: self.spec.time_zone };
        in_file(&**file, || OpenFile::new(self.clone(), file.clone(), defaults))
    }
}

/// Hive leaves files of no bytes, and its first writers left files of only the magic.
fn is_empty(file: &dyn FileBytes) -> Result<bool> {
    Ok(file.size() == 0 || (file.size() == MAGIC.len() as u64 && file.read(0..file.size())? == MAGIC.as_bytes()))
}

impl FileFormat for OrcFormat {
    fn is_splittable(&self, _path: &str) -> bool {
        true
    }

    fn read(&self, request: ReadRequest) -> Result<Batches> {
        whole_batches(self, &self.spec, request)
    }

    fn read_lazily(&self, request: ReadRequest) -> Result<Box<dyn LazyBatches>> {
        let file = request.file.clone();
        let scan = (!is_empty(&*file)?).then(|| in_file(&*file, || Scan::new(self.open(&file)?, request)));
        let scan = scan.transpose()?;
        Ok(Box::new(InFile(file, scan)))
    }

    fn summary(&self, file: Arc<dyn FileBytes>) -> Result<Option<FileSummary>> {
        if is_empty(&*file)? {
            return Ok(Some(FileSummary { rows: 0, bounds: vec![None; self.spec.columns.len()] }));
        }
        in_file(&*file, || self.open(&file)?.summary()).map(Some)
    }

    fn check(&self, file: Arc<dyn FileBytes>) -> Result<()> {
        if is_empty(&*file)? { Ok(()) } else { self.open(&file).map(|_| ()) }
    }

    fn extension(&self) -> &str {
        ""
    }

    fn writer(&self, out: Box<dyn Write + Send>, _notices: &Notices) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(write::Writer::new(self, out)?))
    }
}
