//! Operations on the bits of integers. DataFusion's own are simplified as if `-a` were `~a`.

use hive_serde::{HiveType, Result};

use super::arithmetic::in_longs;
use crate::bind::{BIGINT, Call, INT};
use crate::cast::convert;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("&", "UDFOPBitAnd", |call| bitwise(call, |a, b| a & b))
        .doc("a & b", "The bits that are set in both.")
        .example("6 & 3", "2"),
    Function::scalar("|", "UDFOPBitOr", |call| bitwise(call, |a, b| a | b))
        .doc("a | b", "The bits that are set in either.")
        .example("6 | 3", "7"),
    Function::scalar("^", "UDFOPBitXor", |call| bitwise(call, |a, b| a ^ b))
        .doc("a ^ b", "The bits that are set in one and not in the other.")
        .example("6 ^ 3", "5"),
    Function::scalar("~", "UDFOPBitNot", |call| convert(call.map(BIGINT, |a| !a)?, &widest(&call)?, call.context))
        .doc("~a", "Flips every bit.")
        .example("~6", "-7"),
    Function::scalar("shiftleft", "UDFOPBitShiftLeft", |call| shift(call, i32::wrapping_shl, i64::wrapping_shl))
        .doc("shiftleft(a, n)", "Moves the bits n places to the left, in an INT or a BIGINT.")
        .example("shiftleft(3, 2)", "12"),
    Function::scalar("shiftright", "UDFOPBitShiftRight", |call| shift(call, i32::wrapping_shr, i64::wrapping_shr))
        .doc("shiftright(a, n)", "Moves the bits n places to the right, and keeps the sign.")
        .example("shiftright(-8, 1)", "-4"),
    Function::scalar("shiftrightunsigned", "UDFOPBitShiftRightUnsigned", |call| {
        shift(call, |a, n| (a as u32).wrapping_shr(n) as i32, |a, n| (a as u64).wrapping_shr(n) as i64)
    })
    .doc("shiftrightunsigned(a, n)", "Moves the bits n places to the right, and fills with zeros.")
    .example("shiftrightunsigned(-8, 28)", "15"),
];

fn widest(call: &Call) -> Result<HiveType> {
    (0..call.args.len()).try_for_each(|index| call.expect(index, HiveType::is_integer, "an integer"))?;
    Ok(call.args.iter().map(|arg| arg.ty.clone()).filter(HiveType::is_integer).max().unwrap_or(HiveType::Int))
}

fn bitwise(call: Call, combine: fn(i64, i64) -> i64) -> Result<TypedExpr> {
    call.arity(2..=2)?;
    in_longs(&call, move |a, b| Some(combine(a, b)), &widest(&call)?)
}

fn shift(call: Call, of_int: fn(i32, u32) -> i32, of_long: fn(i64, u32) -> i64) -> Result<TypedExpr> {
    widest(&call)?;
    match call.arg(0)?.ty {
        HiveType::BigInt => call.map((BIGINT, INT), move |(a, places)| of_long(a, places as u32)),
        _ => call.map((INT, INT), move |(a, places)| of_int(a, places as u32)),
    }
}
