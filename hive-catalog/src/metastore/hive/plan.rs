//! From a commit's changes to the calls that make them.

use std::collections::HashMap;

use hive_serde::Properties;
use hive_thrift::metastore as hms;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::HiveMetastore;
use super::calls::ENGINE;
use super::client::Release;
use super::edit::{Edit, Page, Raw, STAMP};
use crate::acid::CONVERTED_WRITE_ID;
use crate::hive_objects::*;
use crate::layout::partition_values;
use crate::metastore::Change;
use crate::{
    BasicStatistics, ColumnStatisticsMap, Constraint, ConstraintKind, Database, Error, Field, Location, Partition,
    Result, Table, TableId, TableKind, TableName,
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Plan {
    pub stamp: String,
    pub edits: Vec<Edit>,
}

/// All that a commit does to one table.
#[derive(Default)]
pub(super) struct TableChanges<'a> {
    pub put: Option<&'a Table>,
    pub is_dropped: bool,
    /// By name. `None` drops one.
    pub partitions: IndexMap<&'a String, Option<&'a Partition>>,
    lowest_write_id: Option<i64>,
}

pub(super) fn by_table(changes: &[Change]) -> IndexMap<TableId, TableChanges<'_>> {
    let mut tables: IndexMap<_, TableChanges> = IndexMap::new();
    for change in changes {
        match change {
            Change::PutTable(table) => tables.entry(table.id).or_default().put = Some(table),
            Change::DropTable(table) => tables.entry(*table).or_default().is_dropped = true,
            Change::PutPartition { table, name, partition } => {
                tables.entry(*table).or_default().partitions.insert(name, Some(partition));
            }
            Change::DropPartition { table, name } => {
                tables.entry(*table).or_default().partitions.insert(name, None);
            }
            Change::RaiseWriteId { table, id } => {
                let lowest = &mut tables.entry(*table).or_default().lowest_write_id;
                *lowest = Some(*id).max(*lowest);
            }
            _ => {}
        }
    }
    tables
}

pub(super) struct Planner<'a> {
    store: &'a HiveMetastore,
    moves_files: bool,
    /// Then a foreign key may name a table that is created after its own.
    has_many_tables: bool,
    pub plan: Plan,
    /// What cannot be taken back, or needs all the rest.
    last: Vec<Edit>,
    /// For each table that changes, the directory that is to hold the intent.
    pub homes: Vec<Location>,
}

impl<'a> Planner<'a> {
    pub fn run(store: &'a HiveMetastore, changes: &[Change], moves_files: bool) -> Result<Self> {
        let plan = Plan { stamp: uuid::Uuid::new_v4().simple().to_string(), edits: Vec::new() };
        let tables = by_table(changes);
        let has_many_tables = tables.len() > 1;
        let mut planner = Self { store, moves_files, has_many_tables, plan, last: Vec::new(), homes: Vec::new() };
        let mut last = Vec::new();
        for change in changes {
            match change {
                Change::PutDatabase(database) => planner.put_database(database)?,
                Change::PutFunction(new) => planner.plan.edits.push(Edit::CreateFunction(Raw(write_function(new)))),
                Change::DropFunction { database, name } => {
                    last.push(Edit::DropFunction { database: database.clone(), name: name.clone() });
                }
                Change::DropDatabase(name) => last.push(Edit::DropDatabase(name.clone())),
                Change::CommitTransaction(id) => last.push(Edit::CommitTransaction(*id)),
                Change::RecordCompaction(_) => {
                    return Err(Error::invalid("Hive's metastore records only its own compactions"));
                }
                _ => {}
            }
        }
        tables.into_iter().try_for_each(|(id, changes)| planner.change_table(id, changes))?;
        let goes_with_its_database = |edit: &Edit| {
            let Edit::DropTable { name, .. } = edit else { return false };
            last.iter().any(|edit| matches!(edit, Edit::DropDatabase(database) if *database == name.database))
        };
        planner.plan.edits.extend(planner.last.drain(..).filter(|edit| !goes_with_its_database(edit)));
        planner.plan.edits.extend(last);
        Ok(planner)
    }

    fn put_database(&mut self, new: &Database) -> Result<()> {
        self.plan.edits.push(match self.store.client.database(&new.name)? {
            None => Edit::CreateDatabase(Raw(write_database(new))),
            Some(mut raw) => {
                let seen = self.store.catalog.databases.latest(&new.name).map_or(read_database(&raw).map(Some), Ok)?;
                update_database(&mut raw, &seen.ok_or_else(|| Error::Conflict(format!("database {}", new.name)))?, new);
                Edit::AlterDatabase(Raw(raw))
            }
        });
        Ok(())
    }

