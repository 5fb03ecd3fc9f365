//! Apache Hive's own metastore, over Thrift.
//!
//! It has no history and changes one thing at a time, so each statement gets a [`HiveMetastore`] that makes up for it:
//!
//! - It remembers what it has fetched. A [`Version`] is only a moment in that statement's life (`memory`).
//! - It turns a commit's changes into calls (`plan`), the last of which decides. Each call leaves the commit's stamp on
//!   what it changes, so that anyone can tell whether it was made, and take it back (`edit`).
//! - It writes the calls and the moves of files to a hidden file before it makes any (`journal`). From that, readers
//!   leave out a commit that they must not see (`snapshot`), and others finish or undo a dead writer's (`recovery`).

mod calls;
mod client;
mod commit;
mod compactions;
mod connection;
mod edit;
mod journal;
mod lease;
mod lookup;
mod memory;
mod plan;
mod recovery;
mod snapshot;
mod transactions;
mod trash;
mod writers;

use std::collections::HashMap;
use std::sync::Arc;

use hive_serde::Properties;
use parking_lot::Mutex;
pub(crate) use writers::HiveWriters;

use self::client::Client;
use self::journal::Journal;
use self::lookup::Catalog;
use self::recovery::Unfinished;
use self::snapshot::Snapshots;
use self::transactions::WriteIds;
use self::trash::Trash;
use super::{Change, CommitId, CompactionRecord, Intent, Metastore, Move, Occupant, Step, TransactionRecord, Version};
use crate::locks::{Pin, Readers};
use crate::storage::FileSystem;
use crate::warehouse::STATE_FOLDER;
use crate::{Database, Function, Location, Partition, PartitionFilter, Result, Table, TableId, TableName};

#[derive(Debug)]
pub(crate) struct HiveMetastore {
    client: Arc<Client>,
    writers: HiveWriters,
    journal: Journal,
    trash: Trash,
    clock: memory::Clock,
    catalog: Catalog,
    snapshots: Snapshots,
    write_ids: WriteIds,
    unfinished: Mutex<HashMap<CommitId, Unfinished>>,
}

impl HiveMetastore {
    /// Connects to the first of `uris` that answers. The journal is kept in the warehouse at `root`.
    pub fn connect(uris: &str, settings: &Properties, root: &Location, files: Arc<dyn FileSystem>) -> Result<Self> {
        let client = Arc::new(Client::connect(uris, settings)?);
        let folder = root.join(STATE_FOLDER).join(&format!("journal-{}", client.id));
        Ok(Self::new(client.clone(), HiveWriters::new(client), folder, files))
    }

    fn new(client: Arc<Client>, writers: HiveWriters, folder: Location, files: Arc<dyn FileSystem>) -> Self {
        let trash = Trash::new(folder.join("trash"), files.clone());
        let (clock, catalog, snapshots, write_ids, unfinished) = Default::default();
        let journal = Journal { folder, files };
        Self { client, writers, journal, trash, clock, catalog, snapshots, write_ids, unfinished }
    }

    pub fn id(&self) -> &str {
        &self.client.id
    }

    pub fn writers(&self) -> HiveWriters {
        self.writers.clone()
    }
}

impl Metastore for HiveMetastore {
    fn for_statement(&self, files: &Arc<dyn FileSystem>) -> Option<Arc<dyn Metastore>> {
        Some(Arc::new(Self::new(self.client.clone(), self.writers(), self.journal.folder.clone(), files.clone())))
    }

    fn hive(&self) -> Option<&HiveMetastore> {
        Some(self)
    }

    fn version(&self) -> Result<Version> {
        Ok(self.clock.tick())
    }

    fn apply(&self, changes: &[Change]) -> Result<()> {
        self.make_changes(changes)
    }

    fn database_names(&self, _: Version) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.client.ask("get_all_databases", &())?;
        names.sort();
        Ok(names)
    }

    fn database(&self, at: Version, name: &str) -> Result<Option<Database>> {
        self.recall_database(at, name)
    }

    fn table_names(&self, _: Version, database: &str) -> Result<Vec<String>> {
        Ok(self.client.table_names(database)?)
    }

    fn table(&self, at: Version, name: &TableName) -> Result<Option<Table>> {
        Ok(self.recall_table(at, name)?.map(|table| table.value))
    }

    fn tables(&self, _: Version, database: &str) -> Result<Vec<Table>> {
        self.list_tables(database)
    }

    fn partition_names(&self, at: Version, table: TableId, filter: &PartitionFilter) -> Result<Vec<String>> {
        self.recall_names(at, table, filter)
    }

    fn partitions(&self, at: Version, table: TableId, names: &[String]) -> Result<Vec<Partition>> {
        Ok(self.recall_partitions(at, table, names)?.into_iter().map(|partition| partition.value).collect())
    }

    fn functions(&self, _: Version, database: &str) -> Result<Vec<Function>> {
        Ok(self.client.functions(database)?.into_iter().map(crate::hive_objects::read_function).collect())
    }

    fn occupants(&self, directory: &Location) -> Result<Vec<Occupant>> {
        self.known_occupants(directory)
    }

    fn begin_commit(&self, owner: &str, intent: &Intent, changes: &[Change]) -> Result<CommitId> {
        self.record_intent(owner, intent, changes)
    }

    fn unfinished_commits(&self) -> Result<Vec<(CommitId, String)>> {
        self.find_unfinished()
    }

    fn steps(&self, commit: CommitId) -> Result<Vec<Step>> {
        self.finish_or_take_back(commit)
    }

    fn moves(&self, at: Version, location: &Location) -> Result<Vec<Move>> {
        self.hidden_moves(at, location)
    }

    fn expired_trash(&self, _: Version, now: i64) -> Result<Vec<Location>> {
        self.trash.expired(now)
    }

    fn forget_trash(&self, folder: &Location) -> Result<()> {
        self.trash.forget(folder)
    }

    fn open_transaction(&self, record: &TransactionRecord, tables: &[TableId]) -> Result<(i64, Vec<i64>)> {
        self.allocate_write_ids(record, tables)
    }

    fn transactions(&self) -> Result<Vec<TransactionRecord>> {
        self.list_transactions()
    }

    fn abort_transaction(&self, id: i64) -> Result<bool> {
        Ok(self.client.abort(id)?)
    }

    fn close_transaction(&self, id: i64) -> Result<()> {
        self.abort_transaction(id).map(drop)
    }

    fn settled_write_id(&self, table: TableId) -> Result<i64> {
        Ok(self.client.present_writes(&self.identity(table)?.name)?.settled())
    }

    fn compactions(&self) -> Result<Vec<CompactionRecord>> {
        self.list_compactions()
    }
}

/// Readers leave no trace in Hive's metastore, so nothing is kept for them but by time.
#[derive(Debug)]
pub(crate) struct UnlistedReaders;

impl Readers for UnlistedReaders {
    fn pin(&self, metastore: &dyn Metastore) -> Result<Pin> {
        Ok(Pin { version: metastore.version()?, _hold: Box::new(()) })
    }

    fn horizon(&self, _: &dyn Metastore) -> Result<Version> {
        Ok(0)
    }
}
