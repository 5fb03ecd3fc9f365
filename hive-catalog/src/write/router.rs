//! Sorts the rows of one thread out by partition and bucket.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::interleave_record_batch;
use arrow::datatypes::{Field, Schema, SchemaRef};
use arrow::row::{RowConverter, SortField};
use datafusion::common::{HashMap, Result};

use super::FileCount;
use super::content::Content;
use super::job::Job;
use super::outlet::Outlets;
use super::sorter::Sorters;
use crate::partition_values::spell;

/// Rows wait until there are this many, or this many bytes, so that each of many outlets gets a fair batch.
const GATHERED_ROWS: usize = 64 << 10;
const GATHERED_BYTES: usize = 32 << 20;
const BATCH_ROWS: usize = 8192;

/// The way to an outlet, by its id.
#[derive(Clone, Copy)]
enum Route {
    Direct(usize),
    Sorted(usize),
}

pub(super) struct Router {
    outlets: Arc<Outlets>,
    sorters: Sorters,
    /// Which partition of the input this is.
    input: usize,
    is_one_of_several: bool,
    rows_seen: u64,
    schema: SchemaRef,
    converter: Option<RowConverter>,
    /// By the row encoding of the dynamic keys and the bucket.
    routes: HashMap<Box<[u8]>, Route>,
    gathered: Vec<RecordBatch>,
    gathered_bytes: usize,
    /// For each outlet, its rows as indexes of a gathered batch and a row.
    waiting: BTreeMap<usize, Vec<(usize, usize)>>,
}

/// The schema of what goes on to the files.
pub(super) fn payload_schema(job: &Job, input: &SchemaRef) -> SchemaRef {
    let empty = RecordBatch::new_empty(Arc::clone(input));
    let payload = job.content.payload(&empty.columns()[..empty.num_columns() - job.partition.len()]);
    let field = |(index, array): (usize, &ArrayRef)| Field::new(format!("c{index}"), array.data_type().clone(), true);
    Arc::new(Schema::new(payload.iter().enumerate().map(field).collect::<Vec<_>>()))
}

impl Router {
    pub fn new(outlets: Arc<Outlets>, sorters: Sorters, schema: SchemaRef, input: usize, inputs: usize) -> Self {
        let (routes, gathered, waiting) = Default::default();
        let is_one_of_several = inputs > 1;
        Self {
            outlets,
            sorters,
            input,
            is_one_of_several,
            rows_seen: 0,
            schema,
            converter: None,
            routes,
            gathered,
            gathered_bytes: 0,
            waiting,
        }
    }

    pub fn rows_seen(&self) -> u64 {
        self.rows_seen
    }

    pub async fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        let job = Arc::clone(&self.outlets.job);
        let (columns, keys) = batch.columns().split_at(batch.num_columns() - job.partition.len());
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        let payload =
            RecordBatch::try_new_with_options(Arc::clone(&self.schema), job.content.payload(columns), &options)?;

