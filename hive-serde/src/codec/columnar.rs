//! The two SerDes of an RCFile, which keeps each value in a cell of its own.

use arrow::array::ArrayRef;

use super::lazy_binary;
use super::lazy_simple::{ColumnDecoder, Syntax, ValueEncoder};
use crate::format::{BINARY_COLUMNAR_SERDE, DecodeRequest, FileSpec, LAZY_SIMPLE_SERDE};
use crate::text::Cell;
use crate::view::Value;
use crate::{Column, Error, Notices, Result};

/// An empty binary cell is NULL, so an empty STRING is this byte, which is not UTF-8.
const EMPTY_STRING: &[u8] = &[0xbf];

#[derive(Debug, Clone, Copy)]
pub(crate) enum Columnar {
    Text,
    Binary,
}

impl Columnar {
    pub fn of_class(class: &str) -> Option<Self> {
        match class {
            "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe" | LAZY_SIMPLE_SERDE => Some(Self::Text),
            BINARY_COLUMNAR_SERDE => Some(Self::Binary),
            _ => None,
        }
    }

    pub fn decoder(self, request: &DecodeRequest) -> Result<CellDecoder> {
        Ok(match self {
            Self::Text => CellDecoder::Text(Box::new(ColumnDecoder::new(Syntax::of(request.spec)?, request)?)),
            Self::Binary => CellDecoder::Binary { path: request.path.into() },
        })
    }

    pub fn encoder(self, spec: &FileSpec, notices: &Notices) -> Result<CellEncoder> {
        Ok(match self {
            Self::Text => CellEncoder::Text(Box::new(ValueEncoder::new(Syntax::of(spec)?, spec, notices))),
            Self::Binary => CellEncoder::Binary(notices.clone()),
        })
    }
}

pub(crate) enum CellDecoder {
    Text(Box<ColumnDecoder>),
    Binary { path: String },
}

impl CellDecoder {
    pub fn decode<'a>(&mut self, column: &Column, cells: impl Iterator<Item = &'a [u8]>) -> Result<ArrayRef> {
        match self {
            Self::Text(decoder) => {
                decoder.column(column, &cells.map(|cell| decoder.syntax.cell(cell)).collect::<Vec<_>>())
            }
            Self::Binary { path } => {
                let cells = cells.map(|cell| match cell {
                    [] => None,
                    EMPTY_STRING if column.ty.is_text() => Some(&[][..]),
                    _ => Some(cell),
                });
                lazy_binary::decode(&column.ty, &cells.collect::<Vec<Cell>>())
                    .ok_or_else(|| lazy_binary::undecodable(path))
            }
        }
    }
}

pub(crate) enum CellEncoder {
    Text(Box<ValueEncoder>),
    Binary(Notices),
}

impl CellEncoder {
    pub fn encode(&self, out: &mut Vec<u8>, column: &Column, value: Value) -> Result<()> {
        const ADVICE: &str = "Use ColumnarSerDe, or store the rows as ORC or Parquet.";
        let name = &column.name;
        match (self, value) {
            (Self::Text(encoder), value) => encoder.encode(out, column, value),
            (Self::Binary(_), Value::String("")) => out.extend_from_slice(EMPTY_STRING),
            (Self::Binary(notices), Value::Varchar("")) => {
                notices.add(format!(
                    "Column {name}: a binary RCFile has no empty VARCHAR, so it was written as NULL. {ADVICE}"
                ));
            }
            (Self::Binary(_), Value::Binary([])) => {
                return Err(Error::invalid(format!(
                    "column {name} has an empty BINARY, which a binary RCFile cannot hold. {ADVICE}"
                )));
            }
            (Self::Binary(_), value) => lazy_binary::put_bare(out, value),
        }
        Ok(())
    }
}
