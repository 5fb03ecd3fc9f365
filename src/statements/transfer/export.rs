//! EXPORT TABLE: a copy of one snapshot, which appears whole or not at all.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use hive_catalog::layout::is_hidden;
use hive_catalog::scan::TableScan;
use hive_catalog::write::{FileCount, table_write};
use hive_catalog::{
    AcidKind, DataFile, Destination, FileName, Location, Manifest, Partition, StagedFile, StagedWrite, Table,
    WriteMode, WriteTarget, concurrently,
};
use hive_dialect::ast::Export;

use super::{DATA_DIRECTORY, METADATA_FILE, metadata};
use crate::session::StatementContext;
use crate::statements::compact::partitions_of;
use crate::{Error, Output, Result};

pub(in crate::statements) async fn export(cx: &StatementContext, export: &Export) -> Result<Output> {
    let destination = cx.location(&export.path)?;
    check_destination(cx, &destination).map_err(|error| error.at(export.path.span))?;
    let target = WriteTarget { destination: Destination::Directory(destination), mode: WriteMode::Overwrite };
    let mut manifests = Vec::new();
    for write in cx.warehouse.prepare_writes(vec![target])? {
        manifests.push(Manifest { files: stage(cx, export, &write.staging).await?, write });
    }
    cx.warehouse.commit(manifests)?;
    Ok(Output::none())
}

/// An export replaces an earlier export, and nothing else.
fn check_destination(cx: &StatementContext, directory: &Location) -> Result<()> {
    let dfs = cx.warehouse.warehouse().dfs();
    if dfs.status(directory)?.is_none_or(|status| !status.is_directory) {
        return Ok(());
    }
    let entries = dfs.list(directory)?;
    let names = || entries.iter().map(|entry| entry.location.name());
    let is_exported = |name: &str| name == DATA_DIRECTORY || name.contains('=');
    let has_export = names().any(|name| name == METADATA_FILE);
    match names().all(|name| is_hidden(name) || (has_export && is_exported(name))) {
        true => Ok(()),
        false => Err(Error::invalid(format!("cannot export to {directory}, which is not empty"))),
    }
}

/// Builds the export in `staging`, and gives its top entries.
async fn stage(cx: &StatementContext, export: &Export, staging: &Location) -> Result<Vec<StagedFile>> {
    let table = cx.table(&export.source.table)?;
    table.check_readable()?;
    let (dfs, partitions) = (cx.warehouse.warehouse().dfs(), partitions_of(cx, &table, &export.source)?);
    let whole = (!table.is_partitioned()).then_some(None);
    for partition in partitions.iter().map(Some).chain(whole) {
        let directory = staging.join(&partition.map_or(DATA_DIRECTORY.to_owned(), |partition| partition.name(&table)));
        dfs.mkdir(&directory)?;
        match table.acid() {
            Some(AcidKind::Full) => write_rows(cx, &table, partition, &directory).await?,
            _ => copy_files(cx, &table, partition, &directory)?,
        }
    }
    let metadata = metadata::encode(&table, &partitions).map_err(Error::internal)?;
    dfs.create(&staging.join(METADATA_FILE))?.finish_with(&metadata)?;
    let staged = dfs.list(staging)?.into_iter().map(|entry| {
        let name = FileName::Kept(entry.location.name().to_owned());
        StagedFile {
            location: entry.location,
            partition: Vec::new(),
            name,
            rows: None,
            raw_bytes: None,
            column_statistics: Default::default(),
        }
    });
    Ok(staged.collect())
}

fn copy_files(cx: &StatementContext, table: &Table, partition: Option<&Partition>, to: &Location) -> Result<()> {
    let from = partition.and_then(|partition| partition.location.as_ref()).unwrap_or(table.directory()?);
    let files: Vec<DataFile> = match table.acid() {
        Some(_) => cx.warehouse.acid_state(table, from)?.unwrap_or_default().files().cloned().collect(),
        None => cx.warehouse.files(from)?.unwrap_or_default(),
    };
    let transaction = &cx.warehouse;
    let copy = |file: &DataFile| {
        let path = file.location.relative_to(from).filter(|path| !path.is_empty()).unwrap_or(file.location.name());
        let bytes = transaction.open(file)?;
        transaction.warehouse().dfs().create(&to.join(path))?.finish_as_copy_of(bytes.as_ref())
    };
    Ok(concurrently(&files, |_| to, copy).map(drop)?)
}

/// The events of a full ACID table mean nothing elsewhere, so its rows are written as plain ORC.
async fn write_rows(cx: &StatementContext, table: &Table, partition: Option<&Partition>, to: &Location) -> Result<()> {
    let scan =
        TableScan::new(cx.files(), Arc::new(table.clone())).with_partitions(partition.into_iter().cloned().collect());
    let (engine, dfs) = (cx.engine([]).await?, cx.warehouse.warehouse().dfs());
    let mut plain = table.clone();
    plain.properties.remove("transactional");
    let target = WriteTarget { destination: Destination::NewTable(plain.into()), mode: WriteMode::Overwrite };
    // Apart from the export, since a task that failed leaves its files behind.
    let write = StagedWrite { target, staging: to.join(".written"), write_id: None };
    dfs.mkdir(&write.staging)?;
    let writers = table_write(&cx.files(), &write, scan.scan(&engine.state, None, &[], None).await?, FileCount::Sized)?;
    for file in engine.stage(writers).await? {
        dfs.rename(&file.location, &to.join(&file.name.to_string()))?;
    }
    // On an object store, a directory goes with its last file.
    Ok(dfs.status(&write.staging)?.map_or(Ok(()), |left| dfs.remove(&left.location))?)
}
