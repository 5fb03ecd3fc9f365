//! Adding, altering, renaming and exchanging partitions, and recording statistics.

use std::collections::HashSet;

use hive_serde::Properties;

use super::Transaction;
use super::lookup::{describe_partition, missing_partition};
use crate::commit::Commit;
use crate::layout::partition_name;
use crate::locks::Lock;
use crate::metastore::Change;
use crate::model::{now, touch};
use crate::{
    BasicStatistics, ColumnStatisticsMap, Error, Field, Location, ObjectKind, Partition, PartitionFilter, Result,
    Table, TableKind,
};

/// What ANALYZE found in a table or partition.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StatisticsUpdate {
    /// Empty for a table without partitions.
    pub partition: Vec<String>,
    pub basic: Option<BasicStatistics>,
    /// Added to the columns that have statistics already.
    pub columns: ColumnStatisticsMap,
}

impl StatisticsUpdate {
    fn apply(self, properties: &mut Properties, columns: &mut ColumnStatisticsMap) {
        self.basic.inspect(|basic| basic.write(properties));
        columns.extend(self.columns);
    }
}

/// The locks for changing some partitions of a table.
pub(super) fn partition_locks<'a>(table: &Table, values: impl IntoIterator<Item = &'a [String]>) -> Vec<Lock> {
    values.into_iter().map(|values| Lock::data(table, values)).chain([Lock::keep(table)]).collect()
}

pub(super) fn check_values(table: &Table, values: &[String]) -> Result<()> {
    if !table.is_partitioned() {
        return Err(Error::invalid(format!("{} is not partitioned", table.name)));
    }
    match table.partition_keys.iter().enumerate().find(|(at, _)| values.get(*at).is_none_or(String::is_empty)) {
        Some((_, key)) => Err(Error::invalid(format!("partition key {} of {} needs a value", key.name, table.name))),
        None if values.len() > table.partition_keys.len() => {
            Err(Error::invalid(format!("{} has fewer partition keys than were given", table.name)))
        }
        None => Ok(()),
    }
}

pub(super) fn default_location(table: &Table, values: &[String]) -> Option<Location> {
    table.location.as_ref().map(|location| location.join(&partition_name(&table.partition_keys, values)))
}

impl Transaction {
    pub fn add_partitions(&self, table: &Table, partitions: Vec<Partition>, if_not_exists: bool) -> Result<()> {
        self.add_and_forget_partitions(table, partitions, if_not_exists, &[])
    }

    /// Adds the partitions that do not exist, and removes `missing` from the metastore without touching any file.
    pub fn repair_partitions(&self, table: &Table, found: Vec<Partition>, missing: &[Partition]) -> Result<()> {
        self.add_and_forget_partitions(table, found, true, missing)
    }

    fn add_and_forget_partitions(
        &self,
        table: &Table,
        partitions: Vec<Partition>,
        if_not_exists: bool,
        forgotten: &[Partition],
    ) -> Result<()> {
        partitions.iter().try_for_each(|partition| check_values(table, &partition.values))?;
        let workspace =
            self.start(partition_locks(table, partitions.iter().chain(forgotten).map(|at| &at.values[..])))?;
        let table = &self.current(table)?;
        self.prefetch(table, partitions.iter().map(|partition| &partition.values))?;
        let mut seen = HashSet::new();
        let mut new = Vec::new();
        for mut partition in partitions {
            if seen.insert(partition.name(table)) && self.find_partition(table, &partition.values)?.is_none() {
                partition.location = partition.location.or_else(|| default_location(table, &partition.values));
                new.push(partition);
            } else if !if_not_exists {
                return Err(Error::already_exists(ObjectKind::Partition, describe_partition(table, &partition.values)));
            }
        }
        let directories: Vec<_> = new.iter().filter_map(|partition| partition.location.clone()).collect();
        let mut commit = self.plan(workspace, &directories)?;
        new.into_iter().try_for_each(|partition| self.register_partition(&mut commit, table, partition))?;
        for partition in forgotten {
            // A writer may have made the directory again since it was found missing.
            if partition.location.as_ref().map_or(Ok(false), |at| self.warehouse().files.exists(at))? {
                return Err(Error::Conflict(format!("partition {}", describe_partition(table, &partition.values))));
            }
            commit.change(table, Change::DropPartition { table: table.id, name: partition.name(table) });
        }
        self.finish(commit)
    }

    /// Adds a partition over whatever is in its directory.
    pub(super) fn register_partition(
        &self,
        commit: &mut Commit,
        table: &Table,
        mut partition: Partition,
    ) -> Result<()> {
        if let Some(directory) = &partition.location {
            commit.make_directory(directory)?;
            self.adopt(commit, table, directory)?;
            self.count_files(directory, &mut partition.properties)?;
        }
        partition.create_time = now();
        touch(&mut partition.properties);
        commit.put_partition(table, partition);
        Ok(())
    }

    /// Replaces the partitions that have the same values. No file moves.
    pub fn alter_partitions(&self, table: &Table, partitions: Vec<Partition>) -> Result<()> {
        let workspace = self.start(partition_locks(table, partitions.iter().map(|partition| &partition.values[..])))?;
        let table = &self.current(table)?;
        let mut commit = self.plan(workspace, &[])?;
        self.replace_partitions(&mut commit, table, partitions)?;
        self.finish(commit)
    }

