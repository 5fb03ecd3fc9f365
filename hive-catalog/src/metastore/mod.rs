//! Where the catalog is kept.
//!
//! A metastore is a history: each [`Metastore::apply`] makes a new [`Version`], and every look-up names the version
//! that it reads. It also holds the journal of the files that commits move, and the open transactions.
//!
//! Hive's own metastore is not such a history, and [`hive`] comes as near as it can.

#[cfg(test)]
mod contract;
mod hive;
mod records;
mod sql;

use std::fmt::Debug;
use std::sync::Arc;

pub(crate) use hive::{HiveMetastore, UnlistedReaders};
pub(crate) use records::{CommitId, Entry, Intent, Move, Occupant, Step, TrashFolder, Version};
pub use records::{CompactionRecord, HiveCompaction, TransactionRecord};
pub(crate) use sql::{DatabaseUrl, Durability, SharedCatalog, SqlMetastore};

use crate::storage::FileSystem;
use crate::{Database, Function, Location, Partition, PartitionFilter, Result, Table, TableId, TableName};

/// A part of an atomic change. `Put` creates or replaces: the caller's locks keep its checks true.
#[derive(Debug, Clone)]
pub(crate) enum Change {
    PutDatabase(Database),
    /// Drops its functions too.
    DropDatabase(String),
    /// Replaces the table of the same id, whatever its name was.
    PutTable(Box<Table>),
    /// Drops its partitions too.
    DropTable(TableId),
    PutPartition {
        table: TableId,
        name: String,
        partition: Partition,
    },
    DropPartition {
        table: TableId,
        name: String,
    },
    PutFunction(Function),
    DropFunction {
        database: String,
        name: String,
    },
    /// Fails with a conflict if the table, or a partition that passes `filter`, was put or dropped after `since`.
    RequireUnchanged {
        table: TableId,
        name: TableName,
        filter: PartitionFilter,
        since: Version,
    },
    /// Fails if this owner has been taken for dead, so that its locks no longer keep its checks true.
    RequireLease(String),
    /// Later write ids of the table are greater than `id`.
    RaiseWriteId {
        table: TableId,
        id: i64,
    },
    /// Fails if the transaction was aborted.
    CommitTransaction(i64),
    RecordCompaction(CompactionRecord),
    /// The commit's moves are all done, or all undone.
    EndCommit(CommitId),
    /// No reader needs a version before this one any more.
    Forget(Version),
}

pub(crate) trait Metastore: Debug + Send + Sync {
    /// What one statement is to use instead, if each needs its own.
    fn for_statement(&self, _files: &Arc<dyn FileSystem>) -> Option<Arc<dyn Metastore>> {
        None
    }

    /// This as Hive's own metastore, if it is that.
    fn hive(&self) -> Option<&HiveMetastore> {
        None
    }

    fn version(&self) -> Result<Version>;
    /// Makes all the changes, in order and durably, or none.
    fn apply(&self, changes: &[Change]) -> Result<()>;

    // Lists are sorted by name.
    fn database_names(&self, at: Version) -> Result<Vec<String>>;
    fn database(&self, at: Version, name: &str) -> Result<Option<Database>>;
    fn table_names(&self, at: Version, database: &str) -> Result<Vec<String>>;
    fn table(&self, at: Version, name: &TableName) -> Result<Option<Table>>;
    /// For listings, which may get them without their constraints and column statistics.
    fn tables(&self, at: Version, database: &str) -> Result<Vec<Table>> {
        let names = self.table_names(at, database)?;
        names.iter().filter_map(|name| self.table(at, &TableName::new(database, name)).transpose()).collect()
    }
    fn partition_names(&self, at: Version, table: TableId, filter: &PartitionFilter) -> Result<Vec<String>>;
    /// Leaves out the names that do not exist.
    fn partitions(&self, at: Version, table: TableId, names: &[String]) -> Result<Vec<Partition>>;
    fn functions(&self, at: Version, database: &str) -> Result<Vec<Function>>;
    /// All that is now located at or below `directory`.
    fn occupants(&self, directory: &Location) -> Result<Vec<Occupant>>;

    /// Durably records what `owner` is about to do, until `changes` are applied with [`Change::EndCommit`].
    fn begin_commit(&self, owner: &str, intent: &Intent, changes: &[Change]) -> Result<CommitId>;
    /// The commits that have not ended, with their owners, newest first.
    fn unfinished_commits(&self) -> Result<Vec<(CommitId, String)>>;
    /// What there is to undo of a commit: nothing if it has ended.
    fn steps(&self, commit: CommitId) -> Result<Vec<Step>>;
    /// The moves from or to `location` or below it, oldest first, by commits that had not ended at version `at`.
    fn moves(&self, at: Version, location: &Location) -> Result<Vec<Move>>;
    /// The trash that has expired by the time `now`, of commits that had ended at version `at`.
    fn expired_trash(&self, at: Version, now: i64) -> Result<Vec<Location>>;
    fn forget_trash(&self, folder: &Location) -> Result<()>;

    /// Returns the new transaction's id, and a write id for each of `tables`.
    fn open_transaction(&self, record: &TransactionRecord, tables: &[TableId]) -> Result<(i64, Vec<i64>)>;
    fn transactions(&self) -> Result<Vec<TransactionRecord>>;
    /// Returns whether the transaction exists.
    fn abort_transaction(&self, id: i64) -> Result<bool>;
    /// Forgets a transaction that will never commit.
    fn close_transaction(&self, id: i64) -> Result<()>;
    /// The greatest write id up to which nothing can be committed to the table any more.
    fn settled_write_id(&self, table: TableId) -> Result<i64>;
    /// The latest compactions, oldest first.
    fn compactions(&self) -> Result<Vec<CompactionRecord>>;
}
