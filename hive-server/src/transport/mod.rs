//! What carries Thrift's messages, in both directions.

pub mod http;
pub mod sasl;
pub mod tls;

use std::io::{self, BufReader, Read, Write};

pub trait Duplex: Read + Write + Send {}

impl<T: Read + Write + Send> Duplex for T {}

/// A socket, perhaps inside TLS.
pub type Stream = BufReader<Box<dyn Duplex>>;

pub fn send(stream: &mut Stream, parts: &[&[u8]]) -> io::Result<()> {
    // One write, so that a head does not wait in a packet of its own.
    stream.get_mut().write_all(&parts.concat())?;
    stream.get_mut().flush()
}

#[derive(Clone, PartialEq, Eq)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}

/// Reads exactly `length` bytes, taking memory only as they arrive.
fn read_bytes(stream: &mut Stream, length: usize, out: &mut Vec<u8>) -> io::Result<()> {
    match stream.take(length as u64).read_to_end(out)? == length {
        true => Ok(()),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
