//! The patterns of SHOW.
//!
//! Hive 4 takes SQL's `%` and `_` for tables, and Hive 3 a regular expression in which `*` is any text. No name holds
//! `*`, `|` or `%`, so a pattern shows which of the two it is.

use itertools::Itertools;
use regex::{Regex, RegexBuilder};

use crate::{Error, Result};

pub(super) struct Pattern(Option<Regex>);

impl Pattern {
    pub fn new(pattern: &Option<String>) -> Result<Self> {
        Self::compile(pattern, |text| text.contains('%') || !text.contains(['*', '|']))
    }

    /// SHOW COLUMNS still takes the older kind in Hive 4.
    pub fn for_columns(pattern: &Option<String>) -> Result<Self> {
        Self::compile(pattern, |text| text.contains('%'))
    }

    fn compile(pattern: &Option<String>, is_sql: impl Fn(&str) -> bool) -> Result<Self> {
        let Some(text) = pattern else { return Ok(Self(None)) };
        let translate = if is_sql(text) { from_sql } else { from_stars };
        let regex =
            RegexBuilder::new(&format!("^(?:{})$", text.split('|').map(|part| translate(part.trim())).join("|")))
                .case_insensitive(true)
                .build();
        Ok(Self(Some(regex.map_err(|_| Error::invalid(format!("'{text}' is not a pattern; use %, _, * and |")))?)))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|regex| regex.is_match(name))
    }

    pub fn filter(&self, mut names: Vec<String>) -> Vec<String> {
        names.retain(|name| self.matches(name));
        names
    }
}

fn from_sql(pattern: &str) -> String {
    let mut regex = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match c {
            '%' => regex.push_str(".*"),
            '_' => regex.push('.'),
            '\\' => regex.push_str(&regex::escape(&chars.next().unwrap_or(c).to_string())),
            _ => regex.push_str(&regex::escape(&c.to_string())),
        }
    }
    regex
}

fn from_stars(pattern: &str) -> String {
    pattern.replace(".*", "*").replace('*', ".*")
}
