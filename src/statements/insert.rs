//! INSERT into tables, partitions and directories.

use hive_catalog::{Destination, Field, PartitionFilter, Table, TableKind, WriteMode, WriteTarget};
use hive_dialect::ast::{DirectoryTarget, Insert, InsertTarget, MultiInsert, TableTarget};
use hive_dialect::resolver::ResolvedInsert;

use super::write::{Write, Writes};
use crate::session::StatementContext;
use crate::{Error, Result};

pub(super) fn single(cx: &StatementContext, insert: &Insert) -> Result<Writes> {
    let resolved = cx.resolve(|resolver| resolver.resolve_insert(insert))?;
    Ok(Writes { source: None, targets: write(cx, insert, resolved)?.into_iter().collect() })
}

pub(super) fn multiple(cx: &StatementContext, statement: &MultiInsert) -> Result<Writes> {
    let resolved = cx.resolve(|resolver| resolver.resolve_multi_insert(statement))?;
    let writes = statement.inserts.iter().zip(resolved.inserts).map(|(insert, resolved)| write(cx, insert, resolved));
    Ok(Writes {
        source: Some(resolved.source.plan),
        targets: writes.filter_map(Result::transpose).collect::<Result<_>>()?,
    })
}

/// None if IF NOT EXISTS finds the partition there.
fn write(cx: &StatementContext, insert: &Insert, resolved: ResolvedInsert) -> Result<Option<Write>> {
    match &insert.target {
        InsertTarget::Table(target) => to_table(cx, target, resolved).map_err(|error| error.at(target.table.span)),
        InsertTarget::Directory(target) => to_directory(cx, target, resolved).map(Some),
    }
}

fn to_table(cx: &StatementContext, target: &TableTarget, resolved: ResolvedInsert) -> Result<Option<Write>> {
    let ResolvedInsert { rows, static_partition: partition } = resolved;
    let table = cx.table(&target.table)?;
    if table.kind == TableKind::MaterializedView {
        return Err(Error::invalid(format!("{} is a materialized view; only REBUILD changes it", table.name)));
    }
    if target.if_not_exists && partition_exists(cx, &table, &partition)? {
        return Ok(None);
    }
    let mode = if target.overwrite { WriteMode::Overwrite } else { WriteMode::Append };
    let destination = Destination::Table { table: Box::new(table), partition };
    Ok(Some(Write::of_query(rows, WriteTarget { destination, mode })))
}

/// This counts as a read of the partition, so the statement runs again if another makes it first.
fn partition_exists(cx: &StatementContext, table: &Table, partition: &[Option<String>]) -> Result<bool> {
    Ok(table.is_partitioned() && !cx.warehouse.partitions(table, &PartitionFilter::matching(partition))?.is_empty())
}

fn to_directory(cx: &StatementContext, target: &DirectoryTarget, resolved: ResolvedInsert) -> Result<Write> {
    let columns = resolved.rows.columns.iter().enumerate();
    let fields = columns.map(|(index, column)| Field::new(format!("_col{index}"), column.ty.clone()));
    let storage = super::ddl::storage::describe(cx, &target.storage, fields.collect())?;
    let destination = Destination::Directory(cx.location_if(target.local, &target.path)?);
    let write = Write::of_query(resolved.rows, WriteTarget { destination, mode: WriteMode::Overwrite });
    Ok(Write { storage: Some(storage), is_local: target.local, ..write })
}
