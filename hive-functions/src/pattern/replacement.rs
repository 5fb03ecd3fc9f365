//! Java's replacement texts: `$1` and `${name}` are groups, and a backslash escapes any character.

use hive_serde::java::{Groups, JavaRegex};
use hive_serde::{Error, Result};

pub(super) struct Replacement {
    text: String,
    pieces: Vec<Piece>,
}

enum Piece {
    Literal(String),
    /// The digits after `$`. How many of them count depends on the groups that the pattern has.
    Numbered(String),
    Named(String),
    /// Java objects to this only once something matches.
    Malformed,
}

impl Replacement {
    pub fn parse(text: &str) -> Self {
        let (mut pieces, mut rest) = (Vec::new(), text);
        while !rest.is_empty() {
            let piece;
            (piece, rest) = first_piece(rest).unwrap_or((Piece::Malformed, ""));
            pieces.push(piece);
        }
        Self { text: text.to_owned(), pieces }
    }

    pub fn replace_all(&self, text: &str, regex: &JavaRegex, out: &mut String) -> Result<()> {
        let needs_groups = !self.pieces.iter().all(|piece| matches!(piece, Piece::Literal(_)));
        let (mut matcher, mut groups, mut copied) = (regex.matcher(text)?, Groups::default(), 0);
        loop {
            let found = match needs_groups {
                true => matcher.find_groups(&mut groups)?.then(|| groups.get(0)).flatten(),
                false => matcher.find()?,
            };
            let Some(found) = found else { break };
            out.push_str(&text[copied..found.start]);
            copied = found.end;
            self.expand(regex, |group| groups.get(group).map_or("", |range| &text[range]), out).ok_or_else(|| {
                Error::invalid(format!(
                    "regexp_replace: the replacement '{}' ends in a backslash, or has a $ that names no group of '{}'",
                    self.text,
                    regex.pattern()
                ))
            })?;
        }
        out.push_str(&text[copied..]);
        Ok(())
    }

    fn expand<'a>(&self, regex: &JavaRegex, group: impl Fn(usize) -> &'a str, out: &mut String) -> Option<()> {
        for piece in &self.pieces {
            match piece {
                Piece::Literal(text) => out.push_str(text),
                Piece::Named(name) => out.push_str(group(regex.group_index(name)?)),
                Piece::Numbered(digits) => {
                    let number =
                        |length: usize| digits[..length].parse().ok().filter(|number| *number <= regex.group_count());
                    let (length, number) =
                        (1..=digits.len()).map_while(|length| Some((length, number(length)?))).last()?;
                    out.extend([group(number), &digits[length..]]);
                }
                Piece::Malformed => return None,
            }
        }
        Some(())
    }
}

fn first_piece(text: &str) -> Option<(Piece, &str)> {
    if let Some(escaped) = text.strip_prefix('\\') {
        let mut rest = escaped.chars();
        Some((Piece::Literal(rest.next()?.into()), rest.as_str()))
    } else if let Some(named) = text.strip_prefix("${") {
        named.split_once('}').map(|(name, rest)| (Piece::Named(name.to_owned()), rest))
    } else if let Some(numbered) = text.strip_prefix('$') {
        let (digits, rest) = numbered.split_at(numbered.bytes().take_while(u8::is_ascii_digit).count());
        Some((Piece::Numbered(digits.to_owned()), rest))
    } else {
        let (literal, rest) = text.split_at(text.find(['\\', '$']).unwrap_or(text.len()));
        Some((Piece::Literal(literal.to_owned()), rest))
    }
}
