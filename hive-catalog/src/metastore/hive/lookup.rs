//! Databases, tables and partitions, as a statement first saw them at each of its versions.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use hive_serde::Properties;
use hive_thrift::metastore as hms;
use itertools::Itertools;
use parking_lot::Mutex;

use super::HiveMetastore;
use super::calls::{capabilities, name_of};
use super::client::Release;
use super::edit::STAMP;
use super::memory::Memory;
use crate::hive_objects::{
    read_constraints, read_database, read_location, read_partitions, read_statistics, read_table, write_table,
};
use crate::layout::partition_values;
use crate::metastore::{Occupant, Version};
use crate::{
    BasicStatistics, Constraint, DEFAULT_DATABASE, Database, Error, Location, Partition, PartitionFilter, Result,
    Table, TableId, TableKind, TableName,
};

/// An object, and the last of our commits that changed it.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Stamped<T> {
    pub value: T,
    stamp: Option<String>,
}

/// What a [`TableId`] stands for.
#[derive(Debug, Clone)]
pub(super) struct Identity {
    pub name: TableName,
    pub keys: usize,
    pub location: Option<Location>,
}

#[derive(Debug, Default)]
pub(super) struct Catalog {
    pub databases: Memory<String, Option<Database>>,
    pub tables: Memory<TableName, Option<Stamped<Table>>>,
    /// They take up to six calls, and are fetched once.
    pub constraints: Memory<TableName, Vec<Constraint>>,
    names: Memory<(TableId, PartitionFilter), Vec<String>>,
    pub partitions: Memory<(TableId, String), Option<Stamped<Partition>>>,
    pub identities: Mutex<HashMap<TableId, Identity>>,
    /// The tables that were created or renamed from here, which keep the ids that they were given.
    pub adopted: Mutex<HashMap<TableName, TableId>>,
    /// By location, and then by description.
    pub occupants: Mutex<BTreeMap<(Location, String), Occupant>>,
}

impl HiveMetastore {
    /// `None` for a table that is yet to be created.
    pub(super) fn known(&self, table: TableId) -> Option<Identity> {
        self.catalog.identities.lock().get(&table).cloned()
    }

    pub(super) fn identity(&self, table: TableId) -> Result<Identity> {
        self.known(table)
            .ok_or_else(|| Error::Metastore("a table was used that the statement had not looked up".to_owned()))
    }

    /// Tells of a table that may not exist yet.
    pub fn introduce(&self, table: &Table) {
        let Table { name, partition_keys, location, .. } = table;
        let identity = Identity { name: name.clone(), keys: partition_keys.len(), location: location.clone() };
        self.catalog.identities.lock().insert(table.id, identity);
    }

    fn note(&self, at: &Option<Location>, database: &str, table: Option<(TableId, &str)>, partition: Option<&String>) {
        let Some(location) = at.clone() else { return };
        let (table, partition) = (table.map(|(id, name)| (id, name.to_owned())), partition.cloned());
        let occupant = Occupant { location: location.clone(), database: database.to_owned(), table, partition };
        self.catalog.occupants.lock().insert((location, occupant.to_string()), occupant);
    }

    pub(super) fn recall_database(&self, at: Version, name: &str) -> Result<Option<Database>> {
        self.catalog.databases.recall(&self.clock, at, name.to_owned(), || {
            let Some(raw) = self.client.database(name)? else { return Ok(None) };
            let database = read_database(&raw)?;
            [&database.location, &database.managed_location].iter().for_each(|at| self.note(at, name, None, None));
            Ok(Some(database))
        })
    }

    fn identified(&self, raw: &hms::Table) -> Result<Stamped<Table>> {
        let mut table = read_table(raw)?;
        let mut hasher = DefaultHasher::new();
        (&table.name, raw.create_time, raw.id).hash(&mut hasher);
        let adopted = self.catalog.adopted.lock().get(&table.name).copied();
        table.id = adopted.unwrap_or(TableId((hasher.finish() >> 1).cast_signed()));
        self.introduce(&table);
        self.note(&table.location, &table.name.database, Some((table.id, &table.name.name)), None);
        Ok(Stamped { stamp: table.properties.remove(STAMP), value: table })
    }

    pub(super) fn recall_table(&self, at: Version, name: &TableName) -> Result<Option<Stamped<Table>>> {
        self.catalog.tables.recall(&self.clock, at, name.clone(), || {
            let Some(raw) = self.client.table(name)? else { return Ok(None) };
            let mut table = self.identified(&raw)?;
            if table.value.kind != TableKind::View {
                let fetch = || Ok(read_constraints(self.client.constraints(name)?));
                table.value.constraints = self.catalog.constraints.recall(&self.clock, 0, name.clone(), fetch)?;
            }
            let columns = BasicStatistics::analyzed_columns(&raw.parameters);
            if !columns.is_empty() && !table.value.is_partitioned() {
                table.value.column_statistics = read_statistics(self.client.table_statistics(name, columns)?);
            }
            Ok(Some(table))
        })
    }

