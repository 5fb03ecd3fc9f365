//! One page of a column: which of its rows have a value, and those values or their places in the dictionary.

use std::ops::Range;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::DataType;
use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::Page as Stored;

use super::plain::{Kind, Plain};
use super::{damaged_page, runs};
use crate::Result;
use crate::picks::Picks;

pub(super) struct Page {
    /// Counted within the row group.
    pub rows: Range<usize>,
    present: Option<BooleanBuffer>,
    values: Values,
}

enum Values {
    Keys(Vec<u32>),
    Plain(Plain),
}

/// Some rows of a page.
pub(super) enum Part {
    Keys(UInt32Array),
    Values(ArrayRef),
}

impl Page {
    /// Keys are checked to be below `words`.
    pub fn new(stored: Stored, rows: Range<usize>, kind: &Kind, is_nullable: bool, words: usize) -> Result<Self> {
        let encoding = stored.encoding();
        let (present, bytes) = split_levels(stored, rows.len(), is_nullable).ok_or_else(damaged_page)?;
        let count = present.as_ref().map_or(rows.len(), BooleanBuffer::count_set_bits);
        let values = match encoding {
            Encoding::PLAIN if kind.data_type != DataType::Boolean => Values::Plain(Plain::new(kind, bytes, count)?),
            _ => {
                let fit = |keys: &Vec<u32>| keys.iter().fold(true, |fit, key| fit & (*key < words as u32));
                Values::Keys(keys(&bytes, encoding, count).filter(fit).ok_or_else(damaged_page)?)
            }
        };
        Ok(Self { present: present.filter(|_| count < rows.len()), rows, values })
    }

    /// `wanted` count from the start of `rows`.
    pub fn read(&self, kind: &Kind, rows: Range<usize>, wanted: Option<&[u32]>) -> Result<Part> {
        let before = rows.start - self.rows.start;
        let nulls = self.present.as_ref().map(|present| NullBuffer::new(present.slice(before, rows.len())));
        let first = self.present.as_ref().map_or(before, |present| present.slice(0, before).count_set_bits());
        let values = first..first + rows.len() - nulls.as_ref().map_or(0, NullBuffer::null_count);
        let picks = Picks::new(nulls.as_ref(), wanted);
        Ok(match &self.values {
            Values::Keys(keys) => {
                Part::Keys(UInt32Array::new(picks.gather(&keys[values], |key| key).into(), picks.nulls))
            }
            Values::Plain(plain) => Part::Values(plain.read(kind, values, &picks)?),
        })
    }
}

/// Which rows have a value, and the bytes of the values.
fn split_levels(stored: Stored, rows: usize, is_nullable: bool) -> Option<(Option<BooleanBuffer>, Bytes)> {
    let (bytes, levels) = match stored {
        Stored::DataPage { buf, .. } if !is_nullable => (buf, 0..0),
        Stored::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
            let length = u32::from_le_bytes(*buf.first_chunk()?) as usize;
            (buf, 4..4 + length)
        }
        // The first writers packed all the bits, with no runs.
        Stored::DataPage { buf, .. } => {
            let present = BooleanBuffer::new(buf.get(..rows.div_ceil(8))?.into(), 0, rows);
            return Some((Some(present), buf.slice(rows.div_ceil(8)..)));
        }
        Stored::DataPageV2 { buf, rep_levels_byte_len: skipped, def_levels_byte_len: length, .. } => {
            (buf, skipped as usize..skipped as usize + length as usize)
        }
        Stored::DictionaryPage { .. } => return None,
    };
    let stored = bytes.get(levels.clone())?;
    let present = if is_nullable { Some(runs::bits(stored, rows)?) } else { None };
    Some((present, bytes.slice(levels.end..)))
}

/// Booleans count as keys of the dictionary `[false, true]`.
fn keys(bytes: &[u8], encoding: Encoding, count: usize) -> Option<Vec<u32>> {
    let mut keys = Vec::new();
    match encoding {
        _ if count == 0 => Some(keys),
        Encoding::PLAIN => runs::unpack(bytes, 1, count, &mut keys).map(|()| keys),
        Encoding::RLE => runs::numbers(bytes.get(4..)?, 1, count),
        Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
            runs::numbers(bytes.get(1..)?, usize::from(bytes[0]), count)
        }
        _ => None,
    }
}
