//! Rounding times, and numbers, down.

use arrow::datatypes::{ArrowPrimitiveType, Decimal128Type, Float32Type, Int8Type, Int16Type, Int32Type, Int64Type};
use hive_serde::text::{POWERS_OF_TEN, rescale, write_date};
use hive_serde::time::{NANOS_PER_DAY, NANOS_PER_SECOND, civil_from_days, days_from_civil, iso_weekday, split_day};
use hive_serde::types::MAX_DECIMAL_PRECISION;
use hive_serde::{HiveType, Result};

use super::expect_time;
use crate::bind::{Call, DATE, DOUBLE, INT, Optional, Primitive, TEXT, TIMESTAMP};
use crate::number_text::Digits;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("floor_year", "UDFDateFloorYear", |call| floor_days(call, |days| first_of_period(days, 12)))
        .doc("floor_year(timestamp)", "The start of the timestamp's year.")
        .example("floor_year(TIMESTAMP '2024-08-15 18:45:30.5')", "2024-01-01 00:00:00"),
    Function::scalar("floor_quarter", "UDFDateFloorQuarter", |call| floor_days(call, |days| first_of_period(days, 3)))
        .doc("floor_quarter(timestamp)", "The start of the timestamp's quarter.")
        .example("floor_quarter(TIMESTAMP '2024-08-15 18:45:30.5')", "2024-07-01 00:00:00"),
    Function::scalar("floor_month", "UDFDateFloorMonth", |call| floor_days(call, |days| first_of_period(days, 1)))
        .doc("floor_month(timestamp)", "The start of the timestamp's month.")
        .example("floor_month(TIMESTAMP '2024-08-15 18:45:30.5')", "2024-08-01 00:00:00"),
    Function::scalar("floor_week", "UDFDateFloorWeek", |call| floor_days(call, |days| days + 1 - i64::from(iso_weekday(days))))
        .doc("floor_week(timestamp)", "The start of the timestamp's week, which begins on Monday.")
        .example("floor_week(TIMESTAMP '2024-08-15 18:45:30.5')", "2024-08-12 00:00:00"),
    Function::scalar("floor_day", "UDFDateFloorDay", |call| floor_days(call, |days| days))
        .doc("floor_day(timestamp)", "The start of the timestamp's day.")
        .example("floor_day(TIMESTAMP '2024-08-15 18:45:30.5')", "2024-08-15 00:00:00"),
    Function::scalar("floor_hour", "UDFDateFloorHour", |call| floor_seconds(call, 3600))
        .doc("floor_hour(timestamp)", "The start of the timestamp's hour.")
        .example("floor_hour(TIMESTAMP '2024-08-15 18:45:30.5')", "2024-08-15 18:00:00"),
    Function::scalar("floor_minute", "UDFDateFloorMinute", |call| floor_seconds(call, 60))
        .doc("floor_minute(timestamp)", "The start of the timestamp's minute.")
        .example("floor_minute(TIMESTAMP '2024-08-15 18:45:30.5')", "2024-08-15 18:45:00"),
    Function::scalar("floor_second", "UDFDateFloorSecond", |call| floor_seconds(call, 1))
        .doc("floor_second(timestamp)", "The timestamp without its fraction of a second.")
        .example("floor_second(TIMESTAMP '2024-08-15 18:45:30.5')", "2024-08-15 18:45:30"),
    Function::scalar("trunc", "GenericUDFTrunc", trunc)
        .doc(
            "trunc(date, unit) or trunc(x[, places])",
            "The first day of the date's 'MONTH', 'QUARTER' or 'YEAR', as a string; or the number rounded towards zero.",
        )
        .example("trunc('2024-08-15', 'MM')", "2024-08-01"),
];

/// The first day of the month, quarter or year: a period of so many months.
fn first_of_period(days: i64, months: u32) -> i64 {
    let (year, month, _) = civil_from_days(days);
    days_from_civil(year, month - (month - 1) % months, 1)
}

fn floor_days(call: Call<'_>, first_day: fn(i64) -> i64) -> Result<TypedExpr> {
    floor(call, move |nanos| i128::from(first_day(split_day(nanos).0)) * NANOS_PER_DAY)
}

