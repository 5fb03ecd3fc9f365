//! Committing staged files: which directories get them, and what that means for the metadata.

use std::collections::HashMap;
use std::sync::Arc;

use hive_serde::Properties;
use indexmap::IndexMap;
use itertools::Itertools;

use super::Transaction;
use super::lookup::describe_partition;
use super::partitions::{check_values, default_location};
use super::publish::{Delivery, Published};
use crate::commit::{Commit, Workspace};
use crate::locks::{Lock, Phase};
use crate::metastore::Change;
use crate::model::{now, touch};
use crate::{
    BasicStatistics, ColumnStatisticsMap, Destination, Error, Location, Manifest, ObjectKind, Partition,
    PartitionFilter, Result, StorageDescriptor, Table, TableId, TableKind, WriteMode,
};

/// What LOAD DATA and IMPORT commit besides their files.
#[derive(Debug, Clone, Default)]
pub struct CommitExtras {
    /// Files that have been staged to be moved, and go from where they were.
    pub moved_files: Vec<Location>,
    /// Partitions of the only target that the commit creates as described. One that gets no files keeps those that it has.
    pub new_partitions: Vec<Partition>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Data(TableId, Vec<String>),
    Directory(Location),
}

/// A table that is being written, as it is now.
struct Written {
    table: Table,
    is_new: bool,
    /// A materialized view that is being rebuilt.
    is_rebuilt: bool,
    /// As the writers saw it.
    storage: Arc<StorageDescriptor>,
}

/// A directory that gets files, and whose it is.
struct Target<'a> {
    directory: Location,
    delivery: &'a Delivery<'a>,
    table: Option<&'a Written>,
    partition: Option<Partition>,
}

/// The partitions of a table that get no files, and yet change.
struct Unfilled {
    added: Vec<Partition>,
    /// By the rebuilding of a materialized view.
    dropped: Vec<Partition>,
}

impl Transaction {
    /// Publishes the files of all the targets at once, adds their partitions and updates their statistics.
    ///
    /// Files that are appended to a partition are stored like that partition; all others like their table.
    pub fn commit(&self, manifests: Vec<Manifest>) -> Result<()> {
        self.commit_with(manifests, CommitExtras::default())
    }

    pub fn commit_with(&self, manifests: Vec<Manifest>, extras: CommitExtras) -> Result<()> {
        let outcome = self.try_commit(&manifests, &extras);
        self.rollback();
        outcome
    }

