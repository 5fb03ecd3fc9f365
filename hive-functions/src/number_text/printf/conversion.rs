//! One value through one specifier.

use std::borrow::Cow;
use std::iter::repeat_n;

use hive_serde::text::{write_double, write_float, written};
use hive_serde::{Error, Result};

use crate::number_text::Digits;
use crate::string::byte_offset;

pub(super) enum Operand<'a> {
    Null,
    Boolean(bool),
    /// The value, and the bits of its type.
    Integer(i64, u32),
    Float(f32),
    Double(f64),
    Text(Cow<'a, str>),
}

impl Operand<'_> {
    fn text(&self) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::Boolean(value) => value.to_string(),
            Self::Integer(value, _) => value.to_string(),
            Self::Float(value) => written(|out| write_float(out, *value)),
            Self::Double(value) => written(|out| write_double(out, *value)),
            Self::Text(text) => text.to_string(),
        }
    }

    fn java_hash(&self) -> u32 {
        let fold = |bits: u64| (bits ^ (bits >> 32)) as u32;
        match self {
            Self::Null => 0,
            Self::Boolean(value) => {
                if *value {
                    1231
                } else {
                    1237
                }
            }
            Self::Integer(value, 64) => fold(*value as u64),
            Self::Integer(value, _) => *value as u32,
            Self::Float(value) => value.to_bits(),
            Self::Double(value) => fold(value.to_bits()),
            Self::Text(text) => {
                text.encode_utf16().fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
            }
        }
    }
}

pub(super) struct Specifier {
    pub flags: String,
    pub width: usize,
    pub precision: Option<usize>,
    pub letter: char,
}

impl Specifier {
    pub fn write(&self, operand: &Operand<'_>, out: &mut String) -> Result<()> {
        let mut text = self.convert(operand).ok_or_else(|| {
            Error::invalid(format!("printf: %{} cannot format the value {}", self.letter, operand.text()))
        })?;
        if self.letter.is_uppercase() {
            text = text.to_uppercase();
        }
        let padding = " ".repeat(self.width.saturating_sub(text.chars().count()));
        out.extend(if self.has('-') { [text, padding] } else { [padding, text] });
        Ok(())
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn convert(&self, operand: &Operand<'_>) -> Option<String> {
        Some(match (self.letter.to_ascii_lowercase(), operand) {
            ('b', _) => self.shortened((!matches!(operand, Operand::Null | Operand::Boolean(false))).to_string()),
            ('s', _) | (_, Operand::Null) => self.shortened(operand.text()),
            ('h', _) => self.shortened(format!("{:x}", operand.java_hash())),
            ('c', Operand::Integer(code, ..64)) => char::from_u32(u32::try_from(*code).ok()?)?.to_string(),
            ('d', Operand::Integer(value, _)) => {
                self.signed(*value < 0, self.fixed(Digits::of_decimal((*value).into(), 0), 0))
            }
            (letter @ ('o' | 'x'), Operand::Integer(value, bits)) => {
                let unsigned = *value as u64 & (u64::MAX >> (64 - bits));
                let (prefix, digits) =
                    if letter == 'o' { ("0", format!("{unsigned:o}")) } else { ("0x", format!("{unsigned:x}")) };
                self.zero_padded(if self.has('#') { prefix } else { "" }, &digits, "")
            }
            (letter, Operand::Float(value)) => self.floating(letter, (*value).into())?,
            (letter, Operand::Double(value)) => self.floating(letter, *value)?,
            _ => return None,
        })
    }

    fn shortened(&self, mut text: String) -> String {
        text.truncate(byte_offset(&text, self.precision.unwrap_or(usize::MAX)));
        text
    }

    fn sign(&self, is_negative: bool) -> (&str, &str) {
        match is_negative {
            true if self.has('(') => ("(", ")"),
            true => ("-", ""),
            false if self.has('+') => ("+", ""),
            false if self.has(' ') => (" ", ""),
            false => ("", ""),
        }
    }

    fn signed(&self, is_negative: bool, size: String) -> String {
        let (before, after) = self.sign(is_negative);
        self.zero_padded(before, &size, after)
    }

    fn zero_padded(&self, before: &str, digits: &str, after: &str) -> String {
        let missing = self.width.saturating_sub(before.len() + digits.len() + after.len());
        [before]
            .into_iter()
            .chain(repeat_n("0", if self.has('0') { missing } else { 0 }))
            .chain([digits, after])
            .collect()
    }

    /// Java rounds the shortest digits half up, not the true value.
    fn floating(&self, letter: char, value: f64) -> Option<String> {
        let (mut number, places) = (Digits::printed(value), self.precision.unwrap_or(6));
        let size = match letter {
            _ if !"efga".contains(letter) => return None,
            _ if value.is_nan() => return Some("NaN".to_owned()),
            _ if value.is_infinite() => {
                let (before, after) = self.sign(value < 0.0);
                return Some([before, "Infinity", after].concat());
            }
            'f' => self.fixed(number, places),
            'e' => self.scientific(number, places),
            'g' => {
                let significant = places.max(1) as i64;
                number.round_half_up(significant);
                match if number.is_zero() { 1 } else { number.point } {
                    point if (-3..=significant).contains(&point) => self.fixed(number, (significant - point) as usize),
                    _ => self.scientific(number, significant as usize - 1),
                }
            }
            _ => hexadecimal(value.abs(), self.precision),
        };
        Some(self.signed(value.is_sign_negative(), size))
    }

    fn fixed(&self, mut number: Digits, places: usize) -> String {
        number.round_half_up(number.point + places as i64);
        written(|out| {
            number.write_whole(1, if self.has(',') { 3 } else { 0 }, out);
            if places > 0 || self.has('#') {
                out.push('.');
            }
            number.write_fraction(places, out);
        })
    }

    fn scientific(&self, mut number: Digits, places: usize) -> String {
        number.round_half_up(places as i64 + 1);
        let exponent = if number.is_zero() { 0 } else { number.point - 1 };
        number.point -= exponent;
        format!("{}e{exponent:+03}", self.fixed(number, places))
    }
}

fn hexadecimal(size: f64, precision: Option<usize>) -> String {
    const FRACTION_DIGITS: usize = 13;
    let places = precision.map(|places| places.max(1));
    let dropped = 4 * FRACTION_DIGITS.saturating_sub(places.unwrap_or(FRACTION_DIGITS));
    let mut bits = size.to_bits();
    if dropped > 0 {
        bits = (bits + (1 << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped << dropped;
    }
    let (lead, exponent) = match (bits >> 52) as i64 {
        0 => (0, if bits == 0 { 0 } else { -1022 }),
        biased => (1, biased - 1023),
    };
    let fraction = format!("{:013x}", bits & ((1 << 52) - 1));
    let fraction = fraction.trim_end_matches('0');
    let zeros = "0".repeat(places.unwrap_or(1).saturating_sub(fraction.len()));
    format!("0x{lead}.{fraction}{zeros}p{exponent}")
}
