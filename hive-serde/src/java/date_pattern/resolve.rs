//! From the values of fields to a day and a time.

use super::fields::week_start;
use super::parse::Parsed;
use super::{Field, ResolverStyle};
use crate::calendar::Calendar;
use crate::time::{Civil, NANOS_PER_DAY, NANOS_PER_SECOND, checked_days, days_from_civil, days_in_month};

const MAX_FIELD: i64 = 999_999_999;

/// Each part is there if the fields settle it.
pub struct Resolved {
    pub days: Option<i64>,
    /// Nanoseconds from midnight.
    pub clock: Option<i128>,
}

/// The rules of `DateTimeFormatter`. Fails if fields are out of range or disagree.
pub fn resolve(parsed: &Parsed, style: ResolverStyle) -> Option<Resolved> {
    let fields = Fields { parsed, style };
    let (days, clock) = (fields.date().ok()?, fields.clock().ok()?);
    if let Some(days) = days {
        let date = Civil::from_nanos(i128::from(days) * NANOS_PER_DAY);
        let checked =
            [Field::Weekday, Field::LocalWeekday, Field::Quarter, Field::DayOfYear, Field::WeekOfYear, Field::WeekYear];
        let disagrees = |field: Field| parsed.get(field).is_some_and(|value| value != field.of(&date, days));
        if style != ResolverStyle::Lenient && checked.into_iter().any(disagrees) {
            return None;
        }
    }
    Some(Resolved { days, clock })
}

/// The date, with what is missing taken from 1970-01-01.
pub fn partial_date(parsed: &Parsed) -> Option<i64> {
    let part = |field| u32::try_from(parsed.get(field).unwrap_or(1)).ok();
    checked_days(
        parsed.get(Field::Year).or(parsed.get(Field::YearOfEra)).unwrap_or(1970),
        part(Field::Month)?,
        part(Field::Day)?,
    )
}

struct OutOfRange;

struct Fields<'a> {
    parsed: &'a Parsed,
    style: ResolverStyle,
}

impl Fields<'_> {
    fn get(&self, field: Field, least: i64, most: i64) -> Result<Option<i64>, OutOfRange> {
        let range = if self.style == ResolverStyle::Lenient { -MAX_FIELD..=most.max(MAX_FIELD) } else { least..=most };
        self.parsed.get(field).map(|value| range.contains(&value).then_some(value).ok_or(OutOfRange)).transpose()
    }

    fn year(&self) -> Result<Option<i64>, OutOfRange> {
        let of_era = match (self.get(Field::YearOfEra, 1, MAX_FIELD)?, self.parsed.get(Field::Era)) {
            (Some(year), Some(0)) => Some(1 - year),
            (_, None) if self.style == ResolverStyle::Strict => None,
            (year, _) => year,
        };
        Ok(self.get(Field::Year, -MAX_FIELD, MAX_FIELD)?.or(of_era))
    }

    fn date(&self) -> Result<Option<i64>, OutOfRange> {
        let weekday =
            self.parsed.get(Field::Weekday).map(|weekday| weekday % 7 + 1).or(self.get(Field::LocalWeekday, 1, 7)?);
        if let (Some(year), Some(month), Some(day)) =
            (self.year()?, self.get(Field::Month, 1, 12)?, self.get(Field::Day, 1, 31)?)
        {
            let (year, month) = carry_months(year, month);
            let length = i64::from(days_in_month(year, month));
            return match self.style {
                ResolverStyle::Strict if day > length => Err(OutOfRange),
                ResolverStyle::Smart => Ok(Some(days_from_civil(year, month, 1) + day.min(length) - 1)),
                _ => Ok(Some(days_from_civil(year, month, 1) + day - 1)),
            };
        }
        if let (Some(year), Some(day)) = (self.year()?, self.get(Field::DayOfYear, 1, 366)?) {
            return Ok(Some(days_from_civil(year, 1, 1) + day - 1));
        }
        Ok(match (self.get(Field::WeekYear, -MAX_FIELD, MAX_FIELD)?, self.get(Field::WeekOfYear, 1, 53)?, weekday) {
            (Some(year), Some(week), Some(weekday)) => {
                Some(week_start(days_from_civil(year, 1, 1)) + (week - 1) * 7 + weekday - 1)
            }
            _ => None,
        })
    }

    fn hour(&self) -> Result<Option<i64>, OutOfRange> {
        let slack = i64::from(self.style == ResolverStyle::Smart);
        let wrapped =
            |field, most| Ok(self.get(field, 1 - slack, most)?.map(|hour| if hour == most { 0 } else { hour }));
        let of_half_day = self.get(Field::Hour0To11, 0, 11)?.or(wrapped(Field::Hour1To12, 12)?);
        let of_day = self.get(Field::Hour, 0, 23 + slack)?.or(wrapped(Field::Hour1To24, 24)?);
        match (of_day, self.parsed.get(Field::AmPm)) {
            (Some(hour), Some(half)) if hour % 24 / 12 != half => Err(OutOfRange),
            (_, half) => Ok(of_day.or(of_half_day.zip(half).map(|(hour, half)| hour + 12 * half))),
        }
    }

    fn clock(&self) -> Result<Option<i128>, OutOfRange> {
        let millis = self.get(Field::MilliOfDay, 0, 86_399_999)?.map(|millis| millis * 1_000_000);
        if let Some(nanos) = self.get(Field::NanoOfDay, 0, NANOS_PER_DAY as i64 - 1)?.or(millis) {
            return Ok(Some(nanos.into()));
        }
        let parts = [
            self.hour()?,
            self.get(Field::Minute, 0, 59)?,
            self.get(Field::Second, 0, 59)?,
            self.get(Field::Nano, 0, MAX_FIELD)?,
        ];
        if parts[0].is_none() || !parts.is_sorted_by_key(Option::is_none) {
            return Ok(None);
        }
        let clock = clock(parts.map(|part| part.unwrap_or(0)));
        if clock > NANOS_PER_DAY && self.style != ResolverStyle::Lenient { Err(OutOfRange) } else { Ok(Some(clock)) }
    }
}