    pub(super) fn replace_partitions(
        &self,
        commit: &mut Commit,
        table: &Table,
        partitions: Vec<Partition>,
    ) -> Result<()> {
        self.prefetch(table, partitions.iter().map(|partition| &partition.values))?;
        for mut new in partitions {
            let old = self.find_partition(table, &new.values)?.ok_or_else(|| missing_partition(table, &new.values))?;
            if self.first_partition(table, &new.values)?.as_ref() != Some(&old) {
                return Err(Error::Conflict(format!("partition {}", describe_partition(table, &new.values))));
            }
            if let Some(directory) = new.location.as_ref().filter(|_| new.location != old.location) {
                self.adopt(commit, table, directory)?;
                BasicStatistics::default().write(&mut new.properties);
                new.column_statistics.clear();
            }
            let still_fits = old.storage.fits_layout_of(&new.storage) && new.location == old.location;
            let is_untrusted = old.storage.has_loaded_files || !still_fits;
            new.storage = new.storage.with_loaded_files(is_untrusted);
            touch(&mut new.properties);
            commit.put_partition(table, new);
        }
        Ok(())
    }

    /// The directory moves with the partition, unless the table is external.
    pub fn rename_partition(&self, table: &Table, old: &[String], new: Vec<String>) -> Result<()> {
        check_values(table, &new)?;
        let workspace = self.start(partition_locks(table, [old, &new]))?;
        let table = &self.current(table)?;
        let partition = self.find_partition(table, old)?.ok_or_else(|| missing_partition(table, old))?;
        let location = match table.kind {
            TableKind::External => partition.location.clone(),
            _ => default_location(table, &new),
        };
        let directories: Vec<_> = partition.location.iter().chain(&location).cloned().collect();
        let mut commit = self.plan(workspace, &directories)?;
        let renamed = Partition { values: new, location, ..partition.clone() };
        self.move_partition(&mut commit, (table, &partition), (table, renamed))?;
        self.finish(commit)
    }

    /// Moves the partitions that match `spec`, with their directories, to another table of the same columns.
    pub fn exchange_partitions(&self, from: &Table, to: &Table, spec: &[Option<String>]) -> Result<()> {
        check_exchange(from, to)?;
        let filter = PartitionFilter::matching(spec);
        let prefix = filter.prefix();
        let workspace =
            self.start([from, to].iter().flat_map(|table| partition_locks(table, [&prefix[..]])).collect())?;
        let (from, to) = (&self.current(from)?, &self.current(to)?);
        let leaving = self.stored_partitions(from, &filter)?;
        if leaving.is_empty() {
            return Err(missing_partition(from, &prefix));
        }
        let arriving = |old: &Partition| Partition { location: default_location(to, &old.values), ..old.clone() };
        let directories = leaving.iter().flat_map(|old| [old.location.clone(), default_location(to, &old.values)]);
        let mut commit = self.plan(workspace, &directories.flatten().collect::<Vec<_>>())?;
        for old in &leaving {
            let storage = old.storage.with_loaded_files(old.storage.has_loaded_files || !from.hashes_like(to));
            self.move_partition(&mut commit, (from, old), (to, Partition { storage, ..arriving(old) }))?;
        }
        self.finish(commit)
    }

    fn move_partition(
        &self,
        commit: &mut Commit,
        (from, old): (&Table, &Partition),
        (to, mut new): (&Table, Partition),
    ) -> Result<()> {
        if self.find_partition(to, &new.values)?.is_some() {
            return Err(Error::already_exists(ObjectKind::Partition, describe_partition(to, &new.values)));
        }
        if let (Some(source), Some(target)) = (&old.location, &new.location)
            && source != target
        {
            self.move_directory(commit, from, source, target)?;
            commit.prune_above(from, source);
        }
        touch(&mut new.properties);
        commit.change(from, Change::DropPartition { table: from.id, name: old.name(from) });
        commit.put_partition(to, new);
        Ok(())
    }

    pub fn set_statistics(&self, table: &Table, updates: Vec<StatisticsUpdate>) -> Result<()> {
        let workspace = self.start(partition_locks(table, updates.iter().map(|update| &update.partition[..])))?;
        let mut table = self.current(table)?;
        let mut commit = self.plan(workspace, &[])?;
        self.prefetch(&table, updates.iter().map(|update| &update.partition))?;
        for update in updates {
            if update.partition.is_empty() {
                update.apply(&mut table.properties, &mut table.column_statistics);
                commit.put_table(&table);
            } else if let Some(mut partition) = self.find_partition(&table, &update.partition)? {
                update.apply(&mut partition.properties, &mut partition.column_statistics);
                commit.put_partition(&table, partition);
            }
        }
        self.finish(commit)
    }
}

fn check_exchange(from: &Table, to: &Table) -> Result<()> {
    let same = |a: &[Field], b: &[Field]| a.iter().map(Field::column).eq(b.iter().map(Field::column));
    let reason = match () {
        () if !same(&from.storage.columns, &to.storage.columns) => "their columns differ",
        () if !same(&from.partition_keys, &to.partition_keys) => "their partition keys differ",
        () if from.acid().is_some() || to.acid().is_some() => "the rows of a transactional table carry its write ids",
        () if from.location.is_none() || to.location.is_none() => "a view has no files",
        () if from.temporary != to.temporary => "only one of them is temporary",
        () => return Ok(()),
    };
    Err(Error::invalid(format!("cannot exchange partitions between {} and {}: {reason}", from.name, to.name)))
}
