//! Thrift's binary protocol, and the messages of Hive's metastore.
//!
//! No length that a peer declares is trusted: memory grows only as bytes arrive, and a message has a limit.

mod message;
pub mod metastore;
mod structs;
pub mod wire;

use std::io;

pub use message::{ApplicationException, CALL, EXCEPTION, Header, REPLY, UNKNOWN_METHOD, Wrapped};
pub use wire::{Bytes, Reader, Wire};

pub fn malformed(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.into())
}
