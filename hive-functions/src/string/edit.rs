//! Functions that pad, repeat and rewrite strings.

use foldhash::HashMap;
use hive_serde::{Error, Result};

use super::{at_least_zero, check_generated, slice_chars};
use crate::bind::{Call, INT, Prepared, TEXT};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("lpad", "GenericUDFLpad", |call| pad(call, true))
        .doc("lpad(text, length, padding)", "The text, cut to the length or padded to it on the left.")
        .example("lpad(7, 3, '0')", "007"),
    Function::scalar("rpad", "GenericUDFRpad", |call| pad(call, false))
        .doc("rpad(text, length, padding)", "The text, cut to the length or padded to it on the right.")
        .example("rpad('ab', 5, '.-')", "ab.-."),
    Function::scalar("repeat", "UDFRepeat", |call| call.map_text((TEXT, INT), |(text, n), out| repeat(text, n, out)))
        .doc("repeat(text, n)", "The text n times.")
        .example("repeat('ab', 3)", "ababab"),
    Function::scalar("space", "UDFSpace", |call| call.map_text(INT, |n, out| repeat(" ", n, out)))
        .doc("space(n)", "A string of n spaces.")
        .example("concat('a', space(3), 'b')", "a   b"),
    Function::scalar("reverse", "UDFReverse", |call| call.map_text(TEXT, |text, out| out.extend(text.chars().rev())))
        .doc("reverse(text)", "The characters in reverse order.")
        .example("reverse('Ærø')", "ørÆ"),
    Function::scalar("replace", "UDFReplace", |call| {
        call.map_text((TEXT, TEXT, TEXT), |(text, old, new), out| {
            out.extend(itertools::intersperse(text.split(old), new));
        })
    })
    .doc("replace(text, old, new)", "The text with every occurrence of one string replaced by another.")
    .example("replace('a.b.c', '.', '::')", "a::b::c"),
    Function::scalar("translate", "GenericUDFTranslate", translate)
        .doc(
            "translate(text, from, to)",
            "The text with each character of from replaced by the one at its place in to, or dropped if there is none.",
        )
        .example("translate('1.234,50', ',.', '.')", "1234.50"),
    Function::scalar("quote", "GenericUDFQuote", |call| {
        call.map_text(TEXT, |text, out| out.extend(["'", &text.replace('\'', "\\'"), "'"]))
    })
    .doc("quote(text)", "The text in single quotes, with a backslash before each quote in it.")
    .example("quote(\"o'clock\")", "'o\\'clock'"),
];

fn pad(call: Call<'_>, on_left: bool) -> Result<TypedExpr> {
    let name = call.function.name;
    call.map_text((TEXT, INT, TEXT), move |(text, length, padding), out| {
        if padding.is_empty() {
            return Ok(None);
        }
        let length =
            usize::try_from(length).map_err(|_| Error::invalid(format!("{name}: the length {length} is negative")))?;
        check_generated(length, 1)?;
        let text = slice_chars(text, 0..length);
        let (before, after) = if on_left { ("", text) } else { (text, "") };
        out.push_str(before);
        out.extend(padding.chars().cycle().take(length - text.chars().count()));
        out.push_str(after);
        Ok(Some(()))
    })
}

fn repeat(text: &str, times: i32, out: &mut String) -> Result<()> {
    let times = if text.is_empty() { 0 } else { at_least_zero(times) };
    check_generated(times, text.len())?;
    out.extend(std::iter::repeat_n(text, times));
    Ok(())
}

fn translate(call: Call<'_>) -> Result<TypedExpr> {
    let first_places = Prepared::by(|from| {
        let mut places = HashMap::default();
        for (place, letter) in from.chars().enumerate() {
            places.entry(letter).or_insert(place);
        }
        Ok(places)
    });
    let letters = Prepared::by(|to| Ok(to.chars().collect::<Vec<_>>()));
    call.map_text((TEXT, first_places, letters), |(text, places, to), out| {
        out.extend(
            text.chars().filter_map(|letter| places.get(&letter).map_or(Some(letter), |at| to.get(*at).copied())),
        );
    })
}
