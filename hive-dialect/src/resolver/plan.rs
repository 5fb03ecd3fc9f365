//! Builds plan nodes, in shapes that DataFusion's optimizer handles rightly.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, NullEquality, ScalarValue, TableReference};
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, EmptyRelation, Expr, ExprSchemable, Filter, Join, JoinConstraint, JoinType, Limit,
    LogicalPlan, Operator, Projection, Sort, SortExpr, SubqueryAlias, Union, Window, lit, when,
};
use indexmap::IndexMap;
use itertools::Itertools;

use super::Resolver;
use crate::Result;

pub(super) fn one_row() -> LogicalPlan {
    LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: true, schema: Arc::new(DFSchema::empty()) })
}

pub(super) fn fields(plan: &LogicalPlan) -> Vec<Expr> {
    plan.schema().columns().into_iter().map(Expr::Column).collect()
}

pub(super) fn aliased(expr: Expr, column: &Column) -> Expr {
    expr.alias_qualified(column.relation.clone(), &column.name)
}

pub(super) fn project(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?))
}

/// Adds fields after those of `input`.
pub(super) fn extend(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    if exprs.is_empty() {
        return Ok(input);
    }
    let all = fields(&input).into_iter().chain(exprs).collect();
    project(input, all)
}

pub(super) fn aggregate(input: LogicalPlan, keys: Vec<Expr>, aggregates: Vec<Expr>) -> Result<LogicalPlan> {
    if keys.is_empty() && aggregates.is_empty() {
        return Ok(one_row());
    }
    let (keys, restored) = hide_partial_keys(input.schema(), keys);
    let plan = LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input), keys, aggregates)?);
    if restored.0.is_empty() {
        return Ok(plan);
    }
    let exprs = fields(&plan).into_iter().map(|field| restored.get(&field).cloned().unwrap_or(field)).collect();
    project(plan, exprs)
}

/// If some of the keys are unique in one input of a join, DataFusion takes them to determine all the others, and drops
/// those from a later sort or grouping. It finds such keys by name, so they get another until they are grouped.
/// Also gives what restores each name.
fn hide_partial_keys(input: &DFSchema, mut keys: Vec<Expr>) -> (Vec<Expr>, Replacements) {
    let (ids, mut restored) = (input.columns(), Replacements::default());
    for dependence in input.functional_dependencies().iter() {
        let position = |&index: &usize| keys.iter().position(|key| key.try_as_col() == ids.get(index));
        let positions: Option<Vec<_>> = dependence.source_indices.iter().map(position).collect();
        if let Some(&position) = positions.as_ref().filter(|found| found.len() < keys.len()).and_then(|p| p.first())
            && let Some(id) = keys[position].try_as_col().cloned()
        {
            let hidden = Column::new_unqualified(format!("{}#key{position}", id.name));
            keys[position] = aliased(Expr::Column(id.clone()), &hidden);
            restored.0.insert(Expr::Column(hidden.clone()), aliased(Expr::Column(hidden), &id));
        }
    }
    (keys, restored)
}

pub(super) fn distinct(input: LogicalPlan) -> Result<LogicalPlan> {
    let keys = fields(&input);
    aggregate(input, keys, Vec::new())
}

pub(super) fn window(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Window(Window::try_new(exprs, Arc::new(input))?))
}

pub(super) fn sort(input: LogicalPlan, keys: Vec<SortExpr>) -> LogicalPlan {
    if keys.is_empty() { input } else { LogicalPlan::Sort(Sort { expr: keys, input: Arc::new(input), fetch: None }) }
}

pub(super) fn limit(input: LogicalPlan, offset: u64, count: u64) -> LogicalPlan {
    // Small enough that the optimizer can add the two.
    let rows = |rows: u64| Box::new(lit(rows.min(1 << 60) as i64));
    let skip = (offset > 0).then(|| rows(offset));
    LogicalPlan::Limit(Limit { skip, fetch: Some(rows(count)), input: Arc::new(input) })
}

/// The inputs have the same types, and the first one names the fields.
pub(super) fn union(inputs: Vec<LogicalPlan>) -> Result<LogicalPlan> {
    match inputs.into_iter().exactly_one() {
        Ok(only) => Ok(only),
        Err(inputs) => Ok(LogicalPlan::Union(Union::try_new(inputs.map(Arc::new).collect())?)),
    }
}

/// Gives every field a new id, by a qualifier that must be unique.
pub(super) fn requalify(input: LogicalPlan, qualifier: String) -> Result<(LogicalPlan, Replacements)> {
    let old = fields(&input);
    let qualifier = TableReference::bare(qualifier);
    let plan = LogicalPlan::SubqueryAlias(SubqueryAlias::try_new(Arc::new(input), qualifier)?);
    let renamed = old.into_iter().zip(fields(&plan)).collect();
    Ok((plan, renamed))
}

