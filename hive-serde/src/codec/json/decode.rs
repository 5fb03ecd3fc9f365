//! Reads JSON. A value that does not fit its column is NULL, and text that is not JSON is an error.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray};
use base64::Engine;
use hashbrown::HashMap;

use super::parts::{Part, each_element, each_entry, is_fractional, plain_strings, respell, unquote};
use super::{Json, Options};
use crate::codec::BASE64;
use crate::codec::misfits::{Misfits, quoted};
use crate::codec::timestamps::TimestampFormats;
use crate::format::{DecodeRequest, Decoder};
use crate::nested::{Keep, Shape, struct_array, union_array};
use crate::text::{Cell, CellParser, parse_boolean, parse_decimal, parse_double, parse_int, parse_timestamp};
use crate::{Column, Error, HiveType, Result, Zone};

pub(super) struct RowDecoder {
    keys: KeyIndex,
    stored_columns: usize,
    columns: Vec<(usize, Column)>,
    path: String,
    values: ValueDecoder,
}

impl RowDecoder {
    pub fn new(options: Options, request: &DecodeRequest) -> Result<Self> {
        let (keys, timestamps) = (KeyIndex::new(&request.spec.columns, &options), TimestampFormats::of(request.spec)?);
        let values = ValueDecoder { options, timestamps, misfits: Misfits::new(request) };
        Ok(Self {
            keys,
            stored_columns: request.spec.columns.len(),
            columns: request.columns(),
            path: request.path.into(),
            values,
        })
    }

    /// Puts each value of a line in its column's place, and returns whether all of the line was read.
    fn read_row<'a>(&self, line: &'a str, row: &mut [Part<'a>]) -> Result<bool, String> {
        let (options, mut unknown) = (&self.values.options, None);
        let whole = if options.class == Json::OpenX && line.starts_with('[') {
            let mut places = row.iter_mut();
            each_element(line, |value| places.next().into_iter().for_each(|place| *place = value)).map(|()| true)
        } else {
            each_entry(line.trim_end_matches(','), |key, value| match self.keys.find(&key, options) {
                Some(index) => row[index] = value,
                None => unknown = Some(key),
            })
        };
        match unknown.filter(|_| options.refuses_unknown_keys) {
            Some(key) => Err(format!("has the key {}, which is no column", quoted(&key))),
            None => whole.map_err(|error| format!("is not one JSON object ({error}); each line must hold a whole one")),
        }
    }
}

impl Decoder for RowDecoder {
    fn skips_blank_records(&self) -> bool {
        !self.values.options.blank_lines_are_null
    }

    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        let lines = self.values.misfits.texts(records);
        let mut columns: Vec<Vec<Part>> = vec![Vec::new(); self.columns.len()];
        let (mut row, mut malformed, mut overlong) = (vec![None; self.stored_columns], Vec::new(), Vec::new());
        for line in lines.iter().map(|line| line.trim()) {
            row.fill(None);
            match if line.is_empty() { Ok(true) } else { self.read_row(line, &mut row) } {
                Ok(whole) => overlong.extend((!whole).then_some(line.as_bytes())),
                Err(_) if self.values.options.malformed_lines_are_null => {
                    row.fill(None);
                    malformed.push(line.as_bytes());
                }
                Err(reason) => {
                    return Err(Error::corrupt(&self.path, format!("the line {} {reason}", quoted(line.as_bytes()))));
                }
            }
            self.columns.iter().zip(&mut columns).for_each(|((index, _), parts)| parts.push(row[*index]));
        }
        self.values.misfits.report_rows(
            &malformed,
            "held malformed JSON, and read as NULLs",
            "The table sets ignore.malformed.json.",
        );
        self.values.misfits.report_rows(
            &overlong,
            "had text after the JSON object, which was ignored",
            "Each object needs a line of its own.",
        );
        let arrays = self.columns.iter().zip(columns).map(|((_, column), parts)| {
            let array = self.values.decode(&column.ty, &parts);
            self.values.misfits.report(column);
            array
        });
        arrays.collect()
    }
}

