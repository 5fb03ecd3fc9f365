//! Writers' locks. Readers take none.
//!
//! A statement that writes has a [`Lease`], which lists what it holds and what it waits for, and which counts
//! only while its process lives. A request is granted whole or not at all, in order of arrival.
//!
//! A statement asks at most once in each [`Phase`], in their order, which is why there is no deadlock:
//!
//! 1. `Start`, holding nothing: shared locks on the definitions of the tables that it writes, or exclusive ones to
//!    alter them. If it needs any data to itself while it runs, it locks *all* the data that it may write.
//! 2. `Commit`, holding only definitions: the partitions that it turned out to write. Whoever holds these is past
//!    this phase.
//! 3. `Move`: the directories, since two tables may share one. Whoever holds these waits for nothing.

mod folder;
mod hive_terms;
mod lease;
mod queue;
mod readers;
mod roster;

use std::collections::BTreeSet;
use std::fmt;

pub(crate) use folder::FolderRoster;
pub(crate) use hive_terms::HiveTerms;
pub use lease::{HiveLock, LockRecord};
pub(crate) use lease::{Lease, Waiter, Writers};
pub(crate) use queue::LockQueue;
pub(crate) use readers::{ListedReaders, Pin, Readers};
pub(crate) use roster::{Listing, Presence, Roster, unique_name};
use serde::{Deserialize, Serialize};

use crate::layout::{escape, partition_name, unescape};
use crate::{Location, Table, TableName};

/// Keeps something from others until it is dropped.
pub(crate) type Hold = Box<dyn fmt::Debug + Send + Sync>;

/// Beyond this many, locks are replaced by locks on their parents.
const MAX_LOCKS: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Phase {
    Start,
    Commit,
    Move,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Space {
    Definition,
    Data,
    Directory,
}

/// Covers a path, such as `database/table/day=1`, and all below it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Lock {
    space: Space,
    path: String,
    exclusive: bool,
    /// How many keys name a partition of its table.
    #[serde(skip)]
    keys: usize,
    #[serde(skip)]
    admits_readers: bool,
}

fn table_path(name: &TableName) -> String {
    format!("{}/{}", escape(&name.database), escape(&name.name))
}

/// Temporary tables of different sessions may share a name.
fn own_path(table: &Table) -> String {
    let path = table_path(&table.name);
    if table.temporary { format!("{path}#{}", table.id.0) } else { path }
}

impl Lock {
    fn new(space: Space, path: String) -> Self {
        Self { space, path, exclusive: true, keys: 0, admits_readers: false }
    }

    pub fn database(name: &str) -> Self {
        Self::new(Space::Definition, escape(name))
    }

    /// For giving a table this name.
    pub fn name(name: &TableName) -> Self {
        Self::new(Space::Definition, table_path(name))
    }

    pub fn function(database: &str, name: &str) -> Self {
        Self::name(&TableName::new(database, &format!("{name}()")))
    }

    /// For altering or dropping a table.
    pub fn alter(table: &Table) -> Self {
        Self::new(Space::Definition, own_path(table))
    }

    /// Keeps a table from being altered or dropped.
    pub fn keep(table: &Table) -> Self {
        Self { exclusive: false, ..Self::alter(table) }
    }

    /// For changing the partitions that start with `values`; with none, the whole table's data.
    pub fn data(table: &Table, values: &[String]) -> Self {
        let path = format!("{}/{}", own_path(table), partition_name(&table.partition_keys, values));
        Self { keys: table.partition_keys.len(), ..Self::new(Space::Data, path.trim_end_matches('/').to_owned()) }
    }

    pub fn directory(location: &Location) -> Self {
        Self::new(Space::Directory, location.as_str().trim_end_matches('/').to_owned())
    }

    /// With a lock on all the data of a table that this one only keeps.
    pub fn widened(&self) -> Vec<Self> {
        let data = (!self.exclusive).then(|| Self { space: Space::Data, exclusive: true, ..self.clone() });
        data.into_iter().chain([self.clone()]).collect()
    }

    fn contains(&self, other: &Self) -> bool {
        self.space == other.space
            && other.path.strip_prefix(&self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.contains(other) && self.exclusive >= other.exclusive
    }

    fn conflicts(&self, other: &Self) -> bool {
        (self.exclusive || other.exclusive) && (self.contains(other) || other.contains(self))
    }

    /// The database, table and partition; nothing for a directory.
    fn object(&self) -> Option<(String, Option<String>, Option<String>)> {
        let mut names = self.path.splitn(3, '/');
        let database = unescape(names.next().filter(|_| self.space != Space::Directory)?);
        let table = names.next().and_then(|name| name.split('#').next()).map(unescape);
        Some((database, table, names.next().map(str::to_owned)))
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.object() {
            Some((database, Some(table), Some(partition))) => write!(f, "partition {partition} of {database}.{table}"),
            Some((database, Some(table), None)) => write!(f, "table {database}.{table}"),
            Some((database, None, _)) => write!(f, "database {database}"),
            None => write!(f, "directory {}", self.path),
        }
    }
}

/// At most [`MAX_LOCKS`] locks that cover the given ones, unless they are all on whole tables.
fn coarsen(mut locks: BTreeSet<Lock>) -> Vec<Lock> {
    let depth = |lock: &Lock| lock.path.matches('/').count();
    while locks.len() > MAX_LOCKS
        && let Some(deepest @ 2..) = locks.iter().map(depth).max()
    {
        let lift = |mut lock: Lock| {
            if depth(&lock) == deepest {
                lock.path.truncate(lock.path.rfind('/').unwrap_or_default());
            }
            lock
        };
        locks = locks.into_iter().map(lift).collect();
    }
    locks.into_iter().collect()
}
