//! The rules of OpenCSV 2.3, which Hive uses, with its losses of data mended.
//!
//! An escape that escapes nothing is kept. A line that OpenCSV gives up on, because a quote stays
//! open (`5" nail`, or `"C:\"`), is read again as spreadsheets mean it. A quoted field goes on over
//! a line break if it opens at the start of a field and closes at the end of one.

use memchr::{memchr, memchr2, memchr3};

use crate::format::FileSpec;
use crate::{Error, Result};

/// A quote that stays open for longer than this is taken for a stray one.
const MAX_LINES_LENGTH: usize = 16 << 20;

#[derive(Debug, Clone)]
pub(crate) struct Dialect {
    separator: Vec<u8>,
    quote: u8,
    escape: u8,
    /// With the default escape, Hive doubles quotes when it writes, and takes a backslash too when it reads.
    doubles_quotes: bool,
}

/// The contents of fields, end to end.
#[derive(Default)]
pub(super) struct Fields {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Fields {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.start(index)..self.ends[index]]
    }

    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    fn end_field(&mut self) {
        self.ends.push(self.bytes.len());
    }

    /// Drops the fields from `count` on, and one that is not yet ended.
    fn truncate(&mut self, count: usize) {
        self.ends.truncate(count);
        self.bytes.truncate(self.start(count));
    }
}

impl Dialect {
    pub fn of(spec: &FileSpec) -> Result<Self> {
        let first = |name, default| spec.property(name).and_then(|value| value.chars().next()).unwrap_or(default);
        let ascii = |name, default| {
            let byte = u8::try_from(first(name, default)).ok().filter(u8::is_ascii);
            byte.ok_or_else(|| Error::Unsupported(format!("a {name} that is not ASCII")))
        };
        let (separator, quote, escape) =
            (first("separatorChar", ',').to_string().into_bytes(), ascii("quoteChar", '"')?, ascii("escapeChar", '"')?);
        let doubles_quotes = escape == b'"' || escape == quote;
        let escape = if doubles_quotes { b'\\' } else { escape };
        if separator == [quote] || separator == [escape] || quote == escape {
            return Err(Error::invalid("separatorChar, quoteChar and escapeChar must differ"));
        }
        Ok(Self { separator, quote, escape, doubles_quotes })
    }

    pub(super) fn separator(&self) -> &[u8] {
        &self.separator
    }

    fn is_separator(&self, bytes: &[u8]) -> bool {
        bytes.first() == self.separator.first() && (self.separator.len() == 1 || bytes.starts_with(&self.separator))
    }

    fn is_escapable(&self, byte: Option<&u8>) -> bool {
        byte == Some(&self.quote) || byte == Some(&self.escape)
    }

    /// Adds the fields of a record. If a quote is never closed, adds those before it and returns false.
    pub(super) fn split(&self, record: &[u8], fields: &mut Fields) -> bool {
        let first = fields.len();
        record.is_empty() || self.split_as_opencsv(record, fields) || {
            fields.truncate(first);
            self.split_as_spreadsheet(record, fields)
        }
    }

    fn split_as_opencsv(&self, record: &[u8], fields: &mut Fields) -> bool {
        let (mut at, mut in_quotes, mut in_field) = (0, false, false);
        while at < record.len() {
            let (byte, next) = (record[at], record.get(at + 1));
            let escapes =
                if byte == self.quote { next == Some(&byte) } else { byte == self.escape && self.is_escapable(next) };
            if escapes && (in_quotes || in_field) {
                fields.bytes.extend(next);
                (at, in_field) = (at + 2, in_field ^ (byte == self.quote));
            } else if byte == self.quote {
                // A quote in the middle of a field is kept, and drops spaces that lead up to it.
                if at > 2
                    && next.is_some()
                    && !record[..at].ends_with(&self.separator)
                    && !self.is_separator(&record[at + 1..])
                {
                    let so_far = &fields.bytes[fields.start(fields.len())..];
                    match !so_far.is_empty() && so_far.iter().all(u8::is_ascii_whitespace) {
                        true => fields.truncate(fields.len()),
                        false => fields.bytes.push(byte),
                    }
                }
                (at, in_quotes, in_field) = (at + 1, !in_quotes, !in_field);
            } else if !in_quotes && self.is_separator(&record[at..]) {
                fields.end_field();
                (at, in_field) = (at + self.separator.len(), false);
            } else {
                let stop = if in_quotes { self.quote } else { self.separator[0] };
                let end = memchr3(self.quote, self.escape, stop, &record[at + 1..])
                    .map_or(record.len(), |length| at + 1 + length);
                fields.bytes.extend_from_slice(&record[at..end]);
                (at, in_field) = (end, true);
            }
        }
        fields.end_field();
        !in_quotes
    }

