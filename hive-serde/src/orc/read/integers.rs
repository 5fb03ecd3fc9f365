//! Single runs of the two integer encodings. Each function returns `None` for a run that is damaged or cut short.

use crate::orc::encoding::{DIRECT, PATCHED_BASE, SHORT_REPEAT, WIDTHS, width_code};
use crate::varint::{self, unzigzag};

pub(super) fn run_v1<const SIGNED: bool>(bytes: &mut &[u8], out: &mut Vec<i64>) -> Option<()> {
    match *bytes.split_off_first()? as i8 {
        repeats @ 0.. => {
            let step = i64::from(*bytes.split_off_first()? as i8);
            steps(number::<SIGNED>(varint::read(bytes)?), step, repeats as usize + 3, out);
        }
        literals => {
            for _ in 0..literals.unsigned_abs() {
                out.push(number::<SIGNED>(varint::read(bytes)?));
            }
        }
    }
    Some(())
}

pub(super) fn run_v2<const SIGNED: bool>(bytes: &mut &[u8], out: &mut Vec<i64>) -> Option<()> {
    let first = *bytes.split_off_first()?;
    if first >> 6 == SHORT_REPEAT {
        let value = number::<SIGNED>(big_endian(bytes, usize::from(first >> 3) + 1)?);
        out.resize(out.len() + usize::from(first & 7) + 3, value);
        return Some(());
    }
    let code = usize::from(first >> 1 & 31);
    let count = (usize::from(first & 1) << 8 | usize::from(*bytes.split_off_first()?)) + 1;
    match first >> 6 {
        DIRECT => {
            let values = unpack(bytes, code, count, out)?;
            values.iter_mut().for_each(|value| *value = number::<SIGNED>(*value as u64));
            Some(())
        }
        PATCHED_BASE => patched_base(bytes, code, count, out),
        _ => delta(number::<SIGNED>(varint::read(bytes)?), bytes, code, count, out),
    }
}

#[inline]
fn number<const SIGNED: bool>(stored: u64) -> i64 {
    if SIGNED { unzigzag(stored) } else { stored as i64 }
}

fn big_endian(bytes: &mut &[u8], length: usize) -> Option<u64> {
    Some(bytes.split_off(..length)?.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

fn steps(first: i64, step: i64, count: usize, out: &mut Vec<i64>) {
    match step {
        0 => out.resize(out.len() + count, first),
        _ => out.extend((0..count as i64).map(|index| first.wrapping_add(step.wrapping_mul(index)))),
    }
}

/// The first step has a sign, which the others share. Without a width, all steps are the same.
fn delta(first: i64, bytes: &mut &[u8], code: usize, count: usize, out: &mut Vec<i64>) -> Option<()> {
    let step = unzigzag(varint::read(bytes)?);
    if code == 0 {
        steps(first, step, count, out);
        return Some(());
    }
    let mut last = first.wrapping_add(step);
    out.extend([first, last]);
    for value in unpack(bytes, code, count.checked_sub(2)?, out)? {
        last = if step < 0 { last.wrapping_sub(*value) } else { last.wrapping_add(*value) };
        *value = last;
    }
    Some(())
}

/// Distances from a base. The high bits of the few large ones follow as patches, each after a gap.
fn patched_base(bytes: &mut &[u8], code: usize, count: usize, out: &mut Vec<i64>) -> Option<()> {
    let (third, fourth) = (*bytes.split_off_first()?, *bytes.split_off_first()?);
    let base_length = usize::from(third >> 5) + 1;
    let sign = 1 << (base_length * 8 - 1);
    let base = big_endian(bytes, base_length)?;
    let base = if base & sign == 0 { base as i64 } else { -((base ^ sign) as i64) };
    let patch_width = WIDTHS[usize::from(third & 31)];
    let entry_code = width_code(patch_width + u32::from(fourth >> 5) + 1);

    let start = out.len();
    unpack(bytes, code, count, out)?;
    unpack(bytes, entry_code, usize::from(fourth & 31), out)?;
    let (values, patches) = out[start..].split_at_mut(count);
    let mut index = 0;
    for &mut entry in patches {
        index += (entry as u64 >> patch_width) as usize;
        let patch = entry as u64 & ((1 << patch_width) - 1);
        *values.get_mut(index)? |= patch.checked_shl(WIDTHS[code])? as i64;
    }
    values.iter_mut().for_each(|value| *value = value.wrapping_add(base));
    out.truncate(start + count);
    Some(())
}

/// Appends `count` numbers that are packed from the highest bit down, and returns them.
fn unpack<'a>(bytes: &mut &[u8], code: usize, count: usize, out: &'a mut Vec<i64>) -> Option<&'a mut [i64]> {
    type Unpack = fn(&[u8], &mut [[i64; 8]]);
    macro_rules! by_width {
        ($($width:literal)*) => { [$(unpack_groups::<$width>),*] };
    }
    const BY_CODE: [Unpack; 32] =
        by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 26 28 30 32 40 48 56 64);

    let width = *WIDTHS.get(code)? as usize;
    let rest = *bytes;
    bytes.split_off(..(count * width).div_ceil(8))?;
    let (start, groups) = (out.len(), count.div_ceil(8));
    out.resize(start + groups * 8, 0);
    let values = out[start..].as_chunks_mut().0;
    let reach = groups * width + 8;
    match rest.len() < reach {
        true => BY_CODE[code](&[rest, &vec![0; reach - rest.len()]].concat(), values),
        false => BY_CODE[code](rest, values),
    }
    out.truncate(start + count);
    Some(&mut out[start..])
}

/// Eight numbers fill `WIDTH` bytes. Each is cut from one word, which may reach eight bytes past them.
fn unpack_groups<const WIDTH: usize>(bytes: &[u8], groups: &mut [[i64; 8]]) {
    for (group, values) in groups.iter_mut().enumerate() {
        let bytes = &bytes[group * WIDTH..][..WIDTH + 8];
        for (index, value) in values.iter_mut().enumerate() {
            let bit = index * WIDTH;
            let word = bytes[bit / 8..].first_chunk().map_or(0, |word| u64::from_be_bytes(*word));
            *value = (word << (bit % 8) >> (64 - WIDTH)) as i64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(mut bytes: &[u8]) -> Option<Vec<i64>> {
        let mut out = Vec::new();
        run_v2::<false>(&mut bytes, &mut out).filter(|()| bytes.is_empty()).map(|()| out)
    }

    #[test]
    fn each_kind_of_run_decodes() {
        assert_eq!(decoded(&[0x09, 0x01, 0x02]), Some(vec![258; 4]));
        assert_eq!(decoded(&[0x44, 0x02, 0b1010_1011, 0b1000_0000]), Some(vec![5, 2, 7]));
        assert_eq!(decoded(&[0xc2, 0x03, 10, 3, 0b0111_0000]), Some(vec![10, 8, 7, 4]));
        assert_eq!(decoded(&[0x82, 0x02, 0x02, 0x01, 0x85, 0b0001_1000, 0b1101_0000]), Some(vec![-5, 16, -3]));
        assert_eq!(decoded(&[0x44, 0x02, 0xff]), None);
    }
}
