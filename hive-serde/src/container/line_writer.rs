//! Writes the records of a text file.

use std::io::{BufWriter, Write};
use std::sync::Arc;

use arrow::array::{RecordBatch, StringViewArray};

use crate::compression::{Compression, Compressor};
use crate::format::{Encoder, FileSpec, FileWriter, Records, SerDe};
use crate::types::schema_of;
use crate::{Column, Error, HiveType, Notices, Result};

const BUFFER_SIZE: usize = 1 << 16;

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

/// The lines that readers of a table skip. Without them in a file, they would skip rows.
#[derive(Default)]
pub(super) struct Margins {
    names: Vec<u8>,
    header: usize,
    footer: usize,
}

impl Margins {
    pub fn new(spec: &FileSpec, serde: &dyn SerDe, header: usize, footer: usize) -> Result<Self> {
        let mut records = Records::default();
        if header > 0 {
            let columns = spec.columns.iter().map(|column| Column::new(&column.name, HiveType::String)).collect();
            let spec = FileSpec { columns, ..spec.clone() };
            let names = spec.columns.iter().map(|column| Arc::new(StringViewArray::from(vec![&*column.name])) as _);
            let names = RecordBatch::try_new(schema_of(&spec.columns), names.collect())?;
            serde.encoder(&spec, &Notices::default())?.encode(&names, &mut records)?;
        }
        Ok(Self { names: records.iter().flatten().copied().collect(), header, footer })
    }
}

pub(super) struct LineWriter {
    encoder: Box<dyn Encoder>,
    is_binary: bool,
    out: BufWriter<Sink>,
    terminator: Vec<u8>,
    margins: Margins,
    has_rows: bool,
}

impl LineWriter {
    pub fn new(
        out: Destination,
        compression: Option<Compression>,
        (encoder, is_binary): (Box<dyn Encoder>, bool),
        terminator: &[u8],
        margins: Margins,
    ) -> Result<Self> {
        let sink = match compression {
            Some(compression) => Sink::Compressed(compression.writer(out)?),
            None => Sink::Plain(out),
        };
        let out = BufWriter::with_capacity(BUFFER_SIZE, sink);
        Ok(Self { encoder, is_binary, out, terminator: terminator.to_vec(), margins, has_rows: false })
    }

    fn write_line(&mut self, line: &[u8]) -> Result<()> {
        if self.is_binary && memchr::memchr2(b'\n', b'\r', line).is_some() {
            return Err(Error::invalid("a binary row would break apart in a text file: use STORED AS SEQUENCEFILE"));
        }
        self.out.write_all(line)?;
        Ok(self.out.write_all(&self.terminator)?)
    }

    /// Scripts written for Hive may put the names first themselves, with UNION ALL.
    fn write_header(&mut self, first_row: &[u8]) -> Result<()> {
        let names = std::mem::take(&mut self.margins.names);
        if self.margins.header > 0 && !first_row.eq_ignore_ascii_case(&names) {
            self.write_line(&names)?;
            (1..self.margins.header).try_for_each(|_| self.write_line(b""))?;
        }
        Ok(())
    }
}

impl FileWriter for LineWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut records = Records::default();
        self.encoder.encode(batch, &mut records)?;
        for record in records.iter() {
            if !std::mem::replace(&mut self.has_rows, true) {
                self.write_header(record)?;
            }
            self.write_line(record)?;
        }
        Ok(())
    }

    fn buffered_bytes(&self) -> usize {
        self.out.buffer().len()
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.has_rows {
            (0..self.margins.footer).try_for_each(|_| self.write_line(b""))?;
        }
        let mut out = match self.out.into_inner().map_err(|error| error.into_error())? {
            Sink::Plain(out) => out,
            Sink::Compressed(compressor) => compressor.finish()?,
        };
        Ok(out.flush()?)
    }
}
