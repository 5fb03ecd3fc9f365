//! What any file system can do with whole directories.

use std::collections::{HashMap, HashSet};

use super::{FileStatus, FileSystem, concurrently};
use crate::{Error, Location, Result};

type Test<'a> = &'a dyn Fn(&FileStatus) -> bool;

impl dyn FileSystem {
    /// `top` and all below it that `wanted` accepts, parents first. Directories are entered if `enter` agrees.
    pub fn walk(&self, top: FileStatus, wanted: Test, enter: Test) -> Result<Vec<FileStatus>> {
        self.walk_from(vec![top], wanted, enter)
    }

    /// Like `walk`, and empty if `top` does not exist. A directory without subdirectories takes one request.
    pub fn tree(&self, top: &Location, wanted: Test) -> Result<Vec<FileStatus>> {
        let Some(entries) = self.list(top)? else { return Ok(Vec::from_iter(self.status(top)?)) };
        let below = self.walk_from(entries.into_iter().filter(wanted).collect(), wanted, &|_| true)?;
        Ok(std::iter::once(FileStatus::directory(top.clone())).chain(below).collect())
    }

    /// Lists the directories of each depth together.
    fn walk_from(&self, tops: Vec<FileStatus>, wanted: Test, enter: Test) -> Result<Vec<FileStatus>> {
        let entered = |entries: &[FileStatus]| {
            entries.iter().filter(|entry| entry.is_directory && enter(entry)).cloned().collect::<Vec<_>>()
        };
        let (mut listings, mut level) = (HashMap::new(), entered(&tops));
        while !level.is_empty() {
            let list =
                |directory: &FileStatus| self.refuse_cycle(directory).and_then(|()| self.list(&directory.location));
            let listed = concurrently(&level, |directory| &directory.location, list)?;
            for (directory, entries) in std::mem::take(&mut level).into_iter().zip(listed) {
                let entries: Vec<_> = entries.into_iter().flatten().filter(wanted).collect();
                level.extend(entered(&entries));
                listings.insert(directory.location, entries);
            }
        }
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(tops.into_iter().rev()));
        while let Some(status) = pending.pop() {
            pending.extend(listings.remove(&status.location).into_iter().flatten().rev());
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

    /// Copies what a walk has found at `from` to `to`.
    pub fn copy_entries(&self, entries: &[FileStatus], from: &Location, to: &Location) -> Result<()> {
        let target = |entry: &FileStatus| entry.location.rebased(from, to).unwrap_or_else(|| to.clone());
        let (mut directories, files): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_directory);
        if to.is_on_object_store() {
            let parents: HashSet<_> = entries.iter().filter_map(|entry| entry.location.parent()).collect();
            directories.retain(|directory| !parents.contains(&directory.location));
        }
        let remote = if from.is_local() { to } else { from };
        concurrently(&directories, |_| remote, |directory| self.make_directory(&target(directory)))?;
        concurrently(&files, |_| remote, |file| self.copy(&file.location, &target(file))).map(drop)
    }
}
