//! Fetches the part of a file that the crate asks for, and a little more.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use crate::format::FileBytes;

/// Enough for the header of the page that follows. A local file is read a page at a time, which stays in the cache.
pub(super) const NEXT_HEADER: u64 = 4 << 10;

#[derive(Clone)]
pub(super) struct Window {
    file: Arc<dyn FileBytes>,
    /// Nothing is read past this offset.
    end: u64,
    ahead: u64,
    /// The bytes last fetched, after their offset.
    held: Arc<Mutex<(u64, Bytes)>>,
}

impl Window {
    pub fn new(file: Arc<dyn FileBytes>, end: u64, ahead: u64) -> Self {
        Self { file, end, ahead, held: Arc::default() }
    }

    /// At least `length` bytes.
    fn bytes_from(&self, start: u64, length: usize) -> Result<Bytes> {
        let wanted_end = start.checked_add(length as u64).filter(|wanted_end| *wanted_end <= self.end);
        let wanted_end = wanted_end.ok_or_else(|| ParquetError::EOF("a page is cut short".to_owned()))?;
        let mut held = self.held.lock();
        if start < held.0 || wanted_end > held.0 + held.1.len() as u64 {
            let bytes = self.file.read(start..wanted_end.saturating_add(self.ahead).min(self.end));
            *held = (start, bytes.map_err(|error| ParquetError::External(Box::new(error)))?);
        }
        Ok(held.1.slice((start - held.0) as usize..))
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.end
    }
}

impl ChunkReader for Window {
    type T = Reader;

    fn get_read(&self, start: u64) -> Result<Reader> {
        Ok(Reader { window: self.clone(), unread: Bytes::new(), next: start })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.bytes_from(start, length)?.slice(..length))
    }
}

pub(super) struct Reader {
    window: Window,
    unread: Bytes,
    /// The offset after `unread`.
    next: u64,
}

impl Read for Reader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && self.next < self.window.end {
            self.unread = self.window.bytes_from(self.next, 1).map_err(io::Error::other)?;
            self.next += self.unread.len() as u64;
        }
        let count = out.len().min(self.unread.len());
        self.unread.copy_to_slice(&mut out[..count]);
        Ok(count)
    }
}
