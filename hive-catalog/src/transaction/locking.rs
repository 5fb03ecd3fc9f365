//! The frame of every change: lock, check, plan, commit.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Reads, Snapshot, Transaction};
use crate::commit::{Commit, Workspace};
use crate::locks::{Lock, Phase, Waiter};
use crate::metastore::Change;
use crate::{Error, Location, LockRecord, PartitionFilter, Result, Table, TransactionRecord};

/// Shorter waits, such as for another's commit, are not worth a message.
const SILENT_WAIT: Duration = Duration::from_millis(250);

struct Wait<'a> {
    transaction: &'a Transaction,
    owner: &'a str,
    began: Instant,
    reported: bool,
}

impl Waiter for Wait<'_> {
    fn aborted_owners(&self) -> Result<Vec<String>> {
        // Hive's locks are not those of the transaction, and last until their statement has noticed.
        if self.transaction.hive().is_some() {
            return Ok(Vec::new());
        }
        let mut aborted = self.transaction.warehouse().metastore.transactions()?;
        aborted.retain(|record| record.aborted);
        match aborted.iter().find(|record| record.owner == self.owner) {
            Some(own) => Err(Error::Aborted(own.id)),
            None => Ok(aborted.into_iter().map(|record| record.owner).collect()),
        }
    }

    fn keep_waiting(&mut self, obstacle: &str) -> Result<()> {
        let options = &self.transaction.0.options;
        self.transaction.check_cancelled()?;
        let (waited, timeout) = (self.began.elapsed(), options.lock_timeout()?);
        if waited >= timeout {
            return Err(Error::LockTimeout(format!(
                "the wait for a lock timed out after {timeout:?} (hive.lock.numretries times \
                 hive.lock.sleep.between.retries). It was for {obstacle}"
            )));
        }
        if waited >= SILENT_WAIT && !std::mem::replace(&mut self.reported, true) {
            let message = format!("Waiting for a lock on {obstacle}");
            match &options.on_wait {
                Some(listener) => listener(&message),
                None => options.notices.add(message),
            }
        }
        Ok(())
    }
}

impl Transaction {
    /// Every lock that is held or waited for.
    pub fn locks(&self) -> Result<Vec<LockRecord>> {
        self.warehouse().writers.locks()
    }

    /// The running statements that write to transactional tables.
    pub fn transactions(&self) -> Result<Vec<TransactionRecord>> {
        self.warehouse().close_dead_transactions()?;
        self.warehouse().metastore.transactions()
    }

    /// Frees a transaction's locks at once, and makes its commit fail.
    pub fn abort(&self, id: i64) -> Result<()> {
        match self.warehouse().metastore.abort_transaction(id)? {
            true => Ok(()),
            false => Err(Error::invalid(format!("transaction {id} is not open"))),
        }
    }

    pub(super) fn acquire(&self, workspace: &Workspace, phase: Phase, locks: Vec<Lock>) -> Result<()> {
        let mut wait =
            Wait { transaction: self, owner: workspace.lease.owner(), began: Instant::now(), reported: false };
        workspace.lease.acquire(phase, locks, &mut wait)
    }

    pub(super) fn new_workspace(&self, locks: Vec<Lock>) -> Result<Arc<Workspace>> {
        let workspace = Workspace::new(self.warehouse(), &self.0.options.user, &self.0.options.statement)?;
        self.acquire(&workspace, Phase::Start, locks)?;
        Ok(Arc::new(workspace))
    }

    /// Starts a change: takes `locks` while holding no others, and moves the snapshot to the present.
    pub(super) fn start(&self, locks: Vec<Lock>) -> Result<Arc<Workspace>> {
        let reserved = self.0.writing.lock().reserved.take();
        let reserved = reserved.filter(|workspace| locks.iter().all(|lock| workspace.lease.holds(lock)));
        self.rollback();
        self.0.writing.lock().wanted.clone_from(&locks);
        let workspace = reserved.map_or_else(|| self.new_workspace(locks), Ok)?;
        self.catch_up()?;
        Ok(workspace)
    }