    /// Takes the workspace that holds `staged`.
    pub(super) fn take_prepared<'a>(&self, mut staged: impl Iterator<Item = &'a Location>) -> Result<Arc<Workspace>> {
        let prepared = self.0.writing.lock().prepared.take();
        prepared.filter(|workspace| staged.all(|location| workspace.contains(location))).ok_or(Error::Cancelled)
    }

    fn try_commit(&self, manifests: &[Manifest], extras: &CommitExtras) -> Result<()> {
        let files = manifests.iter().flat_map(|manifest| &manifest.files).map(|file| &file.location);
        let workspace = self.take_prepared(manifests.iter().map(|manifest| &manifest.write.staging).chain(files))?;
        let deliveries = self.sort_by_directory(manifests)?;
        self.acquire(&workspace, Phase::Commit, data_locks(&deliveries, manifests, &extras.new_partitions))?;
        self.catch_up()?;
        let tables = self.written_tables(manifests)?;
        for Written { table, .. } in tables.values().filter(|written| !written.is_new) {
            let filled = deliveries.keys().filter_map(|key| match key {
                Key::Data(id, values) if *id == table.id => Some(values),
                _ => None,
            });
            self.prefetch(table, filled.chain(extras.new_partitions.iter().map(|new| &new.values)))?;
        }
        let targets = self.targets(&deliveries, &tables, &extras.new_partitions)?;
        let unfilled: Vec<_> = tables.values().map(|table| self.unfilled(table, &deliveries, extras)).try_collect()?;

        let new_tables = || tables.values().filter(|written| written.is_new).map(|written| &written.table);
        let unfilled_partitions = unfilled.iter().flat_map(|unfilled| unfilled.added.iter().chain(&unfilled.dropped));
        let directories = (targets.iter().map(|target| &target.directory).chain(&extras.moved_files))
            .chain(new_tables().flat_map(|table| &table.location))
            .chain(unfilled_partitions.flat_map(|partition| &partition.location));
        let mut commit = self.plan(workspace, &directories.cloned().collect_vec())?;
        for table in new_tables().filter(|table| table.is_partitioned()) {
            commit.make_directory(table.directory()?)?;
            commit.put_table(table);
        }
        targets.into_iter().try_for_each(|target| self.deliver(&mut commit, target))?;
        extras.moved_files.iter().try_for_each(|file| commit.retire(file, true))?;
        for (Written { table, .. }, Unfilled { added, dropped }) in tables.values().zip(unfilled) {
            added.into_iter().try_for_each(|partition| self.register_partition(&mut commit, table, partition))?;
            self.remove_partitions(&mut commit, table, &dropped, false)?;
            self.require_reads_unchanged(&mut commit, table);
        }
        self.finish_transactions(commit)
    }

    /// Like `finish`, but fails if one of the statement's transactions was aborted.
    fn finish_transactions(&self, mut commit: Commit) -> Result<()> {
        for (id, temporary) in self.0.writing.lock().transactions.iter().copied() {
            let changes = if temporary { &mut commit.temporary_changes } else { &mut commit.changes };
            changes.push(Change::CommitTransaction(id));
        }
        self.finish(commit)?;
        self.0.writing.lock().transactions.clear();
        Ok(())
    }

    fn sort_by_directory<'a>(&self, manifests: &'a [Manifest]) -> Result<IndexMap<Key, Delivery<'a>>> {
        let mut deliveries: IndexMap<_, Delivery> = IndexMap::new();
        for Manifest { write, files } in manifests {
            let destination = &write.target.destination;
            let Some(table) = destination.table() else {
                deliveries.entry(Key::Directory(destination.directory()?.clone())).or_default().add(write, files);
                continue;
            };
            let prefix = match destination {
                Destination::Table { partition, .. } => self.static_prefix(partition),
                _ => Vec::new(),
            };
            let named = (prefix.len() == table.partition_keys.len()).then_some(prefix);
            let mut groups: IndexMap<_, Vec<_>> = named.into_iter().map(|values| (values, Vec::new())).collect();
            for file in files {
                let values = file.partition.iter().map(|value| self.partition_value(value.as_ref())).collect();
                groups.entry(values).or_default().push(file);
            }
            for (values, files) in groups {
                if table.is_partitioned() || !values.is_empty() {
                    check_values(table, &values)?;
                }
                if !(files.is_empty() && write.target.mode == WriteMode::Delete) {
                    deliveries.entry(Key::Data(table.id, values)).or_default().add(write, files);
                }
            }
        }
        Ok(deliveries)
    }

    fn written_tables(&self, manifests: &[Manifest]) -> Result<IndexMap<TableId, Written>> {
        let mut tables = IndexMap::new();
        for target in manifests.iter().map(|manifest| &manifest.write.target) {
            let Some(seen) = target.destination.table() else { continue };
            let is_new = matches!(target.destination, Destination::NewTable(_));
            let is_rebuilt = seen.kind == TableKind::MaterializedView && target.mode == WriteMode::Overwrite;
            let table = if is_new { seen.clone() } else { self.current(seen)? };
            let storage = Arc::new(StorageDescriptor { has_loaded_files: false, ..seen.storage.clone() });
            tables.insert(seen.id, Written { table, is_new, is_rebuilt, storage });
        }
        Ok(tables)
    }

    fn targets<'a>(
        &self,
        deliveries: &'a IndexMap<Key, Delivery<'a>>,
        tables: &'a IndexMap<TableId, Written>,
        new_partitions: &[Partition],
    ) -> Result<Vec<Target<'a>>> {
        let described: HashMap<_, _> = new_partitions.iter().map(|partition| (&partition.values, partition)).collect();
        let target = |(key, delivery): (&Key, &'a Delivery<'a>)| {
            let (table, partition) = match key {
                Key::Data(id, values) if !values.is_empty() => {
                    let partition =
                        self.partition_to_write(&tables[id], values, delivery, described.get(values).copied())?;
                    (tables.get(id), Some(partition))
                }
                Key::Data(id, _) => (tables.get(id), None),
                Key::Directory(_) => (None, None),
            };
            let own_location = partition.as_ref().and_then(|partition| partition.location.as_ref());
            let directory = own_location.unwrap_or(delivery.destination().directory()?).clone();
            Ok(Target { directory, delivery, table, partition })
        };
        let targets: Vec<_> = deliveries.iter().map(target).collect::<Result<_>>()?;
        refuse_overlaps(targets.iter().map(|target| &target.directory))?;
        Ok(targets)
    }

    /// The partition, existing or new, with the descriptor that fits its files after the commit.
    fn partition_to_write(
        &self,
        Written { table, storage, .. }: &Written,
        values: &[String],
        delivery: &Delivery,
        described: Option<&Partition>,
    ) -> Result<Partition> {
        let name = || format!("partition {}", describe_partition(table, values));
        let plain = || Partition::with_storage(storage.clone(), values.to_vec());
        if let Some(described) = described {
            return self.new_partition(table, described.clone());
        }
        let mut partition =
            self.find_partition(table, values)?.map_or_else(|| self.new_partition(table, plain()), Ok)?;
        if delivery.replaces() {
            partition.storage = storage.clone();
        }
        if delivery.has_mode(WriteMode::Append) {
            let followed = self.first_partition(table, values)?.unwrap_or_else(plain).storage;
            if !encodes_alike(&followed, &partition.storage) {
                return Err(Error::Conflict(name()));
            }
        }
        Ok(partition)
    }

    fn new_partition(&self, table: &Table, partition: Partition) -> Result<Partition> {
        if self.find_partition(table, &partition.values)?.is_some() {
            return Err(Error::already_exists(ObjectKind::Partition, describe_partition(table, &partition.values)));
        }
        let location = partition.location.or_else(|| default_location(table, &partition.values));
        Ok(Partition { location, create_time: now(), ..partition })
    }

    fn unfilled(
        &self,
        written: &Written,
        deliveries: &IndexMap<Key, Delivery>,
        extras: &CommitExtras,
    ) -> Result<Unfilled> {
        let table = &written.table;
        let is_unfilled =
            |partition: &Partition| !deliveries.contains_key(&Key::Data(table.id, partition.values.clone()));
        let added = extras
            .new_partitions
            .iter()
            .filter(|new| is_unfilled(new))
            .map(|new| self.new_partition(table, new.clone()));
        let old =
            if written.is_rebuilt { self.stored_partitions(table, &PartitionFilter::default())? } else { Vec::new() };
        Ok(Unfilled { added: added.try_collect()?, dropped: old.into_iter().filter(is_unfilled).collect() })
    }

    fn deliver(&self, commit: &mut Commit, Target { directory, delivery, table, partition }: Target) -> Result<()> {
        let published = self.publish(commit, &directory, delivery)?;
        let is_untrusted = |had_loaded_files| published.is_loaded || (published.joins_old_files && had_loaded_files);
        match (table, partition) {
            (Some(written), Some(mut partition)) => {
                record_statistics(&mut partition.properties, &mut partition.column_statistics, delivery, &published);
                // Writers bucket rows as the table says.
                let is_rebucketed = !written.storage.fits_layout_of(&partition.storage);
                let is_untrusted = is_untrusted(partition.storage.has_loaded_files) || is_rebucketed;
                partition.storage = partition.storage.with_loaded_files(is_untrusted);
                commit.put_partition(&written.table, partition);
            }
            (Some(written), None) => {
                let mut table = written.table.clone();
                record_statistics(&mut table.properties, &mut table.column_statistics, delivery, &published);
                table.storage.has_loaded_files = is_untrusted(table.storage.has_loaded_files);
                commit.put_table(&table);
            }
            (None, _) => {}
        }
        Ok(())
    }
}

