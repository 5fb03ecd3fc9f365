//! ADD, REPLACE, CHANGE and UPDATE COLUMNS.

use hive_catalog::{Field, Partition, StorageDescriptor, Table};
use hive_dialect::ast::{ColumnChange, ColumnPosition, PartitionSpec};
use hive_serde::HiveType;

use super::{edit_storage, evolves_schema, save_partitions};
use crate::session::StatementContext;
use crate::statements::ddl::{columns, constraints, storage};
use crate::statements::partitions;
use crate::{Error, Result};

const TYPE_CHECK: &str = "hive.metastore.disallow.incompatible.col.type.changes";

/// Returns the partitions that change with the table.
pub(super) fn of_table(
    cx: &StatementContext,
    table: &mut Table,
    change: &ColumnChange,
    cascade: bool,
) -> Result<Vec<Partition>> {
    let old = table.clone();
    apply(cx, &old, &mut table.storage, change)?;
    check_types(cx, &old.storage.columns, &table.storage.columns)?;
    let drops_columns = table.storage.columns.len() < old.storage.columns.len();
    if drops_columns && !cascade && old.is_partitioned() && old.storage.format.is_parquet() && evolves_schema(cx, &old)
    {
        return Err(Error::invalid("dropping columns of a partitioned Parquet table needs CASCADE"));
    }
    table.column_statistics.retain(|name, _| is_unchanged(name, &old.storage.columns, &table.storage.columns));
    if let ColumnChange::Change { old, new, constraints: added, .. } = change {
        constraints::rename_column(table, &old.name, &new.name.name)?;
        constraints::add(cx, table, added)?;
    }
    constraints::follow_columns(cx, table)?;

    let mut partitions = if cascade { partitions::matching(cx, table, None)? } else { Vec::new() };
    edit_partitions(&mut partitions, |storage| {
        rename_keys(storage, change);
        storage.columns = table.storage.columns.clone();
        Ok(())
    })?;
    Ok(partitions)
}

pub(super) fn of_partitions(
    cx: &StatementContext,
    table: &Table,
    spec: &PartitionSpec,
    change: &ColumnChange,
) -> Result<()> {
    if let ColumnChange::Change { constraints, .. } = change
        && let Some(constraint) = constraints.first()
    {
        return Err(Error::invalid("a constraint belongs to the table, not to a partition").at(constraint.span));
    }
    let mut partitions = partitions::existing(cx, table, spec)?;
    edit_partitions(&mut partitions, |storage| {
        apply(cx, table, storage, change)?;
        columns::check(&Table { storage: storage.clone(), ..table.clone() })
    })?;
    save_partitions(cx, table, partitions)
}

/// Edits the partitions' columns, and forgets what that makes untrue.
fn edit_partitions(partitions: &mut [Partition], edit: impl FnMut(&mut StorageDescriptor) -> Result<()>) -> Result<()> {
    let before: Vec<_> = partitions.iter().map(|partition| partition.storage.clone()).collect();
    edit_storage(partitions, edit)?;
    for (partition, old) in partitions.iter_mut().zip(before) {
        partition.column_statistics.retain(|name, _| is_unchanged(name, &old.columns, &partition.storage.columns));
    }
    Ok(())
}

