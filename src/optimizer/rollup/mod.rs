//! Computes each level of a ROLLUP or CUBE from the groups of a finer one, and not from the rows.
//!
//! DataFusion's first step of such an aggregate hashes every row once for each grouping set. Here it groups by all the
//! keys alone, and the states of those groups are merged upwards. The last step stays as it is.

mod levels;

use std::fmt;
use std::sync::Arc;

use datafusion::common::internal_err;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, InputOrderMode, PlanProperties, collect};
use futures::{TryStreamExt, stream};

use self::levels::Levels;
use super::estimate::Estimator;
use super::{Options, Plan, PlanResult};

/// With fewer rows there is nothing to gain, and values are collected and added in the order of the rows.
const FEW_ROWS: f64 = 10_000.0;

pub(super) fn rewrite(plan: Plan, options: &Options) -> PlanResult {
    let estimator = Estimator::default();
    let is_worth_it = |first: &&AggregateExec| {
        let sets = first.group_expr().groups();
        options.rollups
            && *first.mode() == AggregateMode::Partial
            && sets.len() > 2
            && sets.iter().any(|omitted| !omitted.contains(&true))
            && *first.input_order_mode() == InputOrderMode::Linear
            && first.limit_options().is_none()
            && estimator.rows(first.input()) > FEW_ROWS
    };
    let replace = |node: Plan| match node.downcast_ref::<AggregateExec>().filter(is_worth_it) {
        Some(_) => RollupExec::in_place_of(&node).map(Transformed::yes),
        None => Ok(Transformed::no(node)),
    };
    plan.transform_up(replace).data()
}

#[derive(Debug)]
pub(crate) struct RollupExec {
    finest: Plan,
    /// What this yields the same as. Its input is never run.
    pub original: AggregateExec,
}

impl RollupExec {
    pub fn in_place_of(aggregate: &Plan) -> PlanResult {
        let Some(first) = aggregate.downcast_ref::<AggregateExec>() else { return internal_err!("no aggregate") };
        let finest = AggregateExec::try_new(
            AggregateMode::Partial,
            PhysicalGroupBy::new_single(first.group_expr().expr().to_vec()),
            first.aggr_expr().to_vec(),
            first.filter_expr().to_vec(),
            Arc::clone(first.input()),
            first.input_schema(),
        )?;
        Ok(Arc::new(Self { finest: Arc::new(finest), original: first.clone() }))
    }
}

impl DisplayAs for RollupExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "RollupExec: sets={}", self.original.group_expr().groups().len())
    }
}

impl ExecutionPlan for RollupExec {
    fn name(&self) -> &str {
        "RollupExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.original.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.finest]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> PlanResult {
        let rows = inputs.swap_remove(0).children().into_iter().cloned().collect();
        Self::in_place_of(&replace_children_if_necessary(Arc::new(self.original.clone()), rows)?)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let memory = MemoryConsumer::new(self.name()).with_can_spill(true).register(context.memory_pool());
        let levels = Levels::new(&self.original, memory)?;
        // A grand total has a row even if there is no input.
        let nothing: Plan = Arc::new(EmptyExec::new(self.original.input().schema()));
        let of_nothing = replace_children_if_necessary(Arc::new(self.original.clone()), vec![nothing])?;
        let start = (self.finest.execute(partition, Arc::clone(&context))?, levels);
        let steps = stream::try_unfold(Some(start), move |state| {
            let (of_nothing, context) = (Arc::clone(&of_nothing), Arc::clone(&context));
            async move {
                let Some((mut finest, mut levels)) = state else { return PlanResult::Ok(None) };
                Ok(Some(match finest.try_next().await? {
                    Some(batch) => (levels.add(&batch)?, Some((finest, levels))),
                    None if levels.has_seen_rows => (levels.flush()?, None),
                    None => (collect(of_nothing, context).await?, None),
                }))
            }
        });
        let batches = steps.map_ok(|batches| stream::iter(batches.into_iter().map(PlanResult::Ok))).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
