//! Time zones as Java names them and as it settles the hours that clocks skip or repeat.

use std::fmt;

use chrono::{DateTime, Offset, TimeZone};
use chrono_tz::{OffsetComponents, OffsetName, Tz, TzOffset};

use super::{NANOS_PER_SECOND, SECONDS_PER_DAY, civil_from_days, days_from_civil, is_leap_year, split_second};

/// The last year for which chrono-tz lists changes of the clocks.
const LAST_LISTED_YEAR: i64 = 2099;

/// Three-letter ids that only `java.util.TimeZone` knows.
const SHORT_IDS: [(&str, Tz); 25] = [
    ("ACT", Tz::Australia__Darwin),
    ("AET", Tz::Australia__Sydney),
    ("AGT", Tz::America__Argentina__Buenos_Aires),
    ("ART", Tz::Africa__Cairo),
    ("AST", Tz::America__Anchorage),
    ("BET", Tz::America__Sao_Paulo),
    ("BST", Tz::Asia__Dhaka),
    ("CAT", Tz::Africa__Harare),
    ("CNT", Tz::America__St_Johns),
    ("CST", Tz::America__Chicago),
    ("CTT", Tz::Asia__Shanghai),
    ("EAT", Tz::Africa__Addis_Ababa),
    ("ECT", Tz::Europe__Paris),
    ("IET", Tz::America__Indiana__Indianapolis),
    ("IST", Tz::Asia__Kolkata),
    ("JST", Tz::Asia__Tokyo),
    ("MIT", Tz::Pacific__Apia),
    ("NET", Tz::Asia__Yerevan),
    ("NST", Tz::Pacific__Auckland),
    ("PLT", Tz::Asia__Karachi),
    ("PNT", Tz::America__Phoenix),
    ("PRT", Tz::America__Puerto_Rico),
    ("PST", Tz::America__Los_Angeles),
    ("SST", Tz::Pacific__Guadalcanal),
    ("VST", Tz::Asia__Ho_Chi_Minh),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Zone {
    Region(Tz),
    /// Seconds east of Greenwich, and what the id has before them: `GMT`, `UTC`, `UT` or nothing.
    Fixed(i32, &'static str),
}

impl Zone {
    pub const UTC: Self = Self::Region(Tz::UTC);

    /// Reads `Europe/Paris`, `PST`, `Z`, `+05:30`, `GMT+8` and the like.
    pub fn parse(id: &str) -> Option<Self> {
        if let Ok(region) = id.parse() {
            return Some(Self::Region(region));
        }
        if let Some((_, region)) = SHORT_IDS.iter().find(|(short, _)| *short == id) {
            return Some(Self::Region(*region));
        }
        let prefix = ["GMT", "UTC", "UT", ""].into_iter().find(|prefix| id.starts_with(prefix))?;
        match id {
            "Z" | "UT" => Some(Self::Fixed(0, prefix)),
            _ => Some(Self::Fixed(parse_offset(&id[prefix.len()..])?, prefix)),
        }
    }

    /// Seconds east of Greenwich at an instant, given in seconds from the epoch.
    pub fn offset_at(self, instant: i64) -> i32 {
        match self {
            Self::Fixed(offset, _) => offset,
            Self::Region(Tz::UTC) => 0,
            Self::Region(region) => rule_at(region, instant).fix().local_minus_utc(),
        }
    }

    /// The offset of a time on the zone's clocks. Where they skip or repeat it, the one before the change.
    pub fn offset_of_local(self, local: i64) -> i32 {
        let before = self.offset_at(local.saturating_sub(SECONDS_PER_DAY));
        let after = self.offset_at(local.saturating_add(SECONDS_PER_DAY));
        let holds = |offset: i32| self.offset_at(local.saturating_sub(offset.into())) == offset;
        if before == after || holds(before) || !holds(after) { before } else { after }
    }

    /// What the zone's clocks show at an instant. Both are in nanoseconds.
    pub fn to_local(self, instant: i128) -> i128 {
        instant.saturating_add(i128::from(self.offset_at(split_second(instant).0)) * NANOS_PER_SECOND)
    }

    /// The instant at which the zone's clocks show `local`.
    pub fn to_instant(self, local: i128) -> i128 {
        local.saturating_sub(i128::from(self.offset_of_local(split_second(local).0)) * NANOS_PER_SECOND)
    }

    /// Such as `PDT`, or the id where the zone has no such name.
    pub fn abbreviation(self, instant: i64) -> String {
        let Self::Region(region) = self else { return self.to_string() };
        rule_at(region, instant).abbreviation().map_or_else(|| self.to_string(), str::to_owned)
    }

    pub fn is_summer_time(self, instant: i64) -> bool {
        matches!(self, Self::Region(region) if !rule_at(region, instant).dst_offset().is_zero())
    }
}

fn rule_at(region: Tz, instant: i64) -> TzOffset {
    let instant = DateTime::from_timestamp(within_listed_years(instant), 0).unwrap_or(DateTime::<chrono::Utc>::MIN_UTC);
    region.offset_from_utc_datetime(&instant.naive_utc())
}

/// Java applies a zone's last rule for ever, so a far year stands for a listed one with the same calendar.
fn within_listed_years(instant: i64) -> i64 {
    let year = civil_from_days(instant.div_euclid(SECONDS_PER_DAY)).0;
    if year <= LAST_LISTED_YEAR {
        return instant;
    }
    let days_back = |twin: i64| days_from_civil(year, 1, 1) - days_from_civil(twin, 1, 1);
    let mut listed = LAST_LISTED_YEAR - 27..=LAST_LISTED_YEAR;
    let twin = listed.rfind(|&twin| is_leap_year(twin) == is_leap_year(year) && days_back(twin) % 7 == 0);
    instant - twin.map_or(0, days_back) * SECONDS_PER_DAY
}

/// Reads `+h`, `+hh`, `+h:mm`, `+hh:mm`, `+hhmm`, `+hh:mm:ss` or `+hhmmss`.
fn parse_offset(text: &str) -> Option<i32> {
    let (sign, rest) = text.split_at_checked(1).filter(|(sign, _)| matches!(*sign, "+" | "-"))?;
    let digits = rest.replace(':', "");
    let number: i32 = digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    let (hours, minutes, seconds) = match digits.len() {
        1 | 2 if digits == rest => (number, 0, 0),
        3 | 4 => (number / 100, number % 100, 0),
        6 => (number / 10_000, number / 100 % 100, number % 100),
        _ => return None,
    };
    let offset = hours * 3600 + minutes * 60 + seconds;
    (minutes < 60 && seconds < 60 && offset <= 18 * 3600).then_some(if sign == "-" { -offset } else { offset })
}

impl Default for Zone {
    fn default() -> Self {
        Self::UTC
    }
}

impl serde::Serialize for Zone {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Zone {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        Self::parse(&id).ok_or_else(|| serde::de::Error::custom(format_args!("unknown time zone {id}")))
    }
}

impl From<Tz> for Zone {
    fn from(region: Tz) -> Self {
        Self::Region(region)
    }
}

/// Java's id of the zone, which [`Zone::parse`] reads back.
impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Region(region) => f.write_str(region.name()),
            Self::Fixed(0, "") => f.write_str("Z"),
            Self::Fixed(0, prefix) => f.write_str(prefix),
            Self::Fixed(offset, prefix) => {
                let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
                write!(f, "{prefix}{sign}{:02}:{:02}", size / 3600, size / 60 % 60)?;
                if size % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", size % 60) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(year: i64, month: u32, day: u32, minutes: i64) -> i64 {
        days_from_civil(year, month, day) * SECONDS_PER_DAY + minutes * 60
    }

    #[test]
    fn ids_are_spelled_as_java_spells_them() {
        for (id, spelled) in [("GMT+8", "GMT+08:00"), ("-0530", "-05:30"), ("+00:00", "Z"), ("JST", "Asia/Tokyo")] {
            assert_eq!(Zone::parse(id).unwrap().to_string(), spelled);
        }
        assert_eq!(["", "+", "GMT+19", "Mars/Olympus", "+é"].map(Zone::parse), [None; 5]);
    }

    #[test]
    fn skipped_and_repeated_hours_take_the_earlier_offset() {
        let zone = Zone::from(Tz::America__Los_Angeles);
        assert_eq!(zone.offset_of_local(seconds(2024, 3, 10, 150)), -8 * 3600);
        assert_eq!(zone.offset_of_local(seconds(2024, 3, 10, 180)), -7 * 3600);
        assert_eq!(zone.offset_of_local(seconds(2024, 11, 3, 90)), -7 * 3600);
        assert_eq!(zone.offset_of_local(seconds(2024, 11, 3, 120)), -8 * 3600);
    }

    #[test]
    fn summer_time_goes_on_for_ever() {
        assert_eq!(Zone::from(Tz::Europe__Paris).offset_at(seconds(9999, 7, 1, 0)), 7200);
    }
}