fn apply(cx: &StatementContext, table: &Table, storage: &mut StorageDescriptor, change: &ColumnChange) -> Result<()> {
    let has_schema = |key: &str| table.properties.contains_key(key) || storage.serde_properties.contains_key(key);
    if storage.format.is_avro()
        && *change != ColumnChange::Update
        && ["avro.schema.literal", "avro.schema.url"].into_iter().any(has_schema)
    {
        return Err(Error::invalid(
            "the columns come from the Avro schema; change avro.schema.literal or avro.schema.url",
        ));
    }
    let is_positional = storage.format.is_orc() && evolves_schema(cx, table);
    match change {
        ColumnChange::Add(added) => storage.columns.extend(columns::fields(added)?),
        ColumnChange::Replace(columns) if is_positional && columns.len() < storage.columns.len() => {
            return Err(Error::invalid(
                "columns of an ORC table cannot be dropped, since its files are read by position",
            ));
        }
        ColumnChange::Replace(columns) => storage.columns = columns::fields(columns)?,
        ColumnChange::Change { position: Some(_), .. } if is_positional => {
            return Err(Error::invalid(
                "columns of an ORC table cannot be reordered, since its files are read by position",
            ));
        }
        ColumnChange::Change { old, new, position, .. } => {
            if table.partition_keys.iter().any(|key| key.name == old.name) {
                return Err(
                    Error::invalid("a partition key can change only its type, with PARTITION COLUMN").at(old.span)
                );
            }
            let place = columns::position(&storage.columns, old)?;
            let comment = storage.columns.remove(place).comment;
            let place = match position {
                None => place,
                Some(ColumnPosition::First) => 0,
                Some(ColumnPosition::After(other)) => columns::position(&storage.columns, other)? + 1,
            };
            storage.columns.insert(place, Field { comment: new.comment.clone().or(comment), ..columns::field(new)? });
        }
        ColumnChange::Update => {}
    }
    rename_keys(storage, change);
    storage.columns = storage::serde_columns(cx, table, storage)?;
    let columns = storage.columns.clone();
    match key_names(storage).find(|name| !columns.iter().any(|column| column.name == **name)) {
        Some(name) => {
            Err(Error::invalid(format!("column '{name}' is needed for CLUSTERED BY, SORTED BY or SKEWED BY")))
        }
        None => Ok(()),
    }
}

/// The mentions of columns in the bucketing and the skew.
fn key_names(storage: &mut StorageDescriptor) -> impl Iterator<Item = &mut String> {
    let bucketed = storage.bucketing.iter_mut().flat_map(|bucketing| {
        bucketing.columns.iter_mut().chain(bucketing.sorted_by.iter_mut().map(|sort| &mut sort.name))
    });
    bucketed.chain(storage.skew.iter_mut().flat_map(|skew| &mut skew.columns))
}

fn rename_keys(storage: &mut StorageDescriptor, change: &ColumnChange) {
    if let ColumnChange::Change { old, new, .. } = change {
        key_names(storage).filter(|name| **name == old.name).for_each(|name| name.clone_from(&new.name.name));
    }
}

fn is_unchanged(name: &str, old: &[Field], new: &[Field]) -> bool {
    place_and_type(name, old) == place_and_type(name, new)
}

fn place_and_type(name: &str, columns: &[Field]) -> Option<(usize, HiveType)> {
    columns.iter().position(|column| column.name == name).map(|place| (place, columns[place].ty.clone()))
}

/// Files are read by position, so each position's type may only widen.
fn check_types(cx: &StatementContext, old: &[Field], new: &[Field]) -> Result<()> {
    let is_checked = cx.call.flag(TYPE_CHECK, true) && cx.call.flag(TYPE_CHECK.trim_start_matches("hive."), true);
    match old.iter().zip(new).find(|(old, new)| is_checked && !widens(&old.ty, &new.ty)) {
        Some((old, new)) => Err(Error::invalid(format!(
            "column '{}' of type {} would read the values of '{}', whose type {} is incompatible; to allow this, SET {TYPE_CHECK}=false",
            new.name, new.ty, old.name, old.ty
        ))),
        None => Ok(()),
    }
}

/// The metastore's rule, which looks no further than a type's name.
fn widens(from: &HiveType, to: &HiveType) -> bool {
    use HiveType as T;
    let rank = |ty: &T| {
        let order = [T::TinyInt, T::SmallInt, T::Int, T::BigInt, T::Decimal(0, 0), T::Float, T::Double];
        order.iter().position(|other| std::mem::discriminant(other) == std::mem::discriminant(ty))
    };
    let is_time = |ty: &T| matches!(ty, T::Date | T::Timestamp | T::TimestampLocalTz);
    std::mem::discriminant(from) == std::mem::discriminant(to)
        || (to.is_text() && (from.is_text() || from.is_numeric() || is_time(from)))
        || rank(from).zip(rank(to)).is_some_and(|(from, to)| from < to)
        || matches!(
            (from, to),
            (T::Void, _) | (T::Timestamp, T::TimestampLocalTz) | (T::TimestampLocalTz, T::Timestamp)
        )
}
