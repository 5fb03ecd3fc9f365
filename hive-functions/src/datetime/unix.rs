//! Between times, Unix time and text, by Java's date patterns.

use arrow::datatypes::Decimal128Type;
use hive_serde::java::{DatePattern, Flavor, ResolverStyle};
use hive_serde::text::parse_timestamp;
use hive_serde::time::{join_second, split_second};
use hive_serde::{Error, HiveType, Result};

use super::expect_time;
use crate::bind::{BIGINT, Call, Prepared, Primitive, TEXT, TIMESTAMP};
use crate::{CallContext, Function, TypedExpr};

const INSTANT: Primitive<Decimal128Type> = Primitive::of(HiveType::TimestampLocalTz);
/// Java's years end at 999,999,999.
const MAX_SECONDS: u64 = 31_556_889_832_780_799;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("date_format", "GenericUDFDateFormat", date_format)
        .doc("date_format(timestamp, pattern)", "The time as text, by a pattern of Java's DateTimeFormatter.")
        .example("date_format('2024-02-29 18:45:00', 'EEE d MMM yyyy, h:mm a')", "Thu 29 Feb 2024, 6:45 PM"),
    Function::scalar("from_unixtime", "GenericUDFFromUnixTime", from_unixtime)
        .doc("from_unixtime(seconds[, pattern])", "A Unix time as text, in the session's time zone.")
        .example("from_unixtime(1700000000, 'yyyy-MM')", "2023-11"),
    Function::scalar("unix_timestamp", "GenericUDFUnixTimeStamp", |call| match call.args {
        [] => Ok(TypedExpr::bigint(split_second(call.context.now).0)),
        _ => to_unix_time(call),
    })
    .doc("unix_timestamp([time[, pattern]])", "Like to_unix_timestamp. Without arguments, when the statement began.")
    .example("unix_timestamp('29/02/2024', 'dd/MM/yyyy')", "1709164800"),
    Function::scalar("to_unix_timestamp", "GenericUDFToUnixTimeStamp", to_unix_time)
        .doc(
            "to_unix_timestamp(time[, pattern])",
            "The Unix time of a date, timestamp or string in the session's time zone. NULL if the string does not fit.",
        )
        .example("to_unix_timestamp('29/02/2024 18:45', 'dd/MM/yyyy HH:mm')", "1709232300"),
    Function::scalar("to_epoch_milli", "GenericUDFEpochMilli", |call| {
        expect_time(&call, 0)?;
        let times = if call.arg(0)?.ty == HiveType::TimestampLocalTz { INSTANT } else { TIMESTAMP };
        call.map(times, |nanos| nanos.div_euclid(1_000_000) as i64)
    })
    .doc("to_epoch_milli(timestamp)", "The milliseconds since 1970. A timestamp without a zone is taken to be in UTC.")
    .example("to_epoch_milli(TIMESTAMP '1970-01-01 00:00:01.5')", "1500"),
];

/// The Java class that `hive.datetime.formatter` chooses.
fn flavor(context: &CallContext) -> Flavor {
    let is_simple = context.setting("hive.datetime.formatter").is_some_and(|name| name.eq_ignore_ascii_case("SIMPLE"));
    if is_simple { Flavor::Simple } else { Flavor::DateTime }
}

fn resolver_style(context: &CallContext) -> ResolverStyle {
    match context.setting("hive.datetime.formatter.resolver.style").map(str::to_ascii_uppercase).as_deref() {
        Some("STRICT") => ResolverStyle::Strict,
        Some("LENIENT") => ResolverStyle::Lenient,
        _ => ResolverStyle::Smart,
    }
}

/// A malformed pattern is `None`, since it makes NULLs and no error.
fn patterns_or_none(flavor: Flavor) -> Prepared<Option<DatePattern>> {
    Prepared::by(move |pattern| Ok(DatePattern::new(pattern, flavor).ok()))
}

/// The two arguments, with the usual pattern for the second if it was left out.
fn with_pattern(call: &Call<'_>) -> Result<[TypedExpr; 2]> {
    call.arity(1..=2)?;
    let usual = match flavor(call.context) {
        Flavor::DateTime => "uuuu-MM-dd HH:mm:ss",
        Flavor::Simple => "yyyy-MM-dd HH:mm:ss",
    };
    Ok([call.args[0].clone(), call.args.get(1).cloned().unwrap_or_else(|| TypedExpr::string(usual))])
}

fn date_format(call: Call<'_>) -> Result<TypedExpr> {
    expect_time(&call, 0)?;
    let zone = call.context.time_zone;
    call.map_text((TIMESTAMP, patterns_or_none(flavor(call.context))), move |(time, pattern), out| {
        pattern.as_ref().map(|pattern| pattern.format(out, zone.to_instant(time), zone))
    })
}

fn from_unixtime(call: Call<'_>) -> Result<TypedExpr> {
    call.expect(0, |ty| ty.is_numeric() || ty.is_text(), "a number of seconds")?;
    let (args, zone, flavor) = (with_pattern(&call)?, call.context.time_zone, flavor(call.context));
    let patterns = Prepared::by(move |pattern| DatePattern::new(pattern, flavor));
    call.with_args(&args).map_text((BIGINT, patterns), move |(seconds, pattern), out| {
        if seconds.unsigned_abs() > MAX_SECONDS {
            return Err(Error::invalid(format!("from_unixtime: {seconds} seconds are out of range")));
        }
        pattern.format(out, join_second(seconds, 0), zone);
        Ok(())
    })
}

fn to_unix_time(call: Call<'_>) -> Result<TypedExpr> {
    let (args, zone, flavor) = (with_pattern(&call)?, call.context.time_zone, flavor(call.context));
    let seconds = |instant: i128| split_second(instant).0;
    match args[0].ty {
        HiveType::TimestampLocalTz => call.with_args(&args[..1]).map(INSTANT, seconds),
        HiveType::Date | HiveType::Timestamp => {
            call.with_args(&args[..1]).map(TIMESTAMP, move |time| seconds(zone.to_instant(time)))
        }
        _ if call.args.len() == 1 && flavor == Flavor::DateTime => {
            expect_time(&call, 0)?;
            call.map(TEXT, move |text| {
                // A date alone is not enough here.
                let time = parse_timestamp(text.as_bytes()).filter(|_| text.contains(':'))?;
                Some(seconds(zone.to_instant(time)))
            })
        }
        _ => {
            let style = resolver_style(call.context);
            call.with_args(&args).map((TEXT, patterns_or_none(flavor)), move |(text, pattern)| {
                pattern.as_ref()?.parse_instant(text, zone, style).map(seconds)
            })
        }
    }
}
