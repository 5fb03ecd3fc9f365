//! Changes of format, SerDe, location and buckets.

use hive_catalog::{Location, StorageDescriptor, Table};
use hive_dialect::ast::{PartitionSpec, StorageChange, Text};

use super::{edit_storage, evolves_schema, save_partitions};
use crate::session::StatementContext;
use crate::statements::ddl::storage;
use crate::statements::partitions;
use crate::{Error, Result};

/// The partitions keep their own descriptors, which say how their files were written.
pub(super) fn of_table(cx: &StatementContext, table: &mut Table, change: &StorageChange) -> Result<()> {
    let old = table.clone();
    apply(cx, &old, &mut table.storage, change)?;
    if let StorageChange::Location(path) = change {
        table.location = Some(new_location(cx, path)?);
        table.column_statistics.clear();
    }
    Ok(())
}

pub(super) fn of_partitions(
    cx: &StatementContext,
    table: &Table,
    spec: &PartitionSpec,
    change: &StorageChange,
) -> Result<()> {
    let mut partitions = match change {
        StorageChange::Location(path) => {
            let mut partition = partitions::single(cx, table, spec)?;
            partition.location = Some(new_location(cx, path)?);
            vec![partition]
        }
        _ => partitions::existing(cx, table, spec)?,
    };
    edit_storage(&mut partitions, |storage| apply(cx, table, storage, change))?;
    save_partitions(cx, table, partitions)
}

fn apply(cx: &StatementContext, table: &Table, storage: &mut StorageDescriptor, change: &StorageChange) -> Result<()> {
    let was = storage.format.clone();
    if matches!(change, StorageChange::FileFormat(_) | StorageChange::SerDe { .. }) {
        // The next SerDe starts from the columns of this one.
        storage.columns =
            storage::with_current_columns(cx, Table { storage: storage.clone(), ..table.clone() }).storage.columns;
    }
    let not_bucketed =
        || Error::invalid(format!("{} is not bucketed; use CLUSTERED BY (...) INTO n BUCKETS", table.name));
    match change {
        StorageChange::FileFormat(format) => storage.format = storage::format_of(cx, format)?,
        StorageChange::SerDe { class, properties } => {
            storage.format.serde = class.value.clone();
            storage.serde_properties.extend(storage::permitted(cx, properties.iter().cloned())?);
        }
        StorageChange::SetSerDeProperties(properties) => {
            storage.serde_properties.extend(storage::permitted(cx, properties.iter().cloned())?)
        }
        StorageChange::UnsetSerDeProperties(keys) => {
            keys.iter().for_each(|key| _ = storage.serde_properties.remove(&key.value))
        }
        StorageChange::Buckets(buckets) => storage.bucketing = Some(storage::bucketing(buckets, &storage.columns)?),
        StorageChange::BucketCount(count) => storage.bucketing.as_mut().ok_or_else(not_bucketed)?.count = *count,
        StorageChange::NotClustered => storage.bucketing = None,
        StorageChange::NotSorted => storage.bucketing.iter_mut().for_each(|bucketing| bucketing.sorted_by.clear()),
        StorageChange::Location(_) => return Ok(()),
    }
    let is_orc = |format: &hive_serde::format::StorageFormat| format.is_orc() && format.serde.ends_with("OrcSerde");
    if is_orc(&was) && !is_orc(&storage.format) && evolves_schema(cx, table) {
        return Err(Error::invalid(format!("{} is stored as ORC, and cannot change its format or SerDe", table.name)));
    }
    Ok(())
}

pub(super) fn is_relative(path: &Text) -> bool {
    !path.value.starts_with('/') && !path.value.contains(":/")
}

fn new_location(cx: &StatementContext, path: &Text) -> Result<Location> {
    if is_relative(path) {
        return Err(Error::invalid("SET LOCATION takes an absolute path or a URI").at(path.span));
    }
    cx.location(path)
}
