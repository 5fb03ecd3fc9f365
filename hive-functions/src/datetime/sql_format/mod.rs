//! `CAST(... FORMAT pattern)`, with the date patterns of SQL:2016.

mod pattern;
mod read;
mod write;

use hive_serde::text::fit_text;
use hive_serde::time::split_day;
use hive_serde::{Error, HiveType, Result};

use self::pattern::Pattern;
use crate::bind::{Call, TEXT, TIMESTAMP};
use crate::{Function, TypedExpr};

pub(super) const DAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub(super) const FUNCTIONS: &[Function] = &[Function::scalar("cast_format", "GenericUDFCastFormat", cast_format)
    .doc(
        "CAST(value AS type FORMAT pattern)",
        "Converts between text and a date or timestamp by a pattern of SQL:2016.",
    )
    .example("CAST('29 feb 2024' AS DATE FORMAT 'dd mon yyyy')", "2024-02-29")];

/// The arguments are the name of the type, the value and the pattern.
fn cast_format(call: Call<'_>) -> Result<TypedExpr> {
    let [target, value, pattern] = call.exactly()?;
    let (Some(target), Some(pattern)) = (target.as_str(), pattern.as_str()) else {
        return Err(call.error("write CAST(value AS type FORMAT 'pattern')"));
    };
    let (target, source): (HiveType, _) = (target.parse()?, &value.ty);
    let is_time = |ty: &HiveType| matches!(ty, HiveType::Date | HiveType::Timestamp);
    let invalid = |reason: &str| Error::invalid(format!("the date pattern '{pattern}' {reason}"));
    let parsed = Pattern::parse(pattern).map_err(invalid)?;
    // The pattern stays an argument, since it tells this call from others.
    let args = [value.clone(), TypedExpr::string(pattern), TypedExpr::string(target.to_string())];
    let call = call.with_args(&args).returning(target.clone());
    if target.is_text() && (is_time(source) || *source == HiveType::Void) {
        parsed.check_writable().map_err(invalid)?;
        return call.map_text((TIMESTAMP, TEXT, TEXT), move |(time, ..), out| {
            parsed.write(time, out);
            out.truncate(fit_text(out, &target).len());
        });
    }
    if !is_time(&target) || !(source.is_text() || *source == HiveType::Void) {
        return Err(Error::invalid(format!(
            "CAST with FORMAT converts between text and dates or timestamps, not from {source} to {target}"
        )));
    }
    parsed.check_readable().map_err(invalid)?;
    let today = split_day(call.context.time_zone.to_local(call.context.now)).0;
    match target {
        HiveType::Date => {
            call.map((TEXT, TEXT, TEXT), move |(text, ..)| Some(split_day(parsed.read(text, today)?).0 as i32))
        }
        _ => call.map((TEXT, TEXT, TEXT), move |(text, ..)| parsed.read(text, today)),
    }
}
