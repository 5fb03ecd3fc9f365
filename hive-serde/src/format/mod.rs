//! What every file format offers. Formats are synchronous and know nothing of where bytes are kept.

use std::fmt::Debug;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt64Array};
use bytes::Bytes;
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::{Column, Notices, Properties, Result};

/// The three Java classes by which Hive names a format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StorageFormat {
    pub serde: String,
    pub input_format: String,
    pub output_format: String,
}

/// All that decides how the files of one table or partition are read and written.
#[derive(Debug, Clone, PartialEq)]
pub struct FileSpec {
    pub storage: StorageFormat,
    /// The stored columns, without the partition keys.
    pub columns: Vec<Column>,
    /// SerDe properties and table properties together.
    pub properties: Properties,
    pub settings: Arc<Properties>,
    pub time_zone: Tz,
}

/// A stored file, read by range.
pub trait FileBytes: Send + Sync {
    fn path(&self) -> &str;
    fn size(&self) -> u64;
    /// Returns exactly the bytes of `range`, or an error.
    fn read(&self, range: Range<u64>) -> Result<Bytes>;
}

/// Bounds of one column, with an element for each chunk (stripe or row group). NULL is unknown.
#[derive(Debug, Clone)]
pub struct ColumnBounds {
    pub min: ArrayRef,
    pub max: ArrayRef,
    pub null_counts: UInt64Array,
}

/// Decides from statistics which chunks of a file may hold wanted rows.
pub trait ChunkPruner: Send + Sync {
    /// The columns whose bounds `keep` wants, as indexes into [`FileSpec::columns`].
    fn columns(&self) -> &[usize];
    fn keep(&self, row_counts: &UInt64Array, bounds: &[ColumnBounds]) -> Vec<bool>;
}

#[derive(Clone)]
pub struct ReadRequest {
    pub file: Arc<dyn FileBytes>,
    /// The split. Splits that tile a file yield each of its rows once.
    pub range: Range<u64>,
    /// Indexes into [`FileSpec::columns`], in output order. With none, batches still count rows.
    pub projection: Vec<usize>,
    pub batch_size: usize,
    pub pruner: Option<Arc<dyn ChunkPruner>>,
    pub notices: Notices,
}

/// Batches whose arrays have the types of [`HiveType::arrow`](crate::HiveType::arrow).
pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A format, bound to one [`FileSpec`].
pub trait FileFormat: Debug + Send + Sync {
    /// Whether reading this file in several splits saves time.
    fn is_splittable(&self, path: &str) -> bool;
    fn read(&self, request: ReadRequest) -> Result<Batches>;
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
    /// Completes the file and flushes its output.
    fn finish(self: Box<Self>) -> Result<()>;
}
