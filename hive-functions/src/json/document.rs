//! JSON as Hive's lenient parser reads it: strings may hold control characters and any escape, and whatever follows
//! the first value is ignored.
//!
//! One pass checks the text and lists its values in order. Each knows where the next one at its level is, so a lookup
//! skips what it does not want, and nothing is copied until it is written.

use std::borrow::Cow;
use std::iter::successors;

use hive_serde::text::write_double;
use indexmap::IndexMap;
use itertools::Itertools;

const MAX_DEPTH: usize = 500;

pub(super) struct Document<'a> {
    nodes: Vec<Node<'a>>,
}

/// A value or a key.
struct Node<'a> {
    /// The text of a string with its quotes, of a number or of a word; or an opening bracket.
    token: &'a str,
    /// The index after this node's last descendant.
    end: usize,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parser = Parser { rest: text, nodes: Vec::with_capacity(text.len() / 8) };
        parser.value(0)?;
        Some(Self { nodes: parser.nodes })
    }

    pub fn root(&self) -> Json<'_> {
        Json { nodes: &self.nodes, index: 0 }
    }
}

struct Parser<'a> {
    rest: &'a str,
    nodes: Vec<Node<'a>>,
}

impl Parser<'_> {
    fn peek(&mut self) -> Option<u8> {
        let spaces = self.rest.bytes().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')).count();
        self.rest = &self.rest[spaces..];
        self.rest.bytes().next()
    }

    fn eat(&mut self, mark: u8) -> Option<()> {
        (self.peek()? == mark).then(|| self.rest = &self.rest[1..])
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        let (first, index) = (self.peek()?, self.nodes.len());
        let length = match first {
            b'{' | b'[' => (depth < MAX_DEPTH).then_some(1)?,
            b'"' => string_length(self.rest.as_bytes())?,
            b'-' | b'0'..=b'9' => number_length(self.rest.as_bytes())?,
            _ => ["true", "false", "null"].into_iter().find(|word| self.rest.starts_with(word))?.len(),
        };
        let token;
        (token, self.rest) = self.rest.split_at(length);
        self.nodes.push(Node { token, end: index + 1 });
        if let b'{' | b'[' = first {
            self.children(first == b'{', depth + 1)?;
            self.nodes[index].end = self.nodes.len();
        }
        Some(())
    }

    fn children(&mut self, have_keys: bool, depth: usize) -> Option<()> {
        let close = if have_keys { b'}' } else { b']' };
        if self.eat(close).is_some() {
            return Some(());
        }
        loop {
            if have_keys {
                self.peek().filter(|first| *first == b'"')?;
                self.value(depth)?;
                self.eat(b':')?;
            }
            self.value(depth)?;
            if self.eat(b',').is_none() {
                return self.eat(close);
            }
        }
    }
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', text.get(at..)?)?;
        match text[at..] {
            [b'"', ..] => return Some(at + 1),
            [_, b'u', ..] if !text.get(at + 2..at + 6)?.iter().all(u8::is_ascii_hexdigit) => return None,
            _ => at += 2,
        }
    }
}

fn number_length(text: &[u8]) -> Option<usize> {
    let after_digits = |at: usize| {
        Some(at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|end| *end > at)
    };
    let start = usize::from(text[0] == b'-');
    let mut end = after_digits(start).filter(|end| text[start] != b'0' || *end == start + 1)?;
    if text.get(end) == Some(&b'.') {
        end = after_digits(end + 1)?;
    }
    match text[end..] {
        [b'e' | b'E', b'+' | b'-', ..] => after_digits(end + 2),
        [b'e' | b'E', ..] => after_digits(end + 1),
        _ => Some(end),
    }
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    nodes: &'a [Node<'a>],
    index: usize,
}

impl<'a> Json<'a> {
    fn token(self) -> &'a str {
        self.nodes[self.index].token
    }

    pub fn is_null(self) -> bool {
        self.token() == "null"
    }

    pub fn is_array(self) -> bool {
        self.token() == "["
    }

    pub fn is_object(self) -> bool {
        self.token() == "{"
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let child = move |index| (index < self.nodes[self.index].end).then_some(Self { index, ..self });
        successors(child(self.index + 1), move |previous| child(self.nodes[previous.index].end))
    }

    /// What is no array has none.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.children().take_while(move |_| self.is_array())
    }

    fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        self.children().take_while(move |_| self.is_object()).tuples().map(|(key, value)| (key.unescaped(), value))
    }

    /// The last member with this key, unless it is `null`.
    pub fn member(self, key: &str) -> Option<Self> {
        self.members().filter(|(name, _)| name == key).last().map(|(_, value)| value).filter(|value| !value.is_null())
    }

    fn unescaped(self) -> Cow<'a, str> {
        let inner = &self.token()[1..self.token().len() - 1];
        if inner.contains('\\') { unescape(inner).into() } else { inner.into() }
    }

    /// Writes a string as its bare text, and anything else as JSON.
    pub fn write_text(self, out: &mut String) {
        if self.token().starts_with('"') { out.push_str(&self.unescaped()) } else { self.write(out) }
    }

    /// Writes no spaces, each key once, and fractions as Java prints doubles.
    fn write(self, out: &mut String) {
        match self.token() {
            "[" => write_array(self.elements(), out),
            "{" => {
                let members: IndexMap<_, _> = self.members().collect();
                write_sequence(['{', '}'], members, out, |(key, value), out| {
                    write_string(&key, out);
                    out.push(':');
                    value.write(out);
                });
            }
            "-0" => out.push('0'),
            token if token.starts_with('"') => write_string(&self.unescaped(), out),
            token => match token.parse() {
                Ok(number) if token.contains(['.', 'e', 'E']) => write_double(out, number),
                _ => out.push_str(token),
            },
        }
    }
}

pub(super) fn write_array<'a>(elements: impl IntoIterator<Item = Json<'a>>, out: &mut String) {
    write_sequence(['[', ']'], elements, out, Json::write);
}

fn write_sequence<T>(
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    write: impl Fn(T, &mut String),
) {
    out.push(open);
    for (place, item) in items.into_iter().enumerate() {
        if place > 0 {
            out.push(',');
        }
        write(item, out);
    }
    out.push(close);
}

const SHORT_ESCAPES: [(char, char); 7] =
    [('b', '\u{8}'), ('t', '\t'), ('n', '\n'), ('f', '\u{c}'), ('r', '\r'), ('"', '"'), ('\\', '\\')];

fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for letter in text.chars() {
        match SHORT_ESCAPES.iter().find(|(_, meant)| *meant == letter) {
            Some((escape, _)) => out.extend(['\\', *escape]),
            None if letter < ' ' => out.push_str(&format!("\\u{:04X}", u32::from(letter))),
            None => out.push(letter),
        }
    }
    out.push('"');
}

/// Half of a surrogate pair becomes `?`, as in Java.
fn unescape(mut text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    while let Some(at) = text.find('\\') {
        out.push_str(&text[..at]);
        text = &text[at..];
        if text.starts_with("\\u") {
            let units = std::iter::from_fn(|| {
                let digits;
                (digits, text) = text.strip_prefix("\\u")?.split_at_checked(4)?;
                u16::from_str_radix(digits, 16).ok()
            });
            out.extend(char::decode_utf16(units).map(|letter| letter.unwrap_or('?')));
        } else {
            let mut rest = text[1..].chars();
            let meant =
                |letter| SHORT_ESCAPES.iter().find(|(escape, _)| *escape == letter).map_or(letter, |pair| pair.1);
            out.extend(rest.next().map(meant));
            text = rest.as_str();
        }
    }
    out + text
}
