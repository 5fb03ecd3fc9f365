//! ALTER TABLE ... CONCATENATE: rewrites the files of a table or partition as few.

use std::sync::Arc;

use hive_catalog::acid::CompactionKind;
use hive_catalog::scan::TableScan;
use hive_catalog::statistics::data_files;
use hive_catalog::write::{FileCount, compact, table_write};
use hive_catalog::{
    Destination, Field, Manifest, Partition, StagedWrite, StorageDescriptor, Table, WriteMode, WriteTarget,
};
use hive_dialect::ast::TablePartition;
use hive_serde::format::{Container, StorageFormat};
use hive_serde::{HiveType, Properties};

use super::analyze::units;
use crate::engine::Engine;
use crate::session::StatementContext;
use crate::{Error, Output, Result};

const ALLOWS_EXTERNAL: &str = "hive.concatenate.external.table";

pub(super) async fn run(cx: &StatementContext, target: &TablePartition) -> Result<Output> {
    let table = cx.table(&target.table)?;
    table.directory().map_err(|error| Error::from(error).at(target.table.span))?;
    if !table.owns_data() && !cx.flag(ALLOWS_EXTERNAL) {
        let message = format!(
            "{} is external, so others may need its files as they are; set {ALLOWS_EXTERNAL}=true to merge them",
            table.name
        );
        return Err(Error::invalid(message).at(target.table.span));
    }
    let engine = cx.engine([]).await?;
    let mut crowded = Vec::new();
    for unit in units(cx, &table, target.partition.as_ref())? {
        if table.acid().is_some() {
            if let Some(compaction) = cx.warehouse.prepare_compaction(&table, values(&unit), CompactionKind::Major)? {
                let files = compact(&cx.files(), &engine.state, &|plan| engine.place(plan), &compaction).await?;
                cx.warehouse.commit_compaction(compaction, files)?;
            }
        } else if data_files(&cx.warehouse, &table, unit.as_ref())?.len() > 1 {
            crowded.push(unit);
        }
    }
    if crowded.is_empty() {
        return Ok(Output::none());
    }
    let mut manifests = Vec::new();
    let staged = cx.warehouse.prepare_writes(crowded.iter().map(|unit| overwrite(&table, unit)).collect())?;
    let earlier = cx.notices.take();
    for (unit, write) in crowded.into_iter().zip(staged) {
        manifests.push(rewrite(cx, &engine, &table, unit, write).await?);
    }
    let misfits = cx.notices.take();
    earlier.into_iter().for_each(|notice| cx.notices.add(notice));
    if let Some(notice) = misfits.first() {
        return Err(Error::invalid(format!("merging the files of {} would lose what they hold: {notice}", table.name)));
    }
    cx.warehouse.commit(manifests)?;
    Ok(Output::none())
}

fn values(unit: &Option<Partition>) -> &[String] {
    unit.as_ref().map_or(&[], |partition| &partition.values)
}

fn overwrite(table: &Table, unit: &Option<Partition>) -> WriteTarget {
    let partition = values(unit).iter().cloned().map(Some).collect();
    WriteTarget {
        destination: Destination::Table { table: Box::new(table.clone()), partition },
        mode: WriteMode::Overwrite,
    }
}

async fn rewrite(
    cx: &StatementContext,
    engine: &Engine,
    table: &Table,
    mut unit: Option<Partition>,
    write: StagedWrite,
) -> Result<Manifest> {
    let context = cx.files();
    let is_like_table = unit.as_ref().is_none_or(|partition| {
        StorageDescriptor { has_loaded_files: table.storage.has_loaded_files, ..partition.storage.as_ref().clone() }
            == table.storage
    });
    let seen = match as_lines(table).filter(|_| is_like_table) {
        Some(lines) => {
            unit.iter_mut().for_each(|partition| partition.storage = Arc::new(lines.storage.clone()));
            lines
        }
        None => context.as_queried(table)?,
    };
    let as_seen = StagedWrite { target: overwrite(&seen, &unit), ..write.clone() };
    let scan =
        TableScan::new(context.clone(), Arc::new(seen)).with_partitions(unit.into_iter().collect()).in_file_order();
    let plan = table_write(&context, &as_seen, scan.plan(&engine.state, None, &[], None)?, FileCount::Sized)?;
    Ok(Manifest { write, files: engine.stage(plan).await? })
}

/// The table as one of whole lines, if each of its rows is a line. Copying those keeps what the columns do not show,
/// such as further fields and values that fit no type.
fn as_lines(table: &Table) -> Option<Table> {
    let StorageDescriptor { format, bucketing, serde_properties, .. } = &table.storage;
    if format.container() != Some(Container::Text) || format.serde.ends_with("OpenCSVSerde") || bucketing.is_some() {
        return None;
    }
    let is_about_lines = |key: &str| key.starts_with("skip.") || key == "serialization.encoding";
    let given = serde_properties.iter().chain(&table.properties).filter(|(key, _)| is_about_lines(key));
    let mut properties: Properties = given.map(|(key, value)| (key.clone(), value.clone())).collect();
    properties.insert("field.delim".to_owned(), "\n".to_owned());
    let columns = vec![Field::new("line", HiveType::String)];
    let storage = StorageDescriptor { columns, format: StorageFormat::text(), ..StorageDescriptor::default() };
    Some(Table { storage, properties, ..table.clone() })
}
