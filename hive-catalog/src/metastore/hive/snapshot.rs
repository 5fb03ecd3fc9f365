//! Which of our commits a statement sees in the files.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::HiveMetastore;
use super::journal::CommitName;
use super::memory::Memory;
use crate::metastore::{Move, Version};
use crate::{Location, Result};

#[derive(Debug, Default)]
pub(super) struct Snapshots(Memory<(), Arc<Mutex<Snapshot>>>);

#[derive(Debug)]
struct Snapshot {
    visible: HashSet<CommitName>,
    hidden: BTreeMap<CommitName, Vec<Move>>,
    /// When the journal was last looked at.
    refreshed: Instant,
}

impl HiveMetastore {
    /// Decides which commits `at` sees. It must come before the look at partitions, write ids or files that it governs.
    pub fn fix_snapshot(&self, at: Version) -> Result<()> {
        self.snapshot(at).map(drop)
    }

    fn snapshot(&self, at: Version) -> Result<Arc<Mutex<Snapshot>>> {
        self.snapshots.0.recall(&self.clock, at, (), || {
            let mut snapshot = Snapshot { visible: HashSet::new(), hidden: BTreeMap::new(), refreshed: Instant::now() };
            let mut under_way = self.commits_in_tables();
            for (name, ended) in self.journal.list(&self.journal.folder)? {
                match ended {
                    None => drop(under_way.insert(name, self.journal.folder.clone())),
                    Some(_) => {
                        under_way.remove(&name);
                        snapshot.visible.insert(name);
                    }
                }
            }
            for (name, folder) in under_way {
                let Some(record) = self.journal.read(&folder, &name)? else { continue };
                let is_made = record.metastore == self.client.id && record.plan.was_made(&self.client)?;
                // A later commit may have replaced its stamp already.
                match is_made || self.journal.has_ended(&name)? {
                    true => drop(snapshot.visible.insert(name)),
                    false => drop(snapshot.hidden.insert(name, record.intent.moves)),
                }
            }
            Ok(Arc::new(Mutex::new(snapshot)))
        })
    }

    pub(super) fn hidden_moves(&self, at: Version, location: &Location) -> Result<Vec<Move>> {
        let (asked, snapshot) = (Instant::now(), self.snapshot(at)?);
        let mut snapshot = snapshot.lock();
        // Threads that ask together share one look.
        if snapshot.refreshed <= asked {
            let began = Instant::now();
            for name in self.journal.list(&self.journal.folder)?.into_keys() {
                if !snapshot.visible.contains(&name)
                    && !snapshot.hidden.contains_key(&name)
                    && let Some(record) = self.journal.read(&self.journal.folder, &name)?
                {
                    snapshot.hidden.insert(name, record.intent.moves);
                }
            }
            snapshot.refreshed = began;
        }
        let touches = |at: &&Move| location.contains(&at.entry.file.location) || location.contains(&at.to);
        Ok(snapshot.hidden.values().flatten().filter(touches).cloned().collect())
    }

    /// Whether `at` has had to hide a commit that moved something in one of `directories`.
    pub(super) fn hides_a_move_in(&self, at: Version, directories: &HashSet<Location>) -> Result<bool> {
        let snapshot = self.snapshot(at)?;
        let snapshot = snapshot.lock();
        let mut ends = snapshot.hidden.values().flatten().flat_map(|at| [&at.entry.file.location, &at.to]);
        Ok(ends.any(|end| end.ancestors().any(|above| directories.contains(&above))))
    }
}
