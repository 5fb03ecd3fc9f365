//! Reads delimited text.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray};
use base64::Engine;

use super::Syntax;
use super::split::{cut, find, find_marks, items};
use crate::codec::BASE64;
use crate::codec::misfits::Misfits;
use crate::codec::timestamps::TimestampFormats;
use crate::format::{DecodeRequest, Decoder, is_true};
use crate::nested::{Keep, Shape, struct_array, union_array};
use crate::text::{Cell, CellParser, parse_boolean, parse_int};
use crate::{Column, HiveType, Result};

/// Cuts records into the cells of the projected columns.
pub(super) struct RowDecoder {
    columns: Vec<(usize, Column)>,
    stored_columns: usize,
    values: ColumnDecoder,
}

impl RowDecoder {
    pub fn new(syntax: Syntax, request: &DecodeRequest) -> Result<Self> {
        let columns = request.columns();
        Ok(Self { columns, stored_columns: request.spec.columns.len(), values: ColumnDecoder::new(syntax, request)? })
    }

    fn cells<'a>(&self, records: &[&'a [u8]]) -> Vec<Vec<Cell<'a>>> {
        let syntax = &self.values.syntax;
        let wanted = self.columns.iter().map(|(index, _)| index + 1).max().unwrap_or(0);
        let mut ends = vec![0; wanted + 1];
        let marks = wanted - usize::from(syntax.last_column_takes_rest && wanted == self.stored_columns);
        let mut cells: Vec<Vec<Cell>> = self.columns.iter().map(|_| Vec::with_capacity(records.len())).collect();
        let mut short = Vec::new();
        for &record in records {
            let found = match (&syntax.delimiter[..], syntax.escape) {
                (&[mark], None) => find_marks(record, mark, &mut ends[..marks]),
                _ => find_delimiters(syntax, record, &mut ends[..marks]),
            };
            ends[found] = record.len();
            if found < marks.min(self.stored_columns - 1) {
                short.push((record, found + 1));
            }
            for (&(index, _), cells) in self.columns.iter().zip(&mut cells) {
                let start = if index == 0 { 0 } else { ends[index - 1] + syntax.delimiter.len() };
                cells.push(if index <= found { syntax.cell(&record[start..ends[index]]) } else { None });
            }
        }
        self.values.misfits.report_short(&short, self.stored_columns, "FIELDS TERMINATED BY");
        cells
    }
}

fn find_delimiters(syntax: &Syntax, record: &[u8], ends: &mut [usize]) -> usize {
    let mut start = 0;
    for (found, end) in ends.iter_mut().enumerate() {
        let Some(length) = find(&record[start..], &syntax.delimiter, syntax.escape) else { return found };
        *end = start + length;
        start = *end + syntax.delimiter.len();
    }
    ends.len()
}

impl Decoder for RowDecoder {
    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        if self.columns.is_empty() {
            return Ok(Vec::new());
        }
        let cells = self.cells(records);
        self.columns.iter().zip(cells).map(|((_, column), cells)| self.values.column(column, &cells)).collect()
    }
}

impl Syntax {
    #[inline]
    pub fn cell<'a>(&self, bytes: &'a [u8]) -> Cell<'a> {
        // Testing the first byte spares most fields a call to compare the rest.
        (bytes.first() != self.null.first() || bytes != self.null).then_some(bytes)
    }

    fn unescape<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(escape) = self.escape.filter(|escape| bytes.contains(escape)) else { return bytes.into() };
        let mut rest = bytes.iter().copied();
        let plain = std::iter::from_fn(|| match rest.next()? {
            byte if byte != escape => Some(byte),
            _ => Some(rest.next().map_or(escape, |byte| match byte {
                b'n' => b'\n',
                b'r' => b'\r',
                _ => byte,
            })),
        });
        plain.collect()
    }
}

/// Turns the cells of a column into an array.
pub(crate) struct ColumnDecoder {
    pub syntax: Syntax,
    timestamps: TimestampFormats,
    short_booleans: bool,
    misfits: Misfits,
}

impl ColumnDecoder {
    pub fn new(syntax: Syntax, request: &DecodeRequest) -> Result<Self> {
        let short_booleans = is_true(request.spec.setting("hive.lazysimple.extended_boolean_literal"));
        Ok(Self {
            syntax,
            timestamps: TimestampFormats::of(request.spec)?,
            short_booleans,
            misfits: Misfits::new(request),
        })
    }

    pub fn column(&mut self, column: &Column, cells: &[Cell]) -> Result<ArrayRef> {
        let array = self.decode(&column.ty, cells, 1)?;
        self.misfits.report(column);
        Ok(array)
    }