    /// Like `start`, but gives `None` instead of waiting.
    pub(super) fn start_if_free(&self, locks: Vec<Lock>) -> Result<Option<Arc<Workspace>>> {
        self.rollback();
        let workspace = Workspace::new(self.warehouse(), &self.0.options.user, &self.0.options.statement)?;
        if workspace.lease.try_acquire(Phase::Start, &locks, &[])?.is_some() {
            return Ok(None);
        }
        self.catch_up()?;
        Ok(Some(Arc::new(workspace)))
    }

    /// The table as it is now, unless it was altered, dropped or replaced since the statement began.
    pub(super) fn current(&self, table: &Table) -> Result<Table> {
        self.hive_of(table).map_or(Ok(()), |_| table.check_writable())?;
        let (store, first) = self.first_store(table.temporary)?;
        let (then, now) = (store.table(first, &table.name)?, self.stored_table(table.temporary, &table.name)?);
        now.filter(|now| now.id == table.id && then.is_some_and(|then| then.definition() == now.definition()))
            .ok_or_else(|| Error::Conflict(format!("table {}", table.name)))
    }

    /// Locks the directories that a change will touch, and starts its plan.
    pub(super) fn plan(&self, workspace: Arc<Workspace>, directories: &[Location]) -> Result<Commit<'_>> {
        let files = &self.warehouse().files;
        let locks = directories.iter().map(|directory| Ok(Lock::directory(&files.resolve(directory)?)));
        self.acquire(&workspace, Phase::Move, locks.collect::<Result<_>>()?)?;
        Commit::new(self.warehouse(), workspace, directories, self.0.options.trash_retention()?)
    }

    /// Makes the commit fail if what the statement has read of `table` is out of date by then.
    pub(super) fn require_reads_unchanged(&self, commit: &mut Commit, table: &Table) {
        let reads = self.0.reads.lock();
        let partitions = reads.partitions.iter().filter(|(read, ..)| *read == table.id);
        let whole = table.location.as_ref().and_then(|location| reads.directories.get(location));
        let whole = whole.filter(|_| !table.is_partitioned()).map(|since| (PartitionFilter::default(), *since));
        let requirements =
            (partitions.map(|(_, filter, since)| (filter.clone(), *since)).chain(whole)).map(|(filter, since)| {
                Change::RequireUnchanged { table: table.id, name: table.name.clone(), filter, since }
            });
        commit.changes.splice(..0, requirements.filter(|_| !table.temporary));
    }

    /// Runs a plan, frees its locks, and lets go of the old snapshot.
    pub(super) fn finish(&self, mut commit: Commit) -> Result<()> {
        commit.run(&|| self.check_cancelled())?;
        if !commit.temporary_changes.is_empty() {
            self.store(true)?.0.apply(&commit.temporary_changes)?;
        }
        // The change is made. Nothing that goes wrong from here on may be reported as its failure.
        self.0.writing.lock().has_committed = true;
        let tidy = || {
            commit.prune.iter().try_for_each(|directory| self.warehouse().files.remove_if_empty(directory))?;
            drop(commit);
            *self.0.reads.lock() = Reads::default();
            *self.0.snapshot.write() = Snapshot::take(&self.0.session, self.warehouse())?;
            self.warehouse().keep_house()
        };
        if let Err(error) = tidy() {
            self.notices().add(format!("The statement is done, but cleaning up after it is not: {error}"));
        }
        Ok(())
    }

    /// Changes the metastore alone, whatever that leaves of the files. `changes` runs once the locks are held.
    pub(crate) fn change_records(&self, locks: Vec<Lock>, changes: impl FnOnce() -> Result<Vec<Change>>) -> Result<()> {
        let mut commit = self.plan(self.start(locks)?, &[])?;
        commit.changes = changes()?;
        self.finish(commit)
    }

    /// Commits changes that touch no file.
    pub(super) fn finish_with(&self, workspace: Arc<Workspace>, change: Change) -> Result<()> {
        let mut commit = self.plan(workspace, &[])?;
        commit.changes.push(change);
        self.finish(commit)
    }
}
