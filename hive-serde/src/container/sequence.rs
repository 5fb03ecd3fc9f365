//! SequenceFiles. Hive ignores the keys, and each value is a record.
//!
//! A plain record is its length, its key's length, the key and the value, which may be compressed
//! alone. A block is a sync mark, a count, and four compressed buffers: the keys' lengths, the keys,
//! the values' lengths and the values.

use std::io::Write;
use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;

use super::synced::{SyncedReader, SyncedWriter};
use super::{Block, BlockDecoder, no_batches, signature};
use crate::compression::Compression;
use crate::format::*;
use crate::writable::{Cursor, put_sized, put_vlong};
use crate::{Error, Notices, Result};

const MAGIC: &[u8; 4] = b"SEQ\x06";
const TEXT: &str = "org.apache.hadoop.io.Text";
const BYTES: &str = "org.apache.hadoop.io.BytesWritable";
/// A BytesWritable with nothing in it.
const EMPTY_KEY: [u8; 4] = [0; 4];
const BLOCK_SIZE: usize = 1 << 20;

#[derive(Debug)]
pub(crate) struct SequenceFormat {
    pub spec: FileSpec,
    pub serde: Arc<dyn SerDe>,
}

impl FileFormat for SequenceFormat {
    fn is_splittable(&self, _: &str) -> bool {
        true
    }

    fn read(&self, request: ReadRequest) -> Result<Batches> {
        let decoder = BlockDecoder::for_file(&*self.serde, &self.spec, &request)?;
        if request.file.size() == 0 || request.range.is_empty() {
            return Ok(no_batches());
        }
        let mut reader = Reader::open(&request.file)?;
        if !reader.file.enter(&request.range)? {
            return Ok(no_batches());
        }
        Ok(decoder.batches(move || reader.block(request.batch_size.max(1))))
    }

    fn check(&self, file: Arc<dyn FileBytes>) -> Result<()> {
        if file.size() == 0 { Ok(()) } else { Reader::open(&file).map(drop) }
    }

    fn extension(&self) -> &str {
        ""
    }

    fn writer(&self, out: Box<dyn Write + Send>, notices: &Notices) -> Result<Box<dyn FileWriter>> {
        let names = ["mapreduce.output.fileoutputformat.compress.type", "mapred.output.compression.type"];
        let unit = names.iter().find_map(|name| self.spec.setting(name)).unwrap_or("RECORD").to_uppercase();
        let compression = match (Compression::for_output(&self.spec.settings)?, unit.as_str()) {
            (None, _) | (_, "NONE") => None,
            (compression, "RECORD" | "BLOCK") => compression,
            _ => return Err(Error::invalid(format!("{} is NONE, RECORD or BLOCK, not {unit}", names[0]))),
        };
        let (is_binary, in_blocks) = (self.serde.is_binary(), compression.is_some() && unit == "BLOCK");
        let mut header = MAGIC.to_vec();
        [BYTES, if is_binary { BYTES } else { TEXT }].iter().for_each(|class| put_sized(&mut header, class.as_bytes()));
        header.extend([compression.is_some(), in_blocks].map(u8::from));
        let (encoder, file) =
            (self.serde.encoder(&self.spec, notices)?, SyncedWriter::new(out, header, compression, &[])?);
        Ok(Box::new(Writer { encoder, file, is_binary, block: in_blocks.then(PendingBlock::default) }))
    }
}

struct Reader {
    file: SyncedReader,
    holds_text: bool,
    in_blocks: bool,
    /// What is left of the current block: its offset, its values' lengths, and its values.
    pending: (u64, std::vec::IntoIter<usize>, Bytes),
}

impl Reader {
    fn open(stored: &Arc<dyn FileBytes>) -> Result<Self> {
        let (mut file, _) = SyncedReader::open(stored, &[MAGIC], "a SequenceFile")?;
        let (_, value_class) = (file.text()?, file.text()?);
        if value_class != TEXT && value_class != BYTES {
            let found = format!("one of {value_class} values, where Hive takes only Text or BytesWritable");
            return Err(signature::wrong_format(&**stored, Some(&found), "a SequenceFile"));
        }
        let (is_compressed, in_blocks) = (file.flag()?, file.flag()?);
        file.finish_header(is_compressed)?;
        Ok(Self { file, holds_text: value_class == TEXT, in_blocks, pending: Default::default() })
    }

