//! What SequenceFiles and RCFiles share: a header, and then records with a sync mark now and then.
//!
//! The mark is sixteen random bytes, given in the header. A split owns the records that follow each
//! mark that starts inside it. The first split also owns those that come before any mark.

use std::io::{BufWriter, Write};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::input::{Input, damaged};
use super::signature;
use crate::compression::Compression;
use crate::format::FileBytes;
use crate::writable::{Cursor, put_sized, vlong_length};
use crate::{Error, Properties, Result};

/// Stands where a record's length would.
const ESCAPE: [u8; 4] = [0xff; 4];
const MARK_LENGTH: usize = 20;
const BYTES_BETWEEN_MARKS: usize = 100 << 10;

pub(super) struct SyncedReader {
    file: Arc<dyn FileBytes>,
    pub input: Input,
    pub compression: Option<Compression>,
    mark: Vec<u8>,
    end: u64,
}

impl SyncedReader {
    /// Starts on the header. `magics` are the first four bytes that the format may have.
    pub fn open(file: &Arc<dyn FileBytes>, magics: &[&[u8; 4]], stored_as: &str) -> Result<(Self, Bytes)> {
        let mut input = Input::of_file(file, 0, 0);
        let head = input.fill(64)?;
        if !magics.iter().any(|magic| head.starts_with(*magic)) {
            return Err(signature::wrong_format(&**file, signature::identify(&**file, head)?, stored_as));
        }
        let magic = input.take(4)?;
        Ok((Self { file: file.clone(), input, compression: None, mark: ESCAPE.into(), end: 0 }, magic))
    }

    /// Reads the end of the header, and returns its metadata.
    pub fn finish_header(&mut self, is_compressed: bool) -> Result<Properties> {
        if is_compressed {
            let codec = Compression::named(&self.text()?);
            self.compression = Some(codec.map_err(|error| self.input.corrupt(error))?);
        }
        let metadata = (0..self.int()?).map(|_| Ok((self.text()?, self.text()?))).collect::<Result<_>>()?;
        self.mark.extend(self.input.take(MARK_LENGTH - ESCAPE.len())?);
        Ok(metadata)
    }

    /// Moves to the split's first record, and returns whether it has any.
    pub fn enter(&mut self, split: &Range<u64>) -> Result<bool> {
        self.input = Input::of_file(&self.file, split.start.max(self.input.offset()), split.end);
        self.end = split.end;
        Ok(split.start == 0 || self.input.seek(&self.mark, split.end)?)
    }

    /// Passes any sync marks, and returns whether the split has another record.
    pub fn has_record(&mut self) -> Result<bool> {
        while self.input.fill(MARK_LENGTH)?.starts_with(&ESCAPE) {
            // A damaged mark must fail here, since the next split would not find it.
            if !self.input.window().starts_with(&self.mark) {
                return Err(self.damaged());
            }
            if self.input.offset() >= self.end {
                return Ok(false);
            }
            self.input.advance(MARK_LENGTH);
        }
        Ok(!self.input.window().is_empty())
    }

    pub fn damaged(&self) -> Error {
        self.input.corrupt(format!("it is cut short or damaged near byte {}", self.input.offset()))
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.input.take(1)?[0] != 0)
    }

    pub fn int(&mut self) -> Result<usize> {
        let bytes = self.input.take(4)?;
        Ok(bytes.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    pub fn vint(&mut self) -> Result<usize> {
        let length = self.input.fill(1)?.first().map_or(1, |first| vlong_length(*first));
        Cursor(&self.input.take(length)?).length().ok_or_else(|| self.damaged())
    }

    pub fn sized(&mut self) -> Result<Bytes> {
        let length = self.vint()?;
        self.input.take(length)
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.sized()?).into_owned())
    }

    pub fn decompressed(&self, bytes: Bytes) -> Result<Bytes> {
        let Some(compression) = self.compression else { return Ok(bytes) };
        let mut plain = Vec::new();
        compression.decompress(&bytes, &mut plain).map_err(|error| damaged(self.file.path(), error))?;
        Ok(plain.into())
    }
}

pub(super) struct SyncedWriter {
    out: BufWriter<Box<dyn Write + Send>>,
    compression: Option<Compression>,
    sync: [u8; 16],
    since_mark: usize,
}

impl SyncedWriter {
    /// `header` is all that comes before the codec's name.
    pub fn new(
        out: Box<dyn Write + Send>,
        mut header: Vec<u8>,
        compression: Option<Compression>,
        metadata: &[[&str; 2]],
    ) -> Result<Self> {
        let mut writer =
            Self { out: BufWriter::with_capacity(1 << 16, out), compression, sync: rand::random(), since_mark: 0 };
        compression.into_iter().for_each(|compression| put_sized(&mut header, compression.class().as_bytes()));
        header.extend((metadata.len() as u32).to_be_bytes());
        metadata.as_flattened().iter().for_each(|text| put_sized(&mut header, text.as_bytes()));
        header.extend(writer.sync);
        writer.put(&header)?;
        Ok(writer)
    }

    pub fn mark(&mut self) -> Result<()> {
        self.since_mark = 0;
        self.put(&[&ESCAPE[..], &self.sync].concat())
    }

    pub fn mark_if_due(&mut self) -> Result<()> {
        if self.since_mark >= BYTES_BETWEEN_MARKS { self.mark() } else { Ok(()) }
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.since_mark += bytes.len();
        Ok(self.out.write_all(bytes)?)
    }

    pub fn put_int(&mut self, number: usize) -> Result<()> {
        self.put(&i32::try_from(number).map_err(|_| Error::invalid("a row is longer than 2 GiB"))?.to_be_bytes())
    }

    pub fn compressed(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        Ok(match self.compression {
            Some(compression) => compression.compress(&bytes)?,
            None => bytes,
        })
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}
