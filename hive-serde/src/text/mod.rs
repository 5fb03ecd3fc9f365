//! Hive's rules for reading and writing values as text.
//!
//! `parse_*` reads a field of a file. CAST follows the same rule unless there is a `cast_*` beside it.
//! Both give `None` where Hive gives NULL. `write_*` appends to a `String` or a `Vec<u8>`.

mod cells;
mod datetime;
mod decimal;
mod float;
mod interval;
mod printer;
mod scalar;
mod scanner;

pub use cells::parse_array;
pub(crate) use cells::{Cell, CellParser};
pub use datetime::{
    cast_date, cast_timestamp, parse_date, parse_timestamp, parse_timestamp_tz, write_date, write_timestamp,
    write_timestamp_tz,
};
pub use decimal::{POWERS_OF_TEN, normalize, parse_decimal, rescale, write_decimal, write_decimal_trimmed};
pub use float::{parse_double, parse_float, write_double, write_float};
pub use interval::{parse_day_time, parse_year_month, write_day_time, write_year_month};
pub use printer::{Printer, write_json_string};
pub(crate) use printer::{write_list, write_primitive};
pub use scalar::{cast_boolean, cast_int, fit_text, parse_boolean, parse_int, truncate_chars, write_int};
pub(crate) use scanner::Scanner;

/// Where text is written.
pub trait Out {
    fn put_ascii(&mut self, ascii: &[u8]);
}

impl Out for Vec<u8> {
    fn put_ascii(&mut self, ascii: &[u8]) {
        self.extend_from_slice(ascii);
    }
}

impl Out for String {
    fn put_ascii(&mut self, ascii: &[u8]) {
        self.extend(ascii.iter().map(|byte| char::from(byte & 0x7f)));
    }
}

/// What a `write_*` function writes: `written(|out| write_double(out, 0.5))`.
pub fn written(write: impl FnOnce(&mut String)) -> String {
    let mut text = String::new();
    write(&mut text);
    text
}

/// Writes a number with leading zeros.
pub(crate) fn write_padded(out: &mut impl Out, number: u64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    write_zeros(out, width.saturating_sub(digits.len()));
    out.put_ascii(digits);
}

fn write_zeros(out: &mut impl Out, count: usize) {
    (0..count).for_each(|_| out.put_ascii(b"0"));
}

/// Java's `trim`, which drops control characters too.
fn trim(mut text: &[u8]) -> &[u8] {
    while let [0..=b' ', rest @ ..] | [rest @ .., 0..=b' '] = text {
        text = rest;
    }
    text
}

fn trim_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] | [rest @ .., b' '] = text {
        text = rest;
    }
    text
}

/// Whether the number is negative, and the text after its sign.
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}
