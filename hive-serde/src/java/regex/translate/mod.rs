//! Parses Java's syntax and writes the `regex` crate's. Flags are applied here, since they differ:
//! Java ignores case for ASCII only, and has more line breaks.

mod escapes;

use itertools::Itertools;

use super::{RegexOptions, classes};

type Result<T> = std::result::Result<T, String>;

const MAX_DEPTH: usize = 100;
const MAX_LOOK_BEHIND_FORMS: usize = 256;
const LINE_BREAKS: &str = r"\n\r\x85\x{2028}\x{2029}";

#[derive(Clone, Copy, PartialEq)]
pub enum Anchors {
    /// The text is not empty, and has no line break.
    OneLine,
    Exact,
}

/// The translation, and the name of each group.
pub fn translate(pattern: &str, options: RegexOptions, anchors: Anchors) -> Result<(String, Vec<Option<String>>)> {
    let flags = Flags { ignore_case: options.case_insensitive, dot_all: options.dot_all, ..Flags::default() };
    let unquoted = remove_quoting(pattern);
    let mut translator = Translator { rest: &unquoted, flags, anchors, groups: Vec::new(), depth: 0 };
    let body = translator.alternatives()?;
    if !translator.rest.is_empty() {
        return Err("a ')' closes nothing".into());
    }
    Ok((if options.whole { format!(r"\A(?:{body})\z") } else { body }, translator.groups))
}

/// Replaces `\Q...\E` by escapes.
fn remove_quoting(pattern: &str) -> String {
    let (mut letters, mut out) = (pattern.chars(), String::new());
    while let Some(letter) = letters.next() {
        match (letter, letters.as_str().strip_prefix('Q')) {
            ('\\', Some(rest)) => {
                let (quoted, rest) = rest.split_once(r"\E").unwrap_or((rest, ""));
                out.extend(quoted.chars().map(|letter| format!(r"\x{{{:X}}}", u32::from(letter))));
                letters = rest.chars();
            }
            ('\\', None) => out.extend([Some(letter), letters.next()].into_iter().flatten()),
            _ => out.push(letter),
        }
    }
    out
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multiline: bool,
    dot_all: bool,
    unix_lines: bool,
    comments: bool,
}

/// A piece of the translation that a quantifier may follow.
enum Atom {
    Consuming(String),
    /// It matches no text, so repeating it changes nothing.
    Assertion(String),
}

struct Repetition {
    least: u32,
    most: Option<u32>,
    lazy: bool,
    possessive: bool,
}

impl Atom {
    fn repeated(self, repetition: Option<Repetition>) -> String {
        match (self, repetition) {
            (Self::Assertion(text), Some(Repetition { least: 0, .. })) => format!("(?:{text}|)"),
            (Self::Assertion(text), _) | (Self::Consuming(text), None) => text,
            (Self::Consuming(text), Some(Repetition { least, most, lazy, possessive })) => {
                let most = most.map_or(String::new(), |most| most.to_string());
                let repeated = format!("{text}{{{least},{most}}}{}", if lazy { "?" } else { "" });
                if possessive { format!("(?>{repeated})") } else { repeated }
            }
        }
    }
}

struct Translator<'a> {
    rest: &'a str,
    flags: Flags,
    anchors: Anchors,
    groups: Vec<Option<String>>,
    depth: usize,
}

impl<'a> Translator<'a> {
    fn peek(&mut self) -> Option<char> {
        while self.flags.comments && self.rest.starts_with(|next: char| next.is_ascii_whitespace() || next == '#') {
            let skipped = if self.rest.starts_with('#') { self.rest.find('\n').unwrap_or(self.rest.len()) } else { 1 };
            self.rest = &self.rest[skipped..];
        }
        self.rest.chars().next()
    }