fn data_locks(deliveries: &IndexMap<Key, Delivery>, manifests: &[Manifest], new_partitions: &[Partition]) -> Vec<Lock> {
    let filled = deliveries.iter().filter_map(|(key, delivery)| match key {
        Key::Data(_, values) => Some((delivery.destination(), values)),
        Key::Directory(_) => None,
    });
    let destinations = manifests.iter().map(|manifest| &manifest.write.target.destination);
    let described = destinations.cartesian_product(new_partitions.iter().map(|partition| &partition.values));
    let lock = |(destination, values): (&Destination, &Vec<String>)| match destination {
        Destination::Table { table, .. } => Some(Lock::data(table, values).for_rows(table, WriteMode::Append)),
        _ => None,
    };
    filled.chain(described).filter_map(lock).collect()
}

fn encodes_alike(a: &StorageDescriptor, b: &StorageDescriptor) -> bool {
    let same_types = a.columns.iter().map(|column| &column.ty).eq(b.columns.iter().map(|column| &column.ty));
    same_types && a.format == b.format && a.serde_properties == b.serde_properties
}

fn refuse_overlaps<'a>(directories: impl Iterator<Item = &'a Location>) -> Result<()> {
    let counts = directories.counts();
    for (directory, count) in &counts {
        if *count > 1 || directory.ancestors().skip(1).any(|ancestor| counts.contains_key(&ancestor)) {
            return Err(Error::invalid(format!("two targets of the statement overlap in {directory}")));
        }
    }
    Ok(())
}

fn record_statistics(
    properties: &mut Properties,
    columns: &mut ColumnStatisticsMap,
    delivery: &Delivery,
    published: &Published,
) {
    delivery.update_columns(columns, BasicStatistics::read(properties).rows, published);
    published.statistics(properties).write(properties);
    touch(properties);
}
