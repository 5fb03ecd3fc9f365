//! Takes JSON text apart one level at a time. The parts stay text, so what no column wants is only skipped.

use std::borrow::Cow;
use std::fmt;

use arrow::array::{StringArray, StringViewArray};
use arrow::buffer::OffsetBuffer;
use serde::de::{Deserialize, Deserializer as _, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Result};

use super::skim::{items, skip_spaces};
use crate::text::{parse_double, write_double, write_json_string};

/// The text of a well-formed value. JSON's `null` is `None`.
pub type Part<'a> = Option<&'a str>;

#[inline]
fn part(value: &str) -> Part<'_> {
    Some(value).filter(|text| *text != "null")
}

/// Like Hive, ignores what follows the value.
pub fn first_value(text: &str) -> Result<Part<'_>> {
    <&RawValue>::deserialize(&mut Deserializer::from_str(text)).map(|value| part(value.get()))
}

/// Visits the entries of an object, and returns whether nothing follows it.
pub fn each_entry<'a>(text: &'a str, mut visit: impl FnMut(Cow<'a, [u8]>, Part<'a>)) -> Result<bool> {
    let mut visited = 0;
    let end = items(text, (skip_spaces(text.as_bytes(), 0), b'{'), 0, |key, value| {
        visit(unquote(key)?, part(value));
        visited += 1;
        Some(())
    });
    if let Some(end) = end {
        return Ok(skip_spaces(text.as_bytes(), end) == text.len());
    }
    let mut parser = Deserializer::from_str(text);
    parser.deserialize_map(Entries(visit, visited))?;
    Ok(parser.end().is_ok())
}

pub fn each_element<'a>(text: &'a str, mut visit: impl FnMut(Part<'a>)) -> Result<()> {
    let mut visited = 0;
    let end = items(text, (skip_spaces(text.as_bytes(), 0), b'['), 0, |_, value| {
        visit(part(value));
        visited += 1;
        Some(())
    });
    end.map_or_else(|| Deserializer::from_str(text).deserialize_seq(Elements(visit, visited)), |_| Ok(()))
}

/// The contents of a string. Half of a surrogate pair comes out as bytes that are not UTF-8.
pub fn unquote(text: &str) -> Option<Cow<'_, [u8]>> {
    let inside = text.strip_prefix('"')?.strip_suffix('"')?;
    if inside.contains('\\') {
        serde_json::from_str::<Unquoted>(text).ok().map(|unquoted| unquoted.0)
    } else {
        Some(inside.as_bytes().into())
    }
}

/// The contents of strings that have no escapes, if all the values are such.
pub fn plain_strings(parts: &[Part]) -> Option<StringViewArray> {
    let (mut joined, mut ends) = (String::new(), Vec::with_capacity(parts.len() + 1));
    ends.push(0);
    for part in parts {
        joined.push_str(part.map_or(Some(""), |text| text.strip_prefix('"')?.strip_suffix('"'))?);
        ends.push(i32::try_from(joined.len()).ok()?);
    }
    let nulls = parts.contains(&None).then(|| parts.iter().map(Option::is_some).collect());
    (!joined.contains('\\')).then_some(())?;
    Some((&StringArray::try_new(OffsetBuffer::new(ends.into()), joined.into_bytes().into(), nulls).ok()?).into())
}

pub fn is_fractional(text: &str) -> bool {
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit()) && text.contains(['.', 'e', 'E'])
}

/// Writes a value again as Hive does for a STRING column: without spaces, and with Java's numbers.
pub fn respell(out: &mut Vec<u8>, text: &str) {
    let mut rest = text;
    while let Some(first) = rest.bytes().next() {
        let length = match first {
            b'"' => first_value(rest).ok().flatten().map_or(rest.len(), str::len),
            b'-' | b'0'..=b'9' => {
                rest.find(|next: char| !next.is_ascii_digit() && !"+-.eE".contains(next)).unwrap_or(rest.len())
            }
            _ => rest.ceil_char_boundary(1),
        };
        let token;
        (token, rest) = rest.split_at(length);
        if let Some(contents) = unquote(token) {
            write_json_string(out, &String::from_utf8_lossy(&contents));
        } else if let Some(number) = is_fractional(token).then(|| parse_double(token.as_bytes())).flatten() {
            write_double(out, number);
        } else {
            out.extend_from_slice(token.trim().as_bytes());
        }
    }
}

/// A visitor, and how many items it has seen already.
struct Entries<F>(F, usize);

impl<'a, F: FnMut(Cow<'a, [u8]>, Part<'a>)> Visitor<'a> for Entries<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> std::result::Result<(), A::Error> {
        while let Some((Unquoted(key), value)) = entries.next_entry::<_, &RawValue>()? {
            match self.1 {
                0 => self.0(key, part(value.get())),
                _ => self.1 -= 1,
            }
        }
        Ok(())
    }
}

struct Elements<F>(F, usize);

impl<'a, F: FnMut(Part<'a>)> Visitor<'a> for Elements<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut elements: A) -> std::result::Result<(), A::Error> {
        while let Some(element) = elements.next_element::<&RawValue>()? {
            match self.1 {
                0 => self.0(part(element.get())),
                _ => self.1 -= 1,
            }
        }
        Ok(())
    }
}

#[derive(serde::Deserialize)]
struct Unquoted<'a>(#[serde(borrow)] Cow<'a, [u8]>);
