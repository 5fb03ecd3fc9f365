//! The inner join of two buckets that are stored in the order of one whole number or date.
//!
//! That is the usual sort-merge-bucket join. DataFusion's merge, which does all the others, compares keys of any type
//! row by row, and is no faster than a hash join.

mod cursor;

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{JoinType, NullEquality};
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::coop::cooperative;
use datafusion::physical_plan::joins::SortMergeJoinExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::stream;

use self::cursor::{Merge, Side};
use super::sorted::StoredOrderExec;
use crate::optimizer::estimate::Estimator;
use crate::optimizer::lineage::{Join, as_column, source_of};
use crate::optimizer::{Options, Plan, PlanResult};

/// `plan` is that of one bucket, and is not changed afterwards.
pub(super) fn rewrite(plan: Plan, options: &Options) -> PlanResult {
    // The rows of one key are held, and cannot spill.
    if !options.trusts_estimates {
        return Ok(plan);
    }
    let replace = |node: Plan| match BucketMergeExec::in_place_of(&node) {
        Some(merge) => Ok(Transformed::yes(Arc::new(merge) as Plan)),
        None => Ok(Transformed::no(node)),
    };
    plan.transform_down(replace).data()
}

#[derive(Debug, Clone)]
struct BucketMergeExec {
    /// The side with fewer rows, then the other.
    inputs: Vec<Plan>,
    keys: [usize; 2],
    is_descending: bool,
    /// The side and column of each field of the output.
    output: Arc<[(usize, usize)]>,
    properties: Arc<PlanProperties>,
}

impl BucketMergeExec {
    /// Also stands for a choice of columns above the join.
    fn in_place_of(node: &Plan) -> Option<Self> {
        let is_choice = node.is::<ProjectionExec>();
        let below = if is_choice { node.children()[0] } else { node };
        let (merge, join) = (below.downcast_ref::<SortMergeJoinExec>()?, Join::of(below)?);
        let ([(left, right)], None, JoinType::Inner) = (join.on, join.filter, join.kind) else { return None };
        let ty = left.data_type(&join.sides[0].schema()).ok()?;
        let is_usual = (ty.is_signed_integer() || ty == DataType::Date32)
            && merge.null_equality() == NullEquality::NullEqualsNothing
            && join.sides.iter().all(|side| side.is::<StoredOrderExec>());
        is_usual.then_some(())?;

        let estimator = Estimator::default();
        let small = usize::from(estimator.rows(join.sides[1]) < estimator.rows(join.sides[0]));
        let origin = |field: usize| {
            let (side, column) = join.output[if is_choice { as_column(&source_of(node, field)?)? } else { field }]?;
            Some((usize::from(side != small), column))
        };
        let keys = [as_column(left)?, as_column(right)?];
        Some(Self {
            inputs: vec![Arc::clone(join.sides[small]), Arc::clone(join.sides[1 - small])],
            keys: [keys[small], keys[1 - small]],
            is_descending: merge.sort_options()[0].descending,
            output: (0..node.schema().fields().len()).map(origin).collect::<Option<_>>()?,
            properties: Arc::clone(node.properties()),
        })
    }
}

impl DisplayAs for BucketMergeExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let [small, large] = [0, 1].map(|side| self.inputs[side].schema().field(self.keys[side]).name().clone());
        write!(f, "{}: join_type=Inner, on=[({small}, {large})]", self.name())
    }
}

impl ExecutionPlan for BucketMergeExec {
    fn name(&self) -> &str {
        "BucketSortMergeJoinExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.inputs.iter().collect()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Plan>) -> PlanResult {
        Ok(Arc::new(Self { inputs, ..Self::clone(&self) }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let side = |side: usize| -> PlanResult<Side> {
            Ok(Side::new(
                self.inputs[side].execute(partition, Arc::clone(&context))?,
                self.keys[side],
                self.is_descending,
            ))
        };
        let memory = MemoryConsumer::new(self.name()).register(context.memory_pool());
        let merge = Merge::new([side(0)?, side(1)?], Arc::clone(&self.output), self.schema(), memory);
        let step =
            |mut merge: Merge| async move { PlanResult::Ok(merge.next_batch().await?.map(|batch| (batch, merge))) };
        let rows = RecordBatchStreamAdapter::new(self.schema(), Box::pin(stream::try_unfold(merge, step)));
        Ok(Box::pin(cooperative(rows)))
    }
}
