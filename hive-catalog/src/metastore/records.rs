//! What a metastore keeps besides Hive's objects.

use serde::{Deserialize, Serialize};

use crate::acid::CompactionKind;
use crate::{DataFile, FileStatus, Location, TableId, TableName};

pub(crate) type Version = i64;
pub(crate) type CommitId = i64;

/// All that a commit will do to files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub steps: Vec<Step>,
    /// The steps spelled out, file by file, for readers.
    pub moves: Vec<Move>,
    pub trash: Vec<TrashFolder>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Step {
    MakeDirectory(Location),
    Rename { from: Location, to: Location },
}

impl Step {
    pub fn locations(&self) -> Vec<&Location> {
        match self {
            Self::MakeDirectory(directory) => vec![directory],
            Self::Rename { from, to } => vec![from, to],
        }
    }
}

/// A file or directory that a reader can see.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub file: DataFile,
    pub is_directory: bool,
}

impl From<FileStatus> for Entry {
    fn from(status: FileStatus) -> Self {
        Self { is_directory: status.is_directory, file: status.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Move {
    /// What moves, where it was.
    pub entry: Entry,
    pub to: Location,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TrashFolder {
    pub location: Location,
    /// Seconds since the epoch.
    pub expires: i64,
}

/// A database, table or partition, and its location.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Occupant {
    pub location: Location,
    pub database: String,
    pub table: Option<(TableId, String)>,
    pub partition: Option<String>,
}

impl Occupant {
    /// Whether it is that table, or one of its partitions.
    pub fn is_of(&self, table: TableId) -> bool {
        self.table.as_ref().is_some_and(|(id, _)| *id == table)
    }
}

impl std::fmt::Display for Occupant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.table, &self.partition) {
            (Some((_, table)), Some(partition)) => write!(f, "partition {partition} of {}.{table}", self.database),
            (Some((_, table)), None) => write!(f, "table {}.{table}", self.database),
            (None, _) => write!(f, "database {}", self.database),
        }
    }
}

/// A running statement that writes to a transactional table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TransactionRecord {
    pub id: i64,
    pub aborted: bool,
    /// Names the statement's lease.
    pub owner: String,
    pub user: String,
    /// Milliseconds since the epoch.
    pub started: i64,
    /// Its host and its last heartbeat, if Hive's metastore keeps it.
    #[serde(skip)]
    pub in_hive: Option<(String, i64)>,
}

/// A compaction that has run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompactionRecord {
    pub id: i64,
    pub table: TableName,
    pub partition: Option<String>,
    pub kind: CompactionKind,
    /// Whether a threshold started it, rather than ALTER TABLE.
    pub automatic: bool,
    /// Why nothing was compacted, if so.
    pub refusal: Option<String>,
    /// Milliseconds since the epoch.
    pub started: i64,
    pub duration_millis: i64,
    pub highest_write_id: i64,
    #[serde(skip)]
    pub in_hive: Option<HiveCompaction>,
}

/// What Hive's metastore says of a compaction in its queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HiveCompaction {
    pub state: String,
    pub worker: Option<String>,
    pub pool: Option<String>,
}
