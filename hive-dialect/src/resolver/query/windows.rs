//! The nodes that compute window functions.

use datafusion::common::Column;
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::{Expr, LogicalPlan, SortExpr};
use indexmap::IndexMap;

use crate::Result;
use crate::resolver::{Resolver, plan};

/// Functions that share one sort.
struct Pass {
    partition_by: Vec<Expr>,
    order_by: Vec<SortExpr>,
    calls: Vec<WindowFunction>,
    defines: Vec<Column>,
}

impl Resolver<'_> {
    pub(super) fn compute_windows(&self, input: LogicalPlan, windows: IndexMap<Expr, Column>) -> Result<LogicalPlan> {
        passes(windows).into_iter().try_fold(input, |plan, Pass { mut calls, defines, .. }| {
            let plan = self.draw(plan, calls.iter_mut().flat_map(operands))?;
            plan::window(
                plan,
                calls.into_iter().zip(&defines).map(|(call, id)| plan::aliased(call.into(), id)).collect(),
            )
        })
    }
}

fn operands(call: &mut WindowFunction) -> impl Iterator<Item = &mut Expr> {
    let params = &mut call.params;
    let order = params.order_by.iter_mut().map(|key| &mut key.expr);
    params.args.iter_mut().chain(&mut params.partition_by).chain(order)
}

fn passes(windows: IndexMap<Expr, Column>) -> Vec<Pass> {
    let mut passes: Vec<Pass> = Vec::new();
    for (call, id) in windows {
        let Expr::WindowFunction(function) = &call else { continue };
        let (partition_by, order_by) = (function.params.partition_by.clone(), function.params.order_by.clone());
        let read = call.column_refs();
        let first =
            passes.iter().rposition(|pass| pass.defines.iter().any(|id| read.contains(id))).map_or(0, |at| at + 1);
        let call = WindowFunction::clone(function);
        match passes[first..].iter_mut().find(|pass| pass.partition_by == partition_by && pass.order_by == order_by) {
            Some(pass) => {
                pass.calls.push(call);
                pass.defines.push(id);
            }
            None => passes.push(Pass { partition_by, order_by, calls: vec![call], defines: vec![id] }),
        }
    }
    passes
}
