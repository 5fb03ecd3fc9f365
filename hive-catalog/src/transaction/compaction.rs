//! Planning and committing compactions. The caller rewrites the rows in between.

use std::sync::Arc;

use hive_serde::Properties;
use itertools::Itertools;

use super::Transaction;
use super::lookup::missing_partition;
use super::partitions::partition_locks;
use super::publish::{Names, numbered_name};
use crate::acid::{self, AcidState, CompactedFile, Compaction, CompactionKind, DirectoryKind, DirectoryName};
use crate::commit::{Commit, Workspace};
use crate::layout::partition_name;
use crate::metastore::Change;
use crate::model::now_millis;
use crate::{AcidKind, BasicStatistics, CompactionRecord, Error, Location, Partition, Result, Table};

fn directory_of<'a>(table: &'a Table, partition: Option<&'a Partition>) -> Result<&'a Location> {
    partition.and_then(|partition| partition.location.as_ref()).map_or_else(|| table.directory(), Ok)
}

impl Transaction {
    /// The latest compactions, oldest first.
    pub fn compactions(&self) -> Result<Vec<CompactionRecord>> {
        self.warehouse().metastore.compactions()
    }

    /// Like [`prepare_compaction`](Self::prepare_compaction), if Hive's thresholds call for one and no other writer
    /// is in the way.
    pub fn prepare_due_compaction(&self, table: &Table, partition: &[String]) -> Result<Option<Compaction>> {
        let due = || acid::due_compaction(table, &self.state_of(table, partition)?.1, self.settings());
        if self.is_kept_by_hive(table) || due()?.is_none() {
            return Ok(None);
        }
        let Some(workspace) = self.start_if_free(partition_locks(table, [partition]))? else { return Ok(None) };
        // Another writer may have just done it.
        let Some(kind) = due()? else { return Ok(None) };
        let compaction = self.choose_input(workspace, table, partition, kind)?;
        Ok(compaction.map(|compaction| Compaction { automatic: true, ..compaction }))
    }

    fn state_of(&self, table: &Table, values: &[String]) -> Result<(Option<Partition>, AcidState)> {
        if table.acid().is_none() {
            return Err(Error::invalid(format!("{} is not transactional; CONCATENATE merges its files", table.name)));
        }
        let partition = match (table.is_partitioned(), values.is_empty()) {
            (false, true) => None,
            (true, true) => return Err(Error::invalid(format!("name the partition of {} to compact", table.name))),
            _ => Some(self.find_partition(table, values)?.ok_or_else(|| missing_partition(table, values))?),
        };
        let state = self.acid_state(table, directory_of(table, partition.as_ref())?)?;
        Ok((partition, state.unwrap_or_default()))
    }

    /// Locks a table or partition against other writers and chooses what to rewrite; `None` if there is nothing.
    pub fn prepare_compaction(
        &self,
        table: &Table,
        partition: &[String],
        kind: CompactionKind,
    ) -> Result<Option<Compaction>> {
        if self.is_kept_by_hive(table) {
            return Err(Error::invalid(format!(
                "only Hive may compact {}; ALTER TABLE ... COMPACT asks it to",
                table.name
            )));
        }
        let workspace = self.start(partition_locks(table, [partition]))?;
        let compaction = self.choose_input(workspace, table, partition, kind)?;
        if compaction.is_none() {
            self.record_needless_compaction(table, partition, kind)?;
        }
        Ok(compaction)
    }

    fn choose_input(
        &self,
        workspace: Arc<Workspace>,
        table: &Table,
        partition: &[String],
        kind: CompactionKind,
    ) -> Result<Option<Compaction>> {
        let table = self.current(table)?;
        let (partition, state) = self.state_of(&table, partition)?;
        let settled = self.store(table.temporary)?.0.settled_write_id(table.id)?;
        let Some(input) = state.to_compact(kind, settled) else { return Ok(None) };
        let names = || input.directories().map(|directory| directory.name);
        let min_write_id = names().map(|name| name.min_write_id).min().unwrap_or(0);
        // A base of the originals alone must not hide a delta that is there already.
        let before_deltas =
            state.directories().map(|directory| directory.name.min_write_id - 1).fold(settled, i64::min);
        let max_write_id = names().map(|name| name.max_write_id).max().unwrap_or(before_deltas);
        let staging = workspace.new_directory(directory_of(&table, partition.as_ref())?)?;
        self.0.writing.lock().prepared = Some(workspace);
        let (automatic, started) = (false, now_millis());
        Ok(Some(Compaction { table, partition, kind, input, staging, automatic, min_write_id, max_write_id, started }))
    }

