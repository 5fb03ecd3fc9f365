//! What the readers of ORC, Parquet and Avro share.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt64Array, new_null_array};
use bytes::Bytes;

use crate::container::signature::{identify, wrong_format};
use crate::container::until_error;
use crate::evolve::{self, Rules, is_widening};
use crate::format::{Batches, ColumnBounds, FileBytes};
use crate::{Error, HiveType, Result};

/// For decoders, which do not know the file's path. [`in_file`] adds it.
pub(crate) fn damaged(reason: impl ToString) -> Error {
    Error::corrupt("", reason)
}

/// Blames the file for damage and for arrays that turn out invalid, but not for a failure of its storage.
pub(crate) fn in_file<T>(file: &dyn FileBytes, read: impl FnOnce() -> Result<T>) -> Result<T> {
    read().map_err(|error| match error {
        Error::Corrupt { reason, .. } => Error::corrupt(file.path(), reason),
        Error::Arrow(error) => Error::corrupt(file.path(), format!("its data is damaged ({error})")),
        other => other,
    })
}

pub(crate) fn batches_of(
    file: Arc<dyn FileBytes>,
    mut next: impl FnMut() -> Result<Option<RecordBatch>> + Send + 'static,
) -> Batches {
    until_error(move || in_file(&*file, &mut next))
}

/// Runs a library's decoder that trusts its input.
pub(crate) fn without_panic<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(damaged("its data is damaged")))
}

/// Why a file does not end as one of its format does.
pub(crate) fn unrecognized(file: &dyn FileBytes, magic: &[u8], stored_as: &str) -> Error {
    let explain = || {
        let head = file.read(0..file.size().min(256))?;
        Ok(match head.starts_with(magic) {
            true => damaged(format!("the end of this {stored_as} file is missing or damaged")),
            false => wrong_format(file, identify(file, &head)?, stored_as),
        })
    };
    explain().unwrap_or_else(|error| error)
}

/// Keeps a file's end, so that its footer takes one read, and so does the whole of a small file.
pub(crate) struct CachedEnd {
    file: Arc<dyn FileBytes>,
    start: u64,
    bytes: Bytes,
}

impl CachedEnd {
    pub fn new(file: Arc<dyn FileBytes>) -> Result<Self> {
        let start = file.size().saturating_sub(64 << 10);
        Ok(Self { bytes: file.read(start..file.size())?, start, file })
    }
}

impl FileBytes for CachedEnd {
    fn path(&self) -> &str {
        self.file.path()
    }

    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        match range.start.checked_sub(self.start) {
            Some(start) if range.end <= self.size() => {
                Ok(self.bytes.slice(start as usize..(range.end - self.start) as usize))
            }
            _ => self.file.read(range),
        }
    }
}

impl ColumnBounds {
    pub(crate) fn unknown(ty: &HiveType, chunks: usize) -> Self {
        let bound = new_null_array(&ty.arrow(), chunks);
        Self { min: bound.clone(), max: bound, null_counts: UInt64Array::new_null(chunks) }
    }

    /// Those of a column that the file lacks.
    pub(crate) fn all_null(ty: &HiveType, rows: &UInt64Array) -> Self {
        Self { null_counts: rows.clone(), ..Self::unknown(ty, rows.len()) }
    }

    /// Only a conversion that keeps every value and their order keeps the bounds.
    pub(crate) fn convert(self, from: &HiveType, to: &HiveType, rules: &Rules) -> Result<Self> {
        if !is_widening(from, to) {
            return Ok(Self::unknown(to, self.null_counts.len()));
        }
        let convert = |bound: &ArrayRef| evolve::convert(bound, from, to, rules);
        Ok(Self { min: convert(&self.min)?, max: convert(&self.max)?, null_counts: self.null_counts })
    }
}
