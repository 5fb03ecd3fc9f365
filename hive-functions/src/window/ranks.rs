//! Ranks: of each row in its window, or WITHIN GROUP of a row that is not there.

use std::sync::Arc;

use datafusion::functions_window::cume_dist::cume_dist_udwf;
use datafusion::functions_window::ntile::ntile_udwf;
use datafusion::functions_window::rank::{dense_rank_udwf, percent_rank_udwf, rank_udwf};
use datafusion::functions_window::row_number::row_number_udwf;
use datafusion::logical_expr::{Expr, WindowUDF, cast, lit};
use hive_serde::{HiveType, Result};

use crate::aggregate::{count_of, encoded};
use crate::bind::Call;
use crate::{Function, OrderKey, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::window("row_number", "GenericUDAFRowNumber", |call| ranked(&call, row_number_udwf(), HiveType::Int))
        .doc("row_number()", "The row's place in its partition, from 1.")
        .example("row_number() OVER (ORDER BY y)", "1\n2\n3\n4"),
    Function::window("rank", "GenericUDAFRank", |call| match call.over {
        Some(_) => ranked(&call, rank_udwf(), HiveType::Int),
        None => plus_one(&call, rows_before(&call, false)?),
    })
    .doc(
        "rank()",
        "One more than the rows before this one's peers. With WITHIN GROUP, the rank that its arguments would have.",
    )
    .example("rank() OVER (ORDER BY y)", "1\n2\n2\n4"),
    Function::window("dense_rank", "GenericUDAFDenseRank", dense_rank)
        .doc("dense_rank()", "Like rank, without gaps after ties.")
        .example("dense_rank() OVER (ORDER BY y)", "1\n2\n2\n3"),
    Function::window("percent_rank", "GenericUDAFPercentRank", |call| match call.over {
        Some(_) => ranked(&call, percent_rank_udwf(), HiveType::Double),
        None => call.bind("/", &[rows_before(&call, false)?, all_rows(&call)]),
    })
    .doc("percent_rank()", "(rank - 1) / (rows - 1).")
    .example("percent_rank() OVER (ORDER BY y)", "0.0\n0.3333333333333333\n0.3333333333333333\n1.0"),
    Function::window("cume_dist", "GenericUDAFCumeDist", |call| match call.over {
        Some(_) => ranked(&call, cume_dist_udwf(), HiveType::Double),
        None => call.bind("/", &[plus_one(&call, rows_before(&call, true)?)?, plus_one(&call, all_rows(&call))?]),
    })
    .doc("cume_dist()", "The share of the rows that come before this one or are its peers.")
    .example("cume_dist() OVER (ORDER BY y)", "0.25\n0.75\n0.75\n1.0"),
    Function::window("ntile", "GenericUDAFNTile", ntile)
        .doc("ntile(n)", "Which of n nearly equal parts of the partition holds the row, from 1.")
        .example("ntile(3) OVER (ORDER BY x)", "1\n1\n2\n3"),
];

fn ranked(call: &Call, function: Arc<WindowUDF>, ty: HiveType) -> Result<TypedExpr> {
    call.arity(..=0)?;
    numbered(call, function, Vec::new(), ty)
}

fn numbered(call: &Call, function: Arc<WindowUDF>, args: Vec<Expr>, ty: HiveType) -> Result<TypedExpr> {
    let result = call.window()?.apply(function, args, |_| ());
    Ok(TypedExpr::new(if ty == HiveType::Int { cast(result, ty.arrow()) } else { result }, ty))
}

fn ntile(call: Call) -> Result<TypedExpr> {
    call.arity(1..=1)?;
    call.expect(0, HiveType::is_integer, "an integer")?;
    match call.constant(0, &HiveType::BigInt)?.as_integer() {
        Some(parts @ 1..) => numbered(&call, ntile_udwf(), vec![lit(parts)], HiveType::Int),
        _ => Err(call.error("there must be at least one part")),
    }
}

fn dense_rank(call: Call) -> Result<TypedExpr> {
    if call.over.is_some() {
        return ranked(&call, dense_rank_udwf(), HiveType::Int);
    }
    let keys: Vec<_> = call.modifiers.within_group.iter().map(|order| order.key.clone()).collect();
    let key_before = call.bind("when", &[comes_before(&call, false)?, encoded(&call, &keys, false)?])?;
    plus_one(&call, count_of(&call, key_before, true))
}

fn plus_one(call: &Call, count: TypedExpr) -> Result<TypedExpr> {
    call.bind("+", &[count, TypedExpr::bigint(1)])
}

fn all_rows(call: &Call) -> TypedExpr {
    count_of(call, TypedExpr::bigint(1), false)
}

fn rows_before(call: &Call, with_peers: bool) -> Result<TypedExpr> {
    Ok(count_of(call, call.bind("when", &[comes_before(call, with_peers)?, TypedExpr::bigint(1)])?, false))
}

/// Whether a row sorts before the row that the arguments make.
fn comes_before(call: &Call, with_peers: bool) -> Result<TypedExpr> {
    if call.args.len() != call.modifiers.within_group.len() {
        return Err(call.error("it needs one argument for each key of WITHIN GROUP"));
    }
    let decide = |by_later_keys: TypedExpr, (value, order): (&TypedExpr, &OrderKey)| {
        let pair = [order.key.clone(), value.clone()];
        // Here Hive takes NULLS FIRST to mean that NULL is the least value, whatever the direction.
        let null_is_before = call.bind("isnull", &pair[usize::from(order.nulls_first != order.ascending)..][..1])?;
        let is_before =
            call.bind("coalesce", &[call.bind(if order.ascending { "<" } else { ">" }, &pair)?, null_is_before])?;
        call.bind("if", &[call.bind("<=>", &pair)?, by_later_keys, is_before])
    };
    call.args.iter().zip(&call.modifiers.within_group).rev().try_fold(TypedExpr::boolean(with_peers), decide)
}