    fn record_needless_compaction(&self, table: &Table, partition: &[String], kind: CompactionKind) -> Result<()> {
        let record = CompactionRecord {
            id: 0,
            table: table.name.clone(),
            partition: table.is_partitioned().then(|| partition_name(&table.partition_keys, partition)),
            kind,
            automatic: false,
            refusal: Some("There was nothing to compact".to_owned()),
            started: now_millis(),
            duration_millis: 0,
            highest_write_id: 0,
            in_hive: None,
        };
        self.warehouse().metastore.apply(&[Change::RecordCompaction(record)])
    }

    /// Swaps the rewritten files for those that they replace, which go as soon as no reader needs them.
    pub fn commit_compaction(&self, compaction: Compaction, files: Vec<CompactedFile>) -> Result<()> {
        let workspace = self.take_prepared(files.iter().map(|file| &file.location).chain([&compaction.staging]))?;
        let Compaction { table, partition, kind, min_write_id, max_write_id, .. } = &compaction;
        let directory = directory_of(table, partition.as_ref())?;
        let mut commit = self.plan(workspace, std::slice::from_ref(directory))?;
        commit.guard.check("compact", directory, &|at| at.is_of(table.id) && at.location == *directory)?;
        self.record_compaction(&mut commit, &compaction, directory, &files)?;
        self.retire_replaced(&mut commit, &compaction, directory)?;
        let delta =
            |kind| DirectoryName { kind, min_write_id: *min_write_id, max_write_id: *max_write_id, statement: None };
        let outputs = match kind {
            CompactionKind::Major => vec![DirectoryName::base(*max_write_id)],
            CompactionKind::Minor => vec![delta(DirectoryKind::Delta), delta(DirectoryKind::DeleteDelta)],
        };
        outputs.into_iter().try_for_each(|name| place_output(&mut commit, table, directory, name, &files))?;
        self.finish(commit)
    }

    /// Adds the compaction to the history, and its files to the statistics.
    fn record_compaction(
        &self,
        commit: &mut Commit,
        compaction: &Compaction,
        directory: &Location,
        files: &[CompactedFile],
    ) -> Result<()> {
        let Compaction { mut table, partition, kind, automatic, started, max_write_id, input, .. } = compaction.clone();
        let mut sizes = self.data_on_disk(directory, Some(&table))?;
        for file in files {
            sizes.extend(self.warehouse().files.status(&file.location)?.map(|status| status.size));
        }
        let recount = |properties: &mut Properties| {
            let files = sizes.len().checked_sub(input.files().count()).map(|count| count as u64);
            let bytes = sizes.iter().sum::<u64>().checked_sub(input.files().map(|file| file.size).sum());
            BasicStatistics { files, bytes, ..BasicStatistics::read(properties) }.write(properties);
        };
        commit.changes.push(Change::RecordCompaction(CompactionRecord {
            id: 0,
            table: table.name.clone(),
            partition: partition.as_ref().map(|partition| partition.name(&table)),
            kind,
            automatic,
            refusal: None,
            started,
            duration_millis: now_millis() - started,
            highest_write_id: max_write_id,
            in_hive: None,
        }));
        if let Some(mut partition) = partition {
            recount(&mut partition.properties);
            commit.put_partition(&table, partition);
        } else {
            recount(&mut table.properties);
            commit.put_table(&table);
        }
        Ok(())
    }

    /// Retires the input, and whatever an earlier compaction replaced but nobody cleaned away.
    fn retire_replaced(&self, commit: &mut Commit, compaction: &Compaction, directory: &Location) -> Result<()> {
        let is_major = compaction.kind == CompactionKind::Major;
        for entry in self.warehouse().files.list_visible(directory)? {
            let is_replaced = match DirectoryName::parse(entry.location.name()).filter(|_| entry.is_directory) {
                Some(name) if name.kind == DirectoryKind::Base => {
                    is_major && name.max_write_id <= compaction.max_write_id
                }
                Some(name) => name.max_write_id <= compaction.max_write_id,
                None => compaction.input.originals.iter().any(|file| entry.location.contains(&file.location)),
            };
            if is_replaced {
                commit.retire(&entry.location, true)?;
            }
        }
        Ok(())
    }
}

fn place_output(
    commit: &mut Commit,
    table: &Table,
    top: &Location,
    name: DirectoryName,
    files: &[CompactedFile],
) -> Result<()> {
    let is_full = table.acid() == Some(AcidKind::Full);
    let mut names = Names::default();
    let contents = (files.iter())
        .filter(|file| file.deletes == (name.kind == DirectoryKind::DeleteDelta))
        .map(|file| match is_full {
            true => (&file.location, format!("bucket_{:05}", file.number)),
            false => (&file.location, names.claim(&numbered_name(file.number, &file.extension))),
        })
        .collect_vec();
    let is_base = name.kind == DirectoryKind::Base;
    if contents.is_empty() && !is_base {
        return Ok(());
    }
    let markers = [is_full.then_some(acid::VERSION_FILE), is_base.then_some(acid::COMPACTED_FILE)];
    commit.place_directory(&top.join(&name.to_string()), contents, &markers.into_iter().flatten().collect_vec())
}
