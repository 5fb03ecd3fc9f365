//! What a commit has seen of remote storage while it is planned.
//!
//! Planning asks about each file and directory several times, one after the other. Its locks keep the answers true,
//! so the directories are listed once, all at the same time.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::FileStatus;
use crate::{Location, Result};

type Listing = Option<Vec<FileStatus>>;

#[derive(Debug, Default)]
pub(crate) struct Survey {
    listings: Mutex<BTreeMap<Location, Listing>>,
    statuses: Mutex<BTreeMap<Location, Option<FileStatus>>>,
}

impl Survey {
    pub(super) fn list(&self, directory: &Location, ask: impl FnOnce() -> Result<Listing>) -> Result<Listing> {
        if let Some(known) = self.listings.lock().get(directory) {
            return Ok(known.clone());
        }
        let listing = ask()?;
        self.listings.lock().insert(directory.clone(), listing.clone());
        Ok(listing)
    }

    pub(super) fn status(
        &self,
        location: &Location,
        ask: impl FnOnce() -> Result<Option<FileStatus>>,
    ) -> Result<Option<FileStatus>> {
        let asked_before = self.statuses.lock().get(location).cloned();
        if let Some(known) = asked_before.or_else(|| self.status_by_listings(location)) {
            return Ok(known);
        }
        let status = ask()?;
        self.statuses.lock().insert(location.clone(), status.clone());
        Ok(status)
    }

    fn status_by_listings(&self, location: &Location) -> Option<Option<FileStatus>> {
        let listings = self.listings.lock();
        if matches!(listings.get(location), Some(Some(_))) {
            return Some(Some(FileStatus::directory(location.clone())));
        }
        let (below, listing) =
            location.ancestors().find_map(|at| listings.get(&at.parent()?).map(|found| (at, found)))?;
        let entries = listing.as_deref().unwrap_or_default();
        match entries.binary_search_by(|entry| entry.location.cmp(&below)) {
            Ok(index) => (below == *location).then(|| Some(entries[index].clone())),
            Err(_) => Some(None),
        }
    }

    /// Drops what a change at `location` may make untrue.
    pub(super) fn forget(&self, location: &Location) {
        forget_around(&mut self.listings.lock(), location, |_| true);
        forget_around(&mut self.statuses.lock(), location, Option::is_none);
    }
}

fn forget_around<T>(known: &mut BTreeMap<Location, T>, location: &Location, is_stale_above: fn(&T) -> bool) {
    let below = known.range(location..).map(|(at, _)| at).take_while(|at| at.as_str().starts_with(location.as_str()));
    let above = location.ancestors().filter(|at| known.get(at).is_some_and(is_stale_above));
    for stale in below.filter(|at| location.contains(at)).cloned().chain(above).collect::<Vec<_>>() {
        known.remove(&stale);
    }
}
