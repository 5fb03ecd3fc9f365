//! Joins subqueries to the plan that encloses them.

use std::collections::HashSet;

use datafusion::common::{Column, ScalarValue};
use datafusion::functions_aggregate::expr_fn::{max, min};
use datafusion::logical_expr::utils::{split_binary, split_conjunction_owned};
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, Operator, binary_expr, lit, when};
use itertools::Itertools;

use super::decorrelate::Decorrelator;
use super::{Subquery, Test};
use crate::resolver::{Resolver, plan};
use crate::{Error, Result};

/// What the enclosing query wants of a subquery.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Value,
    /// The value, where NULL may pass for false.
    Truth,
    /// Only the rows for which it has this value.
    Rows(bool),
}

impl Resolver<'_> {
    /// Adds the column that stands for each subquery.
    pub(in crate::resolver) fn attach_subqueries(
        &self,
        input: LogicalPlan,
        subqueries: Vec<Subquery>,
    ) -> Result<LogicalPlan> {
        subqueries.into_iter().try_fold(input, |plan, subquery| self.lower(plan, subquery, Need::Value))
    }

    /// The conditions without subqueries apply first, where they can still become the keys of the joins below.
    pub(in crate::resolver) fn filter_with_subqueries(
        &self,
        input: LogicalPlan,
        conditions: Vec<Expr>,
        mut subqueries: Vec<Subquery>,
    ) -> Result<LogicalPlan> {
        if subqueries.is_empty() {
            return self.filter(input, conditions);
        }
        let reads_subquery =
            |condition: &Expr| condition.column_refs().iter().any(|id| subqueries.iter().any(|s| s.result == **id));
        let (mut later, first): (Vec<_>, Vec<_>) =
            conditions.into_iter().flat_map(split_conjunction_owned).partition(reads_subquery);
        let mut uses = Default::default();
        let operands = subqueries.iter_mut().flat_map(Subquery::operands_mut).map(|operand| &*operand);
        later.iter().chain(operands).for_each(|expr| expr.add_column_ref_counts(&mut uses));
        let used_once: HashSet<_> = uses.into_iter().filter(|(_, uses)| *uses == 1).map(|(id, _)| id.clone()).collect();

        let mut plan = self.filter(input, first)?;
        for subquery in subqueries {
            let is_test = matches!(subquery.test, Test::Exists | Test::In(_)) && used_once.contains(&subquery.result);
            let need = if is_test { take_need(&subquery.result, &mut later) } else { Need::Value };
            plan = self.lower(plan, subquery, need)?;
        }
        self.filter(plan, later)
    }

    fn lower(&self, outer: LogicalPlan, mut subquery: Subquery, need: Need) -> Result<LogicalPlan> {
        let span = subquery.span;
        let operands = subquery.operands_mut();
        if operands.iter().flat_map(|operand| operand.column_refs()).any(|id| !outer.schema().has_column(id)) {
            return Err(Error::unsupported("comparing a window function with a subquery", span));
        }
        let outer = plan::extend(outer, std::mem::take(&mut subquery.definitions))?;
        let outer = self.draw(outer, subquery.test.operands_mut())?;
        let domains = self.domains.get();
        let lowered = self.join_to(outer.clone(), &subquery, need).map_err(|error| error.or_at(span))?;
        // A copy of the outer plan must find the same rows as the plan itself.
        if self.domains.get() == domains { Ok(lowered) } else { self.join_to(self.repeatable(outer)?, &subquery, need) }
    }

    fn join_to(&self, outer: LogicalPlan, subquery: &Subquery, need: Need) -> Result<LogicalPlan> {
        let Subquery { result, plan: inner, test, .. } = subquery;
        match test {
            Test::Scalar(value) => {
                plan::extend(self.attach_row(outer, inner)?, vec![plan::aliased(value.clone(), result)])
            }
            Test::Exists => self.test_existence(outer, inner, Vec::new(), need, result),
            Test::In(pairs) => self.test_membership(outer, inner, pairs, need, result),
            Test::Any { operand, op, value } => self.compare_with_extremes(outer, inner, (operand, *op, value), result),
        }
    }

    /// Whether some row of `inner` meets the conditions.
    fn test_existence(
        &self,
        outer: LogicalPlan,
        inner: &LogicalPlan,
        mut conditions: Vec<Expr>,
        need: Need,
        result: &Column,
    ) -> Result<LogicalPlan> {
        let (mut inner, correlation) = Decorrelator::new(self, &outer, inner)?.decorrelate(inner)?;
        conditions.extend(correlation);
        if conditions.is_empty() {
            inner = plan::limit(inner, 0, 1);
        }
        match need {
            Need::Rows(true) => plan::join(outer, inner, JoinType::LeftSemi, conditions),
            Need::Rows(false) => plan::join(outer, inner, JoinType::LeftAnti, conditions),
            Need::Value | Need::Truth => self.mark_join(outer, inner, conditions, result),
        }
    }

    /// IN is true if a row matches. Otherwise it is NULL if a row might, were it not for NULLs, and else false.
    fn test_membership(
        &self,
        outer: LogicalPlan,
        inner: &LogicalPlan,
        pairs: &[(Expr, Expr)],
        need: Need,
        result: &Column,
    ) -> Result<LogicalPlan> {
        let equalities = pairs.iter().cloned().map(|(operand, value)| operand.eq(value)).collect_vec();
        if matches!(need, Need::Truth | Need::Rows(true)) {
            return self.test_existence(outer, inner, equalities, need, result);
        }
        let (matches, might) = (self.new_column("matches"), self.new_column("might_match"));
        let plan = self.test_existence(outer, inner, equalities.clone(), need, &matches)?;
        let (plan, might_match) = match pairs {
            [(operand, value)] => {
                let summary = plan::aggregate(inner.clone(), Vec::new(), vec![has_null(value, &might)])?;
                (self.attach_row(plan, &summary)?, meets_null(operand, might))
            }
            _ => {
                let conditions = equalities.into_iter().map(Expr::is_not_false).collect();
                (self.test_existence(plan, inner, conditions, Need::Value, &might)?, Expr::Column(might))
            }
        };
        match need {
            Need::Rows(_) => self.filter(plan, vec![!might_match]),
            _ => plan::extend(plan, vec![three_valued(Expr::Column(matches), might_match, result)?]),
        }
    }

    /// Some value compares so with the operand exactly if the least or the greatest does.
    fn compare_with_extremes(
        &self,
        outer: LogicalPlan,
        inner: &LogicalPlan,
        (operand, op, value): (&Expr, Operator, &Expr),
        result: &Column,
    ) -> Result<LogicalPlan> {
        let [least, greatest, nulls] = ["least", "greatest", "has_null"].map(|hint| self.new_column(hint));
        let extremes = [(min(value.clone()), &least), (max(value.clone()), &greatest)];
        let aggregates =
            extremes.into_iter().map(|(call, id)| plan::aliased(call, id)).chain([has_null(value, &nulls)]);
        let plan = self.attach_row(outer, &plan::aggregate(inner.clone(), Vec::new(), aggregates.collect())?)?;
        let compared = |extreme| binary_expr(operand.clone(), op, Expr::Column(extreme));
        let matches = compared(least).or(compared(greatest));
        plan::extend(plan, vec![three_valued(matches, meets_null(operand, nulls), result)?])
    }
}

