//! Takes the first step of an aggregate over a join apart, and puts it together again below the join.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions, new_null_array};
use arrow::datatypes::Schema;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{JoinType, NullEquality, ScalarValue, internal_datafusion_err};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::aggregate::{AggregateExprBuilder, AggregateFunctionExpr};
use datafusion::physical_expr::expressions::{
    BinaryExpr, CaseExpr, CastExpr, Column, IsNotNullExpr, IsNullExpr, Literal, lit,
};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExprRef, ScalarFunctionExpr};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_expr_common::utils::evaluate_expressions_to_arrays;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion::physical_plan::joins::{HashJoinExec, HashJoinExecBuilder};
use datafusion::physical_plan::projection::ProjectionExec;
use itertools::Itertools;

use crate::optimizer::lineage::{Join, as_column, column, source_of, substitute};
use crate::optimizer::{Plan, PlanResult};

/// The first step of an aggregate, in terms of the output of the join below it.
pub(super) struct Grouping<'a> {
    first: &'a AggregateExec,
    pub plan: &'a Plan,
    pub join: Join<'a>,
    pub keys: Vec<PhysicalExprRef>,
    /// Of each function.
    arguments: Vec<Vec<PhysicalExprRef>>,
}

impl<'a> Grouping<'a> {
    pub fn of(first: &'a AggregateExec) -> PlanResult<Option<Self>> {
        let (mut plan, mut keys) = (first.input(), first.group_expr().input_exprs());
        let mut arguments = first.aggr_expr().iter().map(|function| function.expressions()).collect_vec();
        while let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
            for expr in keys.iter_mut().chain(arguments.iter_mut().flatten()) {
                *expr = replaced(expr, |field| source_of(plan, field))?;
            }
            plan = projection.input();
        }
        let is_plain_join = plan.downcast_ref::<HashJoinExec>().is_some_and(|join| {
            matches!(join.join_type(), JoinType::Inner | JoinType::Left | JoinType::Right)
                && join.null_equality() == NullEquality::NullEqualsNothing
                && join.filter().is_none()
                && join.fetch().is_none()
        });
        let is_plain_step = first.filter_expr().iter().all(Option::is_none)
            && first.aggr_expr().iter().all(|function| function.order_bys().is_empty())
            && !keys.iter().any(is_volatile)
            && arguments.iter().flatten().all(cannot_fail);
        Ok(Join::of(plan).filter(|_| is_plain_join && is_plain_step).map(|join| Self {
            first,
            plan,
            join,
            keys,
            arguments,
        }))
    }

    pub fn can_move_to(&self, side: usize) -> bool {
        self.columns_of(self.arguments.iter().flatten(), 1 - side).is_empty()
            && self.join_keys(side).all(|key| as_column(key).is_some())
    }

    /// The columns of a side that the groups depend on.
    pub fn key_columns(&self, side: usize) -> Vec<usize> {
        self.columns_of(&self.keys, side)
    }

    /// The columns by which a side is grouped before the join. The first is a key of the join.
    pub fn early_keys(&self, side: usize) -> Vec<usize> {
        self.join_keys(side).filter_map(as_column).chain(self.key_columns(side)).unique().collect()
    }

    /// A plan that yields keys and states as the first step did.
    pub fn moved_to(&self, side: usize) -> PlanResult {
        let (own, early_keys) = (self.join.sides[side], self.early_keys(side));
        let functions: Vec<_> = (0..self.arguments.len()).map(|index| self.function(index, own)).try_collect()?;
        let named = early_keys.iter().map(|&key| (column(own, key), own.schema().field(key).name().clone()));
        let (groups, no_filters) = (PhysicalGroupBy::new_single(named.collect()), vec![None; functions.len()]);
        let early = AggregateExec::try_new(
            AggregateMode::Partial,
            groups,
            functions.clone(),
            no_filters,
            Arc::clone(own),
            own.schema(),
        );

        let mut sides = self.join.sides.map(Arc::clone);
        sides[side] = Arc::new(early?);
        let place = |at: usize, index: usize| match at == side {
            true => early_keys.iter().position(|&key| key == index),
            false => Some(index),
        };
        let bound = |at: usize, key| replaced(key, |index| Some(column(&sides[at], place(at, index)?)));
        let on = self.join.on.iter().map(|(left, right)| Ok((bound(0, left)?, bound(1, right)?)));
        let (on, [left, right]) = (on.collect::<PlanResult<_>>()?, sides.clone());
        let joined = HashJoinExecBuilder::new(left, right, on, self.join.kind).build_exec()?;

        let field = |at: usize, index: usize| column(&joined, index + at * sides[0].schema().fields().len());
        let source =
            |output: usize| self.join.output[output].and_then(|(at, index)| Some(field(at, place(at, index)?)));
        let mut output: Vec<_> = self.keys.iter().map(|key| replaced(key, source)).try_collect()?;
        let states = (early_keys.len()..sides[side].schema().fields().len()).map(|index| field(side, index));
        if self.join.never_pads(side) {
            output.extend(states);
        } else {
            let is_padded: PhysicalExprRef = Arc::new(IsNullExpr::new(field(side, 0)));
            for (state, padded) in states.zip(states_of_nulls(&functions, &own.schema())?) {
                output.push(Arc::new(CaseExpr::try_new(
                    None,
                    vec![(Arc::clone(&is_padded), lit(padded))],
                    Some(state),
                )?));
            }
        }
        let names = self.first.schema().fields().iter().map(|field| field.name().clone()).collect_vec();
        Ok(Arc::new(ProjectionExec::try_new(output.into_iter().zip(names).collect_vec(), joined)?))
    }

    fn join_keys(&self, side: usize) -> impl Iterator<Item = &PhysicalExprRef> {
        self.join.on.iter().map(move |(left, right)| [left, right][side])
    }

    fn columns_of<'e>(&self, exprs: impl IntoIterator<Item = &'e PhysicalExprRef>, side: usize) -> Vec<usize> {
        let origins = exprs.into_iter().flat_map(collect_columns).filter_map(|used| self.join.output[used.index()]);
        origins.filter(|(at, _)| *at == side).map(|(_, index)| index).sorted().dedup().collect()
    }

    /// One of the functions, over a side of the join.
    fn function(&self, index: usize, side: &Plan) -> PlanResult<Arc<AggregateFunctionExpr>> {
        let old = &self.first.aggr_expr()[index];
        let below = |argument| replaced(argument, |field| Some(column(side, self.join.output[field]?.1)));
        let builder = AggregateExprBuilder::new(
            Arc::new(old.fun().clone()),
            self.arguments[index].iter().map(below).try_collect()?,
        )
        .schema(side.schema())
        .alias(old.name())
        .with_distinct(old.is_distinct())
        .with_ignore_nulls(old.ignore_nulls());
        Ok(Arc::new(builder.build()?))
    }
}

