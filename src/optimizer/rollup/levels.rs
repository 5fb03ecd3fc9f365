//! The groups of each grouping set, as partial states. They leave early when memory is short.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, new_null_array};
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::{ScalarValue, internal_datafusion_err};
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_expr::GroupsAccumulatorAdapter;
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use datafusion::physical_plan::aggregates::{AggregateExec, PhysicalGroupBy, evaluate_group_by};
use itertools::Itertools;

use crate::optimizer::PlanResult;

const BATCH_ROWS: usize = 8192;

pub(super) struct Levels {
    /// The keys, the number of the set, and the states.
    schema: SchemaRef,
    functions: Vec<Arc<AggregateFunctionExpr>>,
    /// From the finest, whose groups are only passed on.
    levels: Vec<Level>,
    memory: MemoryReservation,
    pub has_seen_rows: bool,
}

struct Level {
    keys: Vec<usize>,
    id: ScalarValue,
    /// The level whose groups it merges.
    finer: Option<usize>,
    groups: Option<Groups>,
}

struct Groups {
    /// `None` for the grand total.
    keys: Option<Box<dyn GroupValues>>,
    /// Each with the number of its state's columns.
    states: Vec<(Box<dyn GroupsAccumulator>, usize)>,
}

impl Levels {
    pub fn new(original: &AggregateExec, memory: MemoryReservation) -> PlanResult<Self> {
        let (sets, nulls) = (original.group_expr().groups(), original.group_expr().null_expr().to_vec());
        let one_row = RecordBatchOptions::new().with_row_count(Some(1));
        let one_row = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), Vec::new(), &one_row)?;
        let ids = evaluate_group_by(&PhysicalGroupBy::new(nulls.clone(), nulls, sets.to_vec(), true), &one_row)?;
        let mut levels: Vec<Level> = Vec::new();
        for (omitted, id) in sets.iter().zip(ids).sorted_by_key(|(omitted, _)| omitted.iter().filter(|it| **it).count())
        {
            let keys = omitted.iter().positions(|is_omitted| !is_omitted).collect_vec();
            let finer = levels.iter().rposition(|level| keys.iter().all(|key| level.keys.contains(key)));
            levels.push(Level { keys, id: ScalarValue::try_from_array(&id[omitted.len()], 0)?, finer, groups: None });
        }
        Ok(Self {
            schema: original.schema(),
            functions: original.aggr_expr().to_vec(),
            levels,
            memory,
            has_seen_rows: false,
        })
    }

    /// Takes groups by all the keys, and returns the rows that are ready.
    pub fn add(&mut self, finest: &RecordBatch) -> PlanResult<Vec<RecordBatch>> {
        if finest.num_rows() == 0 {
            return Ok(Vec::new());
        }
        self.has_seen_rows = true;
        let mut ready = vec![self.pass_on(0, finest.columns(), finest.num_rows())?];
        let held = self.levels.iter().filter_map(|level| level.groups.as_ref()).map(Groups::size).sum::<usize>();
        // The levels that are still empty will need room too.
        if self.memory.try_resize(2 * held).is_err() {
            ready.extend(self.flush()?);
        }
        Ok(ready)
    }

    pub fn flush(&mut self) -> PlanResult<Vec<RecordBatch>> {
        let mut ready = Vec::new();
        for level in 1..self.levels.len() {
            let Some(groups) = self.levels[level].groups.take() else { continue };
            let (columns, rows) = groups.finish()?;
            for start in (0..rows).step_by(BATCH_ROWS) {
                let count = BATCH_ROWS.min(rows - start);
                let slices = columns.iter().map(|column| column.slice(start, count)).collect_vec();
                ready.push(self.pass_on(level, &slices, count)?);
            }
        }
        self.memory.free();
        Ok(ready)
    }

    /// Merges a level's keys and states into the next coarser levels, and returns them as rows of the output.
    fn pass_on(&mut self, level: usize, columns: &[ArrayRef], rows: usize) -> PlanResult<RecordBatch> {
        let (all_keys, own) = (self.levels[0].keys.len(), &self.levels[level]);
        let key = |key: usize| match own.keys.binary_search(&key) {
            Ok(place) => Arc::clone(&columns[place]),
            Err(_) => new_null_array(self.schema.field(key).data_type(), rows),
        };
        let (keys, states) = ((0..all_keys).map(key).collect_vec(), &columns[own.keys.len()..]);
        let output = [&keys[..], &[own.id.to_array_of_size(rows)?], states].concat();
        for coarser in self.levels.iter_mut().filter(|coarser| coarser.finer == Some(level)) {
            let groups = match &mut coarser.groups {
                Some(groups) => groups,
                none => none.insert(Groups::new(self.schema.project(&coarser.keys)?, &self.functions)?),
            };
            groups.merge(&coarser.keys.iter().map(|&key| Arc::clone(&keys[key])).collect_vec(), states, rows)?;
        }
        Ok(RecordBatch::try_new(Arc::clone(&self.schema), output)?)
    }
}

impl Groups {
    fn new(keys: Schema, functions: &[Arc<AggregateFunctionExpr>]) -> PlanResult<Self> {
        let state = |function: &Arc<AggregateFunctionExpr>| -> PlanResult<(Box<dyn GroupsAccumulator>, usize)> {
            let own = Arc::clone(function);
            let accumulator = match function.groups_accumulator_supported() {
                true => function.create_groups_accumulator()?,
                false => Box::new(GroupsAccumulatorAdapter::new(move || own.create_accumulator())),
            };
            Ok((accumulator, function.state_fields()?.len()))
        };
        let keys = (!keys.fields().is_empty()).then(|| new_group_values(Arc::new(keys), &GroupOrdering::None));
        Ok(Self { keys: keys.transpose()?, states: functions.iter().map(state).try_collect()? })
    }

    fn len(&self) -> usize {
        self.keys.as_ref().map_or(1, |keys| keys.len())
    }

    fn merge(&mut self, keys: &[ArrayRef], mut states: &[ArrayRef], rows: usize) -> PlanResult<()> {
        let mut groups = vec![0; rows];
        self.keys.iter_mut().try_for_each(|known| known.intern(keys, &mut groups))?;
        let count = self.len();
        for (accumulator, width) in &mut self.states {
            let own = states.split_off(..*width).ok_or_else(|| internal_datafusion_err!("a state is missing"))?;
            accumulator.merge_batch(own, &groups, count)?;
        }
        Ok(())
    }

    fn size(&self) -> usize {
        self.keys.iter().map(|keys| keys.size()).chain(self.states.iter().map(|(state, _)| state.size())).sum()
    }

    /// The keys and states, and the number of groups.
    fn finish(self) -> PlanResult<(Vec<ArrayRef>, usize)> {
        let rows = self.len();
        let mut columns = self.keys.map_or(Ok(Vec::new()), |mut keys| keys.emit(EmitTo::All))?;
        for (mut accumulator, _) in self.states {
            columns.extend(accumulator.state(EmitTo::All)?);
        }
        Ok((columns, rows))
    }
}
