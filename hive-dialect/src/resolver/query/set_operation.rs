//! UNION, INTERSECT and EXCEPT.

use std::sync::Arc;

use datafusion::functions_aggregate::expr_fn::sum;
use datafusion::functions_nested::expr_fn::range;
use datafusion::logical_expr::{Expr, LogicalPlan, lit, when};
use hive_functions::{TypedExpr, common_type};
use itertools::Itertools;

use crate::ast::{self, SetOperator};
use crate::nodes::{Generate, plan_of};
use crate::resolver::scope::{Env, Named, Rows};
use crate::resolver::{Resolver, plan};
use crate::{Error, Result};

/// A union that may still gain branches, so that a long chain becomes one node.
struct Chain {
    /// Every branch has the fields of these columns.
    columns: Vec<Named>,
    branches: Vec<LogicalPlan>,
    distinct: bool,
}

impl Chain {
    fn of(rows: Rows) -> Self {
        Self { columns: rows.columns, branches: vec![rows.plan], distinct: false }
    }

    fn close(self) -> Result<Rows> {
        let all = plan::union(self.branches)?;
        let columns = self.columns.into_iter().map(|column| Named::new(column.name, column.value)).collect();
        Ok(Rows { plan: if self.distinct { plan::distinct(all)? } else { all }, columns, ordered: false })
    }
}

impl Resolver<'_> {
    pub(super) fn set_operation(&self, first: &ast::QueryBody, rest: &[ast::SetOperand], env: Env) -> Result<Rows> {
        let mut chain = Chain::of(self.body(first, env)?);
        for operand in rest {
            let right = self.body(&operand.body, env)?;
            chain = self.combine(chain, right, operand).map_err(|error| error.or_at(operand.span))?;
        }
        chain.close()
    }

    fn combine(&self, left: Chain, right: Rows, operand: &ast::SetOperand) -> Result<Chain> {
        let mut left = self.widened(left, &right)?;
        let right = self.conformed(right, &left.columns)?;
        if operand.op != SetOperator::Union {
            return Ok(Chain::of(self.compare_counts(left.close()?, right, operand)?));
        }
        if left.distinct && operand.all {
            left = Chain::of(left.close()?);
        }
        left.branches.push(right);
        left.distinct = !operand.all;
        Ok(left)
    }

    /// Gives `left` the types that it has in common with `right`.
    fn widened(&self, left: Chain, right: &Rows) -> Result<Chain> {
        let (left_width, right_width) = (left.columns.len(), right.columns.len());
        if left_width != right_width {
            return Err(Error::unplaced(format!(
                "the left side has {left_width} columns and the right has {right_width}"
            )));
        }
        let mut columns = Vec::new();
        for (Named { name, value, .. }, other) in left.columns.iter().zip(&right.columns) {
            let (one, another) = (&value.ty, &other.value.ty);
            let ty = common_type::for_union(one, another).ok_or_else(|| {
                Error::unplaced(format!("column '{name}' is of type {one} on the left and {another} on the right"))
            })?;
            columns.push(Named::new(name, TypedExpr::new(Expr::Column(self.new_column(name)), ty)));
        }
        if columns.iter().zip(&left.columns).all(|(new, old)| new.value.ty == old.value.ty) {
            return Ok(left);
        }
        Ok(Chain::of(Rows { plan: self.conformed(left.close()?, &columns)?, columns, ordered: false }))
    }

    /// `rows` with the types and ids of `columns`.
    fn conformed(&self, rows: Rows, columns: &[Named]) -> Result<LogicalPlan> {
        let mut exprs = Vec::new();
        for (column, wanted) in rows.columns.into_iter().zip(columns) {
            let value = self.assign(column.value, &wanted.value.ty)?;
            exprs.extend(wanted.value.expr.try_as_col().map(|id| plan::aliased(value.expr, id)));
        }
        plan::project(rows.plan, exprs)
    }

    /// INTERSECT and EXCEPT count how often each side has each row, which treats NULLs as equal.
    fn compare_counts(&self, left: Rows, right: LogicalPlan, operand: &ast::SetOperand) -> Result<Rows> {
        let keys = plan::fields(&left.plan);
        let [in_left, in_right, left_count, right_count, copies] =
            ["in_left", "in_right", "left", "right", "copies"].map(|hint| self.new_column(hint));
        let tagged = |side, is_left: bool| {
            let tags = [(is_left, &in_left), (!is_left, &in_right)];
            plan::extend(side, tags.into_iter().map(|(tag, id)| plan::aliased(lit(i64::from(tag)), id)).collect())
        };
        let both = plan::union(vec![tagged(left.plan, true)?, tagged(right, false)?])?;
        let counts = [(&in_left, &left_count), (&in_right, &right_count)];
        let counts = counts.into_iter().map(|(tag, id)| plan::aliased(sum(Expr::Column(tag.clone())), id)).collect();
        let counted = plan::aggregate(both, keys.clone(), counts)?;

        let (lefts, rights) = (Expr::Column(left_count), Expr::Column(right_count));
        let count = match (operand.op, operand.all) {
            (SetOperator::Intersect, _) => when(lefts.clone().lt(rights.clone()), lefts).otherwise(rights)?,
            (_, true) => lefts - rights,
            (_, false) => when(rights.eq(lit(0_i64)), lefts).otherwise(lit(0_i64))?,
        };
        let mut plan = self.filter(counted, vec![count.clone().gt(lit(0_i64))])?;
        if operand.all {
            let list = plan::aliased(range(lit(0_i64), count, lit(1_i64)), &copies);
            let listed = plan::project(plan, keys.iter().cloned().chain([list]).collect_vec())?;
            plan = plan_of(Generate::try_new(Arc::new(listed), copies, false)?);
        }
        Ok(Rows { plan: plan::project(plan, keys)?, columns: left.columns, ordered: false })
    }
}
