//! Masking of sensitive values. A type that cannot be masked gives NULL.

use std::ops::Range;

use arrow::datatypes::{Int8Type, Int16Type, Int32Type};
use hive_serde::text::fit_text;
use hive_serde::time::{checked_days, civil_from_days};
use hive_serde::types::{MAX_CHAR_LENGTH, MAX_VARCHAR_LENGTH};
use hive_serde::{HiveType, Result};
use sha2::{Sha256, Sha512};

use crate::bind::{BIGINT, Call, DATE, Primitive, TEXT};
use crate::digest::hex_digest;
use crate::string::{Texts, at_least_zero};
use crate::{Function, TypedExpr};

/// The argument that leaves a kind of character, or a part of a date, as it is.
const KEEP: i64 = -1;

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::scalar("mask", "GenericUDFMask", |call| mask(call, 1, |_, length| 0..length))
        .doc(
            "mask(value[, upper, lower, digit, other, number, day, month, year])",
            "The value with X for capitals, x for small letters and n for digits, or the given characters; -1 keeps a \
             kind. An integer's digits become 1, and a date becomes 0000-01-01.",
        )
        .example("mask('Pier-42')", "Xxxx-nn"),
    Function::scalar("mask_first_n", "GenericUDFMaskFirstN", |call| mask(call, 2, |n, _| 0..n))
        .doc("mask_first_n(value[, n, ...])", "Like mask, for the first n characters. By default n is 4.")
        .example("mask_first_n('1234-5678', 4)", "nnnn-5678"),
    Function::scalar("mask_last_n", "GenericUDFMaskLastN", |call| mask(call, 2, |n, length| length - n..length))
        .doc("mask_last_n(value[, n, ...])", "Like mask, for the last n characters.")
        .example("mask_last_n('1234-5678', 4)", "1234-nnnn"),
    Function::scalar("mask_show_first_n", "GenericUDFMaskShowFirstN", |call| mask(call, 2, |n, length| n..length))
        .doc("mask_show_first_n(value[, n, ...])", "Like mask, for all but the first n characters.")
        .example("mask_show_first_n('1234-5678', 2)", "12nn-nnnn"),
    Function::scalar("mask_show_last_n", "GenericUDFMaskShowLastN", |call| mask(call, 2, |n, length| 0..length - n))
        .doc("mask_show_last_n(value[, n, ...])", "Like mask, for all but the last n characters.")
        .example("mask_show_last_n('1234-5678', 2)", "nnnn-nn78"),
    Function::scalar("mask_hash", "GenericUDFMaskHash", |call| {
        let is_long =
            call.context.setting("hive.masking.algo").is_some_and(|name| name.trim().eq_ignore_ascii_case("sha512"));
        let digest = if is_long { hex_digest::<Sha512> } else { hex_digest::<Sha256> };
        mask_text(&call, move |text, out| out.push_str(&digest(text.as_bytes())))
    })
    .doc("mask_hash(text)", "The SHA-256 digest of the text, or the SHA-512 one if hive.masking.algo is sha512.")
    .example("mask_hash('pier')", "2d807432caec5f3e571cc555c32fe0154cc1d0e64c9345dab04c20bf915c9a61"),
];

/// The places to mask, from the count and the length. The count is at most the length.
type Places = fn(usize, usize) -> Range<usize>;

struct Mask {
    places: Places,
    count: usize,
    /// For capitals, small letters, digits and the rest.
    letters: [Option<char>; 4],
    digit: i64,
    day: Option<u32>,
    month: Option<u32>,
    year: Option<i64>,
}