/// Finds the column or field of a key.
struct KeyIndex(HashMap<Vec<u8>, usize>);

impl KeyIndex {
    fn new(fields: &[Column], options: &Options) -> Self {
        let numbered = (0..fields.len()).map(|index| (format!("_col{index}"), index));
        let named = fields.iter().map(|field| options.key_of(&field.name)).zip(0..);
        let keys = numbered
            .chain(named)
            .map(|(key, index)| (if options.case_sensitive { key } else { key.to_lowercase() }.into_bytes(), index));
        Self(keys.collect())
    }

    fn find(&self, key: &[u8], options: &Options) -> Option<usize> {
        let respelled = || {
            let key = String::from_utf8_lossy(key);
            let key = if options.case_sensitive { key.into_owned() } else { key.to_lowercase() };
            self.0
                .get(key.as_bytes())
                .or_else(|| self.0.get(key.replace('.', "_").as_bytes()).filter(|_| options.dots_in_keys))
        };
        let may_differ = || key.iter().any(|byte| byte.is_ascii_uppercase() || *byte == b'.' || !byte.is_ascii());
        self.0.get(key).or_else(|| may_differ().then(respelled)?).copied()
    }
}

pub(super) struct ValueDecoder {
    pub options: Options,
    pub timestamps: TimestampFormats,
    pub misfits: Misfits,
}

impl ValueDecoder {
    pub fn decode(&mut self, ty: &HiveType, parts: &[Part]) -> Result<ArrayRef> {
        match ty {
            HiveType::Array(element) => self.array(ty, element, parts),
            HiveType::Map(key, value) => self.map(ty, key, value, parts),
            HiveType::Struct(fields) => self.structure(ty, fields, parts),
            HiveType::Union(alternatives) => self.union(ty, alternatives, parts),
            HiveType::String if let Some(strings) = plain_strings(parts) => Ok(Arc::new(strings)),
            _ => {
                let texts: Vec<_> = parts.iter().map(|part| part.map(|text| self.plain_text(text, ty))).collect();
                self.primitive(ty, &texts.iter().map(Option::as_deref).collect::<Vec<_>>())
            }
        }
    }

