//! Hive's types, text rules, hashes and file formats, on Arrow alone.

mod error;
pub mod format;
mod notices;
pub mod types;

pub use error::{Error, Result};
pub use notices::Notices;
pub use types::{Column, HiveType};

/// Table properties, SerDe properties or session settings.
pub type Properties = std::collections::BTreeMap<String, String>;
