//! The SerDe property `timestamp.formats`.

use arrow::array::ArrayRef;

use crate::format::FileSpec;
use crate::java::{DatePattern, Flavor};
use crate::text::{CellParser, parse_decimal, parse_timestamp, parse_timestamp_tz};
use crate::{HiveType, Result, Zone};

const NANOS_PER_MILLI: i128 = 1_000_000;

/// Reads timestamps by a table's own patterns, and then by the usual rule.
#[derive(Default)]
pub(super) struct TimestampFormats {
    millis: bool,
    patterns: Vec<DatePattern>,
    pub zone: Zone,
}

impl TimestampFormats {
    pub fn of(spec: &FileSpec) -> Result<Self> {
        let mut formats = Self::in_zone(spec.time_zone);
        for format in spec.property("timestamp.formats").map(split_list).unwrap_or_default() {
            let pattern = match format.as_str() {
                "millis" => {
                    formats.millis = true;
                    continue;
                }
                "iso8601" => "uuuu-MM-dd'T'HH:mm:ss[.[SSSSSSSSS][SSSSSS][SSS][SS][S]]XXX",
                "rfc1123" => "[EEE, ]d MMM uuuu HH:mm[:ss] z",
                pattern => pattern,
            };
            formats.patterns.push(DatePattern::new(pattern, Flavor::DateTime)?);
        }
        Ok(formats)
    }

    pub fn in_zone(zone: Zone) -> Self {
        Self { zone, ..Self::default() }
    }

    /// Reads a column of any primitive type.
    pub fn parse(&self, parser: CellParser, ty: &HiveType) -> Result<ArrayRef> {
        match ty {
            HiveType::Timestamp => Ok(parser.wide(ty, |text| self.timestamp(text))),
            HiveType::TimestampLocalTz => Ok(parser.wide(ty, |text| self.instant(text))),
            _ => parser.parse(ty, self.zone),
        }
    }

    fn by_pattern(&self, text: &[u8], zone: Zone) -> Option<i128> {
        let (local, named) =
            self.patterns.iter().find_map(|pattern| pattern.parse_local(str::from_utf8(text).ok()?))?;
        Some(named.unwrap_or(zone).to_instant(local))
    }

    /// Like Hive, keeps only milliseconds of what a pattern reads, and moves a time with a zone to UTC.
    pub fn timestamp(&self, text: &[u8]) -> Option<i128> {
        let millis =
            self.millis.then(|| parse_decimal(text, 24, 6)).flatten().map(|nanos| nanos - nanos % NANOS_PER_MILLI);
        let patterned = || self.by_pattern(text, Zone::UTC).map(|nanos| nanos - nanos.rem_euclid(NANOS_PER_MILLI));
        millis.or_else(patterned).or_else(|| parse_date_and_time(text))
    }

    fn instant(&self, text: &[u8]) -> Option<i128> {
        self.by_pattern(text, self.zone).or_else(|| parse_timestamp_tz(text, self.zone))
    }
}

/// In a file, a date alone is no timestamp.
pub(super) fn parse_date_and_time(text: &[u8]) -> Option<i128> {
    parse_timestamp(text).filter(|_| text.contains(&b':'))
}

/// Splits at commas that no backslash escapes.
fn split_list(list: &str) -> Vec<String> {
    let (mut items, mut item, mut letters) = (Vec::new(), String::new(), list.chars());
    while let Some(letter) = letters.next() {
        match letter {
            ',' => items.push(std::mem::take(&mut item)),
            '\\' => item.extend(letters.next()),
            _ => item.push(letter),
        }
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    items
}
