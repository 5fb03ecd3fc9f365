//! The files that say what a commit does, and how far it has come.
//!
//! ```text
//! TABLE/.hive-commits/ID_OWNER.intent            in each table that it changes, until it has ended
//! TABLE/.hive-commits/ID_OWNER.moved             in the first of them: all files are in place, and the calls begin
//! WAREHOUSE/.hive/journal-X/ID_OWNER.intent      a copy, which stays a while for readers
//! WAREHOUSE/.hive/journal-X/ID_OWNER.ended       it was made or undone
//! ```
//!
//! The tables' copies are found by all who use the tables, whatever their warehouse directory is. The first table's is
//! written last and removed first, so the commit is under way exactly while that one exists.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use crate::metastore::{CommitId, Intent};
use crate::model::now;
use crate::storage::FileSystem;
use crate::{Error, Location, Result};

pub(super) const TABLE_FOLDER: &str = ".hive-commits";
/// For this long after a commit, a statement that began before it can follow the files that it moved.
const SECONDS_KEPT: i64 = 30 * 60;
const INTENT: &str = "intent";
const MOVED: &str = "moved";
const ENDED: &str = "ended";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    /// The id of the metastore, since tables of two may share a directory.
    pub metastore: String,
    /// The folders in tables' directories that hold a copy.
    pub folders: Vec<Location>,
    pub intent: Intent,
    pub plan: Plan,
}

/// Of two commits that touch the same files, the later has the greater id.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct CommitName {
    pub id: CommitId,
    pub owner: String,
}

impl CommitName {
    fn file(&self, folder: &Location, extension: &str) -> Location {
        folder.join(&format!("{}_{}.{extension}", self.id, self.owner))
    }

    fn parse(file: &Location) -> Option<(Self, &str)> {
        let (stem, extension) = file.name().split_once('.')?;
        let (id, owner) = stem.split_once('_')?;
        Some((Self { id: id.parse().ok()?, owner: owner.to_owned() }, extension))
    }
}

/// Makes a folder in which every user of its parent can put files.
pub(super) fn make_folder(files: &dyn FileSystem, folder: &Location) -> Result<()> {
    match folder.is_on_object_store() {
        true => Ok(()),
        false => files.make_shared_directory(folder).and_then(|()| files.make_directory(folder)),
    }
}

#[derive(Debug)]
pub(super) struct Journal {
    pub folder: Location,
    pub files: Arc<dyn FileSystem>,
}

impl Journal {
    /// The commits in a folder, each with the time at which it ended, if it has.
    pub fn list(&self, folder: &Location) -> Result<HashMap<CommitName, Option<i64>>> {
        let mut commits = HashMap::new();
        for status in self.files.list(folder)?.unwrap_or_default() {
            let Some((name, extension)) = CommitName::parse(&status.location) else { continue };
            let ended = commits.entry(name).or_default();
            *ended = (extension == ENDED).then_some(status.modified / 1_000_000_000).or(*ended);
        }
        Ok(commits)
    }

    /// `None` if it is gone, or is not whole because its writer has not begun to act on it.
    pub fn read(&self, folder: &Location, name: &CommitName) -> Result<Option<Record>> {
        let location = name.file(folder, INTENT);
        let Some((file, _)) = self.files.open(&location)? else { return Ok(None) };
        let bytes = match file.read(0..file.size()) {
            Err(_) if !self.files.exists(&location)? => return Ok(None),
            bytes => bytes?,
        };
        match serde_json::from_slice(&bytes) {
            Err(error) if error.is_data() => Err(Error::invalid(format!("{location} is of another version: {error}"))),
            record => Ok(record.ok()),
        }
    }

    pub fn begin(&self, owner: &str, record: &Record) -> Result<CommitName> {
        let latest = self.list(&self.folder)?.into_keys().map(|name| name.id).max().unwrap_or_default();
        let id = chrono::Utc::now().timestamp_micros().max(latest.saturating_add(1));
        let name = CommitName { id, owner: owner.to_owned() };
        let bytes = serde_json::to_vec(record).map_err(|error| Error::Metastore(error.to_string()))?;
        let mut folders = [&self.folder].into_iter().chain(record.folders.iter().rev());
        folders.try_for_each(|folder| self.put(&name.file(folder, INTENT), &bytes))?;
        Ok(name)
    }

    /// Writes a file durably, unless it exists.
    fn put(&self, file: &Location, bytes: &[u8]) -> Result<()> {
        let folder = file.parent().unwrap_or_else(|| file.clone());
        let write = || make_folder(self.files.as_ref(), &folder).and_then(|()| self.files.write(file, bytes));
        // Whoever ends a commit removes the folder if it is empty just then.
        let again =
            |error| if bytes.is_empty() && self.files.exists(file)? { Ok(()) } else { write().map_err(|_| error) };
        write().or_else(again).or_else(again)?;
        file.ancestors().take(3).try_for_each(|location| self.files.sync(&location))
    }

    fn first_folder<'a>(&'a self, record: &'a Record) -> &'a Location {
        record.folders.first().unwrap_or(&self.folder)
    }

    pub fn has_ended(&self, name: &CommitName) -> Result<bool> {
        self.files.exists(&name.file(&self.folder, ENDED))
    }

    pub fn is_under_way(&self, name: &CommitName, record: &Record) -> Result<bool> {
        Ok(self.files.exists(&name.file(self.first_folder(record), INTENT))? && !self.has_ended(name)?)
    }

    pub fn has_copy(&self, folder: &Location, name: &CommitName) -> Result<bool> {
        self.files.exists(&name.file(folder, INTENT))
    }

    pub fn has_moved(&self, name: &CommitName, record: &Record) -> Result<bool> {
        self.files.exists(&name.file(self.first_folder(record), MOVED))
    }

    pub fn set_moved(&self, name: &CommitName, record: &Record, has_moved: bool) -> Result<()> {
        let folder = self.first_folder(record);
        match has_moved {
            true => self.put(&name.file(folder, MOVED), &[]),
            false => self.files.remove(&name.file(folder, MOVED)).and_then(|()| self.files.sync(folder)),
        }
    }

    /// Removes a commit from the tables' `folders`, and marks it as ended in the warehouse if it is known there.
    pub fn end(&self, name: &CommitName, folders: &[Location]) -> Result<()> {
        for (position, folder) in folders.iter().enumerate() {
            self.files.remove(&name.file(folder, INTENT))?;
            if position == 0 {
                // Its folder may be gone, and then so is the intent.
                let _ = self.files.sync(folder);
                self.files.remove(&name.file(folder, MOVED))?;
            }
            self.files.remove_if_empty(folder)?;
        }
        if self.has_copy(&self.folder, name)? {
            self.put(&name.file(&self.folder, ENDED), &[])?;
        }
        Ok(())
    }

    pub fn has_expired(ended: i64) -> bool {
        ended + SECONDS_KEPT < now()
    }

    pub fn forget(&self, name: &CommitName) -> Result<()> {
        [INTENT, MOVED, ENDED].iter().try_for_each(|extension| self.files.remove(&name.file(&self.folder, extension)))
    }
}
