//! What every file format offers. Formats are synchronous and know nothing of where bytes are kept.

mod codec;
mod lazy;
mod mixed;
mod registry;
mod storage;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::fmt::Debug;
use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, RecordBatch, UInt64Array};
use bytes::Bytes;

pub use codec::{DecodeRequest, Decoder, Encoder, Records, SerDe};
pub(crate) use lazy::no_such_field;
pub use lazy::{Decoded, LazyBatches};
pub use registry::Formats;
pub(crate) use storage::{BINARY_COLUMNAR_SERDE, JSON_SERDE};
pub use storage::{Container, LAZY_SIMPLE_SERDE, StorageFormat};

use crate::time::Zone;
use crate::{Column, Error, Notices, Properties, Result};

/// All that decides how the files of one table or partition are read and written.
#[derive(Debug, Clone, PartialEq)]
pub struct FileSpec {
    pub storage: StorageFormat,
    /// The stored columns, without the partition keys.
    pub columns: Vec<Column>,
    /// SerDe properties and table properties together.
    pub properties: Properties,
    pub settings: Arc<Properties>,
    pub time_zone: Zone,
}

impl FileSpec {
    /// A spec with no properties or settings, in UTC.
    pub fn new(storage: StorageFormat, columns: Vec<Column>) -> Self {
        Self { storage, columns, properties: Properties::new(), settings: Arc::default(), time_zone: Zone::UTC }
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }
}

/// Whether a property or setting is there and says `true`.
pub(crate) fn is_true(value: Option<&str>) -> bool {
    value.is_some_and(|value| value.trim().eq_ignore_ascii_case("true"))
}

/// A stored file, read by range.
pub trait FileBytes: Send + Sync {
    fn path(&self) -> &str;
    fn size(&self) -> u64;
    /// Returns exactly the bytes of `range`, or an error.
    fn read(&self, range: Range<u64>) -> Result<Bytes>;
}

/// A file that is held in memory.
#[derive(Debug, Clone)]
pub struct MemoryFile {
    pub path: String,
    pub bytes: Bytes,
}

impl FileBytes for MemoryFile {
    fn path(&self) -> &str {
        &self.path
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        if range.start > range.end || range.end > self.size() {
            return Err(Error::corrupt(&self.path, "it ends too soon"));
        }
        Ok(self.bytes.slice(range.start as usize..range.end as usize))
    }
}

/// Bounds of one column, with an element for each chunk (stripe or row group). NULL is unknown.
#[derive(Debug, Clone)]
pub struct ColumnBounds {
    pub min: ArrayRef,
    pub max: ArrayRef,
    pub null_counts: UInt64Array,
}

/// What a file's footer tells without reading its rows.
#[derive(Debug, Clone)]
pub struct FileSummary {
    pub rows: u64,
    /// For each of [`FileSpec::columns`].
    pub bounds: Vec<Option<ColumnBounds>>,
}

/// Decides from statistics which chunks of a file may hold wanted rows.
pub trait ChunkPruner: Send + Sync {
    /// The columns whose bounds `keep` wants, as indexes into [`FileSpec::columns`].
    fn columns(&self) -> &[usize];
    fn keep(&self, row_counts: &UInt64Array, bounds: &[ColumnBounds]) -> Vec<bool>;

    /// The values of which every wanted row has one in `column`, for Bloom filters to be asked about.
    fn sought(&self, _column: usize) -> Option<ArrayRef> {
        None
    }
}

/// Where a format may keep a file's parsed footer, for the file's other splits.
pub type FooterCache = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

#[derive(Clone)]
pub struct ReadRequest {
    pub file: Arc<dyn FileBytes>,
    /// The split. Splits that tile a file yield each of its rows once.
    pub range: Range<u64>,
    /// Indexes into [`FileSpec::columns`], in output order. With none, batches still count rows.
    pub projection: Vec<usize>,
    /// Adds a last BIGINT column: the byte offset of the row or its block or, in ORC and Parquet, its number.
    pub positions: bool,
    pub batch_size: usize,
    pub pruner: Option<Arc<dyn ChunkPruner>>,
    pub notices: Notices,
    /// Whether many small reads cost no more than a large one. All the splits of a file must agree.
    pub is_local: bool,
    pub footer: FooterCache,
}

impl ReadRequest {
    /// Asks for the whole file.
    pub fn new(file: Arc<dyn FileBytes>, projection: Vec<usize>) -> Self {
        let range = 0..file.size();
        let (pruner, notices, footer) = Default::default();
        Self { file, range, projection, positions: false, batch_size: 8192, pruner, notices, is_local: false, footer }
    }
}

/// Batches whose arrays have the types of [`HiveType::arrow`](crate::HiveType::arrow).
pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A format, bound to one [`FileSpec`].
pub trait FileFormat: Debug + Send + Sync {
    /// Whether reading this file in several splits saves time.
    fn is_splittable(&self, path: &str) -> bool;
    fn read(&self, request: ReadRequest) -> Result<Batches>;
    /// The same batches, for a reader that filters them.
    fn read_lazily(&self, request: ReadRequest) -> Result<Box<dyn LazyBatches>> {
        Ok(Box::new(lazy::Eager { batches: self.read(request)?, current: None }))
    }
    fn summary(&self, _file: Arc<dyn FileBytes>) -> Result<Option<FileSummary>> {
        Ok(None)
    }
    /// Fails if the file is of another format. LOAD DATA asks before it moves anything.
    fn check(&self, file: Arc<dyn FileBytes>) -> Result<()>;
    /// What Hive appends to the name of a written file, such as `.gz`.
    fn extension(&self) -> &str;
    fn writer(&self, out: Box<dyn Write + Send>, notices: &Notices) -> Result<Box<dyn FileWriter>>;
}

pub trait FileWriter: Send {
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;
    /// The memory that rows not yet flushed hold.
    fn buffered_bytes(&self) -> usize;
    /// Gives up the memory of buffered rows, by ending a stripe, row group or block early.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
    /// Completes the file and flushes its output.
    fn finish(self: Box<Self>) -> Result<()>;
}
