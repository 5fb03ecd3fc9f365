//! Literals.

use super::Parser;
use crate::ast::{Expr, ExprKind, IntervalUnit, Literal, NumberSuffix, PartitionValue, Text, UnaryOp};
use crate::lexer::{Kind, decode_charset, unescape};
use crate::{Error, Result};

const SUFFIXES: [(&str, NumberSuffix); 5] = [
    ("Y", NumberSuffix::TinyInt),
    ("S", NumberSuffix::SmallInt),
    ("L", NumberSuffix::BigInt),
    ("D", NumberSuffix::Double),
    ("BD", NumberSuffix::Decimal),
];

const UNITS: [(&str, IntervalUnit); 6] = [
    ("YEAR", IntervalUnit::Year),
    ("MONTH", IntervalUnit::Month),
    ("DAY", IntervalUnit::Day),
    ("HOUR", IntervalUnit::Hour),
    ("MINUTE", IntervalUnit::Minute),
    ("SECOND", IntervalUnit::Second),
];

impl Parser<'_> {
    pub fn literal(&mut self) -> Result<Option<Literal>> {
        let token = self.peek();
        Ok(Some(match token.kind {
            Kind::Number => number(self.advance().text),
            Kind::String => Literal::String(self.string()?),
            Kind::Charset => Literal::String(self.charset_string()?),
            Kind::Word if self.eat("NULL") => Literal::Null,
            Kind::Word if self.eat_any(&["TRUE", "FALSE"]) => Literal::Boolean(token.is("TRUE")),
            Kind::Word if self.ahead(1).kind != Kind::String => return Ok(None),
            Kind::Word if self.eat("DATE") => Literal::Date(self.string()?),
            Kind::Word if self.eat("TIMESTAMP") => Literal::Timestamp(self.string()?),
            Kind::Word if self.eat("TIMESTAMPLOCALTZ") => Literal::TimestampLocalTz(self.string()?),
            _ => return Ok(None),
        }))
    }

    /// One or more adjacent strings, joined.
    pub fn string(&mut self) -> Result<String> {
        if self.peek().kind != Kind::String {
            return Err(self.expected("a string in quotes"));
        }
        let mut value = unescape(self.advance().text);
        while self.peek().kind == Kind::String {
            value += &unescape(self.advance().text);
        }
        Ok(value)
    }

    pub fn text(&mut self) -> Result<Text> {
        let start = self.here();
        Ok(Text { value: self.string()?, span: self.since(start) })
    }

    /// `_utf8 0xC3A9`
    fn charset_string(&mut self) -> Result<String> {
        let charset = &self.advance().text[1..];
        let bytes = match self.peek().kind {
            Kind::String => self.string()?.into_bytes(),
            _ => {
                let bytes = self.peek().text.get(2..).and_then(|digits| hex::decode(digits).ok());
                let bytes = bytes.ok_or_else(|| self.expected("pairs of hexadecimal digits"))?;
                self.advance();
                bytes
            }
        };
        Ok(decode_charset(charset, &bytes))
    }

    /// Whether the next word is `unit`, in the singular or the plural.
    pub fn eat_unit(&mut self, unit: &str) -> bool {
        let word = self.peek().text;
        let found = word.strip_suffix(['s', 'S']).unwrap_or(word).eq_ignore_ascii_case(unit);
        if found {
            self.advance();
        }
        found
    }

    pub fn interval_unit(&mut self) -> Result<Option<IntervalUnit>> {
        if self.peek().kind != Kind::Word {
            return Ok(None);
        }
        let Some((_, unit)) = UNITS.iter().find(|(word, _)| self.eat_unit(word)) else { return Ok(None) };
        let (last, range) = match unit {
            IntervalUnit::Year if self.eat("TO") => ("MONTH", IntervalUnit::YearToMonth),
            IntervalUnit::Day if self.eat("TO") => ("SECOND", IntervalUnit::DayToSecond),
            _ => return Ok(Some(*unit)),
        };
        if self.eat_unit(last) { Ok(Some(range)) } else { Err(self.expected(last)) }
    }

    /// A value of a partition column or a skewed column.
    pub fn constant(&mut self) -> Result<PartitionValue> {
        let expr = self.operand()?;
        let text = literal_text(&expr);
        match &expr.kind {
            ExprKind::Literal(Literal::Null) => {}
            ExprKind::Call(call) if matches!(call.name.name.as_str(), "current_date" | "current_timestamp") => {}
            _ if text.is_some() => {}
            _ => return Err(Error::new("expected a constant; a string needs quotes", expr.span)),
        }
        Ok(PartitionValue { expr, text })
    }
}

fn number(text: &str) -> Literal {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let suffix = SUFFIXES.iter().find(|(letters, _)| letters.eq_ignore_ascii_case(&text[digits.len()..]));
    Literal::Number { digits: digits.to_owned(), suffix: suffix.map(|(_, suffix)| *suffix) }
}

fn literal_text(expr: &Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Literal(Literal::Null) => None,
        ExprKind::Literal(Literal::Boolean(value)) => Some(value.to_string()),
        ExprKind::Literal(
            Literal::Number { digits: text, .. }
            | Literal::String(text)
            | Literal::Date(text)
            | Literal::Timestamp(text)
            | Literal::TimestampLocalTz(text),
        ) => Some(text.clone()),
        ExprKind::Unary { op: UnaryOp::Minus, operand } => match &operand.kind {
            ExprKind::Literal(Literal::Number { digits, .. }) => Some(format!("-{digits}")),
            _ => None,
        },
        _ => None,
    }
}
