//! Hive reads a field that does not fit its column as NULL. So do we, but we say so, and guess why.

use std::borrow::Cow;

use crate::format::DecodeRequest;
use crate::{Column, HiveType, Notices};

const SHOWN_CHARACTERS: usize = 60;
const OTHER_ENCODING: &str = "The file seems to have another encoding: set serialization.encoding.";
const USUAL_DELIMITERS: [(u8, &str); 5] =
    [(1, "'\\001'"), (b'\t', "'\\t'"), (b'|', "'|'"), (b';', "';'"), (b',', "','")];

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

    /// Looks at rows with fewer fields than `columns`, each given with its number of fields. That is usual after a
    /// column was added, so only blank rows and signs of another delimiter are told. `clause` declares a delimiter.
    pub fn report_short(&self, rows: &[(&[u8], usize)], columns: usize, clause: &str) {
        let (blank, filled): (Vec<_>, Vec<_>) =
            rows.iter().copied().partition(|(row, _)| row.iter().all(|byte| *byte == b' '));
        let blank: Vec<_> = blank.into_iter().map(|(row, _)| row).collect();
        self.report_rows(&blank, "held nothing", "As in Hive, a blank line is a row of NULLs.");
        let other_delimiter =
            |&(row, fields): &(&[u8], usize)| delimiter_in(row, if fields == 1 { 1 } else { columns - 1 });
        if let Some(delimiter) = filled.first().and_then(other_delimiter) {
            let suspects: Vec<_> =
                filled.iter().filter(|row| other_delimiter(row).is_some()).map(|row| row.0).collect();
            let advice = format!("The file seems to have another delimiter: try {clause} {delimiter}.");
            self.report_rows(&suspects, "had too few fields, so the other columns read as NULL", &advice);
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

/// The most frequent of the usual delimiters, if it occurs at least so many times.
fn delimiter_in(text: &[u8], least: usize) -> Option<&'static str> {
    let counted =
        USUAL_DELIMITERS.iter().rev().map(|(mark, spelled)| (memchr::memchr_iter(*mark, text).count(), *spelled));
    counted.max_by_key(|(count, _)| *count).filter(|(count, _)| *count >= least).map(|(_, spelled)| spelled)
}

fn cause(value: &[u8], column: &str, ty: &HiveType) -> String {
    const NULL_WORDS: [&str; 10] = ["null", "\\n", "na", "n/a", "#n/a", "none", "nil", "nan", "-", "?"];
    const HEADER: &str = "If the file has a header row, set the table property skip.header.line.count.";
    let Some(text) = str::from_utf8(value).ok().filter(|text| !text.contains('\0')) else {
        return OTHER_ENCODING.into();
    };
    let is_word = !text.contains(char::is_numeric) && text.contains(char::is_alphabetic);
    let has_lone_comma = text.matches(',').count() < 3 && !text.contains(['\x01', '\t', '|', ';']);
    let is_styled = has_lone_comma && (text.contains(", ") || ty.is_numeric() && !text.contains(char::is_alphabetic));
    if NULL_WORDS.contains(&text.trim().to_lowercase().as_str()) {
        format!("If that stands for NULL, declare NULL DEFINED AS {}.", quoted(value))
    } else if text.trim().eq_ignore_ascii_case(column) {
        HEADER.into()
    } else if let Some(delimiter) = delimiter_in(value, 1).filter(|_| !is_styled) {
        format!("The file seems to have another delimiter, {delimiter}.")
    } else if text.starts_with('"') || text.ends_with('"') {
        "The fields seem to be quoted: read the file with OpenCSVSerde.".into()
    } else if text != text.trim() && (ty.is_integer() || *ty == HiveType::Boolean) {
        "Spaces around it are not allowed: declare a STRING, and cast it.".into()
    } else if is_word && *ty != HiveType::Boolean {
        format!("{HEADER} Otherwise check the order of the columns.")
    } else {
        expected_spelling(text, ty).into()
    }
}

fn expected_spelling(text: &str, ty: &HiveType) -> &'static str {
    match ty {
        HiveType::Boolean => {
            "Only true and false are read, and 1, 0, t and f with hive.lazysimple.extended_boolean_literal."
        }
        HiveType::Date => {
            "It seems to have another date spelling than yyyy-MM-dd: declare a TIMESTAMP with timestamp.formats, or a STRING."
        }
        HiveType::Timestamp | HiveType::TimestampLocalTz => {
            "It seems to have another date spelling than yyyy-MM-dd HH:mm:ss: set the SerDe property timestamp.formats."
        }
        _ if ty.is_integer() && text.parse::<f64>().is_ok() && text.contains(['e', 'E']) => {
            "An integer is read without an exponent: declare a DOUBLE or a DECIMAL."
        }
        _ if ty.is_numeric() && text.trim().parse::<f64>().is_ok() => "The number is outside what the type holds.",
        _ if ty.is_numeric() => {
            "Numbers are read with a decimal point, and no thousands separator or symbol. If these are several fields, \
             the file has another delimiter."
        }
        _ => "Check the column's type and the order of the columns.",
    }
}
