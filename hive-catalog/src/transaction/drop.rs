//! Dropping and truncating. Only what belongs to the dropped object alone goes to the trash.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Transaction;
use super::partitions::partition_locks;
use crate::commit::Commit;
use crate::locks::Lock;
use crate::metastore::{Change, Occupant};
use crate::model::touch;
use crate::{
    BasicStatistics, DEFAULT_DATABASE, Error, FileStatus, Location, Partition, PartitionFilter, Result, Table,
    TableKind, TableName,
};

/// Directories that go, each with the table that owns it.
type Doomed<'a> = BTreeMap<Location, &'a Table>;

fn directories(doomed: &Doomed) -> Vec<Location> {
    doomed.keys().cloned().collect()
}

impl Transaction {
    /// Files in the database's directory that belong to none of its tables stay, and then so does the directory.
    pub fn drop_database(&self, name: &str, cascade: bool) -> Result<()> {
        let workspace = self.start(vec![Lock::database(&name.to_lowercase())])?;
        let database = self.database(name)?;
        if database.name == DEFAULT_DATABASE {
            return Err(Error::invalid("the default database cannot be dropped"));
        }
        let tables = [self.stored_tables(false, &database.name)?, self.stored_tables(true, &database.name)?].concat();
        if !cascade && (!tables.is_empty() || !self.functions(name)?.is_empty()) {
            let name = &database.name;
            return Err(Error::invalid(format!("database {name} is not empty; CASCADE drops what is in it too")));
        }
        let mut doomed = Doomed::new();
        for table in &tables {
            self.hive_of(table).map_or(Ok(()), |_| table.check_writable())?;
            doomed.extend(self.owned_directories(table)?);
        }
        let mut commit = self.plan(workspace, &directories(&doomed))?;
        self.remove_directories(&mut commit, &doomed, false, &|occupant| occupant.database == database.name)?;
        for table in &tables {
            commit.change(table, Change::DropTable(table.id));
        }
        for directory in database.location.iter().chain(&database.managed_location) {
            if commit.guard.protection(directory)?.is_none() {
                commit.prune.push(directory.clone());
            }
        }
        commit.changes.push(Change::DropDatabase(database.name.clone()));
        self.finish(commit)
    }

    pub fn drop_table(&self, table: &Table, purge: bool) -> Result<()> {
        let workspace = self.start(vec![Lock::alter(table)])?;
        let table = &self.current(table)?;
        let doomed = self.owned_directories(table)?;
        let mut commit = self.plan(workspace, &directories(&doomed))?;
        self.remove_directories(&mut commit, &doomed, purge, &|occupant| occupant.is_of(table.id))?;
        commit.change(table, Change::DropTable(table.id));
        self.finish(commit)
    }

    /// Passes over those that no longer exist.
    pub fn drop_partitions(&self, table: &Table, partitions: &[Partition], purge: bool) -> Result<()> {
        let workspace = self.start(partition_locks(table, partitions.iter().map(|partition| &partition.values[..])))?;
        let table = &self.current(table)?;
        let names: Vec<_> = partitions.iter().map(|partition| partition.name(table)).collect();
        let partitions = self.partitions_named(table, &names)?;
        let owned = partitions.iter().filter_map(|partition| partition.location.clone()).filter(|_| table.owns_data());
        let mut commit = self.plan(workspace, &owned.collect::<Vec<_>>())?;
        self.remove_partitions(&mut commit, table, &partitions, purge)?;
        self.finish(commit)
    }

    pub(super) fn remove_partitions(
        &self,
        commit: &mut Commit,
        table: &Table,
        partitions: &[Partition],
        purge: bool,
    ) -> Result<()> {
        let locations = partitions.iter().filter_map(|partition| partition.location.clone());
        let doomed: Doomed = locations.filter(|_| table.owns_data()).map(|location| (location, table)).collect();
        let names: HashSet<_> = partitions.iter().map(|partition| partition.name(table)).collect();
        let is_own =
            |at: &Occupant| at.is_of(table.id) && at.partition.as_ref().is_some_and(|name| names.contains(name));
        self.remove_directories(commit, &doomed, purge, &is_own)?;
        doomed.keys().for_each(|directory| commit.prune_above(table, directory));
        for name in names {
            commit.change(table, Change::DropPartition { table: table.id, name });
        }
        Ok(())
    }

