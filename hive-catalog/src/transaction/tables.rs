//! Creating, altering and renaming tables and views.

use std::collections::HashSet;
use std::sync::Arc;

use hive_serde::Properties;

use super::Transaction;
use super::databases::check_name;
use crate::acid::{self, DirectoryName};
use crate::commit::Commit;
use crate::layout::{bucket_of, copy_name, directory_name};
use crate::locks::Lock;
use crate::metastore::Change;
use crate::model::{now, touch};
use crate::{
    AcidKind, BasicStatistics, Error, LAST_DDL_TIME, Location, ObjectKind, Partition, PartitionFilter, Result,
    StorageDescriptor, Table, TableId, TableKind, TableName,
};

const EXTERNAL: &str = "EXTERNAL";

impl Transaction {
    pub fn create_table(&self, table: Table) -> Result<()> {
        let workspace = self.start(name_lock(&table).into_iter().collect())?;
        let mut table = self.complete_new_table(table)?;
        let mut commit = self.plan(workspace, table.location.as_slice())?;
        if let Some(directory) = table.location.clone() {
            commit.make_directory(&directory)?;
            if !table.is_partitioned() {
                self.adopt(&mut commit, &table, &directory)?;
                self.count_files(&directory, &mut table.properties)?;
            }
        }
        commit.change(&table, Change::PutTable(table.clone().into()));
        self.finish(commit)
    }

    /// Checks a table that is about to be created, and fills in what its statement left open.
    pub(super) fn complete_new_table(&self, mut table: Table) -> Result<Table> {
        table.name = TableName::new(&table.name.database, &table.name.name);
        self.check_name_is_free(&table)?;
        table.id = TableId(rand::random_range(1..i64::MAX));
        table.create_time = now();
        self.fill_owner(&mut table.owner);
        table.properties.entry(LAST_DDL_TIME.to_owned()).or_insert_with(|| now().to_string());
        settle_kind(&mut table, TableKind::Managed);
        acid::properties::apply_defaults(&mut table, self.settings());
        acid::properties::settle(&mut table, None)?;
        if table.kind == TableKind::View {
            return Ok(Table { location: None, ..table });
        }
        table.properties.entry("bucketing_version".to_owned()).or_insert_with(|| "2".to_owned());
        if table.location.is_none() {
            table.location = Some(self.default_location(&table)?);
        }
        Ok(table)
    }

    fn check_name_is_free(&self, table: &Table) -> Result<()> {
        check_name(ObjectKind::Table, &table.name.name)?;
        self.database(&table.name.database)?;
        match self.stored_table(table.temporary, &table.name)? {
            Some(_) => Err(Error::already_exists(ObjectKind::Table, &table.name)),
            None => Ok(()),
        }
    }

    /// Where a table goes if it is given no location.
    pub(super) fn default_location(&self, table: &Table) -> Result<Location> {
        if table.temporary {
            return Ok(self.0.session.temporary_or_new()?.folder.join(&format!("table_{}", table.id.0)));
        }
        let database = self.database(&table.name.database)?;
        let managed = database.managed_location.filter(|_| table.kind != TableKind::External);
        let parent = managed.or(database.location).unwrap_or_else(|| self.warehouse().root().clone());
        Ok(parent.join(&directory_name(&table.name.name)))
    }

    /// Gives a new table or partition the statistics that one look at its directory yields, unless it has some.
    pub(super) fn count_files(&self, directory: &Location, properties: &mut Properties) -> Result<()> {
        let entries = self.warehouse().files.list_visible(directory)?;
        if BasicStatistics::read(properties) != BasicStatistics::default() || entries.iter().any(|at| at.is_directory) {
            return Ok(());
        }
        let (files, bytes) = (Some(entries.len() as u64), Some(entries.iter().map(|entry| entry.size).sum()));
        let counted = BasicStatistics { files, bytes, ..BasicStatistics::default() };
        if entries.is_empty() { BasicStatistics::EMPTY } else { counted }.write(properties);
        Ok(())
    }

    /// Takes over the base and delta directories that a transactional table finds in a directory new to it.
    pub(super) fn adopt(&self, commit: &mut Commit, table: &Table, directory: &Location) -> Result<()> {
        if table.acid().is_none() {
            return Ok(());
        }
        let entries = self.warehouse().files.list(directory)?.unwrap_or_default();
        let names = entries.iter().filter_map(|entry| DirectoryName::parse(entry.location.name()));
        if let Some(id) = names.map(|name| name.max_write_id).max() {
            commit.change(table, Change::RaiseWriteId { table: table.id, id });
            self.notices().add(format!(
                "{} adopts the base and delta directories that it found, and takes them all as committed. Without the \
                 metastore that wrote them, an aborted write cannot be told from a committed one.",
                table.name
            ));
        }
        Ok(())
    }

