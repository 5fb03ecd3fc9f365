//! Times in other zones and calendars, and the present one.

use hive_serde::time::{NANOS_PER_DAY, Zone, checked_days, split_day};
use hive_serde::{HiveType, Result};

use crate::bind::{Call, DATE, Prepared, TIMESTAMP};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("current_date", "GenericUDFCurrentDate", |call| Ok(TypedExpr::date(split_day(local_now(call)?).0 as i32)))
        .doc("current_date()", "The date on which the statement began, in the session's time zone.")
        .example("current_date() > DATE '2020-01-01'", "true"),
    Function::scalar("current_timestamp", "GenericUDFCurrentTimestamp", |call| {
        Ok(TypedExpr::nanos(local_now(call)?, HiveType::Timestamp))
    })
    .doc("current_timestamp()", "The time at which the statement began, in the session's time zone.")
    .example("current_timestamp() = current_timestamp()", "true"),
    Function::scalar("from_utc_timestamp", "GenericUDFFromUtcTimestamp", |call| convert(call, Zone::to_local))
        .doc(
            "from_utc_timestamp(timestamp, zone)",
            "What clocks in the zone show at a time in UTC. An integer counts milliseconds, and any other number seconds.",
        )
        .example("from_utc_timestamp('2024-07-01 12:00:00', 'Europe/Oslo')", "2024-07-01 14:00:00"),
    Function::scalar("to_utc_timestamp", "GenericUDFToUtcTimestamp", |call| convert(call, Zone::to_instant))
        .doc("to_utc_timestamp(timestamp, zone)", "The time in UTC at which clocks in the zone show the timestamp.")
        .example("to_utc_timestamp('2024-07-01 12:00:00', 'GMT+8')", "2024-07-01 04:00:00"),
    Function::scalar("datetime_legacy_hybrid_calendar", "GenericUDFDatetimeLegacyHybridCalendar", hybrid_calendar)
        .doc(
            "datetime_legacy_hybrid_calendar(date)",
            "The date or timestamp as Hive 2 showed it, on the Julian calendar before 15 October 1582.",
        )
        .example("datetime_legacy_hybrid_calendar(DATE '0601-03-07')", "0601-03-04"),
];

fn local_now(call: Call<'_>) -> Result<i128> {
    call.arity(0..=0)?;
    Ok(call.context.time_zone.to_local(call.context.now))
}

/// Java's `TimeZone` takes an offset only after `GMT`, and any id that it does not know for UTC.
fn lenient_zone(id: &str) -> Result<Zone> {
    Ok(Zone::parse(id).filter(|zone| matches!(zone, Zone::Region(_) | Zone::Fixed(_, "GMT"))).unwrap_or(Zone::UTC))
}

fn convert(call: Call<'_>, shift: fn(Zone, i128) -> i128) -> Result<TypedExpr> {
    call.map((TIMESTAMP, Prepared::by(lenient_zone)), move |(time, zone)| shift(*zone, time))
}

fn hybrid_calendar(call: Call<'_>) -> Result<TypedExpr> {
    call.expect(0, |ty| matches!(ty, HiveType::Date | HiveType::Timestamp), "a date or timestamp")?;
    if call.arg(0)?.ty == HiveType::Date {
        return call.returning(HiveType::Date).map(DATE, |days| relabelled(days.into()).map(|days| days as i32));
    }
    call.map(TIMESTAMP, |time| {
        let (days, clock) = split_day(time);
        relabelled(days).map(|days| i128::from(days) * NANOS_PER_DAY + i128::from(clock))
    })
}

/// The Gregorian day that has this day's Julian year, month and day, if there is one.
fn relabelled(days: i64) -> Option<i64> {
    const FIRST_GREGORIAN_DAY: i64 = -141_427;
    const DAYS_FROM_JULIAN_MARCH_OF_YEAR_0: i64 = 719_470;
    if days >= FIRST_GREGORIAN_DAY {
        return Some(days);
    }
    let quarter_days = 4 * (days + DAYS_FROM_JULIAN_MARCH_OF_YEAR_0) + 3;
    let (year, day_of_year) = (quarter_days.div_euclid(1461), quarter_days.rem_euclid(1461) as u32 / 4);
    let months_from_march = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * months_from_march + 2) / 5 + 1;
    checked_days(year + i64::from(months_from_march >= 10), (months_from_march + 2) % 12 + 1, day)
}
