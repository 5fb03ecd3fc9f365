//! Hive's types, text rules, hashes and file formats, on Arrow alone.

pub mod avro;
mod calendar;
mod codec;
pub mod compression;
mod container;
mod error;
pub mod evolve;
pub mod format;
pub mod hash;
pub mod interop;
pub mod java;
mod nested;
mod notices;
mod options;
pub mod orc;
pub mod parquet;
mod picks;
mod reading;
pub mod text;
pub mod time;
pub mod types;
mod varint;
mod view;
mod writable;

pub use codec::json;
pub use error::{Error, Result};
pub use notices::{Notices, Tally};
pub use time::Zone;
pub use types::{Column, HiveType};

/// Table properties, SerDe properties or session settings.
pub type Properties = std::collections::BTreeMap<String, String>;

/// Settings for property tests that try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
