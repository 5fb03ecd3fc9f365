//! Walks two sorted streams in step. Each row of the large side meets all the rows of the small side with its key.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::buffer::ScalarBuffer;
use arrow::compute::{cast, concat_batches, filter_record_batch, is_not_null, take};
use arrow::datatypes::{DataType, Int64Type, SchemaRef};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::MemoryReservation;
use futures::stream::Fuse;
use futures::{StreamExt, TryStreamExt};

use crate::optimizer::{PlanResult, compacted};

const BATCH_ROWS: usize = 8192;

pub(super) struct Side {
    input: Fuse<SendableRecordBatchStream>,
    key: usize,
    is_descending: bool,
    batch: RecordBatch,
    /// Those of `batch`, made to rise.
    keys: ScalarBuffer<i64>,
    /// The first row that may still have a partner.
    row: usize,
}

impl Side {
    pub fn new(input: SendableRecordBatchStream, key: usize, is_descending: bool) -> Self {
        let batch = RecordBatch::new_empty(input.schema());
        Self { input: input.fuse(), key, is_descending, batch, keys: Vec::new().into(), row: 0 }
    }

    /// The next rows that have a key.
    async fn read(&mut self) -> PlanResult<Option<RecordBatch>> {
        while let Some(mut batch) = self.input.try_next().await? {
            if batch.column(self.key).null_count() > 0 {
                batch = filter_record_batch(&batch, &is_not_null(batch.column(self.key))?)?;
            }
            if batch.num_rows() > 0 {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    fn keys_of(&self, batch: &RecordBatch) -> PlanResult<ScalarBuffer<i64>> {
        let keys = cast(batch.column(self.key), &DataType::Int64)?.as_primitive::<Int64Type>().values().clone();
        Ok(if self.is_descending { keys.iter().map(|key| !key).collect() } else { keys })
    }

    fn hold(&mut self, batch: RecordBatch) -> PlanResult<()> {
        (self.keys, self.batch, self.row) = (self.keys_of(&batch)?, batch, 0);
        Ok(())
    }

    /// Drops the rows that are passed, and reads on to a key above `key`, or to the end.
    async fn read_past(&mut self, key: i64, memory: &MemoryReservation) -> PlanResult<()> {
        let passed = self.keys.partition_point(|own| *own < key);
        let mut batches = vec![self.batch.slice(passed, self.keys.len() - passed)];
        memory.try_resize(batches[0].get_array_memory_size())?;
        while let Some(batch) = self.read().await? {
            let last = self.keys_of(&batch.slice(batch.num_rows() - 1, 1))?[0];
            if last >= key {
                memory.try_grow(2 * batch.get_array_memory_size())?;
                batches.push(batch);
            }
            if last > key {
                break;
            }
        }
        // Strings are copied, or each batch would keep the buffers of all before it.
        batches[0] = compacted(&batches[0])?;
        self.hold(concat_batches(&self.batch.schema(), &batches)?)
    }
}

pub(super) struct Merge {
    small: Side,
    large: Side,
    /// How many partners of the large side's current row have been yielded.
    paired: usize,
    output: Arc<[(usize, usize)]>,
    schema: SchemaRef,
    memory: MemoryReservation,
}

impl Merge {
    pub fn new(sides: [Side; 2], output: Arc<[(usize, usize)]>, schema: SchemaRef, memory: MemoryReservation) -> Self {
        let [small, large] = sides;
        Self { small, large, paired: 0, output, schema, memory }
    }

    /// Both sides are read to their ends, where rows out of order would be found.
    pub async fn next_batch(&mut self) -> PlanResult<Option<RecordBatch>> {
        loop {
            let Some(&key) = self.large.keys.get(self.large.row) else {
                let Some(batch) = self.large.read().await? else { break };
                self.large.hold(batch)?;
                continue;
            };
            if !self.small.input.is_done() && self.small.keys.last().is_none_or(|last| *last <= key) {
                self.small.read_past(key, &self.memory).await?;
            }
            let rows = self.pairs();
            if !rows[0].is_empty() {
                return self.batch_of(rows).map(Some);
            }
        }
        while self.small.read().await?.is_some() {}
        Ok(None)
    }

    /// Up to the last key that the small side holds, of which more rows may follow.
    fn pairs(&mut self) -> [Vec<u32>; 2] {
        let (small, large) = (&self.small.keys[..], &self.large.keys[..]);
        let open_key = small.last().filter(|_| !self.small.input.is_done());
        let end = open_key.map_or(large.len(), |open| large.partition_point(|key| key < open));
        let (mut first, mut row) = (self.small.row, self.large.row);
        let [mut small_rows, mut large_rows] = [(); 2].map(|()| Vec::with_capacity(BATCH_ROWS));
        let mut paired = self.paired;
        'rows: while row < end {
            let key = large[row];
            // Most steps are of no row or one, which a branch would often guess wrong.
            first += usize::from(small.get(first).is_some_and(|own| *own < key));
            while small.get(first).is_some_and(|own| *own < key) {
                first += 1;
            }
            while small.get(first + paired) == Some(&key) {
                if small_rows.len() == BATCH_ROWS {
                    break 'rows;
                }
                small_rows.push((first + paired) as u32);
                large_rows.push(row as u32);
                paired += 1;
            }
            (row, paired) = (row + 1, 0);
        }
        (self.small.row, self.large.row, self.paired) = (first, row, paired);
        [small_rows, large_rows]
    }

    fn batch_of(&self, rows: [Vec<u32>; 2]) -> PlanResult<RecordBatch> {
        let (count, start) = (rows[1].len(), rows[1][0]);
        let is_stretch = rows[1].iter().zip(start..).fold(true, |all, (row, next)| all & (*row == next));
        let rows = rows.map(UInt32Array::from);
        let column = |&(side, column): &(usize, usize)| -> PlanResult<ArrayRef> {
            let values = [&self.small, &self.large][side].batch.column(column);
            Ok(if side == 1 && is_stretch {
                values.slice(start as usize, count)
            } else {
                take(values, &rows[side], None)?
            })
        };
        let (columns, options) =
            (self.output.iter().map(column), RecordBatchOptions::new().with_row_count(Some(count)));
        Ok(RecordBatch::try_new_with_options(Arc::clone(&self.schema), columns.collect::<PlanResult<_>>()?, &options)?)
    }
}
