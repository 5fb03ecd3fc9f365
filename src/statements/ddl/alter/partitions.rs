//! Adds, drops, renames and exchanges partitions.

use std::sync::Arc;

use hive_catalog::{Location, Partition, Table};
use hive_dialect::ast::{ColumnDef, ObjectName, PartitionSelector, PartitionSpec, Text};
use hive_serde::text::parse_array;
use itertools::Itertools;

use super::storage::is_relative;
use crate::session::StatementContext;
use crate::statements::ddl::may_be_absent;
use crate::statements::partitions;
use crate::{Error, Result};

pub(super) fn add(
    cx: &StatementContext,
    table: &Table,
    written: &[(PartitionSpec, Option<Text>)],
    if_not_exists: bool,
) -> Result<()> {
    let storage = Arc::new(table.storage.clone());
    let partition = |(spec, path): &(PartitionSpec, Option<Text>)| {
        let location = path.as_ref().map(|path| location_in(cx, table, path)).transpose()?;
        Ok(Partition { location, ..Partition::with_storage(storage.clone(), partitions::full_spec(cx, table, spec)?) })
    };
    Ok(cx.warehouse.add_partitions(table, written.iter().map(partition).collect::<Result<_>>()?, if_not_exists)?)
}

/// A relative path starts at the table's directory.
fn location_in(cx: &StatementContext, table: &Table, path: &Text) -> Result<Location> {
    let directory = table.directory().map_err(|error| Error::from(error).at(path.span))?;
    let value = if is_relative(path) { format!("{directory}/{}", path.value) } else { path.value.clone() };
    cx.location(&Text { value, span: path.span })
}

pub(super) fn drop(
    cx: &StatementContext,
    table: &Table,
    selectors: &[PartitionSelector],
    if_exists: bool,
    purge: bool,
) -> Result<()> {
    let mut dropped = Vec::new();
    for selector in selectors {
        let selected = partitions::selected(cx, table, selector)?;
        if selected.is_empty() && !may_be_absent(cx, if_exists) {
            return Err(partitions::not_found(table, selector.span));
        }
        dropped.extend(selected);
    }
    let dropped = dropped.into_iter().unique_by(|partition| partition.values.clone()).collect_vec();
    Ok(cx.warehouse.drop_partitions(table, &dropped, purge)?)
}

pub(super) fn rename(cx: &StatementContext, table: &Table, from: &PartitionSpec, to: &PartitionSpec) -> Result<()> {
    let old = partitions::single(cx, table, from)?;
    Ok(cx.warehouse.rename_partition(table, &old.values, partitions::full_spec(cx, table, to)?)?)
}

pub(super) fn exchange(cx: &StatementContext, table: &Table, spec: &PartitionSpec, source: &ObjectName) -> Result<()> {
    Ok(cx.warehouse.exchange_partitions(&cx.table(source)?, table, &partitions::spec(cx, table, spec)?)?)
}

/// The partitions keep their names, so changing the type back loses nothing.
pub(super) fn retype_key(cx: &StatementContext, table: &mut Table, key: &ColumnDef) -> Result<()> {
    let index = partitions::key_index(table, &key.name)?;
    if key.ty.is_primitive() {
        let partitions = partitions::matching(cx, table, None)?;
        let null = cx.warehouse.default_partition_name();
        let values =
            partitions.iter().map(|partition| &partition.values[index]).filter(|value| *value != null).collect_vec();
        let parsed = parse_array(values.iter().map(|value| Some(value.as_str())), &key.ty, cx.time_zone)?;
        if let Some(unfit) = (0..values.len()).find(|row| parsed.is_null(*row)) {
            cx.notices.add(format!("Partition {}={} is no {}, and now reads as NULL", key.name, values[unfit], key.ty));
        }
    }
    let field = &mut table.partition_keys[index];
    field.ty = key.ty.clone();
    field.comment = key.comment.clone().or(field.comment.take());
    Ok(())
}
