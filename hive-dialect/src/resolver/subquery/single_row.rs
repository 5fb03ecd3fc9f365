//! Subqueries that yield exactly one row: an aggregate without keys, under any number of projections.

use datafusion::common::Column;
use datafusion::functions_aggregate::expr_fn::{count, first_value};
use datafusion::logical_expr::{Aggregate, Expr, ExprSchemable, JoinType, LogicalPlan, lit, when};
use itertools::Itertools;

use super::decorrelate::Decorrelator;
use super::outer_columns;
use crate::Result;
use crate::nodes::checked;
use crate::resolver::scope::Rows;
use crate::resolver::{Resolver, plan};

impl Resolver<'_> {
    /// Makes a scalar subquery yield exactly one row, and gives its value.
    pub(super) fn single_row(&self, mut rows: Rows) -> Result<(LogicalPlan, Expr)> {
        let value = rows.columns.remove(0).value.expr;
        if is_single_row(&rows.plan) {
            return Ok((rows.plan, value));
        }
        let (first, found) = (self.new_column("first"), self.new_column("count"));
        let aggregates =
            vec![plan::aliased(first_value(value, Vec::new()), &first), plan::aliased(count(lit(1)), &found)];
        let too_many = Expr::Column(found).gt(lit(1_i64));
        let value = checked(Expr::Column(first), too_many, "a scalar subquery gave more than one row");
        Ok((plan::aggregate(rows.plan, Vec::new(), aggregates)?, value))
    }

    /// Adds the fields of the one row of `subquery` to each row of `outer`.
    #[recursive::recursive]
    pub(super) fn attach_row(&self, outer: LogicalPlan, subquery: &LogicalPlan) -> Result<LogicalPlan> {
        if outer_columns(subquery)?.is_empty() {
            return plan::join(outer, subquery.clone(), JoinType::Inner, Vec::new());
        }
        let decorrelator = Decorrelator::new(self, &outer, subquery)?;
        match subquery {
            // These are computed above the join, where the aggregates have values even for an unmatched row.
            LogicalPlan::Projection(projection) => {
                let computed = projection.expr.iter().filter(|expr| expr.try_as_col().is_none());
                let exprs = computed.map(|expr| decorrelator.localize(expr.clone())).try_collect()?;
                plan::extend(self.attach_row(outer, &projection.input)?, exprs)
            }
            LogicalPlan::Aggregate(aggregate) if !decorrelator.is_idle() => {
                let (grouped, conditions) = decorrelator.group_by_outer(aggregate)?;
                self.join_groups(outer, grouped, conditions, aggregate)
            }
            _ => plan::join(outer, subquery.clone(), JoinType::Inner, Vec::new()),
        }
    }

    /// Adds the values of `aggregate`, which `grouped` has computed for each group, to the rows of `left`. A row that
    /// matches no group gets the values for no rows, such as a count of 0.
    pub(super) fn join_groups(
        &self,
        left: LogicalPlan,
        grouped: LogicalPlan,
        conditions: Vec<Expr>,
        aggregate: &Aggregate,
    ) -> Result<LogicalPlan> {
        let mut exprs = plan::fields(&left);
        let matched = self.new_column("matched");
        let grouped = plan::extend(grouped, vec![plan::aliased(lit(true), &matched)])?;
        for (call, id) in aggregate.aggr_expr.iter().zip(aggregate.schema.columns()) {
            let value = Expr::Column(id.clone());
            let for_no_rows = match call.clone().unalias() {
                Expr::AggregateFunction(call) => call.func.default_value(&value.get_type(&aggregate.schema)?)?,
                _ => continue,
            };
            exprs.push(match for_no_rows.is_null() {
                true => value,
                false => plan::aliased(when(is_null(&matched), lit(for_no_rows)).otherwise(value)?, &id),
            });
        }
        plan::project(plan::join(left, grouped, JoinType::Left, conditions)?, exprs)
    }
}

fn is_null(column: &Column) -> Expr {
    Expr::Column(column.clone()).is_null()
}

fn is_single_row(mut plan: &LogicalPlan) -> bool {
    while let LogicalPlan::Projection(projection) = plan {
        plan = &projection.input;
    }
    matches!(plan, LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty())
}