    /// Replaces a table or view, and with it the given partitions. A new name renames it.
    pub fn alter_table(&self, old: &Table, mut new: Table, partitions: Vec<Partition>) -> Result<()> {
        new.name = TableName::new(&new.name.database, &new.name.name);
        (new.id, new.temporary, new.create_time) = (old.id, old.temporary, old.create_time);
        let workspace = self.start([Lock::alter(old)].into_iter().chain(name_lock(&new)).collect())?;
        let current = self.current(old)?;
        self.settle_alteration(old, &current, &mut new)?;
        let destination = self.renamed_location(&current, &new)?;
        let converts = new.acid().is_some() && new.acid() != current.acid();
        let mut affected = match destination.is_some() || converts {
            true => self.stored_partitions(&current, &PartitionFilter::default())?,
            false => Vec::new(),
        };
        let data: Vec<_> = match new.is_partitioned() {
            true => affected.iter().filter_map(|partition| partition.location.clone()).collect(),
            false => new.location.iter().cloned().collect(),
        };
        let touched: Vec<_> = match destination.is_some() || converts {
            true => data.iter().chain(&current.location).chain(&destination).cloned().collect(),
            false => Vec::new(),
        };
        let mut commit = self.plan(workspace, &touched)?;
        if !partitions.is_empty() {
            self.require_reads_unchanged(&mut commit, &current);
        }
        if converts {
            self.convert(&mut commit, &new, &affected, &data)?;
        } else if new.location != current.location && !new.is_partitioned() {
            self.adopt(&mut commit, &new, new.directory()?)?;
        }
        if let (Some(from), Some(to)) = (&current.location, &destination) {
            self.move_directory(&mut commit, &current, from, to)?;
            new.location = destination.clone();
            affected.retain(|partition| partition.location.as_ref().is_some_and(|location| from.contains(location)));
            for mut partition in affected {
                partition.location = partition.location.and_then(|location| location.rebased(from, to));
                commit.put_partition(&new, partition);
            }
        }
        self.replace_partitions(&mut commit, &new, partitions)?;
        commit.change(&new, Change::PutTable(new.clone().into()));
        self.finish(commit)
    }

    /// Checks the change from `old`, and keeps what writers have done to the table since that was read.
    fn settle_alteration(&self, old: &Table, current: &Table, new: &mut Table) -> Result<()> {
        if new.name != old.name {
            self.check_name_is_free(new)?;
        }
        if BasicStatistics::read(&new.properties) == BasicStatistics::read(&old.properties) {
            let is_statistic = |key: &String| BasicStatistics::KEYS.contains(&key.as_str());
            new.properties.retain(|key, _| !is_statistic(key));
            let moved = new.location != old.location;
            new.properties
                .extend(current.properties.clone().into_iter().filter(|(key, _)| is_statistic(key) && !moved));
        }
        let stays_valid = |name: &String| {
            let type_in =
                |table: &Table| table.fields().find(|field| field.name == *name).map(|field| field.ty.clone());
            type_in(new) == type_in(old)
        };
        new.column_statistics =
            new.column_statistics.clone().into_iter().filter(|(name, _)| stays_valid(name)).collect();
        let version = |table: &Table| table.properties.get("bucketing_version").cloned();
        let is_rebucketed = layout_changes(&current.storage, &new.storage) || version(current) != version(new);
        let has_data = BasicStatistics::read(&current.properties).files != Some(0) && !new.is_partitioned();
        new.storage.has_loaded_files = current.storage.has_loaded_files || (is_rebucketed && has_data);
        touch(&mut new.properties);
        settle_kind(new, old.kind);
        acid::properties::settle(new, current.acid())
    }

    /// Where a rename takes the files. Only a table that owns them, and has them in the default place, moves them.
    fn renamed_location(&self, old: &Table, new: &Table) -> Result<Option<Location>> {
        let moves = new.name != old.name
            && !old.temporary
            && matches!(old.kind, TableKind::Managed | TableKind::MaterializedView)
            && new.location == old.location
            && old.location == Some(self.default_location(old)?);
        moves.then(|| self.default_location(new)).transpose()
    }