    fn owned_directories<'a>(&self, table: &'a Table) -> Result<Doomed<'a>> {
        let Some(top) = table.location.as_ref().filter(|_| table.owns_data()) else { return Ok(Doomed::new()) };
        let partitions = self.stored_partitions(table, &PartitionFilter::default())?;
        let elsewhere =
            partitions.into_iter().filter_map(|partition| partition.location).filter(|at| !top.contains(at));
        Ok(elsewhere.chain([top.clone()]).map(|location| (location, table)).collect())
    }

    /// Retires each directory, except what in it is protected or is another's. The user is told of what stays.
    fn remove_directories(
        &self,
        commit: &mut Commit,
        doomed: &Doomed,
        purge: bool,
        is_own: &dyn Fn(&Occupant) -> bool,
    ) -> Result<()> {
        for (directory, table) in doomed {
            let is_nested = directory.ancestors().skip(1).any(|ancestor| doomed.contains_key(&ancestor));
            let Some(status) = self.warehouse().files.status(directory)?.filter(|_| !is_nested) else { continue };
            if let Some(reason) = commit.guard.protection(directory)? {
                self.notices().add(format!("The files in {directory} were not removed: {reason}."));
                continue;
            }
            // A link goes alone, and what it points to stays.
            let spared = if status.is_link { BTreeSet::new() } else { self.spared(commit, table, directory, is_own)? };
            commit.retire_sparing(directory, &spared, purge || table.purges())?;
        }
        Ok(())
    }

    /// What others have in a directory of `table`.
    fn spared(
        &self,
        commit: &Commit,
        table: &Table,
        directory: &Location,
        is_own: &dyn Fn(&Occupant) -> bool,
    ) -> Result<BTreeSet<Location>> {
        let (own, others): (Vec<_>, _) =
            commit.guard.occupants(directory)?.into_iter().partition(|(at, ..)| is_own(at));
        let own: HashSet<_> = own.into_iter().map(|(_, path, _)| path).chain([directory.clone()]).collect();
        let mut spared = BTreeSet::new();
        for (other, path, _) in others {
            let yields = own.contains(&path) && self.yields_to(&other, table, &path)?;
            if !yields && self.warehouse().files.exists(&path)? {
                self.notices().add(format!("The files in {path} were not removed: they are also those of {other}."));
                spared.insert(path);
            }
        }
        Ok(spared)
    }

    /// Whether `other` only looks at a directory of `table`, as an external table over a managed one's does.
    fn yields_to(&self, other: &Occupant, table: &Table, directory: &Location) -> Result<bool> {
        let Some((_, name)) = other.table.as_ref().filter(|_| !other.is_of(table.id)) else { return Ok(false) };
        if self.default_location(table)?.contains(directory) {
            return Ok(true);
        }
        let other = self.stored_table(false, &TableName::new(&other.database, name))?;
        Ok(table.directory()?.contains(directory) && other.is_some_and(|other| !other.owns_data()))
    }

    /// Empties a table, or those of its partitions that pass `partitions`. An external table needs `force`.
    pub fn truncate(&self, table: &Table, partitions: &PartitionFilter, force: bool) -> Result<()> {
        let workspace = self.start(partition_locks(table, [&partitions.prefix()[..]]))?;
        let mut table = self.current(table)?;
        table.check_writable()?;
        let top = table.directory()?.clone();
        if table.kind == TableKind::External && !table.owns_data() && !force {
            return Err(Error::invalid(format!("cannot truncate {}, because it is an external table", table.name)));
        }
        let partitions = self.stored_partitions(&table, partitions)?;
        let directories: Vec<_> = match table.is_partitioned() {
            true => partitions.iter().filter_map(|partition| partition.location.clone()).collect(),
            false => vec![top],
        };
        let mut commit = self.plan(workspace, &directories)?;
        for directory in &directories {
            commit.guard.check("truncate", directory, &|at| at.is_of(table.id) && at.location == *directory)?;
            commit.clear(directory, table.purges())?;
        }
        for mut partition in partitions {
            BasicStatistics::EMPTY.write(&mut partition.properties);
            touch(&mut partition.properties);
            partition.column_statistics.clear();
            partition.storage = partition.storage.with_loaded_files(false);
            commit.put_partition(&table, partition);
        }
        if !table.is_partitioned() {
            BasicStatistics::EMPTY.write(&mut table.properties);
            touch(&mut table.properties);
            table.column_statistics.clear();
            table.storage.has_loaded_files = false;
            commit.put_table(&table);
        }
        self.finish(commit)
    }
}

impl Commit<'_> {
    fn retire_sparing(&mut self, location: &Location, spared: &BTreeSet<Location>, purge: bool) -> Result<()> {
        if spared.contains(location) {
            return Ok(());
        }
        if !spared.iter().any(|kept| location.contains(kept)) {
            return self.retire(location, purge);
        }
        let entries = self.warehouse.files.list(location)?.unwrap_or_default();
        // What lies behind a link is not this directory's to remove.
        let is_bridge = |at: &FileStatus| at.is_link && spared.iter().any(|kept| at.location.contains(kept));
        entries.iter().filter(|at| !is_bridge(at)).try_for_each(|at| self.retire_sparing(&at.location, spared, purge))
    }

    /// Afterwards removes the directories between a partition's and its table's, if that leaves them empty.
    pub(super) fn prune_above(&mut self, table: &Table, partition: &Location) {
        let is_below_table = |at: &Location| table.location.as_ref().is_some_and(|top| top.contains(at) && top != at);
        self.prune.extend(partition.ancestors().skip(1).take_while(is_below_table));
    }
}
