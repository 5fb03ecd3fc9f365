//! Type names.

use hive_serde::types::{MAX_CHAR_LENGTH, MAX_DECIMAL_PRECISION, MAX_VARCHAR_LENGTH};
use hive_serde::{Column, HiveType};

use super::Parser;
use crate::ast::Span;
use crate::limits::MAX_TYPE_NESTING;
use crate::{Error, Result};

const PLAIN: [(&str, HiveType); 16] = [
    ("STRING", HiveType::String),
    ("INT", HiveType::Int),
    ("INTEGER", HiveType::Int),
    ("BIGINT", HiveType::BigInt),
    ("SMALLINT", HiveType::SmallInt),
    ("TINYINT", HiveType::TinyInt),
    ("BOOLEAN", HiveType::Boolean),
    ("FLOAT", HiveType::Float),
    ("REAL", HiveType::Float),
    ("DOUBLE PRECISION", HiveType::Double),
    ("DOUBLE", HiveType::Double),
    ("BINARY", HiveType::Binary),
    ("DATE", HiveType::Date),
    ("TIMESTAMP WITH LOCAL TIME ZONE", HiveType::TimestampLocalTz),
    ("TIMESTAMPLOCALTZ", HiveType::TimestampLocalTz),
    ("TIMESTAMP", HiveType::Timestamp),
];

const WITH_ARGUMENTS: [&str; 7] = ["DECIMAL", "VARCHAR", "CHAR", "ARRAY", "MAP", "STRUCT", "UNIONTYPE"];

impl Parser<'_> {
    pub fn data_type(&mut self) -> Result<HiveType> {
        self.type_at(0)
    }

    pub fn at_type(&self) -> bool {
        PLAIN.iter().any(|(name, _)| self.at(name)) || self.peek().is_any(&WITH_ARGUMENTS) || self.at_decimal_alias()
    }

    fn at_decimal_alias(&self) -> bool {
        self.peek().is_any(&["DEC", "NUMERIC"])
    }

    fn type_at(&mut self, depth: usize) -> Result<HiveType> {
        let start = self.here();
        if depth > MAX_TYPE_NESTING {
            return Err(Error::new(format!("types are nested deeper than the limit of {MAX_TYPE_NESTING}"), start));
        }
        if let Some(plain) = self.choose(&PLAIN) {
            return Ok(plain);
        }
        if !self.at_type() {
            return Err(self.unknown_type());
        }
        match self.advance().text.to_ascii_uppercase().as_str() {
            "VARCHAR" => self.length("VARCHAR", MAX_VARCHAR_LENGTH).map(HiveType::Varchar),
            "CHAR" => self.length("CHAR", MAX_CHAR_LENGTH).map(HiveType::Char),
            "ARRAY" => self.in_angles(|p| p.type_at(depth + 1)).map(HiveType::array),
            "MAP" => self.in_angles(|p| p.map_type(depth + 1)),
            "STRUCT" => Ok(HiveType::Struct(self.in_angles(|p| p.list(|p| p.struct_field(depth + 1)))?.into())),
            "UNIONTYPE" => Ok(HiveType::Union(self.in_angles(|p| p.list(|p| p.type_at(depth + 1)))?.into())),
            _ => self.decimal(start),
        }
    }

    fn unknown_type(&self) -> Error {
        let token = self.peek();
        if !super::name::is_name(token) {
            return self.expected("a type");
        }
        match token.text.to_ascii_uppercase().as_str() {
            "DATETIME" => Error::new("Hive has no DATETIME type; use TIMESTAMP", token.span()),
            _ => Error::unknown(
                "type",
                token.text,
                PLAIN.iter().map(|(name, _)| *name).chain(WITH_ARGUMENTS),
                token.span(),
            ),
        }
    }

    fn in_angles<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("<")?;
        let inner = rule(self)?;
        self.expect(">")?;
        Ok(inner)
    }

    fn length(&mut self, name: &str, max: u32) -> Result<u32> {
        let start = self.here();
        match self.in_parens(Self::unsigned)? {
            length if (1..=max).contains(&length) => Ok(length),
            _ => Err(Error::new(format!("the length of a {name} must be from 1 to {max}"), self.since(start))),
        }
    }

    fn decimal(&mut self, start: Span) -> Result<HiveType> {
        let (precision, scale) = match self.at("(") {
            true => self.in_parens(|p| Ok((p.unsigned()?, p.clause(",", Self::unsigned)?.unwrap_or(0))))?,
            false => (10, 0),
        };
        let problem = if !(1..=MAX_DECIMAL_PRECISION).contains(&precision) {
            format!("the precision of a DECIMAL must be from 1 to {MAX_DECIMAL_PRECISION}")
        } else if scale > precision {
            "the scale of a DECIMAL must not be above its precision".to_owned()
        } else {
            return Ok(HiveType::Decimal(precision, scale));
        };
        Err(Error::new(problem, self.since(start)))
    }

    fn map_type(&mut self, depth: usize) -> Result<HiveType> {
        let start = self.here();
        let key = self.type_at(depth)?;
        if !key.is_primitive() {
            return Err(Error::new("the key of a MAP must have a primitive type", self.since(start)));
        }
        self.expect(",")?;
        Ok(HiveType::map(key, self.type_at(depth)?))
    }

    fn struct_field(&mut self, depth: usize) -> Result<Column> {
        let name = self.word_as_written()?;
        self.expect(":")?;
        let ty = self.type_at(depth)?;
        // Hive's metastore has no place for a field's comment either.
        self.clause("COMMENT", Self::string)?;
        Ok(Column::new(name, ty))
    }
}
