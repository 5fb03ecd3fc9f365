//! The file operations on which everything else is built.

mod concurrent;
mod hdfs;
mod local;
mod mounts;
mod network;
mod new_file;
pub(crate) mod objects;
mod remote_file;
mod scheme;
mod survey;
mod tree;

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use hive_serde::Properties;
use hive_serde::format::FileBytes;
use serde::{Deserialize, Serialize};

pub use concurrent::concurrently;
pub(crate) use local::LocalFileSystem;
pub(crate) use mounts::Mounts;
pub use new_file::NewFile;
pub(crate) use remote_file::SMALL_FILE;
pub use scheme::{configures_storage, directs_storage};
pub(crate) use survey::Survey;

use crate::layout::is_hidden;
use crate::{Location, Result};

/// A file as a snapshot saw it. Read it with [`Transaction::open`](crate::Transaction::open).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataFile {
    pub location: Location,
    pub size: u64,
    /// Nanoseconds since the epoch.
    pub modified: i64,
    /// Tells the file from another that takes its name. Only a local file keeps it when it moves.
    pub id: u64,
}

/// A file or directory. A symbolic link is described by what it points to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileStatus {
    pub location: Location,
    pub is_directory: bool,
    pub is_link: bool,
    pub size: u64,
    /// Nanoseconds since the epoch.
    pub modified: i64,
    pub id: u64,
    /// The permission bits.
    pub mode: u32,
    pub owner: FileOwner,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileOwner {
    Ids { user: u32, group: u32 },
    Names { user: String, group: String },
    Unknown,
}

impl FileStatus {
    /// A directory of which nothing more is known.
    pub(crate) fn directory(location: Location) -> Self {
        let owner = FileOwner::Unknown;
        Self { location, is_directory: true, is_link: false, size: 0, modified: 0, id: 0, mode: 0o777, owner }
    }
}

impl From<FileStatus> for DataFile {
    fn from(FileStatus { location, size, modified, id, .. }: FileStatus) -> Self {
        Self { location, size, modified, id }
    }
}

/// An open file, and its [`DataFile::id`].
pub(crate) type OpenFile = (Arc<dyn FileBytes>, u64);

/// Where something may be absent, that is `None` and not an error.
pub(crate) trait FileSystem: Debug + Send + Sync {
    fn status(&self, location: &Location) -> Result<Option<FileStatus>>;
    /// The entries of a directory, hidden ones too, sorted by name.
    fn list(&self, directory: &Location) -> Result<Option<Vec<FileStatus>>>;
    fn open(&self, file: &Location) -> Result<Option<OpenFile>>;
    /// Opens a listed file, unless it has gone from its place. An object store finds that out at a read, which then
    /// fails with `NotFound`.
    fn reopen(&self, file: &DataFile) -> Result<Option<Arc<dyn FileBytes>>> {
        Ok(self.open(&file.location)?.filter(|(_, id)| *id == file.id).map(|(bytes, _)| bytes))
    }
    /// Makes a file that does not exist yet. An object store does not check that, here or in a copy.
    fn create(&self, file: &Location) -> Result<NewFile>;
    /// Makes a directory and its parents, unless they exist.
    fn make_directory(&self, directory: &Location) -> Result<()>;
    /// Where users have rights of their own, makes a directory that is open to all who may write in its parent.
    fn make_shared_directory(&self, _: &Location) -> Result<()> {
        Ok(())
    }
    fn copy(&self, file: &Location, to: &Location) -> Result<()>;
    /// Gives a file a second name, which may be a copy.
    fn link(&self, file: &Location, to: &Location) -> Result<()>;
    /// Moves a file or directory to a name that is not in use: in one step, except on an object store.
    fn rename(&self, from: &Location, to: &Location) -> Result<()>;
    /// Whether `rename` works between these two existing directories.
    fn can_rename(&self, from: &Location, to: &Location) -> bool;
    /// Removes a file, link or whole directory, if it is there. Links are never followed.
    fn remove(&self, location: &Location) -> Result<()>;
    fn remove_if_empty(&self, directory: &Location) -> Result<()>;
    /// Removes these files, and these directories if they are then empty. Parents come first.
    ///
    /// On an object store, a directory that this leaves empty goes too.
    fn remove_entries(&self, entries: &[FileStatus]) -> Result<()> {
        entries.iter().rev().try_for_each(|entry| match entry.is_directory {
            true => self.remove_if_empty(&entry.location),
            false => self.remove(&entry.location),
        })
    }
    /// Makes a file's bytes or a directory's entries survive a power cut.
    fn sync(&self, _: &Location) -> Result<()> {
        Ok(())
    }
    /// The location with every link resolved, as far as it exists, and in the first of its spellings.
    fn resolve(&self, location: &Location) -> Result<Location> {
        Ok(location.clone())
    }
    /// The same place by each of its schemes and hosts, as `s3://` is `s3a://`.
    fn spellings(&self, location: &Location) -> Vec<Location> {
        vec![location.clone()]
    }
    /// How long after its sender gave up or died a request to move a file of this size may still take effect.
    fn settling_time(&self, _: &Location, _bytes: u64) -> Result<Duration> {
        Ok(Duration::ZERO)
    }
    /// Whether this storage is in use, or anything says how to reach it. If not, no chore should go looking for it.
    fn is_at_hand(&self, _: &Location) -> bool {
        true
    }
    /// The same storage as a statement with these settings reaches it, if they can make a difference.
    fn with_settings(&self, _: &Arc<Properties>) -> Option<Arc<dyn FileSystem>> {
        None
    }
    /// Lists `directories` together, and asks nothing twice for as long as the survey is held.
    fn survey(&self, _directories: &[Location]) -> Result<Arc<Survey>> {
        Ok(Arc::default())
    }
}

impl dyn FileSystem + '_ {
    pub fn exists(&self, location: &Location) -> Result<bool> {
        Ok(self.status(location)?.is_some())
    }

    /// The entries of a directory that are not hidden; none if it does not exist.
    pub fn list_visible(&self, directory: &Location) -> Result<Vec<FileStatus>> {
        let entries = self.list(directory)?.unwrap_or_default();
        Ok(entries.into_iter().filter(|entry| !is_hidden(entry.location.name())).collect())
    }

    pub fn write(&self, file: &Location, bytes: &[u8]) -> Result<()> {
        self.create(file)?.finish_with(bytes)
    }

    pub fn rename_making_parents(&self, from: &Location, to: &Location) -> Result<()> {
        to.parent().map_or(Ok(()), |parent| self.make_directory(&parent))?;
        self.rename(from, to)
    }

    /// `location` if it is a directory, or else the nearest one above it.
    pub fn nearest_directory(&self, location: &Location) -> Result<Location> {
        for ancestor in location.ancestors() {
            if self.status(&ancestor)?.is_some_and(|status| status.is_directory) {
                return Ok(ancestor);
            }
        }
        Ok(location.clone())
    }
}

/// A file refers to its own bytes, so a range outside it is damage.
fn check_range(file: &dyn FileBytes, range: &Range<u64>) -> hive_serde::Result<()> {
    if range.start > range.end || range.end > file.size() {
        let reason = format!("it has {} bytes, and refers to bytes {} to {}", file.size(), range.start, range.end);
        return Err(hive_serde::Error::corrupt(file.path(), reason));
    }
    Ok(())
}
