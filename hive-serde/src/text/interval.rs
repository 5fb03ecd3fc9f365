//! Intervals of months (`y-m`) and of nanoseconds (`d h:m:s.n`).

use super::{Out, Scanner, split_sign, write_int, write_padded};
use crate::time::{SECONDS_PER_DAY, join_second, split_second};

fn part(scanner: &mut Scanner, most: i32) -> Option<i64> {
    scanner.number(1, usize::MAX).filter(|number| *number <= most.into())
}

pub fn parse_year_month(text: &[u8]) -> Option<i32> {
    let (negative, text) = split_sign(text);
    let mut scanner = Scanner(text);
    let years = part(&mut scanner, i32::MAX)?;
    scanner.expect(b'-')?;
    let months = years * 12 + part(&mut scanner, 11)?;
    i32::try_from(if negative { -months } else { months }).ok().filter(|_| scanner.is_done())
}

pub fn parse_day_time(text: &[u8]) -> Option<i128> {
    let (negative, text) = split_sign(text);
    let mut scanner = Scanner(text);
    let mut seconds = part(&mut scanner, i32::MAX)? * SECONDS_PER_DAY;
    for (mark, most, unit) in [(b' ', 23, 3600), (b':', 59, 60), (b':', i32::MAX, 1)] {
        scanner.expect(mark)?;
        seconds += part(&mut scanner, most)? * unit;
    }
    let nanos = join_second(seconds, if scanner.eat(b'.') { scanner.nanos(1, usize::MAX)? } else { 0 });
    scanner.is_done().then_some(if negative { -nanos } else { nanos })
}

pub fn write_year_month(out: &mut impl Out, months: i32) {
    if months < 0 {
        out.put_ascii(b"-");
    }
    write_int(out, months.unsigned_abs() / 12);
    out.put_ascii(b"-");
    write_int(out, months.unsigned_abs() % 12);
}

pub fn write_day_time(out: &mut impl Out, nanos: i128) {
    if nanos < 0 {
        out.put_ascii(b"-");
    }
    let (seconds, nanos) = split_second(nanos.saturating_abs());
    let seconds = seconds.unsigned_abs();
    write_int(out, seconds / 86_400);
    let parts = [
        (b" ", seconds / 3600 % 24, 2),
        (b":", seconds / 60 % 60, 2),
        (b":", seconds % 60, 2),
        (b".", nanos.into(), 9),
    ];
    for (mark, number, width) in parts {
        out.put_ascii(mark);
        write_padded(out, number, width);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::written;

    #[test]
    fn intervals_carry_one_sign() {
        assert_eq!(written(|out| write_year_month(out, parse_year_month(b"-1-02").unwrap())), "-1-2");
        assert_eq!(
            written(|out| write_day_time(out, parse_day_time(b"-0 1:2:63.5").unwrap())),
            "-0 01:03:03.500000000"
        );
        assert_eq!((parse_year_month(b"1-12"), parse_day_time(b"1 24:00:00")), (None, None));
    }
}
