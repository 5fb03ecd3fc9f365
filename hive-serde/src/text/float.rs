//! Floating-point numbers as Java 8 reads and prints them.
//!
//! Java prints the shortest digits that identify a number, with two exceptions that show in results.
//! A whole number below 2^63 keeps its exact digits, less a few that are surely noise: the float
//! 123456792 prints as `1.23456792E8`. And it takes a narrower view of which digits identify a power
//! of two or a very large number: 2e23 prints as `1.9999999999999998E23`.

use std::str::FromStr;

use num_bigint::BigUint;

use super::{Out, split_sign, trim, write_int, write_zeros};

/// Takes spaces around the number, a suffix `d` or `f`, `NaN`, `Infinity` and hexadecimal numbers.
#[inline]
pub fn parse_double(text: &[u8]) -> Option<f64> {
    parse(text, |number| number)
}

#[inline]
pub fn parse_float(text: &[u8]) -> Option<f32> {
    parse(text, |number| number as f32)
}

#[inline]
fn parse<T: FromStr + lexical_core::FromLexical>(text: &[u8], narrow: fn(f64) -> T) -> Option<T> {
    if text.last()?.is_ascii_digit()
        && let Ok(number) = lexical_core::parse(text)
    {
        return Some(number);
    }
    let text = trim(text);
    let (negative, unsigned) = split_sign(text);
    let signed = |size: f64| narrow(if negative { -size } else { size });
    let suffix = usize::from(matches!(unsigned.last()?, b'd' | b'D' | b'f' | b'F'));
    match &unsigned[..unsigned.len() - suffix] {
        b"NaN" if suffix == 0 => Some(narrow(f64::NAN)),
        b"Infinity" if suffix == 0 => Some(signed(f64::INFINITY)),
        [b'0', b'x' | b'X', hexadecimal @ ..] => parse_hexadecimal(hexadecimal).map(signed),
        [b'0'..=b'9' | b'.', ..] => str::from_utf8(&text[..text.len() - suffix]).ok()?.parse().ok(),
        _ => None,
    }
}

