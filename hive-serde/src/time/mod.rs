//! Days, nanoseconds and zones on the proleptic Gregorian calendar.

mod zone;

pub use zone::Zone;

pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub const SECONDS_PER_DAY: i64 = 86_400;
pub const NANOS_PER_DAY: i128 = NANOS_PER_SECOND * SECONDS_PER_DAY as i128;

const DAYS_PER_ERA: i64 = 146_097;
/// From 0000-03-01, where the 400-year cycle begins, to 1970-01-01.
const EPOCH_SHIFT: i64 = 719_468;

pub fn is_leap_year(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i64, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(is_leap_year(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// Days from 1970-01-01. A day past the month's end runs on into the next month.
pub fn days_from_civil(year: i64, month: u32, day: u32) -> i64 {
    let year = year - i64::from(month <= 2);
    let year_of_era = year.rem_euclid(400);
    let day_of_year = (153 * i64::from((month + 9) % 12) + 2) / 5 + i64::from(day) - 1;
    let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
    year.div_euclid(400) * DAYS_PER_ERA + day_of_era - EPOCH_SHIFT
}

/// Like [`days_from_civil`], for dates that exist.
pub fn checked_days(year: i64, month: u32, day: u32) -> Option<i64> {
    let exists = (1..=12).contains(&month) && day >= 1 && (day <= 28 || day <= days_in_month(year, month));
    (exists && year.unsigned_abs() <= 999_999_999).then(|| days_from_civil(year, month, day))
}

/// Year, month and day.
pub fn civil_from_days(days: i64) -> (i64, u32, u32) {
    let days = days + EPOCH_SHIFT;
    let day_of_era = days.rem_euclid(DAYS_PER_ERA) as u32;
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let months_from_march = (5 * day_of_year + 2) / 153;
    let month = (months_from_march + 2) % 12 + 1;
    let year = days.div_euclid(DAYS_PER_ERA) * 400 + i64::from(year_of_era) + i64::from(month <= 2);
    (year, month, day_of_year - (153 * months_from_march + 2) / 5 + 1)
}

/// Monday is 1 and Sunday is 7.
pub fn iso_weekday(days: i64) -> u32 {
    (days + 3).rem_euclid(7) as u32 + 1
}

/// Whole seconds, rounded down, and the nanoseconds that remain.
pub fn split_second(nanos: i128) -> (i64, u32) {
    // Dividing 128 bits costs ten times more, and only years outside 1677 to 2262 need it.
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(1_000_000_000), nanos.rem_euclid(1_000_000_000) as u32),
        Err(_) => (nanos.div_euclid(NANOS_PER_SECOND) as i64, nanos.rem_euclid(NANOS_PER_SECOND) as u32),
    }
}

pub fn join_second(seconds: i64, nanos: u32) -> i128 {
    i128::from(seconds) * NANOS_PER_SECOND + i128::from(nanos)
}

/// Whole days, rounded down, and the nanoseconds that remain.
pub fn split_day(nanos: i128) -> (i64, i64) {
    let (seconds, nanos) = split_second(nanos);
    (seconds.div_euclid(SECONDS_PER_DAY), seconds.rem_euclid(SECONDS_PER_DAY) * 1_000_000_000 + i64::from(nanos))
}

/// A timestamp as a calendar and a clock show it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: u32,
    pub day: u32,
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub nano: u32,
}

impl Civil {
    pub fn from_nanos(nanos: i128) -> Self {
        let (seconds, nano) = split_second(nanos);
        let (year, month, day) = civil_from_days(seconds.div_euclid(SECONDS_PER_DAY));
        let clock = seconds.rem_euclid(SECONDS_PER_DAY) as u32;
        Self { year, month, day, hour: clock / 3600, minute: clock / 60 % 60, second: clock % 60, nano }
    }

    pub fn days(&self) -> i64 {
        days_from_civil(self.year, self.month, self.day)
    }

    pub fn to_nanos(&self) -> i128 {
        let clock = i64::from(self.hour) * 3600 + i64::from(self.minute) * 60 + i64::from(self.second);
        i128::from(self.days()) * NANOS_PER_DAY + join_second(clock, self.nano)
    }
}

#[cfg(test)]
mod tests {
    use chrono::{Datelike, NaiveDate};

    use super::*;

    #[test]
    fn the_calendar_agrees_with_chrono() {
        for days in (-800_000..3_000_000).step_by(97) {
            let date = NaiveDate::from_num_days_from_ce_opt(days + 719_163).unwrap();
            let civil = (i64::from(date.year()), date.month(), date.day());
            assert_eq!(civil_from_days(days.into()), civil);
            assert_eq!(checked_days(civil.0, civil.1, civil.2), Some(days.into()));
            assert_eq!(iso_weekday(days.into()), date.weekday().number_from_monday());
        }
    }

    #[test]
    fn times_before_the_epoch_round_down() {
        assert_eq!(split_day(-1), (-1, 86_399_999_999_999));
        assert_eq!(Civil::from_nanos(-1).to_nanos(), -1);
    }
}
