//! The fields of a date and a time. Weeks start on Sunday, and the first one holds January 1.

use crate::time::{Civil, days_from_civil, iso_weekday};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Era,
    Year,
    YearOfEra,
    WeekYear,
    Quarter,
    Month,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    Day,
    /// Monday is 1.
    Weekday,
    /// Sunday is 1.
    LocalWeekday,
    /// The first day of the month is 1, and so is the eighth.
    AlignedWeekday,
    /// The second Tuesday of a month is 2.
    WeekdayInMonth,
    AmPm,
    Hour,
    Hour1To24,
    Hour0To11,
    Hour1To12,
    Minute,
    Second,
    Milli,
    Nano,
    MilliOfDay,
    NanoOfDay,
}

pub const FIELD_COUNT: usize = Field::NanoOfDay as usize + 1;

/// The Sunday on or before a day.
pub fn week_start(days: i64) -> i64 {
    days - i64::from(iso_weekday(days) % 7)
}

impl Field {
    /// The field's value on the day `days`, which the calendar shows as `time`.
    pub fn of(self, time: &Civil, days: i64) -> i64 {
        let (day, hour) = (i64::from(time.day), i64::from(time.hour));
        let day_of_year = || time.days() - days_from_civil(time.year, 1, 1) + 1;
        let is_in_next_year = || time.month == 12 && day + 6 - (days - week_start(days)) > 31;
        let week_since = |first: i64| (days - week_start(first)) / 7 + 1;
        let nano_of_day = || {
            ((hour * 60 + i64::from(time.minute)) * 60 + i64::from(time.second)) * 1_000_000_000 + i64::from(time.nano)
        };
        match self {
            Self::Era => (time.year > 0).into(),
            Self::Year => time.year,
            Self::YearOfEra => time.year.max(1 - time.year),
            Self::WeekYear => time.year + i64::from(is_in_next_year()),
            Self::Quarter => time.month.div_ceil(3).into(),
            Self::Month => time.month.into(),
            Self::WeekOfYear if is_in_next_year() => 1,
            Self::WeekOfYear => week_since(days - day_of_year() + 1),
            Self::WeekOfMonth => week_since(days - day + 1),
            Self::DayOfYear => day_of_year(),
            Self::Day => day,
            Self::Weekday => iso_weekday(days).into(),
            Self::LocalWeekday => days - week_start(days) + 1,
            Self::AlignedWeekday => (day - 1) % 7 + 1,
            Self::WeekdayInMonth => (day - 1) / 7 + 1,
            Self::AmPm => hour / 12,
            Self::Hour => hour,
            Self::Hour1To24 => (hour + 23) % 24 + 1,
            Self::Hour0To11 => hour % 12,
            Self::Hour1To12 => (hour + 11) % 12 + 1,
            Self::Minute => time.minute.into(),
            Self::Second => time.second.into(),
            Self::Milli => (time.nano / 1_000_000).into(),
            Self::Nano => time.nano.into(),
            Self::MilliOfDay => nano_of_day() / 1_000_000,
            Self::NanoOfDay => nano_of_day(),
        }
    }
}
