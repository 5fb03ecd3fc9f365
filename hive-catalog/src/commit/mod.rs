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
//!
//! An object store has no rename, and does step 2 as [`copying`] describes.

mod copying;
mod guard;
mod housekeeping;
mod workspace;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use copying::Copies;
pub(crate) use guard::Guard;
pub(crate) use workspace::Workspace;

use crate::layout::is_hidden;
use crate::metastore::{Change, Intent, Move, Step, TrashFolder};
use crate::model::now;
use crate::storage::{FileSystem, Survey};
use crate::{Error, FileStatus, Location, Partition, Result, Table, Warehouse};

/// Syncs that wait together share the disk's flushes.
const SYNC_THREADS: usize = 16;
/// Starts the name of a trash folder beside data that cannot be renamed into the warehouse's own.
pub(crate) const TRASH_PREFIX: &str = ".hive-trash_";

type MayGoOn<'a> = &'a (dyn Fn() -> Result<()> + Sync);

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
    /// What goes from an object store.
    departing: Vec<FileStatus>,
    /// Until the plan is run.
    survey: Option<Arc<Survey>>,
}

impl Warehouse {
    fn is_trash(&self, location: &Location) -> bool {
        self.trash_folder().contains(location) || location.path().split('/').any(|name| name.starts_with(TRASH_PREFIX))
    }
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
        let (changes, temporary_changes, prune, intent, trash, made, departed, unsynced, departing) =
            Default::default();
        let survey = Some(warehouse.files.survey(&[directories, &workspace.directories()].concat())?);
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
            departing,
            survey,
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
        if !(from.is_local() && to.is_local() || files.can_rename(from, to)) {
            return Err(Error::invalid(format!("cannot move {from} to {to}, which is on other storage")));
        }
        let is_new = self.workspace.contains(from);
        let entries = files.walk(top, &|_| true, &|directory| !directory.is_link)?;
        let target = |status: &FileStatus| status.location.rebased(from, to).unwrap_or_else(|| to.clone());
        let moves: Vec<_> =
            entries.iter().map(|status| Move { to: target(status), entry: status.clone().into() }).collect();
        if from.is_on_object_store() {
            self.plan_copies(&moves);
            self.departing.extend(entries.into_iter().filter(|_| !is_new));
        } else {
            self.unsynced.extend(moves.iter().filter(|_| is_new).map(|step| step.to.clone()));
            self.unsynced.extend(from.parent().filter(|_| !is_new).into_iter().chain(to.parent()));
            self.intent.steps.push(Step::Rename { from: from.clone(), to: to.clone() });
        }
        self.intent.moves.extend(moves);
        self.departed.insert(from.clone());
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
            false => (self.trash_in(parent, TRASH_PREFIX, purge), location.name()),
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
    pub fn run(&mut self, may_go_on: MayGoOn) -> Result<()> {
        let Warehouse { metastore, readers, files, .. } = self.warehouse;
        self.survey = None;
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
        if self.trash.keys().any(|(holder, _)| *holder == self.warehouse.trash_folder()) {
            files.make_shared_directory(&self.warehouse.trash_folder())?;
        }
        let commit = metastore.begin_commit(lease.owner(), &self.intent, &self.changes)?;
        self.changes.push(Change::EndCommit(commit));
        let may_step = || may_go_on().and_then(|()| lease.confirm());
        let outcome = (self.intent.steps.iter().filter(|step| !step.is_on_object_store()))
            .try_for_each(|step| {
                may_step()?;
                match step {
                    Step::MakeDirectory(directory) => files.make_directory(directory),
                    Step::Rename { from, to } => files.rename_making_parents(from, to),
                }
            })
            .and_then(|()| {
                Copies::new(self.warehouse, lease.owner(), &self.intent.steps).run(&self.departing, &may_step)
            })
            .and_then(|()| sync_all(files.as_ref(), std::mem::take(&mut self.unsynced)))
            .and_then(|()| may_go_on())
            .and_then(|()| metastore.apply(&self.changes));
        // A write that the metastore failed to sync could still surface after a crash, until another supersedes it.
        let is_settled = !matches!(outcome, Err(Error::Metastore(_))) || metastore.apply(&[]).is_ok();
        // Without its locks, a writer must leave the undoing to others: the directories may hold their files by now.
        if outcome.is_err() && is_settled && lease.confirm().is_ok() {
            match metastore.steps(commit) {
                // The commit has ended, and only the answer was lost.
                Ok(steps) if steps.is_empty() && matches!(outcome, Err(Error::Metastore(_))) => return Ok(()),
                // If this fails too, the next process undoes the rest.
                steps => drop(steps.and_then(|steps| self.warehouse.undo(commit, lease.owner(), &steps))),
            }
        }
        outcome
    }
}

fn sync_all(files: &dyn FileSystem, locations: BTreeSet<Location>) -> Result<()> {
    let locations = Vec::from_iter(locations.into_iter().filter(Location::is_local));
    std::thread::scope(|scope| {
        let shares = locations.chunks(locations.len().div_ceil(SYNC_THREADS).max(1));
        let threads: Vec<_> =
            shares.map(|share| scope.spawn(|| share.iter().try_for_each(|at| files.sync(at)))).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
