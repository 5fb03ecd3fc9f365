//! When each folder of the trash expires: a note for each, filed by the hour so that only those due are listed.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::journal::make_folder;
use crate::metastore::TrashFolder;
use crate::storage::FileSystem;
use crate::{Location, Result};

const HOUR: i64 = 3600;

#[derive(Debug)]
pub(super) struct Trash {
    folder: Location,
    files: Arc<dyn FileSystem>,
    /// The note of each folder that was found to have expired.
    notes: Mutex<HashMap<Location, Location>>,
}

impl Trash {
    pub fn new(folder: Location, files: Arc<dyn FileSystem>) -> Self {
        Self { folder, files, notes: Mutex::default() }
    }

    pub fn note(&self, TrashFolder { location, expires }: &TrashFolder) -> Result<()> {
        let hour = self.folder.join(&(expires - expires.rem_euclid(HOUR)).to_string());
        let note = hour.join(&format!("{expires}_{}", location.name()));
        make_folder(self.files.as_ref(), &hour)?;
        if self.files.exists(&note)? { Ok(()) } else { self.files.write(&note, location.as_str().as_bytes()) }
    }

    pub fn expired(&self, now: i64) -> Result<Vec<Location>> {
        let due = |folder: &Location| {
            let time = |at: &Location| at.name().split('_').next()?.parse::<i64>().ok();
            let entries = self.files.list(folder)?.unwrap_or_default().into_iter().map(|entry| entry.location);
            Ok::<_, crate::Error>(entries.filter_map(move |at| Some((time(&at).filter(|time| *time <= now)?, at))))
        };
        let mut notes = self.notes.lock();
        notes.clear();
        for (start, hour) in due(&self.folder)? {
            for (_, note) in due(&hour)? {
                let Some((file, _)) = self.files.open(&note)? else { continue };
                let folder = Location::from_stored(String::from_utf8_lossy(&file.read(0..file.size())?).into_owned());
                // Half of a note names some other directory.
                if note.name().split_once('_').is_some_and(|(_, name)| name == folder.name()) {
                    notes.insert(folder, note);
                }
            }
            if start + 2 * HOUR < now {
                self.files.remove_if_empty(&hour)?;
            }
        }
        Ok(notes.keys().cloned().collect())
    }

    pub fn forget(&self, folder: &Location) -> Result<()> {
        self.notes.lock().remove(folder).map_or(Ok(()), |note| self.files.remove(&note))
    }
}
