//! The binary forms of Hadoop's and Hive's writables.

use crate::time::{join_second, split_second};

pub(crate) fn put_vlong(out: &mut Vec<u8>, number: i64) {
    if (-112..=127).contains(&number) {
        return out.push(number as u8);
    }
    let (size, mark) = if number < 0 { (!number, -120) } else { (number, -112) };
    let length = 8 - size.leading_zeros() as usize / 8;
    out.push((mark - length as i8) as u8);
    out.extend_from_slice(&size.to_be_bytes()[8 - length..]);
}

/// The length of a number, from its first byte.
pub(crate) fn vlong_length(first: u8) -> usize {
    match first as i8 {
        -112.. => 1,
        mark @ -120.. => (-111 - mark) as usize,
        mark => (-119 - mark) as usize,
    }
}

/// Writes the length, then the bytes.
pub(crate) fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    put_vlong(out, bytes.len() as i64);
    out.extend_from_slice(bytes);
}

/// 31 bits of the seconds; then, if needed, the fraction with its digits reversed, and the other bits.
pub(crate) fn put_timestamp(out: &mut Vec<u8>, nanos: i128) {
    let (seconds, fraction) = split_second(nanos);
    let (high, reversed) = (seconds >> 31, reverse_digits(fraction.into()));
    let continues = high != 0 || reversed != 0;
    out.extend_from_slice(&(seconds as u32 & 0x7fff_ffff | u32::from(continues) << 31).to_be_bytes());
    if continues {
        put_vlong(out, if high == 0 { reversed } else { -reversed - 1 });
    }
    if high != 0 {
        put_vlong(out, high);
    }
}

fn reverse_digits(number: i64) -> i64 {
    (0..9).fold((0, number), |(reversed, rest), _| (reversed * 10 + rest % 10, rest / 10)).0
}

/// The shortest two's complement, as Java's `BigInteger` gives it.
pub(crate) fn big_integer(number: i128, buffer: &mut [u8; 16]) -> &[u8] {
    *buffer = number.to_be_bytes();
    let spare_bits = (if number < 0 { !number } else { number }).leading_zeros() - 1;
    &buffer[spare_bits as usize / 8..]
}

/// Holds the bytes that are still to be read. Each method gives `None` if they end too soon.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn vlong(&mut self) -> Option<i64> {
        let (&first, rest) = self.take(vlong_length(*self.0.first()?))?.split_first()?;
        let size = rest.iter().fold(0i64, |size, byte| size << 8 | i64::from(*byte));
        Some(match first as i8 {
            small @ -112.. => small.into(),
            -120.. => size,
            _ => !size,
        })
    }

    pub fn length(&mut self) -> Option<usize> {
        usize::try_from(self.vlong()?).ok()
    }

    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    pub fn timestamp(&mut self) -> Option<i128> {
        let first = u32::from_be_bytes(self.array()?);
        let second = if first >> 31 == 0 { 0 } else { self.vlong()? };
        let (reversed, high) = if second < 0 { (!second, self.vlong()?) } else { (second, 0) };
        let seconds = i64::from(i32::try_from(high).ok()?) << 31 | i64::from(first & 0x7fff_ffff);
        Some(join_second(seconds, reverse_digits(reversed) as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_timestamps_round_trip() {
        let numbers = [0, -112, -113, 127, 128, 65_536, -1_000_000_001, i64::MAX, i64::MIN];
        let mut bytes = Vec::new();
        for number in numbers {
            put_vlong(&mut bytes, number);
            put_timestamp(&mut bytes, i128::from(number) * 20);
        }
        let mut cursor = Cursor(&bytes);
        for number in numbers {
            assert_eq!((cursor.vlong(), cursor.timestamp()), (Some(number), Some(i128::from(number) * 20)));
        }
    }
}
