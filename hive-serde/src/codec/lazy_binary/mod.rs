//! LazyBinarySerDe, whose values are also the cells of a binary RCFile.
//!
//! A row or struct is a byte of flags, set for each field that is not NULL, before every eight
//! fields. An array or map is a count, the flags of all its parts, and then the parts. Text has its
//! length before it, and a nested value has its length in four bytes.

mod decode;
mod encode;

use arrow::array::{ArrayRef, RecordBatch};

pub(super) use decode::decode;
pub(super) use encode::put_bare;

use crate::format::{DecodeRequest, Decoder, Encoder, FileSpec, Records, SerDe};
use crate::view::{Value, View};
use crate::{Column, Error, Notices, Result};

#[derive(Debug)]
pub(crate) struct LazyBinary;

impl SerDe for LazyBinary {
    fn is_binary(&self) -> bool {
        true
    }

    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>> {
        Ok(Box::new(RowDecoder {
            columns: request.spec.columns.clone(),
            projection: request.projection.into(),
            path: request.path.into(),
        }))
    }

    fn encoder(&self, spec: &FileSpec, _: &Notices) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(RowEncoder(spec.columns.clone())))
    }
}

pub(super) fn undecodable(path: &str) -> Error {
    Error::corrupt(path, "its binary values are damaged, or were written with another SerDe or other column types")
}

struct RowDecoder {
    columns: Vec<Column>,
    projection: Vec<usize>,
    path: String,
}

impl Decoder for RowDecoder {
    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        let wanted = self.projection.iter().max().map_or(0, |last| last + 1);
        let arrays = decode::fields(&self.columns[..wanted], records.iter().copied().map(Some)).and_then(|cells| {
            self.projection.iter().map(|&index| decode(&self.columns[index].ty, &cells[index])).collect()
        });
        arrays.ok_or_else(|| undecodable(&self.path))
    }
}

struct RowEncoder(Vec<Column>);

impl Encoder for RowEncoder {
    fn encode(&mut self, batch: &RecordBatch, records: &mut Records) -> Result<()> {
        let views = View::all(batch.columns(), &self.0)?;
        (0..batch.num_rows()).for_each(|row| records.push(|out| put_bare(out, Value::Struct(&self.0, &views, row))));
        Ok(())
    }
}
