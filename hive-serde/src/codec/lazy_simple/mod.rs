//! Delimited text: LazySimpleSerDe, and MultiDelimitSerDe, whose field delimiter may be longer.
//!
//! Each level of nesting has its own separator, and a map takes two. With the defaults, the row
//! `(7, array(1, 2), map('k', 3))` is `7 ^A 1 ^B 2 ^A k ^C 3`.

mod decode;
mod encode;
mod split;

pub(crate) use decode::ColumnDecoder;
pub(crate) use encode::ValueEncoder;

use crate::format::{DecodeRequest, Decoder, Encoder, FileSpec, SerDe, is_true};
use crate::{Error, HiveType, Notices, Result};

#[derive(Debug)]
pub(crate) enum LazySimple {
    OneByte,
    MultiDelimit,
    /// DelimitedJSONSerDe, which feeds scripts: it writes nested and binary values as the `hive` command prints them.
    Printed,
}

impl LazySimple {
    fn syntax(&self, spec: &FileSpec) -> Result<Syntax> {
        let mut syntax = Syntax::of(spec)?;
        if let Self::MultiDelimit = self {
            let delimiter = spec.property("field.delim").filter(|delimiter| !delimiter.is_empty());
            syntax.delimiter =
                delimiter.ok_or_else(|| Error::invalid("MultiDelimitSerDe needs the property field.delim"))?.into();
        }
        Ok(syntax)
    }
}

impl SerDe for LazySimple {
    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>> {
        Ok(Box::new(decode::RowDecoder::new(self.syntax(request.spec)?, request)?))
    }

    fn encoder(&self, spec: &FileSpec, notices: &Notices) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(encode::RowEncoder::new(self.syntax(spec)?, matches!(self, Self::Printed), spec, notices)))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Syntax {
    /// What stands between columns.
    delimiter: Vec<u8>,
    /// By level. There are enough for the table's types.
    separators: Vec<u8>,
    escape: Option<u8>,
    null: Vec<u8>,
    last_column_takes_rest: bool,
}

impl Syntax {
    pub fn of(spec: &FileSpec) -> Result<Self> {
        let named = |names: &[&str], default| {
            names.iter().find_map(|name| spec.property(name)).map_or(default, |value| byte(value, default))
        };
        let chosen = [
            named(&["field.delim", "serialization.format"], 1),
            // Hive 2 misspelled this name, and its tables are still around.
            named(&["collection.delim", "colelction.delim"], 2),
            named(&["mapkey.delim"], 3),
        ];
        let mut separators: Vec<u8> =
            chosen.into_iter().chain(4..=8).chain([11]).chain(14..=26).chain(28..=31).chain(128..=255).collect();
        let needed = 1 + spec.columns.iter().map(|column| levels(&column.ty)).max().unwrap_or(0);
        if needed > separators.len() {
            return Err(Error::invalid(format!("delimited text holds at most {} levels of nesting", separators.len())));
        }
        separators.truncate(needed.max(8));
        Ok(Self {
            delimiter: vec![separators[0]],
            separators,
            escape: spec.property("escape.delim").map(|value| byte(value, b'\\')),
            null: spec.property("serialization.null.format").unwrap_or("\\N").into(),
            last_column_takes_rest: is_true(spec.property("serialization.last.column.takes.rest")),
        })
    }
}

/// A property names a byte by its number or by its first character.
fn byte(value: &str, default: u8) -> u8 {
    value
        .parse::<i8>()
        .map(|number| number as u8)
        .unwrap_or_else(|_| value.chars().next().map_or(default, |first| first as u8))
}

fn levels(ty: &HiveType) -> usize {
    match ty {
        HiveType::Array(element) => 1 + levels(element),
        HiveType::Map(key, value) => 2 + levels(key).max(levels(value)),
        HiveType::Struct(fields) => 1 + fields.iter().map(|field| levels(&field.ty)).max().unwrap_or(0),
        HiveType::Union(alternatives) => 1 + alternatives.iter().map(levels).max().unwrap_or(0),
        _ => 0,
    }
}
