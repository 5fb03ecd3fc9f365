//! The commands that Hive recognizes by their first word, and never parses as HiveQL.

mod archive;
mod dfs;
pub(crate) mod resources;
mod set;

pub(crate) use resources::Resources;
use resources::{Kind, Verb};

use crate::{HiveSession, Output, Result};

/// A command, with the text after its keywords.
pub(crate) enum Command {
    Set(String),
    Reset(String),
    Dfs(String),
    Resource(Verb, Kind, String),
}

impl Command {
    pub fn recognize(statement: &str) -> Option<Self> {
        let text = hive_dialect::strip_comments(statement);
        let (first, rest) = first_word(&text);
        let (second, after_second) = first_word(rest);
        match first.as_str() {
            "set" if second != "role" && second != "autocommit" => Some(Self::Set(rest.to_owned())),
            "reset" => Some(Self::Reset(rest.to_owned())),
            "dfs" => Some(Self::Dfs(rest.to_owned())),
            verb => Some(Self::Resource(Verb::named(verb)?, Kind::named(&second)?, after_second.to_owned())),
        }
    }

    pub fn run(&self, session: &HiveSession) -> Result<Output> {
        let output = match self {
            Self::Set(text) => set::set(session, text),
            Self::Reset(text) => set::reset(session, text),
            Self::Dfs(text) => dfs::run(session, &words(session, text)?),
            Self::Resource(verb, kind, text) => resources::run(session, *verb, *kind, &words(session, text)?),
        }?;
        Ok(Output { from_command: true, ..output })
    }
}

fn first_word(text: &str) -> (String, &str) {
    let text = text.trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word.to_ascii_lowercase(), rest.trim())
}

/// Splits arguments at white space outside quotes. A backslash is kept, since it escapes a glob's characters.
fn words(session: &HiveSession, text: &str) -> Result<Vec<String>> {
    let mut words = vec![String::new()];
    let mut quote = None;
    for character in session.substitute(text)?.chars() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None, _) if character.is_whitespace() => words.push(String::new()),
            _ => words.last_mut().into_iter().for_each(|word| word.push(character)),
        }
    }
    if let Some(open) = quote {
        return Err(crate::Error::invalid(format!("a {open} is not closed in: {text}")));
    }
    words.retain(|word| !word.is_empty());
    Ok(words)
}