    fn decode(&mut self, ty: &HiveType, cells: &[Cell], level: usize) -> Result<ArrayRef> {
        match ty {
            HiveType::Array(element) => self.array(element, cells, level),
            HiveType::Map(key, value) => self.map(key, value, cells, level),
            HiveType::Struct(fields) => self.structure(fields, cells, level),
            HiveType::Union(alternatives) => self.union(ty, alternatives, cells, level),
            _ if ty.is_text() && self.syntax.escape.is_some() => {
                let plain: Vec<_> = cells.iter().map(|cell| cell.map(|bytes| self.syntax.unescape(bytes))).collect();
                self.primitive(ty, &plain.iter().map(Option::as_deref).collect::<Vec<_>>())
            }
            _ => self.primitive(ty, cells),
        }
    }

    fn primitive(&mut self, ty: &HiveType, cells: &[Cell]) -> Result<ArrayRef> {
        let parser = CellParser { cells, misfit: &mut |value| self.misfits.note(value, ty) };
        match ty {
            HiveType::Boolean if self.short_booleans => Ok(parser.booleans(|text| match text {
                b"1" | b"t" | b"T" => Some(true),
                b"0" | b"f" | b"F" => Some(false),
                _ => parse_boolean(text),
            })),
            // What is not Base64 stands for itself.
            HiveType::Binary => {
                let values = cells
                    .iter()
                    .map(|cell| cell.map(|text| BASE64.decode(text).map_or(Cow::Borrowed(text), Cow::Owned)));
                Ok(Arc::new(BinaryArray::from_iter(values)))
            }
            _ => self.timestamps.parse(parser, ty),
        }
    }

    fn array(&mut self, element: &HiveType, cells: &[Cell], level: usize) -> Result<ArrayRef> {
        let (syntax, mut shape, mut elements) = (&self.syntax, Shape::with_capacity(cells.len()), Vec::new());
        for cell in cells {
            elements.extend(
                items(cell.unwrap_or_default(), syntax.separators[level], syntax.escape).map(|item| syntax.cell(item)),
            );
            shape.push(cell.is_some(), elements.len());
        }
        shape.array(element, self.decode(element, &elements, level + 1)?)
    }

    fn map(&mut self, key: &HiveType, value: &HiveType, cells: &[Cell], level: usize) -> Result<ArrayRef> {
        let (syntax, mut shape) = (&self.syntax, Shape::with_capacity(cells.len()));
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for cell in cells {
            for entry in items(cell.unwrap_or_default(), syntax.separators[level], syntax.escape) {
                let (key, value) = cut(entry, syntax.separators[level + 1], syntax.escape);
                keys.push(syntax.cell(key));
                values.push(value.and_then(|value| syntax.cell(value)));
            }
            shape.push(cell.is_some(), keys.len());
        }
        let parts = [self.decode(key, &keys, level + 2)?, self.decode(value, &values, level + 2)?];
        shape.map([key, value], parts, Keep::First)
    }

    fn structure(&mut self, fields: &[Column], cells: &[Cell], level: usize) -> Result<ArrayRef> {
        let (mut rests, mut arrays) = (cells.to_vec(), Vec::new());
        for (index, field) in fields.iter().enumerate() {
            let syntax = &self.syntax;
            let takes_rest = syntax.last_column_takes_rest && index + 1 == fields.len();
            let parts = rests.iter_mut().map(|rest| {
                let part;
                (part, *rest) =
                    if takes_rest { ((*rest)?, None) } else { cut((*rest)?, syntax.separators[level], syntax.escape) };
                syntax.cell(part)
            });
            let parts: Vec<Cell> = parts.collect();
            arrays.push(self.decode(&field.ty, &parts, level + 1)?);
        }
        struct_array(fields, arrays, cells.iter().map(Option::is_some).collect())
    }

    fn union(&mut self, ty: &HiveType, alternatives: &[HiveType], cells: &[Cell], level: usize) -> Result<ArrayRef> {
        let rows = cells.iter().map(|cell| {
            let (tag, value) = cut((*cell)?, self.syntax.separators[level], self.syntax.escape);
            let tag = parse_int::<u8>(tag).filter(|tag| usize::from(*tag) < alternatives.len());
            if tag.is_none() {
                self.misfits.note((*cell)?, ty);
            }
            Some((tag?, value.and_then(|value| self.syntax.cell(value))))
        });
        let rows: Vec<_> = rows.collect();
        union_array(alternatives, &rows, |ty, cells| self.decode(ty, cells, level + 1))
    }
}
