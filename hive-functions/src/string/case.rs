//! Upper and lower case.

use hive_serde::text::fit_text;
use hive_serde::{HiveType, Result};

use crate::bind::{Call, TEXT};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("lower", "GenericUDFLower", |call| {
        change_case(call, str::make_ascii_lowercase, str::to_lowercase)
    })
    .also(&["lcase"])
    .doc("lower(text)", "The text in lower case.")
    .example("lower('Ærø Ferry')", "ærø ferry"),
    Function::scalar("upper", "GenericUDFUpper", |call| {
        change_case(call, str::make_ascii_uppercase, str::to_uppercase)
    })
    .also(&["ucase"])
    .doc("upper(text)", "The text in upper case.")
    .example("upper('Straße')", "STRASSE"),
    Function::scalar("initcap", "GenericUDFInitCap", |call| call.map_text(TEXT, initcap))
        .doc("initcap(text)", "The text in lower case, with a capital at the start and after each white space.")
        .example("initcap('nORTH-east PIER')", "North-east Pier"),
];

/// CHAR and VARCHAR keep their type, so a text that grows is cut.
fn change_case(
    call: Call<'_>,
    ascii: impl Fn(&mut str) + Send + Sync + 'static,
    unicode: fn(&str) -> String,
) -> Result<TypedExpr> {
    let ty = Some(call.arg(0)?.ty.clone()).filter(HiveType::is_text).unwrap_or(HiveType::String);
    call.returning(ty.clone()).map_text(TEXT, move |text, out| {
        if text.is_ascii() {
            out.push_str(text);
            ascii(out);
        } else {
            out.push_str(fit_text(&unicode(text), &ty));
        }
    })
}

fn initcap(text: &str, out: &mut String) {
    let mut starts_word = true;
    for letter in text.to_lowercase().chars() {
        let mut capitals = letter.to_uppercase();
        out.push(if starts_word && capitals.len() == 1 { capitals.next().unwrap_or(letter) } else { letter });
        starts_word = matches!(letter, '\t'..='\r' | '\u{1c}'..=' ');
    }
}
