//! The metastore in a SQL database: an embedded SQLite file, or a MySQL or PostgreSQL server.
//!
//! Writes take turns. Reads need no transaction, since the rows of a version never change.

mod connection;
mod db;
mod journal;
mod objects;
mod partition_values;
mod partitions;
mod pool;
mod schema;
mod server;
mod sqlite;
mod transactions;

pub(crate) use connection::Durability;
pub(crate) use server::{DatabaseUrl, SharedCatalog};

use self::db::{Db, Place};
use self::pool::Pool;
use super::{Change, CommitId, CompactionRecord, Intent, Metastore, Move, Occupant, Step, TransactionRecord, Version};
use crate::{Database, Function, Location, Partition, PartitionFilter, Result, Table, TableId, TableName};

#[derive(Debug)]
pub(crate) struct SqlMetastore {
    pool: Pool,
    place: Place,
}

impl SqlMetastore {
    fn read<T>(&self, work: impl Fn(&Db) -> Result<T>) -> Result<T> {
        self.pool.read(|connection| work(&Db::new(connection, &self.place)))
    }

    /// Reads a version, and fails if some of it may have been forgotten meanwhile.
    fn read_at<T>(&self, at: Version, work: impl Fn(&Db) -> Result<T>) -> Result<T> {
        self.read(|db| work(db).and_then(|found| db.require_version(at).map(|()| found)))
    }

    fn write<T>(&self, durability: Durability, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.pool.write(durability, |connection| work(&Db::new(connection, &self.place)))
    }
}

impl Metastore for SqlMetastore {
    fn version(&self) -> Result<Version> {
        self.read(|db| db.version())
    }

    fn apply(&self, changes: &[Change]) -> Result<()> {
        self.write(Durability::Synced, |db| db.apply(changes))
    }

    fn database_names(&self, at: Version) -> Result<Vec<String>> {
        self.read_at(at, |db| db.database_names(at))
    }

    fn database(&self, at: Version, name: &str) -> Result<Option<Database>> {
        self.read_at(at, |db| db.database(at, name))
    }

    fn table_names(&self, at: Version, database: &str) -> Result<Vec<String>> {
        self.read_at(at, |db| db.table_names(at, database))
    }

    fn table(&self, at: Version, name: &TableName) -> Result<Option<Table>> {
        self.read_at(at, |db| db.table(at, name))
    }

    fn partition_names(&self, at: Version, table: TableId, filter: &PartitionFilter) -> Result<Vec<String>> {
        self.read_at(at, |db| db.partition_names(at, table, filter))
    }

    fn partitions(&self, at: Version, table: TableId, names: &[String]) -> Result<Vec<Partition>> {
        self.read_at(at, |db| db.partitions(at, table, names))
    }

    fn functions(&self, at: Version, database: &str) -> Result<Vec<Function>> {
        self.read_at(at, |db| db.functions(at, database))
    }

    fn occupants(&self, directory: &Location) -> Result<Vec<Occupant>> {
        self.read(|db| db.occupants(directory))
    }

    fn begin_commit(&self, owner: &str, intent: &Intent, _: &[Change]) -> Result<CommitId> {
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
        self.read_at(at, |db| db.moves(at, location))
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
