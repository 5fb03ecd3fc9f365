//! The bytes of one stream, fetched and decompressed as they are needed.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::format::FileBytes;
use crate::orc::codec::{CHUNK_HEADER, Codec};
use crate::reading::damaged;
use crate::{Error, Result};

/// How much is asked of the file at once.
const WINDOW: u64 = 1 << 20;
/// How much of an uncompressed stream is buffered at once.
const PLAIN_CHUNK: u64 = 1 << 16;

pub(super) fn ended_early() -> Error {
    damaged("a column's data is damaged or ends early")
}

/// One entry of a row index: where each of a column's streams stands at the start of a row group.
pub(super) struct Positions<'a>(pub std::slice::Iter<'a, u64>);

impl Positions<'_> {
    pub fn take(&mut self) -> Result<usize> {
        self.0.next().map(|position| *position as usize).ok_or_else(|| damaged("a row index is damaged"))
    }
}

pub(super) struct Stream {
    file: Arc<dyn FileBytes>,
    codec: Codec,
    range: Range<u64>,
    /// The bytes last fetched, and their offset in the file.
    window: (u64, Bytes),
    /// The offset of the next chunk.
    next: u64,
    /// The offset of the last chunk, and where it starts in `buffer`. Row groups are often much smaller than chunks.
    last_chunk: Option<(u64, usize)>,
    buffer: Vec<u8>,
    unread: Range<usize>,
}

impl Stream {
    pub fn new(file: Arc<dyn FileBytes>, codec: Codec, range: Range<u64>) -> Self {
        let window = (0, Bytes::new());
        Self { file, codec, next: range.start, range, window, last_chunk: None, buffer: Vec::new(), unread: 0..0 }
    }

    /// At least `wanted` bytes, unless the stream ends first.
    #[inline]
    pub fn peek(&mut self, wanted: usize) -> Result<&[u8]> {
        while self.unread.len() < wanted && self.next < self.range.end {
            self.load_chunk()?;
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    /// Passes bytes that `peek` returned.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.unread.start += count;
    }

    /// Memory grows with the bytes that are there, whatever `count` claims.
    pub fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count.min(WINDOW as usize));
        while bytes.len() < count {
            let available = self.peek(1)?;
            let step = available.len().min(count - bytes.len());
            if step == 0 {
                return Err(ended_early());
            }
            bytes.extend_from_slice(&available[..step]);
            self.advance(step);
        }
        Ok(bytes)
    }

    /// Decodes the whole stream as one message.
    pub fn message<M: prost::Message + Default>(mut self, what: &str) -> Result<M> {
        M::decode(self.peek(usize::MAX)?).map_err(|_| damaged(format!("{what} is damaged")))
    }

    pub fn seek(&mut self, positions: &mut Positions) -> Result<()> {
        let chunk = self.range.start.saturating_add(positions.take()? as u64);
        let within = if self.codec.is_none() { 0 } else { positions.take()? };
        match self.last_chunk {
            Some((offset, start)) if offset == chunk => self.unread.start = start,
            _ => (self.next, self.last_chunk, self.unread) = (chunk, None, 0..0),
        }
        if self.peek(within)?.len() < within {
            return Err(ended_early());
        }
        self.advance(within);
        Ok(())
    }

    fn load_chunk(&mut self) -> Result<()> {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        let start = self.unread.end;
        self.last_chunk = Some((self.next, start));
        let (chunk, is_plain) = if self.codec.is_none() {
            (self.fetch(PLAIN_CHUNK.min(self.range.end - self.next))?, true)
        } else {
            let header = self.fetch(CHUNK_HEADER as u64)?;
            let header = u32::from_le_bytes([header[0], header[1], header[2], 0]);
            (self.fetch((header >> 1).into())?, header & 1 == 1)
        };
        let end = start + if is_plain { chunk.len() } else { self.codec.room_for(&chunk) };
        self.buffer.resize(self.buffer.len().max(end), 0);
        let room = &mut self.buffer[start..end];
        self.unread.end += if is_plain {
            room.copy_from_slice(&chunk);
            chunk.len()
        } else {
            self.codec.decompress(&chunk, room)?
        };
        Ok(())
    }

    fn fetch(&mut self, length: u64) -> Result<Bytes> {
        let wanted = self.next..self.next + length;
        if wanted.end > self.range.end {
            return Err(ended_early());
        }
        if wanted.start < self.window.0 || wanted.end > self.window.0 + self.window.1.len() as u64 {
            let end = self.range.end.min(wanted.start + length.max(WINDOW));
            self.window = (wanted.start, self.file.read(wanted.start..end)?);
        }
        self.next = wanted.end;
        let start = (wanted.start - self.window.0) as usize;
        Ok(self.window.1.slice(start..start + length as usize))
    }
}
