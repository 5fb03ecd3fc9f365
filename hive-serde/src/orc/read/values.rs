//! Decoders of the values that take more than one stream. They see only the rows that are not NULL.

use arrow::array::{BinaryArray, StringViewArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};

use super::runs::Runs;
use super::stream::Stream;
use crate::calendar::{Calendar, WriterZone};
use crate::evolve::{fit_texts, texts_of_bytes};
use crate::orc::encoding::{BASE_SECOND, is_stored_late, unpack_nanos};
use crate::picks::Picks;
use crate::reading::damaged;
use crate::time::NANOS_PER_SECOND;
use crate::{HiveType, Result};

/// Puts a default in the place of each NULL.
fn spread<T: Copy + Default>(dense: Vec<T>, nulls: Option<&NullBuffer>) -> Vec<T> {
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

/// The keys, checked to lie in a dictionary of so many words.
pub(super) fn keys(stored: &[i64], picks: Picks, words: usize) -> Result<UInt32Array> {
    // A key that is negative or too large sets the sign.
    match stored.iter().fold(0, |bits, key| bits | key | (words as i64 - 1).wrapping_sub(*key)) >= 0 {
        true => Ok(UInt32Array::new(picks.gather(stored, |key| key as u32).into(), picks.nulls)),
        false => Err(damaged("a column refers to a word that its dictionary lacks")),
    }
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
