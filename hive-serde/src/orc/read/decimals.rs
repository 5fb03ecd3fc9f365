//! Decimals: numbers of any length, each with a scale of its own. One that does not fit its type is NULL.

use arrow::array::Decimal128Array;

use super::stream::{Stream, ended_early};
use crate::Result;
use crate::picks::Picks;
use crate::text::rescale;
use crate::varint::unzigzag;

/// Where fewer than one value in so many is wanted, the others are counted and not decoded.
const SPARSE: usize = 8;
const TOP_BITS: u64 = 0x8080_8080_8080_8080;

/// Passes a value for each of `scales`, and returns the picked ones at the precision and scale of `ty`.
pub(super) fn read(digits: &mut Stream, scales: &[i64], picks: Picks, ty: (u8, u8)) -> Result<Decimal128Array> {
    let fitted = |value, stored_scale: i64| rescale(value, stored_scale as i32, ty.0, ty.1);
    let is_present = |row: usize| picks.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    if let Some(places) = picks.places().filter(|places| places.len() * SPARSE < scales.len()) {
        let (mut values, mut passed) = (vec![None; places.len()], 0);
        for (row, &place) in places.iter().enumerate().filter(|(row, _)| is_present(*row)) {
            skip(digits, place as usize - passed)?;
            let (value, length) = long_varint(digits.peek(MAX_VARINT)?).ok_or_else(ended_early)?;
            digits.advance(length);
            (values[row], passed) = (fitted(value, scales[place as usize]), place as usize + 1);
        }
        return skip(digits, scales.len() - passed).map(|()| values.into());
    }
    let (values, all_bits) = all(digits, scales.len())?;
    let all_fit = all_bits < u64::MAX && rescale((all_bits / 2 + 1).into(), 0, ty.0, 0).is_some();
    if all_fit && scales.iter().fold(0, |differences, stored| differences | (stored ^ i64::from(ty.1))) == 0 {
        let values = if picks.places().is_some() { picks.gather(&values, |value| value) } else { values };
        return Ok(Decimal128Array::new(values.into(), picks.nulls));
    }
    let values: Vec<_> = values.into_iter().zip(scales).map(|(value, stored)| fitted(value, *stored)).collect();
    let picked = picks.gather(&values, |value| value).into_iter().enumerate();
    Ok(picked.map(|(row, value)| value.filter(|_| is_present(row))).collect())
}

/// Also returns all the bits that the stored numbers have between them.
fn all(digits: &mut Stream, count: usize) -> Result<(Vec<i128>, u64)> {
    let (mut values, mut all_bits) = (Vec::with_capacity(count), 0);
    while values.len() < count {
        let bytes = digits.peek(MAX_VARINT)?;
        let mut used = short_varints(bytes, count, &mut values, &mut all_bits);
        if used == 0 {
            let (value, length) = long_varint(bytes).ok_or_else(ended_early)?;
            values.push(value);
            (used, all_bits) = (length, u64::MAX);
        }
        digits.advance(used);
    }
    Ok((values, all_bits))
}

/// A number ends at a byte without the top bit.
fn skip(digits: &mut Stream, mut count: usize) -> Result<()> {
    while count > 0 {
        let bytes = Some(digits.peek(1)?).filter(|bytes| !bytes.is_empty()).ok_or_else(ended_early)?;
        let mut used = 0;
        while let Some(word) = bytes[used..].first_chunk().map(|word| u64::from_le_bytes(*word))
            && count > 0
        {
            // Each byte counts the ends up to itself.
            let ends = ((!word & TOP_BITS) >> 7).wrapping_mul(TOP_BITS >> 7);
            if count > (ends >> 56) as usize {
                (used, count) = (used + 8, count - (ends >> 56) as usize);
            } else {
                let reached = (ends | TOP_BITS) - count as u64 * (TOP_BITS >> 7);
                (used, count) = (used + (reached & TOP_BITS).trailing_zeros() as usize / 8 + 1, 0);
            }
        }
        while count > 0 && used < bytes.len() {
            (used, count) = (used + 1, count - usize::from(bytes[used] < 0x80));
        }
        digits.advance(used);
    }
    Ok(())
}

/// The length of the largest decimal.
const MAX_VARINT: usize = 19;

/// Decodes numbers of up to eight bytes, a word at a time, and returns the bytes used.
fn short_varints(bytes: &[u8], wanted: usize, values: &mut Vec<i128>, all_bits: &mut u64) -> usize {
    let mut used = 0;
    while values.len() < wanted {
        let Some(word) = bytes[used..].first_chunk().map(|word| u64::from_le_bytes(*word)) else { break };
        let ends = !word & TOP_BITS;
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