        let mut detoured = Vec::new();
        for (route, rows) in self.runs(&job, &payload, keys)? {
            match route {
                Route::Direct(id) => {
                    self.waiting.entry(id).or_default().extend(rows.map(|row| (self.gathered.len(), row)))
                }
                Route::Sorted(id) => detoured.extend(rows.map(|row| (id, row))),
            }
        }
        // Ties in a sort are broken by input and then by position, so that an ordered input stays ordered.
        self.sorters.send(&payload, &detoured, (self.input as u64) << 44 | self.rows_seen).await?;
        self.rows_seen += payload.num_rows() as u64;
        if detoured.len() < payload.num_rows() {
            self.gathered_bytes += payload.get_array_memory_size();
            self.gathered.push(payload);
        }
        let gathered_rows: usize = self.waiting.values().map(Vec::len).sum();
        let enough_rows = GATHERED_ROWS.min(BATCH_ROWS * self.waiting.len());
        if gathered_rows >= enough_rows || self.gathered_bytes >= GATHERED_BYTES { self.flush() } else { Ok(()) }
    }

    /// Writes what is still waiting. One of several numbered files is made even if it is empty.
    pub fn finish(mut self) -> Result<()> {
        let job = Arc::clone(&self.outlets.job);
        let has_own_file = job.files == FileCount::OnePerInput && job.buckets.is_none() && job.content == Content::Rows;
        if self.rows_seen == 0 && self.is_one_of_several && has_own_file && !job.partition.contains(&None) {
            let outlet = self.outlets.at((job.partition.clone(), Some(self.input as u32)))?;
            self.outlets.write(&outlet, &RecordBatch::new_empty(Arc::clone(&self.schema)))?;
            self.outlets.close(&outlet)?;
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        let gathered = std::mem::take(&mut self.gathered);
        let batches: Vec<&RecordBatch> = gathered.iter().collect();
        let all_rows: usize = gathered.iter().map(RecordBatch::num_rows).sum();
        self.gathered_bytes = 0;
        for (id, rows) in std::mem::take(&mut self.waiting) {
            let outlet = self.outlets.by_id(id);
            if rows.len() == all_rows {
                for batch in &gathered {
                    self.outlets.write(&outlet, batch)?;
                }
                continue;
            }
            for rows in rows.chunks(BATCH_ROWS) {
                self.outlets.write(&outlet, &interleave_record_batch(&batches, rows)?)?;
            }
        }
        Ok(())
    }

    /// The stretches of rows that go to one outlet.
    fn runs(&mut self, job: &Job, payload: &RecordBatch, keys: &[ArrayRef]) -> Result<Vec<(Route, Range<usize>)>> {
        let buckets = buckets(job, payload.columns())?;
        let dynamic =
            keys.iter().zip(&job.partition).filter(|(_, fixed)| fixed.is_none()).map(|(key, _)| Arc::clone(key));
        let deciding: Vec<ArrayRef> =
            dynamic.chain(buckets.clone().map(|buckets| Arc::new(buckets) as ArrayRef)).collect();
        let bucket = |row: usize| buckets.as_ref().map(|buckets| buckets.value(row));
        if deciding.is_empty() {
            return Ok(vec![(self.route(keys, 0, None)?, 0..payload.num_rows())]);
        }
        let converter = match self.converter.take() {
            Some(converter) => converter,
            None => {
                RowConverter::new(deciding.iter().map(|array| SortField::new(array.data_type().clone())).collect())?
            }
        };
        let encoded = self.converter.insert(converter).convert_columns(&deciding)?;
        let mut runs: Vec<(Route, Range<usize>)> = Vec::new();
        for (row, key) in encoded.iter().enumerate() {
            if let Some((_, rows)) = runs.last_mut().filter(|_| encoded.row(row - 1) == key) {
                rows.end += 1;
            } else if let Some(&route) = self.routes.get(key.data()) {
                runs.push((route, row..row + 1));
            } else {
                let route = self.route(keys, row, bucket(row))?;
                self.routes.insert(key.data().into(), route);
                runs.push((route, row..row + 1));
            }
        }
        Ok(runs)
    }

    fn route(&self, keys: &[ArrayRef], row: usize, bucket: Option<u32>) -> Result<Route> {
        let job = &self.outlets.job;
        let number = bucket.or((job.files == FileCount::OnePerInput).then_some(self.input as u32));
        let outlet = self.outlets.at((partition_of(job, keys, row)?, number))?;
        Ok(if outlet.is_direct { Route::Direct(outlet.id) } else { Route::Sorted(outlet.id) })
    }
}

/// The partition of a row, from the arrays of all the keys.
pub(super) fn partition_of(job: &Job, keys: &[ArrayRef], row: usize) -> crate::Result<Vec<Option<String>>> {
    let values =
        itertools::izip!(keys, &job.partition, &job.table.partition_keys).map(|(values, fixed, key)| match fixed {
            Some(_) => Ok(fixed.clone()),
            None => spell(&job.context, &key.ty, values, row),
        });
    values.collect()
}

pub(super) fn buckets(job: &Job, payload: &[ArrayRef]) -> Result<Option<UInt32Array>> {
    Ok(match &job.buckets {
        Some(layout) => {
            let keys: Vec<_> = layout.columns.iter().map(|&column| Arc::clone(&payload[column])).collect();
            Some(layout.buckets(&keys)?.into())
        }
        None => job.content.has_row_ids().then(|| Content::buckets_in_ids(payload).into()),
    })
}
