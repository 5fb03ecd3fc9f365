//! Run-length encoded streams of bytes, booleans and integers.

use arrow::buffer::BooleanBuffer;

use super::integers;
use super::stream::{Positions, Stream, ended_early};
use crate::Result;

/// No run of any encoding is longer.
const MAX_RUN_BYTES: usize = 4608;

/// Takes one run off the front of the bytes, and appends its values.
type DecodeRun<T> = fn(&mut &[u8], &mut Vec<T>) -> Option<()>;

pub(super) struct Runs<T> {
    stream: Stream,
    decode: DecodeRun<T>,
    values: Vec<T>,
    taken: usize,
}

impl<T> Runs<T> {
    fn new(stream: Stream, decode: DecodeRun<T>) -> Self {
        Self { stream, decode, values: Vec::new(), taken: 0 }
    }

    /// Memory grows with the values that are there, whatever `count` claims.
    pub fn take(&mut self, count: usize) -> Result<&[T]> {
        if self.values.len() - self.taken < count {
            self.values.drain(..std::mem::take(&mut self.taken));
            while self.values.len() < count {
                let mut bytes = self.stream.peek(MAX_RUN_BYTES)?;
                let available = bytes.len();
                (self.decode)(&mut bytes, &mut self.values).ok_or_else(ended_early)?;
                let used = available - bytes.len();
                self.stream.advance(used);
            }
        }
        self.taken += count;
        Ok(&self.values[self.taken - count..self.taken])
    }

    pub fn seek(&mut self, positions: &mut Positions) -> Result<()> {
        self.stream.seek(positions)?;
        self.values.clear();
        self.taken = 0;
        self.take(positions.take()?).map(|_| ())
    }
}

impl Runs<u8> {
    pub fn bytes(stream: Stream) -> Self {
        Self::new(stream, byte_run)
    }
}

impl Runs<i64> {
    pub fn integers(stream: Stream, is_version_2: bool, is_signed: bool) -> Self {
        let decode = match (is_version_2, is_signed) {
            (false, false) => integers::run_v1::<false>,
            (false, true) => integers::run_v1::<true>,
            (true, false) => integers::run_v2::<false>,
            (true, true) => integers::run_v2::<true>,
        };
        Self::new(stream, decode)
    }
}

fn byte_run(bytes: &mut &[u8], out: &mut Vec<u8>) -> Option<()> {
    match *bytes.split_off_first()? as i8 {
        repeats @ 0.. => out.resize(out.len() + repeats as usize + 3, *bytes.split_off_first()?),
        literals => out.extend_from_slice(bytes.split_off(..usize::from(literals.unsigned_abs()))?),
    }
    Some(())
}

/// Eight to a byte, the first in the highest bit.
pub(super) struct Booleans {
    bytes: Runs<u8>,
    /// The last byte, in Arrow's order, of which `used` bits are taken.
    last: u8,
    used: usize,
}

impl Booleans {
    pub fn new(stream: Stream) -> Self {
        Self { bytes: Runs::bytes(stream), last: 0, used: 0 }
    }

    pub fn take(&mut self, count: usize) -> Result<BooleanBuffer> {
        let start = self.used;
        let begun = (start > 0).then_some(self.last);
        let fresh = self.bytes.take(start.saturating_add(count).div_ceil(8) - usize::from(start > 0))?;
        let bytes: Vec<u8> = begun.into_iter().chain(fresh.iter().map(|byte| byte.reverse_bits())).collect();
        (self.last, self.used) = (bytes.last().copied().unwrap_or_default(), (start + count) % 8);
        Ok(BooleanBuffer::new(bytes.into(), start, count))
    }

    pub fn seek(&mut self, positions: &mut Positions) -> Result<()> {
        self.bytes.seek(positions)?;
        self.used = 0;
        self.take(positions.take()?).map(|_| ())
    }
}
