//! Lengths and parts of strings.

use std::ops::Range;

use datafusion::functions::unicode;
use datafusion::logical_expr::lit;
use hive_serde::{HiveType, Result};

use super::{Octets, at_least_zero, slice_chars};
use crate::bind::{BIGINT, BYTES, Call, INT, Nullable, Optional, TEXT};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("length", "GenericUDFLength", |call| match call.arg(0)?.ty {
        HiveType::Binary => call.map(BYTES, |bytes| bytes.len() as i32),
        _ => call.map(TEXT, |text| text.chars().count() as i32),
    })
    .doc("length(text)", "The number of characters in a string, or of bytes in a binary value.")
    .example("length('Ærø')", "3"),
    Function::scalar("character_length", "GenericUDFCharacterLength", |call| {
        call.map(Octets, |bytes| bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count() as i32)
    })
    .also(&["char_length"])
    .doc("character_length(text)", "The number of characters in a string, or in a binary value read as UTF-8.")
    .example("character_length('Ærø')", "3"),
    Function::scalar("octet_length", "GenericUDFOctetLength", |call| call.map(Octets, |bytes| bytes.len() as i32))
        .doc("octet_length(text)", "The number of bytes in a string or binary value.")
        .example("octet_length('Ærø')", "5"),
    Function::scalar("substr", "UDFSubstr", substr)
        .also(&["substring", "mid"])
        .doc(
            "substr(text, start[, length])",
            "A part of a string or binary value. Both 0 and 1 are its start, and a negative start counts from its end.",
        )
        .example("substr('harbour', -4, 2)", "bo"),
    Function::scalar("substring_index", "GenericUDFSubstringIndex", |call| {
        call.map_text((TEXT, Nullable(TEXT), Nullable(INT)), |(text, delimiter, n), out| {
            substring_index(text, delimiter, n).map(|part| out.push_str(part))
        })
    })
    .doc(
        "substring_index(text, delimiter, n)",
        "The text before the n-th delimiter or, if n is negative, after the n-th from the end.",
    )
    .example("substring_index('mail.example.org', '.', -2)", "example.org"),
    Function::scalar("trim", "GenericUDFTrim", |call| trim(call, |text, drop| text.trim_matches(drop)))
        .doc("trim(text[, characters])", "The text without spaces, or the given characters, at either end.")
        .example("trim('--a-b-', '-')", "a-b"),
    Function::scalar("ltrim", "GenericUDFLTrim", |call| trim(call, |text, drop| text.trim_start_matches(drop)))
        .doc("ltrim(text[, characters])", "The text without spaces, or the given characters, at its start.")
        .example("ltrim('0070', '0')", "70"),
    Function::scalar("rtrim", "GenericUDFRTrim", |call| trim(call, |text, drop| text.trim_end_matches(drop)))
        .doc("rtrim(text[, characters])", "The text without spaces, or the given characters, at its end.")
        .example("rtrim('0070', '0')", "007"),
];

fn substr(call: Call<'_>) -> Result<TypedExpr> {
    if call.arg(0)?.ty == HiveType::Binary {
        return call.map_bytes((BYTES, BIGINT, Optional(BIGINT)), |(bytes, start, length), out| {
            span(start, length, || bytes.len()).map(|span| out.extend(bytes.iter().skip(span.start).take(span.len())))
        });
    }
    let text = call.converted(0, &HiveType::String)?;
    let plain = |arg: &TypedExpr| arg.as_integer().filter(|number| (0..=i32::MAX.into()).contains(number));
    let bounds: Option<Vec<i64>> = call.args[1..].iter().map(plain).collect();
    // DataFusion's kernel agrees for these bounds, and shares the bytes of its input.
    if let (Some([start, length @ ..]), None, 2..=3) = (bounds.as_deref(), text.as_constant(), call.args.len()) {
        let args = [text.expr, lit(*start.max(&1))].into_iter().chain(length.iter().copied().map(lit));
        return Ok(TypedExpr::new(unicode::substr().call(args.collect()), HiveType::String));
    }
    call.map_text((TEXT, BIGINT, Optional(BIGINT)), |(text, start, length), out| {
        span(start, length, || text.chars().count()).map(|span| out.push_str(slice_chars(text, span)))
    })
}

/// The range that `substr` wants, which may run past the end. Bounds that are no INT make NULL.
fn span(start: i64, length: Option<i64>, total: impl FnOnce() -> usize) -> Option<Range<usize>> {
    let start = i32::try_from(start).ok()?;
    let length = at_least_zero(length.map_or(Ok(i32::MAX), i32::try_from).ok()?);
    let first = match start {
        0.. => Some(at_least_zero(start - 1)),
        _ => total().checked_sub(start.unsigned_abs() as usize),
    };
    Some(first.map_or(0..0, |first| first..first + length))
}

/// An empty argument settles the result before a later NULL can.
fn substring_index<'a>(text: &'a str, delimiter: Option<&str>, count: Option<i32>) -> Option<&'a str> {
    if text.is_empty() || delimiter?.is_empty() {
        return Some("");
    }
    let (delimiter, count) = (delimiter?, count?);
    let skipped = (count.unsigned_abs() as usize).saturating_sub(1);
    Some(match count {
        0 => "",
        1.. => super::search::occurrences(text, delimiter, 0).nth(skipped).map_or(text, |at| &text[..at]),
        // Hive drops one character of the delimiter, however long it is.
        _ => super::search::occurrences_back(text, delimiter, text.len())
            .nth(skipped)
            .map_or(text, |at| slice_chars(&text[at..], 1..usize::MAX)),
    })
}

fn trim(
    call: Call<'_>,
    strip: impl for<'t> Fn(&'t str, &dyn Fn(char) -> bool) -> &'t str + Send + Sync + 'static,
) -> Result<TypedExpr> {
    call.map_text((TEXT, Optional(TEXT)), move |(text, characters), out| {
        out.push_str(match characters {
            Some(characters) => strip(text, &|letter| characters.contains(letter)),
            None => strip(text, &|letter| letter == ' '),
        });
    })
}
