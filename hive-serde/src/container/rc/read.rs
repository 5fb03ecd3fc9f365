//! Reads an RCFile. Only the projected columns are decompressed.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{RecordBatch, new_null_array};
use bytes::Bytes;

use super::{COLUMN_COUNT, MAGIC, RcFormat};
use crate::codec::columnar::CellDecoder;
use crate::container::synced::SyncedReader;
use crate::container::{Output, signature};
use crate::format::{DecodeRequest, FileBytes, ReadRequest};
use crate::writable::Cursor;
use crate::{Column, Result};

/// Reads the header, and gives the number of stored columns.
pub fn open(stored: &Arc<dyn FileBytes>) -> Result<(SyncedReader, usize)> {
    let (mut file, magic) = SyncedReader::open(stored, &[MAGIC, b"SEQ\x06"], "an RCFile")?;
    // The first RCFiles have the header of a SequenceFile.
    let is_old = magic != MAGIC[..];
    if is_old && [file.text()?, file.text()?].iter().any(|class| !class.contains("RCFile")) {
        return Err(signature::wrong_format(&**stored, Some("a SequenceFile"), "an RCFile"));
    }
    let is_compressed = file.flag()?;
    file.input.take(is_old.into())?;
    let columns = file.finish_header(is_compressed)?.get(COLUMN_COUNT).and_then(|count| count.parse().ok());
    let columns = columns.filter(|count| *count > 0).ok_or_else(|| file.damaged())?;
    Ok((file, columns))
}

/// One column of a group of rows.
#[derive(Clone)]
struct Cells {
    stored_length: usize,
    plain_length: usize,
    /// A length, and how many cells in a row have it.
    runs: VecDeque<(usize, usize)>,
}

impl Cells {
    /// Fails unless the lengths add up, so that no damaged number is believed.
    fn read(key: &mut Cursor, rows: usize) -> Option<Self> {
        let (stored_length, plain_length, mut lengths) = (key.length()?, key.length()?, Cursor(key.sized()?));
        let mut runs = VecDeque::<(usize, usize)>::new();
        while !lengths.0.is_empty() {
            match i32::try_from(lengths.vlong()?).ok()? {
                length @ 0.. => runs.push_back((length as usize, 1)),
                repeats => runs.back_mut()?.1 += !repeats as usize,
            }
        }
        let bytes =
            runs.iter().try_fold(0usize, |sum, (length, count)| sum.checked_add(length.checked_mul(*count)?))?;
        (bytes == plain_length && runs.iter().map(|run| run.1).sum::<usize>() == rows).then_some(Self {
            stored_length,
            plain_length,
            runs,
        })
    }

    fn next_length(&mut self) -> usize {
        let Some((length, count)) = self.runs.front_mut() else { return 0 };
        let length = *length;
        *count -= 1;
        self.runs.pop_front_if(|run| run.1 == 0);
        length
    }
}

pub struct Reader {
    file: SyncedReader,
    stored_columns: usize,
    columns: Vec<(usize, Column)>,
    decoder: CellDecoder,
    output: Output,
    position: u64,
    rows_left: usize,
    /// What is left of each projected column, if the file has it.
    group: Vec<Option<(Cells, Bytes)>>,
}

impl Reader {
    /// Gives `None` for a split without rows.
    pub fn new(format: &RcFormat, request: &ReadRequest) -> Result<Option<Self>> {
        let ReadRequest { file, projection, notices, .. } = request;
        let output = Output::new(&format.spec, projection, request.positions)?;
        let decoding = DecodeRequest { spec: &format.spec, projection, path: file.path(), notices };
        let (columns, decoder) = (decoding.columns(), format.serde.decoder(&decoding)?);
        let (mut file, stored_columns) = open(file)?;
        let has_rows = file.enter(&request.range)?;
        Ok(has_rows.then_some(Self {
            file,
            stored_columns,
            columns,
            decoder,
            output,
            position: 0,
            rows_left: 0,
            group: Vec::new(),
        }))
    }

    pub fn batch(&mut self, most: usize) -> Result<Option<RecordBatch>> {
        while self.rows_left == 0 {
            if !self.file.has_record()? {
                return Ok(None);
            }
            self.read_group()?;
        }
        let rows = self.rows_left.min(most);
        self.rows_left -= rows;
        let arrays = self.columns.iter().zip(&mut self.group).map(|((_, column), stored)| {
            let Some((cells, bytes)) = stored else { return Ok(new_null_array(&column.ty.arrow(), rows)) };
            let mut rest = Cursor(bytes);
            let array =
                self.decoder.decode(column, (0..rows).map(|_| rest.take(cells.next_length()).unwrap_or_default()));
            *bytes = bytes.slice_ref(rest.0);
            array
        });
        self.output.batch(arrays.collect::<Result<_>>()?, vec![self.position as i64; rows]).map(Some)
    }

    fn read_group(&mut self) -> Result<()> {
        self.position = self.file.input.offset();
        let (_, _, stored_key_length) = (self.file.int()?, self.file.int()?, self.file.int()?);
        let key = self.file.input.take(stored_key_length)?;
        let key = self.file.decompressed(key)?;
        let mut key = Cursor(&key);
        self.rows_left = key.length().ok_or_else(|| self.file.damaged())?;
        let mut stored = Vec::new();
        for _ in 0..self.stored_columns {
            let cells = Cells::read(&mut key, self.rows_left).ok_or_else(|| self.file.damaged())?;
            let bytes = self.file.input.take(cells.stored_length)?;
            stored.push((cells, bytes));
        }
        let plain = |(cells, bytes): &(Cells, Bytes)| match self.file.decompressed(bytes.clone())? {
            bytes if bytes.len() == cells.plain_length => Ok((cells.clone(), bytes)),
            _ => Err(self.file.damaged()),
        };
        self.group =
            self.columns.iter().map(|(index, _)| stored.get(*index).map(plain).transpose()).collect::<Result<_>>()?;
        Ok(())
    }
}
