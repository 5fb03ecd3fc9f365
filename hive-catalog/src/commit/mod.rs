//! The one way in which files and metadata change.
//!
//! A commit never deletes or rewrites a file. It only makes directories and renames: old data to the trash, and
//! staged data into place. So each step can be undone. Overwriting the table `t` goes like this:
//!
//! ```text
//! 1. record the intent   t/000000_0 -> .trash/x/t/000000_0, staging/a -> t/000000_0    (synced)
//! 2. do the renames
//! 3. sync the new files and the changed directories
//! 4. change the metadata and end the intent, in one metastore transaction              (synced: the commit point)
//! ```
//!
//! After a failure before step 4, the writer undoes its renames; after a kill, the next process does.
//!
//! Readers wait for none of this. The intent is recorded before any file moves, and kept while an older snapshot
//! lives, so a reader can always correct what it lists and follow a file to where it went.

mod guard;
mod housekeeping;
mod workspace;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use guard::Guard;
pub(crate) use workspace::Workspace;

use crate::layout::is_hidden;
use crate::metastore::{Change, Intent, Move, Step, TrashFolder};
use crate::model::now;
use crate::storage::FileSystem;
use crate::{Error, Location, Partition, Result, Table, Warehouse};

/// Syncs that wait together share the disk's flushes.
const SYNC_THREADS: usize = 16;

/// A commit being planned. Nothing happens until it is run. Its maker holds the locks on all that it touches.
pub(crate) struct Commit<'a> {
    pub warehouse: &'a Warehouse,
    pub workspace: Arc<Workspace>,
    pub guard: Guard<'a>,
    pub changes: Vec<Change>,
    /// For the session's own metastore.
    pub temporary_changes: Vec<Change>,
    /// Directories to remove afterwards, in this order, if they are empty.
    pub prune: Vec<Location>,
    intent: Intent,
    retention: Duration,
    /// By the directory that holds it, and whether it is purged.
    trash: HashMap<(Location, bool), Location>,
    made: BTreeSet<Location>,
    departed: BTreeSet<Location>,
    unsynced: BTreeSet<Location>,
}

impl<'a> Commit<'a> {
    /// Starts a plan for `directories`, after undoing what dead writers left in them.
    pub fn new(
        warehouse: &'a Warehouse,
        workspace: Arc<Workspace>,
        directories: &[Location],
        retention: Duration,
    ) -> Result<Self> {
        warehouse.recover(&|touched| directories.iter().any(|own| own.contains(touched) || touched.contains(own)))?;
        let (changes, temporary_changes, prune, intent, trash, made, departed, unsynced) = Default::default();
        let guard = Guard::new(warehouse);
        Ok(Self {
            warehouse,
            workspace,
            guard,
            changes,
            temporary_changes,
            prune,
            intent,
            retention,
            trash,
            made,
            departed,
            unsynced,
        })
    }

    /// Adds a change to the metastore that keeps `table`.
    pub fn change(&mut self, table: &Table, change: Change) {
        if table.temporary { &mut self.temporary_changes } else { &mut self.changes }.push(change);
    }

    pub fn put_table(&mut self, table: &Table) {
        self.change(table, Change::PutTable(table.clone().into()));
    }

    pub fn put_partition(&mut self, table: &Table, partition: Partition) {
        self.change(table, Change::PutPartition { table: table.id, name: partition.name(table), partition });
    }

    pub fn make_directory(&mut self, directory: &Location) -> Result<()> {
        let mut missing = Vec::new();
        for ancestor in directory.ancestors().take_while(|ancestor| !self.made.contains(ancestor)) {
            match self.warehouse.files.status(&ancestor)? {
                Some(status) if status.is_directory => break,
                Some(_) => return Err(Error::invalid(format!("{ancestor} is a file, where a directory is needed"))),
                None => missing.push(ancestor),
            }
        }
        for directory in missing.into_iter().rev() {
            self.unsynced.extend(directory.parent());
            self.made.insert(directory.clone());
            self.intent.steps.push(Step::MakeDirectory(directory));
        }
        Ok(())
    }

    /// Moves a file or directory, if it exists and this commit has not moved it already.
    pub fn rename(&mut self, from: &Location, to: &Location) -> Result<()> {
        let files = &self.warehouse.files;
        let has_departed = from.ancestors().any(|ancestor| self.departed.contains(&ancestor));
        let Some(top) = files.status(from)?.filter(|_| !has_departed) else { return Ok(()) };
        let is_new = self.workspace.contains(from);
        for status in files.walk(top, &|_| true, &|directory| !directory.is_link)? {
            let to = status.location.rebased(from, to).unwrap_or_else(|| to.clone());
            self.unsynced.extend(is_new.then(|| to.clone()));
            self.intent.moves.push(Move { entry: status.into(), to });
        }
        self.unsynced.extend(from.parent().filter(|_| !is_new).into_iter().chain(to.parent()));
        self.departed.insert(from.clone());
        self.intent.steps.push(Step::Rename { from: from.clone(), to: to.clone() });
        Ok(())
    }