    /// What a value says, in the form in which delimited text would hold it.
    fn plain_text<'a>(&self, text: &'a str, ty: &HiveType) -> Cow<'a, [u8]> {
        match unquote(text) {
            Some(Cow::Borrowed(contents)) if !ty.is_text() && *ty != HiveType::Binary => contents.trim_ascii().into(),
            Some(contents) => contents,
            None if ty.is_text()
                && (text.starts_with(['{', '[']) || self.options.class == Json::Hive && is_fractional(text)) =>
            {
                let mut respelled = Vec::new();
                respell(&mut respelled, text);
                respelled.into()
            }
            None if ty.is_numeric() && matches!(text, "true" | "false") => {
                if text == "true" { b"1" } else { b"0" }.into()
            }
            None if ty.is_integer() && text.contains(['e', 'E']) => parse_double(text.as_bytes())
                .map_or(text.as_bytes().into(), |number| number.trunc().to_string().into_bytes().into()),
            None => text.as_bytes().into(),
        }
    }

    fn primitive(&mut self, ty: &HiveType, cells: &[Cell]) -> Result<ArrayRef> {
        let parser = CellParser { cells, misfit: &mut |value| self.misfits.note(value, ty) };
        Ok(match ty {
            HiveType::Boolean => {
                parser.booleans(|text| parse_boolean(text).or_else(|| Some(parse_int::<i64>(text)? != 0)))
            }
            HiveType::Binary if !self.options.raw_binary => {
                let decode = |text: &[u8]| BASE64.decode(text).inspect_err(|_| self.misfits.note(text, ty)).ok();
                Arc::new(BinaryArray::from_iter(
                    cells.iter().copied().scan(decode, |decode, cell| Some(cell.and_then(decode))),
                ))
            }
            HiveType::Timestamp if self.options.class == Json::OpenX => {
                parser.wide(ty, |text| self.timestamps.timestamp(text).or_else(|| openx_timestamp(text)))
            }
            _ => self.timestamps.parse(parser, ty)?,
        })
    }

    /// Runs `split` on a value, and returns whether it is there and has the shape that `split` expects.
    fn is_present<'a, T>(
        &mut self,
        ty: &HiveType,
        part: Part<'a>,
        split: impl FnOnce(&'a str, &Options) -> serde_json::Result<T>,
    ) -> bool {
        part.is_some_and(|text| {
            split(text, &self.options).inspect_err(|_| self.misfits.note(text.trim_matches('"').as_bytes(), ty)).is_ok()
        })
    }

    fn array(&mut self, ty: &HiveType, element: &HiveType, parts: &[Part]) -> Result<ArrayRef> {
        let (mut shape, mut elements) = (Shape::with_capacity(parts.len()), Vec::new());
        for part in parts {
            let present = self.is_present(ty, *part, |text, options| {
                if options.class == Json::OpenX && !text.starts_with('[') && text != "\"\"" {
                    elements.push(Some(text));
                    return Ok(());
                }
                each_element(text, |element| elements.push(element))
            });
            shape.push(present, elements.len());
        }
        shape.array(element, self.decode(element, &elements)?)
    }

    fn map(&mut self, ty: &HiveType, key: &HiveType, value: &HiveType, parts: &[Part]) -> Result<ArrayRef> {
        let (mut shape, mut keys, mut values) = (Shape::with_capacity(parts.len()), Vec::new(), Vec::new());
        for part in parts {
            let present = self.is_present(ty, *part, |text, options| {
                each_entry(text, |key, value| {
                    keys.push(if options.lowercases_map_keys {
                        String::from_utf8_lossy(&key).to_lowercase().into_bytes().into()
                    } else {
                        key
                    });
                    values.push(value);
                })
            });
            shape.push(present, keys.len());
        }
        let keys = self.primitive(key, &keys.iter().map(|key| Some(&**key)).collect::<Vec<_>>())?;
        shape.map([key, value], [keys, self.decode(value, &values)?], Keep::Last)
    }

    fn structure(&mut self, ty: &HiveType, fields: &[Column], parts: &[Part]) -> Result<ArrayRef> {
        let (keys, mut columns) = (KeyIndex::new(fields, &self.options), vec![vec![None; parts.len()]; fields.len()]);
        let present = parts.iter().enumerate().map(|(row, part)| {
            self.is_present(ty, *part, |text, options| {
                each_entry(text, |key, value| {
                    keys.find(&key, options).into_iter().for_each(|field| columns[field][row] = value)
                })
            })
        });
        let present = present.collect();
        let arrays = fields.iter().zip(columns).map(|(field, parts)| self.decode(&field.ty, &parts));
        struct_array(fields, arrays.collect::<Result<_>>()?, present)
    }

    /// A union is an object whose one key is the tag.
    fn union(&mut self, ty: &HiveType, alternatives: &[HiveType], parts: &[Part]) -> Result<ArrayRef> {
        let mut rows = vec![None; parts.len()];
        for (part, row) in parts.iter().zip(&mut rows) {
            let tag = |key: &[u8]| parse_int::<u8>(key).filter(|tag| usize::from(*tag) < alternatives.len());
            self.is_present(ty, *part, |text, _| {
                each_entry(text, |key, value| *row = tag(&key).map(|tag| (tag, value)))
            });
        }
        union_array(alternatives, &rows, |ty, parts| self.decode(ty, parts))
    }
}

/// Seconds from the epoch, milliseconds if there are 13 digits or more, or ISO 8601 with a zone.
fn openx_timestamp(text: &[u8]) -> Option<i128> {
    if let Some(nanos) = parse_decimal(text, 27, 9) {
        return Some(if text.len() >= 13 && !text.contains(&b'.') { nanos / 1000 } else { nanos });
    }
    let (local, zone) = text.split_at(text.iter().rposition(|byte| b"Z+-".contains(byte))?);
    Some(Zone::parse(str::from_utf8(zone).ok()?)?.to_instant(parse_timestamp(local)?))
}
