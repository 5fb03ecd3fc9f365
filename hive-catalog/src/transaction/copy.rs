//! Copying a whole catalog from one backend to another. No file is touched.

use super::Transaction;
use crate::locks::Lock;
use crate::metastore::Change;
use crate::{Error, ObjectKind, PartitionFilter, Result, Table, TableId};

/// How many objects of each kind were copied.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CopiedCatalog {
    pub databases: usize,
    pub tables: usize,
    pub partitions: usize,
    pub functions: usize,
}

impl Transaction {
    /// Adds all that `source` sees. Databases that are here already are kept; any other name in use is refused.
    pub fn copy_catalog(&self, source: &Self) -> Result<CopiedCatalog> {
        if let Some(open) = source.transactions()?.iter().find(|transaction| !transaction.aborted) {
            return Err(Error::invalid(format!("transaction {} is open: stop the catalog's writers first", open.id)));
        }
        let databases = source.database_names()?;
        let workspace = self.start(databases.iter().map(|name| Lock::database(name)).collect())?;
        let mut commit = self.plan(workspace, &[])?;
        for name in &databases {
            if self.find_database(name)?.is_none() {
                commit.changes.push(Change::PutDatabase(source.database(name)?));
            }
            for function in source.functions(name)? {
                if self.find_function(name, &function.name)?.is_some() {
                    return Err(Error::already_exists(ObjectKind::Function, format!("{name}.{}", function.name)));
                }
                commit.changes.push(Change::PutFunction(function));
            }
            for table in source.stored_tables(false, name)? {
                if self.stored_table(false, &table.name)?.is_some() {
                    return Err(Error::already_exists(ObjectKind::Table, &table.name));
                }
                commit.changes.extend(source.changes_that_make(&table)?);
            }
        }
        let mut copied = CopiedCatalog { databases: databases.len(), ..CopiedCatalog::default() };
        for change in &commit.changes {
            copied.tables += usize::from(matches!(change, Change::PutTable(_)));
            copied.partitions += usize::from(matches!(change, Change::PutPartition { .. }));
            copied.functions += usize::from(matches!(change, Change::PutFunction(_)));
        }
        self.finish(commit).map(|()| copied)
    }

    fn changes_that_make(&self, table: &Table) -> Result<Vec<Change>> {
        let id = TableId(rand::random_range(1..i64::MAX));
        let mut changes = vec![Change::PutTable(Table { id, ..table.clone() }.into())];
        if table.is_partitioned() {
            let partitions = self.stored_partitions(table, &PartitionFilter::default())?.into_iter();
            changes.extend(partitions.map(|partition| Change::PutPartition {
                table: id,
                name: partition.name(table),
                partition,
            }));
        }
        if table.acid().is_some() {
            let valid = self.hive().map(|hive| hive.valid_writes(self.version(), table)).transpose()?;
            // Our own catalogs take every directory as committed.
            if valid.is_some_and(|valid| !valid.invalid.is_empty()) {
                let name = &table.name;
                return Err(Error::invalid(format!("{name} has aborted writes: run a major compaction in Hive first")));
            }
            changes
                .push(Change::RaiseWriteId { table: id, id: self.warehouse().metastore.settled_write_id(table.id)? });
        }
        Ok(changes)
    }
}
