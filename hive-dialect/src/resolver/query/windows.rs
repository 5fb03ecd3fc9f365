//! The nodes that compute window functions.

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, LogicalPlan, SortExpr};
use indexmap::IndexMap;

use crate::Result;
use crate::resolver::plan;

/// Functions that share one sort.
struct Pass {
    partition_by: Vec<Expr>,
    order_by: Vec<SortExpr>,
    calls: Vec<Expr>,
    defines: Vec<Column>,
}

pub(super) fn compute(input: LogicalPlan, windows: IndexMap<Expr, Column>) -> Result<LogicalPlan> {
    let mut passes: Vec<Pass> = Vec::new();
    for (call, id) in windows {
        let Expr::WindowFunction(function) = &call else { continue };
        let (partition_by, order_by) = (function.params.partition_by.clone(), function.params.order_by.clone());
        let read = call.column_refs();
        let first =
            passes.iter().rposition(|pass| pass.defines.iter().any(|id| read.contains(id))).map_or(0, |at| at + 1);
        let call = plan::aliased(call, &id);
        match passes[first..].iter_mut().find(|pass| pass.partition_by == partition_by && pass.order_by == order_by) {
            Some(pass) => {
                pass.calls.push(call);
                pass.defines.push(id);
            }
            None => passes.push(Pass { partition_by, order_by, calls: vec![call], defines: vec![id] }),
        }
    }
    passes.into_iter().try_fold(input, |plan, pass| plan::window(plan, pass.calls))
}