    fn next(&mut self) -> Result<char> {
        let letter = self.rest.chars().next().ok_or("it ends too soon")?;
        self.rest = &self.rest[letter.len_utf8()..];
        Ok(letter)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, close: char) -> Result<&'a str> {
        let inside;
        (inside, self.rest) = self.rest.split_once(close).ok_or(format!("a '{close}' is missing"))?;
        Ok(inside)
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<String>) -> Result<String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        let inside = parse(self);
        self.depth -= 1;
        inside
    }

    fn alternatives(&mut self) -> Result<String> {
        let mut out = String::new();
        while self.peek().is_some_and(|next| next != ')') {
            if self.eat("|") {
                out.push('|');
            } else if let Some(atom) = self.atom()? {
                out += &atom.repeated(self.repetition()?);
            }
        }
        Ok(out)
    }

    /// A look-behind must have a fixed length, so `a{1,2}b` becomes `a{1}b|a{2}b`.
    fn fixed_alternatives(&mut self) -> Result<String> {
        let (mut done, mut forms, groups) = (Vec::new(), vec![String::new()], self.groups.len());
        while self.peek().is_some_and(|next| next != ')') {
            if self.eat("|") {
                done.extend(std::mem::replace(&mut forms, vec![String::new()]));
            } else if let Some(atom) = self.atom()? {
                let endings: Vec<_> = match (atom, self.repetition()?) {
                    (Atom::Consuming(text), Some(Repetition { least, most: Some(most), .. })) => (least..=most)
                        .take(MAX_LOOK_BEHIND_FORMS + 1)
                        .map(|count| format!("{text}{{{count}}}"))
                        .collect(),
                    (atom, repetition) => vec![atom.repeated(repetition)],
                };
                forms =
                    forms.iter().cartesian_product(&endings).map(|(form, ending)| format!("{form}{ending}")).collect();
                if forms.len() > if self.groups.len() == groups { MAX_LOOK_BEHIND_FORMS } else { 1 } {
                    return Err(
                        "a look-behind of so many lengths, or of several with a group in it, is not supported".into()
                    );
                }
            }
        }
        Ok(done.into_iter().chain(forms).join("|"))
    }

    fn repetition(&mut self) -> Result<Option<Repetition>> {
        let Some('*' | '+' | '?' | '{') = self.peek() else { return Ok(None) };
        let (least, most) = match self.next()? {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            _ => self.bounds().ok_or("a '{' does not start a repetition; write '\\{' for the character")?,
        };
        let lazy = self.eat("?");
        Ok(Some(Repetition { least, most, lazy, possessive: !lazy && self.eat("+") }))
    }

    fn bounds(&mut self) -> Option<(u32, Option<u32>)> {
        let inside = self.until('}').ok()?;
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        let (least, most) = (least.parse().ok()?, if most.is_empty() { None } else { Some(most.parse().ok()?) });
        most.is_none_or(|most| least <= most).then_some((least, most))
    }

    /// Gives nothing for a group that only sets flags.
    fn atom(&mut self) -> Result<Option<Atom>> {
        // Java lets a count repeat nothing.
        if self.rest.starts_with('{') {
            return Ok(Some(Atom::Assertion(String::new())));
        }
        Ok(Some(match self.next()? {
            '(' => return self.group(),
            '[' => Atom::Consuming(self.nested(Self::class).map(|class| self.in_any_case(class))?),
            '.' if self.flags.dot_all => Atom::Consuming("(?s:.)".into()),
            '.' => Atom::Consuming(format!("[^{}]", self.line_breaks())),
            '^' => Atom::Assertion(self.line_start()),
            '$' => Atom::Assertion(self.line_end(self.flags.multiline)),
            '\\' => self.escape_outside_class()?,
            mark @ ('*' | '+' | '?') => {
                return Err(format!("a '{mark}' has nothing to repeat; write '\\{mark}' for the character"));
            }
            letter => self.literal(letter.into()),
        }))
    }

    fn line_breaks(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_BREAKS }
    }

    fn not_inside_crlf(&self) -> &'static str {
        if self.flags.unix_lines { "" } else { r"(?!(?<=\r)\n)" }
    }

    fn line_start(&self) -> String {
        match self.flags.multiline && self.anchors == Anchors::Exact {
            true => format!(r"(?:(?<![^{}]){}(?!\z))", self.line_breaks(), self.not_inside_crlf()),
            false => r"\A".into(),
        }
    }

    fn line_end(&self, of_any_line: bool) -> String {
        let (breaks, whole_break) = (self.line_breaks(), self.not_inside_crlf());
        match self.anchors {
            Anchors::OneLine => r"\z".into(),
            Anchors::Exact if of_any_line => format!("(?:(?![^{breaks}]){whole_break})"),
            Anchors::Exact if self.flags.unix_lines => r"(?=\n?\z)".into(),
            Anchors::Exact => format!(r"(?:(?=(?:\r\n|[{breaks}])?\z){whole_break})"),
        }
    }

    fn in_any_case(&self, text: String) -> String {
        if self.flags.ignore_case && self.flags.unicode_case { format!("(?i:{text})") } else { text }
    }

    fn range(&self, first: u32, last: u32) -> String {
        if self.flags.ignore_case { classes::range_in_any_case(first, last) } else { classes::range(first, last) }
    }

    fn literal(&self, code: u32) -> Atom {
        Atom::Consuming(match char::from_u32(code) {
            Some(letter) if !self.flags.ignore_case && letter.is_ascii_alphanumeric() => letter.into(),
            Some(_) if !self.flags.ignore_case => format!(r"\x{{{code:X}}}"),
            _ => self.in_any_case(format!("[{}]", self.range(code, code))),
        })
    }

    fn group(&mut self) -> Result<Option<Atom>> {
        let outer = self.flags;
        let look_around = ["?=", "?!", "?<=", "?<!"].into_iter().find(|kind| self.eat(kind));
        let kind = match look_around {
            Some(kind) => kind,
            None if self.eat("?>") => "?>",
            None if self.eat("?<") => {
                let name = self.until('>')?;
                self.groups.push(Some(name.to_owned()));
                ""
            }
            None if self.eat("?") => match self.set_flags()? {
                ')' => return Ok(None),
                _ => "?:",
            },
            None => {
                self.groups.push(None);
                ""
            }
        };
        let inside = self.nested(if kind.starts_with("?<") { Self::fixed_alternatives } else { Self::alternatives })?;
        self.eat(")").then_some(()).ok_or("a ')' is missing")?;
        self.flags = outer;
        let group = format!("({kind}{inside})");
        Ok(Some(if look_around.is_some() || inside.is_empty() {
            Atom::Assertion(group)
        } else {
            Atom::Consuming(group)
        }))
    }

    /// Returns the character that ends the flags.
    fn set_flags(&mut self) -> Result<char> {
        let mut on = true;
        loop {
            match self.next()? {
                'i' => self.flags.ignore_case = on,
                'u' => self.flags.unicode_case = on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                'm' => self.flags.multiline = on,
                's' => self.flags.dot_all = on,
                'd' => self.flags.unix_lines = on,
                'x' => self.flags.comments = on,
                '-' => on = false,
                end @ (')' | ':') => return Ok(end),
                other => return Err(format!("'{other}' is not a flag")),
            }
        }
    }
}
