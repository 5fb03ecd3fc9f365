//! The parts of dates, timestamps and intervals.

use arrow::datatypes::{Decimal128Type, Int32Type};
use hive_serde::text::{cast_timestamp, parse_timestamp};
use hive_serde::time::{NANOS_PER_DAY, SECONDS_PER_DAY, civil_from_days, iso_weekday, split_second};
use hive_serde::{HiveType, Result};

use super::{expect_time, iso_week};
use crate::bind::{Call, DATE, Primitive, TEXT, TIMESTAMP};
use crate::{Function, TypedExpr};

const MONTHS: Primitive<Int32Type> = Primitive::of(HiveType::IntervalYearMonth);
const DURATION: Primitive<Decimal128Type> = Primitive::of(HiveType::IntervalDayTime);

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("year", "UDFYear", |call| match call.arg(0)?.ty {
        HiveType::IntervalYearMonth => call.map(MONTHS, |months| months / 12),
        _ => of_date(call, |days| year_of_era(civil_from_days(days).0)),
    })
    .doc("year(date)", "The year of a date or timestamp, or the whole years of an interval.")
    .example("year('2024-02-29')", "2024"),
    Function::scalar("quarter", "GenericUDFQuarter", |call| {
        of_date(call, |days| civil_from_days(days).1.div_ceil(3).into())
    })
    .doc("quarter(date)", "The quarter of the year, from 1 to 4.")
    .example("quarter('2024-08-15')", "3"),
    Function::scalar("month", "UDFMonth", |call| match call.arg(0)?.ty {
        HiveType::IntervalYearMonth => call.map(MONTHS, |months| months % 12),
        _ => of_date(call, |days| civil_from_days(days).1.into()),
    })
    .doc("month(date)", "The month, from 1 to 12, or the months of an interval beyond its whole years.")
    .example("month('2024-02-29')", "2"),
    Function::scalar("weekofyear", "UDFWeekOfYear", |call| of_week(call, |days| iso_week(days).1))
        .doc("weekofyear(date)", "The week of the year by ISO 8601, from 1 to 53.")
        .example("weekofyear('2021-01-03')", "53"),
    Function::scalar("day", "UDFDayOfMonth", |call| match call.arg(0)?.ty {
        HiveType::IntervalDayTime => call.map(DURATION, |nanos| (nanos / NANOS_PER_DAY) as i32),
        _ => of_date(call, |days| civil_from_days(days).2.into()),
    })
    .also(&["dayofmonth"])
    .doc("day(date)", "The day of the month, or the whole days of an interval.")
    .example("day('2024-02-29')", "29"),
    Function::scalar("dayofweek", "UDFDayOfWeek", |call| of_week(call, |days| (iso_weekday(days) % 7 + 1).into()))
        .doc("dayofweek(date)", "The day of the week, from 1 for Sunday to 7 for Saturday.")
        .example("dayofweek('2024-02-29')", "5"),
    Function::scalar("hour", "UDFHour", |call| of_clock(call, |seconds| seconds / 3600))
        .doc("hour(timestamp)", "The hour of a timestamp or interval.")
        .example("hour('2024-02-29 18:45:30')", "18"),
    Function::scalar("minute", "UDFMinute", |call| of_clock(call, |seconds| seconds / 60 % 60))
        .doc("minute(timestamp)", "The minute of a timestamp or interval.")
        .example("minute('2024-02-29 18:45:30')", "45"),
    Function::scalar("second", "UDFSecond", |call| of_clock(call, |seconds| seconds % 60))
        .doc("second(timestamp)", "The whole second of a timestamp or interval.")
        .example("second('2024-02-29 18:45:30.9')", "30"),
    Function::scalar("to_date", "GenericUDFDate", |call| {
        call.arity(1..=1)?;
        expect_time(&call, 0)?;
        call.converted(0, &HiveType::Date)
    })
    .doc("to_date(timestamp)", "The date of a timestamp.")
    .example("to_date('2024-02-29 18:45:30')", "2024-02-29"),
];

/// Java's calendar has no year 0: the year before 1 is 1 BC.
fn year_of_era(year: i64) -> i64 {
    if year > 0 { year } else { 1 - year }
}

fn of_date(call: Call<'_>, part: impl Fn(i64) -> i64 + Send + Sync + 'static) -> Result<TypedExpr> {
    expect_time(&call, 0)?;
    call.map(DATE, move |days| part(days.into()) as i32)
}

/// These take a number too, as text that is no date.
fn of_week(call: Call<'_>, part: fn(i64) -> i64) -> Result<TypedExpr> {
    match call.args {
        [number] if number.ty.is_numeric() => Ok(TypedExpr::null_of(HiveType::Int)),
        _ => of_date(call, part),
    }
}

/// `part` is given the second of the day, which is negative in a negative interval.
fn of_clock(call: Call<'_>, part: fn(i64) -> i64) -> Result<TypedExpr> {
    if call.arg(0)?.ty == HiveType::IntervalDayTime {
        return call.map(DURATION, move |nanos| part((nanos % NANOS_PER_DAY) as i64 / 1_000_000_000) as i32);
    }
    expect_time(&call, 0)?;
    let of_time = move |nanos| part(split_second(nanos).0.rem_euclid(SECONDS_PER_DAY)) as i32;
    if !call.args[0].ty.is_text() {
        return call.map(TIMESTAMP, of_time);
    }
    // A time may come without a date.
    let time_alone = |text: &str| parse_timestamp(format!("1970-01-01T{}", text.trim()).as_bytes());
    call.map(TEXT, move |text| cast_timestamp(text.as_bytes()).or_else(|| time_alone(text)).map(of_time))
}
