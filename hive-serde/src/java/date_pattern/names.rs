//! The English names of months, days and zones.

use chrono_tz::Tz;

use super::Field;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Width {
    Short,
    Full,
    Narrow,
}

const MONTHS: [&str; 12] = [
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
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// Each value of a field, with its name.
pub fn names(field: Field, width: Width) -> impl Iterator<Item = (i64, &'static str)> {
    let (first, names): (i64, &[&str]) = match (field, width) {
        (Field::Month, _) => (1, &MONTHS),
        (Field::Weekday, _) => (1, &WEEKDAYS),
        (Field::Era, Width::Full) => (0, &["Before Christ", "Anno Domini"]),
        (Field::Era, _) => (0, &["BC", "AD"]),
        (Field::Quarter, Width::Full) => (1, &["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"]),
        (Field::Quarter, Width::Short) => (1, &["Q1", "Q2", "Q3", "Q4"]),
        (Field::Quarter, Width::Narrow) => (1, &["1", "2", "3", "4"]),
        _ => (0, &["AM", "PM"]),
    };
    let length = match width {
        Width::Short => 3,
        Width::Full => usize::MAX,
        Width::Narrow => 1,
    };
    (first..).zip(names.iter().map(move |name| &name[..name.len().min(length)]))
}

pub struct ZoneName {
    pub short: &'static str,
    pub full: &'static str,
    pub offset: i32,
    /// The zone that Java takes the name to mean.
    pub region: Tz,
}

const fn zone(short: &'static str, full: &'static str, minutes: i32, region: Tz) -> ZoneName {
    ZoneName { short, full, offset: minutes * 60, region }
}

pub const ZONE_NAMES: [ZoneName; 35] = [
    zone("UTC", "Coordinated Universal Time", 0, Tz::UTC),
    zone("GMT", "Greenwich Mean Time", 0, Tz::GMT),
    zone("EST", "Eastern Standard Time", -300, Tz::America__New_York),
    zone("EDT", "Eastern Daylight Time", -240, Tz::America__New_York),
    zone("CST", "Central Standard Time", -360, Tz::America__Chicago),
    zone("CDT", "Central Daylight Time", -300, Tz::America__Chicago),
    zone("MST", "Mountain Standard Time", -420, Tz::America__Denver),
    zone("MDT", "Mountain Daylight Time", -360, Tz::America__Denver),
    zone("PST", "Pacific Standard Time", -480, Tz::America__Los_Angeles),
    zone("PDT", "Pacific Daylight Time", -420, Tz::America__Los_Angeles),
    zone("AKST", "Alaska Standard Time", -540, Tz::America__Anchorage),
    zone("AKDT", "Alaska Daylight Time", -480, Tz::America__Anchorage),
    zone("HST", "Hawaii Standard Time", -600, Tz::Pacific__Honolulu),
    zone("AST", "Atlantic Standard Time", -240, Tz::America__Halifax),
    zone("ADT", "Atlantic Daylight Time", -180, Tz::America__Halifax),
    zone("BRT", "Brasilia Time", -180, Tz::America__Sao_Paulo),
    zone("BST", "British Summer Time", 60, Tz::Europe__London),
    zone("WET", "Western European Time", 0, Tz::Europe__Lisbon),
    zone("WEST", "Western European Summer Time", 60, Tz::Europe__Lisbon),
    zone("CET", "Central European Time", 60, Tz::Europe__Paris),
    zone("CEST", "Central European Summer Time", 120, Tz::Europe__Paris),
    zone("EET", "Eastern European Time", 120, Tz::Europe__Bucharest),
    zone("EEST", "Eastern European Summer Time", 180, Tz::Europe__Bucharest),
    zone("MSK", "Moscow Standard Time", 180, Tz::Europe__Moscow),
    zone("IST", "India Standard Time", 330, Tz::Asia__Kolkata),
    zone("ICT", "Indochina Time", 420, Tz::Asia__Bangkok),
    zone("CST", "China Standard Time", 480, Tz::Asia__Shanghai),
    zone("HKT", "Hong Kong Time", 480, Tz::Asia__Hong_Kong),
    zone("SGT", "Singapore Time", 480, Tz::Asia__Singapore),
    zone("JST", "Japan Standard Time", 540, Tz::Asia__Tokyo),
    zone("KST", "Korea Standard Time", 540, Tz::Asia__Seoul),
    zone("AEST", "Australian Eastern Standard Time (New South Wales)", 600, Tz::Australia__Sydney),
    zone("AEDT", "Australian Eastern Daylight Time (New South Wales)", 660, Tz::Australia__Sydney),
    zone("NZST", "New Zealand Standard Time", 720, Tz::Pacific__Auckland),
    zone("NZDT", "New Zealand Daylight Time", 780, Tz::Pacific__Auckland),
];
