//! Gathers the branches of a small UNION ALL one after another, so that a LIMIT or `collect_list` above it gives the
//! same on every run. DataFusion takes rows from whichever branch has some first.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use hive_catalog::scan::ScanNode;

use super::estimate::Estimator;
use super::{Options, Plan, PlanResult};
use crate::physical::result_stream;

/// Larger branches would lose time waiting for each other.
const MOST_FILE_BYTES: u64 = 1 << 20;
const MOST_OTHER_ROWS: f64 = 10_000.0;

pub(super) fn rewrite(plan: Plan, _: &Options) -> PlanResult {
    let replace = |node: Plan| {
        let Some(gather) = node.downcast_ref::<CoalescePartitionsExec>() else { return Ok(Transformed::no(node)) };
        let input = Arc::clone(gather.input());
        if !input.exists(|below| Ok(below.is::<UnionExec>()))? || !is_small(&input) {
            return Ok(Transformed::no(node));
        }
        let in_order: Plan = Arc::new(InOrderExec { input, properties: Arc::clone(node.properties()) });
        Ok(Transformed::yes(match node.fetch() {
            Some(rows) => Arc::new(LocalLimitExec::new(in_order, rows)),
            None => in_order,
        }))
    };
    plan.transform_up(replace).data()
}

fn is_small(plan: &Plan) -> bool {
    match ScanNode::of(plan.as_ref()) {
        Some(scan) => scan.file_bytes() <= MOST_FILE_BYTES,
        None if plan.children().is_empty() => {
            !plan.properties().boundedness.is_unbounded() && Estimator::default().rows(plan) <= MOST_OTHER_ROWS
        }
        None => plan.children().into_iter().all(is_small),
    }
}

#[derive(Debug)]
pub(crate) struct InOrderExec {
    input: Plan,
    properties: Arc<PlanProperties>,
}

impl DisplayAs for InOrderExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for InOrderExec {
    fn name(&self) -> &str {
        "InOrderExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> PlanResult {
        Ok(Arc::new(Self { input: inputs.swap_remove(0), properties: Arc::clone(&self.properties) }))
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        result_stream(Arc::clone(&self.input), context)
    }
}
