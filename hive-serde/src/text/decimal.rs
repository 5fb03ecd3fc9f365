//! Decimals, held as unscaled integers. They round half away from zero, and are NULL when too large.

use super::{Out, Scanner, split_sign, trim_spaces, write_zeros};

pub const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Converts an unscaled value from the scale `from`, which may be negative, to `DECIMAL(precision, scale)`.
#[inline]
pub fn rescale(value: i128, from: i32, precision: u8, scale: u8) -> Option<i128> {
    let shift = i64::from(scale) - i64::from(from);
    let value = match POWERS_OF_TEN.get(shift.unsigned_abs() as usize) {
        _ if shift == 0 || value == 0 => value,
        power if shift > 0 => value.checked_mul(*power?)?,
        Some(power) => value / power + value.signum() * i128::from((value % power).abs() >= power / 2),
        None => 0,
    };
    (value.unsigned_abs() < *POWERS_OF_TEN.get(usize::from(precision))? as u128).then_some(value)
}

/// Drops the zeros at the end of the fraction. Hive hashes and stores decimals in this form.
pub fn normalize(mut value: i128, mut scale: u8) -> (i128, u8) {
    while scale > 0 && value % 10 == 0 {
        (value, scale) = (value / 10, scale - 1);
    }
    (value, scale)
}

/// Takes spaces around a sign, digits with or without a point, and an exponent of at most two digits.
#[inline]
pub fn parse_decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let (negative, text) = split_sign(trim_spaces(text));
    let size = parse_short(text, precision, scale).or_else(|| parse_long(text, precision, scale))?;
    Some(if negative { -size } else { size })
}

/// The usual field: no exponent, and few enough digits for 64 bits.
#[inline]
fn parse_short(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    if text.len() > 18 || !text.last()?.is_ascii_digit() {
        return None;
    }
    let (mut size, mut point) = (0u64, None);
    for (place, byte) in text.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => size = size * 10 + u64::from(digit),
            _ if *byte == b'.' && point.is_none() => point = Some(place),
            _ => return None,
        }
    }
    rescale(size.into(), point.map_or(0, |point| text.len() - point - 1) as i32, precision, scale)
}

fn parse_long(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let mut scanner = Scanner(text);
    let whole = scanner.digits(usize::MAX);
    let fraction = if scanner.eat(b'.') { scanner.digits(usize::MAX) } else { &[] };
    let exponent = if scanner.eat(b'e') || scanner.eat(b'E') { parse_exponent(&mut scanner)? } else { 0 };
    if !scanner.is_done() || whole.len() + fraction.len() == 0 {
        return None;
    }
    let mut digits = whole.iter().chain(fraction).map(|digit| i128::from(digit - b'0')).chain(std::iter::repeat(0));
    let Ok(kept) = usize::try_from(whole.len() as i64 + exponent + i64::from(scale)) else { return Some(0) };
    let size = digits.by_ref().take(kept).try_fold(0i128, |size, digit| size.checked_mul(10)?.checked_add(digit))?;
    rescale(size.checked_add(i128::from(digits.next()? >= 5))?, scale.into(), precision, scale)
}

fn parse_exponent(scanner: &mut Scanner) -> Option<i64> {
    let negative;
    (negative, scanner.0) = split_sign(scanner.0);
    let size = scanner.number(1, usize::MAX).filter(|size| *size < 100)?;
    Some(if negative { -size } else { size })
}

/// Writes all `scale` digits after the point.
pub fn write_decimal(out: &mut impl Out, value: i128, scale: u8) {
    write_digits(out, value, scale, false);
}

/// Writes no zeros at the end of the fraction, as inside nested values.
pub fn write_decimal_trimmed(out: &mut impl Out, value: i128, scale: u8) {
    write_digits(out, value, scale, true);
}

fn write_digits(out: &mut impl Out, value: i128, scale: u8, trimmed: bool) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(value.unsigned_abs()) {
        Ok(size) => buffer.format(size),
        Err(_) => buffer.format(value.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
    if value < 0 {
        out.put_ascii(b"-");
    }
    out.put_ascii(if whole.is_empty() { b"0" } else { whole.as_bytes() });
    let shown = if trimmed { fraction.trim_end_matches('0') } else { fraction };
    if !shown.is_empty() {
        out.put_ascii(b".");
        write_zeros(out, usize::from(scale) - fraction.len());
        out.put_ascii(shown.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::written;

    #[test]
    fn decimals_round_half_up_and_must_fit() {
        let parse = |text: &str| parse_decimal(text.as_bytes(), 5, 2);
        assert_eq!(
            ["1.005", "-1.005", ".5", "7.", "1e2", "5E-3", "1e-99"].map(parse),
            [101, -101, 50, 700, 10_000, 1, 0].map(Some)
        );
        assert_eq!(parse("0.00499999999999999999999999"), Some(0));
        assert_eq!(["999.995", "", ".", "-", "1e", "1e100", "1,5", "1 1"].map(parse), [None; 8]);
        assert_eq!(parse_decimal("9".repeat(38).as_bytes(), 38, 0), Some(POWERS_OF_TEN[38] - 1));
    }

    #[test]
    fn decimals_print_padded_or_trimmed() {
        let both =
            |value| (written(|out| write_decimal(out, value, 3)), written(|out| write_decimal_trimmed(out, value, 3)));
        assert_eq!(both(-50), ("-0.050".into(), "-0.05".into()));
        assert_eq!(both(0), ("0.000".into(), "0".into()));
        assert_eq!(both(10_000), ("10.000".into(), "10".into()));
    }
}
