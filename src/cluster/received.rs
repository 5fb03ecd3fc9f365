//! Rows that come from the blocks of other tasks.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, LexOrdering, PhysicalExprRef};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet};
use datafusion::physical_plan::sorts::streaming_merge::StreamingMergeBuilder;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};
use futures::{StreamExt, TryStreamExt, stream};

use super::{Block, Blocks, Plan, PlanResult};
use crate::physical::named;

/// So many blocks are asked for before their turn.
const BLOCKS_AHEAD: usize = 8;

/// One block after another, so that a small result is the same on every run, or all of them merged.
pub(super) fn rows(
    source: Arc<dyn Blocks>,
    blocks: Vec<Block>,
    schema: SchemaRef,
    merge: Option<LexOrdering>,
    context: Arc<TaskContext>,
) -> PlanResult<SendableRecordBatchStream> {
    let Some(order) = merge.filter(|_| blocks.len() > 1) else {
        let opened = stream::iter(blocks).map(move |block| source.read(&block)).buffered(BLOCKS_AHEAD);
        return Ok(named(&schema, opened.try_flatten()));
    };
    let streams = blocks.iter().map(|block| named(&schema, stream::once(source.read(block)).try_flatten()));
    StreamingMergeBuilder::new()
        .with_streams(streams.collect())
        .with_schema(Arc::clone(&schema))
        .with_expressions(&order)
        .with_metrics(BaselineMetrics::new(&ExecutionPlanMetricsSet::new(), 0))
        .with_batch_size(context.session_config().batch_size())
        .with_reservation(MemoryConsumer::new("merging blocks").register(context.memory_pool()))
        .with_round_robin_tie_breaker(false)
        .build()
}

type Start = dyn Fn(Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> + Send + Sync;

/// One partition of rows, of which as much is known as the coordinator knew.
pub(super) struct KnownExec {
    start: Box<Start>,
    properties: Arc<PlanProperties>,
}

impl KnownExec {
    pub fn plan(
        known: EquivalenceProperties,
        start: impl Fn(Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> + Send + Sync + 'static,
    ) -> Plan {
        let one = Partitioning::UnknownPartitioning(1);
        let properties = PlanProperties::new(known, one, EmissionType::Incremental, Boundedness::Bounded);
        Arc::new(Self { start: Box::new(start), properties: Arc::new(properties) })
    }
}

impl fmt::Debug for KnownExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl DisplayAs for KnownExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for KnownExec {
    fn name(&self) -> &str {
        "KnownExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> PlanResult<Plan> {
        Ok(self)
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        (self.start)(context)
    }
}
