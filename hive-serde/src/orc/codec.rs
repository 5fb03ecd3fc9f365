//! Compression of single chunks.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use orc_rust::proto::CompressionKind;

use crate::Result;
use crate::reading::{damaged, without_panic};

/// Each chunk starts with its length and with a bit that is set if it was left as it is.
pub(super) const CHUNK_HEADER: usize = 3;
pub(super) const MAX_BLOCK_SIZE: usize = (1 << 23) - 1;

#[derive(Debug, Clone, Copy)]
pub(super) struct Codec {
    pub kind: CompressionKind,
    /// The most bytes that a chunk holds.
    pub block_size: usize,
}

impl Codec {
    pub fn is_none(self) -> bool {
        self.kind == CompressionKind::None
    }

    /// The room that `chunk` may need, which spares small files a whole block for each stream.
    pub fn room_for(self, chunk: &[u8]) -> usize {
        const BEST_DEFLATE_RATIO: usize = 1032;
        match self.kind {
            CompressionKind::Zstd => self.block_size,
            _ => self.block_size.min(chunk.len() * BEST_DEFLATE_RATIO),
        }
    }

    /// Returns the number of bytes put in `out`.
    pub fn decompress(self, chunk: &[u8], out: &mut [u8]) -> Result<usize> {
        let length = match self.kind {
            CompressionKind::None => None,
            CompressionKind::Zlib => {
                let mut inflater = Decompress::new(false);
                let status = inflater.decompress(chunk, out, FlushDecompress::Finish);
                matches!(status, Ok(Status::StreamEnd)).then(|| inflater.total_out() as usize)
            }
            CompressionKind::Snappy => snap::raw::Decoder::new().decompress(chunk, out).ok(),
            CompressionKind::Lz4 => lz4_flex::block::decompress_into(chunk, out).ok(),
            CompressionKind::Zstd => zstd::bulk::decompress_to_buffer(chunk, out).ok(),
            CompressionKind::Lzo => {
                without_panic(|| Ok(lzokay_native::decompress_all(chunk, None).ok()))?.and_then(|bytes| {
                    out.get_mut(..bytes.len()).map(|out| out.copy_from_slice(&bytes)).map(|()| bytes.len())
                })
            }
        };
        length.ok_or_else(|| damaged(format!("a block of {} data is damaged", self.kind.as_str_name())))
    }

    /// Returns `None` where the result would take more than `limit` bytes.
    pub fn compress(self, block: &[u8], thorough: bool, limit: usize) -> Option<Vec<u8>> {
        let compressed = match self.kind {
            CompressionKind::None | CompressionKind::Lzo => None,
            CompressionKind::Zlib => {
                let mut out = Vec::with_capacity(limit);
                let mut deflater = Compress::new(Compression::new(if thorough { 6 } else { 2 }), false);
                let status = deflater.compress_vec(block, &mut out, FlushCompress::Finish);
                matches!(status, Ok(Status::StreamEnd)).then_some(out)
            }
            CompressionKind::Snappy => snap::raw::Encoder::new().compress_vec(block).ok(),
            CompressionKind::Lz4 => Some(lz4_flex::block::compress(block)),
            CompressionKind::Zstd => zstd::bulk::compress(block, if thorough { 6 } else { 1 }).ok(),
        };
        compressed.filter(|compressed| compressed.len() <= limit)
    }
}
