//! Reads and writes the records of a text file, one after another.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use arrow::array::{RecordBatch, StringViewArray};

use super::Block;
use super::framing::Framing;
use super::input::Input;
use crate::compression::{Compression, Compressor};
use crate::format::{Encoder, FileSpec, FileWriter, Records, SerDe};
use crate::types::schema_of;
use crate::{Column, HiveType, Notices, Result};

const BUFFER_SIZE: usize = 1 << 16;

pub(super) struct Lines {
    pub input: Input,
    pub framing: Framing,
    /// Records that start here or later are another split's.
    pub end: u64,
    pub footer: usize,
}

impl Lines {
    pub fn skip(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            if let Some(frame) = self.framing.first(self.input.window(), self.input.at_end()) {
                self.input.advance(frame.next);
                count -= 1;
            } else if !self.input.grow()? {
                break;
            }
        }
        Ok(())
    }

    /// Skips the records that start before `offset`, and notes some starts on the way.
    pub fn walk_to(&mut self, offset: u64, starts: &mut BTreeSet<u64>) -> Result<()> {
        while self.input.offset() < offset {
            if let Some(frame) = self.framing.first(self.input.window(), self.input.at_end()) {
                self.input.advance(frame.next);
            } else if self.input.grow()? {
                starts.insert(self.input.offset());
            } else {
                break;
            }
        }
        Ok(())
    }

    pub fn block(&mut self, most: usize) -> Result<Option<Block>> {
        while self.input.offset() < self.end {
            self.input.top_up(self.end)?;
            let block = self.block_in_window(most.max(1));
            if !block.records.is_empty() {
                return Ok(Some(block));
            }
            if !self.input.grow()? {
                break;
            }
        }
        Ok(None)
    }

    fn block_in_window(&mut self, most: usize) -> Block {
        let (bytes, offset) = (self.input.window().clone(), self.input.offset());
        let (mut records, mut positions) = (Vec::new(), Vec::new());
        let (mut at, mut owned) = (0, 0);
        loop {
            let position = offset + at as u64;
            let wanted = owned < most && position < self.end;
            if !wanted && records.len() - owned >= self.footer {
                break;
            }
            let Some(frame) = self.framing.first(&bytes[at..], self.input.at_end()) else { break };
            records.push(at + frame.record.start..at + frame.record.end);
            positions.push(position as i64);
            (at, owned) = (at + frame.next, owned + usize::from(wanted));
        }
        let count = owned.min(records.len().saturating_sub(self.footer));
        self.input.advance(positions.get(count).map_or(at, |next| (*next as u64 - offset) as usize));
        records.truncate(count);
        positions.truncate(count);
        Block { bytes, records, positions }
    }
}

type Destination = Box<dyn Write + Send>;

enum Sink {
    Plain(Destination),
    Compressed(Box<dyn Compressor<Destination>>),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        match self {
            Self::Plain(out) => out.write(bytes),
            Self::Compressed(out) => out.write(bytes),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        match self {
            Self::Plain(out) => out.flush(),
            Self::Compressed(_) => Ok(()),
        }
    }
}

pub(super) struct LineWriter {
    encoder: Box<dyn Encoder>,
    out: BufWriter<Sink>,
    terminator: Vec<u8>,
    /// What ends the file.
    pub footer: Vec<u8>,
}

impl LineWriter {
    pub fn new(
        out: Destination,
        compression: Option<Compression>,
        encoder: Box<dyn Encoder>,
        terminator: &[u8],
    ) -> Result<Self> {
        let sink = match compression {
            Some(compression) => Sink::Compressed(compression.writer(out)?),
            None => Sink::Plain(out),
        };
        let out = BufWriter::with_capacity(BUFFER_SIZE, sink);
        Ok(Self { encoder, out, terminator: terminator.to_vec(), footer: Vec::new() })
    }

    /// Writes the names of the columns as a row.
    pub fn write_names(&mut self, spec: &FileSpec, serde: &dyn SerDe) -> Result<()> {
        let columns = spec.columns.iter().map(|column| Column::new(&column.name, HiveType::String)).collect();
        let spec = FileSpec { columns, ..spec.clone() };
        let names = spec.columns.iter().map(|column| Arc::new(StringViewArray::from(vec![&*column.name])) as _);
        let names = RecordBatch::try_new(schema_of(&spec.columns), names.collect())?;
        let mut records = Records::default();
        serde.encoder(&spec, &Notices::default())?.encode(&names, &mut records)?;
        records.iter().try_for_each(|record| self.write_line(record))
    }

    pub fn write_line(&mut self, line: &[u8]) -> Result<()> {
        self.out.write_all(line)?;
        Ok(self.out.write_all(&self.terminator)?)
    }
}

impl FileWriter for LineWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut records = Records::default();
        self.encoder.encode(batch, &mut records)?;
        records.iter().try_for_each(|record| self.write_line(record))
    }

    fn buffered_bytes(&self) -> usize {
        self.out.buffer().len()
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.out.write_all(&self.footer)?;
        let mut out = match self.out.into_inner().map_err(|error| error.into_error())? {
            Sink::Plain(out) => out,
            Sink::Compressed(compressor) => compressor.finish()?,
        };
        Ok(out.flush()?)
    }
}
