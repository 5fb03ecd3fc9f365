//! Intervals, and arithmetic on dates and times.

use std::sync::Arc;

use arrow::datatypes::{Decimal128Type, Int32Type};
use hive_serde::time::{Civil, NANOS_PER_DAY, NANOS_PER_SECOND, days_in_month};
use hive_serde::{Error, HiveType, Result};

use crate::bind::{BIGINT, Call, DATE, Primitive, TIMESTAMP};
use crate::cast::convert;
use crate::{CallContext, Function, TypedExpr};

const MONTHS: Primitive<Int32Type> = Primitive::of(HiveType::IntervalYearMonth);
const DURATION: Primitive<Decimal128Type> = Primitive::of(HiveType::IntervalDayTime);

/// The second argument is the number of the unit.
pub(crate) static INTERVAL: Function = Function::syntax("interval", |call| {
    use IntervalUnit::*;
    let [amount, number] = call.exactly()?;
    let mut units = [Year, Month, Day, Hour, Minute, Second, YearToMonth, DayToSecond].into_iter();
    let unit = units.find(|unit| number.as_integer() == Some(*unit as i64));
    interval(amount.clone(), unit.ok_or_else(|| call.wrong_type(1, "a unit"))?, call.context)
});

/// Casts that are written as calls.
pub(super) const CASTS: &[Function] = &[
    Function::scalar("interval_year_month", "GenericUDFToIntervalYearMonth", |call| {
        to_interval(call, HiveType::IntervalYearMonth)
    })
    .doc("interval_year_month(text)", "Reads years-months."),
    Function::scalar("interval_day_time", "GenericUDFToIntervalDayTime", |call| {
        to_interval(call, HiveType::IntervalDayTime)
    })
    .doc("interval_day_time(text)", "Reads days hours:minutes:seconds."),
];

fn to_interval(call: Call, ty: HiveType) -> Result<TypedExpr> {
    call.arity(1..=1)?;
    call.converted(0, &ty)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IntervalUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    YearToMonth,
    DayToSecond,
}

/// `INTERVAL (amount) unit`.
pub fn interval(amount: TypedExpr, unit: IntervalUnit, context: &Arc<CallContext>) -> Result<TypedExpr> {
    let args = [amount, TypedExpr::int(unit as i32)];
    let call = Call::new(&INTERVAL, &args, context).with_args(&args[..1]).step(format!("{unit:?}").to_lowercase());
    let amounts = |ty: &HiveType| ty.is_text() || crate::common_type::digits(ty).is_some();
    call.expect(0, amounts, "an integer, a decimal or text")?;
    let result = match unit {
        IntervalUnit::YearToMonth => call.converted(0, &HiveType::IntervalYearMonth),
        IntervalUnit::DayToSecond => call.converted(0, &HiveType::IntervalDayTime),
        IntervalUnit::Year | IntervalUnit::Month => {
            let months = if unit == IntervalUnit::Year { 12 } else { 1 };
            call.returning(HiveType::IntervalYearMonth).map(BILLIONTHS, move |count| whole(count)?.checked_mul(months))
        }
        IntervalUnit::Second => call
            .returning(HiveType::IntervalDayTime)
            // Digits past the ninth are cut, not rounded.
            .map(Primitive::<Decimal128Type>::of(HiveType::Decimal(38, 18)), |seconds| {
                let nanos = seconds / NANOS_PER_SECOND;
                whole(nanos - nanos % NANOS_PER_SECOND).map(|_| nanos)
            }),
        IntervalUnit::Day => durations(&call, NANOS_PER_DAY),
        IntervalUnit::Hour => durations(&call, 3600 * NANOS_PER_SECOND),
        IntervalUnit::Minute => durations(&call, 60 * NANOS_PER_SECOND),
    }?;
    if result.is_null() && !args[0].is_null() {
        let amount = call.converted(0, &HiveType::String)?;
        return Err(Error::invalid(format!(
            "'{}' is not a valid amount for this INTERVAL",
            amount.as_str().unwrap_or_default()
        )));
    }
    Ok(result)
}

const BILLIONTHS: Primitive<Decimal128Type> = Primitive::of(HiveType::Decimal(38, 9));

fn whole(billionths: i128) -> Option<i32> {
    i32::try_from(billionths / NANOS_PER_SECOND).ok().filter(|_| billionths % NANOS_PER_SECOND == 0)
}

fn durations(call: &Call, unit: i128) -> Result<TypedExpr> {
    call.returning(HiveType::IntervalDayTime).map(BILLIONTHS, move |count| Some(i128::from(whole(count)?) * unit))
}

/// `a + b` or `a - b`, if the types allow it.
pub(super) fn shift(call: &Call, subtract: bool) -> Option<Result<TypedExpr>> {
    use HiveType::{Date, IntervalDayTime, IntervalYearMonth, Timestamp};
    let sign: i8 = if subtract { -1 } else { 1 };
    let add_nanos = move |(a, b): (i128, i128)| a.checked_add(b.checked_mul(sign.into())?);
    Some(match (&call.args[0].ty, &call.args[1].ty) {
        (IntervalYearMonth | IntervalDayTime, Date | Timestamp) if !subtract => {
            call.bind("+", &[call.args[1].clone(), call.args[0].clone()])
        }
        (IntervalYearMonth, IntervalYearMonth) => call
            .returning(IntervalYearMonth)
            .map((MONTHS, MONTHS), move |(a, b)| a.checked_add(b.checked_mul(sign.into())?)),
        (IntervalDayTime, IntervalDayTime) => call.returning(IntervalDayTime).map((DURATION, DURATION), add_nanos),
        (Date | Timestamp, IntervalDayTime) => call.map((TIMESTAMP, DURATION), add_nanos),
        (Date | Timestamp, Date | Timestamp) if subtract => {
            call.returning(IntervalDayTime).map((TIMESTAMP, TIMESTAMP), add_nanos)
        }
        (ty @ (Date | Timestamp), IntervalYearMonth) => call
            .map((TIMESTAMP, MONTHS), move |(time, months)| add_months(time, i64::from(months) * i64::from(sign)))
            .and_then(|time| convert(time, ty, call.context)),
        (Date, days) if days.is_integer() => call.returning(Date).map((DATE, BIGINT), move |(date, days)| {
            i32::try_from(i128::from(date) + i128::from(days) * i128::from(sign)).ok()
        }),
        _ => return None,
    })
}

/// A day that the new month lacks becomes its last.
fn add_months(time: i128, months: i64) -> i128 {
    let civil = Civil::from_nanos(time);
    let months = civil.year * 12 + i64::from(civil.month) - 1 + months;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12) as u32 + 1);
    Civil { year, month, day: civil.day.min(days_in_month(year, month)), ..civil }.to_nanos()
}
