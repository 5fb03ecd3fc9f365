//! The directories and properties of transactional tables.
//!
//! A commit publishes a base or delta directory whole, and a snapshot lists only what was committed before it. So
//! every write id that a reader can see is valid, and the directories alone say what to read. Only with Hive's
//! own metastore do [`ValidWrites`] choose among them first.

mod compaction;
mod directory;
pub(crate) mod properties;
mod state;
mod valid_writes;

pub(crate) use compaction::due_compaction;
pub use compaction::{CompactedFile, Compaction, CompactionKind};
pub use directory::{DirectoryKind, DirectoryName};
pub use state::{AcidDirectory, AcidState};
pub use valid_writes::ValidWrites;

/// Marks a directory of row events, and holds the version of their format.
pub(crate) const VERSION_FILE: (&str, &[u8]) = ("_orc_acid_version", b"2");
/// Marks a base that compaction made.
pub(crate) const COMPACTED_FILE: (&str, &[u8]) =
    ("_metadata_acid", br#"{"thisFileVersion":"0","dataFormat":"compacted"}"#);
/// The last write id of a table that has just been converted to full ACID, as in Hive.
pub(crate) const CONVERTED_WRITE_ID: i64 = 10_000_000;
