//! Batches whose columns are decoded only when they are asked for, and only for the rows that are still wanted.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::take;

use super::Batches;
use crate::{Error, Result};

pub trait LazyBatches: Send {
    /// Moves to the next batch, and returns the number of its rows.
    fn advance(&mut self) -> Result<Option<usize>>;

    /// Decodes a field of the current batch, at most once. `wanted` are rows of the batch, in rising order.
    fn field(&mut self, index: usize, wanted: Option<&[u32]>) -> Result<Decoded>;
}

#[derive(Debug, Clone)]
pub enum Decoded {
    Values(ArrayRef),
    /// Places in a dictionary. Later batches get the same array for as long as it serves.
    Keys(UInt32Array, ArrayRef),
}

impl Decoded {
    pub fn to_array(&self) -> Result<ArrayRef> {
        Ok(match self {
            Self::Values(values) => Arc::clone(values),
            Self::Keys(keys, dictionary) => take(dictionary, keys, None)?,
        })
    }

    /// Only these rows. `None` stands for all.
    pub fn pick(self, rows: Option<&[u32]>) -> Result<Self> {
        let Some(rows) = rows.map(|rows| UInt32Array::from(rows.to_vec())) else { return Ok(self) };
        Ok(match self {
            Self::Values(values) => Self::Values(take(&values, &rows, None)?),
            Self::Keys(keys, dictionary) => Self::Keys(take(&keys, &rows, None)?.to_data().into(), dictionary),
        })
    }
}

/// For a format that decodes whole batches.
pub(super) struct Eager {
    pub batches: Batches,
    pub current: Option<RecordBatch>,
}

impl LazyBatches for Eager {
    fn advance(&mut self) -> Result<Option<usize>> {
        self.current = None;
        self.current = self.batches.next().transpose()?;
        Ok(self.current.as_ref().map(RecordBatch::num_rows))
    }

    fn field(&mut self, index: usize, wanted: Option<&[u32]>) -> Result<Decoded> {
        let values = self.current.as_ref().and_then(|batch| batch.columns().get(index)).ok_or_else(no_such_field)?;
        Decoded::Values(Arc::clone(values)).pick(wanted)
    }
}

pub(crate) fn no_such_field() -> Error {
    Error::invalid("a field was asked for that the current batch lacks")
}