/// `first` is the index of the argument that stands for capitals.
fn mask(call: Call<'_>, first: usize, places: Places) -> Result<TypedExpr> {
    call.arity(1..=first + 8)?;
    let number = |index, default| match index < call.args.len() {
        true => call.constant(index, &HiveType::BigInt).map(|arg| arg.as_integer().unwrap_or(default)),
        false => Ok(default),
    };
    let letter = |index: usize, default: Option<char>| match call.args.get(index) {
        Some(arg) if arg.ty.is_integer() => Ok(u32::try_from(number(index, KEEP)?).ok().and_then(char::from_u32)),
        Some(_) => call
            .constant(index, &HiveType::String)
            .map(|arg| arg.as_str().and_then(|text| text.chars().next()).or(default)),
        None => Ok(default),
    };
    let within = |value: i64, range: Range<i64>| if range.contains(&value) { value } else { 1 };
    let unless_kept = |value: i64| (value != KEEP).then_some(value);
    let mask = Mask {
        places,
        count: if first == 1 { 0 } else { at_least_zero(number(1, 4)?) },
        letters: [
            letter(first, Some('X'))?,
            letter(first + 1, Some('x'))?,
            letter(first + 2, Some('n'))?,
            letter(first + 3, None)?,
        ],
        digit: within(number(first + 4, 1)?, 0..10),
        day: unless_kept(number(first + 5, 1)?).map(|day| within(day, 1..32) as u32),
        month: unless_kept(number(first + 6, 0)?).map(|month| within(month.saturating_add(1), 1..13) as u32),
        year: unless_kept(number(first + 7, 0)?),
    };
    let ty = call.args[0].ty.clone();
    match ty {
        HiveType::TinyInt => {
            call.map((Primitive::<Int8Type>::of(ty), Texts), move |(n, _)| mask.integer(n.into()) as i8)
        }
        HiveType::SmallInt => {
            call.map((Primitive::<Int16Type>::of(ty), Texts), move |(n, _)| mask.integer(n.into()) as i16)
        }
        HiveType::Int => call.map((Primitive::<Int32Type>::of(ty), Texts), move |(n, _)| mask.integer(n.into()) as i32),
        HiveType::BigInt => call.map((BIGINT, Texts), move |(n, _)| mask.integer(n)),
        HiveType::Date => call.returning(ty).map((DATE, Texts), move |(days, _)| mask.date(days)),
        _ => mask_text(&call, move |text, out| mask.text(text, out)),
    }
}

/// A CHAR is masked with its padding. Sized types become the widest of their kind.
fn mask_text(call: &Call<'_>, write: impl Fn(&str, &mut String) + Send + Sync + 'static) -> Result<TypedExpr> {
    call.expect(0, HiveType::is_primitive, "of a primitive type")?;
    let (ty, width) = match &call.arg(0)?.ty {
        HiveType::String => (HiveType::String, 0),
        HiveType::Varchar(_) => (HiveType::Varchar(MAX_VARCHAR_LENGTH), 0),
        HiveType::Char(length) => (HiveType::Char(MAX_CHAR_LENGTH), *length as usize),
        HiveType::Decimal(..) => return Ok(TypedExpr::null_of(HiveType::Decimal(38, 18))),
        other => return Ok(TypedExpr::null_of(other.clone())),
    };
    call.returning(ty.clone()).map_text((TEXT, Texts), move |(text, _), out| {
        if width == 0 {
            write(text, out)
        } else {
            write(&format!("{text:width$}"), out)
        }
        out.truncate(fit_text(out, &ty).len());
    })
}

impl Mask {
    fn masked_places(&self, length: usize) -> Range<usize> {
        (self.places)(self.count.min(length), length)
    }

    fn text(&self, text: &str, out: &mut String) {
        let (places, [upper, lower, digit, other]) = (self.masked_places(text.chars().count()), self.letters);
        let cover = |letter: char| match letter {
            _ if letter.is_uppercase() => upper,
            _ if letter.is_lowercase() => lower,
            _ if letter.is_numeric() => digit,
            _ => other,
        };
        out.extend(
            text.chars()
                .enumerate()
                .map(|(place, letter)| cover(letter).filter(|_| places.contains(&place)).unwrap_or(letter)),
        );
    }

    /// The result wraps if it does not fit.
    fn integer(&self, number: i64) -> i64 {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(number.unsigned_abs());
        let places = self.masked_places(digits.len());
        let masked = digits
            .bytes()
            .enumerate()
            .map(|(place, digit)| if places.contains(&place) { self.digit } else { (digit - b'0').into() });
        let size = masked.fold(0_i64, |size, digit| size.wrapping_mul(10).wrapping_add(digit));
        if number < 0 { size.wrapping_neg() } else { size }
    }

    fn date(&self, days: i32) -> Option<i32> {
        let (year, month, day) = civil_from_days(days.into());
        checked_days(self.year.unwrap_or(year), self.month.unwrap_or(month), self.day.unwrap_or(day))?.try_into().ok()
    }
}
