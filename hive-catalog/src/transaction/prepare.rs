//! Getting ready to write: locks, write ids and staging directories.

use std::collections::HashMap;

use itertools::Itertools;

use super::Transaction;
use super::tables::name_lock;
use crate::commit::{Guard, Workspace};
use crate::locks::Lock;
use crate::model::now_millis;
use crate::{
    AcidKind, Destination, Error, FileName, Location, Result, StagedFile, StagedWrite, Table, TableId, TableKind,
    TransactionRecord, WriteId, WriteMode, WriteTarget,
};

/// Hive has twelve bits for the statement in a row's id.
const MAX_STATEMENT: u32 = 4095;

impl Transaction {
    /// Locks all of a statement's targets, and moves its snapshot to the present.
    ///
    /// A statement that lists its input only after this reads what the last writer of its targets left.
    pub fn prepare_writes(&self, targets: Vec<WriteTarget>) -> Result<Vec<StagedWrite>> {
        let workspace = self.start(self.locks_for(&targets))?;
        let targets: Vec<_> = targets.into_iter().map(|target| self.check_target(target)).try_collect()?;
        self.0.writing.lock().prepared = Some(workspace.clone());
        let mut next_ids = self.allocate_write_ids(&workspace, &targets)?;
        let stage = |target: WriteTarget| {
            let write_id = target.destination.table().and_then(|table| next_ids.get_mut(&table.id)).map(|next| {
                next.statement += 1;
                WriteId { statement: next.statement - 1, ..*next }
            });
            if write_id.is_some_and(|id| id.statement > MAX_STATEMENT) {
                return Err(Error::invalid("a statement can write to a transactional table at most 4096 times"));
            }
            Ok(StagedWrite { staging: workspace.new_directory(target.destination.directory()?)?, target, write_id })
        };
        targets.into_iter().map(stage).try_collect().inspect_err(|_| self.rollback())
    }

    /// The value that names a partition, in which NULL and the empty string are the default partition.
    pub fn partition_value(&self, value: Option<&String>) -> String {
        value.filter(|value| !value.is_empty()).map_or(self.default_partition_name(), String::as_str).to_owned()
    }

    /// The values of the leading keys that are static.
    pub(super) fn static_prefix(&self, partition: &[Option<String>]) -> Vec<String> {
        partition.iter().map_while(|value| value.as_ref().map(|value| self.partition_value(Some(value)))).collect()
    }

    /// Whoever replaces or deletes the rows of a known table or partition has it to itself from the start. Others
    /// lock what they wrote when they commit, so that writers to different partitions never wait for each other.
    fn locks_for(&self, targets: &[WriteTarget]) -> Vec<Lock> {
        let mut locks = Vec::new();
        let mut data = Vec::new();
        let mut needs_data = false;
        for WriteTarget { destination, mode } in targets {
            match destination {
                Destination::Table { table, partition } => {
                    let prefix = self.static_prefix(partition);
                    // Nothing but a lock keeps Hive from changing the same rows unnoticed.
                    let is_known = prefix.len() == table.partition_keys.len()
                        || table.kind == TableKind::MaterializedView
                        || table.acid().is_some() && self.is_kept_by_hive(table);
                    needs_data |= *mode != WriteMode::Append && is_known;
                    locks.push(Lock::keep(table).for_rows(table, *mode));
                    data.push(Lock::data(table, &prefix).for_rows(table, *mode));
                }
                Destination::NewTable(table) => locks.extend(name_lock(table)),
                Destination::Directory(_) => {}
            }
        }
        locks.extend(data.into_iter().filter(|_| needs_data));
        locks
    }

