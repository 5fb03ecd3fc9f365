//! ALTER TABLE and ALTER VIEW. No form rewrites a file: a change that would misread the files is refused.

mod columns;
mod partitions;
mod statistics;
mod storage;

use std::collections::HashMap;
use std::sync::Arc;

use hive_catalog::{Partition, StorageDescriptor, Table};
use hive_dialect::ast::{AlterTable, Ident, ObjectKind, Property, TableChange, Text};

use super::{constraints, database, kind_of, view, wrong_kind};
use crate::session::StatementContext;
use crate::statements::partitions as lookup;
use crate::{Error, Result};

pub(super) fn run(cx: &StatementContext, alter: &AlterTable) -> Result<()> {
    let table = cx.table(&alter.name)?;
    check_kind(&table, alter).and_then(|()| apply(cx, &table, &alter.change)).map_err(|error| error.at(alter.name.span))
}

/// ALTER MATERIALIZED VIEW has no forms for names and properties, so ALTER TABLE's serve.
fn check_kind(table: &Table, alter: &AlterTable) -> Result<()> {
    use TableChange as C;
    let keeps_rows =
        matches!(alter.change, C::Rename(_) | C::SetProperties(_) | C::UnsetProperties { .. } | C::SetOwner(_));
    match kind_of(table) {
        ObjectKind::MaterializedView if keeps_rows => Ok(()),
        kind if kind == alter.kind => Ok(()),
        _ => Err(Error::invalid(wrong_kind(table, "ALTER"))),
    }
}

fn apply(cx: &StatementContext, old: &Table, change: &TableChange) -> Result<()> {
    let mut table = old.clone();
    let mut changed = Vec::new();
    match change {
        TableChange::AddPartitions { partitions, if_not_exists } => {
            return partitions::add(cx, old, partitions, *if_not_exists);
        }
        TableChange::DropPartitions { selectors, if_exists, purge } => {
            return partitions::drop(cx, old, selectors, *if_exists, *purge);
        }
        TableChange::RenamePartition { from, to } => return partitions::rename(cx, old, from, to),
        TableChange::ExchangePartitions { partition, source } => {
            return partitions::exchange(cx, old, partition, source);
        }
        TableChange::SetStatistics { partition, column, values } => {
            return statistics::set(cx, old, partition.as_ref(), column.as_ref(), values);
        }
        TableChange::Touch(Some(spec)) => return save_partitions(cx, old, vec![lookup::single(cx, old, spec)?]),
        TableChange::Columns { partition: Some(spec), change, .. } => {
            return columns::of_partitions(cx, old, spec, change);
        }
        TableChange::Storage { partition: Some(spec), change } => return storage::of_partitions(cx, old, spec, change),

        TableChange::Touch(None) => {}
        TableChange::Columns { partition: None, change, cascade } => {
            changed = columns::of_table(cx, &mut table, change, *cascade)?
        }
        TableChange::Storage { partition: None, change } => storage::of_table(cx, &mut table, change)?,
        TableChange::Rename(name) => table.name = cx.table_name(name),
        TableChange::SetProperties(properties) => set_properties(cx, &mut table, properties)?,
        TableChange::UnsetProperties { keys, if_exists } => unset_properties(&mut table, keys, *if_exists)?,
        TableChange::SetOwner(principal) => table.owner = database::owner(principal)?,
        TableChange::SetSkew(skew) => {
            table.storage.skew =
                skew.as_ref().map(|skew| super::storage::skew(skew, &old.storage.columns)).transpose()?;
        }
        TableChange::NotStoredAsDirectories => {
            let skew =
                table.storage.skew.as_mut().ok_or_else(|| Error::invalid(format!("{} is not skewed", old.name)))?;
            skew.stored_as_directories = false;
        }
        TableChange::AddConstraint(constraint) => constraints::add(cx, &mut table, std::slice::from_ref(constraint))?,
        TableChange::DropConstraint(name) => drop_constraint(&mut table, name)?,
        TableChange::RetypePartitionColumn(key) => partitions::retype_key(cx, &mut table, key)?,
        TableChange::SetQuery(query) => {
            let keys: Vec<_> = old.partition_keys.iter().map(|key| Ident::new(&key.name, query.span)).collect();
            view::set_query(cx, &mut table, query, &[], &keys)?;
        }
        TableChange::SetRewrite(enabled) => table.view.iter_mut().for_each(|text| text.rewrite_enabled = *enabled),
    }
    super::columns::check(&table)?;
    stamp(cx, &mut table.properties);
    Ok(cx.warehouse.alter_table(old, table, changed)?)
}

/// Records who made a change, and when.
fn stamp(cx: &StatementContext, properties: &mut hive_serde::Properties) {
    properties.insert("last_modified_by".to_owned(), cx.call.user.clone());
    properties.insert("last_modified_time".to_owned(), chrono::Utc::now().timestamp().to_string());
}

fn save_partitions(cx: &StatementContext, table: &Table, mut partitions: Vec<Partition>) -> Result<()> {
    partitions.iter_mut().for_each(|partition| stamp(cx, &mut partition.properties));
    Ok(cx.warehouse.alter_partitions(table, partitions)?)
}

/// Edits the partitions' descriptors, once for each that they share.
fn edit_storage(
    partitions: &mut [Partition],
    mut edit: impl FnMut(&mut StorageDescriptor) -> Result<()>,
) -> Result<()> {
    let mut edited: HashMap<Arc<StorageDescriptor>, Arc<StorageDescriptor>> = HashMap::new();
    for partition in partitions {
        if !edited.contains_key(&partition.storage) {
            let mut storage = StorageDescriptor::clone(&partition.storage);
            edit(&mut storage)?;
            edited.insert(partition.storage.clone(), Arc::new(storage));
        }
        partition.storage = edited[&partition.storage].clone();
    }
    Ok(())
}

fn set_properties(cx: &StatementContext, table: &mut Table, properties: &[Property]) -> Result<()> {
    table.properties.extend(super::storage::permitted(cx, properties.iter().cloned())?);
    // A schema is checked now, but only UPDATE COLUMNS stores its columns.
    if properties.iter().any(|(key, _)| key.starts_with("avro.schema.")) {
        super::storage::serde_columns(cx, table, &table.storage)?;
    }
    Ok(())
}

fn unset_properties(table: &mut Table, keys: &[Text], if_exists: bool) -> Result<()> {
    for key in keys {
        if table.properties.remove(&key.value).is_none() && !if_exists {
            return Err(
                hive_dialect::Error::unknown("table property", &key.value, table.properties.keys(), key.span).into()
            );
        }
    }
    Ok(())
}

fn drop_constraint(table: &mut Table, name: &Ident) -> Result<()> {
    let names = || table.constraints.iter().map(|constraint| &constraint.name);
    let position = names().position(|known| *known == name.name);
    let position =
        position.ok_or_else(|| hive_dialect::Error::unknown("constraint", &name.name, names(), name.span))?;
    table.constraints.remove(position);
    Ok(())
}

/// Whether Hive holds a format to the changes that its reader can follow.
fn evolves_schema(cx: &StatementContext, table: &Table) -> bool {
    table.acid().is_some() || cx.call.flag("hive.exec.schema.evolution", true)
}
