//! What a SerDe is: a way to turn records into columns and back. A container stores the records.

use std::fmt::Debug;
use std::ops::Range;

use arrow::array::{ArrayRef, RecordBatch};

use super::FileSpec;
use crate::{Column, Error, Notices, Result};

/// Implement this to plug in a format, and name it with [`Formats::register_serde`](super::Formats::register_serde).
pub trait SerDe: Debug + Send + Sync {
    /// The table's columns, if the SerDe overrides those that were declared.
    fn columns(&self, _spec: &FileSpec) -> Result<Option<Vec<Column>>> {
        Ok(None)
    }

    /// Whether records may hold any bytes. Those of a text file may not hold line breaks.
    fn is_binary(&self) -> bool {
        false
    }

    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>>;

    fn encoder(&self, spec: &FileSpec, _notices: &Notices) -> Result<Box<dyn Encoder>> {
        Err(Error::Unsupported(format!("writing with the SerDe {}", spec.storage.serde)))
    }
}

pub struct DecodeRequest<'a> {
    pub spec: &'a FileSpec,
    /// Indexes into [`FileSpec::columns`], in output order.
    pub projection: &'a [usize],
    /// The file, for messages.
    pub path: &'a str,
    pub notices: &'a Notices,
}

impl DecodeRequest<'_> {
    /// The projected columns, each with its index among the stored ones.
    pub fn columns(&self) -> Vec<(usize, Column)> {
        self.projection.iter().map(|&index| (index, self.spec.columns[index].clone())).collect()
    }
}

pub trait Decoder: Send {
    /// Whether a record of nothing but spaces is no row, and is kept from `decode`.
    fn skips_blank_records(&self) -> bool {
        false
    }

    /// Returns an array for each projected column, with a row for each record.
    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>>;
}

pub trait Encoder: Send {
    /// Adds a record for each row.
    fn encode(&mut self, batch: &RecordBatch, records: &mut Records) -> Result<()>;
}

/// Encoded records, end to end.
#[derive(Debug, Default)]
pub struct Records {
    bytes: Vec<u8>,
    ranges: Vec<Range<usize>>,
}

impl Records {
    /// Adds the record that `write` appends.
    pub fn push<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let start = self.bytes.len();
        let result = write(&mut self.bytes);
        self.ranges.push(start..self.bytes.len());
        result
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.ranges.iter().map(|range| &self.bytes[range.clone()])
    }
}
