//! Hive reads a field that does not fit its column as NULL. So do we, but we say so, and guess why.

use std::borrow::Cow;

use crate::format::DecodeRequest;
use crate::{Column, HiveType, Notices};

const SHOWN_CHARACTERS: usize = 60;
const OTHER_ENCODING: &str = "The file seems to have another encoding: set serialization.encoding.";
const USUAL_DELIMITERS: [(char, &str); 5] =
    [('\x01', "'\\001'"), ('\t', "'\\t'"), ('|', "'|'"), (';', "'\\;'"), (',', "','")];

/// Counts the values of one file that do not fit.
#[derive(Default)]
pub(super) struct Misfits {
    notices: Notices,
    path: String,
    count: u64,
    first: Option<(Vec<u8>, HiveType)>,
}

impl Misfits {
    pub fn new(request: &DecodeRequest) -> Self {
        Self { notices: request.notices.clone(), path: request.path.to_owned(), count: 0, first: None }
    }

    /// An empty field is taken to mean NULL.
    pub fn note(&mut self, value: &[u8], ty: &HiveType) {
        if !value.trim_ascii().is_empty() {
            self.count += 1;
            self.first.get_or_insert_with(|| (value.to_vec(), ty.clone()));
        }
    }

    /// Charges to a column the values noted since the last call.
    pub fn report(&mut self, column: &Column) {
        let Some((value, ty)) = self.first.take() else { return };
        let (name, path) = (column.name.clone(), self.path.clone());
        self.notices.tally(format!("misfit {name} {}", column.ty), std::mem::take(&mut self.count), move |count| {
            let values = if count == 1 { "1 value".to_owned() } else { format!("{count} values") };
            let outcome = if ty.is_text() {
                "read with U+FFFD for bytes that are not UTF-8".into()
            } else {
                format!("did not fit {ty} and read as NULL")
            };
            format!(
                "Column {name}: {values} {outcome}. The first is {} in {path}. {}",
                quoted(&value),
                cause(&value, &name, &ty)
            )
        });
    }

    /// Tells of whole rows that are amiss, if there are any. `what` follows "3 rows".
    pub fn report_rows(&self, rows: &[&[u8]], what: &'static str, advice: &str) {
        let Some(first) = rows.first() else { return };
        let example = format!("The first is {} in {}. {advice}", quoted(first), self.path);
        self.notices.tally(what.to_owned(), rows.len() as u64, move |count| {
            format!("{count} {} {what}. {example}", if count == 1 { "row" } else { "rows" })
        });
    }

    /// Tells of rows that were not cut at all, yet hold a usual delimiter. `clause` is how to declare one.
    pub fn report_uncut(&self, rows: &[&[u8]], clause: &str) {
        let is_suspect =
            |row: &&[u8]| row.iter().any(|byte| USUAL_DELIMITERS.iter().any(|(mark, _)| *mark == char::from(*byte)));
        let suspects: Vec<_> = rows.iter().copied().filter(is_suspect).collect();
        if let Some(delimiter) = suspects.first().and_then(|row| delimiter_in(&String::from_utf8_lossy(row))) {
            let advice = format!("The file seems to have another delimiter: try {clause} {delimiter}.");
            self.report_rows(&suspects, "had only one field, so the other columns read as NULL", &advice);
        }
    }

    /// Records as text, with U+FFFD for bytes that are not UTF-8.
    pub fn texts<'a>(&self, records: &[&'a [u8]]) -> Vec<Cow<'a, str>> {
        let mut malformed = Vec::new();
        let texts = records.iter().map(|record| {
            simdutf8::basic::from_utf8(record).map(Cow::Borrowed).unwrap_or_else(|_| {
                malformed.push(*record);
                String::from_utf8_lossy(record)
            })
        });
        let texts = texts.collect();
        self.report_rows(&malformed, "had bytes that are not UTF-8, which read as U+FFFD", OTHER_ENCODING);
        texts
    }
}

pub(super) fn quoted(value: &[u8]) -> String {
    let text = String::from_utf8_lossy(&value[..value.len().min(8 * SHOWN_CHARACTERS)]);
    let shown = text.chars().take(SHOWN_CHARACTERS);
    let shown: String = shown
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.to_string() })
        .collect();
    format!("'{shown}{}'", if text.chars().nth(SHOWN_CHARACTERS).is_some() { "..." } else { "" })
}

fn delimiter_in(text: &str) -> Option<&'static str> {
    let counted = USUAL_DELIMITERS.iter().rev().map(|(mark, spelled)| (text.matches(*mark).count(), *spelled));
    counted.max_by_key(|(count, _)| *count).filter(|(count, _)| *count > 0).map(|(_, spelled)| spelled)
}

fn cause(value: &[u8], column: &str, ty: &HiveType) -> String {
    let Some(text) = str::from_utf8(value).ok().filter(|text| !text.contains('\0')) else {
        return OTHER_ENCODING.into();
    };
    let trimmed = text.trim();
    let has_digits = text.contains(|letter: char| letter.is_numeric());
    let is_time = matches!(ty, HiveType::Date | HiveType::Timestamp | HiveType::TimestampLocalTz);
    let is_number = trimmed.chars().all(|letter| letter.is_ascii_digit() || "+-.eE".contains(letter));
    let is_styled_number = !text.contains(|letter: char| letter.is_alphabetic() || "\x01\t|;".contains(letter))
        && text.matches(',').count() < 3;
    if ["null", "\\n", "na", "n/a", "#n/a", "none", "nil", "nan", "-", "?"].contains(&trimmed.to_lowercase().as_str()) {
        format!("If that stands for NULL, declare NULL DEFINED AS {}.", quoted(value))
    } else if !has_digits && (*ty != HiveType::Boolean || trimmed.eq_ignore_ascii_case(column))
        || trimmed.eq_ignore_ascii_case(column)
    {
        "If the file has a header row, set the table property skip.header.line.count.".into()
    } else if text.starts_with('"') {
        "The fields seem to be quoted: read the file with OpenCSVSerde.".into()
    } else if ty.is_numeric() && is_number {
        let fault = if text == trimmed {
            "The number is too large for the type, or is not spelled as one of it."
        } else {
            "It has spaces around it."
        };
        fault.into()
    } else if ty.is_numeric() && is_styled_number {
        "Numbers are read with a decimal point, and no thousands separator or symbol. If these are several fields, the file has another delimiter.".into()
    } else if let Some(delimiter) = delimiter_in(text).filter(|_| !is_time || !text.contains(", ")) {
        format!("The file seems to have another delimiter, {delimiter}.")
    } else if *ty == HiveType::Date {
        "It seems to have another date spelling than yyyy-MM-dd: declare a TIMESTAMP with timestamp.formats, or a STRING.".into()
    } else if is_time {
        "It seems to have another date spelling than yyyy-MM-dd HH:mm:ss: set the SerDe property timestamp.formats."
            .into()
    } else if *ty == HiveType::Boolean {
        "Only true and false are read, and 1, 0, t and f with hive.lazysimple.extended_boolean_literal.".into()
    } else {
        "Check the column's type and the order of the columns.".into()
    }
}
