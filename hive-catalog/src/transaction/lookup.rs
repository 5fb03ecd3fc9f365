//! Finding objects. Names may be in any case, and a temporary table hides a permanent one.

use itertools::Itertools;

use super::Transaction;
use crate::layout::partition_name;
use crate::{Database, Error, Function, ObjectKind, Partition, PartitionFilter, Result, Table, TableName};

impl Transaction {
    pub fn database_names(&self) -> Result<Vec<String>> {
        self.warehouse().metastore.database_names(self.version())
    }

    pub fn find_database(&self, name: &str) -> Result<Option<Database>> {
        self.warehouse().metastore.database(self.version(), &name.to_lowercase())
    }

    pub fn database(&self, name: &str) -> Result<Database> {
        self.find_database(name)?.ok_or_else(|| Error::not_found(ObjectKind::Database, name))
    }

    /// The names of the tables and views, sorted.
    pub fn table_names(&self, database: &str) -> Result<Vec<String>> {
        let database = database.to_lowercase();
        let (permanent, temporary) = (self.stored_names(false, &database)?, self.stored_names(true, &database)?);
        Ok(permanent.into_iter().merge(temporary).dedup().collect())
    }

    /// For listings: their constraints and column statistics may be left out.
    pub fn tables(&self, database: &str) -> Result<Vec<Table>> {
        let database = database.to_lowercase();
        let permanent = self.warehouse().metastore.tables(self.version(), &database)?;
        let all = self.temporary_tables(&database)?.into_iter().merge_by(permanent, |a, b| a.name <= b.name);
        Ok(all.dedup_by(|a, b| a.name == b.name).collect())
    }

    pub fn find_table(&self, name: &TableName) -> Result<Option<Table>> {
        self.stored_table(true, name)?.map_or_else(|| self.stored_table(false, name), |table| Ok(Some(table)))
    }

    pub fn table(&self, name: &TableName) -> Result<Table> {
        self.find_table(name)?.ok_or_else(|| Error::not_found(ObjectKind::Table, name))
    }

    pub(crate) fn temporary_tables(&self, database: &str) -> Result<Vec<Table>> {
        self.stored_tables(true, database)
    }

    pub(super) fn stored_tables(&self, temporary: bool, database: &str) -> Result<Vec<Table>> {
        let names = self.stored_names(temporary, database)?;
        names
            .iter()
            .filter_map(|name| self.stored_table(temporary, &TableName::new(database, name)).transpose())
            .collect()
    }

    fn stored_names(&self, temporary: bool, database: &str) -> Result<Vec<String>> {
        if temporary && self.0.session.temporary().is_none() {
            return Ok(Vec::new());
        }
        let (store, version) = self.store(temporary)?;
        store.table_names(version, database)
    }

    /// Looks among only the temporary tables, or only the permanent ones.
    pub(super) fn stored_table(&self, temporary: bool, name: &TableName) -> Result<Option<Table>> {
        if temporary && self.0.session.temporary().is_none() {
            return Ok(None);
        }
        let (store, version) = self.store(temporary)?;
        store.table(version, &TableName::new(&name.database, &name.name))
    }

    /// Sorted.
    pub fn partition_names(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<String>> {
        let (store, version) = self.store(table.temporary)?;
        store.partition_names(version, table.id, filter)
    }

    /// Sorted by name. A later write to the same table is serialized against changes to them.
    pub fn partitions(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        self.fix_snapshot()?;
        let read = (table.id, filter.clone(), self.version());
        self.0.reads.lock().partitions.push(read);
        self.stored_partitions(table, filter)
    }

    pub fn find_partition(&self, table: &Table, values: &[String]) -> Result<Option<Partition>> {
        Ok(self.partitions_named(table, &[partition_name(&table.partition_keys, values)])?.pop())
    }

    pub fn partition(&self, table: &Table, values: &[String]) -> Result<Partition> {
        self.find_partition(table, values)?.ok_or_else(|| missing_partition(table, values))
    }

    /// The partition as it was when the statement began.
    pub(super) fn first_partition(&self, table: &Table, values: &[String]) -> Result<Option<Partition>> {
        let (store, first) = self.first_store(table.temporary)?;
        Ok(store.partitions(first, table.id, &[partition_name(&table.partition_keys, values)])?.pop())
    }

    pub(crate) fn partitions_named(&self, table: &Table, names: &[String]) -> Result<Vec<Partition>> {
        let (store, version) = self.store(table.temporary)?;
        store.partitions(version, table.id, names)
    }

    /// A look-up that does not count as one of the statement's reads.
    pub(crate) fn stored_partitions(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        self.partitions_named(table, &self.partition_names(table, filter)?)
    }

    pub fn functions(&self, database: &str) -> Result<Vec<Function>> {
        self.warehouse().metastore.functions(self.version(), &database.to_lowercase())
    }

    pub fn find_function(&self, database: &str, name: &str) -> Result<Option<Function>> {
        let name = name.to_lowercase();
        Ok(self.functions(database)?.into_iter().find(|function| function.name == name))
    }
}

pub(super) fn describe_partition(table: &Table, values: &[String]) -> String {
    format!("{} of {}", partition_name(&table.partition_keys, values), table.name)
}

pub(super) fn missing_partition(table: &Table, values: &[String]) -> Error {
    Error::not_found(ObjectKind::Partition, describe_partition(table, values))
}
