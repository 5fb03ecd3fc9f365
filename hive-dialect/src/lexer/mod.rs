//! Text to tokens. Keywords are ordinary words here: the parser decides what a word means where it stands.

mod standard;
mod string;

pub use standard::backtick_names;
pub(crate) use string::{decode_charset, unescape};

use crate::ast::Span;
use crate::limits::{MAX_STATEMENT_BYTES, MAX_TOKENS};
use crate::{Error, Result};

const SYMBOLS: [&str; 28] = [
    "(", ")", ",", ".", "<=>", "<=", "<>", "<", ">=", ">", "==", "=", "!=", "!", "||", "|", "+", "-", "*", "/", "%",
    "&", "^", "~", "[", "]", ":", ";",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// A name in backticks.
    Quoted,
    String,
    /// With its suffix, if it has one.
    Number,
    /// The `_utf8` of `_utf8 0xC3A9`.
    Charset,
    Symbol,
    /// A `/*+ ... */` that follows SELECT. Elsewhere it is a comment.
    Hint,
    End,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Span {
        Span::new(self.start, self.start + self.text.len())
    }

    /// Whether this is the given keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }
}

/// The tokens of `source`, of which the last is [`Kind::End`].
pub(crate) fn tokenize(source: &str) -> Result<Vec<Token<'_>>> {
    if source.len() > MAX_STATEMENT_BYTES {
        return Err(Error::unplaced(format!("the statement is longer than the limit of {MAX_STATEMENT_BYTES} bytes")));
    }
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = 0;
    while start < source.len() {
        let (kind, length) = scan(&source[start..], tokens.last().map(|last| (last, last.span().end == start)))
            .map_err(|message| Error::new(message, Span::new(start, start + 1)))?;
        if let Some(kind) = kind {
            tokens.push(Token { kind, text: &source[start..start + length], start });
        }
        if tokens.len() > MAX_TOKENS {
            return Err(Error::unplaced(format!("the statement has more than the limit of {MAX_TOKENS} tokens")));
        }
        start += length;
    }
    let start = tokens.last().map_or(0, |last| last.span().end);
    tokens.push(Token { kind: Kind::End, text: "", start });
    Ok(tokens)
}

/// The kind and length of what `rest` starts with; no kind for space and comments.
/// `previous` is the token before, and whether it touches this one.
fn scan(rest: &str, previous: Option<(&Token, bool)>) -> Result<(Option<Kind>, usize), String> {
    let touching = previous.filter(|(_, touches)| *touches).map(|(token, _)| token);
    let follows_value =
        || touching.is_some_and(|token| matches!(token.kind, Kind::Word | Kind::Quoted) || token.is_any(&[")", "]"]));
    let (kind, length) = match rest.as_bytes() {
        [b' ' | b'\t' | b'\n' | b'\r' | 0x0c, ..] => return Ok((None, 1)),
        [b'-', b'-', ..] => return Ok((None, line_length(rest))),
        [b'/', b'*', ..] => {
            let length = comment_length(rest).ok_or("this comment is never closed")?;
            let hint = rest.starts_with("/*+") && previous.is_some_and(|(token, _)| token.is("SELECT"));
            return Ok((hint.then_some(Kind::Hint), length));
        }
        [b'\'' | b'"', ..] => (Kind::String, quoted_length(rest).ok_or("this string is never closed")?),
        [b'`', ..] => (Kind::Quoted, quoted_length(rest).ok_or("this backtick is never closed")?),
        [b'0'..=b'9', ..] if !touching.is_some_and(|token| token.is(".")) => number_or_word(rest),
        [b'.', b'0'..=b'9', ..] if !follows_value() => number_or_word(rest),
        [b'_', ..] if let Some(length) = charset_length(rest) => (Kind::Charset, length),
        [first, ..] if is_word_byte(*first) => (Kind::Word, run(rest, is_word_byte)),
        [b'$', ..] if let Some(word) = ["$elem$", "$key$", "$value$"].iter().find(|word| rest.starts_with(**word)) => {
            (Kind::Word, word.len())
        }
        _ => (Kind::Symbol, SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).ok_or_else(|| stray(rest))?.len()),
    };
    Ok((Some(kind), length))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn run(text: &str, accepts: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !accepts(byte)).unwrap_or(text.len())
}

pub(crate) fn line_length(text: &str) -> usize {
    run(text, |byte| byte != b'\n' && byte != b'\r')
}

