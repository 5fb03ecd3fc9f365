//! Undoing interrupted commits, and removing what nobody needs any more.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Copies, Workspace, sync_all};
use crate::metastore::{Change, CommitId, Step};
use crate::model::now;
use crate::{Error, Location, Result, Warehouse};

impl Warehouse {
    /// Runs when a warehouse is opened and after every commit, which is why no daemon is needed.
    pub(crate) fn keep_house(&self) -> Result<()> {
        let chores = [
            self.recover(&|_| true),
            self.remove_dead_workspaces(),
            self.close_dead_transactions(),
            self.empty_trash(),
        ];
        chores.into_iter().collect()
    }

    /// Undoes the commits of dead owners. A failure counts only if the commit touches a location that `matters`.
    pub(super) fn recover(&self, matters: &dyn Fn(&Location) -> bool) -> Result<()> {
        for (commit, owner) in self.metastore.unfinished_commits()? {
            if self.writers.is_alive(&owner)? {
                continue;
            }
            let _turn = self.writers.take_recovery_turn()?;
            // There are none if the commit has ended meanwhile.
            let steps = self.metastore.steps(commit)?;
            if !steps.is_empty()
                && let Err(error) = self.undo(commit, &owner, &steps)
                && steps.iter().flat_map(Step::locations).any(matters)
            {
                return Err(Error::invalid(format!("an interrupted write could not be undone: {error}")));
            }
        }
        Ok(())
    }

    /// Takes back those of the steps that were done. It can itself be interrupted and run again.
    pub(super) fn undo(&self, commit: CommitId, owner: &str, steps: &[Step]) -> Result<()> {
        let (files, copies) = (&self.files, Copies::new(self, owner, steps));
        self.await_stragglers(steps, copies.largest_under_way()?)?;
        copies.undo()?;
        let steps: Vec<_> = steps.iter().filter(|step| !step.is_on_object_store()).collect();
        let renames = steps.iter().filter_map(|step| match step {
            Step::Rename { from, to } => Some((from, to)),
            Step::MakeDirectory(_) => None,
        });
        let departures: HashMap<_, _> = renames.collect();
        for step in steps.iter().rev() {
            match step {
                Step::MakeDirectory(directory) => files.remove_if_empty(directory)?,
                Step::Rename { from, to } if Workspace::is_staging(owner, from) => {
                    // If the old file of that name has not reached the trash, it is still the one at `to`.
                    let was_vacated = departures.get(to).map_or(Ok(true), |trash| files.exists(trash))?;
                    if was_vacated && files.exists(to)? && !files.exists(from)? {
                        files.rename_making_parents(to, from)?;
                    }
                }
                // Fails if another program has since put something there, rather than leave data to expire.
                Step::Rename { from, to } if files.exists(to)? => {
                    files.remove_if_empty(from).and_then(|()| files.rename_making_parents(to, from))?;
                }
                Step::Rename { .. } => {}
            }
        }
        sync_all(files.as_ref(), steps.into_iter().flat_map(Step::locations).filter_map(Location::parent).collect())?;
        self.metastore.apply(&[Change::EndCommit(commit)])
    }

    /// A remote service may still be working on the commit's last requests.
    fn await_stragglers(&self, steps: &[Step], bytes: u64) -> Result<()> {
        let roots = steps.iter().flat_map(Step::locations).map(Location::root).unique();
        let times: Vec<_> = roots.map(|root| self.files.settling_time(&root, bytes)).try_collect()?;
        std::thread::sleep(times.into_iter().max().unwrap_or_default());
        Ok(())
    }

    fn remove_dead_workspaces(&self) -> Result<()> {
        for home in self.files.list(&self.scratch_folder())?.unwrap_or_default() {
            if !self.writers.is_alive(home.location.name())? {
                self.remove_workspace(&home.location)?;
            }
        }
        Ok(())
    }

    pub(crate) fn close_dead_transactions(&self) -> Result<()> {
        for transaction in self.metastore.transactions()? {
            if !self.writers.is_alive(&transaction.owner)? {
                self.metastore.close_transaction(transaction.id)?;
            }
        }
        Ok(())
    }

    fn empty_trash(&self) -> Result<()> {
        let horizon = self.readers.horizon(self.metastore.as_ref())?;
        let remove = |folder: Location| self.files.remove(&folder).and_then(|()| self.metastore.forget_trash(&folder));
        // One folder that cannot be removed must not keep the others.
        let expired = self.metastore.expired_trash(horizon, now())?.into_iter();
        let outcomes: Vec<_> = expired.filter(|folder| self.files.is_at_hand(folder)).map(remove).collect();
        outcomes.into_iter().collect()
    }
}
