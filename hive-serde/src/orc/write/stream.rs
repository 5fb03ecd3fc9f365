//! Streams as they are written: compressed a block at a time, with their positions at each row group.

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;

use super::integers;
use super::options::Encoding;
use crate::orc::codec::CHUNK_HEADER;
use crate::orc::encoding::MAX_RUN;

/// After a block that would not shrink, this many are left as they are without a try.
const BLOCKS_TO_SKIP: u32 = 7;
/// How many bytes are gathered before their runs are encoded.
const GATHERED: usize = 1024;

/// A stream that is complete.
#[derive(Default)]
pub(super) struct Finished {
    pub bytes: Vec<u8>,
    /// For each row group.
    pub positions: Vec<Vec<u64>>,
}

pub(super) struct ByteStream {
    encoding: Encoding,
    done: Finished,
    pending: Vec<u8>,
    blocks_to_skip: u32,
}

impl ByteStream {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, done: Finished::default(), pending: Vec::new(), blocks_to_skip: 0 }
    }

    /// The stream that holds just `bytes`.
    pub fn whole(encoding: Encoding, bytes: Vec<u8>) -> Vec<u8> {
        Self { pending: bytes, ..Self::new(encoding) }.finish().bytes
    }

    pub fn append(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.pending);
        let codec = self.encoding.codec;
        if !codec.is_none() && self.pending.len() >= codec.block_size {
            self.compress(self.pending.len() - self.pending.len() % codec.block_size);
        }
    }

    /// Starts a row group. `within` tells how far into the next bytes it starts.
    pub fn mark(&mut self, within: &[u64]) {
        let chunk = (!self.encoding.codec.is_none()).then_some(self.done.bytes.len() as u64);
        self.done
            .positions
            .push(chunk.into_iter().chain([self.pending.len() as u64]).chain(within.iter().copied()).collect());
    }

    /// Once a block has been compressed, the room for the next stays in use.
    pub fn size(&self) -> usize {
        self.done.bytes.len() + if self.done.bytes.is_empty() { self.pending.len() } else { self.pending.capacity() }
    }

    pub fn finish(mut self) -> Finished {
        match self.encoding.codec.is_none() {
            true => self.done.bytes = self.pending,
            false => self.compress(self.pending.len()),
        }
        self.done
    }

    /// A block that shrinks by less than a seventh is not worth the time that every reader would spend on it.
    fn compress(&mut self, length: usize) {
        let Encoding { codec, is_thorough, .. } = self.encoding;
        for block in self.pending[..length].chunks(codec.block_size) {
            let limit = block.len() - 1 - if is_thorough { 0 } else { block.len() / 7 };
            let is_tried = is_thorough || self.blocks_to_skip == 0;
            let compressed = is_tried.then(|| codec.compress(block, is_thorough, limit)).flatten();
            self.blocks_to_skip = match compressed {
                Some(_) => 0,
                None => self.blocks_to_skip.checked_sub(1).unwrap_or(BLOCKS_TO_SKIP),
            };
            let chunk = compressed.as_deref().unwrap_or(block);
            let header = (chunk.len() as u32) << 1 | u32::from(compressed.is_none());
            self.done.bytes.extend_from_slice(&header.to_le_bytes()[..CHUNK_HEADER]);
            self.done.bytes.extend_from_slice(chunk);
        }
        self.pending.drain(..length);
    }
}

/// Run-length encoded integers. No run crosses the start of a row group.
pub(super) struct IntegerStream {
    stream: ByteStream,
    is_signed: bool,
    values: Vec<i64>,
}

impl IntegerStream {
    pub fn new(encoding: Encoding, is_signed: bool) -> Self {
        Self { stream: ByteStream::new(encoding), is_signed, values: Vec::new() }
    }

    pub fn extend(&mut self, values: impl IntoIterator<Item = i64>) {
        self.values.extend(values);
        if self.values.len() >= MAX_RUN {
            self.encode(self.values.len() - self.values.len() % MAX_RUN);
        }
    }

    pub fn mark(&mut self) {
        self.encode(self.values.len());
        self.stream.mark(&[0]);
    }

    pub fn size(&self) -> usize {
        self.stream.size() + size_of_val(&self.values[..])
    }

    pub fn finish(mut self) -> Finished {
        self.encode(self.values.len());
        self.stream.finish()
    }

    /// Keeps no room for more than the rest, since a table may have thousands of streams.
    fn encode(&mut self, count: usize) {
        let (is_signed, Encoding { is_version_2, aligned_bits, .. }) = (self.is_signed, self.stream.encoding);
        let (values, rest) = self.values.split_at(count);
        self.stream.append(|out| match is_version_2 {
            true => integers::Version2 { out, is_signed, aligned_bits }.encode(values),
            false => integers::encode_v1(values, is_signed, out),
        });
        self.values = rest.to_vec();
    }
}

/// Run-length encoded bytes or, eight to a byte, booleans.
pub(super) struct RunStream {
    stream: ByteStream,
    bytes: Vec<u8>,
    /// `None` in a stream of bytes.
    bits: Option<BooleanBufferBuilder>,
}

impl RunStream {
    pub fn of_bytes(encoding: Encoding) -> Self {
        Self { stream: ByteStream::new(encoding), bytes: Vec::new(), bits: None }
    }

    pub fn of_booleans(encoding: Encoding) -> Self {
        Self { bits: Some(BooleanBufferBuilder::new(0)), ..Self::of_bytes(encoding) }
    }

    pub fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) {
        self.bytes.extend(bytes);
        if self.bytes.len() >= GATHERED {
            self.encode();
        }
    }

    pub fn extend_bits(&mut self, more: &BooleanBuffer) {
        let bits = self.bits.get_or_insert_with(|| BooleanBufferBuilder::new(0));
        bits.append_buffer(more);
        let all = bits.finish();
        let whole = all.len() / 8;
        bits.append_buffer(&all.slice(whole * 8, all.len() % 8));
        self.extend(all.values()[..whole].iter().map(|byte| byte.reverse_bits()));
    }

    pub fn mark(&mut self) {
        self.encode();
        match &self.bits {
            Some(bits) => self.stream.mark(&[0, bits.len() as u64]),
            None => self.stream.mark(&[0]),
        }
    }

    pub fn size(&self) -> usize {
        self.stream.size() + self.bytes.len()
    }

    pub fn finish(mut self) -> Finished {
        self.bytes.extend(self.bits.iter().flat_map(|bits| bits.as_slice()).map(|byte| byte.reverse_bits()));
        self.encode();
        self.stream.finish()
    }

    fn encode(&mut self) {
        self.stream.append(|out| integers::encode_bytes(&self.bytes, out));
        self.bytes.clear();
    }
}