    /// Moves a file or directory to the trash. If purged, it goes from there as soon as no reader needs it.
    pub fn retire(&mut self, location: &Location, purge: bool) -> Result<()> {
        let Some(parent) = location.parent() else { return Err(Error::invalid(format!("cannot remove {location}"))) };
        if !self.warehouse.files.exists(location)? {
            return Ok(());
        }
        let (folder, path) = match self.warehouse.files.can_rename(&self.warehouse.state_folder(), &parent) {
            true => (self.trash_in(self.warehouse.trash_folder(), "", purge), location.path()),
            false => (self.trash_in(parent, ".hive-trash_", purge), location.name()),
        };
        let to = folder.join(path);
        self.unsynced.extend(to.ancestors().take_while(|above| folder.contains(above)).filter_map(|at| at.parent()));
        self.rename(location, &to)
    }

    fn trash_in(&mut self, holder: Location, prefix: &str, purge: bool) -> Location {
        let folder = self.trash.entry((holder, purge)).or_insert_with_key(|(holder, _)| {
            let time = chrono::Utc::now().format("%Y%m%dT%H%M%S%.3fZ");
            let location = holder.join(&format!("{prefix}{time}_{:08x}", rand::random::<u32>()));
            let kept = if purge { 0 } else { self.retention.as_secs() };
            let expires = now().saturating_add_unsigned(kept);
            self.intent.trash.push(TrashFolder { location: location.clone(), expires });
            location
        });
        folder.clone()
    }

    /// Retires what readers can see in a directory. Hidden files stay, except Hadoop's checksums of those that go.
    pub fn clear(&mut self, directory: &Location, purge: bool) -> Result<()> {
        for entry in self.warehouse.files.list(directory)?.unwrap_or_default() {
            let name = entry.location.name();
            if !is_hidden(name) || (name.starts_with('.') && name.ends_with(".crc")) {
                self.retire(&entry.location, purge)?;
            }
        }
        Ok(())
    }

    /// Does all that was planned, except the temporary changes, or nothing. `may_go_on` is asked before each step.
    pub fn run(&mut self, may_go_on: &dyn Fn() -> Result<()>) -> Result<()> {
        let Warehouse { metastore, readers, files, .. } = self.warehouse;
        may_go_on()?;
        if self.intent.steps.is_empty() && self.changes.is_empty() {
            return Ok(());
        }
        let lease = &self.workspace.lease;
        self.changes.insert(0, Change::RequireLease(lease.owner().to_owned()));
        self.changes.push(Change::Forget(readers.horizon(metastore.as_ref())?));
        if self.intent.steps.is_empty() {
            return metastore.apply(&self.changes);
        }
        let commit = metastore.begin_commit(lease.owner(), &self.intent)?;
        self.changes.push(Change::EndCommit(commit));
        let outcome = (self.intent.steps.iter())
            .try_for_each(|step| {
                may_go_on().and_then(|()| lease.confirm())?;
                match step {
                    Step::MakeDirectory(directory) => files.make_directory(directory),
                    Step::Rename { from, to } => files.rename_making_parents(from, to),
                }
            })
            .and_then(|()| sync_all(files.as_ref(), std::mem::take(&mut self.unsynced)))
            .and_then(|()| may_go_on())
            .and_then(|()| metastore.apply(&self.changes));
        // A write that the metastore failed to sync could still surface after a crash, until another supersedes it.
        let is_settled = !matches!(outcome, Err(Error::Metastore(_))) || metastore.apply(&[]).is_ok();
        // Without its locks, a writer must leave the undoing to others: the directories may hold their files by now.
        if outcome.is_err() && is_settled && lease.confirm().is_ok() {
            // If this fails too, the next process undoes the rest. There are no steps if only the answer was lost.
            let _ = metastore.steps(commit).and_then(|steps| self.warehouse.undo(commit, lease.owner(), &steps));
        }
        outcome
    }
}

fn sync_all(files: &dyn FileSystem, locations: BTreeSet<Location>) -> Result<()> {
    let locations = Vec::from_iter(locations);
    std::thread::scope(|scope| {
        let shares = locations.chunks(locations.len().div_ceil(SYNC_THREADS).max(1));
        let threads: Vec<_> =
            shares.map(|share| scope.spawn(|| share.iter().try_for_each(|at| files.sync(at)))).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
