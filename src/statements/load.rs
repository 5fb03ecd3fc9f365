//! LOAD DATA.
//!
//! Files go into a table as they are, unless their rows have to be sorted out first: into partitions, into buckets,
//! or from another format. Then they are read and inserted, as in Hive, and stay where they were.

use std::sync::Arc;

use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{LogicalPlanBuilder, ident};
use hive_catalog::acid::DirectoryName;
use hive_catalog::layout::{bucket_of, is_hidden};
use hive_catalog::scan::TableScan;
use hive_catalog::{
    AcidKind, CommitExtras, Destination, Field, FileStatus, Manifest, Partition, StorageDescriptor, Table, TableKind,
    WriteMode, WriteTarget, concurrently,
};
use hive_dialect::ast::Load;
use hive_serde::HiveType;
use itertools::Itertools;

use super::write::{Write, Writes};
use super::{compact, partitions};
use crate::engine::Engine;
use crate::session::StatementContext;
use crate::{Error, Output, Result};

pub(super) async fn run(cx: &StatementContext, load: &Load) -> Result<Output> {
    let table = cx.table(&load.target.table)?;
    if matches!(table.kind, TableKind::View | TableKind::MaterializedView) {
        return Err(
            Error::invalid(format!("cannot load into {}, which is a view", table.name)).at(load.target.table.span)
        );
    }
    let partition = match &load.target.partition {
        Some(spec) => partitions::spec(cx, &table, spec)?,
        None => vec![None; table.partition_keys.len()],
    };
    let sources = find_sources(cx, load, &table).map_err(|error| error.at(load.path.span))?;
    let values: Option<Vec<_>> = partition.iter().cloned().collect();
    let mode = if load.overwrite { WriteMode::Overwrite } else { WriteMode::Append };
    let target = WriteTarget { destination: Destination::Table { table: table.clone().into(), partition }, mode };
    let fit = load.read_as.is_none() && !sources.iter().any(|at| at.is_directory) && fit_buckets(cx, &table, &sources);
    match values.filter(|_| fit) {
        Some(values) => place_files(cx, load, &table, &values, &sources, target).await,
        None => insert_rows(cx, load, &table, &sources, target).await,
    }
}

/// What the path matches, or what is in the one directory that it matches.
fn find_sources(cx: &StatementContext, load: &Load, table: &Table) -> Result<Vec<FileStatus>> {
    let (pattern, dfs) = (cx.location_if(load.local, &load.path)?, cx.warehouse.warehouse().dfs());
    let visible = |found: Vec<FileStatus>| found.into_iter().filter(|at| !is_hidden(at.location.name())).collect_vec();
    let mut sources = dfs.glob(&pattern)?;
    if sources.first().is_none_or(|first| first.location != pattern) {
        sources = visible(sources);
    }
    if let [only] = &sources[..]
        && only.is_directory
    {
        sources = visible(dfs.list(&only.location)?);
    }
    if sources.is_empty() {
        return Err(Error::invalid(format!("No files matching path {pattern}")));
    }
    for FileStatus { location, .. } in &sources {
        // A pattern, or a link in a directory, can lead where the path itself does not.
        cx.session.location(location.as_str())?;
        if is_hidden(location.name()) {
            return Err(Error::invalid(format!(
                "cannot load {location}: no table reads a name that starts with . or _"
            )));
        }
        let is_delta = |name: &str| DirectoryName::parse(name).is_some();
        let holds_events =
            location.name().starts_with("bucket_") && location.parent().is_some_and(|at| is_delta(at.name()));
        if table.acid() == Some(AcidKind::Full) && (holds_events || is_delta(location.name())) {
            return Err(Error::invalid(format!(
                "cannot load {location}, which is part of a transactional table; use EXPORT and IMPORT"
            )));
        }
    }
    Ok(sources)
}

/// Whether the files may stand for the table's buckets, which Hive allows only when told to and by their names.
fn fit_buckets(cx: &StatementContext, table: &Table, files: &[FileStatus]) -> bool {
    let Some(bucketing) = &table.storage.bucketing else { return true };
    let mut buckets = files.iter().map(|file| bucket_of(file.location.name()).filter(|at| *at < bucketing.count));
    !cx.flag("hive.strict.checks.bucketing") && buckets.clone().all_unique() && buckets.all(|bucket| bucket.is_some())
}

