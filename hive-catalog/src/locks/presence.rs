//! Files that say "I am alive". The operating system drops the lock on one when its process dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Presence {
    pub file: File,
    pub name: String,
    path: PathBuf,
}

impl Presence {
    /// Makes a file in `folder` whose name starts with `prefix`.
    pub fn announce(folder: &Path, prefix: &str) -> Result<Self> {
        loop {
            let name = format!("{prefix}{}", uuid::Uuid::new_v4().simple());
            let path = folder.join(&name);
            let file = File::create_new(&path).and_then(|file| file.lock().map(|()| file));
            let file = file.map_err(Error::io("create a file in", &folder.display()))?;
            // Between its creation and its lock, someone may have taken the file for a dead one's.
            if path.exists() {
                return Ok(Self { file, name, path });
            }
        }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        // A file that stays is unlocked, and so counts as dead.
        let _ = fs::remove_file(&self.path);
    }
}

/// Opens the file if its maker lives, and removes it otherwise.
pub(super) fn open_if_alive(path: &Path) -> Result<Option<File>> {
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

/// The names and files of all who are alive in `folder`.
pub(super) fn living(folder: &Path) -> Result<Vec<(String, File)>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut alive = Vec::new();
    for entry in entries.map_err(Error::io("list", &folder.display()))? {
        let name = entry.file_name().to_string_lossy().into_owned();
        alive.extend(open_if_alive(&entry.path())?.map(|file| (name, file)));
    }
    Ok(alive)
}
