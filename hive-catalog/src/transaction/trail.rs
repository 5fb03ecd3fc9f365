//! Finding a listed file after commits have moved it.
//!
//! A local file keeps its id, and is known by that. A remote one has another id in each place, so there the order of
//! the journal decides. It records each move before it is made, and does not say whether it was made or undone:
//!
//! ```text
//! t/f -> u/f         this has the listed id, so whatever is at t/f or u/f is the file
//! u/f -> .trash/f    nothing else has come to u/f, so this moves the file too, and tells its id there
//! staged -> u/f      from now on, only that id vouches for what is at u/f
//! ```

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use hive_serde::format::FileBytes;
use itertools::Itertools;
use parking_lot::Mutex;

use super::Transaction;
use crate::metastore::Move;
use crate::storage::OpenFile;
use crate::{DataFile, Error, Location, Result};

/// A file slips past a search only if a commit moves it during that search.
const SEARCHES: usize = 8;

struct Trail<'a> {
    file: &'a DataFile,
    /// Those that moved the file, or meant to.
    moves: Vec<Move>,
    /// The remote places that no other file can have come to since.
    uncontested: Vec<Location>,
}

impl Trail<'_> {
    fn places(&self) -> Vec<Location> {
        std::iter::once(&self.file.location).chain(self.moves.iter().map(|step| &step.to)).unique().cloned().collect()
    }

    fn knows(&self, id: u64) -> bool {
        id == self.file.id || self.moves.iter().any(|step| step.entry.file.id == id)
    }

    /// Takes in the moves to and from `place`, oldest first.
    fn follow(&mut self, place: Location, moves: Vec<Move>) {
        let mut is_uncontested = false;
        for step in moves {
            if step.to == place {
                is_uncontested = self.moves.contains(&step) && !place.is_local();
            } else if step.entry.file.location == place && (is_uncontested || self.knows(step.entry.file.id)) {
                is_uncontested = !place.is_local();
                if !self.moves.contains(&step) {
                    self.moves.push(step);
                }
            }
        }
        self.uncontested.extend(is_uncontested.then_some(place));
    }
}

impl Transaction {
    fn trail<'a>(&self, file: &'a DataFile) -> Result<Trail<'a>> {
        let first = self.0.snapshot.read().first.version;
        let mut trail = Trail { file, moves: Vec::new(), uncontested: Vec::new() };
        loop {
            let known = trail.moves.len();
            trail.uncontested.clear();
            for place in trail.places() {
                let moves = self.warehouse().metastore.moves(first, &place)?;
                trail.follow(place, moves);
            }
            if trail.moves.len() == known {
                return Ok(trail);
            }
        }
    }

    /// Opens a file that is no longer as it was listed.
    pub(super) fn search(&self, file: &DataFile) -> Result<Arc<dyn FileBytes>> {
        Ok(self.find(file)?.1.0)
    }

    /// A listed file as it would be listed now.
    pub(crate) fn locate(&self, file: &DataFile) -> Result<DataFile> {
        let (location, (bytes, id)) = self.find(file)?;
        Ok(DataFile { location, size: bytes.size(), id, modified: file.modified })
    }

    fn find(&self, file: &DataFile) -> Result<(Location, OpenFile)> {
        let files = &self.warehouse().files;
        let mut trail = self.trail(file)?;
        for _ in 0..SEARCHES {
            for place in trail.places() {
                let Some((bytes, id)) = files.open(&place)? else { continue };
                let is_alone = trail.uncontested.contains(&place) && bytes.size() == file.size;
                // Another file may have come between the look at the journal and the look at the place.
                if trail.knows(id) || (is_alone && self.trail(file)?.uncontested.contains(&place)) {
                    return Ok((place, (bytes, id)));
                }
            }
            trail = self.trail(file)?;
        }
        // No commit moved it, so another program has replaced or removed it. A part of an object may be read already.
        // With Hive's metastore that is an overwrite like any other, and its rows must not mix with the old ones.
        let may_replace = trail.moves.is_empty() && !file.location.is_on_object_store() && self.hive().is_none();
        let replacement = if may_replace { files.open(&file.location)? } else { None };
        let gone = || io::Error::new(ErrorKind::NotFound, "another program has removed or replaced it");
        Ok((file.location.clone(), replacement.ok_or_else(|| Error::io("open", &file.location)(gone()))?))
    }
}

/// An object is not held by being open, and may move between any two reads.
pub(super) struct Followed {
    pub transaction: Transaction,
    pub file: DataFile,
    pub bytes: Mutex<Arc<dyn FileBytes>>,
}

impl FileBytes for Followed {
    fn path(&self) -> &str {
        self.file.location.as_str()
    }

    fn size(&self) -> u64 {
        self.file.size
    }

    fn read(&self, range: Range<u64>) -> hive_serde::Result<Bytes> {
        let mut bytes = self.bytes.lock().clone();
        for _ in 0..SEARCHES {
            match bytes.read(range.clone()) {
                Err(hive_serde::Error::Io(error)) if error.kind() == ErrorKind::NotFound => {}
                outcome => return outcome,
            }
            bytes = self.transaction.search(&self.file).map_err(|error| io::Error::other(error.to_string()))?;
            *self.bytes.lock() = bytes.clone();
        }
        bytes.read(range)
    }
}
