//! The file operations on which everything else is built.

mod local;
mod mounts;

use std::fmt::Debug;
use std::io::Write;
use std::sync::Arc;

use hive_serde::format::FileBytes;
use serde::{Deserialize, Serialize};

pub(crate) use local::LocalFileSystem;
pub(crate) use mounts::Mounts;

use crate::layout::is_hidden;
use crate::{Error, Location, Result};

/// A file as a snapshot saw it. Read it with [`Transaction::open`](crate::Transaction::open).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataFile {
    pub location: Location,
    pub size: u64,
    /// Nanoseconds since the epoch.
    pub modified: i64,
    /// Stays with the file when it moves, and tells it from another that takes its name.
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
    pub user_id: u32,
    pub group_id: u32,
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
    /// Makes a file that does not exist yet.
    fn create(&self, file: &Location) -> Result<Box<dyn Write + Send>>;
    /// Makes a directory and its parents, unless they exist.
    fn make_directory(&self, directory: &Location) -> Result<()>;
    fn copy(&self, file: &Location, to: &Location) -> Result<()>;
    /// Gives a file a second name, which may be a copy.
    fn link(&self, file: &Location, to: &Location) -> Result<()>;
    /// Moves a file or directory in one step, to a name that is not in use.
    fn rename(&self, from: &Location, to: &Location) -> Result<()>;
    /// Whether `rename` works between these two existing directories.
    fn can_rename(&self, from: &Location, to: &Location) -> bool;
    /// Removes a file, link or whole directory, if it is there. Links are never followed.
    fn remove(&self, location: &Location) -> Result<()>;
    fn remove_if_empty(&self, directory: &Location) -> Result<()>;
    /// Makes a file's bytes or a directory's entries survive a power cut.
    fn sync(&self, location: &Location) -> Result<()>;
    /// The location with every link resolved, as far as it exists.
    fn resolve(&self, location: &Location) -> Result<Location>;
}

impl dyn FileSystem {
    pub fn exists(&self, location: &Location) -> Result<bool> {
        Ok(self.status(location)?.is_some())
    }

    /// The entries of a directory that are not hidden; none if it does not exist.
    pub fn list_visible(&self, directory: &Location) -> Result<Vec<FileStatus>> {
        let entries = self.list(directory)?.unwrap_or_default();
        Ok(entries.into_iter().filter(|entry| !is_hidden(entry.location.name())).collect())
    }

    pub fn write(&self, file: &Location, bytes: &[u8]) -> Result<()> {
        self.create(file)?.write_all(bytes).map_err(Error::io("write", file))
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

    /// `top` and all below it that `wanted` accepts, parents first. Directories are entered if `enter` agrees.
    pub fn walk(
        &self,
        top: FileStatus,
        wanted: &dyn Fn(&FileStatus) -> bool,
        enter: &dyn Fn(&FileStatus) -> bool,
    ) -> Result<Vec<FileStatus>> {
        let mut found = Vec::new();
        let mut pending = vec![top];
        while let Some(status) = pending.pop() {
            if status.is_directory && enter(&status) {
                self.refuse_cycle(&status)?;
                let entries = self.list(&status.location)?.unwrap_or_default();
                pending.extend(entries.into_iter().rev().filter(wanted));
            }
            found.push(status);
        }
        Ok(found)
    }

    fn refuse_cycle(&self, directory: &FileStatus) -> Result<()> {
        if !directory.is_link {
            return Ok(());
        }
        let target = self.resolve(&directory.location)?;
        for ancestor in directory.location.ancestors().skip(1) {
            if self.resolve(&ancestor)? == target {
                return Err(Error::invalid(format!("the link {} leads back to {ancestor}", directory.location)));
            }
        }
        Ok(())
    }
}
