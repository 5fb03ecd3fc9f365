//! IN and BETWEEN.

use std::sync::Arc;

use arrow::compute::and_kleene;
use arrow::compute::kernels::cmp::lt_eq;
use datafusion::logical_expr::Expr;
use hive_serde::{HiveType, Result};
use indexmap::IndexMap;

use super::comparison::{Domain, adapted};
use crate::bind::{Call, folded};
use crate::cast::convert;
use crate::common_type::{for_comparison, of_all};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("in", "GenericUDFIn", is_in)
        .doc("a IN (b, ...)", "Whether a equals one of the values. NULL if it equals none and one of them is NULL.")
        .example("2 IN (1, 2, 3)", "true"),
    Function::scalar("between", "GenericUDFBetween", between)
        .doc("a BETWEEN low AND high", "Whether a is at least low and at most high.")
        .example("3 BETWEEN 1 AND 3", "true"),
];

pub(super) const NOT_BETWEEN: Function = Function::scalar("not between", "GenericUDFBetween", not_between);

/// One list for each type in which values are compared with the first argument.
fn is_in(call: Call) -> Result<TypedExpr> {
    call.arity(2..)?;
    let needle = &call.args[0];
    let mut lists = IndexMap::<Domain, Vec<Expr>>::new();
    let (mut tests, mut has_null) = (Vec::new(), false);
    for written in &call.args[1..] {
        let value = adapted(written.clone(), needle, call.context)?;
        let domain = Domain::of(&needle.ty, &value.ty, call.context)?;
        match domain.enter(value, call.context)? {
            // Beside a numeric column, Hive leaves out text that is no number.
            Expr::Literal(value, _) if value.is_null() => {
                has_null |= written.is_null() || !needle.ty.is_numeric() || !matches!(needle.expr, Expr::Column(_));
            }
            // DataFusion intersects lists as if all their items were different constants.
            _ if !needle.ty.is_primitive() || (written.as_constant().is_none() && !needle.expr.is_volatile()) => {
                tests.push(call.bind("=", &[needle.clone(), written.clone()])?)
            }
            value => lists.entry(domain).or_default().push(value),
        }
    }
    for (domain, values) in lists {
        tests.push(folded(domain.enter(needle.clone(), call.context)?.in_list(values, false), HiveType::Boolean));
    }
    // DataFusion's set operations on lists forget the NULLs in them.
    if has_null {
        tests.push(TypedExpr::null());
    }
    if tests.is_empty() { Ok(TypedExpr::boolean(false)) } else { call.bind("or", &tests) }
}

fn between(call: Call) -> Result<TypedExpr> {
    let [value, low, high] = call.exactly()?;
    let common = of_all(call.args.iter(), for_comparison).ok();
    if let Some(ty) =
        common.as_ref().filter(|ty| ty.is_primitive() && **ty != HiveType::Void && value.expr.is_volatile())
    {
        // The value must be drawn once for both bounds.
        let operands = (0..3).map(|index| call.converted(index, ty)).collect::<Result<_>>()?;
        return call.kernel(operands, HiveType::Boolean, |inputs| {
            let value = inputs.array(0)?;
            Ok(Arc::new(and_kleene(&lt_eq(inputs.get(1), &value)?, &lt_eq(&value, inputs.get(2))?)?))
        });
    }
    // All three are compared in one type, so text is a number or a date if any of them is.
    let operand = |operand: &TypedExpr| match &common {
        Some(ty) if operand.ty.is_text() || *ty == HiveType::Double => convert(operand.clone(), ty, call.context),
        _ => Ok(operand.clone()),
    };
    let value = operand(value)?;
    let bounds = [call.bind(">=", &[value.clone(), operand(low)?])?, call.bind("<=", &[value, operand(high)?])?];
    call.bind("and", &bounds)
}

/// Unlike in standard SQL, a row whose bound is NULL gives NULL even if its value is past the other bound.
fn not_between(call: Call) -> Result<TypedExpr> {
    let outside = call.bind("not", &[call.bind("between", call.args)?])?;
    let mut variable_bounds = call.args[1..].iter().filter(|bound| bound.as_constant().is_none());
    variable_bounds.try_fold(outside, |outside, bound| {
        call.bind("when", &[call.bind("isnotnull", std::slice::from_ref(bound))?, outside])
    })
}