    /// Moves the directory of `table`, or of one of its partitions, to a name that is not in use.
    pub(super) fn move_directory(
        &self,
        commit: &mut Commit,
        table: &Table,
        from: &Location,
        to: &Location,
    ) -> Result<()> {
        if from == to {
            return Ok(());
        }
        let is_whole = table.location.as_ref() == Some(from);
        commit
            .guard
            .check("move", from, &|occupant| occupant.is_of(table.id) && (is_whole || occupant.location == *from))?;
        if self.warehouse().files.exists(to)? {
            return Err(Error::invalid(format!("cannot move {from} to {to}, which already exists")));
        }
        match self.warehouse().files.exists(from)? {
            true => to.parent().map_or(Ok(()), |parent| commit.make_directory(&parent)).and(commit.rename(from, to)),
            false => commit.make_directory(to),
        }
    }

    /// Makes the existing files of a table those of a transactional one.
    fn convert(&self, commit: &mut Commit, table: &Table, partitions: &[Partition], data: &[Location]) -> Result<()> {
        data.iter().try_for_each(|directory| self.adopt(commit, table, directory))?;
        if table.acid() != Some(AcidKind::Full) {
            return Ok(());
        }
        if let Some(other) = partitions.iter().find(|partition| !partition.storage.format.is_orc()) {
            let name = other.name(table);
            return Err(Error::invalid(format!("{} cannot be transactional: partition {name} is not ORC", table.name)));
        }
        commit.change(table, Change::RaiseWriteId { table: table.id, id: acid::CONVERTED_WRITE_ID });
        data.iter().try_for_each(|directory| self.name_originals(commit, directory))
    }

    /// Hive numbers the rows of plain files by the files' names, so those that LOAD DATA kept get one of Hive's.
    fn name_originals(&self, commit: &mut Commit, directory: &Location) -> Result<()> {
        let mut entries = self.warehouse().entries_on_disk(directory)?;
        let mut taken: HashSet<_> = entries.iter().map(|entry| entry.file.location.clone()).collect();
        entries.retain(|entry| !entry.is_directory && bucket_of(entry.file.location.name()).is_none());
        let mut copies = 0u32..;
        for location in entries.into_iter().map(|entry| entry.file.location) {
            let parent = location.parent().unwrap_or_else(|| directory.clone());
            let mut names = copies.by_ref().map(|copy| parent.join(&copy_name("000000_0", copy)));
            names
                .find(|name: &Location| taken.insert(name.clone()))
                .map_or(Ok(()), |name| commit.rename(&location, &name))?;
        }
        Ok(())
    }
}

impl Commit<'_> {
    pub(super) fn put_partition(&mut self, table: &Table, partition: Partition) {
        self.change(table, Change::PutPartition { table: table.id, name: partition.name(table), partition });
    }
}

/// Whether files that fit `old` may not be bucketed and sorted as `new` says.
pub(super) fn layout_changes(old: &StorageDescriptor, new: &StorageDescriptor) -> bool {
    let types = |storage: &StorageDescriptor| -> Vec<_> {
        let keys =
            storage.bucketing.iter().flat_map(|by| by.columns.iter().chain(by.sorted_by.iter().map(|by| &by.name)));
        let column = |key: &String| storage.columns.iter().enumerate().find(|(_, column)| column.name == *key);
        keys.map(|key| column(key).map(|(position, column)| (position, column.ty.clone()))).collect()
    };
    new.bucketing.is_some() && (old.bucketing != new.bucketing || types(old) != types(new))
}

pub(super) fn with_loaded_files(storage: &Arc<StorageDescriptor>, has_loaded_files: bool) -> Arc<StorageDescriptor> {
    match storage.has_loaded_files == has_loaded_files {
        true => storage.clone(),
        false => Arc::new(StorageDescriptor { has_loaded_files, ..storage.as_ref().clone() }),
    }
}

pub(super) fn name_lock(table: &Table) -> Option<Lock> {
    (!table.temporary).then(|| Lock::name(&TableName::new(&table.name.database, &table.name.name)))
}

/// Makes the kind and the property `EXTERNAL` agree. Hive ignores the key in lower case, and then drops the data.
fn settle_kind(table: &mut Table, was: TableKind) {
    let properties = &mut table.properties;
    match table.kind {
        TableKind::View | TableKind::MaterializedView => return,
        TableKind::External if was != TableKind::External => drop(properties.insert(EXTERNAL.into(), "TRUE".into())),
        TableKind::Managed if was == TableKind::External => drop(properties.insert(EXTERNAL.into(), "FALSE".into())),
        _ => {}
    }
    let value = properties.iter().find(|(key, _)| key.eq_ignore_ascii_case(EXTERNAL)).map(|(_, value)| value);
    let is_external = value.is_some_and(|value| value.eq_ignore_ascii_case("true"));
    table.kind = if is_external { TableKind::External } else { TableKind::Managed };
}
