//! A roster of files. The operating system drops the lock on one when its process dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::Hold;
use super::roster::{Listing, Presence, Roster, unique_name};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct FolderRoster(PathBuf);

#[derive(Debug)]
struct LockedFile {
    file: File,
    name: String,
    path: PathBuf,
}

impl FolderRoster {
    pub fn open(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).map_err(Error::io("make the directory", &folder.display()))?;
        Ok(Self(folder))
    }
}

impl Roster for FolderRoster {
    fn announce(&self, prefix: &str) -> Result<Box<dyn Presence>> {
        loop {
            let name = unique_name(prefix);
            let path = self.0.join(&name);
            let file = File::create_new(&path).and_then(|file| file.lock().map(|()| file));
            let file = file.map_err(Error::io("create a file in", &self.0.display()))?;
            // Between its creation and its lock, someone may have taken the file for a dead one's.
            if path.exists() {
                return Ok(Box::new(LockedFile { file, name, path }));
            }
        }
    }

    fn is_alive(&self, name: &str) -> Result<bool> {
        Ok(open_if_alive(&self.0.join(name))?.is_some())
    }

    fn living(&self) -> Result<Listing> {
        let _turn = take_turn(&self.0)?;
        list(&self.0)
    }

    fn take_recovery_turn(&self) -> Result<Hold> {
        let path = self.0.with_file_name("recovery.lock");
        let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
        Ok(Box::new(locked.map_err(Error::io("lock", &path.display()))?))
    }
}

/// While the folder itself is locked, no entry's text changes.
fn take_turn(folder: &Path) -> Result<File> {
    File::open(folder).and_then(|file| file.lock().map(|()| file)).map_err(Error::io("lock", &folder.display()))
}

fn list(folder: &Path) -> Result<Listing> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut alive = Vec::new();
    for entry in entries.map_err(Error::io("list", &folder.display()))? {
        if let Some(file) = open_if_alive(&entry.path())? {
            let text = io::read_to_string(file).map_err(Error::io("read a lock in", &folder.display()))?;
            alive.push((entry.file_name().to_string_lossy().into_owned(), text));
        }
    }
    Ok(alive)
}

impl Presence for LockedFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn revise(&self, decide: &mut dyn FnMut(Listing) -> Option<String>) -> Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        let _turn = take_turn(folder)?;
        let Some(text) = decide(list(folder)?) else { return Ok(()) };
        let written = self.file.write_all_at(text.as_bytes(), 0).and_then(|()| self.file.set_len(text.len() as u64));
        written.map_err(Error::io("write the lock", &self.path.display()))
    }

    /// A file's lock cannot be lost while its process lives.
    fn confirm(&self) -> Result<()> {
        Ok(())
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // A file that stays is unlocked, and so counts as dead.
        let _ = fs::remove_file(&self.path);
    }
}

/// Opens the file if its maker lives, and removes it otherwise.
fn open_if_alive(path: &Path) -> Result<Option<File>> {
    let probe = || {
        let file = File::open(path)?;
        match file.try_lock_shared() {
            Ok(()) => fs::remove_file(path).map(|()| None),
            Err(TryLockError::WouldBlock) => Ok(Some(file)),
            Err(TryLockError::Error(error)) => Err(error),
        }
    };
    match probe() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map_err(Error::io("check", &path.display())),
    }
}
