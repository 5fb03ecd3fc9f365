//! The messages of TCLIService.

pub mod columns;
pub mod messages;
pub mod types;

pub use hive_thrift::{Bytes, CALL, EXCEPTION, Header, REPLY, Reader, Wire, Wrapped, malformed};