    fn change_table(&mut self, id: TableId, changes: TableChanges) -> Result<()> {
        let seen = match self.store.known(id) {
            Some(known) => self.store.recall_table(self.store.clock.now(), &known.name)?.map(|seen| seen.value),
            None => None,
        };
        let seen = seen.filter(|seen| seen.id == id);
        let Some(table) = changes.put.or(seen.as_ref()) else { return Err(Error::Conflict("a table".to_owned())) };
        // Hive makes a table transactional only if it knows every file in its directory.
        let converts = seen.as_ref().is_some_and(|seen| seen.acid() != table.acid());
        let directory = seen.as_ref().unwrap_or(table).location.clone();
        self.homes.extend(if converts { directory.and_then(|at| at.parent()) } else { directory });
        if changes.is_dropped {
            self.last.push(Edit::DropTable { name: table.name.clone(), create_time: table.create_time as i32 });
            return Ok(());
        }
        if let Some(new) = changes.put {
            self.check_is_storable(new)?;
            seen.as_ref().map_or(Ok(()), |seen| self.alter_table(seen, new))?;
            if seen.is_none() {
                self.create_table(new);
            }
        }
        self.change_partitions(seen.as_ref(), table, changes.partitions)?;
        // The metastore itself takes care of a table that it converts.
        let lowest_write_id = changes.lowest_write_id.filter(|id| !(converts && *id == CONVERTED_WRITE_ID));
        self.plan.edits.extend(lowest_write_id.map(|id| Edit::RaiseWriteId(table.name.clone(), id)));
        Ok(())
    }

    fn check_is_storable(&self, table: &Table) -> Result<()> {
        let is_key =
            |at: &Constraint| matches!(at.kind, ConstraintKind::PrimaryKey | ConstraintKind::ForeignKey { .. });
        if self.store.client.release == Release::Two && !table.constraints.iter().all(is_key) {
            return Err(Error::invalid("the metastore of Hive 2 keeps no constraints but primary and foreign keys"));
        }
        if table.kind == TableKind::MaterializedView
            && self.store.catalog.tables.latest(&table.name).flatten().is_none()
        {
            return Err(Error::Unsupported("creating or renaming a materialized view in Hive's metastore".to_owned()));
        }
        table.acid().map_or(Ok(()), |_| self.store.client.check_has_write_ids(&table.name))
    }

    /// Hive 4 believes a transactional table's statistics only with its writer's snapshot, which we do not give.
    fn stamp(&self, table: &Table, parameters: &mut Properties) {
        parameters.insert(STAMP.to_owned(), self.plan.stamp.clone());
        if table.acid().is_some() {
            parameters.remove(BasicStatistics::ACCURATE);
        }
    }

    fn create_table(&mut self, table: &Table) {
        let mut raw = write_table(table);
        self.stamp(table, &mut raw.parameters);
        let waits = |constraint: &&Constraint| {
            self.has_many_tables && matches!(constraint.kind, ConstraintKind::ForeignKey { .. })
        };
        let (later, first): (Vec<_>, Vec<_>) = table.constraints.iter().partition(waits);
        self.last.extend(later.into_iter().map(|constraint| constraint_edit(true, table, constraint)));
        let request = hms::CreateTable::new(raw, write_constraints(&table.name, first));
        self.plan.edits.push(Edit::CreateTable(Raw(request).into()));
        self.set_statistics(&table.name, None, &table.storage.columns, &table.column_statistics);
    }

    fn alter_table(&mut self, seen: &Table, new: &Table) -> Result<()> {
        let old =
            self.store.client.table(&seen.name)?.ok_or_else(|| Error::Conflict(format!("table {}", seen.name)))?;
        let mut raw = old.clone();
        update_table(&mut raw, seen, new);
        self.stamp(new, &mut raw.parameters);

        // Statistics that were accurate still are, unless the files are others.
        let sizes = |table: &Table| BasicStatistics { raw_bytes: None, ..BasicStatistics::read(&table.properties) };
        let renews = sizes(seen) == sizes(new);
        let still_marked = BasicStatistics::analyzed_columns(&raw.parameters);
        let mut statistics = new.column_statistics.clone();
        statistics
            .retain(|name, of| seen.column_statistics.get(name) != Some(of) || renews && !still_marked.contains(name));

        let displaces = self.displaces_constraints(&seen.storage.columns, &new.storage.columns);
        let stays = |constraint: &Constraint| {
            !displaces && seen.constraints.contains(constraint) && new.constraints.contains(constraint)
        };
        let edits = |is_added, table: &Table| {
            let changed = table.constraints.iter().filter(|constraint| !stays(constraint));
            changed.map(|constraint| constraint_edit(is_added, table, constraint)).collect_vec()
        };
        self.plan.edits.extend(edits(false, seen));
        self.plan.edits.push(Edit::AlterTable { old: Raw(old).into(), new: Raw(raw).into() });
        self.plan.edits.extend(edits(true, new));
        self.set_statistics(&new.name, None, &new.storage.columns, &statistics);
        Ok(())
    }

