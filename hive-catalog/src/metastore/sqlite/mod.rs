//! The embedded metastore: one SQLite file in write-ahead mode, shared by many processes.

mod connection;
mod db;
mod journal;
mod objects;
mod partitions;
mod transactions;

use std::path::PathBuf;

use parking_lot::Mutex;
use rusqlite::{Connection, TransactionBehavior};

use self::db::Db;
use super::{Change, CommitId, CompactionRecord, Intent, Metastore, Move, Occupant, Step, TransactionRecord, Version};
use crate::{Database, Function, Location, Partition, PartitionFilter, Result, Table, TableId, TableName};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// On disk before the write returns.
    Synced,
    /// On disk with the next synced write.
    Deferred,
    /// For what dies with its process anyway.
    Volatile,
}

#[derive(Debug)]
pub(crate) struct SqliteMetastore {
    path: PathBuf,
    root: Location,
    durability: Durability,
    idle: Mutex<Vec<Connection>>,
}

impl SqliteMetastore {
    /// Opens the metastore of the warehouse at `root`. A new one starts with `contents`.
    pub fn open(path: PathBuf, root: &Location, durability: Durability, contents: &[Change]) -> Result<Self> {
        if !path.exists() {
            connection::create(&path, root, contents)?;
        }
        let first = connection::connect(&path)?;
        connection::check_format(&first, &path)?;
        Ok(Self { path, root: root.clone(), durability, idle: Mutex::new(vec![first]) })
    }

    /// Runs `work` in one SQLite transaction, which writes if `durability` is given.
    fn transact<T>(&self, durability: Option<Durability>, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let mut connection = idle.map_or_else(|| connection::connect(&self.path), Ok)?;
        let behavior = match durability {
            None => TransactionBehavior::Deferred,
            Some(wanted) => {
                connection.execute_batch(match (self.durability, wanted) {
                    (Durability::Volatile, _) => "PRAGMA synchronous = OFF",
                    (Durability::Synced, Durability::Synced) => "PRAGMA synchronous = FULL",
                    _ => "PRAGMA synchronous = NORMAL",
                })?;
                TransactionBehavior::Immediate
            }
        };
        let transaction = connection.transaction_with_behavior(behavior)?;
        let outcome = work(Db::new(&transaction, &self.root));
        if outcome.is_ok() { transaction.commit() } else { transaction.finish() }?;
        self.idle.lock().push(connection);
        outcome
    }

    fn read<T>(&self, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.transact(None, work)
    }

    fn write<T>(&self, durability: Durability, work: impl FnOnce(Db) -> Result<T>) -> Result<T> {
        self.transact(Some(durability), work)
    }
}

impl Metastore for SqliteMetastore {
    fn version(&self) -> Result<Version> {
        self.read(|db| db.number("SELECT latest FROM version", []))
    }

    fn apply(&self, changes: &[Change]) -> Result<()> {
        self.write(Durability::Synced, |db| db.apply(changes))
    }

    fn database_names(&self, at: Version) -> Result<Vec<String>> {
        self.read(|db| db.database_names(at))
    }

    fn database(&self, at: Version, name: &str) -> Result<Option<Database>> {
        self.read(|db| db.database(at, name))
    }

    fn table_names(&self, at: Version, database: &str) -> Result<Vec<String>> {
        self.read(|db| db.table_names(at, database))
    }

    fn table(&self, at: Version, name: &TableName) -> Result<Option<Table>> {
        self.read(|db| db.table(at, name))
    }

    fn partition_names(&self, at: Version, table: TableId, filter: &PartitionFilter) -> Result<Vec<String>> {
        self.read(|db| db.partition_names(at, table, filter))
    }

    fn partitions(&self, at: Version, table: TableId, names: &[String]) -> Result<Vec<Partition>> {
        self.read(|db| db.partitions(at, table, names))
    }

    fn functions(&self, at: Version, database: &str) -> Result<Vec<Function>> {
        self.read(|db| db.functions(at, database))
    }

    fn occupants(&self, directory: &Location) -> Result<Vec<Occupant>> {
        self.read(|db| db.occupants(directory))
    }

    fn begin_commit(&self, owner: &str, intent: &Intent) -> Result<CommitId> {
        // If a power cut loses an intent that moves nothing, at worst an empty directory stays.
        let durability = if intent.moves.is_empty() { Durability::Deferred } else { Durability::Synced };
        self.write(durability, |db| db.begin_commit(owner, intent))
    }

    fn unfinished_commits(&self) -> Result<Vec<(CommitId, String)>> {
        self.read(|db| db.unfinished_commits())
    }

    fn steps(&self, commit: CommitId) -> Result<Vec<Step>> {
        self.read(|db| db.steps(commit))
    }

    fn moves(&self, at: Version, location: &Location) -> Result<Vec<Move>> {
        self.read(|db| db.moves(at, location))
    }

    fn expired_trash(&self, at: Version, now: i64) -> Result<Vec<Location>> {
        self.read(|db| db.expired_trash(at, now))
    }

    fn forget_trash(&self, folder: &Location) -> Result<()> {
        self.write(Durability::Deferred, |db| db.forget_trash(folder))
    }

    fn open_transaction(&self, record: &TransactionRecord, tables: &[TableId]) -> Result<(i64, Vec<i64>)> {
        self.write(Durability::Deferred, |db| db.open_transaction(record, tables))
    }

    fn transactions(&self) -> Result<Vec<TransactionRecord>> {
        self.read(|db| db.transactions())
    }

    fn abort_transaction(&self, id: i64) -> Result<bool> {
        self.write(Durability::Deferred, |db| db.abort_transaction(id))
    }

    fn close_transaction(&self, id: i64) -> Result<()> {
        self.write(Durability::Deferred, |db| db.close_transaction(id))
    }

    fn settled_write_id(&self, table: TableId) -> Result<i64> {
        self.read(|db| db.settled_write_id(table))
    }

    fn compactions(&self) -> Result<Vec<CompactionRecord>> {
        self.read(|db| db.compactions())
    }
}
