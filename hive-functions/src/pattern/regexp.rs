//! Matching, extracting and replacing.

use hive_serde::java::{Groups, JavaRegex};
use hive_serde::{Error, Result};

use super::replacement::Replacement;
use crate::Function;
use crate::bind::{INT, Optional, Prepared, TEXT};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("rlike", "GenericUDFRegExp", |call| {
        call.map((TEXT, Prepared::by(JavaRegex::new)), |(text, regex)| match regex.pattern() {
            "" => Ok(false),
            _ => regex.is_match(text),
        })
    })
    .also(&["regexp"])
    .doc("text RLIKE regex", "Whether a part of the text matches a regular expression in Java's syntax.")
    .example("'pier 42' RLIKE '[0-9]+$'", "true"),
    Function::scalar("regexp_extract", "UDFRegExpExtract", |call| {
        call.map_text((TEXT, Prepared::by(JavaRegex::new), Optional(INT)), |(text, regex, group), out| {
            extract(text, regex, group.unwrap_or(1)).map(|found| found.map(|found| out.push_str(found)))
        })
    })
    .doc(
        "regexp_extract(text, regex[, group])",
        "A group of the first match, by default group 1. Without a match it is an empty string.",
    )
    .example("regexp_extract('pier 42b', '([0-9]+)([a-z])', 2)", "b"),
    Function::scalar("regexp_replace", "UDFRegExpReplace", |call| {
        let params = (TEXT, Prepared::by(JavaRegex::new), Prepared::by(|text| Ok(Replacement::parse(text))));
        call.map_text(params, |(text, regex, replacement), out| replacement.replace_all(text, regex, out))
    })
    .doc("regexp_replace(text, regex, replacement)", "The text with every match replaced. $1 stands for group 1.")
    .example("regexp_replace('2024-02-29', '(.+)-(.+)-(.+)', '$3.$2.$1')", "29.02.2024"),
];

fn extract<'a>(text: &'a str, regex: &JavaRegex, group: i32) -> Result<Option<&'a str>> {
    let mut groups = Groups::default();
    if !regex.matcher(text)?.find_groups(&mut groups)? {
        return Ok(Some(""));
    }
    let group = usize::try_from(group)
        .ok()
        .filter(|group| *group <= regex.group_count())
        .ok_or_else(|| Error::invalid(format!("regexp_extract: '{}' has no group {group}", regex.pattern())))?;
    Ok(groups.get(group).map(|range| &text[range]))
}