pub(super) fn join(
    left: LogicalPlan,
    right: LogicalPlan,
    kind: JoinType,
    conditions: Vec<Expr>,
) -> Result<LogicalPlan> {
    let conditions = match conditions.is_empty() {
        true => conditions,
        false => hashable(conditions, &left.schema().join(right.schema())?)?,
    };
    let (left, right, filter) = (Arc::new(left), Arc::new(right), conjunction(conditions));
    let nulls = NullEquality::NullEqualsNothing;
    Ok(LogicalPlan::Join(Join::try_new(left, right, Vec::new(), filter, kind, JoinConstraint::On, nulls, false)?))
}

/// Splits conditions at AND, and turns each `a <=> b` between columns into two plain equalities.
/// DataFusion has one flag for all the keys of a join, and loses it when it reorders joins.
fn hashable(conditions: Vec<Expr>, schema: &DFSchema) -> Result<Vec<Expr>> {
    let mut result = Vec::new();
    for condition in conditions.into_iter().flat_map(split_conjunction_owned) {
        match condition {
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::IsNotDistinctFrom, right })
                if left.any_column_refs() && right.any_column_refs() && is_flat(&left, schema) =>
            {
                let filler = lit(ScalarValue::new_default(&left.get_type(schema)?)?);
                let filled = |side: &Expr| when(side.clone().is_null(), filler.clone()).otherwise(side.clone());
                result.extend([filled(&left)?.eq(filled(&right)?), left.is_null().eq(right.is_null())]);
            }
            other => result.push(other),
        }
    }
    Ok(result)
}

fn is_flat(expr: &Expr, schema: &DFSchema) -> bool {
    expr.get_type(schema).is_ok_and(|ty| !ty.is_nested() && !ty.is_null())
}

impl Resolver<'_> {
    /// May add fields. The optimizer would move a random condition below joins and aggregates, where it means
    /// something else; computing it as a field holds it in place.
    pub(super) fn filter(&self, input: LogicalPlan, conditions: Vec<Expr>) -> Result<LogicalPlan> {
        let conditions = hashable(conditions, input.schema())?;
        let (fixed, movable): (Vec<_>, Vec<_>) = conditions.into_iter().partition(Expr::is_volatile);
        let mut plan = input;
        if let Some(condition) = conjunction(movable) {
            plan = LogicalPlan::Filter(Filter::try_new(condition, Arc::new(plan))?);
        }
        if let Some(condition) = conjunction(fixed) {
            let keep = self.new_column("keep");
            plan = extend(plan, vec![aliased(condition, &keep)])?;
            plan = LogicalPlan::Filter(Filter::try_new(Expr::Column(keep), Arc::new(plan))?);
        }
        Ok(plan)
    }

    /// Adds the field `mark`: whether some row of `right` meets the conditions.
    pub(super) fn mark_join(
        &self,
        left: LogicalPlan,
        right: LogicalPlan,
        conditions: Vec<Expr>,
        mark: &Column,
    ) -> Result<LogicalPlan> {
        // DataFusion names its mark after the one qualifier of the right side.
        let qualifier = self.unique("subquery");
        let marked = Column::new(Some(TableReference::bare(qualifier.as_str())), "mark");
        let right = extend(right, vec![lit(true).alias(self.unique("row"))])?;
        let (right, renamed) = requalify(right, qualifier)?;
        let conditions = conditions.into_iter().map(|condition| renamed.apply(condition)).try_collect()?;
        let exprs = fields(&left).into_iter().chain([aliased(Expr::Column(marked), mark)]).collect();
        project(join(left, right, JoinType::LeftMark, conditions)?, exprs)
    }
}

/// Expressions, and what stands for each further up the plan.
#[derive(Debug, Default)]
pub(super) struct Replacements(IndexMap<Expr, Expr>);

impl Replacements {
    pub fn get(&self, expr: &Expr) -> Option<&Expr> {
        self.0.get(expr)
    }

    /// Replaces the largest parts that match. Constants stay, since functions may need theirs.
    pub fn apply(&self, expr: Expr) -> Result<Expr> {
        let replaced = expr.transform_down(|part| {
            Ok(match self.0.get(&part).filter(|_| !matches!(part, Expr::Literal(..))) {
                Some(other) => Transformed::new(other.clone(), true, TreeNodeRecursion::Jump),
                None => Transformed::no(part),
            })
        });
        Ok(replaced?.data)
    }
}

impl FromIterator<(Expr, Expr)> for Replacements {
    fn from_iter<I: IntoIterator<Item = (Expr, Expr)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}
