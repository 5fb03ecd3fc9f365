//! Classes of characters, and what follows a backslash.

use super::{Atom, Result, Translator};
use crate::java::regex::classes::{self, NOTHING};

enum Escape {
    Letter(u32),
    Set(String),
}

impl Translator<'_> {
    pub(super) fn class(&mut self) -> Result<String> {
        let mut out = String::from(if self.eat("^") { "[^" } else { "[" });
        let opening = out.len();
        loop {
            match self.peek().ok_or("a ']' is missing")? {
                ']' if out.len() > opening && self.eat("]") => return Ok(out.trim_end_matches('&').to_owned() + "]"),
                '[' if self.eat("[") => out += &self.nested(Self::class)?,
                '&' if self.eat("&&") => out += if out.len() > opening && !out.ends_with('&') { "&&" } else { "" },
                _ => out += &self.class_item()?,
            }
        }
    }

    fn class_member(&mut self) -> Result<Escape> {
        match self.next()? {
            '\\' => self.escape(),
            letter => Ok(Escape::Letter(letter.into())),
        }
    }

    fn class_item(&mut self) -> Result<String> {
        let first = match self.class_member()? {
            Escape::Letter(first) => first,
            Escape::Set(set) => return Ok(set),
        };
        if self.rest.starts_with("-]") || self.rest.starts_with("-[") || !self.eat("-") {
            return Ok(self.range(first, first));
        }
        match self.class_member()? {
            Escape::Letter(last) if first <= last => Ok(self.range(first, last)),
            _ => Err("a range of characters is out of order".into()),
        }
    }

    pub(super) fn escape_outside_class(&mut self) -> Result<Atom> {
        if self.rest.starts_with(|next| ('1'..='9').contains(&next)) {
            let group = self.group_number();
            return Ok(self.back_reference(group));
        }
        if self.eat("k<") {
            let name = self.until('>')?;
            let group = self.groups.iter().position(|group| group.as_deref() == Some(name));
            return Ok(self.back_reference(1 + group.ok_or(format!("no group is named {name}"))?));
        }
        Ok(match ["A", "z", "b", "B", "G", "Z", "R"].into_iter().find(|letter| self.eat(letter)) {
            Some("Z") => Atom::Assertion(self.line_end(false)),
            Some("R") => Atom::Consuming(r"(?:\r\n|[\n-\r\x85\x{2028}\x{2029}])".into()),
            Some(letter) => Atom::Assertion(format!(r"\{letter}")),
            None => match self.escape()? {
                Escape::Letter(code) => self.literal(code),
                Escape::Set(set) => Atom::Consuming(set),
            },
        })
    }

    /// Takes one digit, and more while they name a group that has been opened.
    fn group_number(&mut self) -> usize {
        let mut group = 0;
        while let Some(digit) = self.rest.chars().next().and_then(|next| next.to_digit(10))
            && (group == 0 || group * 10 + digit as usize <= self.groups.len())
        {
            (group, self.rest) = (group * 10 + digit as usize, &self.rest[1..]);
        }
        group
    }

    fn back_reference(&self, group: usize) -> Atom {
        let flag = if self.flags.ignore_case { "i" } else { "" };
        Atom::Consuming(if group > self.groups.len() { NOTHING.into() } else { format!(r"(?{flag}:\{group})") })
    }

    fn escape(&mut self) -> Result<Escape> {
        let letter = self.next()?;
        let set = |set: &str| Escape::Set(format!("[{}{set}]", if letter.is_ascii_uppercase() { "^" } else { "" }));
        if let Some(shorthand) = classes::shorthand(letter.to_ascii_lowercase(), self.flags.unicode_classes) {
            return Ok(set(shorthand));
        }
        Ok(Escape::Letter(match letter {
            'p' | 'P' => {
                let name = if self.eat("{") { self.until('}')?.to_owned() } else { self.next()?.into() };
                let named = classes::named(&name, self.flags.unicode_classes);
                return Ok(set(&named.ok_or(format!("the character property {name} is unknown"))?));
            }
            't' => 9,
            'n' => 10,
            'r' => 13,
            'f' => 12,
            'a' => 7,
            'e' => 27,
            'c' => u32::from(self.next()?) ^ 64,
            '0' => self.code(8, 1, if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 })?,
            'x' if self.eat("{") => u32::from_str_radix(self.until('}')?, 16)
                .ok()
                .filter(|code| *code <= 0x10_ffff)
                .ok_or("a \\x{...} is malformed")?,
            'x' => self.code(16, 2, 2)?,
            'u' => self.utf16()?,
            _ if letter.is_ascii_alphanumeric() => return Err(format!("'\\{letter}' is not an escape")),
            _ => letter.into(),
        }))
    }

    fn code(&mut self, radix: u32, least: usize, most: usize) -> Result<u32> {
        let digits;
        (digits, self.rest) =
            self.rest.split_at(self.rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count());
        u32::from_str_radix(digits, radix).ok().filter(|_| digits.len() >= least).ok_or("an escape lacks digits".into())
    }

    fn utf16(&mut self) -> Result<u32> {
        let (high, rest) = (self.code(16, 4, 4)?, self.rest);
        if (0xd800..0xdc00).contains(&high)
            && self.eat(r"\u")
            && let low @ 0xdc00..0xe000 = self.code(16, 4, 4)?
        {
            return Ok(0x1_0000 + ((high & 0x3ff) << 10) + (low & 0x3ff));
        }
        self.rest = rest;
        Ok(high)
    }
}
