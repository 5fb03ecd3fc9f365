//! A window that slides over a file or a stream.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::{Buf, Bytes};

use crate::format::FileBytes;
use crate::{Error, Result};

/// Small enough to stay in the processor's cache while it is decoded.
const WINDOW: usize = 1 << 20;
/// How much is read past the end of a split, at first, to finish its last record.
const OVERHANG: u64 = 1 << 14;
/// The longest record. No length in a file makes us allocate more than the file holds, or than this.
const MAX_RECORD: usize = 1 << 30;

enum Source {
    /// A file, and the offset past which little will be wanted.
    File(Arc<dyn FileBytes>, u64),
    Stream(Box<dyn Read + Send>),
}

pub(crate) struct Input {
    source: Source,
    path: String,
    window: Bytes,
    offset: u64,
    at_end: bool,
}

impl Input {
    /// Starts at `offset`, and expects to stop soon after `goal`.
    pub fn of_file(file: &Arc<dyn FileBytes>, offset: u64, goal: u64) -> Self {
        let (path, at_end) = (file.path().to_owned(), offset >= file.size());
        Self { source: Source::File(file.clone(), goal), path, window: Bytes::new(), offset, at_end }
    }

    pub fn of_stream(path: &str, stream: Box<dyn Read + Send>) -> Self {
        Self { source: Source::Stream(stream), path: path.to_owned(), window: Bytes::new(), offset: 0, at_end: false }
    }

    pub fn window(&self) -> &Bytes {
        &self.window
    }

    /// Where the window starts.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether nothing follows the window.
    pub fn at_end(&self) -> bool {
        self.at_end
    }

    pub fn corrupt(&self, reason: impl ToString) -> Error {
        Error::corrupt(&self.path, reason)
    }

    pub fn advance(&mut self, length: usize) {
        self.window.advance(length);
        self.offset += length as u64;
    }

    /// Makes the window longer, unless the input has ended. It at least doubles, so rescanning stays linear.
    pub fn grow(&mut self) -> Result<bool> {
        if self.at_end {
            return Ok(false);
        }
        let held = self.window.len();
        if held >= MAX_RECORD {
            return Err(self.corrupt(format!("the record at byte {} is longer than 1 GiB", self.offset)));
        }
        match &mut self.source {
            Source::File(file, goal) => {
                let wanted = goal.saturating_sub(self.offset).saturating_add(OVERHANG).min(WINDOW as u64);
                let end = file.size().min(self.offset + wanted.max(2 * held as u64));
                self.window = file.read(self.offset..end)?;
                self.at_end = end == file.size();
            }
            Source::Stream(stream) => {
                let wanted = WINDOW.max(held);
                let mut window = Vec::with_capacity(held + wanted);
                window.extend_from_slice(&self.window);
                let read =
                    stream.take(wanted as u64).read_to_end(&mut window).map_err(|error| damaged(&self.path, error))?;
                (self.window, self.at_end) = (window.into(), read < wanted);
            }
        }
        Ok(true)
    }

    /// Grows a window that is nearly used up, so that its remains do not make a tiny batch.
    pub fn top_up(&mut self, goal: u64) -> Result<()> {
        if self.window.len() < WINDOW / 8 && self.offset + (self.window.len() as u64) < goal {
            self.grow()?;
        }
        Ok(())
    }

    /// Makes the window at least `length` long, if the input has that much.
    pub fn fill(&mut self, length: usize) -> Result<&Bytes> {
        while self.window.len() < length && self.grow()? {}
        Ok(&self.window)
    }

    /// Moves to the next occurrence of `mark` that starts before `limit`, if there is one.
    pub fn seek(&mut self, mark: &[u8], limit: u64) -> Result<bool> {
        while self.offset < limit {
            if let Some(found) = memchr::memmem::find(&self.window, mark) {
                self.advance(found);
                return Ok(self.offset < limit);
            }
            self.advance(self.window.len().saturating_sub(mark.len() - 1));
            if !self.grow()? {
                break;
            }
        }
        Ok(false)
    }

    pub fn take(&mut self, length: usize) -> Result<Bytes> {
        let past_end =
            matches!(&self.source, Source::File(file, _) if length as u64 > file.size().saturating_sub(self.offset));
        if past_end || self.fill(length)?.len() < length {
            return Err(self.corrupt(format!("it is cut short or damaged near byte {}", self.offset)));
        }
        self.offset += length as u64;
        Ok(self.window.split_to(length))
    }
}

impl Read for Input {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill(1).map_err(io::Error::other)?.as_ref().read(out)?;
        self.advance(length);
        Ok(length)
    }
}

/// Blames the file for what a decompressor reports, but not for a failure of the storage beneath it.
pub(crate) fn damaged(path: &str, error: io::Error) -> Error {
    match error.downcast::<Error>() {
        Ok(error) => error,
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Error::corrupt(path, "its compressed data is cut short")
        }
        Err(error) => Error::corrupt(path, format!("its compressed data is damaged: {error}")),
    }
}
