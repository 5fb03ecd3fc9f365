//! Fetches the small objects that a statement has listed, a little before it opens them.
//!
//! A scan takes files in the order of their paths, and would otherwise wait out one request after another.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use hive_serde::format::FileBytes;
use parking_lot::Mutex;

use crate::storage::{FileSystem, SMALL_FILE};
use crate::{DataFile, Location};

const FURTHEST_AHEAD: usize = 16;
const MOST_HELD: usize = 128;

#[derive(Default)]
pub(crate) struct ReadAhead(Mutex<Files>);

#[derive(Default)]
struct Files {
    unopened: BTreeMap<Location, DataFile>,
    /// Oldest first.
    started: Vec<(DataFile, Arc<dyn FileBytes>)>,
    opened: usize,
}

impl std::fmt::Debug for ReadAhead {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("ReadAhead")
    }
}

impl ReadAhead {
    pub fn expect<'a>(&self, files: impl Iterator<Item = &'a DataFile>) {
        let small = files.filter(|file| file.location.is_on_object_store() && (1..=SMALL_FILE).contains(&file.size));
        self.0.lock().unopened.extend(small.map(|file| (file.location.clone(), file.clone())));
    }

    /// The file, if it was started. Starts those after it: the more, the more files have been opened.
    pub fn take(&self, storage: &dyn FileSystem, file: &DataFile) -> Option<Arc<dyn FileBytes>> {
        let Files { unopened, started, opened } = &mut *self.0.lock();
        unopened.remove(&file.location)?;
        let own = started.iter().position(|(other, _)| other == file).map(|index| started.remove(index).1);
        let after = unopened.range::<Location, _>((Bound::Excluded(&file.location), Bound::Unbounded));
        for (_, next) in after.take(FURTHEST_AHEAD.min(*opened)) {
            if !started.iter().any(|(other, _)| other == next) {
                // Whoever opens it meets any failure again.
                started.extend(storage.reopen(next).ok().flatten().map(|bytes| (next.clone(), bytes)));
            }
        }
        started.drain(..started.len().saturating_sub(MOST_HELD));
        *opened += 1;
        own
    }
}
