//! Drops rows that cannot have `rank() <= n` or `row_number() <= n`, before they are exchanged and sorted.
//!
//! A row goes once n better ones of its group have passed. The window then ranks the rest, and its filter stays.

mod sieve;

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{PhysicalExprRef, PhysicalSortExpr, split_conjunction};
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::StreamExt;
use itertools::Itertools;

use self::sieve::Sieve;
use super::first_row::{column_at_most, column_under_casts, function_name};
use super::lineage::{is_row_by_row, source_of, window_functions};
use super::{Options, Plan, PlanResult};

const HIGHEST_RANK: usize = 10_000;

/// `plan` has its exchanges and sorts.
pub(super) fn rewrite(plan: Plan, options: &Options) -> PlanResult {
    let replace = |node: Plan| {
        let filter = node.downcast_ref::<FilterExec>().filter(|_| options.first_rows);
        let bounds = filter.iter().flat_map(|it| split_conjunction(it.predicate())).filter_map(column_at_most);
        for (field, ranks) in bounds.filter(|(_, ranks)| (1..=HIGHEST_RANK).contains(ranks)).collect_vec() {
            if let Some(input) = sieved(node.children()[0], field, ranks)? {
                return replace_children_if_necessary(node, vec![input]).map(Transformed::yes);
            }
        }
        Ok(Transformed::no(node))
    };
    plan.transform_up(replace).data()
}

/// `plan` with a sieve below it, if `field` is the rank that a window gives.
fn sieved(plan: &Plan, field: usize, ranks: usize) -> PlanResult<Option<Plan>> {
    let [input] = plan.children()[..] else { return Ok(None) };
    let input = match window_functions(plan) {
        Some([function]) => {
            let is_rank = matches!(function_name(function.as_ref()), Some("rank" | "row_number"))
                && field == input.schema().fields().len()
                && !function.order_by().is_empty();
            let (keys, order) = (function.partition_by().to_vec(), function.order_by().to_vec());
            let sieve = |input| Arc::new(TopRanksExec { input, keys, order, ranks }) as Plan;
            (is_rank && input.is::<SortExec>()).then(|| below_moves(input, sieve)).transpose()?
        }
        _ => match source_of(plan, field).filter(|_| is_row_by_row(plan)).as_ref().and_then(column_under_casts) {
            Some(field) => sieved(input, field, ranks)?,
            None => None,
        },
    };
    input.map(|input| replace_children_if_necessary(Arc::clone(plan), vec![input])).transpose()
}

fn below_moves(plan: &Plan, sieve: impl FnOnce(Plan) -> Plan) -> PlanResult {
    if !(is_row_by_row(plan) && (plan.is::<SortExec>() || plan.is::<RepartitionExec>())) {
        return Ok(sieve(Arc::clone(plan)));
    }
    replace_children_if_necessary(Arc::clone(plan), vec![below_moves(plan.children()[0], sieve)?])
}

#[derive(Debug, Clone)]
pub(crate) struct TopRanksExec {
    pub input: Plan,
    pub keys: Vec<PhysicalExprRef>,
    pub order: Vec<PhysicalSortExpr>,
    pub ranks: usize,
}

impl DisplayAs for TopRanksExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "TopRanksExec: ranks={}, keys=[{}]", self.ranks, self.keys.iter().format(", "))
    }
}

impl ExecutionPlan for TopRanksExec {
    fn name(&self) -> &str {
        "TopRanksExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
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
        Ok(Arc::new(Self { input: inputs.swap_remove(0), ..Self::clone(&self) }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let memory = MemoryConsumer::new(self.name()).with_can_spill(true).register(context.memory_pool());
        let mut sieve = Some(Sieve::new(self, memory)?);
        let rows = self.input.execute(partition, context)?.map(move |batch| {
            sieve.take_if(|sieve| !sieve.is_useful());
            let Some(sieve) = &mut sieve else { return batch };
            sieve.sift(&batch?)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows)))
    }
}
