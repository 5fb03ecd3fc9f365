//! Functions that choose among their arguments.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Datum, Int8Array, Scalar};
use arrow::compute::kernels::cmp::{gt, lt};
use arrow::compute::kernels::numeric::add;
use arrow::compute::kernels::zip::zip;
use arrow::compute::{cast, is_null, or};
use arrow::error::ArrowError;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Case, Expr};
use hive_serde::{HiveType, Result};
use itertools::Itertools;

use crate::bind::{Call, fuse, is_small};
use crate::cast::convert;
use crate::common_type::{for_branches, for_comparison, of_all};
use crate::{Function, TypedExpr};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::scalar("if", "GenericUDFIf", |call| call.arity(3..=3).and_then(|()| searched_case(call)))
        .doc("if(condition, a, b)", "a if the condition is true, and b if it is false or NULL.")
        .example("if(1 > 2, 'yes', 'no')", "no"),
    Function::scalar("when", "GenericUDFWhen", searched_case)
        .doc("CASE WHEN condition THEN a ... [ELSE b] END", "The value after the first condition that is true.")
        .example("CASE WHEN 1 > 2 THEN 'a' WHEN 2 > 1 THEN 'b' END", "b"),
    Function::scalar("case", "GenericUDFCase", simple_case)
        .doc("CASE x WHEN key THEN a ... [ELSE b] END", "The value after the first key that equals x.")
        .example("CASE 3 WHEN 1 THEN 'one' ELSE 'many' END", "many"),
    Function::scalar("coalesce", "GenericUDFCoalesce", coalesce)
        .also(&["nvl"])
        .doc("coalesce(a, ...)", "The first argument that is not NULL.")
        .example("coalesce(NULL, 2, 3)", "2"),
    Function::scalar("nullif", "GenericUDFNullif", nullif)
        .doc("nullif(a, b)", "NULL if a equals b, and a otherwise.")
        .example("nullif('', '')", "NULL"),
    Function::scalar("greatest", "GenericUDFGreatest", |call| extreme(call, gt))
        .doc("greatest(a, b, ...)", "The greatest argument. NULL if any is NULL.")
        .example("greatest(2, 7, 5)", "7"),
    Function::scalar("least", "GenericUDFLeast", |call| extreme(call, lt))
        .doc("least(a, b, ...)", "The least argument. NULL if any is NULL.")
        .example("least('b', 'a', 'c')", "a"),
];

/// The type of the arguments at `positions`, which are a function's possible results.
fn result_type(call: &Call, positions: &[usize]) -> Result<HiveType> {
    of_all(positions.iter().map(|&index| &call.args[index]), for_branches).map_err(|misfit| {
        let before = positions[..misfit].iter().map(|&index| &call.args[index].ty).find(|ty| **ty != HiveType::Void);
        let misfit = &call.args[positions[misfit]].ty;
        call.error(format_args!("its results have no common type: {} and {misfit}", before.unwrap_or(misfit)))
    })
}

/// The arguments are conditions and results in turn, and perhaps a last result.
fn searched_case(call: Call) -> Result<TypedExpr> {
    call.arity(2..)?;
    let count = call.args.len();
    let ty = result_type(&call, &(0..count).filter(|index| index % 2 == 1 || index + 1 == count).collect_vec())?;
    let mut otherwise = if count % 2 == 1 { call.converted(count - 1, &ty)? } else { TypedExpr::null_of(ty.clone()) };
    let mut arms = Vec::new();
    for index in (0..count - 1).step_by(2) {
        call.expect(index, |ty| *ty == HiveType::Boolean, "a condition")?;
        let (condition, result) = (call.converted(index, &HiveType::Boolean)?, call.converted(index + 1, &ty)?);
        match condition.as_constant() {
            Some(ScalarValue::Boolean(Some(true))) => {
                otherwise = result;
                break;
            }
            Some(_) => {}
            None => arms.push((Box::new(condition.expr), Box::new(result.expr))),
        }
    }
    if arms.is_empty() {
        return Ok(otherwise);
    }
    Ok(TypedExpr::new(Expr::Case(Case::new(None, arms, Some(Box::new(otherwise.expr)))), ty))
}

fn simple_case(call: Call) -> Result<TypedExpr> {
    call.arity(3..)?;
    let (subject, mut args) = (&call.args[0], call.args[1..].to_vec());
    for pair in args.chunks_exact_mut(2) {
        // Here, unlike in `=`, text stays text beside a literal number.
        let key = match subject.ty.is_text() && pair[0].as_constant().is_some() {
            true => convert(pair[0].clone(), &HiveType::String, call.context)?,
            false => pair[0].clone(),
        };
        pair[0] = call.bind("=", &[subject.clone(), key])?;
    }
    let result = searched_case(call.with_args(&args))?;
    Ok(TypedExpr::new(with_shared_subject(result.expr), result.ty))
}

