//! Finding the commits that have not ended, and deciding what becomes of a dead writer's.
//!
//! One that had all its files in place is finished, because a call of the dead writer's may still be on its way. If the
//! metastore refuses that, or the files were not in place, it is undone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::HiveMetastore;
use super::connection::Failure;
use super::journal::{CommitName, Journal, Record, TABLE_FOLDER};
use crate::commit::{TRASH_PREFIX, Workspace};
use crate::metastore::{CommitId, Move, Step};
use crate::{DataFile, Error, Location, Result};

#[derive(Debug, Clone)]
pub(super) enum Unfinished {
    /// This statement's. It is recorded in files if it moves any.
    Own {
        name: CommitName,
        record: Arc<Record>,
        is_recorded: bool,
    },
    Found {
        name: CommitName,
        folder: Location,
    },
}

impl HiveMetastore {
    /// The folders that may hold intents for the tables that the statement has looked up.
    pub(super) fn watched_folders(&self) -> Vec<Location> {
        let tables = self.catalog.identities.lock();
        let directories =
            tables.values().filter_map(|table| table.location.as_ref()).flat_map(|at| at.ancestors().take(2));
        directories.unique().map(|directory| directory.join(TABLE_FOLDER)).collect()
    }

    /// The commits in those folders, by where they were found. One that cannot be listed has none that we could read.
    pub(super) fn commits_in_tables(&self) -> BTreeMap<CommitName, Location> {
        let list = |folder: Location| {
            let names = self.journal.list(&folder).unwrap_or_default().into_keys();
            names.map(move |name| (name, folder.clone()))
        };
        // A kill may have left one folder with only a mark. The last counts, and a copy names all the folders.
        let has_copy = |(name, folder): &(CommitName, Location)| self.journal.has_copy(folder, name).unwrap_or(false);
        self.watched_folders().into_iter().flat_map(list).sorted_by_cached_key(has_copy).collect()
    }

    pub(super) fn find_unfinished(&self) -> Result<Vec<(CommitId, String)>> {
        let mut found = self.commits_in_tables();
        for (name, ended) in self.journal.list(&self.journal.folder)? {
            match ended {
                None => drop(found.insert(name, self.journal.folder.clone())),
                // It is tried again by the next writer.
                Some(ended) if Journal::has_expired(ended) => drop(self.journal.forget(&name)),
                Some(_) => {}
            }
        }
        let mut known = self.unfinished.lock();
        let note = |(name, folder): (CommitName, Location)| {
            known.entry(name.id).or_insert_with(|| Unfinished::Found { name: name.clone(), folder });
            (name.id, name.owner)
        };
        Ok(found.into_iter().rev().map(note).collect())
    }

    /// The steps to undo, after the calls have been taken back. There are none if the commit has ended now.
    pub(super) fn finish_or_take_back(&self, commit: CommitId) -> Result<Vec<Step>> {
        let unfinished = self.unfinished.lock().get(&commit).cloned();
        let (name, record, is_own) = match unfinished {
            None => return Ok(Vec::new()),
            Some(Unfinished::Own { record, is_recorded: false, .. }) => return Ok(record.intent.steps.clone()),
            Some(Unfinished::Own { name, record, .. }) => (name, record, true),
            Some(Unfinished::Found { name, folder }) => match self.journal.read(&folder, &name)? {
                Some(record) if record.metastore != self.client.id => return Ok(Vec::new()),
                Some(record) => (name.clone(), Arc::new(self.trusted(&name, &folder, record)?), false),
                None => {
                    let is_warehouse = folder == self.journal.folder;
                    self.journal.end(&name, if is_warehouse { &[] } else { std::slice::from_ref(&folder) })?;
                    return Ok(Vec::new());
                }
            },
        };
        let own = Unfinished::Own { name: name.clone(), record: record.clone(), is_recorded: true };
        self.unfinished.lock().insert(commit, own);
        if !self.journal.is_under_way(&name, &record)? || self.finish(&name, &record)? {
            return self.end_commit(commit).map(|()| Vec::new());
        }
        record.plan.take_back(&self.client)?;
        let steps = if is_own { Some(record.intent.steps.clone()) } else { self.steps_left_to_undo(&name, &record)? };
        if steps.as_ref().is_none_or(Vec::is_empty) {
            // What was replaced stays in the trash for good, since nobody notes when it expires.
            self.journal.end(&name, &record.folders)?;
        }
        Ok(steps.unwrap_or_default())
    }

