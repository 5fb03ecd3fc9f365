//! Counts, extremes and collections.

use std::sync::Arc;

use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::logical_expr::AggregateUDF;
use datafusion::logical_expr::utils::COUNT_STAR_EXPANSION;
use hive_serde::{Error, HiveType, Result};

use super::collect::Collect;
use super::distinct_sketch::DistinctSketch;
use super::engine::{aggregate, native};
use super::keys::{by_key, encoded};
use crate::bind::Call;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::aggregate("count", "GenericUDAFCount", count)
        .doc(
            "count(*), count(x), count(DISTINCT x, ...)",
            "The number of rows, of values that are not NULL, or of distinct combinations without a NULL.",
        )
        .example("count(DISTINCT s)", "2"),
    Function::aggregate("approx_distinct", "GenericUDAFApproximateDistinct", approx_distinct)
        .doc("approx_distinct(x)", "The number of distinct values: exact up to 4,095, and within about 2% above that.")
        .example("approx_distinct(y)", "3"),
    Function::aggregate("min", "GenericUDAFMin", |call| extreme(call, min_udaf()))
        .doc("min(x)", "The least value. Structs and arrays are compared part by part.")
        .example("min(s)", "a"),
    Function::aggregate("max", "GenericUDAFMax", |call| extreme(call, max_udaf()))
        .doc("max(x)", "The greatest value. Structs and arrays are compared part by part.")
        .example("max(struct(y, x))", "{\"col1\":10,\"col2\":6}"),
    Function::aggregate("collect_list", "GenericUDAFCollectList", |call| collect(&call, call.modifiers.distinct))
        .doc("collect_list(x)", "An array of the values that are not NULL.")
        .example("collect_list(s)", "[\"a\",\"b\",\"a\"]"),
    Function::aggregate("collect_set", "GenericUDAFCollectSet", |call| collect(&call, true))
        .doc("collect_set(x)", "An array of the distinct values that are not NULL.")
        .example("collect_set(s)", "[\"a\",\"b\"]"),
    Function::scalar("grouping", "GenericUDFGrouping", |_| {
        Err(Error::invalid("grouping needs GROUPING SETS, ROLLUP or CUBE"))
    })
    .doc("grouping(key, ...)", "With grouping sets, a bit for each key: 1 where the row is a total over that key.")
    .example("grouping(y) FROM (SELECT 1 AS y) t GROUP BY ROLLUP (y) ORDER BY 1", "0\n1"),
];

fn count(call: Call) -> Result<TypedExpr> {
    let distinct = call.modifiers.distinct;
    let counted = match call.args {
        [] if !distinct => TypedExpr::constant(COUNT_STAR_EXPANSION, HiveType::BigInt),
        [value] if value.ty == HiveType::Void => call.converted(0, &HiveType::Boolean)?,
        [value] if !distinct || value.ty.is_primitive() => value.clone(),
        [_, ..] if distinct => encoded(&call, call.args, true)?,
        _ => return Err(call.wrong_count()),
    };
    Ok(count_of(&call, counted, distinct))
}

pub(crate) fn count_of(call: &Call, value: TypedExpr, distinct: bool) -> TypedExpr {
    TypedExpr::new(native(call, count_udaf(), vec![value.expr], distinct), HiveType::BigInt)
}

fn approx_distinct(call: Call) -> Result<TypedExpr> {
    let key = encoded(&call, call.exactly::<1>()?, true)?;
    Ok(aggregate(&call, vec![key], HiveType::BigInt, DistinctSketch::default()))
}

fn extreme(call: Call, function: Arc<AggregateUDF>) -> Result<TypedExpr> {
    let [value] = call.exactly()?;
    call.expect(0, |ty| !matches!(ty, HiveType::Map(..) | HiveType::Union(_)), "of a type that has an order")?;
    // A NULL inside a struct or array loses to every value.
    let nulls_first = function.is_descending() == Some(true);
    by_key(&call, value, nulls_first, |key| {
        TypedExpr::new(native(&call, Arc::clone(&function), vec![key.expr], false), key.ty)
    })
}

fn collect(call: &Call, distinct: bool) -> Result<TypedExpr> {
    let [value] = call.exactly()?;
    let engine = Collect::new(&value.ty, distinct, |lists| Ok(Arc::new(lists)))?;
    let call = if call.modifiers.distinct { call.step("of_distinct") } else { call.clone() };
    Ok(aggregate(&call, vec![value.clone()], HiveType::array(value.ty.clone()), engine))
}
