//! Listing and opening files as they were when the statement began.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use hive_serde::format::FileBytes;

use super::Transaction;
use super::trail::Followed;
use crate::acid::AcidState;
use crate::layout::is_hidden;
use crate::metastore::{Entry, Move};
use crate::{DataFile, Location, NewFile, Result, Table, Warehouse};

impl Warehouse {
    /// `directory` and the visible entries below it, as they are on disk now. Empty if it does not exist.
    pub(super) fn entries_on_disk(&self, directory: &Location) -> Result<Vec<Entry>> {
        let found = self.files.tree(directory, &|entry| !is_hidden(entry.location.name()))?;
        Ok(found.into_iter().map(Entry::from).collect())
    }
}

impl Transaction {
    /// The files in `directory` and its subdirectories, sorted by path, or `None` if it does not exist.
    ///
    /// Names that start with `.` or `_` are hidden.
    pub fn files(&self, directory: &Location) -> Result<Option<Vec<DataFile>>> {
        let files =
            |entries: Vec<Entry>| entries.into_iter().filter(|entry| !entry.is_directory).map(|entry| entry.file);
        Ok(self.entries(directory)?.map(|entries| files(entries).collect()))
    }

    /// What to read of a transactional table or partition, or `None` if its directory does not exist.
    pub fn acid_state(&self, table: &Table, directory: &Location) -> Result<Option<AcidState>> {
        let Some(entries) = self.entries(directory)? else { return Ok(None) };
        Ok(Some(match self.hive_of(table) {
            Some(hive) => hive.committed_state(self.version(), table, directory, entries)?,
            None => AcidState::choose(directory, entries),
        }))
    }

    /// Lists what is there, and then takes back the moves that the snapshot must not see.
    ///
    /// Moves are recorded before they are made, so the journal knows of every one that can have disturbed the listing.
    /// The first that mentions a path tells what was there: the entry that left, or nothing.
    fn entries(&self, directory: &Location) -> Result<Option<Vec<Entry>>> {
        self.fix_snapshot()?;
        let version = self.version();
        self.0.reads.lock().directories.entry(directory.clone()).or_insert(version);
        let on_disk = self.warehouse().entries_on_disk(directory)?;
        let mut entries: BTreeMap<_, _> =
            on_disk.into_iter().map(|entry| (entry.file.location.clone(), entry)).collect();
        let mut settled = HashSet::new();
        let is_visible = |at: &Location| at.relative_to(directory).is_some_and(|path| !path.split('/').any(is_hidden));
        for Move { entry, to } in self.warehouse().metastore.moves(version, directory)? {
            if is_visible(&entry.file.location) && settled.insert(entry.file.location.clone()) {
                entries.insert(entry.file.location.clone(), entry);
            }
            if settled.insert(to.clone()) {
                entries.remove(&to);
            }
        }
        self.0.read_ahead.expect(entries.values().filter(|entry| !entry.is_directory).map(|entry| &entry.file));
        Ok((!entries.is_empty()).then(|| entries.into_values().collect()))
    }

    /// Opens a file that this transaction listed, wherever later commits have moved it.
    pub fn open(&self, file: &DataFile) -> Result<Arc<dyn FileBytes>> {
        let files = self.warehouse().files.as_ref();
        let in_place =
            self.0.read_ahead.take(files, file).map_or_else(|| files.reopen(file), |bytes| Ok(Some(bytes)))?;
        let bytes = in_place.map_or_else(|| self.search(file), Ok)?;
        Ok(match file.location.is_on_object_store() {
            true => Arc::new(Followed { transaction: self.clone(), file: file.clone(), bytes: bytes.into() }),
            false => bytes,
        })
    }

    /// Makes a new file in a staging directory. Writes to it are not buffered.
    pub fn create(&self, location: &Location) -> Result<NewFile> {
        self.warehouse().files.create(location)
    }
}
