//! Keeps filters above an aggregate that yields a row even when it has no input.
//!
//! DataFusion pushes a condition that reads no column, such as `(SELECT ...) > 0`, below any aggregate. A false one
//! then leaves the row of totals in place.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

use super::PlanResult;

type LogicalRule = Arc<dyn OptimizerRule + Send + Sync>;

pub(super) fn guard(rules: &[LogicalRule]) -> Vec<LogicalRule> {
    let guarded = |rule: &LogicalRule| match rule.name() {
        "push_down_filter" => Arc::new(NotPastTotals(Arc::clone(rule))),
        _ => Arc::clone(rule),
    };
    rules.iter().map(guarded).collect()
}

#[derive(Debug)]
struct NotPastTotals(LogicalRule);

impl OptimizerRule for NotPastTotals {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> PlanResult<Transformed<LogicalPlan>> {
        let mut filtered = &plan;
        while let LogicalPlan::Filter(filter) = filtered {
            filtered = &filter.input;
        }
        match filtered {
            LogicalPlan::Aggregate(node) if matches!(node.group_expr[..], [] | [Expr::GroupingSet(_)]) => {
                Ok(Transformed::no(plan))
            }
            _ => self.0.rewrite(plan, config),
        }
    }
}
