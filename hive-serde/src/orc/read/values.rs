//! Decoders of the values that take more than one stream. They see only the rows that are not NULL.

use arrow::array::{Array, BinaryArray, StringViewArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};

use super::runs::Runs;
use super::stream::{Stream, ended_early};
use crate::calendar::{Calendar, WriterZone};
use crate::evolve::{fit_texts, texts_of_bytes};
use crate::orc::encoding::{BASE_SECOND, is_stored_late, unpack_nanos};
use crate::reading::damaged;
use crate::text::rescale;
use crate::time::NANOS_PER_SECOND;
use crate::varint::unzigzag;
use crate::{HiveType, Result};

/// Puts a default in the place of each NULL.
pub(super) fn spread<T: Copy + Default>(dense: Vec<T>, nulls: Option<&NullBuffer>) -> Vec<T> {
    let Some(nulls) = nulls else { return dense };
    let mut values = vec![T::default(); nulls.len()];
    nulls.valid_indices().zip(dense).for_each(|(row, value)| values[row] = value);
    values
}

pub(super) fn offsets(lengths: &[i64], nulls: Option<&NullBuffer>) -> Result<OffsetBuffer<i32>> {
    let with_nulls = nulls.map(|_| spread(lengths.to_vec(), nulls));
    let lengths = with_nulls.as_deref().unwrap_or(lengths);
    if lengths.iter().fold(0, |total: u64, length| total.saturating_add(*length as u64)) > i32::MAX as u64 {
        return Err(damaged("the lengths of a column's values are damaged, or add up to over 2 GB in one batch"));
    }
    Ok(OffsetBuffer::from_lengths(lengths.iter().map(|length| *length as usize)))
}

pub(super) fn binaries(data: &mut Stream, lengths: &[i64], nulls: Option<NullBuffer>) -> Result<BinaryArray> {
    let offsets = offsets(lengths, nulls.as_ref())?;
    let bytes = data.take(offsets[offsets.len() - 1] as usize)?;
    Ok(BinaryArray::try_new(offsets, bytes.into(), nulls)?)
}

pub(super) fn texts(bytes: BinaryArray, ty: &HiveType) -> StringViewArray {
    fit_texts(texts_of_bytes(bytes), ty)
}

/// The keys, checked to lie in the dictionary.
pub(super) fn keys(stored: &[i64], dictionary: &StringViewArray) -> Result<Vec<u32>> {
    let size = dictionary.len() as u64;
    match stored.iter().fold(true, |fits, key| fits & ((*key as u64) < size)) {
        true => Ok(stored.iter().map(|key| *key as u32).collect()),
        false => Err(damaged("a column refers to a word that its dictionary lacks")),
    }
}

pub(super) fn floats<T, const SIZE: usize>(
    data: &mut Stream,
    count: usize,
    from_bytes: impl Fn([u8; SIZE]) -> T,
) -> Result<Vec<T>> {
    Ok(data.take(count * SIZE)?.as_chunks().0.iter().map(|bytes| from_bytes(*bytes)).collect())
}

/// Each value has its own scale. Returns them at the type's, with the places of those that do not fit.
pub(super) fn decimals(
    digits: &mut Stream,
    scales: &[i64],
    precision: u8,
    scale: u8,
) -> Result<(Vec<i128>, Vec<usize>)> {
    let mut values = Vec::with_capacity(scales.len());
    let mut all_bits = 0;
    while values.len() < scales.len() {
        let bytes = digits.peek(MAX_VARINT)?;
        let mut used = short_varints(bytes, scales.len(), &mut values, &mut all_bits);
        if used == 0 {
            let (value, length) = long_varint(bytes).ok_or_else(ended_early)?;
            values.push(value);
            (used, all_bits) = (length, u64::MAX);
        }
        digits.advance(used);
    }
    let all_fit = all_bits < u64::MAX && rescale((all_bits / 2 + 1).into(), 0, precision, 0).is_some();
    let mut misfits = Vec::new();
    if !all_fit || scales.iter().fold(false, |differs, stored| differs | (*stored != i64::from(scale))) {
        for (index, (value, stored)) in values.iter_mut().zip(scales).enumerate() {
            *value = rescale(*value, *stored as i32, precision, scale).unwrap_or_else(|| {
                misfits.push(index);
                0
            });
        }
    }
    Ok((values, misfits))
}

/// The length of the largest decimal.
const MAX_VARINT: usize = 19;

/// Decodes numbers of up to eight bytes, a word at a time, and returns the bytes used.
fn short_varints(bytes: &[u8], wanted: usize, values: &mut Vec<i128>, all_bits: &mut u64) -> usize {
    let mut used = 0;
    while values.len() < wanted {
        let Some(word) = bytes[used..].first_chunk().map(|word| u64::from_le_bytes(*word)) else { break };
        let ends = !word & 0x8080_8080_8080_8080;
        if ends == 0 {
            break;
        }
        let groups = word & (ends ^ (ends - 1));
        let pairs = (groups & 0x007f_007f_007f_007f) | (groups & 0x7f00_7f00_7f00_7f00) >> 1;
        let quads = (pairs & 0x0000_3fff_0000_3fff) | (pairs & 0x3fff_0000_3fff_0000) >> 2;
        let number = (quads & 0x0fff_ffff) | (quads & 0x0fff_ffff_0000_0000) >> 4;
        *all_bits |= number;
        values.push(unzigzag(number).into());
        used += ends.trailing_zeros() as usize / 8 + 1;
    }
    used
}

fn long_varint(bytes: &[u8]) -> Option<(i128, usize)> {
    let length = bytes.iter().take(MAX_VARINT).position(|byte| *byte < 0x80)? + 1;
    let number = bytes[..length].iter().rfold(0, |number, byte| number << 7 | u128::from(byte & 0x7f));
    Some(((number >> 1) as i128 ^ -((number & 1) as i128), length))
}

pub(super) struct Timestamps {
    pub seconds: Runs<i64>,
    pub nanos: Runs<i64>,
    pub zone: WriterZone,
    pub calendar: Calendar,
}

impl Timestamps {
    pub fn take(&mut self, count: usize) -> Result<Vec<i128>> {
        let base = BASE_SECOND - i64::from(self.zone.zone.offset_of_local(BASE_SECOND));
        let stored = self.seconds.take(count)?.iter().zip(self.nanos.take(count)?);
        let times = stored.map(|(second, nanos)| {
            let (second, nanos) = (second.wrapping_add(base), unpack_nanos(*nanos));
            let second = i128::from(second) - i128::from(is_stored_late(second, nanos));
            self.calendar.read_time(self.zone.local_time(second * NANOS_PER_SECOND + i128::from(nanos)))
        });
        Ok(times.collect())
    }
}
