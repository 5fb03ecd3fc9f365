//! Making a commit's changes.

use std::sync::Arc;

use hive_thrift::metastore::Fault;
use itertools::Itertools;

use super::HiveMetastore;
use super::client::Client;
use super::connection::{Failure, Reply};
use super::edit::Edit;
use super::journal::{CommitName, Record, TABLE_FOLDER};
use super::plan::{Plan, Planner, by_table};
use super::recovery::Unfinished;
use crate::metastore::{Change, CommitId, Intent, Step, Version};
use crate::{Error, Location, PartitionFilter, Result, TableId, TableName};

impl Plan {
    /// Whether the call that decides was made.
    pub fn was_made(&self, client: &Client) -> Reply<bool> {
        let last = self.edits.iter().rfind(|edit| edit.leaves_a_trace());
        last.map_or(Ok(false), |edit| edit.was_made(client, &self.stamp))
    }

    fn make(&self, client: &Client) -> Reply<()> {
        self.edits.iter().try_for_each(|edit| match edit.make(client) {
            Err(Failure::Broken(_)) => edit.make_again(client, &self.stamp),
            outcome => outcome,
        })
    }

    pub fn make_again(&self, client: &Client) -> Reply<()> {
        if self.was_made(client)? {
            return Ok(());
        }
        self.edits.iter().try_for_each(|edit| edit.make_again(client, &self.stamp))
    }

    pub fn take_back(&self, client: &Client) -> Reply<()> {
        self.edits.iter().rev().try_for_each(|edit| edit.take_back(client, &self.stamp))
    }

    fn explain(&self, failure: Failure) -> Error {
        match (failure, self.edits.last()) {
            (
                Failure::Refused(Fault::TransactionAborted | Fault::NoSuchTransaction, _),
                Some(Edit::CommitTransaction(id)),
            ) => Error::Aborted(*id),
            // Some programs change the metastore without a lock.
            (Failure::Refused(Fault::AlreadyExists | Fault::NoSuchObject, reason), _) => {
                Error::Conflict(format!("the metastore ({reason})"))
            }
            (Failure::Broken(cause), _) => Error::Metastore(format!("{cause}. The statement may still take effect")),
            (failure, _) => failure.into(),
        }
    }
}

impl HiveMetastore {
    pub(super) fn record_intent(&self, owner: &str, intent: &Intent, changes: &[Change]) -> Result<CommitId> {
        self.check_requirements(changes)?;
        let Planner { plan, homes, .. } = Planner::run(self, changes, !intent.moves.is_empty())?;
        self.announce_writes(changes, intent).map_err(|failure| plan.explain(failure))?;
        // If only directories are made, a kill does no harm.
        let is_recorded = !intent.moves.is_empty();
        let homes = homes.into_iter().filter(|_| is_recorded).map(|home| steady_ancestor(home, intent));
        let folders = homes.unique().map(|home| home.join(TABLE_FOLDER)).collect();
        let record = Record { metastore: self.client.id.clone(), folders, intent: intent.clone(), plan };
        let name = match is_recorded {
            true => self.journal.begin(owner, &record)?,
            false => CommitName { id: -self.clock.tick(), owner: owner.to_owned() },
        };
        let id = name.id;
        self.unfinished.lock().insert(id, Unfinished::Own { name, record: Arc::new(record), is_recorded });
        Ok(id)
    }

    pub(super) fn make_changes(&self, changes: &[Change]) -> Result<()> {
        let ended = changes.iter().find_map(|change| if let Change::EndCommit(id) = change { Some(*id) } else { None });
        match (changes, ended) {
            // Asks only whether the metastore can be reached.
            ([], _) => return Ok(self.client.database(crate::DEFAULT_DATABASE).map(drop)?),
            ([_], Some(commit)) => return self.end_commit(commit),
            (_, Some(commit)) => self.make_recorded(commit)?,
            (_, None) => {
                self.check_requirements(changes)?;
                self.make_or_take_back(&Planner::run(self, changes, false)?.plan, &|| Ok(()))?;
            }
        }
        self.note_changes(changes);
        Ok(())
    }

    fn make_recorded(&self, commit: CommitId) -> Result<()> {
        let Some(Unfinished::Own { name, record, is_recorded }) = self.unfinished.lock().get(&commit).cloned() else {
            return Ok(());
        };
        self.writers.require(&name.owner)?;
        if record.plan.edits.is_empty() {
            return self.end_commit(commit);
        }
        let set_moved =
            |has_moved| if is_recorded { self.journal.set_moved(&name, &record, has_moved) } else { Ok(()) };
        set_moved(true)?;
        self.make_or_take_back(&record.plan, &|| set_moved(false))?;
        // The commit is made, and whoever finds its intent will see that.
        let _ = self.end_commit(commit);
        Ok(())
    }

    fn make_or_take_back(&self, plan: &Plan, give_up: &dyn Fn() -> Result<()>) -> Result<()> {
        let Err(failure) = plan.make(&self.client) else { return Ok(()) };
        if !matches!(failure, Failure::Broken(_)) {
            give_up()?;
            plan.take_back(&self.client)?;
        }
        Err(plan.explain(failure))
    }

    fn note_changes(&self, changes: &[Change]) {
        for (id, changes) in by_table(changes) {
            let mut adopted = self.catalog.adopted.lock();
            if changes.is_dropped || changes.put.is_some() {
                adopted.retain(|_, known| *known != id);
            }
            if let Some(table) = changes.put.filter(|_| !changes.is_dropped) {
                adopted.insert(table.name.clone(), id);
                self.catalog.constraints.forget(&table.name);
                self.introduce(table);
            }
        }
        self.catalog.databases.clear();
        self.catalog.partitions.clear();
        self.catalog.occupants.lock().clear();
        self.clock.tick();
    }

    fn check_requirements(&self, changes: &[Change]) -> Result<()> {
        let now = self.clock.now();
        changes.iter().try_for_each(|change| match change {
            Change::RequireLease(owner) => self.writers.require(owner),
            Change::RequireUnchanged { table, name, filter, since } => {
                match self.has_changed(*table, name, filter, *since, now)? {
                    true => Err(Error::Conflict(format!("table {name}"))),
                    false => Ok(()),
                }
            }
            _ => Ok(()),
        })
    }

    /// `now` began once the locks were held.
    fn has_changed(
        &self,
        id: TableId,
        name: &TableName,
        filter: &PartitionFilter,
        since: Version,
        now: Version,
    ) -> Result<bool> {
        let state = |at| {
            let partitions = self.recall_partitions(at, id, &self.recall_names(at, id, filter)?)?;
            Ok::<_, Error>((self.recall_table(at, name)?, partitions))
        };
        let then = state(since)?;
        if then != state(now)? {
            return Ok(true);
        }
        // The metastore may have shown a commit whose files the statement's snapshot hid.
        let (table, partitions) = then;
        let whole =
            table.map(|table| table.value).filter(|table| !table.is_partitioned()).and_then(|table| table.location);
        let directories = partitions.into_iter().filter_map(|partition| partition.value.location).chain(whole);
        self.hides_a_move_in(since, &directories.collect())
    }
}

/// `directory`, or the nearest above it that the commit neither makes nor moves.
fn steady_ancestor(directory: Location, intent: &Intent) -> Location {
    let is_unsteady = |at: &Location| {
        intent.steps.contains(&Step::MakeDirectory(at.clone()))
            || intent.moves.iter().any(|step| step.entry.file.location.contains(at) || step.to.contains(at))
    };
    directory.ancestors().find(|at| !is_unsteady(at)).unwrap_or(directory)
}
