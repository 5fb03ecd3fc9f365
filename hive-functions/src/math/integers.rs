//! Signs, factorials and buckets.

use std::cmp::Ordering;

use arrow::datatypes::{Decimal128Type, i256};
use hive_serde::{Error, HiveType, Result};

use crate::bind::{BIGINT, Call, DOUBLE, INT, Primitive};
use crate::common_type::{digits, for_comparison, of_all};
use crate::operator::is_number;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("abs", "GenericUDFAbs", abs).doc("abs(x)", "x without its sign.").example("abs(-5)", "5"),
    Function::scalar("sign", "UDFSign", sign)
        .doc("sign(x)", "-1, 0 or 1: an INT for a decimal, and a DOUBLE otherwise.")
        .example("sign(-40)", "-1.0"),
    Function::scalar("factorial", "GenericUDFFactorial", factorial)
        .doc("factorial(n)", "The product of 1 to n. NULL outside 0 to 20.")
        .example("factorial(5)", "120"),
    Function::scalar("width_bucket", "GenericUDFWidthBucket", width_bucket)
        .doc(
            "width_bucket(x, from, to, n)",
            "Which of n equal parts of the range holds x, counted from 1. Values before it get 0, and those past it n + 1.",
        )
        .example("width_bucket(35, 0, 100, 10)", "4"),
];

fn abs(call: Call) -> Result<TypedExpr> {
    call.expect(0, is_number, "a number")?;
    match &call.arg(0)?.ty {
        HiveType::TinyInt | HiveType::SmallInt | HiveType::Int => call.map(INT, i32::wrapping_abs),
        HiveType::BigInt => call.map(BIGINT, i64::wrapping_abs),
        ty @ HiveType::Decimal(..) => {
            call.returning(ty.clone()).map(Primitive::<Decimal128Type>::of(ty.clone()), i128::wrapping_abs)
        }
        _ => call.map(DOUBLE, f64::abs),
    }
}

fn sign(call: Call) -> Result<TypedExpr> {
    call.expect(0, is_number, "a number")?;
    match &call.arg(0)?.ty {
        ty @ HiveType::Decimal(..) => call.map(Primitive::<Decimal128Type>::of(ty.clone()), |x| x.signum() as i32),
        _ => call.map(DOUBLE, |x| f64::from(x.partial_cmp(&0.0).unwrap_or(Ordering::Less) as i8)),
    }
}

fn factorial(call: Call) -> Result<TypedExpr> {
    call.expect(0, HiveType::is_integer, "an integer")?;
    call.map(BIGINT, |n| (0..=20).contains(&n).then(|| (1..=n).product::<i64>()))
}

fn width_bucket(call: Call) -> Result<TypedExpr> {
    call.arity(4..=4)?;
    (0..3).try_for_each(|index| call.expect(index, HiveType::is_numeric, "a number"))?;
    call.expect(3, HiveType::is_integer, "an integer")?;
    let common = of_all(call.args[..3].iter(), for_comparison).unwrap_or(HiveType::Double);
    let Some((precision, scale)) = digits(&common) else {
        let is_float = common == HiveType::Float;
        return call.map((DOUBLE, DOUBLE, DOUBLE, INT), move |(x, from, to, count)| {
            bucket(x, from, to, count, || match is_float {
                true => (count as f32 * (x as f32 - from as f32) / (to as f32 - from as f32) + 1.0) as i32,
                false => (f64::from(count) * (x - from) / (to - from) + 1.0) as i32,
            })
        });
    };
    let exact = || Primitive::<Decimal128Type>::of(HiveType::Decimal(precision, scale));
    call.map((exact(), exact(), exact(), INT), |(x, from, to, count)| {
        let [x, from, to] = [x, from, to].map(i256::from_i128);
        bucket(x, from, to, count, || (i256::from(count) * (x - from) / (to - from)).as_i128() as i32 + 1)
    })
}

fn bucket<T: PartialOrd>(x: T, from: T, to: T, count: i32, inside: impl Fn() -> i32) -> Result<i32> {
    if count <= 0 || from == to {
        return Err(Error::invalid("width_bucket needs at least one bucket, and a range whose ends differ"));
    }
    let (is_before, is_past) = if to > from { (x < from, x >= to) } else { (x > from, x <= to) };
    Ok(match (is_before, is_past) {
        (true, _) => 0,
        (_, true) => count.wrapping_add(1),
        _ => inside(),
    })
}