fn floor_seconds(call: Call<'_>, seconds: i128) -> Result<TypedExpr> {
    floor(call, move |nanos| nanos - nanos.rem_euclid(seconds * NANOS_PER_SECOND))
}

fn floor(call: Call<'_>, round: impl Fn(i128) -> i128 + Send + Sync + 'static) -> Result<TypedExpr> {
    expect_time(&call, 0)?;
    if call.arg(0)?.ty != HiveType::TimestampLocalTz {
        return call.map(TIMESTAMP, round);
    }
    let zone = call.context.time_zone;
    let instants = Primitive::<Decimal128Type>::of(HiveType::TimestampLocalTz);
    call.returning(HiveType::TimestampLocalTz)
        .map(instants, move |instant| zone.to_instant(round(zone.to_local(instant))))
}

fn trunc(call: Call<'_>) -> Result<TypedExpr> {
    let ty = call.arg(0)?.ty.clone();
    match ty {
        HiveType::TinyInt => trunc_integer::<Int8Type>(call),
        HiveType::SmallInt => trunc_integer::<Int16Type>(call),
        HiveType::Int => trunc_integer::<Int32Type>(call),
        HiveType::BigInt => trunc_integer::<Int64Type>(call),
        HiveType::Float => call.map((Primitive::<Float32Type>::of(ty), Optional(INT)), |(x, places)| {
            trunc_double(x.into(), Digits::printed, places) as f32
        }),
        HiveType::Double => call.map((DOUBLE, Optional(INT)), |(x, places)| trunc_double(x, Digits::exact, places)),
        HiveType::Decimal(precision, scale) => trunc_decimal(call, precision, scale),
        _ => trunc_date(call),
    }
}

fn trunc_date(call: Call<'_>) -> Result<TypedExpr> {
    expect_time(&call, 0)?;
    call.expect(1, HiveType::is_text, "a string")?;
    call.map_text((DATE, TEXT), |(days, unit), out| {
        let months = match unit {
            "MONTH" | "MON" | "MM" => 1,
            "QUARTER" | "Q" => 3,
            "YEAR" | "YYYY" | "YY" => 12,
            _ => return None,
        };
        write_date(out, first_of_period(days.into(), months) as i32);
        Some(())
    })
}

/// Zeroes so many digits at the right.
fn without_digits(number: i128, count: i64) -> i128 {
    POWERS_OF_TEN.get(crate::string::at_least_zero(count)).map_or(0, |unit| number - number % unit)
}

fn trunc_integer<T: ArrowPrimitiveType>(call: Call<'_>) -> Result<TypedExpr>
where
    T::Native: Into<i128> + TryFrom<i128> + crate::bind::Value,
{
    call.map((Primitive::<T>::of(call.args[0].ty.clone()), Optional(INT)), |(x, places)| {
        T::Native::try_from(without_digits(x.into(), -i64::from(places.unwrap_or(0)))).ok()
    })
}

fn trunc_double(number: f64, digits_of: fn(f64) -> Digits, places: Option<i32>) -> f64 {
    if !number.is_finite() {
        return number;
    }
    let mut digits = digits_of(number);
    digits.round_down(digits.point + i64::from(places.unwrap_or(0)));
    digits.to_double()
}

/// The result's scale is the number of places where that is a constant.
fn trunc_decimal(call: Call<'_>, precision: u8, scale: u8) -> Result<TypedExpr> {
    let whole = precision - scale;
    let new_scale = match call.args.get(1).map(TypedExpr::as_integer) {
        None => 0,
        Some(Some(places)) => places.clamp(0, (MAX_DECIMAL_PRECISION - whole).into()) as u8,
        Some(None) => scale,
    };
    let new_precision = (whole + new_scale).max(1);
    let numbers = Primitive::<Decimal128Type>::of(HiveType::Decimal(precision, scale));
    call.returning(HiveType::Decimal(new_precision, new_scale)).map((numbers, Optional(INT)), move |(x, places)| {
        let kept = without_digits(x, i64::from(scale) - i64::from(places.unwrap_or(0)));
        rescale(kept, scale.into(), new_precision, new_scale)
    })
}
