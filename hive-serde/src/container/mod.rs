//! Containers: the kinds of file that hold records. They know nothing of what is in a record.

mod framing;
pub(crate) mod input;
mod line_writer;
mod lines;
pub(crate) mod rc;
pub(crate) mod sequence;
pub(crate) mod signature;
mod synced;
pub(crate) mod text;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;
use bytes::Bytes;

use crate::format::{Batches, DecodeRequest, Decoder, FileSpec, LazyBatches, ReadRequest, SerDe};
use crate::types::schema_of;
use crate::{Column, Error, HiveType, Result};

/// Some records of a file, and the offset that stands for each.
#[derive(Default)]
struct Block {
    bytes: Bytes,
    records: Vec<Range<usize>>,
    positions: Vec<i64>,
}

/// Makes batches in the shape that a request asks for.
pub(crate) struct Output {
    schema: SchemaRef,
    positions: bool,
}

impl Output {
    pub fn new(spec: &FileSpec, projection: &[usize], positions: bool) -> Result<Self> {
        let columns = projection.iter().map(|index| spec.columns.get(*index).cloned());
        let mut columns: Vec<_> =
            columns.collect::<Option<_>>().ok_or_else(|| Error::invalid("no such column is stored"))?;
        columns.extend(positions.then(|| Column::new("position", HiveType::BigInt)));
        Ok(Self { schema: schema_of(&columns), positions })
    }

    pub fn batch(&self, mut arrays: Vec<ArrayRef>, positions: Vec<i64>) -> Result<RecordBatch> {
        let rows = positions.len();
        if self.positions {
            arrays.push(Arc::new(Int64Array::from(positions)));
        }
        self.of_rows(arrays, rows)
    }

    /// Decodes all of the next batch.
    pub fn next_of(&self, batches: &mut dyn LazyBatches) -> Result<Option<RecordBatch>> {
        let Some(rows) = batches.advance()? else { return Ok(None) };
        let arrays = (0..self.schema.fields().len()).map(|index| batches.field(index, None)?.to_array());
        self.of_rows(arrays.collect::<Result<_>>()?, rows).map(Some)
    }

    fn of_rows(&self, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?)
    }
}

/// Turns blocks of records into batches.
struct BlockDecoder {
    decoder: Box<dyn Decoder>,
    output: Output,
}

impl BlockDecoder {
    fn new(serde: &dyn SerDe, request: &DecodeRequest, positions: bool) -> Result<Self> {
        let output = Output::new(request.spec, request.projection, positions)?;
        Ok(Self { decoder: serde.decoder(request)?, output })
    }

    fn for_file(serde: &dyn SerDe, spec: &FileSpec, request: &ReadRequest) -> Result<Self> {
        let ReadRequest { projection, file, notices, positions, .. } = request;
        Self::new(serde, &DecodeRequest { spec, projection, path: file.path(), notices }, *positions)
    }

    fn batches(mut self, mut next_block: impl FnMut() -> Result<Option<Block>> + Send + 'static) -> Batches {
        until_error(move || {
            let Some(mut block) = next_block()? else { return Ok(None) };
            if self.decoder.skips_blank_records() {
                let rows = block.records.into_iter().zip(block.positions);
                (block.records, block.positions) =
                    rows.filter(|(record, _)| !block.bytes[record.clone()].trim_ascii().is_empty()).unzip();
            }
            let records: Vec<&[u8]> = block.records.into_iter().map(|record| &block.bytes[record]).collect();
            self.output.batch(self.decoder.decode(&records)?, block.positions).map(Some)
        })
    }
}

pub(crate) fn until_error(mut next: impl FnMut() -> Result<Option<RecordBatch>> + Send + 'static) -> Batches {
    let mut failed = false;
    Box::new(std::iter::from_fn(move || {
        let batch = if failed { None } else { next().transpose() };
        failed = !matches!(batch, Some(Ok(_)));
        batch
    }))
}

pub(crate) fn no_batches() -> Batches {
    Box::new(std::iter::empty())
}