    fn split_as_spreadsheet(&self, record: &[u8], fields: &mut Fields) -> bool {
        let (mut at, mut in_quotes, mut field_start) = (0, false, 0);
        while let Some(&byte) = record.get(at) {
            if byte == self.quote && in_quotes && record.get(at + 1) == Some(&byte) {
                fields.bytes.push(byte);
                at += 1;
            } else if byte == self.quote && (in_quotes || at == field_start) {
                in_quotes = !in_quotes;
            } else if !in_quotes && self.is_separator(&record[at..]) {
                fields.end_field();
                field_start = at + self.separator.len();
                at = field_start - 1;
            } else {
                fields.bytes.push(byte);
            }
            at += 1;
        }
        if in_quotes {
            fields.truncate(fields.len())
        } else {
            fields.end_field()
        }
        !in_quotes
    }

    /// Where to look for the line break that ends the first record. `None` asks for more bytes.
    pub fn last_line_start(&self, bytes: &[u8], at_end: bool) -> Option<usize> {
        let (at_end, bytes) = (at_end || bytes.len() >= MAX_LINES_LENGTH, &bytes[..bytes.len().min(MAX_LINES_LENGTH)]);
        let (mut at, mut settled) = (0, 0);
        while let Some(length) = memchr3(self.quote, b'\n', b'\r', &bytes[at..]) {
            let open = at + length;
            if bytes[open] != self.quote {
                return Some(open);
            }
            at = open + 1;
            let before = &bytes[..open
                - bytes[..open].iter().rev().take_while(|byte| **byte == b' ' && self.separator != b" ").count()];
            if before.is_empty() || before.ends_with(&self.separator) {
                let Some(close) = self.closing_quote(bytes, at) else { return at_end.then_some(settled) };
                let after = &bytes[close + 1..];
                if after.len() < self.separator.len() && !at_end {
                    return None;
                }
                let ends_field = matches!(after.first(), None | Some(b'\n' | b'\r')) || self.is_separator(after);
                if !ends_field && memchr2(b'\n', b'\r', &bytes[open..close]).is_some() {
                    return Some(settled);
                }
                (at, settled) = (close + 1, close + 1);
            }
        }
        Some(at)
    }

    fn closing_quote(&self, bytes: &[u8], mut at: usize) -> Option<usize> {
        loop {
            at += memchr2(self.quote, self.escape, bytes.get(at..)?)?;
            match bytes.get(at + 1) {
                next if bytes[at] == self.escape => at += 1 + usize::from(self.is_escapable(next)),
                Some(next) if *next == self.quote => at += 2,
                _ => return Some(at),
            }
        }
    }

    /// Under the default escape a backslash is doubled only where it would be read as an escape.
    pub(super) fn write_quoted(&self, out: &mut Vec<u8>, text: &[u8]) {
        out.push(self.quote);
        if memchr(self.quote, text).is_none() && memchr(self.escape, text).is_none() {
            out.extend_from_slice(text);
        } else {
            for (at, &byte) in text.iter().enumerate() {
                let is_ambiguous = || at + 1 == text.len() || self.is_escapable(text.get(at + 1));
                if byte == self.quote {
                    out.push(if self.doubles_quotes { self.quote } else { self.escape });
                } else if byte == self.escape && (!self.doubles_quotes || is_ambiguous()) {
                    out.push(self.escape);
                }
                out.push(byte);
            }
        }
        out.push(self.quote);
    }
}