    fn block(&mut self, most: usize) -> Result<Option<Block>> {
        let (mut block, mut bytes) = (Block::default(), Vec::new());
        while block.records.len() < most && bytes.len() < BLOCK_SIZE {
            let Some((position, value)) = (if self.in_blocks { self.value_in_block()? } else { self.lone_value()? })
            else {
                break;
            };
            let record = self.contents(&value).ok_or_else(|| self.file.damaged())?;
            block.records.push(bytes.len()..bytes.len() + record.len());
            block.positions.push(position as i64);
            bytes.extend_from_slice(record);
        }
        Ok((!block.records.is_empty()).then(|| Block { bytes: bytes.into(), ..block }))
    }

    fn contents<'a>(&self, value: &'a [u8]) -> Option<&'a [u8]> {
        let mut cursor = Cursor(value);
        let length = if self.holds_text { cursor.length()? } else { u32::from_be_bytes(cursor.array()?) as usize };
        (length == cursor.0.len()).then_some(cursor.0)
    }

    fn lone_value(&mut self) -> Result<Option<(u64, Bytes)>> {
        if !self.file.has_record()? {
            return Ok(None);
        }
        let (position, length, key_length) = (self.file.input.offset(), self.file.int()?, self.file.int()?);
        if key_length > length {
            return Err(self.file.damaged());
        }
        let value = self.file.input.take(length)?.slice(key_length..);
        Ok(Some((position, self.file.decompressed(value)?)))
    }

    fn value_in_block(&mut self) -> Result<Option<(u64, Bytes)>> {
        loop {
            let (position, lengths, values) = &mut self.pending;
            if let Some(length) = lengths.next() {
                return Ok(Some((*position, values.split_to(length))));
            }
            if !self.file.has_record()? {
                return Ok(None);
            }
            self.read_block()?;
        }
    }

    fn read_block(&mut self) -> Result<()> {
        let (position, count) = (self.file.input.offset(), self.file.vint()?);
        let [_, _, lengths, values] = [self.file.sized()?, self.file.sized()?, self.file.sized()?, self.file.sized()?];
        let (lengths, values) = (self.file.decompressed(lengths)?, self.file.decompressed(values)?);
        let mut cursor = Cursor(&lengths);
        let lengths: Vec<usize> = std::iter::from_fn(|| cursor.length()).collect();
        if lengths.len() != count
            || lengths.iter().try_fold(0usize, |sum, length| sum.checked_add(*length)) != Some(values.len())
        {
            return Err(self.file.damaged());
        }
        self.pending = (position, lengths.into_iter(), values);
        Ok(())
    }
}

#[derive(Default)]
struct PendingBlock {
    count: usize,
    lengths: Vec<u8>,
    values: Vec<u8>,
}

struct Writer {
    encoder: Box<dyn Encoder>,
    file: SyncedWriter,
    is_binary: bool,
    block: Option<PendingBlock>,
}

impl Writer {
    fn write_record(&mut self, record: &[u8]) -> Result<()> {
        let mut value = Vec::with_capacity(record.len() + 5);
        if self.is_binary {
            value.extend((record.len() as u32).to_be_bytes())
        } else {
            put_vlong(&mut value, record.len() as i64)
        }
        value.extend_from_slice(record);
        if let Some(block) = &mut self.block {
            block.count += 1;
            put_vlong(&mut block.lengths, value.len() as i64);
            block.values.extend(value);
            return if block.values.len() >= BLOCK_SIZE { self.write_block() } else { Ok(()) };
        }
        let value = self.file.compressed(value)?;
        self.file.mark_if_due()?;
        self.file.put_int(EMPTY_KEY.len() + value.len())?;
        self.file.put_int(EMPTY_KEY.len())?;
        self.file.put(&EMPTY_KEY)?;
        self.file.put(&value)
    }

    fn write_block(&mut self) -> Result<()> {
        let Some(PendingBlock { count: count @ 1.., lengths, values }) = self.block.as_mut().map(std::mem::take) else {
            return Ok(());
        };
        let mut bytes = Vec::new();
        put_vlong(&mut bytes, count as i64);
        for buffer in [vec![EMPTY_KEY.len() as u8; count], EMPTY_KEY.repeat(count), lengths, values] {
            put_sized(&mut bytes, &self.file.compressed(buffer)?);
        }
        self.file.mark()?;
        self.file.put(&bytes)
    }
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut records = Records::default();
        self.encoder.encode(batch, &mut records)?;
        records.iter().try_for_each(|record| self.write_record(record))
    }

    fn buffered_bytes(&self) -> usize {
        self.block.as_ref().map_or(0, |block| block.values.capacity())
    }

    fn flush(&mut self) -> Result<()> {
        self.write_block()?;
        self.file.flush()
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()
    }
}