    /// Refuses now, before any row is computed, what the commit would refuse.
    fn check_target(&self, WriteTarget { destination, mode }: WriteTarget) -> Result<WriteTarget> {
        let guard = Guard::new(self.warehouse());
        destination.table().map_or(Ok(()), |table| self.check_can_fill(table))?;
        if mode == WriteMode::Delete && destination.table().and_then(Table::acid) != Some(AcidKind::Full) {
            return Err(Error::invalid("rows can be deleted only from a transactional ORC table"));
        }
        let destination = match destination {
            Destination::NewTable(table) => {
                let is_placed = table.location.is_some();
                let table = self.complete_new_table(*table)?;
                self.check_new_directory(&guard, &table, is_placed)?;
                Destination::NewTable(table.into())
            }
            Destination::Table { table, mut partition } => {
                let current = self.current(&table)?;
                let shape = |table: &Table| (table.acid(), table.location.clone(), table.storage.bucketing.clone());
                if shape(&current) != shape(&table) {
                    return Err(Error::Conflict(format!("table {}", table.name)));
                }
                partition.resize(table.partition_keys.len(), None);
                if mode == WriteMode::Overwrite && !table.is_partitioned() {
                    guard.check("overwrite", table.directory()?, &|occupant| occupant.is_of(table.id))?;
                }
                Destination::Table { table, partition }
            }
            Destination::Directory(directory) => {
                if mode == WriteMode::Overwrite {
                    guard.check("overwrite", &directory, &|_| false)?;
                }
                Destination::Directory(directory)
            }
        };
        let mode = if matches!(destination, Destination::NewTable(_)) { WriteMode::Overwrite } else { mode };
        Ok(WriteTarget { destination, mode })
    }

    /// A table that is filled as it is created may replace only files that a dropped table left in its default place.
    fn check_new_directory(&self, guard: &Guard, table: &Table, is_placed: bool) -> Result<()> {
        let directory = table.directory()?;
        if self.warehouse().files.list_visible(directory)?.is_empty() {
            return Ok(());
        }
        let reason = match guard.occupants(directory)?.first() {
            Some((occupant, ..)) => format!("holds {occupant}"),
            None if is_placed => "is not empty".to_owned(),
            None => return Ok(()),
        };
        Err(Error::invalid(format!("cannot create {} with data in {directory}, which {reason}", table.name)))
    }

    /// The first write id of each transactional table among the targets.
    fn allocate_write_ids(&self, workspace: &Workspace, targets: &[WriteTarget]) -> Result<HashMap<TableId, WriteId>> {
        let tables = targets.iter().filter_map(|target| target.destination.table()).filter(|at| at.acid().is_some());
        tables.clone().for_each(|table| self.hive_of(table).into_iter().for_each(|hive| hive.introduce(table)));
        let (owner, user) = (workspace.lease.owner().to_owned(), self.0.options.user.clone());
        let record = TransactionRecord { owner, user, started: now_millis(), ..TransactionRecord::default() };
        let mut write_ids = HashMap::new();
        for (temporary, tables) in tables.map(|table| (table.temporary, table.id)).unique().into_group_map() {
            let (transaction, ids) = self.store(temporary)?.0.open_transaction(&record, &tables)?;
            self.0.writing.lock().transactions.push((transaction, temporary));
            write_ids.extend(tables.into_iter().zip(ids.into_iter().map(|id| WriteId { id, statement: 0 })));
        }
        Ok(write_ids)
    }

    /// Stages an existing file as it is, under `name`. If it is to be moved, the two names may share its bytes.
    pub fn stage_file(&self, write: &StagedWrite, source: &Location, name: &str, moved: bool) -> Result<StagedFile> {
        self.check_cancelled()?;
        let files = &self.warehouse().files;
        let location = write.staging.join(&uuid::Uuid::new_v4().to_string());
        if moved { files.link(source, &location) } else { files.copy(source, &location) }?;
        let partition = match &write.target.destination {
            Destination::Table { partition, .. } => partition.clone(),
            _ => Vec::new(),
        };
        Ok(StagedFile {
            location,
            partition,
            name: FileName::Kept(name.to_owned()),
            rows: None,
            raw_bytes: None,
            column_statistics: Default::default(),
        })
    }
}
