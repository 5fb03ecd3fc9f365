//! Moving dates by days and months, and the distance between them.

use hive_serde::java::{DatePattern, Flavor};
use hive_serde::text::write_date;
use hive_serde::time::{Civil, civil_from_days, days_in_month, iso_weekday};
use hive_serde::{HiveType, Result};

use super::expect_time;
use super::sql_format::DAY_NAMES;
use crate::bind::{BOOLEAN, Call, DATE, INT, Nullable, Optional, Prepared, TIMESTAMP};
use crate::number_text::Digits;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("date_add", "GenericUDFDateAdd", |call| shift(call, i32::wrapping_add))
        .doc("date_add(date, days)", "The date so many days later.")
        .example("date_add('2024-02-28', 2)", "2024-03-01"),
    Function::scalar("date_sub", "GenericUDFDateSub", |call| shift(call, i32::wrapping_sub))
        .doc("date_sub(date, days)", "The date so many days earlier.")
        .example("date_sub('2024-03-01', 1)", "2024-02-29"),
    Function::scalar("datediff", "GenericUDFDateDiff", |call| {
        (0..2).try_for_each(|index| expect_time(&call, index))?;
        call.map((DATE, DATE), |(end, start)| end.wrapping_sub(start))
    })
    .doc("datediff(end, start)", "The number of days from one date to another.")
    .example("datediff('2024-03-01', '2024-02-01')", "29"),
    Function::scalar("add_months", "GenericUDFAddMonths", add_months)
        .doc(
            "add_months(date, months[, pattern])",
            "The date so many months later, as a string. The last day of a month stays the last day.",
        )
        .example("add_months('2024-02-29', 1)", "2024-03-31"),
    Function::scalar("months_between", "GenericUDFMonthsBetween", |call| {
        (0..2).try_for_each(|index| expect_time(&call, index))?;
        call.map((TIMESTAMP, TIMESTAMP, Optional(Nullable(BOOLEAN))), |(end, start, rounds)| {
            let months = months_between(Civil::from_nanos(end), Civil::from_nanos(start));
            if matches!(rounds, None | Some(Some(true))) { to_eight_places(months) } else { months }
        })
    })
    .doc(
        "months_between(end, start[, round])",
        "The months from one time to another, with a fraction in months of 31 days, rounded to eight places.",
    )
    .example("months_between('2024-03-15', '2024-01-01')", "2.4516129"),
    Function::scalar("last_day", "GenericUDFLastDay", |call| {
        expect_time(&call, 0)?;
        call.map_text(DATE, |days, out| {
            let (year, month, day) = civil_from_days(days.into());
            write_date(out, days.wrapping_add_unsigned(days_in_month(year, month) - day));
        })
    })
    .doc("last_day(date)", "The last day of the date's month, as a string.")
    .example("last_day('2024-02-10')", "2024-02-29"),
    Function::scalar("next_day", "GenericUDFNextDay", |call| {
        expect_time(&call, 0)?;
        call.map_text((DATE, Prepared::by(|name| Ok(weekday_named(name)))), |(days, weekday), out| {
            let ahead = ((*weekday)? + 6 - iso_weekday(days.into())) % 7 + 1;
            write_date(out, days.wrapping_add_unsigned(ahead));
            Some(())
        })
    })
    .doc("next_day(date, weekday)", "The first later date on a day such as 'MO', 'MON' or 'MONDAY', as a string.")
    .example("next_day('2024-02-29', 'MON')", "2024-03-04"),
];

fn shift(call: Call<'_>, by: impl Fn(i32, i32) -> i32 + Send + Sync + 'static) -> Result<TypedExpr> {
    expect_time(&call, 0)?;
    call.returning(HiveType::Date).map((DATE, INT), move |(date, days)| by(date, days))
}

fn add_months(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(2..=3)?;
    expect_time(&call, 0)?;
    let pattern = call.args.get(2).map(|_| call.constant(2, &HiveType::String)).transpose()?;
    let pattern = pattern.filter(|pattern| !pattern.is_null()).unwrap_or_else(|| TypedExpr::string("yyyy-MM-dd"));
    let args = [call.args[0].clone(), call.args[1].clone(), pattern];
    let patterns = Prepared::by(|pattern| DatePattern::new(pattern, Flavor::Simple));
    call.with_args(&args).map_text((TIMESTAMP, INT, patterns), |(time, months, pattern), out| {
        pattern.format_proleptic(out, months_later(Civil::from_nanos(time), months).to_nanos());
    })
}

fn is_last_day(time: &Civil) -> bool {
    time.day == days_in_month(time.year, time.month)
}

fn month_number(time: &Civil) -> i64 {
    time.year * 12 + i64::from(time.month) - 1
}

fn months_later(time: Civil, months: i32) -> Civil {
    let number = month_number(&time) + i64::from(months);
    let (year, month) = (number.div_euclid(12), number.rem_euclid(12) as u32 + 1);
    let last = days_in_month(year, month);
    Civil { year, month, day: if is_last_day(&time) { last } else { time.day.min(last) }, ..time }
}

fn months_between(end: Civil, start: Civil) -> f64 {
    let whole = (month_number(&end) - month_number(&start)) as f64;
    if end.day == start.day || (is_last_day(&end) && is_last_day(&start)) {
        return whole;
    }
    let second_of_month = |time: Civil| f64::from(((time.day * 24 + time.hour) * 60 + time.minute) * 60 + time.second);
    whole + (second_of_month(end) - second_of_month(start)) / (31.0 * 86_400.0)
}

fn to_eight_places(number: f64) -> f64 {
    let mut digits = Digits::printed(number);
    digits.round_half_up(digits.point + 8);
    digits.to_double()
}

/// Monday is 1.
fn weekday_named(name: &str) -> Option<u32> {
    let is_named = |full: &str| [&full[..2], &full[..3], full].iter().any(|form| form.eq_ignore_ascii_case(name));
    (1..).zip(DAY_NAMES).find(|(_, full)| is_named(full)).map(|(weekday, _)| weekday)
}
