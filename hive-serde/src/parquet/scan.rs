//! Reads the row groups of a split, one at a time. A group belongs to the split that holds its first byte.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{RecordBatch, new_null_array};
use bytes::buf::Reader;
use bytes::{Buf, Bytes};
use itertools::Itertools;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData};
use parquet::file::reader::{ChunkReader, Length};

use super::file::{Layout, row_counts};
use super::footer::byte_range;
use crate::Result;
use crate::container::Output;
use crate::format::ReadRequest;
use crate::reading::damaged;

pub(super) struct Scan {
    layout: Layout,
    metadata: ArrowReaderMetadata,
    request: ReadRequest,
    output: Output,
    /// The file's fields to decode, in order, and their primitive columns.
    fields: Vec<usize>,
    leaves: Vec<usize>,
    /// The index of each row group to read, and the numbers of its rows.
    groups: VecDeque<(usize, Range<i64>)>,
    /// With the rows that it has yet to give.
    current: Option<(ParquetRecordBatchReader, Range<i64>)>,
}

impl Scan {
    pub fn new(footer: ParquetMetaData, layout: Layout, request: ReadRequest) -> Result<Self> {
        let output = Output::new(&layout.spec, &request.projection, request.positions)?;
        let groups = wanted_groups(&footer, &layout, &request)?;
        let stored = request.projection.iter().filter_map(|column| layout.fields[*column].as_ref());
        let fields = stored.clone().map(|field| field.index).sorted().dedup().collect();
        let leaves = stored.flat_map(|field| field.leaves.clone()).sorted().dedup().collect();

        let header = footer.file_metadata();
        let header =
            FileMetaData::new(header.version(), header.num_rows(), None, None, layout.shown_schema.clone(), None);
        let shown = Arc::new(ParquetMetaData::new(header, footer.into_builder().take_row_groups()));
        let metadata =
            ArrowReaderMetadata::try_new(shown, ArrowReaderOptions::new().with_schema(layout.arrow_schema.clone()));
        Ok(Self {
            layout,
            metadata: metadata.map_err(damaged)?,
            request,
            output,
            fields,
            leaves,
            groups,
            current: None,
        })
    }

    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some((reader, rows)) = &mut self.current {
                let decoded = reader.next().transpose()?;
                let count = decoded.as_ref().map_or(0, RecordBatch::num_rows) as i64;
                if count > rows.end - rows.start || (decoded.is_none() && !rows.is_empty()) {
                    return Err(damaged("a row group does not hold the rows that its footer counts"));
                }
                if let Some(decoded) = decoded {
                    let positions = rows.by_ref().take(decoded.num_rows()).collect();
                    return self.convert(&decoded, positions).map(Some);
                }
            }
            let Some((group, rows)) = self.groups.pop_front() else { return Ok(None) };
            self.current = Some((self.reader(group)?, rows));
        }
    }

    fn reader(&self, group: usize) -> Result<ParquetRecordBatchReader> {
        let ranges = self.leaves.iter().map(|leaf| byte_range(self.metadata.metadata().row_group(group).column(*leaf)));
        let ranges = ranges.sorted_by_key(|range| range.start).coalesce(|left, right| match left.end >= right.start {
            true => Ok(left.start..left.end.max(right.end)),
            false => Err((left, right)),
        });
        let chunks = ranges.map(|range| Ok((range.start, self.request.file.read(range)?))).collect::<Result<_>>()?;
        ParquetRecordBatchReaderBuilder::new_with_metadata(Chunks(chunks), self.metadata.clone())
            .with_projection(ProjectionMask::roots(&self.layout.shown_schema, self.fields.iter().copied()))
            .with_row_groups(vec![group])
            .with_batch_size(self.request.batch_size.max(1))
            .build()
            .map_err(damaged)
    }

    fn convert(&self, decoded: &RecordBatch, positions: Vec<i64>) -> Result<RecordBatch> {
        let columns = self.request.projection.iter().map(|&column| match &self.layout.fields[column] {
            Some(field) => {
                let stored = decoded.column(self.fields.partition_point(|index| *index < field.index));
                self.layout.convert(stored, column, field, self.request.file.path())
            }
            None => Ok(new_null_array(&self.layout.spec.columns[column].ty.arrow(), decoded.num_rows())),
        });
        self.output.batch(columns.collect::<Result<_>>()?, positions)
    }
}

fn wanted_groups(
    footer: &ParquetMetaData,
    layout: &Layout,
    request: &ReadRequest,
) -> Result<VecDeque<(usize, Range<i64>)>> {
    let mut next_row = 0;
    let groups = footer.row_groups().iter().enumerate().filter_map(|(index, group)| {
        let rows = next_row..next_row + group.num_rows();
        next_row = rows.end;
        let start = group.columns().first().map_or(0, |chunk| byte_range(chunk).start);
        (request.range.contains(&start) && !rows.is_empty()).then_some((index, rows))
    });
    let groups: VecDeque<_> = groups.collect();
    let Some(pruner) = request.pruner.as_deref().filter(|_| !groups.is_empty()) else { return Ok(groups) };
    let metadata = groups.iter().map(|(index, _)| footer.row_group(*index)).collect_vec();
    let bounds = pruner.columns().iter().map(|column| layout.bounds(*column, &metadata)).collect::<Result<Vec<_>>>()?;
    let keep = pruner.keep(&row_counts(&metadata), &bounds);
    Ok(groups.into_iter().zip(keep).filter_map(|(group, keep)| keep.then_some(group)).collect())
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
