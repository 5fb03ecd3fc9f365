//! What a statement writes, and the files that its writers staged. All of it is plain data.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ColumnStatisticsMap, Location, Result, Table};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Destination {
    /// `partition` has an element for each key: its static value, or `None` if the rows decide.
    Table {
        table: Box<Table>,
        partition: Vec<Option<String>>,
    },
    /// A table that the same commit creates. All its partitions are dynamic, and it never starts with old files.
    NewTable(Box<Table>),
    Directory(Location),
}

impl Destination {
    pub fn table(&self) -> Option<&Table> {
        match self {
            Self::Table { table, .. } | Self::NewTable(table) => Some(table),
            Self::Directory(_) => None,
        }
    }

    pub fn directory(&self) -> Result<&Location> {
        match self {
            Self::Table { table, .. } | Self::NewTable(table) => table.directory(),
            Self::Directory(directory) => Ok(directory),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum WriteMode {
    Append,
    /// Replaces a table or static partition even with no rows, and each dynamic partition that gets a file.
    Overwrite,
    /// The files hold delete events for a full ACID table. An update is a `Delete` target and an `Append` one.
    Delete,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WriteTarget {
    pub destination: Destination,
    pub mode: WriteMode,
}

/// The numbers that go into each row written to a transactional table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct WriteId {
    pub id: i64,
    /// Tells apart the targets that one statement has in one table, counting from zero.
    pub statement: u32,
}

/// A target that is ready for its writers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StagedWrite {
    pub target: WriteTarget,
    /// An empty directory, in which writers make files of any unique names. Files left out of the manifest are dropped.
    pub staging: Location,
    pub write_id: Option<WriteId>,
}

/// A finished file in a staging directory. The commit syncs it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StagedFile {
    pub location: Location,
    /// The value of every partition key, static ones too, as Hive spells it. `None` or empty is the default partition.
    pub partition: Vec<Option<String>>,
    pub name: FileName,
    pub rows: Option<u64>,
    /// The size of the rows before compression.
    pub raw_bytes: Option<u64>,
    /// One of a partition's files has those of all the rows that the write gave it.
    pub column_statistics: ColumnStatisticsMap,
}

/// What the published file is called. A name that is in use gets `_copy_N`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FileName {
    /// Gives `000003_0.gz`, or `bucket_00003_0` in a full ACID table, where a target has at most one file of each
    /// number in a partition. The number is the bucket in a bucketed table.
    Numbered { number: u32, extension: String },
    /// A file that came from elsewhere, as it is, keeps its name. So does a directory in an export.
    Kept(String),
}

/// The name outside a full ACID table.
impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numbered { number, extension } => write!(f, "{number:06}_0{extension}"),
            Self::Kept(name) => f.write_str(name),
        }
    }
}

/// One target's part of a commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub write: StagedWrite,
    pub files: Vec<StagedFile>,
}
