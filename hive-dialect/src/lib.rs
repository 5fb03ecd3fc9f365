//! HiveQL: from text to a syntax tree, and from there to DataFusion's logical plans. Nothing here does I/O.

pub mod ast;
mod error;

pub use error::{Error, Result, nearest};
