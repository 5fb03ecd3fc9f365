//! One statement's view of a warehouse, and the changes that it can make.
//!
//! Reading takes no lock: metadata, listings and bytes all come from the version at which the statement began.
//! A change first takes its locks, then moves the snapshot to the present and checks that what the statement has
//! seen still holds. If not, it fails with [`Error::Conflict`], and [`Transaction::restart`] takes the locks *before*
//! anything is read, so that the second try succeeds.

mod alter;
mod compaction;
mod copy;
mod databases;
mod drop;
mod files;
mod locking;
mod lookup;
mod partitions;
mod prepare;
mod publish;
mod read_ahead;
mod tables;
mod trail;
mod with_hive;
mod write;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use copy::CopiedCatalog;
use hive_serde::{Notices, Properties};
use parking_lot::{Mutex, RwLock};
pub use partitions::StatisticsUpdate;
pub(crate) use read_ahead::ReadAhead;
pub use write::CommitExtras;

use crate::commit::Workspace;
use crate::locks::{Lock, Pin};
use crate::metastore::{Metastore, Version};
use crate::options::default_partition_name;
use crate::session::SessionState;
use crate::{Error, Location, PartitionFilter, Result, TableId, TransactionOptions, Warehouse};

/// Each method that changes something is one atomic, durable commit. Methods block, for as long as a lock's time-out.
///
/// Clones share everything. Holding one, as a plan does, makes nobody wait.
#[derive(Debug, Clone)]
pub struct Transaction(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    session: Arc<SessionState>,
    /// The session's, with this statement's settings for storage.
    warehouse: Warehouse,
    options: TransactionOptions,
    snapshot: RwLock<Snapshot>,
    reads: Mutex<Reads>,
    read_ahead: ReadAhead,
    writing: Mutex<Writing>,
}

#[derive(Debug)]
struct Snapshot {
    /// Where the statement began. Files that it listed then can still be opened.
    first: Pin,
    version: Version,
    /// The version of the session's temporary tables.
    temporary: Version,
}

/// What the statement has read, and at which version.
#[derive(Debug, Default)]
struct Reads {
    partitions: Vec<(TableId, PartitionFilter, Version)>,
    directories: HashMap<Location, Version>,
}

#[derive(Debug, Default)]
struct Writing {
    /// The locks last asked for at the start of a change.
    wanted: Vec<Lock>,
    /// Locks that a restart took in advance.
    reserved: Option<Arc<Workspace>>,
    /// Between the preparation of a write and its commit.
    prepared: Option<Arc<Workspace>>,
    /// The ids of its open transactions, each with whether it is on temporary tables.
    transactions: Vec<(i64, bool)>,
    has_committed: bool,
}

impl Snapshot {
    fn take(session: &SessionState, Warehouse { readers, metastore, .. }: &Warehouse) -> Result<Self> {
        let first = readers.pin(metastore.as_ref())?;
        Ok(Self { version: first.version, first, temporary: Self::temporary_version(session)? })
    }

    fn temporary_version(session: &SessionState) -> Result<Version> {
        session.temporary().map_or(Ok(0), |temporary| temporary.metastore.version())
    }
}

impl Transaction {
    pub(crate) fn begin(session: Arc<SessionState>, options: TransactionOptions) -> Result<Self> {
        let warehouse = session.warehouse.with_settings(&options.settings).for_statement();
        let snapshot = RwLock::new(Snapshot::take(&session, &warehouse)?);
        *session.settings.lock() = options.settings.clone();
        let (reads, read_ahead, writing) = Default::default();
        Ok(Self(Arc::new(Shared { session, warehouse, options, snapshot, reads, read_ahead, writing })))
    }

    /// A transaction in which to run the statement again after a conflict.
    pub fn restart(&self) -> Result<Self> {
        let wanted: Vec<_> = self.0.writing.lock().wanted.iter().flat_map(Lock::widened).collect();
        self.rollback();
        let reserved = self.new_workspace(wanted)?;
        let next = Self::begin(self.0.session.clone(), self.0.options.clone())?;
        next.0.writing.lock().reserved = Some(reserved);
        Ok(next)
    }

    /// Frees the locks and the staged files now. Dropping the last clone does so too.
    pub fn rollback(&self) {
        self.0.rollback();
    }

    /// Whether a change has been made. From then on, cancelling the statement no longer takes it back.
    pub fn has_committed(&self) -> bool {
        self.0.writing.lock().has_committed
    }

    pub fn warehouse(&self) -> &Warehouse {
        &self.0.warehouse
    }

    pub fn settings(&self) -> &Arc<Properties> {
        &self.0.options.settings
    }

    /// A path or URI as this statement's user means it.
    pub fn qualified(&self, path: &str) -> Result<Location> {
        Location::qualified(path, self.settings(), &self.0.options.user)
    }

    pub fn notices(&self) -> &Notices {
        &self.0.options.notices
    }

    /// The value that stands for NULL in a partition's name.
    pub fn default_partition_name(&self) -> &str {
        default_partition_name(self.settings())
    }

    fn check_cancelled(&self) -> Result<()> {
        if self.0.options.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn version(&self) -> Version {
        self.0.snapshot.read().version
    }

    /// The metastore of permanent or temporary tables, and the version of it that this statement sees.
    fn store(&self, temporary: bool) -> Result<(&dyn Metastore, Version)> {
        Ok(match temporary {
            true => (self.0.session.temporary_or_new()?.metastore.as_ref(), self.0.snapshot.read().temporary),
            false => (self.warehouse().metastore.as_ref(), self.version()),
        })
    }

    /// Like `store`, at the version at which the statement began. Temporary tables have no other writers.
    fn first_store(&self, temporary: bool) -> Result<(&dyn Metastore, Version)> {
        let (store, version) = self.store(temporary)?;
        Ok((store, if temporary { version } else { self.0.snapshot.read().first.version }))
    }

    /// Moves the snapshot to the present. The first pin keeps every later version too.
    fn catch_up(&self) -> Result<()> {
        let mut snapshot = self.0.snapshot.write();
        snapshot.version = self.warehouse().metastore.version()?;
        snapshot.temporary = Snapshot::temporary_version(&self.0.session)?;
        Ok(())
    }
}

impl Shared {
    fn rollback(&self) {
        let mut writing = self.writing.lock();
        for (id, temporary) in writing.transactions.drain(..) {
            let private = self.session.temporary().filter(|_| temporary).map(|tables| &tables.metastore);
            // Housekeeping closes one that stays open, since its lease is about to go.
            let _ = private.unwrap_or(&self.session.warehouse.metastore).close_transaction(id);
        }
        (writing.reserved, writing.prepared) = (None, None);
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.rollback();
    }
}