    /// Without constraints and column statistics. A table with a type that we do not know is still listed.
    pub(super) fn list_tables(&self, database: &str) -> Result<Vec<Table>> {
        let raws = self.client.tables(database, &self.client.table_names(database)?)?;
        let read = |mut raw: hms::Table| {
            let whole = self.identified(&raw);
            raw.storage.columns.clear();
            Ok(whole.or_else(|_| self.identified(&raw))?.value)
        };
        raws.into_iter().sorted_by_cached_key(name_of).map(read).collect()
    }

    pub(super) fn recall_names(&self, at: Version, table: TableId, filter: &PartitionFilter) -> Result<Vec<String>> {
        let Some(Identity { name, keys: keys @ 1.., .. }) = self.known(table) else { return Ok(Vec::new()) };
        let fetch = || Ok(self.client.partition_names(&name, keys, filter)?);
        self.catalog.names.recall(&self.clock, at, (table, filter.clone()), fetch)
    }

    pub(super) fn recall_partitions(
        &self,
        at: Version,
        id: TableId,
        names: &[String],
    ) -> Result<Vec<Stamped<Partition>>> {
        let Some(Identity { name: table, .. }) = self.known(id) else { return Ok(Vec::new()) };
        let keys = names.iter().map(|name| (id, name.clone())).collect_vec();
        let found = self.catalog.partitions.recall_all(&self.clock, at, &keys, |keys| {
            keys.chunks(self.client.page).map(|page| self.fetch_partitions(id, &table, page)).flatten_ok().collect()
        })?;
        Ok(found.into_iter().flatten().collect())
    }

    fn fetch_partitions(
        &self,
        id: TableId,
        table: &TableName,
        page: &[(TableId, String)],
    ) -> Result<Vec<Option<Stamped<Partition>>>> {
        let names = page.iter().map(|(_, name)| name.clone()).collect_vec();
        let found = read_partitions(table, self.client.partitions(table, &names)?)?;
        let by_values: HashMap<_, _> = found.iter().map(|partition| (&partition.values, partition)).collect();
        let named = |name: &String| {
            let mut partition = (*by_values.get(&partition_values(name))?).clone();
            self.note(&partition.location, &table.database, Some((id, &table.name)), Some(name));
            Some(Stamped { stamp: partition.properties.remove(STAMP), value: partition })
        };
        Ok(names.iter().map(named).collect())
    }

    /// They are many and large, and so are fetched only for those who show them.
    pub fn add_column_statistics(&self, table: &Table, partitions: &mut [Partition]) -> Result<()> {
        for page in partitions.chunks_mut(self.client.page) {
            let analyzed = |properties: &Properties| BasicStatistics::analyzed_columns(properties);
            let columns = page.iter().flat_map(|partition| analyzed(&partition.properties)).unique().collect_vec();
            if columns.is_empty() {
                continue;
            }
            let names = page.iter().map(|partition| partition.name(table)).collect();
            let mut found = self.client.partition_statistics(&table.name, columns, names)?;
            for partition in page {
                partition.column_statistics = read_statistics(found.remove(&partition.name(table)).unwrap_or_default());
            }
        }
        Ok(())
    }

    /// Where Hive 4 wants a new table, if it has a rule: it may keep managed and external tables apart.
    pub fn prescribed_location(&self, table: &Table) -> Result<Option<Location>> {
        if self.client.release < Release::Four {
            return Ok(None);
        }
        let table = write_table(&Table { location: None, ..table.clone() });
        let request = hms::CreateTable { table, capabilities: capabilities(), ..Default::default() };
        read_location(&self.client.ask::<hms::Table>("translate_table_dryrun", &(request,))?.storage.location)
    }

    /// Hive's metastore cannot be searched by location. These are found among what the statement has looked up, and
    /// what the directory is named after.
    pub(super) fn known_occupants(&self, directory: &Location) -> Result<Vec<Occupant>> {
        let now = self.clock.now();
        let database_at = |at: &Location| at.name().strip_suffix(".db").unwrap_or(DEFAULT_DATABASE).to_lowercase();
        self.recall_database(now, &database_at(directory))?;
        if let Some(parent) = directory.parent().filter(|_| !directory.name().contains(['=', '.'])) {
            self.recall_table(now, &TableName::new(&database_at(&parent), directory.name()))?;
        }
        let tables = self.noted_below(directory).into_iter().filter(|at| at.partition.is_none());
        for (id, _) in tables.filter_map(|at| at.table) {
            self.recall_partitions(now, id, &self.recall_names(now, id, &PartitionFilter::default())?)?;
        }
        Ok(self.noted_below(directory))
    }

    fn noted_below(&self, directory: &Location) -> Vec<Occupant> {
        let noted = self.catalog.occupants.lock();
        let after = noted.range((directory.clone(), String::new())..).map(|(_, occupant)| occupant);
        let near = after.take_while(|occupant| occupant.location.as_str().starts_with(directory.as_str()));
        near.filter(|occupant| directory.contains(&occupant.location)).cloned().collect()
    }
}