fn parse_hexadecimal(text: &[u8]) -> Option<f64> {
    let (digits, exponent) = str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let size = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::try_from(fraction.len().min(1 << 16)).ok()?;
    Some(size as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

pub fn write_double(out: &mut impl Out, number: f64) {
    write(out, number, f64::MANTISSA_DIGITS, f64::MIN_EXP, number.abs());
}

pub fn write_float(out: &mut impl Out, number: f32) {
    write(out, number.into(), f32::MANTISSA_DIGITS, f32::MIN_EXP, number.abs());
}

fn write(out: &mut impl Out, number: f64, precision: u32, min_exponent: i32, exact_size: impl ryu::Float) {
    if number.is_nan() {
        return out.put_ascii(b"NaN");
    }
    if number.is_sign_negative() {
        out.put_ascii(b"-");
    }
    let size = number.abs();
    if size == 0.0 || size.is_infinite() {
        return out.put_ascii(if size == 0.0 { b"0.0" } else { b"Infinity" });
    }
    let exponent = (size.to_bits() >> 52) as i32 - 1023;
    let is_power_of_two = size.to_bits() << 12 == 0;
    let (digits, last_place) = if exponent < 63 && size.fract() == 0.0 {
        whole_digits(size as u64, exponent - precision as i32 - 1)
    } else if exponent >= 63 || exponent < min_exponent || (is_power_of_two && exponent < -10) {
        narrow_digits(size, (exponent + 1).max(min_exponent) - precision as i32)
    } else {
        let mut buffer = ryu::Buffer::new();
        let shortest = buffer.format_finite(exact_size);
        if (1e-3..1e7).contains(&size) {
            return out.put_ascii(shortest.as_bytes());
        }
        digits_of(shortest)
    };
    lay_out(out, digits, last_place);
}

/// Digits, and the power of ten of the last one.
type Digits = (u64, i32);

fn whole_digits(size: u64, noise_bits: i32) -> Digits {
    let dropped = (1u64 << noise_bits.max(0)).ilog10();
    let unit = 10u64.pow(dropped);
    ((size + unit / 2) / unit, dropped as i32)
}

fn digits_of(shortest: &str) -> Digits {
    let (digits, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
    let fraction = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let digits = digits.bytes().filter(u8::is_ascii_digit).fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
    (digits, exponent.parse::<i32>().unwrap_or_default() - fraction as i32)
}

/// Generates digits until what remains is within half a step, where a step is `2^step_exponent`.
fn narrow_digits(size: f64, step_exponent: i32) -> Digits {
    let steps = (size * 2f64.powi(-step_exponent / 2) * 2f64.powi(-step_exponent + step_exponent / 2)) as u64;
    let mut place = size.log10().floor() as i32;
    let scaled = |count: u64, twos: i32, tens: i32| {
        (BigUint::from(count) << twos.max(0)) * BigUint::from(10u8).pow(tens.max(0) as u32)
    };
    let mut rest = scaled(4 * steps, step_exponent, -place);
    let mut margin = scaled(if steps.is_power_of_two() { 1 } else { 2 }, step_exponent, -place);
    let unit = scaled(4, -step_exponent, place);
    // Very large and very small numbers are written with an exponent, and then with at least two digits.
    let mut digits = 0;
    for count in 1.. {
        digits = digits * 10 + u64::try_from(&rest / &unit).unwrap_or_default();
        rest %= &unit;
        let (down, up) = (rest < margin, &rest + &margin > unit);
        if count > 1 && (down || up) {
            let twice = rest * 2u8;
            digits += u64::from(up && (!down || twice > unit || (twice == unit && digits % 2 == 1)));
            break;
        }
        (rest, margin, place) = (rest * 10u8, margin * 10u8, place - 1);
    }
    (digits, place)
}

fn lay_out(out: &mut impl Out, digits: u64, last_place: i32) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits);
    let exponent = last_place + digits.len() as i32 - 1;
    let digits = digits.trim_end_matches('0').as_bytes();
    if (-3..0).contains(&exponent) {
        out.put_ascii(&b"0.00"[..(1 - exponent) as usize]);
        return out.put_ascii(digits);
    }
    let plain = (0..7).contains(&exponent);
    let before_point = if plain { exponent as usize + 1 } else { 1 };
    let (whole, fraction) = digits.split_at(before_point.min(digits.len()));
    out.put_ascii(whole);
    write_zeros(out, before_point - whole.len());
    out.put_ascii(b".");
    out.put_ascii(if fraction.is_empty() { b"0" } else { fraction });
    if !plain {
        out.put_ascii(b"E");
        write_int(out, exponent);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::written;

    #[test]
    fn doubles_print_as_in_java_8() {
        for text in [
            "0.0",
            "-0.0",
            "100.0",
            "0.001",
            "1.0E-4",
            "9999999.5",
            "1.0E7",
            "1.23456785E7",
            "NaN",
            "-Infinity",
            "4.9E-324",
            "1.7976931348623157E308",
            "1.9999999999999998E23",
            "4.6116860184273879E18",
            "9.223372036854776E18",
            "5.6843418860808015E-14",
            "1.0E100",
        ] {
            assert_eq!(written(|out| write_double(out, parse_double(text.as_bytes()).unwrap())), text);
        }
    }

    #[test]
    fn floats_print_as_in_java_8() {
        for text in ["0.1", "1.23456792E8", "2.14748365E9", "1.4E-45", "3.4028235E38", "1.0E10"] {
            assert_eq!(written(|out| write_float(out, parse_float(text.as_bytes()).unwrap())), text);
        }
    }

    #[test]
    fn java_spellings_are_read() {
        let parse = |text: &str| parse_double(text.as_bytes());
        assert_eq!([" 1.5\t", "+1.5f", "15e-1D", "0x1.8p0"].map(parse), [Some(1.5); 4]);
        assert_eq!(["", "nan", "inf", "1e", "d", "1_0", "."].map(parse), [None; 7]);
    }
}
