//! Cutting text at the matches of a regular expression.

use std::sync::Arc;

use arrow::array::{ArrayBuilder, ListBuilder, StringViewBuilder};
use hive_serde::java::JavaRegex;
use hive_serde::{HiveType, Result};

use crate::bind::{Call, Nullable, Optional, Param, Prepared, TEXT};
use crate::collection::construct::maps_of;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("split", "GenericUDFSplit", split)
        .doc("split(text, regex)", "The parts of the text between the matches, as an array.")
        .example("split('a, b,,c', ', *')", r#"["a","b","","c"]"#),
    Function::scalar("str_to_map", "GenericUDFStringToMap", str_to_map)
        .doc(
            "str_to_map(text[, between_pairs[, within_pair]])",
            "The pairs of the text as a map. The delimiters are regular expressions, by default ',' and ':'.",
        )
        .example("str_to_map('from=Oslo&to=Kiel', '&', '=')", r#"{"from":"Oslo","to":"Kiel"}"#),
];

enum Delimiter {
    Character(char),
    Regex(Box<JavaRegex>),
}

impl Delimiter {
    fn new(pattern: &str) -> Result<Self> {
        match pattern.chars().collect::<Vec<_>>()[..] {
            [plain] if !r".$|()[{^?*+\".contains(plain) => Ok(Self::Character(plain)),
            ['\\', escaped] if escaped.is_ascii_punctuation() => Ok(Self::Character(escaped)),
            _ => Ok(Self::Regex(Box::new(JavaRegex::new(pattern)?))),
        }
    }

    /// Gives `part` at most `limit` parts. An empty match at the very start cuts nothing off.
    fn split<'a>(&self, text: &'a str, limit: usize, mut part: impl FnMut(&'a str)) -> Result<()> {
        match self {
            Self::Character(delimiter) => text.splitn(limit, *delimiter).for_each(part),
            Self::Regex(regex) => {
                let (mut matcher, mut start, mut parts) = (regex.matcher(text)?, 0, 1);
                while parts < limit
                    && let Some(found) = matcher.find()?
                {
                    if found.end > 0 {
                        part(&text[start..found.start]);
                        (start, parts) = (found.end, parts + 1);
                    }
                }
                part(&text[start..]);
            }
        }
        Ok(())
    }
}

fn split(call: Call<'_>) -> Result<TypedExpr> {
    let (params, inputs) = call.arguments((TEXT, Prepared::by(Delimiter::new)))?;
    call.kernel(inputs, HiveType::array(HiveType::String), move |inputs| {
        let mut reader = params.reader(&mut inputs.iter());
        let mut builder = ListBuilder::with_capacity(StringViewBuilder::new(), inputs.rows());
        for row in 0..inputs.rows() {
            let values = params.read(&mut reader, row)?;
            if let Some((text, delimiter)) = values {
                delimiter.split(text, usize::MAX, |part| builder.values().append_value(part))?;
            }
            builder.append(values.is_some());
        }
        Ok(Arc::new(builder.finish()))
    })
}

/// NULL gives an empty map, and a NULL delimiter stands for the default.
fn str_to_map(call: Call<'_>) -> Result<TypedExpr> {
    let delimiter = || Optional(Nullable(Prepared::by(Delimiter::new)));
    let (params, inputs) = call.arguments((TEXT, delimiter(), delimiter()))?;
    call.kernel(inputs, HiveType::map(HiveType::String, HiveType::String), move |inputs| {
        let (mut reader, mut sizes) = (params.reader(&mut inputs.iter()), Vec::with_capacity(inputs.rows()));
        let (mut keys, mut values) = (StringViewBuilder::new(), StringViewBuilder::new());
        for row in 0..inputs.rows() {
            let before = keys.len();
            if let Some((text, between, within)) = params.read(&mut reader, row)? {
                for pair in pairs(text, between.flatten().unwrap_or(&Delimiter::Character(',')))? {
                    let mut parts = [None; 2];
                    let within = within.flatten().unwrap_or(&Delimiter::Character(':'));
                    within.split(pair, 2, |part| parts[usize::from(parts[0].is_some())] = Some(part))?;
                    keys.append_option(parts[0]);
                    values.append_option(parts[1]);
                }
            }
            sizes.push(keys.len() - before);
        }
        maps_of(&keys.finish(), &values.finish(), sizes, (&HiveType::String, &HiveType::String))
    })
}

/// Empty parts at the end are dropped, but an empty text is one part.
fn pairs<'a>(text: &'a str, delimiter: &Delimiter) -> Result<Vec<&'a str>> {
    let mut pairs = Vec::new();
    delimiter.split(text, usize::MAX, |pair| pairs.push(pair))?;
    while pairs.pop_if(|last| last.is_empty() && !text.is_empty()).is_some() {}
    Ok(pairs)
}
