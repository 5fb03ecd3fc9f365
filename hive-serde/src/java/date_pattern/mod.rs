//! Java's date patterns, such as `dd/MMM/yyyy:HH:mm:ss Z`, in the locale of the United States.
//!
//! A pattern is compiled to a list of items. Reading has two steps, as in Java: the items collect
//! the values of fields, and then the fields are resolved into a date and a time.

mod compile;
mod fields;
mod format;
mod names;
mod parse;
mod resolve;

use fields::Field;

use crate::time::{NANOS_PER_DAY, Zone};
use crate::{Error, Result};

/// The Java class whose rules apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flavor {
    /// `DateTimeFormatter`, Hive 4's default.
    DateTime,
    /// `SimpleDateFormat`: it reads leniently, keeps milliseconds, and uses the Julian calendar before 1582.
    Simple,
}

/// What [`Flavor::DateTime`] makes of a field that is out of range, such as February 30.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum ResolverStyle {
    /// Refuses it.
    Strict,
    /// Takes the month's last day.
    #[default]
    Smart,
    /// Runs on into March.
    Lenient,
}

#[derive(Debug, Clone)]
pub struct DatePattern {
    items: Vec<Item>,
    flavor: Flavor,
}

#[derive(Debug, Clone, PartialEq)]
enum Item {
    Literal(char),
    Number(Number),
    /// A field, and the names of its values from the first on.
    Name(Field, names::Width),
    /// So many digits of the fraction of a second.
    Fraction(usize),
    Offset(OffsetStyle),
    ZoneId,
    ZoneName(names::Width),
    Optional(Vec<Item>),
    Padded(usize, Box<Item>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Number {
    field: Field,
    /// The least and the most digits.
    width: (usize, usize),
    /// Only the last two digits of a year are shown.
    reduced: bool,
    /// A number wider than the least width has a plus sign.
    signed_when_wide: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct OffsetStyle {
    prefix: &'static str,
    /// What stands for no offset, if not the digits.
    zero: Option<&'static str>,
    hour_digits: usize,
    colon: bool,
    /// How many of hours, minutes and seconds are always shown, and how many at most.
    parts: (usize, usize),
}

impl DatePattern {
    pub fn new(pattern: &str, flavor: Flavor) -> Result<Self> {
        let invalid = |reason| Error::invalid(format!("'{pattern}' is not a date pattern: {reason}"));
        Ok(Self { items: compile::compile(pattern, flavor).map_err(invalid)?, flavor })
    }

    /// Appends an instant, given in nanoseconds, as it looks in `zone`.
    pub fn format(&self, out: &mut String, instant: i128, zone: Zone) {
        format::Formatter::new(instant, zone, self.flavor).write_all(out, &self.items);
    }

    /// Appends a time without a zone, on the proleptic Gregorian calendar whatever the flavor.
    pub fn format_proleptic(&self, out: &mut String, time: i128) {
        format::Formatter::new(time, Zone::UTC, Flavor::DateTime).write_all(out, &self.items);
    }

    /// Reads an instant as `unix_timestamp` does. Letters may be in any case, a time that names no
    /// zone is in `zone`, and a date without a whole time stands for its midnight there.
    pub fn parse_instant(&self, text: &str, zone: Zone, style: ResolverStyle) -> Option<i128> {
        let parsed = parse::parse(self, text)?;
        if self.flavor == Flavor::Simple {
            return Some(parsed.zone.unwrap_or(zone).to_instant(resolve::on_calendar(&parsed)?));
        }
        let resolved = resolve::resolve(&parsed, style)?;
        let midnight = i128::from(resolved.days?) * NANOS_PER_DAY;
        Some(match resolved.clock {
            Some(clock) => parsed.zone.unwrap_or(zone).to_instant(midnight + clock),
            None => zone.to_instant(midnight),
        })
    }

    /// Reads a field as `timestamp.formats` does. What the pattern lacks is taken from 1970-01-01 00:00:00.
    /// Gives the time on the clock, and the zone if the text names one.
    pub fn parse_local(&self, text: &str) -> Option<(i128, Option<Zone>)> {
        let parsed = parse::parse(self, text)?;
        let resolved = resolve::resolve(&parsed, ResolverStyle::Smart)?;
        let days = resolved.days.or_else(|| resolve::partial_date(&parsed))?;
        Some((i128::from(days) * NANOS_PER_DAY + resolved.clock.unwrap_or(0), parsed.zone))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::{parse_timestamp, write_timestamp, written};

    fn format(pattern: &str, flavor: Flavor) -> String {
        let instant = parse_timestamp(b"2024-12-30 23:05:09.012345678").unwrap();
        written(|out| {
            DatePattern::new(pattern, flavor).unwrap().format(out, instant, Zone::parse("America/Los_Angeles").unwrap())
        })
    }

    fn parse(pattern: &str, flavor: Flavor, text: &str) -> String {
        let instant = DatePattern::new(pattern, flavor).unwrap().parse_instant(text, Zone::UTC, ResolverStyle::Smart);
        instant.map_or("NULL".into(), |instant| written(|out| write_timestamp(out, instant)))
    }

    #[test]
    fn the_two_flavors_print_some_letters_differently() {
        assert_eq!(format("u S YYYY-ww EEEE h a z XXX", Flavor::DateTime), "2024 0 2025-01 Monday 3 PM PST -08:00");
        assert_eq!(format("u S YYYY-ww EEEE h a z XXX", Flavor::Simple), "1 12 2025-01 Monday 3 PM PST -08:00");
        assert_eq!(format("QQQ 'o''clock' [ppH] VV O", Flavor::DateTime), "Q4 o'clock 15 America/Los_Angeles GMT-8");
    }

    #[test]
    fn date_time_formatter_reads_strictly() {
        for (pattern, text, expected) in [
            ("yyyyMMddHHmm", "202401311205", "2024-01-31 12:05:00"),
            ("dd/MMM/yyyy:HH:mm:ss Z", "10/oct/2000:13:55:36 -0700", "2000-10-10 20:55:36"),
            ("yyyy-MM-dd", "2023-02-30", "2023-02-28 00:00:00"),
            ("yy-MM-dd hh:mm", "99-01-02 03:04", "2099-01-02 00:00:00"),
            ("yyyy-MM-dd", "2023-2-3", "NULL"),
            ("yyyy-MM-dd", "2023-02-03 04:05", "NULL"),
            ("yyyy-MM", "2023-02", "NULL"),
            ("E yyyy-MM-dd", "Tue 2024-12-30", "NULL"),
        ] {
            assert_eq!(parse(pattern, Flavor::DateTime, text), expected, "{pattern}");
        }
    }

    #[test]
    fn simple_date_format_reads_leniently() {
        for (pattern, text, expected) in [
            ("yyyy-MM-dd", "2023-2-30 and more", "2023-03-02 00:00:00"),
            ("yyyy-MM-dd", "1582-10-04", "1582-10-14 00:00:00"),
            ("yyyyMM", "202313", "2024-01-01 00:00:00"),
            ("MMM d h a z", "July 4 1 pm PDT", "1970-07-04 20:00:00"),
        ] {
            assert_eq!(parse(pattern, Flavor::Simple, text), expected, "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2048))]

        #[test]
        fn no_pattern_or_text_panics(pattern in r"[yuYMdDwEeHhmsSnAaGzZXOp'\[\] -]{0,8}", text in "[0-9é +:-]{0,24}", instant: i64) {
            for pattern in [Flavor::DateTime, Flavor::Simple].iter().flat_map(|flavor| DatePattern::new(&pattern, *flavor)) {
                let own = written(|out| pattern.format(out, i128::from(instant) << 10, Zone::UTC));
                for text in [&own, &text] {
                    let instant = pattern.parse_instant(text, Zone::UTC, ResolverStyle::Lenient);
                    prop_assert!(instant.is_none_or(|instant| instant.abs() < 10i128.pow(30)));
                }
            }
        }
    }
}