/// If `result` or its negation is a whole condition, removes that one, which a semi or anti join then stands for.
fn take_need(result: &Column, conditions: &mut Vec<Expr>) -> Need {
    let whole = |condition: &Expr| {
        let (mut operand, mut wanted) = (condition, true);
        while let Expr::Not(negated) = operand {
            (operand, wanted) = (negated, !wanted);
        }
        (operand.try_as_col() == Some(result)).then_some(wanted)
    };
    if let Some((position, wanted)) = conditions.iter().enumerate().find_map(|(at, c)| Some((at, whole(c)?))) {
        conditions.remove(position);
        return Need::Rows(wanted);
    }
    let alternatives = conditions.iter().flat_map(|condition| split_binary(condition, Operator::Or));
    let mut tests = alternatives.flat_map(|alternative| split_binary(alternative, Operator::And));
    if tests.any(|test| whole(test) == Some(true)) { Need::Truth } else { Need::Value }
}

/// An aggregate that is NULL if there are no values, and otherwise says whether one is NULL.
fn has_null(value: &Expr, id: &Column) -> Expr {
    plan::aliased(max(value.clone().is_null()), id)
}

/// Whether comparing `operand` with some value gives NULL.
fn meets_null(operand: &Expr, has_null: Column) -> Expr {
    let has_null = Expr::Column(has_null);
    has_null.clone().is_not_null().and(has_null.or(operand.clone().is_null()))
}

fn three_valued(matches: Expr, might_match: Expr, result: &Column) -> Result<Expr> {
    let value = when(matches, lit(true)).when(might_match, lit(ScalarValue::Boolean(None))).otherwise(lit(false))?;
    Ok(plan::aliased(value, result))
}