    /// Returns whether the commit is made now.
    fn finish(&self, name: &CommitName, record: &Record) -> Result<bool> {
        if !self.journal.has_moved(name, record)? {
            return Ok(false);
        }
        match record.plan.make_again(&self.client) {
            Err(Failure::Refused(..)) => self.journal.set_moved(name, record, false).map(|()| false),
            outcome => Ok(outcome.map(|()| true)?),
        }
    }

    pub(super) fn end_commit(&self, commit: CommitId) -> Result<()> {
        let unfinished = self.unfinished.lock().get(&commit).cloned();
        if let Some(Unfinished::Own { name, record, is_recorded: true }) = unfinished {
            record.intent.trash.iter().try_for_each(|folder| self.trash.note(folder))?;
            self.journal.end(&name, &record.folders)?;
        }
        self.unfinished.lock().remove(&commit);
        Ok(())
    }

    /// Whoever can write to a table can put an intent there. That must not make us take or remove other files.
    fn trusted(&self, name: &CommitName, folder: &Location, mut record: Record) -> Result<Record> {
        if *folder == self.journal.folder {
            return Ok(record);
        }
        let mut directories = Vec::new();
        for folder in record.folders.iter().filter(|folder| folder.name() == TABLE_FOLDER) {
            directories.extend(folder.parent().filter(|_| self.journal.has_copy(folder, name).unwrap_or(false)));
        }
        let is_inside = |at: &Location| directories.iter().any(|directory| directory.contains(at));
        let is_trash =
            |at: &Location| at.path().split('/').any(|name| name == ".trash" || name.starts_with(TRASH_PREFIX));
        let is_harmless = |step: &Step| match step {
            Step::MakeDirectory(_) => true,
            Step::Rename { from, to } if is_inside(to) => is_inside(from) || Workspace::is_staging(&name.owner, from),
            Step::Rename { to, .. } => is_trash(to),
        };
        let is_plain = |at: &Location| !at.path().split('/').any(|name| name == "..");
        let is_acceptable = |step: &Step| is_harmless(step) && step.locations().into_iter().all(is_plain);
        if self.journal.is_under_way(name, &record)? && !record.intent.steps.iter().all(is_acceptable) {
            return Err(Error::invalid(format!(
                "an interrupted write, recorded in {folder}, reaches beyond its tables; to undo it, run any statement \
                 with the hive.metastore.warehouse.dir of its writer"
            )));
        }
        record.intent.trash.clear();
        Ok(record)
    }

    /// Other engines may have written since the kill. `None` if one has replaced what the commit was replacing.
    fn steps_left_to_undo(&self, name: &CommitName, record: &Record) -> Result<Option<Vec<Step>>> {
        let files = &self.journal.files;
        let is_staged = |at: &Location| Workspace::is_staging(&name.owner, at);
        let moves = || record.intent.moves.iter().filter(|at| !at.entry.is_directory);
        let replaces = moves().any(|at| !is_staged(&at.entry.file.location));
        let mut expected: HashMap<&Location, Vec<&DataFile>> = HashMap::new();
        for Move { entry, to } in moves() {
            let is_new = is_staged(&entry.file.location);
            expected.entry(if is_new { to } else { &entry.file.location }).or_default().push(&entry.file);
            let staging = entry.file.location.parent().filter(|_| is_new && replaces);
            if staging.map_or(Ok(false), |staging| {
                Ok::<_, Error>(!files.exists(&entry.file.location)? && !files.exists(to)? && files.exists(&staging)?)
            })? {
                return Ok(None);
            }
        }
        let mut strangers = HashSet::new();
        for (location, ours) in expected {
            // Only a local file keeps its id when it moves.
            let is_ours = |size, id| ours.iter().any(|at| at.size == size && (at.id == id || !location.is_local()));
            if files.status(location)?.is_some_and(|found| !is_ours(found.size, found.id)) {
                strangers.insert(location);
            }
        }
        let is_taken = |step: &Step| matches!(step, Step::Rename { to, .. } if strangers.contains(to));
        let steps = record.intent.steps.iter().filter(|step| !is_taken(step)).cloned().collect();
        Ok((strangers.is_empty() || !replaces).then_some(steps))
    }
}
