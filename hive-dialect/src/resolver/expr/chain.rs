//! Chains of binary operators, such as the sums of hundreds of terms that generated SQL has.

use hive_functions::TypedExpr;
use itertools::Itertools;

use super::Binder;
use crate::ast::{self, BinaryOp, ExprKind, Span};
use crate::{Error, Result};

/// A longer chain is bound in runs of this many operators, each of which the optimizer sees as one function.
const RUN: usize = 32;

/// An operator and its right operand.
struct Step<'e> {
    op: BinaryOp,
    operand: &'e ast::Expr,
    span: Span,
}

impl Binder<'_> {
    /// None unless `expr` is a long chain of arithmetic.
    pub(super) fn long_chain(&mut self, expr: &ast::Expr) -> Result<Option<TypedExpr>> {
        if self.groups_by_arithmetic {
            return Ok(None);
        }
        let (mut first, mut steps) = (expr, Vec::new());
        while let ExprKind::Binary { op, left, right } = &first.kind
            && op.is_arithmetic()
        {
            steps.push(Step { op: *op, operand: right, span: first.span });
            first = left;
        }
        if steps.len() <= RUN {
            return Ok(None);
        }
        steps.reverse();
        let first = self.expr(first)?;
        steps.chunks(RUN).try_fold(first, |so_far, run| self.fused(so_far, run)).map(Some)
    }

    fn fused(&mut self, first: TypedExpr, steps: &[Step]) -> Result<TypedExpr> {
        let operands = [first].into_iter().chain(self.exprs(steps.iter().map(|step| step.operand))?).collect_vec();
        hive_functions::fuse(operands, &self.resolver.context, |mut operands| {
            let first = operands.remove(0);
            steps.iter().zip(operands).try_fold(first, |left, (step, right)| {
                self.resolver.call(step.op.symbol(), &[left, right]).map_err(|error: Error| error.or_at(step.span))
            })
        })
    }
}
