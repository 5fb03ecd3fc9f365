//! Writes an RCFile.

use std::io::Write;

use arrow::array::RecordBatch;

use super::{COLUMN_COUNT, MAGIC, RcFormat};
use crate::codec::columnar::CellEncoder;
use crate::compression::Compression;
use crate::container::synced::SyncedWriter;
use crate::format::FileWriter;
use crate::view::View;
use crate::writable::{put_sized, put_vlong};
use crate::{Column, Notices, Result};

const GROUP_SIZE: usize = 4 << 20;
/// Bounds a group of NULLs, which take no bytes.
const GROUP_ROWS: usize = 1 << 20;

/// The cells of one column, and their lengths.
#[derive(Default)]
struct Cells {
    bytes: Vec<u8>,
    lengths: Vec<u8>,
    last_length: Option<usize>,
    repeats: i64,
}

impl Cells {
    fn note_length(&mut self, length: usize) {
        if self.last_length.replace(length) == Some(length) {
            self.repeats += 1;
        } else {
            self.end_run();
            put_vlong(&mut self.lengths, length as i64);
        }
    }

    fn end_run(&mut self) {
        if self.repeats > 0 {
            put_vlong(&mut self.lengths, !std::mem::take(&mut self.repeats));
        }
    }
}

pub struct Writer {
    file: SyncedWriter,
    encoder: CellEncoder,
    columns: Vec<Column>,
    group: Vec<Cells>,
    rows: usize,
}

impl Writer {
    pub fn new(format: &RcFormat, out: Box<dyn Write + Send>, notices: &Notices) -> Result<Self> {
        let (columns, compression) = (format.spec.columns.clone(), Compression::for_output(&format.spec.settings)?);
        let header = [&MAGIC[..], &[compression.is_some().into()]].concat();
        let file = SyncedWriter::new(out, header, compression, &[[COLUMN_COUNT, &columns.len().to_string()]])?;
        let group = columns.iter().map(|_| Cells::default()).collect();
        Ok(Self { file, encoder: format.serde.encoder(&format.spec, notices)?, columns, group, rows: 0 })
    }

    fn write_group(&mut self) -> Result<()> {
        let (mut key, mut value) = (Vec::new(), Vec::new());
        put_vlong(&mut key, std::mem::take(&mut self.rows) as i64);
        for mut cells in self.group.iter_mut().map(std::mem::take) {
            cells.end_run();
            let (plain_length, stored) = (cells.bytes.len(), self.file.compressed(cells.bytes)?);
            put_vlong(&mut key, stored.len() as i64);
            put_vlong(&mut key, plain_length as i64);
            put_sized(&mut key, &cells.lengths);
            value.extend(stored);
        }
        let (key_length, key) = (key.len(), self.file.compressed(key)?);
        self.file.mark_if_due()?;
        [key_length + value.len(), key_length, key.len()]
            .into_iter()
            .try_for_each(|length| self.file.put_int(length))?;
        self.file.put(&key)?;
        self.file.put(&value)
    }
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        for ((view, column), cells) in
            View::all(batch.columns(), &self.columns)?.iter().zip(&self.columns).zip(&mut self.group)
        {
            for row in 0..batch.num_rows() {
                let start = cells.bytes.len();
                self.encoder.encode(&mut cells.bytes, column, view.get(row))?;
                cells.note_length(cells.bytes.len() - start);
            }
        }
        self.rows += batch.num_rows();
        if self.buffered_bytes() >= GROUP_SIZE || self.rows >= GROUP_ROWS { self.write_group() } else { Ok(()) }
    }

    fn buffered_bytes(&self) -> usize {
        self.group.iter().map(|cells| cells.bytes.len() + cells.lengths.len()).sum()
    }

    fn flush(&mut self) -> Result<()> {
        if self.rows > 0 {
            self.write_group()?;
        }
        self.file.flush()
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()
    }
}
