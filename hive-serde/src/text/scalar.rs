//! Integers, booleans and text of limited length.

use super::{Out, split_sign, trim_spaces};
use crate::HiveType;

/// Drops a fraction, and refuses spaces, exponents and numbers out of range.
#[inline]
pub fn parse_int<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    let (negative, digits) = split_sign(text);
    if digits.is_empty() || digits == b"." {
        return None;
    }
    let mut size = 0u64;
    for (place, byte) in digits.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => size = size.checked_mul(10)?.checked_add(digit.into())?,
            _ if *byte == b'.' && digits[place + 1..].iter().all(u8::is_ascii_digit) => break,
            _ => return None,
        }
    }
    let number = if negative { 0i64.checked_sub_unsigned(size)? } else { i64::try_from(size).ok()? };
    T::try_from(number).ok()
}

/// As [`parse_int`], with spaces allowed around the number.
pub fn cast_int<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    parse_int(trim_spaces(text))
}

pub fn write_int(out: &mut impl Out, number: impl itoa::Integer) {
    out.put_ascii(itoa::Buffer::new().format(number).as_bytes());
}

/// Only `true` and `false`, in any case.
pub fn parse_boolean(text: &[u8]) -> Option<bool> {
    let is = |word: &[u8]| text.eq_ignore_ascii_case(word);
    if is(b"true") { Some(true) } else { is(b"false").then_some(false) }
}

/// All text is true but for a few words.
pub fn cast_boolean(text: &[u8]) -> bool {
    !["", "false", "off", "no", "0"].iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn truncate_chars(text: &str, length: u32) -> &str {
    if text.len() <= length as usize {
        return text;
    }
    text.char_indices().nth(length as usize).map_or(text, |(end, _)| &text[..end])
}

/// The value that a STRING, VARCHAR or CHAR carries for `text`.
#[inline]
pub fn fit_text<'a>(text: &'a str, ty: &HiveType) -> &'a str {
    match ty {
        HiveType::Varchar(length) => truncate_chars(text, *length),
        HiveType::Char(length) => truncate_chars(text, *length).trim_end_matches(' '),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_drop_fractions_and_refuse_the_rest() {
        let parse = |text: &str| parse_int::<i8>(text.as_bytes());
        assert_eq!(["-128", "+007", "1.9", "5.", ".5"].map(parse), [-128, 7, 1, 5, 0].map(Some));
        assert_eq!(["128", "", "-", ".", " 1", "1e2", "1.2.3"].map(parse), [None; 7]);
        assert_eq!(parse_int(b"-9223372036854775808"), Some(i64::MIN));
        assert_eq!(parse_int::<i64>(b"9223372036854775808"), None);
        assert_eq!(cast_int(b" 12 "), Some(12));
    }

    #[test]
    fn lengths_count_characters() {
        assert_eq!(fit_text("né à Paris", &HiveType::Varchar(3)), "né ");
        assert_eq!(fit_text("né à Paris", &HiveType::Char(3)), "né");
    }
}
