//! Hadoop's compression codecs, as whole files and as the pieces inside SequenceFiles and RCFiles.

mod blocks;

use std::io::{self, BufRead, BufReader, Read, Write};

use crate::format::is_true;
use crate::{Error, Properties, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    /// Hadoop's default: zlib.
    Deflate,
    Gzip,
    Bzip2,
    Snappy,
    Lz4,
    Zstd,
}

const PACKAGE: &str = "org.apache.hadoop.io.compress.";

/// Each codec's class, short name and file extension.
const NAMES: [(Compression, &str, &str, &str); 7] = [
    (Compression::Deflate, "DefaultCodec", "default", ".deflate"),
    (Compression::Deflate, "DeflateCodec", "deflate", ".deflate"),
    (Compression::Gzip, "GzipCodec", "gzip", ".gz"),
    (Compression::Bzip2, "BZip2Codec", "bzip2", ".bz2"),
    (Compression::Snappy, "SnappyCodec", "snappy", ".snappy"),
    (Compression::Lz4, "Lz4Codec", "lz4", ".lz4"),
    (Compression::Zstd, "ZStandardCodec", "zstd", ".zst"),
];

/// A stream being compressed.
pub trait Compressor<W>: Write + Send {
    /// Ends the stream, and gives back its destination.
    fn finish(self: Box<Self>) -> io::Result<W>;
}

impl Compression {
    /// Hadoop tells a text file's codec by its extension alone.
    pub fn of_path(path: &str) -> Option<Self> {
        NAMES.iter().find(|names| path.ends_with(names.3)).map(|names| names.0)
    }

    /// Takes a class name, or a short one such as `gzip`.
    pub fn named(name: &str) -> Result<Self> {
        let short = name.trim().trim_start_matches(PACKAGE);
        let found =
            NAMES.iter().find(|names| short.eq_ignore_ascii_case(names.1) || short.eq_ignore_ascii_case(names.2));
        found.map(|names| names.0).ok_or_else(|| Error::Unsupported(format!("the compression codec {name}")))
    }

    /// The codec that a session's settings choose for the files that it writes.
    pub fn for_output(settings: &Properties) -> Result<Option<Self>> {
        let setting = |name: &str| settings.get(name).map(String::as_str).filter(|value| !value.is_empty());
        if !is_true(setting("hive.exec.compress.output")) {
            return Ok(None);
        }
        let codec =
            setting("mapreduce.output.fileoutputformat.compress.codec").or(setting("mapred.output.compression.codec"));
        codec.map_or(Ok(Self::Deflate), Self::named).map(Some)
    }

    pub fn class(self) -> String {
        format!("{PACKAGE}{}", NAMES.iter().find(|names| names.0 == self).map_or("", |names| names.1))
    }

    pub fn extension(self) -> &'static str {
        NAMES.iter().find(|names| names.0 == self).map_or("", |names| names.3)
    }

    /// Reads all the members of a stream. One that is cut short is an error.
    pub fn reader<'a>(self, input: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
        self.buffered_reader(BufReader::with_capacity(1 << 16, input))
    }

    fn buffered_reader<'a>(self, input: impl BufRead + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            Self::Deflate => Box::new(ZlibMembers { input, state: flate2::Decompress::new(true) }),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Snappy => Box::new(blocks::Reader::new(blocks::Raw::Snappy, input)),
            Self::Lz4 => Box::new(blocks::Reader::new(blocks::Raw::Lz4, input)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(input)?),
        })
    }

    pub fn writer<W: Write + Send + 'static>(self, out: W) -> io::Result<Box<dyn Compressor<W>>> {
        Ok(match self {
            Self::Deflate => Box::new(flate2::write::ZlibEncoder::new(out, flate2::Compression::default())),
            Self::Gzip => Box::new(flate2::write::GzEncoder::new(out, flate2::Compression::default())),
            Self::Bzip2 => Box::new(bzip2::write::BzEncoder::new(out, bzip2::Compression::best())),
            Self::Snappy => Box::new(blocks::Writer::new(blocks::Raw::Snappy, out)),
            Self::Lz4 => Box::new(blocks::Writer::new(blocks::Raw::Lz4, out)),
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Box::new(encoder)
            }
        })
    }

    pub fn compress(self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut writer = self.writer(Vec::new())?;
        writer.write_all(bytes)?;
        writer.finish()
    }

    /// Appends at most 2 GiB, which is all that a Java array holds.
    pub fn decompress(self, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match self.buffered_reader(bytes)?.take(1 << 31).read_to_end(out)? >> 31 {
            0 => Ok(()),
            _ => Err(io::Error::other("a compressed block holds more than 2 GiB")),
        }
    }
}

macro_rules! compressors {
    ($($encoder:ty),*) => {$(
        impl<W: Write + Send> Compressor<W> for $encoder {
            fn finish(self: Box<Self>) -> io::Result<W> {
                <$encoder>::finish(*self)
            }
        }
    )*};
}

compressors!(
    flate2::write::ZlibEncoder<W>,
    flate2::write::GzEncoder<W>,
    bzip2::write::BzEncoder<W>,
    blocks::Writer<W>,
    zstd::Encoder<'static, W>
);

/// flate2's own reader stops after one zlib stream, and takes a stream that is cut short for whole.
struct ZlibMembers<R> {
    input: R,
    state: flate2::Decompress,
}

impl<R: BufRead> Read for ZlibMembers<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.input.fill_buf()?;
            let (read_before, written_before) = (self.state.total_in(), self.state.total_out());
            if out.is_empty() || (input.is_empty() && read_before == 0) {
                return Ok(0);
            }
            let status = self.state.decompress(input, out, flate2::FlushDecompress::None)?;
            let (read, written) = (self.state.total_in() - read_before, self.state.total_out() - written_before);
            self.input.consume(read as usize);
            if status == flate2::Status::StreamEnd {
                self.state.reset(true);
            } else if read == 0 && written == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if written > 0 {
                return Ok(written as usize);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_members_are_read_and_a_cut_is_noticed() {
        let text: Vec<u8> = (0..40_000).flat_map(|number| format!("{number}\n").into_bytes()).collect();
        for (codec, ..) in NAMES {
            let joined = [&text[..], b"", b"end"].map(|member| codec.compress(member).unwrap()).concat();
            let mut out = Vec::new();
            codec.decompress(&joined, &mut out).unwrap();
            assert!(out == [&text[..], b"end"].concat(), "{codec:?}");
            assert!(codec.decompress(&joined[..joined.len() - 2], &mut out).is_err(), "{codec:?}");
        }
    }
}