fn replaced(expr: &PhysicalExprRef, by: impl FnMut(usize) -> Option<PhysicalExprRef>) -> PlanResult<PhysicalExprRef> {
    substitute(expr, by)?.ok_or_else(|| internal_datafusion_err!("grouping before a join lost a column of {expr}"))
}

/// Below the join, an argument is also computed for rows that have no partner.
fn cannot_fail(expr: &PhysicalExprRef) -> bool {
    let is_harmless = |node: &PhysicalExprRef| match node.downcast_ref::<ScalarFunctionExpr>() {
        Some(call) => {
            let name = call.name();
            call.return_type().is_numeric() && (name.starts_with(['+', '-', '*', '/']) || name.starts_with("cast_to_"))
        }
        None if let Some(binary) = node.downcast_ref::<BinaryExpr>() => {
            !matches!(binary.op(), Operator::Divide | Operator::Modulo)
        }
        None => {
            let tests = node.is::<CaseExpr>() || node.is::<IsNullExpr>() || node.is::<IsNotNullExpr>();
            tests || node.is::<Column>() || node.is::<Literal>() || node.is::<CastExpr>()
        }
    };
    expr.exists(|node| Ok(!is_harmless(node))).is_ok_and(|may_fail| !may_fail)
}

/// The states after the one row of NULLs with which an outer join pads a side.
fn states_of_nulls(functions: &[Arc<AggregateFunctionExpr>], side: &Schema) -> PlanResult<Vec<ScalarValue>> {
    let fields = side.fields().iter().map(|field| field.as_ref().clone().with_nullable(true)).collect_vec();
    let nulls = fields.iter().map(|field| new_null_array(field.data_type(), 1)).collect();
    let one_row = RecordBatchOptions::new().with_row_count(Some(1));
    let row = RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), nulls, &one_row)?;
    let mut states = Vec::new();
    for function in functions {
        let mut accumulator = function.create_accumulator()?;
        accumulator.update_batch(&evaluate_expressions_to_arrays(&function.expressions(), &row)?)?;
        states.extend(accumulator.state()?);
    }
    Ok(states)
}
