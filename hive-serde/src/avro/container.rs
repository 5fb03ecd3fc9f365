//! A file's header and blocks, and their compression.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;

use crate::container::input::Input;
use crate::container::signature::{identify, wrong_format};
use crate::format::FileBytes;
use crate::reading::damaged;
use crate::varint::{self, unzigzag, zigzag};
use crate::{Error, Result};

const MAGIC: &[u8] = b"Obj\x01";
pub(super) const SCHEMA_KEY: &str = "avro.schema";
pub(super) const CODEC_KEY: &str = "avro.codec";
pub(super) const MARKER_SIZE: usize = 16;
/// Java's limit.
const MAX_BLOCK: usize = i32::MAX as usize;

pub(super) fn put_long(out: &mut Vec<u8>, number: i64) {
    varint::write(out, zigzag(number));
}

pub(super) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_long(out, bytes.len() as i64);
    out.extend_from_slice(bytes);
}

fn take_long(input: &mut Input) -> Result<i64> {
    let mut bytes = &input.fill(10)?[..];
    let available = bytes.len();
    let number = varint::read(&mut bytes).ok_or_else(|| damaged("it is cut short or damaged"))?;
    let used = available - bytes.len();
    input.advance(used);
    Ok(unzigzag(number))
}

fn take_bytes(input: &mut Input) -> Result<Bytes> {
    let length = take_long(input)?;
    input.take(length as usize)
}

pub(super) struct Header {
    pub metadata: HashMap<String, String>,
    pub marker: Bytes,
}

impl Header {
    /// Also returns the offset of its marker.
    pub fn read(file: &Arc<dyn FileBytes>) -> Result<(Self, u64)> {
        let mut input = Input::of_file(file, 0, 0);
        let head = input.fill(256)?;
        if !head.starts_with(MAGIC) {
            return Err(wrong_format(&**file, identify(&**file, head)?, "Avro"));
        }
        input.advance(MAGIC.len());
        let mut metadata = HashMap::new();
        while let count @ (..=-1 | 1..) = take_long(&mut input)? {
            if count < 0 {
                take_long(&mut input)?;
            }
            for _ in 0..count.unsigned_abs() {
                let mut text = || take_bytes(&mut input).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                metadata.insert(text()?, text()?);
            }
        }
        let offset = input.offset();
        Ok((Self { metadata, marker: Input::take(&mut input, MARKER_SIZE)? }, offset))
    }

    pub fn encode(metadata: &[(&str, &str)], marker: &[u8]) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        put_long(&mut out, metadata.len() as i64);
        metadata.iter().flat_map(|(key, value)| [key, value]).for_each(|text| put_bytes(&mut out, text.as_bytes()));
        put_long(&mut out, 0);
        [&out, marker].concat()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.metadata.get(key).map(String::as_str)
    }
}

/// Takes the block that follows a marker, and leaves the input at the next marker. Returns its row count and bytes.
pub(super) fn take_block(input: &mut Input, marker: &[u8]) -> Result<Option<(u64, Bytes)>> {
    input.take(MARKER_SIZE)?;
    if input.fill(1)?.is_empty() {
        return Ok(None);
    }
    let (rows, bytes) = (take_long(input)?, take_bytes(input)?);
    match input.fill(MARKER_SIZE)?.starts_with(marker) && rows >= 0 {
        true => Ok(Some((rows as u64, bytes))),
        false => Err(damaged(format!("it is cut short or damaged near byte {}", input.offset()))),
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Codec {
    Null,
    Deflate,
    Snappy,
    Bzip2,
    Zstandard,
}

impl Codec {
    pub const NAMES: [(&str, Self); 5] = [
        ("null", Self::Null),
        ("deflate", Self::Deflate),
        ("snappy", Self::Snappy),
        ("bzip2", Self::Bzip2),
        ("zstandard", Self::Zstandard),
    ];

    pub fn of(header: &Header, path: &str) -> Result<Self> {
        let name = header.get(CODEC_KEY).unwrap_or("null");
        let codec = Self::NAMES.iter().find(|(known, _)| *known == name);
        codec.map(|(_, codec)| *codec).ok_or_else(|| Error::Unsupported(format!("the Avro codec '{name}' of {path}")))
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn decompress(self, block: Bytes) -> Result<Bytes> {
        let bytes = match self {
            Self::Null => return Ok(block),
            Self::Deflate => read_all(flate2::bufread::DeflateDecoder::new(&block[..])),
            Self::Snappy => unsnap(&block).ok_or_else(|| io::ErrorKind::InvalidData.into()),
            Self::Bzip2 => read_all(bzip2::bufread::BzDecoder::new(&block[..])),
            Self::Zstandard => zstd::Decoder::with_buffer(&block[..]).and_then(read_all),
        };
        bytes.map(Bytes::from).map_err(|_| damaged(format!("a block of {} data is damaged", self.name())))
    }

    pub fn compress(self, block: Vec<u8>, deflate_level: u32) -> io::Result<Vec<u8>> {
        match self {
            Self::Null => Ok(block),
            Self::Deflate => {
                read_all(flate2::bufread::DeflateEncoder::new(&block[..], flate2::Compression::new(deflate_level)))
            }
            Self::Snappy => {
                Ok([snap::raw::Encoder::new().compress_vec(&block)?, crc32fast::hash(&block).to_be_bytes().into()]
                    .concat())
            }
            Self::Bzip2 => read_all(bzip2::bufread::BzEncoder::new(&block[..], bzip2::Compression::default())),
            Self::Zstandard => zstd::bulk::compress(&block, 0),
        }
    }
}

fn read_all(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BLOCK as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A checksum of the result follows the data.
fn unsnap(block: &[u8]) -> Option<Vec<u8>> {
    const BEST_RATIO: usize = 22;
    let (data, checksum) = block.split_last_chunk()?;
    snap::raw::decompress_len(data).ok().filter(|length| *length <= data.len() * BEST_RATIO)?;
    snap::raw::Decoder::new()
        .decompress_vec(data)
        .ok()
        .filter(|bytes| crc32fast::hash(bytes) == u32::from_be_bytes(*checksum))
}
