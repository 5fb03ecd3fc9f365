//! Dates (days from 1970-01-01) and timestamps (nanoseconds).

use super::{Out, Scanner, trim, write_padded};
use crate::time::{Civil, NANOS_PER_DAY, Zone, checked_days, civil_from_days, join_second};

const YEARS_OF_FOUR_DIGITS: std::ops::RangeInclusive<i64> = -4_371_587..=2_932_896;

/// Takes `y-m-d`, and ignores what follows unless it is a digit.
#[inline]
pub fn parse_date(text: &[u8]) -> Option<i32> {
    if let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text {
        let digits = [y0, y1, y2, y3, m0, m1, d0, d1].map(|byte| u32::from(byte.wrapping_sub(b'0')));
        if digits.iter().all(|digit| *digit < 10) {
            let pair = |at: usize| digits[at] * 10 + digits[at + 1];
            return checked_days((pair(0) * 100 + pair(2)).into(), pair(4), pair(6)).map(|days| days as i32);
        }
    }
    // The shortest field that Hive looks at is as long as `2020-1-1`.
    cast_date(text).filter(|_| text.len() >= 8)
}

pub fn cast_date(text: &[u8]) -> Option<i32> {
    let mut scanner = Scanner(trim(text));
    let days = date(&mut scanner, 1)?;
    (YEARS_OF_FOUR_DIGITS.contains(&days) && scanner.digits(1).is_empty()).then_some(days as i32)
}

/// Takes `y-m-d`, `y-m-d h:m:s` with up to nine more digits, or ISO 8601 without a zone.
pub fn parse_timestamp(text: &[u8]) -> Option<i128> {
    local_timestamp(trim(text), 9).filter(|_| text.len() >= 8)
}

/// As [`parse_timestamp`], but drops digits past the ninth, and a zone. Other text after a date gives its midnight.
pub fn cast_timestamp(text: &[u8]) -> Option<i128> {
    let text = trim(text);
    local_timestamp(text, usize::MAX)
        .or_else(|| Some(zoned_timestamp(text)?.0))
        .or_else(|| Some(i128::from(cast_date(text)?) * NANOS_PER_DAY))
}

/// Gives the instant. A time that names no zone is in `zone`.
pub fn parse_timestamp_tz(text: &[u8], zone: Zone) -> Option<i128> {
    let (local, named) = zoned_timestamp(trim(text))?;
    Some(named.unwrap_or(zone).to_instant(local))
}

fn date(scanner: &mut Scanner, least: usize) -> Option<i64> {
    let sign = if scanner.eat(b'-') { -1 } else { 1 };
    let year = sign * scanner.number(least * least, 10)?;
    scanner.expect(b'-')?;
    let month = scanner.number(least, 2)?;
    scanner.expect(b'-')?;
    checked_days(year, month as u32, scanner.number(least, 2)? as u32)
}

/// Each part has at least `least` digits. ISO 8601 may leave the seconds out.
fn time(scanner: &mut Scanner, least: usize, iso: bool, most_fraction: usize) -> Option<i128> {
    let hour = scanner.number(least, 2)?;
    scanner.expect(b':')?;
    let minute = scanner.number(least, 2)?;
    let (second, nanos) = match scanner.eat(b':') {
        true => {
            let second = scanner.number(least, 2)?;
            (second, if scanner.eat(b'.') { scanner.nanos(usize::from(!iso), most_fraction)? } else { 0 })
        }
        false => iso.then_some((0, 0))?,
    };
    (hour < 24 && minute < 60 && second < 60).then(|| join_second(hour * 3600 + minute * 60 + second, nanos))
}

fn local_timestamp(text: &[u8], most_fraction: usize) -> Option<i128> {
    let mut scanner = Scanner(text);
    let days = date(&mut scanner, 1)?;
    let clock = if scanner.is_done() {
        0
    } else if scanner.eat(b' ') {
        time(&mut scanner, 1, false, most_fraction)?
    } else if scanner.eat(b'T') || scanner.eat(b't') {
        date(&mut Scanner(text), 2)?;
        time(&mut scanner, 2, true, most_fraction)?
    } else {
        return None;
    };
    scanner.is_done().then(|| i128::from(days) * NANOS_PER_DAY + clock)
}

