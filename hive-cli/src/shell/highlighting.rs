//! Colors text that may still be half typed.

use std::borrow::Cow;
use std::sync::LazyLock;

use console::style;
use regex::{Captures, Regex};

use super::keywords::keywords;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)--[^\n]*|'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?|`[^`]*`?|\w+"#).expect("the pattern is valid")
});

pub fn colored(text: &str) -> Cow<'_, str> {
    TOKEN.replace_all(text, |found: &Captures| {
        let token = style(&found[0]);
        match found[0].as_bytes() {
            [b'-', ..] => token.dim(),
            [b'\'' | b'"', ..] => token.green(),
            [b'0'..=b'9', ..] => token.magenta(),
            _ if keywords().any(|keyword| keyword.eq_ignore_ascii_case(&found[0])) => token.cyan().bold(),
            _ => token,
        }
        .to_string()
    })
}
