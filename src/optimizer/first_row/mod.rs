//! Finds the rows with `row_number() OVER (PARTITION BY .. ORDER BY ..) = 1` by hashing, with no sort.

mod exec;

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, CastExpr, Literal, TryCastExpr, lit};
use datafusion::physical_expr::window::StandardWindowExpr;
use datafusion::physical_expr::{PhysicalExprRef, split_conjunction};
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::windows::{WindowExpr, WindowUDFExpr};

pub(crate) use exec::FirstRowExec;
pub(super) use exec::{groups_by, sort_key_converter};

use self::exec::HELD_PER_GROUP;
use super::estimate::Estimator;
use super::lineage::{as_column, column, source_of, window_functions};
use super::{Options, Plan, PlanResult};

const SORT_KEY_BYTES: f64 = 24.0;

pub(super) fn rewrite(plan: Plan, options: &Options) -> PlanResult {
    if !options.first_rows || !options.trusts_estimates {
        return Ok(plan);
    }
    let replace = |node: Plan| {
        let Some(filter) = node.downcast_ref::<FilterExec>() else { return Ok(Transformed::no(node)) };
        let bounds = split_conjunction(filter.predicate()).into_iter().filter_map(column_at_most);
        for (field, _) in bounds.filter(|(_, most)| *most == 1) {
            if let Some(input) = without_window(filter.input(), field, options)? {
                return replace_children_if_necessary(node, vec![input]).map(Transformed::yes);
            }
        }
        Ok(Transformed::no(node))
    };
    plan.transform_up(replace).data()
}

/// A column and the most that a condition lets it be.
pub(super) fn column_at_most(condition: &PhysicalExprRef) -> Option<(usize, usize)> {
    let binary = condition.downcast_ref::<BinaryExpr>()?;
    let bound = binary.right().downcast_ref::<Literal>()?.value();
    let bound: usize = bound.data_type().is_integer().then(|| bound.to_string())?.parse().ok()?;
    let most = match binary.op() {
        Operator::Eq | Operator::LtEq => bound,
        Operator::Lt => bound.checked_sub(1)?,
        _ => return None,
    };
    Some((column_under_casts(binary.left())?, most))
}

/// Only casts that keep every row number apart from the others.
pub(super) fn column_under_casts(expr: &PhysicalExprRef) -> Option<usize> {
    let cast = expr.downcast_ref::<CastExpr>().map(|cast| (cast.expr(), cast.cast_type()));
    match cast.or_else(|| expr.downcast_ref::<TryCastExpr>().map(|cast| (cast.expr(), cast.cast_type()))) {
        Some((inner, to)) => column_under_casts(inner).filter(|_| to.is_integer()),
        None => as_column(expr),
    }
}

/// `plan` with only the rows whose `field` is 1, if that is the row number of a window below it.
fn without_window(plan: &Plan, field: usize, options: &Options) -> PlanResult<Option<Plan>> {
    let [input] = plan.children()[..] else { return Ok(None) };
    if plan.is::<ProjectionExec>() {
        let Some(field) = source_of(plan, field).as_ref().and_then(column_under_casts) else { return Ok(None) };
        return without_window(input, field, options)?
            .map(|input| replace_children_if_necessary(Arc::clone(plan), vec![input]))
            .transpose();
    }
    let Some([function]) = window_functions(plan).filter(|_| field == input.schema().fields().len()) else {
        return Ok(None);
    };
    let keys = function.partition_by();
    if function_name(function.as_ref()) != Some("row_number") || keys.is_empty() || input.boundedness().is_unbounded() {
        return Ok(None);
    }
    let estimator = Estimator::default();
    let held = estimator.groups(input, keys) * (HELD_PER_GROUP + 1) as f64;
    if estimator.bytes(input, held, options.operator_memory) + held * SORT_KEY_BYTES > options.operator_memory {
        return Ok(None);
    }
    let first: Plan = Arc::new(FirstRowExec::new(Arc::clone(input), keys.to_vec(), function.order_by().to_vec()));
    let schema = plan.schema();
    let one = lit(ScalarValue::new_one(schema.field(field).data_type())?);
    let columns = (0..field).map(|index| column(&first, index)).chain([one]);
    let named: Vec<_> = columns.zip(schema.fields().iter().map(|field| field.name().clone())).collect();
    Ok(Some(Arc::new(ProjectionExec::try_new(named, first)?)))
}

pub(super) fn function_name(function: &dyn WindowExpr) -> Option<&str> {
    let standard = function.as_any().downcast_ref::<StandardWindowExpr>();
    let udf = standard.and_then(|standard| standard.get_standard_func_expr().as_any().downcast_ref::<WindowUDFExpr>());
    udf.map(|udf| udf.fun().name())
}