async fn place_files(
    cx: &StatementContext,
    load: &Load,
    table: &Table,
    values: &[String],
    files: &[FileStatus],
    target: WriteTarget,
) -> Result<Output> {
    let joined = if load.overwrite || values.is_empty() { None } else { cx.warehouse.find_partition(table, values)? };
    let storage = joined.as_ref().map_or(&table.storage, |partition| &partition.storage);
    check_format(cx, table, storage, files).map_err(|error| error.at(load.path.span))?;
    let mut manifests = Vec::new();
    for write in cx.warehouse.prepare_writes(vec![target])? {
        let (warehouse, moved) = (&cx.warehouse, !load.local);
        let stage = |file: &FileStatus| warehouse.stage_file(&write, &file.location, file.location.name(), moved);
        manifests.push(Manifest { files: concurrently(files, |_| &write.staging, stage)?, write });
    }
    let moved_files = files.iter().filter(|_| !load.local).map(|file| file.location.clone()).collect();
    let written = compact::candidates(cx, &manifests);
    cx.warehouse.commit_with(manifests, CommitExtras { moved_files, ..CommitExtras::default() })?;
    compact::run_due(cx, written).await;
    Ok(Output::none())
}

fn check_format(cx: &StatementContext, table: &Table, storage: &StorageDescriptor, files: &[FileStatus]) -> Result<()> {
    // A SerDe that we do not have is refused when the table is read.
    let format = cx.formats.bind(cx.files().spec(table, storage)?).ok().filter(|_| cx.flag("hive.fileformat.check"));
    let Some(format) = format else { return Ok(()) };
    // A pipe has no size, and can be read only once.
    files.iter().filter(|file| file.size > 0).try_for_each(|file| {
        format.check(cx.warehouse.warehouse().dfs().open(&file.location)?).map_err(|error| {
            Error::invalid(format!("the file does not match the file format of table {}: {error}", table.name))
        })
    })
}

/// Reads each source as a partition of a table whose files hold the stored columns and then the dynamic keys.
async fn insert_rows(
    cx: &StatementContext,
    load: &Load,
    table: &Table,
    sources: &[FileStatus],
    target: WriteTarget,
) -> Result<Output> {
    let given = match &target.destination {
        Destination::Table { partition, .. } => partition.clone(),
        _ => Vec::new(),
    };
    let (fixed, dynamic): (Vec<_>, Vec<_>) =
        table.partition_keys.iter().cloned().zip(given).partition(|(_, value)| value.is_some());
    let mut source = table.clone();
    source.properties.remove("transactional");
    source.storage.bucketing = None;
    source.storage.columns.extend(dynamic.into_iter().map(|(key, _)| key));
    if let Some((input_format, serde)) = &load.read_as {
        source.storage.format.input_format.clone_from(&input_format.value);
        source.storage.format.serde.clone_from(&serde.value);
    }
    // One more key, which no column can be named like, makes the source partitioned in any case.
    let keys = fixed.into_iter().chain([(Field::new("", HiveType::String), Some("source".to_owned()))]);
    let values: Vec<_>;
    (source.partition_keys, values) = keys.filter_map(|(key, value)| Some((key, value?))).unzip();
    let template = Partition::new(&source, values);
    let partitions = sources.iter().map(|at| Partition { location: Some(at.location.clone()), ..template.clone() });
    let scan = TableScan::new(cx.files(), Arc::new(source)).with_partitions(partitions.collect());
    let rows = LogicalPlanBuilder::scan("source", provider_as_source(Arc::new(scan)), None)?
        .project(table.fields().map(|field| ident(&field.name)))?;
    let writes = Writes::one(Write::new(rows.build()?, target));
    // No executor sees LOCAL files.
    if load.local { writes.run_on(cx, Engine::new(cx.state_for([])?, None)).await } else { writes.run(cx).await }
}
