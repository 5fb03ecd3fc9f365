//! Parquet's mixture of repeated and bit-packed numbers. Each function returns `None` for damaged input.

use arrow::buffer::{BooleanBuffer, Buffer};

use crate::varint;

/// A bit for each row of a column that has no parent: whether it has a value.
pub(super) fn bits(mut bytes: &[u8], count: usize) -> Option<BooleanBuffer> {
    let (mut words, mut done) = (vec![0u64; count / 64 + 2], 0);
    while done < count {
        let header = varint::read(&mut bytes)?;
        let (is_packed, stated) = (header & 1 == 1, (header >> 1) as usize);
        let length = if is_packed { stated.saturating_mul(8) } else { stated }.min(count - done);
        let body = bytes;
        bytes.split_off(..if is_packed { length.div_ceil(8) } else { 1 })?;
        let mut start = 0;
        while start < length {
            let word = if is_packed { first_word(&body[start / 8..]) } else { u64::from(body[0] & 1).wrapping_neg() };
            let (word, at) = (word & u64::MAX >> (64 - (length - start).min(64)), done + start);
            words[at / 64] |= word << (at % 64);
            words[at / 64 + 1] |= word >> 1 >> (63 - at % 64);
            start += 64;
        }
        done += length;
    }
    Some(BooleanBuffer::new(Buffer::from_vec(words), 0, count))
}

#[inline]
fn first_word(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or_else(|| little_endian(bytes), |word| u64::from_le_bytes(*word))
}

#[inline]
fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, byte| number << 8 | u64::from(*byte))
}

pub(super) fn numbers(mut bytes: &[u8], width: usize, count: usize) -> Option<Vec<u32>> {
    let mut numbers = Vec::with_capacity(count + 8);
    while numbers.len() < count {
        let header = varint::read(&mut bytes)?;
        let (stated, left) = ((header >> 1) as usize, count - numbers.len());
        if header & 1 == 1 {
            let length = stated.saturating_mul(8).min(left);
            unpack(bytes, width, length, &mut numbers)?;
            bytes = &bytes[(length * width).div_ceil(8)..];
        } else {
            let value = little_endian(bytes.split_off(..width.div_ceil(8))?);
            numbers.resize(numbers.len() + stated.min(left), value as u32);
        }
    }
    Some(numbers)
}

/// Appends `count` numbers that are packed from the lowest bit up.
pub(super) fn unpack(bytes: &[u8], width: usize, count: usize, out: &mut Vec<u32>) -> Option<()> {
    type Unpack = fn(&[u8], &mut [[u32; 8]]);
    macro_rules! by_width {
        ($($width:literal)*) => { [$(unpack_groups::<$width>),*] };
    }
    const BY_WIDTH: [Unpack; 33] =
        by_width!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);

    let unpack = BY_WIDTH.get(width).filter(|_| (count * width).div_ceil(8) <= bytes.len())?;
    let (start, groups) = (out.len(), count.div_ceil(8));
    out.resize(start + groups * 8, 0);
    let (values, reach) = (out[start..].as_chunks_mut().0, groups * width + 8);
    match bytes.len() < reach {
        true => unpack(&[bytes, &vec![0; reach - bytes.len()]].concat(), values),
        false => unpack(bytes, values),
    }
    out.truncate(start + count);
    Some(())
}

/// Eight numbers fill `WIDTH` bytes. Each is cut from one word, which may reach eight bytes past them.
fn unpack_groups<const WIDTH: usize>(bytes: &[u8], groups: &mut [[u32; 8]]) {
    for (group, values) in groups.iter_mut().enumerate() {
        let bytes = &bytes[group * WIDTH..][..WIDTH + 8];
        *values = std::array::from_fn(|index| {
            let bit = index * WIDTH;
            (first_word(&bytes[bit / 8..]) >> (bit % 8) & !(u64::MAX << WIDTH)) as u32
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_and_repeated_runs_follow_each_other() {
        let stored = [0b11, 0b1000_1000, 0b1100_0110, 0b1111_1010, 0b110, 5];
        assert_eq!(numbers(&stored, 3, 11), Some(vec![0, 1, 2, 3, 4, 5, 6, 7, 5, 5, 5]));
        assert_eq!(numbers(&stored, 3, 12), None);
        assert_eq!(numbers(&stored[..3], 3, 5), Some(vec![0, 1, 2, 3, 4]));
    }

    #[test]
    fn runs_of_bits_cross_words() {
        let present = bits(&[0x7a, 1, 0b11, 0b1000_0101, 0x82, 0x01, 0, 0b100, 1], 136).unwrap();
        assert_eq!(present.set_indices().collect::<Vec<_>>(), (0..62).chain([63, 68, 134, 135]).collect::<Vec<_>>());
    }
}
