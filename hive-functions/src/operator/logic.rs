//! AND, OR, NOT and the IS tests.

use datafusion::logical_expr::{Case, Expr};
use hive_serde::{HiveType, Result};
use itertools::Itertools;

use crate::bind::{Call, folded};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("and", "GenericUDFOPAnd", |call| connect(call, Expr::and))
        .doc("a AND b", "False if either is false, else NULL if either is NULL, else true.")
        .example("NULL AND false", "false"),
    Function::scalar("or", "GenericUDFOPOr", |call| connect(call, Expr::or))
        .doc("a OR b", "True if either is true, else NULL if either is NULL, else false.")
        .example("NULL OR true", "true"),
    Function::scalar("not", "GenericUDFOPNot", |call| test_truth(call, |a| Expr::Not(Box::new(a))))
        .also(&["!"])
        .doc("NOT a", "The opposite of a. NULL stays NULL.")
        .example("NOT true", "false"),
    Function::scalar("isnull", "GenericUDFOPNull", |call| test_null(call, Expr::is_null))
        .doc("a IS NULL", "Whether a is NULL.")
        .example("isnull(NULL)", "true"),
    Function::scalar("isnotnull", "GenericUDFOPNotNull", |call| test_null(call, Expr::is_not_null))
        .doc("a IS NOT NULL", "Whether a has a value.")
        .example("isnotnull('')", "true"),
    Function::scalar("istrue", "GenericUDFOPTrue", |call| test_truth(call, Expr::is_true))
        .doc("a IS TRUE", "Whether a is true. Never NULL.")
        .example("NULL IS TRUE", "false"),
    Function::scalar("isnottrue", "GenericUDFOPNotTrue", |call| test_truth(call, Expr::is_not_true))
        .doc("a IS NOT TRUE", "Whether a is false or NULL.")
        .example("NULL IS NOT TRUE", "true"),
    Function::scalar("isfalse", "GenericUDFOPFalse", |call| test_truth(call, Expr::is_false))
        .doc("a IS FALSE", "Whether a is false. Never NULL.")
        .example("false IS FALSE", "true"),
    Function::scalar("isnotfalse", "GenericUDFOPNotFalse", |call| test_truth(call, Expr::is_not_false))
        .doc("a IS NOT FALSE", "Whether a is true or NULL.")
        .example("NULL IS NOT FALSE", "true"),
];

/// Makes a balanced tree, which stays shallow however many operands there are.
fn connect(call: Call, connective: fn(Expr, Expr) -> Expr) -> Result<TypedExpr> {
    let operands: Vec<_> = (0..call.args.len()).map(|index| condition(&call, index)).try_collect()?;
    let tree = operands.into_iter().tree_reduce(|a, b| folded(guarded(a.expr, b.expr, connective), HiveType::Boolean));
    tree.ok_or_else(|| call.wrong_count())
}

/// DataFusion turns two disjoint lists of one value into true or false, even where that value is NULL.
fn guarded(a: Expr, b: Expr, connective: fn(Expr, Expr) -> Expr) -> Expr {
    match listed(&a).filter(|value| listed(&b) == Some(value) && !value.is_volatile()).cloned() {
        Some(value) => Expr::Case(Case::new(None, vec![(value.is_not_null().into(), connective(a, b).into())], None)),
        None => connective(a, b),
    }
}

/// The `x` of `x [NOT] IN (...)`.
fn listed(test: &Expr) -> Option<&Expr> {
    match test {
        Expr::InList(list) => Some(&list.expr),
        Expr::Not(test) => listed(test),
        _ => None,
    }
}

fn test_truth(call: Call, test: fn(Expr) -> Expr) -> Result<TypedExpr> {
    call.arity(1..=1)?;
    Ok(folded(test(condition(&call, 0)?.expr), HiveType::Boolean))
}

/// An array, map or struct is true unless it is NULL.
fn condition(call: &Call, index: usize) -> Result<TypedExpr> {
    match &call.args[index] {
        nested if !nested.ty.is_primitive() => call.bind("isnotnull", std::slice::from_ref(nested)),
        _ => call.converted(index, &HiveType::Boolean),
    }
}

fn test_null(call: Call, test: fn(Expr) -> Expr) -> Result<TypedExpr> {
    let [value] = call.exactly()?;
    Ok(folded(test(value.expr.clone()), HiveType::Boolean))
}
