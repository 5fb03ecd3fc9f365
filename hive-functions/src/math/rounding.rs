//! Rounding. A double is rounded as the decimal that it prints as, so `round(2.675D, 2)` is 2.68.

use std::cmp::Ordering;

use arrow::datatypes::Decimal128Type;
use hive_serde::text::{POWERS_OF_TEN, rescale};
use hive_serde::types::MAX_DECIMAL_PRECISION;
use hive_serde::{HiveType, Result};

use crate::bind::{BIGINT, Call, DOUBLE, INT, Optional, Primitive};
use crate::cast::{convert, decimal_to_double};
use crate::operator::is_number;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("round", "GenericUDFRound", |call| round(call, Mode::HalfUp))
        .doc("round(x[, places])", "Rounds halves away from zero. Negative places round to tens, hundreds and so on.")
        .example("round(2.345, 2)", "2.35"),
    Function::scalar("bround", "GenericUDFBRound", |call| round(call, Mode::HalfEven))
        .doc("bround(x[, places])", "Rounds halves to the even neighbour.")
        .example("bround(2.5)", "2"),
    Function::scalar("floor", "GenericUDFFloor", |call| to_whole(call, Mode::Floor, f64::floor))
        .doc("floor(x)", "The greatest whole number that is not above x.")
        .example("floor(-1.5)", "-2"),
    Function::scalar("ceil", "GenericUDFCeil", |call| to_whole(call, Mode::Ceiling, f64::ceil))
        .also(&["ceiling"])
        .doc("ceil(x)", "The least whole number that is not below x.")
        .example("ceil(1.2)", "2"),
];

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    HalfUp,
    HalfEven,
    Floor,
    Ceiling,
}

/// Drops the last `count` digits.
fn drop_digits(value: i128, count: i64, mode: Mode) -> i128 {
    let Some(&unit) = POWERS_OF_TEN.get(count as usize) else { return 0 };
    let (kept, rest) = (value / unit, value % unit);
    let away = match (mode, rest.abs().cmp(&(unit - rest.abs()))) {
        (Mode::Floor, _) => rest < 0,
        (Mode::Ceiling, _) => rest > 0,
        (Mode::HalfEven, Ordering::Equal) => kept % 2 != 0,
        (_, half) => half != Ordering::Less,
    };
    kept + i128::from(away) * rest.signum()
}

fn round(call: Call, mode: Mode) -> Result<TypedExpr> {
    call.arity(1..=2)?;
    call.expect(0, is_number, "a number")?;
    call.expect(1, HiveType::is_integer, "an integer")?;
    let ty = &call.args[0].ty;
    let rounded = match *ty {
        HiveType::Void => return Ok(TypedExpr::null()),
        HiveType::Decimal(precision, scale) => return round_decimal(call, precision, scale, mode),
        _ if ty.is_integer() => call.map((BIGINT, Optional(INT)), move |(x, places)| {
            let count = (-i64::from(places.unwrap_or(0))).clamp(0, 20);
            (drop_digits(x.into(), count, mode) * POWERS_OF_TEN[count as usize]) as i64
        }),
        _ => call.map((DOUBLE, Optional(INT)), move |(x, places)| round_double(x, places.unwrap_or(0), mode)),
    }?;
    if ty.is_text() { Ok(rounded) } else { convert(rounded, ty, call.context) }
}

fn round_decimal(call: Call, precision: u8, scale: u8, mode: Mode) -> Result<TypedExpr> {
    let places = if call.args.len() == 2 { call.constant(1, &HiveType::Int)?.as_integer().unwrap_or(0) } else { 0 };
    let new_scale = places.clamp(0, MAX_DECIMAL_PRECISION.into()) as u8;
    let whole = precision - scale + u8::from(places < scale.into());
    let new_precision = (whole + new_scale).min(MAX_DECIMAL_PRECISION);
    let dropped = (i64::from(scale) - places).clamp(0, 100);
    let decimal = Primitive::<Decimal128Type>::of(HiveType::Decimal(precision, scale));
    call.returning(HiveType::Decimal(new_precision, new_scale)).map((decimal, Optional(INT)), move |(x, _)| {
        rescale(drop_digits(x, dropped, mode), i32::from(scale) - dropped as i32, new_precision, new_scale)
    })
}

fn round_double(x: f64, places: i32, mode: Mode) -> f64 {
    if !x.is_finite() {
        return x;
    }
    // Far enough from a half, the error of one multiplication cannot matter.
    if let Some(unit) = POWERS_OF_TEN[..=18].get(places as usize).map(|&unit| unit as i64 as f64)
        && let scaled = x * unit
        && scaled.abs() < 1e12
        && (scaled.fract().abs() - 0.5).abs() > 1e-3
    {
        return scaled.round() / unit + 0.0;
    }
    let (digits, scale) = shortest_decimal(x);
    match i64::from(scale) - i64::from(places) {
        ..=0 => x + 0.0,
        dropped => decimal_to_double(drop_digits(digits, dropped, mode), places),
    }
}

/// The fewest digits that read back as `x`, and their scale.
fn shortest_decimal(x: f64) -> (i128, i32) {
    let text = format!("{x:e}");
    let (mantissa, exponent) = text.split_once('e').expect("scientific notation has an exponent");
    let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    let number = |digits: &str| digits.parse::<i64>().expect("a finite double prints as at most 17 digits");
    (number(&mantissa.replace('.', "")).into(), fraction - number(exponent) as i32)
}

fn to_whole(call: Call, mode: Mode, of_double: fn(f64) -> f64) -> Result<TypedExpr> {
    let [x] = call.exactly()?;
    call.expect(0, is_number, "a number")?;
    match x.ty {
        HiveType::Decimal(precision, scale) => {
            let ty = HiveType::Decimal((precision - scale + 1).min(MAX_DECIMAL_PRECISION), 0);
            let decimal = Primitive::<Decimal128Type>::of(x.ty.clone());
            call.returning(ty).map(decimal, move |x| drop_digits(x, scale.into(), mode))
        }
        _ if x.ty.is_integer() => call.converted(0, &HiveType::BigInt),
        _ => call.map(DOUBLE, move |x| of_double(x) as i64),
    }
}