/// Turns `WHEN x = a ... WHEN x = b` into `CASE x WHEN a ... WHEN b`, which evaluates `x` once.
fn with_shared_subject(expr: Expr) -> Expr {
    let Expr::Case(case @ Case { expr: None, .. }) = &expr else { return expr };
    let sides = |(condition, result): &(Box<Expr>, Box<Expr>)| match condition.as_ref() {
        Expr::BinaryExpr(test) if test.op == datafusion::logical_expr::Operator::Eq => {
            Some((test.left.clone(), (test.right.clone(), result.clone())))
        }
        _ => None,
    };
    match case.when_then_expr.iter().map(sides).collect::<Option<(Vec<_>, Vec<_>)>>() {
        Some((mut subjects, arms)) if subjects.iter().all_equal() && subjects[0].is_volatile() => {
            Expr::Case(Case::new(subjects.pop(), arms, case.else_expr.clone()))
        }
        _ => expr,
    }
}

fn coalesce(call: Call) -> Result<TypedExpr> {
    call.arity(1..)?;
    let ty = result_type(&call, &(0..call.args.len()).collect_vec())?;
    let choices: Vec<_> = (0..call.args.len()).map(|index| call.converted(index, &ty)).try_collect()?;
    let choices = choices.into_iter().filter(|choice| !choice.is_null());
    let mut choices = choices.take_while_inclusive(|choice| choice.as_constant().is_none()).collect_vec();
    if choices.len() < 2 {
        return Ok(choices.pop().unwrap_or(TypedExpr::null_of(ty)));
    }
    // CASE skips the later choices, but has to evaluate the earlier ones twice.
    let is_free = |choice: &TypedExpr| choice.as_constant().is_some() || matches!(choice.expr, Expr::Column(_));
    let can_repeat = |choice: &TypedExpr| is_small([&choice.expr]) && !choice.expr.is_volatile();
    if choices[1..].iter().all(is_free) || !choices[..choices.len() - 1].iter().all(can_repeat) {
        return call.with_args(&[]).kernel(choices, ty, |inputs| {
            let fill = |so_far: ArrayRef, next| match so_far.null_count() {
                0 => Ok(so_far),
                _ => zip(&is_null(&so_far)?, next as &dyn Datum, &so_far),
            };
            Ok(inputs.iter().skip(1).try_fold(inputs.array(0)?, fill)?)
        });
    }
    let last = choices.pop().map(|choice| Box::new(choice.expr));
    let arms = choices.into_iter().map(|choice| (Box::new(choice.expr.clone().is_not_null()), Box::new(choice.expr)));
    Ok(TypedExpr::new(Expr::Case(Case::new(None, arms.collect(), last)), ty))
}

fn nullif(call: Call) -> Result<TypedExpr> {
    let [value, _] = call.exactly()?;
    if value.expr.is_volatile() {
        return fuse(call.args.to_vec(), call.context, |args| call.bind("nullif", &args));
    }
    searched_case(call.with_args(&[call.bind("=", call.args)?, TypedExpr::null(), value.clone()]))
}

type Comparison = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;

fn extreme(call: Call, beats: Comparison) -> Result<TypedExpr> {
    call.arity(2..)?;
    (0..call.args.len()).try_for_each(|index| call.expect(index, HiveType::is_primitive, "of a primitive type"))?;
    let ty =
        call.args.iter().try_fold(HiveType::Void, |ty, arg| for_comparison(&ty, &arg.ty)).unwrap_or(HiveType::Double);
    if ty == HiveType::Void {
        return Ok(TypedExpr::null());
    }
    let values = (0..call.args.len()).map(|index| call.converted(index, &ty)).try_collect()?;
    call.kernel(values, ty, move |inputs| {
        let mut values = inputs.arrays()?.into_iter();
        let first = values.next().expect("there are at least two arguments");
        // Adding zero turns -0.0 into 0.0, which it equals.
        let zero = first.data_type().is_floating().then(|| cast(&Int8Array::from(vec![0]), first.data_type()));
        let zero = zero.transpose()?.map(Scalar::new);
        let key = |values: &ArrayRef| zero.as_ref().map_or(Ok(Arc::clone(values)), |zero| add(values, zero));
        let better = |best: ArrayRef, next: ArrayRef| {
            let is_missing = or(&is_null(&best)?, &is_null(&next)?)?;
            arrow::compute::nullif(&zip(&beats(&key(&next)?, &key(&best)?)?, &next, &best)?, &is_missing)
        };
        Ok(values.try_fold(first, better)?)
    })
}
