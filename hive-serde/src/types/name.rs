//! Type names as the metastore spells them.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::{Column, HiveType, MAX_CHAR_LENGTH, MAX_DECIMAL_PRECISION, MAX_VARCHAR_LENGTH};
use crate::{Error, Result};

const MAX_DEPTH: usize = 100;

const PLAIN_NAMES: [(HiveType, &str); 15] = [
    (HiveType::Void, "void"),
    (HiveType::Boolean, "boolean"),
    (HiveType::TinyInt, "tinyint"),
    (HiveType::SmallInt, "smallint"),
    (HiveType::Int, "int"),
    (HiveType::BigInt, "bigint"),
    (HiveType::Float, "float"),
    (HiveType::Double, "double"),
    (HiveType::String, "string"),
    (HiveType::Binary, "binary"),
    (HiveType::Date, "date"),
    (HiveType::Timestamp, "timestamp"),
    (HiveType::TimestampLocalTz, "timestamp with local time zone"),
    (HiveType::IntervalYearMonth, "interval_year_month"),
    (HiveType::IntervalDayTime, "interval_day_time"),
];

impl fmt::Display for HiveType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            Self::Varchar(length) => write!(f, "varchar({length})"),
            Self::Char(length) => write!(f, "char({length})"),
            Self::Array(element) => write!(f, "array<{element}>"),
            Self::Map(key, value) => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => {
                let fields = fields.iter().format_with(",", |field, f| f(&format_args!("{}:{}", field.name, field.ty)));
                write!(f, "struct<{fields}>")
            }
            Self::Union(alternatives) => write!(f, "uniontype<{}>", alternatives.iter().format(",")),
            plain => f.write_str(PLAIN_NAMES.iter().find(|(ty, _)| ty == plain).ok_or(fmt::Error)?.1),
        }
    }
}

impl FromStr for HiveType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut reader = NameReader(text);
        let ty = reader.ty(0).filter(|_| reader.0.trim().is_empty());
        ty.ok_or_else(|| Error::invalid(format!("'{text}' is not a Hive type")))
    }
}

/// Holds the text that is still to be read.
struct NameReader<'a>(&'a str);

impl<'a> NameReader<'a> {
    fn until(&mut self, stops: &[char]) -> &'a str {
        let (word, rest) = self.0.split_at(self.0.find(stops).unwrap_or(self.0.len()));
        self.0 = rest;
        word.trim()
    }

    fn eat(&mut self, mark: char) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(mark)?;
        Some(())
    }

    fn list<T>(&mut self, [open, close]: [char; 2], mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.eat(open)?;
        let mut items = Vec::new();
        while self.eat(close).is_none() {
            if !items.is_empty() {
                self.eat(',')?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn ty(&mut self, depth: usize) -> Option<HiveType> {
        let name = self.until(&['<', '>', '(', ',']).to_ascii_lowercase();
        if depth > MAX_DEPTH {
            return None;
        }
        if name == "struct" {
            let field = |reader: &mut Self| {
                let name = reader.until(&[':']).trim_matches('`');
                reader.eat(':')?;
                Some(Column::new(name, reader.ty(depth + 1)?))
            };
            return Some(HiveType::Struct(self.list(['<', '>'], field)?.into()));
        }
        if self.0.starts_with('<') {
            return match (name.as_str(), &self.list(['<', '>'], |reader| reader.ty(depth + 1))?[..]) {
                ("array", [element]) => Some(HiveType::array(element.clone())),
                ("map", [key, value]) => Some(HiveType::map(key.clone(), value.clone())),
                ("uniontype", alternatives) => Some(HiveType::Union(alternatives.into())),
                _ => None,
            };
        }
        let sizes = match self.0.starts_with('(') {
            true => self.list(['(', ')'], |reader| reader.until(&[',', ')']).parse::<u32>().ok())?,
            false => Vec::new(),
        };
        let decimal = |precision: u32, scale: u32| {
            ((1..=MAX_DECIMAL_PRECISION.into()).contains(&precision) && scale <= precision)
                .then_some(HiveType::Decimal(precision as u8, scale as u8))
        };
        match (name.as_str(), &sizes[..]) {
            ("decimal", []) => decimal(10, 0),
            ("decimal", &[precision]) => decimal(precision, 0),
            ("decimal", &[precision, scale]) => decimal(precision, scale),
            ("char", &[length @ 1..=MAX_CHAR_LENGTH]) => Some(HiveType::Char(length)),
            ("varchar", &[length @ 1..=MAX_VARCHAR_LENGTH]) => Some(HiveType::Varchar(length)),
            (name, []) => PLAIN_NAMES.iter().find(|(_, plain)| *plain == name).map(|(ty, _)| ty.clone()),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip() {
        let name =
            "struct<Id:decimal(9,2),tags:map<char(3),array<timestamp with local time zone>>,u:uniontype<int,date>>";
        assert_eq!(name.parse::<HiveType>().unwrap().to_string(), name);
        assert_eq!("ARRAY< Decimal >".parse::<HiveType>().unwrap().to_string(), "array<decimal(10,0)>");
    }

    #[test]
    fn malformed_names_are_refused() {
        for name in ["", "array<int", "map<int>", "decimal(39,0)", "char(0)", "int,", &"array<".repeat(100_000)] {
            assert!(name.parse::<HiveType>().is_err());
        }
    }
}