fn hybrid_days_from_civil(year: i64, month: u32, day: i64) -> i64 {
    Calendar::Hybrid.store_day(days_from_civil(year, month, 1) + day - 1)
}

fn carry_months(year: i64, month: i64) -> (i64, u32) {
    (year + (month - 1).div_euclid(12), (month - 1).rem_euclid(12) as u32 + 1)
}

fn clock([hour, minute, second, nano]: [i64; 4]) -> i128 {
    i128::from((hour * 60 + minute) * 60 + second) * NANOS_PER_SECOND + i128::from(nano)
}

/// The rules of `SimpleDateFormat`: what is missing is taken from 1970-01-01, and all else carries over.
pub fn on_calendar(parsed: &Parsed) -> Option<i128> {
    let get = |field, default| parsed.get(field).unwrap_or(default);
    let year = parsed.get(Field::WeekYear).unwrap_or(get(Field::YearOfEra, 1970));
    let year = if get(Field::Era, 1) == 0 { 1 - year } else { year };
    let (month_year, month) = carry_months(year, get(Field::Month, 1));
    let days = if parsed.get(Field::WeekYear).is_some()
        || parsed.get(Field::Day).is_none() && parsed.get(Field::WeekOfYear).is_some()
    {
        week_start(hybrid_days_from_civil(year, 1, 1))
            + (get(Field::WeekOfYear, 1) - 1) * 7
            + get(Field::Weekday, 7).rem_euclid(7)
    } else if let Some(day) = parsed.get(Field::DayOfYear) {
        hybrid_days_from_civil(year, 1, day)
    } else {
        hybrid_days_from_civil(month_year, month, get(Field::Day, 1))
    };
    let wrapped = |field, most| parsed.get(field).map(|hour| if hour == most { 0 } else { hour });
    let of_half_day = wrapped(Field::Hour1To12, 12).unwrap_or(get(Field::Hour0To11, 0)) + 12 * get(Field::AmPm, 0);
    let hour = parsed.get(Field::Hour).or(wrapped(Field::Hour1To24, 24)).unwrap_or(of_half_day);
    let clock = clock([hour, get(Field::Minute, 0), get(Field::Second, 0), get(Field::Milli, 0) * 1_000_000]);
    (year.abs() <= MAX_FIELD).then(|| i128::from(days) * NANOS_PER_DAY + clock)
}
