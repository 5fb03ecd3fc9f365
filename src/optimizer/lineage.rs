//! Where the columns of a plan node come from.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{JoinSide, JoinType};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::utils::{JoinFilter, build_join_schema};
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, SortMergeJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec, WindowExpr};

use super::first_row::FirstRowExec;
use super::join_constants::FenceExec;
use super::{Plan, PlanResult};

pub(crate) type KeyPair = (PhysicalExprRef, PhysicalExprRef);

/// What DataFusion's four kinds of join have in common.
pub(crate) struct Join<'a> {
    pub sides: [&'a Plan; 2],
    pub kind: JoinType,
    pub on: &'a [KeyPair],
    pub filter: Option<&'a JoinFilter>,
    /// The side and column of each field of the output. The mark of a mark join has none.
    pub output: Vec<Option<(usize, usize)>>,
    /// NOT IN: one NULL on the right side decides for every row on the left.
    pub is_null_aware: bool,
}

impl<'a> Join<'a> {
    pub fn of(plan: &'a Plan) -> Option<Self> {
        let hash = plan.downcast_ref::<HashJoinExec>();
        let (kind, on, filter, projection) = if let Some(join) = hash {
            (*join.join_type(), join.on(), join.filter(), join.projection.as_deref())
        } else if let Some(join) = plan.downcast_ref::<NestedLoopJoinExec>() {
            (*join.join_type(), &[][..], join.filter(), join.projection().as_deref())
        } else if let Some(join) = plan.downcast_ref::<SortMergeJoinExec>() {
            (join.join_type(), join.on(), join.filter().as_ref(), None)
        } else {
            plan.is::<CrossJoinExec>().then_some((JoinType::Inner, &[][..], None, None))?
        };
        let sides: [&Plan; 2] = plan.children().try_into().ok()?;
        let (_, all) = build_join_schema(&sides[0].schema(), &sides[1].schema(), &kind);
        let origin = |index: usize| Some((side_index(all[index].side)?, all[index].index));
        let output = match projection {
            Some(projection) => projection.iter().copied().map(origin).collect(),
            None => (0..all.len()).map(origin).collect(),
        };
        Some(Self { sides, kind, on, filter, output, is_null_aware: hash.is_some_and(|join| join.null_aware) })
    }

    /// Whether the output has this side's values only as they are, and never NULL for a missing row of it.
    pub fn never_pads(&self, side: usize) -> bool {
        !matches!((self.kind, side), (JoinType::Full, _) | (JoinType::Left, 1) | (JoinType::Right, 0))
    }

    /// Whether separate processes can each join all of this side with a part of the other. That fails if its rows are
    /// put out for what they matched, or did not match, in the whole.
    pub fn can_be_broadcast(&self, side: usize) -> bool {
        use JoinType::*;
        let kind = if side == 0 { self.kind } else { self.kind.swap() };
        matches!(kind, Inner | Right | RightSemi | RightAnti | RightMark) && !self.is_null_aware
    }

    /// The other side's key that is compared with `key` of `side`.
    pub fn partner(&self, side: usize, key: &PhysicalExprRef) -> Option<&'a PhysicalExprRef> {
        self.on.iter().find_map(|(left, right)| {
            let keys = [left, right];
            let is_same =
                keys[side] == key || as_column(key).is_some_and(|column| as_column(keys[side]) == Some(column));
            is_same.then_some(keys[1 - side])
        })
    }
}

pub(super) fn side_index(side: JoinSide) -> Option<usize> {
    match side {
        JoinSide::Left => Some(0),
        JoinSide::Right => Some(1),
        JoinSide::None => None,
    }
}

pub(crate) fn as_column(expr: &PhysicalExprRef) -> Option<usize> {
    expr.downcast_ref::<Column>().map(Column::index)
}

pub(crate) fn column(plan: &Plan, index: usize) -> PhysicalExprRef {
    Arc::new(Column::new(plan.schema().field(index).name(), index))
}

/// Only these fields of `plan`, under their own names.
pub(super) fn select(plan: Plan, fields: &[usize]) -> PlanResult {
    let named = |&index: &usize| (column(&plan, index), plan.schema().field(index).name().clone());
    Ok(Arc::new(ProjectionExec::try_new(fields.iter().map(named).collect::<Vec<_>>(), plan)?))
}

/// `expr` with each column replaced. `None` if `replacement` has none for one of them.
pub(crate) fn substitute(
    expr: &PhysicalExprRef,
    mut replacement: impl FnMut(usize) -> Option<PhysicalExprRef>,
) -> PlanResult<Option<PhysicalExprRef>> {
    let mut is_complete = true;
    let replaced = Arc::clone(expr).transform_up(|node| {
        let Some(index) = as_column(&node) else { return Ok(Transformed::no(node)) };
        let replaced = replacement(index);
        is_complete &= replaced.is_some();
        Ok(replaced.map_or(Transformed::no(node), Transformed::yes))
    });
    Ok(Some(replaced.data()?).filter(|_| is_complete))
}

pub(super) fn window_functions(plan: &Plan) -> Option<&[Arc<dyn WindowExpr>]> {
    let bounded = plan.downcast_ref::<BoundedWindowAggExec>().map(BoundedWindowAggExec::window_expr);
    bounded.or_else(|| plan.downcast_ref::<WindowAggExec>().map(WindowAggExec::window_expr))
}

/// The expression over a node's only input that gives a field of its output, if one does.
pub(super) fn source_of(plan: &Plan, field: usize) -> Option<PhysicalExprRef> {
    let [input] = plan.children()[..] else { return None };
    if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
        return Some(Arc::clone(&projection.expr()[field].expr));
    }
    if let Some(filter) = plan.downcast_ref::<FilterExec>() {
        return Some(column(input, filter.projection().as_ref().map_or(field, |projection| projection[field])));
    }
    if let Some(aggregate) = plan.downcast_ref::<AggregateExec>() {
        return aggregate.group_expr().expr().get(field).map(|(key, _)| Arc::clone(key));
    }
    (is_row_by_row(plan) || grouping_keys(plan).is_some()).then_some(())?;
    (field < input.schema().fields().len()).then(|| column(input, field))
}

/// Whether what becomes of a row does not depend on the other rows.
pub(super) fn is_row_by_row(plan: &Plan) -> bool {
    let moves_rows = plan.is::<RepartitionExec>()
        || plan.is::<CoalescePartitionsExec>()
        || plan.is::<SortExec>()
        || plan.is::<FenceExec>()
        || plan.is::<CooperativeExec>();
    plan.fetch().is_none() && (moves_rows || plan.is::<ProjectionExec>() || plan.is::<FilterExec>())
}

/// The expressions over a node's only input whose equal values make up the groups that it works on one by one.
pub(super) fn grouping_keys(plan: &Plan) -> Option<Vec<PhysicalExprRef>> {
    if let Some(aggregate) = plan.downcast_ref::<AggregateExec>() {
        let is_plain = aggregate.group_expr().is_single() && aggregate.limit_options().is_none();
        return is_plain.then(|| aggregate.group_expr().input_exprs());
    }
    if let Some(first_row) = plan.downcast_ref::<FirstRowExec>() {
        return Some(first_row.keys.clone());
    }
    let functions = window_functions(plan)?;
    let is_shared = |key: &&PhysicalExprRef| functions.iter().all(|function| function.partition_by().contains(key));
    Some(functions.first()?.partition_by().iter().filter(is_shared).cloned().collect())
}
