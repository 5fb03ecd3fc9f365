//! Keeps DataFusion from reasoning wrongly about constant columns across a join.
//!
//! It takes a column that is constant in a join's input to be constant in the output, even where an outer join pads
//! it with NULLs, and then skips a sort by it. And it forgets the constants of a join's right side, so that a sort
//! which it pushes into that side, and shortens there, no longer satisfies the node that asked for it.

use std::fmt;
use std::sync::Arc;

use datafusion::common::Statistics;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExprRef};
use datafusion::physical_plan::execution_plan::{CardinalityEffect, replace_children_if_necessary};
use datafusion::physical_plan::filter_pushdown::{FilterDescription, FilterPushdownPhase};
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{
    ChildStats, DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PlanProperties, StatisticsArgs,
};

use super::lineage::{Join, as_column};
use super::{Options, Plan, PlanResult};

pub(super) fn rewrite(plan: Plan, _: &Options) -> PlanResult {
    let fence_inputs = |node: Plan| {
        let (join, orders) = (Join::of(&node), node.required_input_ordering());
        let mut inputs = Vec::new();
        for (side, input) in node.children().into_iter().enumerate() {
            let is_padded = join.as_ref().is_some_and(|join| !join.never_pads(side));
            let is_sorted = node.is::<SortExec>() || orders[side].is_some();
            let needs_fence = (is_padded && has_constants(input)) || (is_sorted && loses_constants(input));
            inputs.push(if needs_fence { FenceExec::over(Arc::clone(input)) } else { Arc::clone(input) });
        }
        replace_children_if_necessary(node, inputs).map(Transformed::yes)
    };
    plan.transform_up(fence_inputs).data()
}

/// Or computed values, which need not be NULL when their inputs are.
fn has_constants(plan: &Plan) -> bool {
    let mut classes = plan.equivalence_properties().eq_group().iter();
    !plan.equivalence_properties().constants().is_empty()
        || classes.any(|class| class.iter().any(|expr| as_column(expr).is_none()))
}

/// Whether a sort could be pushed from here to the right side of a join that has constants.
fn loses_constants(plan: &Plan) -> bool {
    let mut inputs = plan.children().into_iter().zip(plan.maintains_input_order()).enumerate();
    let is_join = Join::of(plan).is_some();
    inputs.any(|(side, (input, keeps_order))| {
        keeps_order && ((is_join && side == 1 && has_constants(input)) || loses_constants(input))
    })
}

/// Passes its input on, but not what is known about its values. No sort is pushed through it.
#[derive(Debug)]
pub(crate) struct FenceExec {
    input: Plan,
    properties: Arc<PlanProperties>,
}

impl FenceExec {
    pub fn over(input: Plan) -> Plan {
        let orderings = input.equivalence_properties().oeq_class().iter().cloned();
        let known = EquivalenceProperties::new_with_orderings(input.schema(), orderings);
        let properties = Arc::new(PlanProperties::clone(input.properties()).with_eq_properties(known));
        Arc::new(Self { input, properties })
    }
}

impl DisplayAs for FenceExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for FenceExec {
    fn name(&self) -> &str {
        "FenceExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn cardinality_effect(&self) -> CardinalityEffect {
        CardinalityEffect::Equal
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> PlanResult {
        Ok(Self::over(inputs.swap_remove(0)))
    }

    fn child_stats_requests(&self, partition: Option<usize>) -> Vec<ChildStats> {
        vec![ChildStats::At(partition)]
    }

    fn statistics_from_inputs(&self, inputs: &[Arc<Statistics>], _: &StatisticsArgs) -> PlanResult<Arc<Statistics>> {
        Ok(Arc::clone(&inputs[0]))
    }

    fn gather_filters_for_pushdown(
        &self,
        _: FilterPushdownPhase,
        filters: Vec<PhysicalExprRef>,
        _: &ConfigOptions,
    ) -> PlanResult<FilterDescription> {
        FilterDescription::from_children(filters, &self.children())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        self.input.execute(partition, context)
    }
}
