//! Hadoop's framing for Snappy and LZ4.
//!
//! A stream is a run of blocks. A block is its plain length, then chunks until that length is
//! reached. A chunk is its packed length, then the packed bytes. Lengths are 32 bits, big-endian.

use std::io::{self, BufRead, Read, Write};

/// Hadoop unpacks into a buffer of 256 KiB, which must hold the packed form too.
const BLOCK_SIZE: usize = 128 << 10;
/// Neither codec packs better than this, so a larger length is damage.
const BEST_RATIO: usize = 256;

#[derive(Clone, Copy)]
pub enum Raw {
    Snappy,
    Lz4,
}

impl Raw {
    fn pack(self, plain: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Snappy => Ok(snap::raw::Encoder::new().compress_vec(plain)?),
            Self::Lz4 => Ok(lz4_flex::block::compress(plain)),
        }
    }

    fn unpack(self, packed: &[u8], plain: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Snappy => Ok(snap::raw::Decoder::new().decompress(packed, plain)?),
            Self::Lz4 => lz4_flex::block::decompress_into(packed, plain).map_err(io::Error::other),
        }
    }
}

pub struct Reader<R> {
    raw: Raw,
    input: R,
    plain: io::Cursor<Vec<u8>>,
    left_in_block: usize,
}

impl<R: BufRead> Reader<R> {
    pub fn new(raw: Raw, input: R) -> Self {
        Self { raw, input, plain: io::Cursor::default(), left_in_block: 0 }
    }

    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes)?;
        if matches!(&bytes, b"\x04\x22\x4d\x18" | b"\xff\x06\0\0") && self.left_in_block == 0 {
            return Err(io::Error::other("it has the framing of the lz4 or snzip command, and not Hadoop's"));
        }
        Ok(u32::from_be_bytes(bytes) as usize)
    }

    fn read_chunk(&mut self) -> io::Result<()> {
        let (length, mut packed) = (self.length()?, Vec::new());
        if self.input.by_ref().take(length as u64).read_to_end(&mut packed)? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.plain.set_position(0);
        let plain = self.plain.get_mut();
        plain.resize(self.left_in_block.min(length * BEST_RATIO), 0);
        let length = self.raw.unpack(&packed, plain)?;
        plain.truncate(length);
        self.left_in_block -= length;
        Ok(())
    }
}

impl<R: BufRead> Read for Reader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.plain.fill_buf()?.is_empty() {
            if self.left_in_block > 0 {
                self.read_chunk()?;
            } else if self.input.fill_buf()?.is_empty() {
                break;
            } else {
                self.left_in_block = self.length()?;
            }
        }
        self.plain.read(out)
    }
}

pub struct Writer<W> {
    raw: Raw,
    out: W,
    plain: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(raw: Raw, out: W) -> Self {
        Self { raw, out, plain: Vec::new() }
    }

    fn write_block(&mut self) -> io::Result<()> {
        self.out.write_all(&(self.plain.len() as u32).to_be_bytes())?;
        if !self.plain.is_empty() {
            let packed = self.raw.pack(&self.plain)?;
            self.out.write_all(&(packed.len() as u32).to_be_bytes())?;
            self.out.write_all(&packed)?;
            self.plain.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.write_block()?;
        Ok(self.out)
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.plain.len() == BLOCK_SIZE && !bytes.is_empty() {
            self.write_block()?;
        }
        self.plain.write(&bytes[..bytes.len().min(BLOCK_SIZE - self.plain.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