fn zoned_timestamp(text: &[u8]) -> Option<(i128, Option<Zone>)> {
    let mut scanner = Scanner(text);
    let mut local = i128::from(date(&mut scanner, 2)?) * NANOS_PER_DAY;
    if let [b' ', b'0'..=b'9', ..] = scanner.0 {
        scanner.0 = &scanner.0[1..];
        local += time(&mut scanner, 2, false, usize::MAX)?;
    }
    scanner.eat(b' ');
    let id = str::from_utf8(scanner.0).ok()?;
    match if id.is_empty() { None } else { Some(Zone::parse(id)?) } {
        Some(Zone::Fixed(..)) if id.contains(['+', '-']) && !id.contains(':') => None,
        zone => Some((local, zone)),
    }
}

pub fn write_date(out: &mut impl Out, days: i32) {
    let (year, month, day) = civil_from_days(days.into());
    write_civil_date(out, year, month, day);
}

/// Writes as many digits of the fraction as it needs.
pub fn write_timestamp(out: &mut impl Out, nanos: i128) {
    write_civil(out, Civil::from_nanos(nanos), false);
}

/// Such as `2024-01-31 08:00:00.0 Europe/Paris`.
pub fn write_timestamp_tz(out: &mut impl Out, instant: i128, zone: Zone) {
    write_civil(out, Civil::from_nanos(zone.to_local(instant)), true);
    out.put_ascii(b" ");
    out.put_ascii(zone.to_string().as_bytes());
}

fn two_digits(mark: u8, number: u32) -> [u8; 3] {
    [mark, b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

fn write_civil_date(out: &mut impl Out, year: i64, month: u32, day: u32) {
    if !(0..=9999).contains(&year) {
        out.put_ascii(if year < 0 { b"-" } else { b"+" });
    }
    write_padded(out, year.unsigned_abs(), 4);
    out.put_ascii([two_digits(b'-', month), two_digits(b'-', day)].as_flattened());
}

fn write_civil(out: &mut impl Out, time: Civil, always_fraction: bool) {
    write_civil_date(out, time.year, time.month, time.day);
    out.put_ascii(
        [two_digits(b' ', time.hour), two_digits(b':', time.minute), two_digits(b':', time.second)].as_flattened(),
    );
    if time.nano != 0 || always_fraction {
        let (mut fraction, mut width) = (time.nano, 9);
        while fraction % 10 == 0 && width > 1 {
            (fraction, width) = (fraction / 10, width - 1);
        }
        out.put_ascii(b".");
        write_padded(out, fraction.into(), width);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::written;

    #[test]
    fn dates_must_exist_and_may_be_followed_by_a_time() {
        let parse = |text: &str| parse_date(text.as_bytes());
        assert_eq!(["1970-01-02", "1970-1-2", " 1970-01-02 10:00", "1970-01-02T10"].map(parse), [Some(1); 4]);
        assert_eq!(["2023-02-29", "2023-13-01", "1970/01/02", "19700102", ""].map(parse), [None; 5]);
    }

    #[test]
    fn timestamps_round_trip_over_the_whole_range() {
        for text in ["0001-01-01 00:00:00", "1969-12-31 23:59:59.05", "9999-12-31 23:59:59.999999999"] {
            assert_eq!(written(|out| write_timestamp(out, parse_timestamp(text.as_bytes()).unwrap())), text);
        }
    }

    #[test]
    fn a_cast_drops_what_a_file_may_not_have() {
        for text in [&b"1970-01-01 00:00:00.0000000019"[..], b"1970-01-01 00:00:00.000000001 Asia/Tokyo"] {
            assert_eq!((cast_timestamp(text), parse_timestamp(text)), (Some(1), None));
        }
    }

    #[test]
    fn zoned_timestamps_are_instants() {
        let zone = Zone::parse("Europe/Paris").unwrap();
        let instant = parse_timestamp_tz(b"2024-07-01 00:00:00 GMT-1:00", zone).unwrap();
        assert_eq!(written(|out| write_timestamp_tz(out, instant, zone)), "2024-07-01 03:00:00.0 Europe/Paris");
    }
}
