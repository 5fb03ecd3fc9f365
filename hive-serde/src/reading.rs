//! What the readers of ORC, Parquet and Avro share.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, UInt64Array, new_null_array};
use bytes::Bytes;

use crate::container::signature::{identify, wrong_format};
use crate::container::{Output, until_error};
use crate::evolve::{self, Rules, is_widening};
use crate::format::{
    Batches, ColumnBounds, Decoded, FileBytes, FileFormat, FileSpec, LazyBatches, ReadRequest, no_such_field,
};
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

/// The whole batches of a format that reads lazily.
pub(crate) fn whole_batches(format: &dyn FileFormat, spec: &FileSpec, request: ReadRequest) -> Result<Batches> {
    let (file, output) = (request.file.clone(), Output::new(spec, &request.projection, request.positions)?);
    let mut batches = format.read_lazily(request)?;
    Ok(batches_of(file, move || output.next_of(&mut *batches)))
}

/// Names the file in the errors of its scan. An empty file has no scan.
pub(crate) struct InFile<S>(pub Arc<dyn FileBytes>, pub Option<S>);

impl<S: LazyBatches> LazyBatches for InFile<S> {
    fn advance(&mut self) -> Result<Option<usize>> {
        in_file(&*self.0, || self.1.as_mut().map_or(Ok(None), S::advance))
    }

    fn field(&mut self, index: usize, wanted: Option<&[u32]>) -> Result<Decoded> {
        in_file(&*self.0, || self.1.as_mut().ok_or_else(no_such_field)?.field(index, wanted))
    }
}

/// The numbers in their file of a batch's rows.
pub(crate) fn row_numbers(first: u64, count: usize, wanted: Option<&[u32]>) -> Result<Decoded> {
    let numbers = Int64Array::from_iter_values((0..count as u64).map(|row| first.wrapping_add(row) as i64));
    Decoded::Values(Arc::new(numbers)).pick(wanted)
}

/// A column that the file lacks.
pub(crate) fn all_null(ty: &HiveType, count: usize, wanted: Option<&[u32]>) -> Decoded {
    Decoded::Values(new_null_array(&ty.arrow(), wanted.map_or(count, <[u32]>::len)))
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
