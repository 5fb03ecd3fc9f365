//! Remembers the best sort keys of each group, for as long as that drops rows and fits in memory.

use std::collections::BinaryHeap;
use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::filter_record_batch;
use arrow::row::RowConverter;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr_common::utils::evaluate_expressions_to_arrays;
use datafusion::physical_plan::aggregates::group_values::GroupValues;

use super::TopRanksExec;
use crate::optimizer::first_row::{groups_by, sort_key_converter};
use crate::optimizer::{PlanResult, compacted};

/// Beyond this many keys, the groups are too many or too small for the sieve to pay.
const MOST_KEYS: usize = 100_000;
const HELD_KEY_BYTES: usize = 64;

pub(super) struct Sieve {
    keys: Vec<PhysicalExprRef>,
    order: Vec<PhysicalExprRef>,
    ranks: usize,
    /// `None` if all rows are one group.
    groups: Option<Box<dyn GroupValues>>,
    converter: RowConverter,
    /// For each group, with the worst on top.
    best: Vec<BinaryHeap<Box<[u8]>>>,
    held: usize,
    held_bytes: usize,
    memory: MemoryReservation,
}

impl Sieve {
    pub fn new(exec: &TopRanksExec, memory: MemoryReservation) -> PlanResult<Self> {
        let schema = exec.input.schema();
        Ok(Self {
            keys: exec.keys.clone(),
            order: exec.order.iter().map(|sort| Arc::clone(&sort.expr)).collect(),
            ranks: exec.ranks,
            groups: (!exec.keys.is_empty()).then(|| groups_by(&exec.keys, &schema)).transpose()?,
            converter: sort_key_converter(&exec.order, &schema)?,
            best: Vec::new(),
            held: 0,
            held_bytes: 0,
            memory,
        })
    }

    pub fn is_useful(&self) -> bool {
        let bytes = self.held_bytes + self.held * HELD_KEY_BYTES + self.groups.as_ref().map_or(0, |it| it.size());
        self.held <= MOST_KEYS && self.memory.try_resize(bytes).is_ok()
    }

    pub fn sift(&mut self, batch: &RecordBatch) -> PlanResult<RecordBatch> {
        let mut groups = vec![0; batch.num_rows()];
        if let Some(known) = &mut self.groups {
            known.intern(&evaluate_expressions_to_arrays(&self.keys, batch)?, &mut groups)?;
        }
        self.best.resize_with(self.groups.as_ref().map_or(1, |known| known.len()), BinaryHeap::new);
        let sort_keys = self.converter.convert_columns(&evaluate_expressions_to_arrays(&self.order, batch)?)?;
        let passing =
            BooleanBuffer::collect_bool(groups.len(), |row| self.admits(groups[row], sort_keys.row(row).data()));
        if passing.count_set_bits() == batch.num_rows() {
            return Ok(batch.clone());
        }
        compacted(&filter_record_batch(batch, &BooleanArray::new(passing, None))?)
    }

    fn admits(&mut self, group: usize, key: &[u8]) -> bool {
        let best = &mut self.best[group];
        if best.len() < self.ranks {
            (self.held, self.held_bytes) = (self.held + 1, self.held_bytes + key.len());
            best.push(key.into());
            return true;
        }
        best.peek_mut().is_some_and(|mut worst| {
            let order = key.cmp(&**worst);
            if order.is_lt() {
                self.held_bytes = self.held_bytes + key.len() - worst.len();
                *worst = key.into();
            }
            order.is_le()
        })
    }
}
