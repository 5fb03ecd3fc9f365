//! The older ways of counting days and hours that files may hold.
//!
//! Hive's values are on the proleptic Gregorian calendar. Until version 3 it used Java's hybrid one, Julian before
//! 1582-10-15, and its files still do unless they say otherwise. A date keeps its year, month and day from one to the
//! other; its number of days changes.

use crate::Result;
use crate::reading::damaged;
use crate::time::{NANOS_PER_DAY, NANOS_PER_SECOND, Zone, civil_from_days, days_from_civil, split_day, split_second};

/// 1582-10-15, from which on the calendars agree.
pub(crate) const FIRST_GREGORIAN_DAY: i64 = -141_427;
pub(crate) const FIRST_GREGORIAN_NANO: i128 = FIRST_GREGORIAN_DAY as i128 * NANOS_PER_DAY;

/// From the Julian 0000-03-01 to 1970-01-01.
const JULIAN_SHIFT: i64 = 719_470;
const DAYS_IN_FOUR_YEARS: i64 = 1461;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Calendar {
    Proleptic,
    Hybrid,
}

impl Calendar {
    pub fn proleptic_if(proleptic: bool) -> Self {
        if proleptic { Self::Proleptic } else { Self::Hybrid }
    }

    /// The day that a stored number stands for. A leap day that only the Julian calendar has becomes 1 March.
    #[inline]
    pub fn read_day(self, stored: i64) -> i64 {
        if self == Self::Proleptic || stored >= FIRST_GREGORIAN_DAY {
            return stored;
        }
        let days = stored.max(i32::MIN.into()) + JULIAN_SHIFT;
        let year = (4 * days + 3).div_euclid(DAYS_IN_FOUR_YEARS);
        days_from_civil(year, 3, 1) + days - (DAYS_IN_FOUR_YEARS * year).div_euclid(4)
    }

    /// The hybrid calendar lacks 1582-10-05 to 1582-10-14, which move on by ten days.
    #[inline]
    pub fn store_day(self, day: i64) -> i64 {
        if self == Self::Proleptic || day >= FIRST_GREGORIAN_DAY {
            return day;
        }
        let (year, month, _) = civil_from_days(day);
        let year = year - i64::from(month <= 2);
        (DAYS_IN_FOUR_YEARS * year).div_euclid(4) + day - days_from_civil(year, 3, 1) - JULIAN_SHIFT
    }

    #[inline]
    pub fn read_time(self, stored: i128) -> i128 {
        with_day(stored, |day| self.read_day(day))
    }

    #[inline]
    pub fn store_time(self, nanos: i128) -> i128 {
        with_day(nanos, |day| self.store_day(day))
    }
}

#[inline]
fn with_day(nanos: i128, change: impl Fn(i64) -> i64) -> i128 {
    if nanos >= FIRST_GREGORIAN_NANO {
        return nanos;
    }
    let (day, time) = split_day(nanos);
    i128::from(change(day)) * NANOS_PER_DAY + i128::from(time)
}

/// The zone in which a file's writer turned times into instants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct WriterZone {
    pub zone: Zone,
    /// `java.util.TimeZone` knows no history before 1900, and gives today's standard time there.
    pub is_legacy: bool,
}

impl WriterZone {
    pub const UTC: Self = Self { zone: Zone::UTC, is_legacy: false };

    pub fn named(id: &str) -> Result<Zone> {
        Zone::parse(id).ok_or_else(|| damaged(format!("it was written in the unknown time zone '{id}'")))
    }

    /// What the writer's clock showed.
    #[inline]
    pub fn local_time(self, instant: i128) -> i128 {
        const YEAR_1900: i64 = -2_208_988_800;
        const WINTER_AND_SUMMER_2037: [i64; 2] = [2_115_590_400, 2_131_228_800];
        if self.zone == Zone::UTC {
            return instant;
        }
        if !self.is_legacy || split_second(instant).0 >= YEAR_1900 {
            return self.zone.to_local(instant);
        }
        let [winter, summer] = WINTER_AND_SUMMER_2037.map(|instant| self.zone.offset_at(instant));
        instant + i128::from(winter.min(summer)) * NANOS_PER_SECOND
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_dates_keep_their_names() {
        for (year, month, day, stored) in [(1, 1, 1, -719_164), (1582, 10, 4, -141_428), (1582, 10, 15, -141_427)] {
            assert_eq!(Calendar::Hybrid.store_day(days_from_civil(year, month, day)), stored);
        }
        for day in days_from_civil(-3, 1, 1)..=days_from_civil(1582, 10, 4) {
            assert_eq!(Calendar::Hybrid.read_day(Calendar::Hybrid.store_day(day)), day);
        }
    }

    #[test]
    fn the_legacy_zone_has_no_local_mean_time() {
        let zone = Zone::parse("America/Los_Angeles").unwrap();
        let offset = |is_legacy| {
            let instant = i128::from(days_from_civil(1800, 1, 1)) * NANOS_PER_DAY;
            (WriterZone { zone, is_legacy }.local_time(instant) - instant) / NANOS_PER_SECOND
        };
        assert_eq!([offset(true), offset(false)], [-8 * 3600, -(7 * 3600 + 52 * 60 + 58)]);
    }
}