    /// The metastore knows a constraint's column by its position, in a list that Hive 2 and 3 discard at any change.
    fn displaces_constraints(&self, old: &[Field], new: &[Field]) -> bool {
        old != new && (self.store.client.release < Release::Four || !new.starts_with(old))
    }

    fn set_statistics(
        &mut self,
        table: &TableName,
        partition: Option<&String>,
        fields: &[Field],
        of: &ColumnStatisticsMap,
    ) {
        // Hive answers some queries from them, so they come only from ANALYZE, and not from what a write estimates.
        if self.moves_files {
            return;
        }
        let (TableName { database, name }, columns) = (table.clone(), write_statistics(fields, of));
        let subject = hms::StatisticsSubject {
            is_table: partition.is_none(),
            database,
            table: name,
            partition: partition.cloned(),
        };
        let edit = (!columns.is_empty()).then(|| hms::Statistics { subject, columns, engine: ENGINE.to_owned() });
        self.plan.edits.extend(edit.map(|edit| Edit::SetStatistics(Raw(edit))));
    }

    fn change_partitions(
        &mut self,
        seen: Option<&Table>,
        table: &Table,
        partitions: IndexMap<&String, Option<&Partition>>,
    ) -> Result<()> {
        let dropped = partitions.iter().filter(|(_, new)| new.is_none()).map(|(name, _)| (*name).clone()).collect_vec();
        let put = partitions.into_iter().filter_map(|(name, new)| Some((name, new?))).collect_vec();
        // Dropping a partition makes the metastore forget which of its directories were aborted.
        if table.acid().is_some()
            && self.moves_files
            && !(put.is_empty()
                || dropped.is_empty()
                || self.store.client.present_writes(&table.name)?.invalid.is_empty())
        {
            let name = &table.name;
            return Err(Error::invalid(format!("{name} has open or aborted writes; rename its partitions in Hive")));
        }
        put.chunks(self.store.client.page).try_for_each(|page| self.put_partitions(seen, table, page))?;
        if !dropped.is_empty() {
            self.last.push(Edit::DropPartitions(Page { table: table.name.clone(), names: dropped }));
        }
        Ok(())
    }

    fn put_partitions(&mut self, seen: Option<&Table>, table: &Table, page: &[(&String, &Partition)]) -> Result<()> {
        let names = page.iter().map(|(name, _)| (*name).clone()).collect_vec();
        let existing = seen.map_or(Ok(Vec::new()), |seen| self.store.client.partitions(&seen.name, &names))?;
        let mut existing: HashMap<_, _> = existing.into_iter().map(|raw| (raw.values.clone(), raw)).collect();
        let (mut added, mut altered) = (Vec::new(), Vec::new());
        for (name, (_, new)) in names.into_iter().zip(page) {
            let remembered = self.store.catalog.partitions.latest(&(table.id, name.clone()));
            let conflict = || Error::Conflict(format!("partition {name} of {}", table.name));
            let Some(mut old) = existing.remove(&partition_values(&name)) else {
                if remembered.flatten().is_some() {
                    return Err(conflict());
                }
                let mut raw = write_partition(&table.name, new);
                self.stamp(table, &mut raw.parameters);
                added.push((name, raw));
                continue;
            };
            (old.database, old.table) = (table.name.database.clone(), table.name.name.clone());
            let seen = match remembered {
                Some(remembered) => remembered.map(|seen| seen.value),
                None => read_partitions(&table.name, vec![old.clone()])?.pop(),
            };
            let mut raw = old.clone();
            update_partition(&mut raw, &seen.ok_or_else(conflict)?, new);
            self.stamp(table, &mut raw.parameters);
            altered.push((name, old, raw));
        }
        let page_of = |names| Page { table: table.name.clone(), names };
        if !added.is_empty() {
            let (names, raws) = added.into_iter().unzip();
            self.plan.edits.push(Edit::AddPartitions(page_of(names), Raw(raws)));
        }
        if !altered.is_empty() {
            let (names, old, new) = altered.into_iter().multiunzip();
            self.plan.edits.push(Edit::AlterPartitions { page: page_of(names), old: Raw(old), new: Raw(new) });
        }
        for (name, new) in page {
            self.set_statistics(&table.name, Some(name), &new.storage.columns, &new.column_statistics);
        }
        Ok(())
    }
}

fn constraint_edit(is_added: bool, table: &Table, constraint: &Constraint) -> Edit {
    let rows = Raw(write_constraints(&table.name, [constraint]));
    Edit::Constraint { is_added, table: table.name.clone(), name: constraint.name.clone(), rows }
}