/// The length of the `/* ... */` that `text` starts with. Comments nest.
pub(crate) fn comment_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (0, 0);
    while let Some(pair) = bytes.get(at..at + 2) {
        match pair {
            // The `/*` of a path such as `/logs/*` opens nothing.
            b"/*" if at == 0 || bytes[at - 1].is_ascii_whitespace() => depth += 1,
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => depth -= 1,
            _ => {
                at += 1;
                continue;
            }
        }
        at += 2;
    }
    None
}

/// The length of the string or backticked name that `text` starts with.
pub(crate) fn quoted_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes.first()?;
    let mut at = 1;
    loop {
        at += match *bytes.get(at)? {
            b'\\' if quote != b'`' => 2,
            b'`' if quote == b'`' && bytes.get(at + 1) == Some(&b'`') => 2,
            byte if byte == quote => return Some(at + 1),
            _ => 1,
        };
    }
}

/// A name may start with digits, so `1e3` and `10L` are numbers while `1st` and `2020_sales` are words.
fn number_or_word(text: &str) -> (Kind, usize) {
    let digits = |from: usize| from + run(&text[from..], |byte| byte.is_ascii_digit());
    let mut end = digits(0);
    let whole = !text[end..].starts_with('.');
    if !whole {
        end = digits(end + 1);
    }
    let exponent = match text.as_bytes()[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => Some(digits(end + 1)),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => Some(digits(end + 2)),
        _ => None,
    };
    end = exponent.unwrap_or(end);
    let suffix = &text[end..end + run(&text[end..], is_word_byte)];
    let allowed: &[&str] = if whole && exponent.is_none() { &["", "L", "S", "Y", "D", "BD"] } else { &["", "D", "BD"] };
    if allowed.iter().any(|allowed| allowed.eq_ignore_ascii_case(suffix)) {
        (Kind::Number, end + suffix.len())
    } else if whole {
        (Kind::Word, run(text, is_word_byte))
    } else {
        (Kind::Number, end)
    }
}

/// The length of a character set's name, if `text` starts with one and its literal.
fn charset_length(text: &str) -> Option<usize> {
    const LONGEST: usize = 32;
    let length = text.bytes().take(LONGEST).position(|byte| !is_word_byte(byte) && !b"-.:".contains(&byte))?;
    let literal = text[length..].trim_start();
    let known = || encoding_rs::Encoding::for_label(&text.as_bytes()[1..length]).is_some();
    (["0x", "0X", "'"].iter().any(|start| literal.starts_with(start)) && known()).then_some(length)
}

/// Names the likely cause of a character that HiveQL has no use for.
fn stray(rest: &str) -> String {
    if let Some((name, _)) = rest.strip_prefix("${").and_then(|rest| rest[..line_length(rest)].split_once('}')) {
        return format!("the variable '{name}' is not defined; set it with --hivevar or SET");
    }
    match rest.chars().next().unwrap_or_default() {
        c @ ('‘' | '’' | '“' | '”') => format!("{c} is a typographic quotation mark; use ' or \""),
        '?' => "a parameter (?) is not supported".to_owned(),
        c if c.is_alphanumeric() => format!("a name with '{c}' in it needs backticks"),
        c if c.is_ascii_graphic() => format!("unexpected character '{c}'"),
        '\u{a0}' => "unexpected no-break space (U+00A0); use a plain space".to_owned(),
        c => format!("unexpected character U+{:04X}", u32::from(c)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(source: &str) -> Vec<(Kind, &str)> {
        tokenize(source).unwrap().iter().map(|token| (token.kind, token.text)).filter(|t| t.0 != Kind::End).collect()
    }

    #[test]
    fn digits_start_numbers_or_names() {
        for number in ["1", "1.", ".5", "1.5e-3", "1e3", "10L", "1y", "1.5BD", "2d"] {
            assert_eq!(kinds(number), [(Kind::Number, number)]);
        }
        for word in ["1st", "2020_sales", "100M", "1e3x", "0x1F"] {
            assert_eq!(kinds(word), [(Kind::Word, word)]);
        }
        assert_eq!(kinds("db.1d"), [(Kind::Word, "db"), (Kind::Symbol, "."), (Kind::Word, "1d")]);
    }

    #[test]
    fn comments_vanish() {
        assert_eq!(kinds("a -- it's\r/* b /* c */ d */ /* /logs/* */ /*+ e */ f").len(), 2);
        assert_eq!(kinds("select /*+ e */")[1].0, Kind::Hint);
    }
}
