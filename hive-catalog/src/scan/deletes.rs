//! The rows that the delete deltas of a partition remove.
//!
//! All its delete events are read once, on first use, into a sorted list of row numbers for each write and bucket.
//! The rows of a file come in long runs of consecutive numbers, so one search finds all the deleted rows of a run.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::array::{AsArray, BooleanBufferBuilder, Int64Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::filter_record_batch;
use datafusion::common::{DataFusionError, Result};
use hive_serde::format::{Batches, FileFormat, ReadRequest};

use super::listing::Encoding;
use crate::acid::ValidWrites;
use crate::row_id::{CURRENT_WRITE_COLUMN, ROW_ID_COLUMNS, RowIds};
use crate::{DataFile, FileContext};

/// Sorted row numbers, by write id and bucket property.
#[derive(Debug, Default)]
struct Index(HashMap<(i64, i32), Vec<i64>>);

#[derive(Debug)]
pub(super) struct DeletedRows {
    pub files: Vec<DataFile>,
    /// The rows and the delete events of other writes do not count.
    pub valid_writes: Option<ValidWrites>,
    index: OnceLock<Result<Index, Arc<DataFusionError>>>,
}

impl DeletedRows {
    pub fn new(files: Vec<DataFile>, valid_writes: Option<ValidWrites>) -> Self {
        Self { files, valid_writes, index: OnceLock::new() }
    }

    /// Which of these rows are not deleted. `None` stands for all of them.
    pub fn survivors(&self, context: &FileContext, encoding: &Encoding, ids: &RowIds) -> Result<Option<BooleanBuffer>> {
        match self.index.get_or_init(|| self.load(context, encoding).map_err(|error| Arc::new(error.into()))) {
            Ok(index) => {
                let committed = self.committed(&ids.writes);
                Ok(index.survivors(ids).into_iter().chain(committed).reduce(|live, committed| &live & &committed))
            }
            Err(error) => Err(DataFusionError::Shared(Arc::clone(error))),
        }
    }

    fn committed(&self, writes: &Int64Array) -> Option<BooleanBuffer> {
        let valid = self.valid_writes.as_ref()?;
        Some(BooleanBuffer::collect_bool(writes.len(), |row| valid.contains(writes.value(row))))
    }

    fn load(&self, context: &FileContext, encoding: &Encoding) -> crate::Result<Index> {
        let mut index = Index::default();
        for file in &self.files {
            for events in delete_events(context, encoding.format.as_ref(), encoding.types.len(), file)? {
                let mut events = events?;
                if let Some(committed) = self.committed(events.column(ROW_ID_COLUMNS.len()).as_primitive()) {
                    events = filter_record_batch(&events, &committed.into()).map_err(hive_serde::Error::from)?;
                }
                index.add(&RowIds::from_arrays(events.columns()));
            }
        }
        index.sort();
        Ok(index)
    }
}

/// The three parts of each deleted row's id, then the write that deleted it. The table has `stored` columns.
pub(crate) fn delete_events(
    context: &FileContext,
    format: &dyn FileFormat,
    stored: usize,
    file: &DataFile,
) -> crate::Result<Batches> {
    if file.size == 0 {
        return Ok(Box::new(std::iter::empty()));
    }
    let projection = ROW_ID_COLUMNS.into_iter().chain([CURRENT_WRITE_COLUMN]).map(|column| stored + column).collect();
    let whole = ReadRequest::new(context.open(file)?, projection);
    Ok(format.read(ReadRequest { notices: context.notices().clone(), ..whole })?)
}

impl Index {
    fn add(&mut self, ids: &RowIds) {
        for (key, run) in runs(ids) {
            self.0.entry(key).or_default().extend_from_slice(&ids.rows.values()[run]);
        }
    }

    fn sort(&mut self) {
        self.0.values_mut().for_each(|rows| rows.sort());
    }

    fn survivors(&self, ids: &RowIds) -> Option<BooleanBuffer> {
        let count = ids.rows.len();
        let mut live = None;
        let mut remove = |row: usize| {
            let all = || {
                let mut all = BooleanBufferBuilder::new(count);
                all.append_n(count, true);
                all
            };
            live.get_or_insert_with(all).set_bit(row, false);
        };
        for (key, run) in runs(ids) {
            let Some(deleted) = self.0.get(&key) else { continue };
            let numbers = &ids.rows.values()[run.clone()];
            if !numbers.is_sorted_by(|a, b| a < b) {
                run.filter(|&row| deleted.binary_search(&ids.rows.value(row)).is_ok()).for_each(&mut remove);
                continue;
            }
            let (first, last) = (numbers[0], numbers[numbers.len() - 1]);
            let is_dense = last.abs_diff(first) == numbers.len() as u64 - 1;
            let within = deleted[deleted.partition_point(|&number| number < first)..]
                .iter()
                .take_while(|&&number| number <= last);
            let place = |number: &i64| {
                if is_dense { Some((number - first) as usize) } else { numbers.binary_search(number).ok() }
            };
            within.filter_map(place).for_each(|offset| remove(run.start + offset));
        }
        live.map(|mut live| live.finish())
    }
}

/// The stretches of rows that share a write and a bucket property.
fn runs(ids: &RowIds) -> impl Iterator<Item = ((i64, i32), Range<usize>)> {
    let (writes, buckets) = (ids.writes.values(), ids.buckets.values());
    let mut start = 0;
    std::iter::from_fn(move || {
        let key = (*writes.get(start)?, buckets[start]);
        let length = writes[start..]
            .iter()
            .zip(&buckets[start..])
            .take_while(|&(&write, &bucket)| (write, bucket) == key)
            .count();
        start += length;
        Some((key, start - length..start))
    })
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn ids(rows: &[(i64, i32, i64)]) -> RowIds {
        RowIds {
            writes: rows.iter().map(|row| row.0).collect(),
            buckets: rows.iter().map(|row| row.1).collect(),
            rows: rows.iter().map(|row| row.2).collect(),
        }
    }

    #[test]
    fn exactly_the_deleted_rows_go_from_dense_sparse_and_unordered_runs() {
        let mut random = StdRng::seed_from_u64(6);
        let all: Vec<_> = itertools::iproduct!(1..3, 0..2, 0..40).collect();
        for round in 0..300 {
            let deleted: Vec<_> = all.iter().copied().rev().filter(|_| random.random_bool(0.1)).collect();
            let mut rows: Vec<_> = all.iter().copied().filter(|_| round % 3 == 0 || random.random_bool(0.7)).collect();
            if round % 3 == 2 {
                rows.reverse();
            }
            let mut index = Index::default();
            index.add(&ids(&deleted));
            index.sort();
            let live = index.survivors(&ids(&rows));
            for (place, row) in rows.iter().enumerate() {
                assert_eq!(live.as_ref().is_none_or(|live| live.value(place)), !deleted.contains(row));
            }
        }
    }
}
