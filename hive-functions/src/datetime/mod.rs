//! Functions of dates and times. A date is a count of days, and a timestamp one of nanoseconds.

mod arithmetic;
mod fields;
mod floor;
mod sql_format;
mod unix;
mod zones;

use hive_serde::time::{civil_from_days, days_from_civil, iso_weekday};
use hive_serde::{HiveType, Result};

use crate::bind::Call;

pub(crate) const GROUPS: &[&[crate::Function]] = &[
    fields::FUNCTIONS,
    arithmetic::FUNCTIONS,
    floor::FUNCTIONS,
    unix::FUNCTIONS,
    zones::FUNCTIONS,
    sql_format::FUNCTIONS,
];

/// Refuses numbers, which would convert without complaint.
fn expect_time(call: &Call<'_>, index: usize) -> Result<()> {
    let is_time =
        |ty: &HiveType| ty.is_text() || matches!(ty, HiveType::Date | HiveType::Timestamp | HiveType::TimestampLocalTz);
    call.expect(index, is_time, "a date, timestamp or string")
}

/// The year and week of ISO 8601, in which a week belongs to the year of its Thursday.
fn iso_week(days: i64) -> (i64, i64) {
    let thursday = days + 4 - i64::from(iso_weekday(days));
    let year = civil_from_days(thursday).0;
    (year, (thursday - days_from_civil(year, 1, 1)) / 7 + 1)
}
