//! Decodes nested columns, and those in rare types or encodings, with the crate's reader.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use bytes::buf::Reader;
use bytes::{Buf, Bytes};
use itertools::Itertools;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};

use super::file::{Layout, StoredField};
use super::footer::byte_range;
use crate::Result;
use crate::format::ReadRequest;
use crate::reading::damaged;

/// Some fields of a whole row group.
pub(super) struct Others {
    reader: ParquetRecordBatchReader,
    /// The file's fields that it decodes, in order.
    fields: Vec<usize>,
    batch: Option<RecordBatch>,
}

impl Others {
    pub fn new(
        layout: &Layout,
        stored: &[&StoredField],
        group: &RowGroupMetaData,
        request: &ReadRequest,
    ) -> Result<Self> {
        let header = FileMetaData::new(1, group.num_rows(), None, None, layout.shown_schema.clone(), None);
        let shown = Arc::new(ParquetMetaData::new(header, vec![group.clone()]));
        let metadata =
            ArrowReaderMetadata::try_new(shown, ArrowReaderOptions::new().with_schema(layout.arrow_schema.clone()));

        let ranges = stored.iter().flat_map(|field| field.leaves.clone()).map(|leaf| byte_range(group.column(leaf)));
        let ranges = ranges.sorted_by_key(|range| range.start).coalesce(|left, right| match left.end >= right.start {
            true => Ok(left.start..left.end.max(right.end)),
            false => Err((left, right)),
        });
        let chunks = ranges.map(|range| Ok((range.start, request.file.read(range)?))).collect::<Result<_>>()?;
        let fields = stored.iter().map(|field| field.index).sorted().dedup().collect_vec();
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(Chunks(chunks), metadata.map_err(damaged)?)
            .with_projection(ProjectionMask::roots(&layout.shown_schema, fields.iter().copied()))
            .with_batch_size(request.batch_size.max(1))
            .build();
        Ok(Self { reader: reader.map_err(damaged)?, fields, batch: None })
    }

    /// Decodes the next batch, which must have so many rows.
    pub fn advance(&mut self, rows: usize) -> Result<()> {
        self.batch = self.reader.next().transpose()?;
        match self.batch.as_ref().map_or(0, RecordBatch::num_rows) == rows {
            true => Ok(()),
            false => Err(damaged("a row group does not hold the rows that its footer counts")),
        }
    }

    pub fn field(&self, field: &StoredField) -> Option<&ArrayRef> {
        self.batch.as_ref()?.columns().get(self.fields.binary_search(&field.index).ok()?)
    }
}

/// The parts of a file that were fetched, in order, each after its offset.
struct Chunks(Vec<(u64, Bytes)>);

impl Chunks {
    fn rest(&self, start: u64) -> Bytes {
        let chunk = self.0[..self.0.partition_point(|(offset, _)| *offset <= start)].last();
        chunk.map_or_else(Bytes::new, |(offset, bytes)| bytes.slice(bytes.len().min((start - offset) as usize)..))
    }
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.last().map_or(0, |(offset, bytes)| offset + bytes.len() as u64)
    }
}

impl ChunkReader for Chunks {
    type T = Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(self.rest(start).reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let rest = self.rest(start);
        (length <= rest.len())
            .then(|| rest.slice(..length))
            .ok_or_else(|| ParquetError::EOF("a page is cut short".to_owned()))
    }
}
