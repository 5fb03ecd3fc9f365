//! Keeps the first row of each group in some order. Of equal rows it keeps the one that came first.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::interleave_record_batch;
use arrow::datatypes::{Field, Schema};
use arrow::row::{RowConverter, Rows, SortField};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{Distribution, EquivalenceProperties, PhysicalExprRef, PhysicalSortExpr};
use datafusion::physical_expr_common::utils::evaluate_expressions_to_arrays;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements,
    PlanProperties, apply_expression_roots,
};
use futures::{TryStreamExt, stream};
use itertools::Itertools;

use crate::optimizer::{Plan, PlanResult, compacted};

const BATCH_ROWS: usize = 8192;
/// The rows that have lost are dropped when this many are held for each group.
pub(super) const HELD_PER_GROUP: usize = 3;

#[derive(Debug)]
pub(crate) struct FirstRowExec {
    input: Plan,
    pub keys: Vec<PhysicalExprRef>,
    pub order: Vec<PhysicalSortExpr>,
    properties: Arc<PlanProperties>,
}

impl FirstRowExec {
    pub fn new(input: Plan, keys: Vec<PhysicalExprRef>, order: Vec<PhysicalSortExpr>) -> Self {
        let unordered = EquivalenceProperties::new(input.schema());
        let properties = PlanProperties::new(
            unordered,
            input.output_partitioning().clone(),
            EmissionType::Final,
            input.boundedness(),
        );
        Self { input, keys, order, properties: Arc::new(properties) }
    }
}

impl DisplayAs for FirstRowExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "FirstRowExec: keys=[{}], order=[{}]", self.keys.iter().format(", "), self.order.iter().format(", "))
    }
}

impl ExecutionPlan for FirstRowExec {
    fn name(&self) -> &str {
        "FirstRowExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        InputDistributionRequirements::new(vec![Distribution::KeyPartitioned(self.keys.clone())])
    }

    fn apply_expressions(
        &self,
        f: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        apply_expression_roots(self.keys.iter().chain(self.order.iter().map(|sort| &sort.expr)), f)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> PlanResult {
        Ok(Arc::new(Self::new(Arc::clone(&children[0]), self.keys.clone(), self.order.clone())))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let mut leaders = Leaders::new(self, MemoryConsumer::new("FirstRowExec").register(context.memory_pool()))?;
        let mut input = self.input.execute(partition, context)?;
        let batches = async move {
            while let Some(batch) = input.try_next().await? {
                leaders.add(batch)?;
            }
            let chunks = (0..leaders.places.len()).step_by(BATCH_ROWS);
            PlanResult::Ok(stream::iter(chunks.map(move |start| leaders.batch_from(start))))
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::once(batches).try_flatten())))
    }
}

pub(in crate::optimizer) fn groups_by(keys: &[PhysicalExprRef], input: &Schema) -> PlanResult<Box<dyn GroupValues>> {
    let fields = keys.iter().map(|key| Ok(Field::new("key", key.data_type(input)?, true)));
    new_group_values(Arc::new(Schema::new(fields.collect::<PlanResult<Vec<_>>>()?)), &GroupOrdering::None)
}

pub(in crate::optimizer) fn sort_key_converter(order: &[PhysicalSortExpr], input: &Schema) -> PlanResult<RowConverter> {
    let fields = order.iter().map(|sort| Ok(SortField::new_with_options(sort.expr.data_type(input)?, sort.options)));
    Ok(RowConverter::new(fields.collect::<PlanResult<_>>()?)?)
}

/// The best row so far of each group.
struct Leaders {
    keys: Vec<PhysicalExprRef>,
    order: Vec<PhysicalExprRef>,
    groups: Box<dyn GroupValues>,
    converter: RowConverter,
    /// Batches that hold leaders, each with the sort keys of its rows.
    held: Vec<(RecordBatch, Rows)>,
    held_rows: usize,
    held_bytes: usize,
    /// For each group, an index into `held` and a row.
    places: Vec<(usize, usize)>,
    memory: MemoryReservation,
}

impl Leaders {
    fn new(exec: &FirstRowExec, memory: MemoryReservation) -> PlanResult<Self> {
        let schema = exec.input.schema();
        Ok(Self {
            keys: exec.keys.clone(),
            order: exec.order.iter().map(|sort| Arc::clone(&sort.expr)).collect(),
            groups: groups_by(&exec.keys, &schema)?,
            converter: sort_key_converter(&exec.order, &schema)?,
            held: Vec::new(),
            held_rows: 0,
            held_bytes: 0,
            places: Vec::new(),
            memory,
        })
    }

    fn add(&mut self, batch: RecordBatch) -> PlanResult<()> {
        let mut groups = Vec::new();
        self.groups.intern(&evaluate_expressions_to_arrays(&self.keys, &batch)?, &mut groups)?;
        let index = self.held.len();
        self.hold(batch)?;
        const NONE: (usize, usize) = (usize::MAX, 0);
        self.places.resize(self.groups.len(), NONE);
        let sort_key = |(batch, row): (usize, usize)| self.held[batch].1.row(row);
        for (row, group) in groups.into_iter().enumerate() {
            let place = &mut self.places[group];
            if *place == NONE || (!self.order.is_empty() && sort_key((index, row)) < sort_key(*place)) {
                *place = (index, row);
            }
        }
        if self.held_rows > HELD_PER_GROUP * self.places.len().max(BATCH_ROWS) {
            self.drop_losers()?;
        }
        self.memory.try_resize(self.held_bytes + self.groups.size() + size_of_val(&self.places[..]))
    }

    fn hold(&mut self, batch: RecordBatch) -> PlanResult<()> {
        let sort_keys = self.converter.convert_columns(&evaluate_expressions_to_arrays(&self.order, &batch)?)?;
        self.held_rows += batch.num_rows();
        self.held_bytes += batch.get_array_memory_size() + sort_keys.size();
        self.held.push((batch, sort_keys));
        Ok(())
    }

    fn drop_losers(&mut self) -> PlanResult<()> {
        let kept: Vec<_> =
            (0..self.places.len()).step_by(BATCH_ROWS).map(|start| self.batch_from(start)).try_collect()?;
        (self.held, self.held_rows, self.held_bytes) = (Vec::new(), 0, 0);
        self.places.iter_mut().enumerate().for_each(|(group, place)| *place = (group / BATCH_ROWS, group % BATCH_ROWS));
        kept.into_iter().try_for_each(|batch| self.hold(batch))
    }

    /// The leaders of the groups from `start` on, with their strings copied out of the buffers that they came in.
    fn batch_from(&self, start: usize) -> PlanResult<RecordBatch> {
        let batches: Vec<&RecordBatch> = self.held.iter().map(|(batch, _)| batch).collect();
        let batch = interleave_record_batch(&batches, &self.places[start..self.places.len().min(start + BATCH_ROWS)])?;
        compacted(&batch)
    }
}
