//! IMPORT, into a new table or into an existing one that has none of the data yet.

use hive_catalog::{
    BasicStatistics, CommitExtras, Destination, Field, Location, Manifest, Partition, PartitionFilter, StagedFile,
    StagedWrite, Table, TableKind, TableName, WriteMode, WriteTarget,
};
use hive_dialect::ast::Import;
use hive_serde::avro::SCHEMA_URL;
use itertools::Itertools;

use super::{DATA_DIRECTORY, METADATA_FILE, metadata};
use crate::session::StatementContext;
use crate::statements::partitions;
use crate::{Error, Output, Result};

pub(in crate::statements) fn import(cx: &StatementContext, import: &Import) -> Result<Output> {
    let source = cx.location(&import.path)?;
    let (mut table, mut partitions) = read_metadata(cx, &source).map_err(|error| error.at(import.path.span))?;
    table.name =
        import.target.as_ref().map_or(TableName::new(&cx.database, &table.name.name), |at| cx.table_name(&at.table));
    table.location = import.location.as_ref().map(|location| cx.location(location)).transpose()?;
    BasicStatistics::default().write(&mut table.properties);
    if import.external {
        table.kind = TableKind::External;
        table.properties.retain(|key, _| !key.starts_with("transactional") && key != "external.table.purge");
    }
    if let Some(spec) = import.target.as_ref().and_then(|target| target.partition.as_ref()) {
        let filter = PartitionFilter::matching(&partitions::spec(cx, &table, spec)?);
        partitions.retain(|partition| filter.accepts(&partition.values));
        if partitions.is_empty() {
            return Err(Error::invalid("the export has no such partition").at(spec.span));
        }
    }
    let existing = cx.warehouse.find_table(&table.name)?;
    existing.as_ref().map_or(Ok(()), |existing| check_fit(existing, &table, import.external))?;
    // An external table that is given no location reads the export where it is.
    let in_place = import.external && table.location.is_none();
    let base = if in_place { Some(&source) } else { table.location.as_ref() };
    let same_hash = existing.as_ref().is_none_or(|existing| existing.hashes_like(&table));
    for partition in &mut partitions {
        partition.location = base.map(|base| base.join(&partition.name(&table)));
        BasicStatistics::default().write(&mut partition.properties);
        std::sync::Arc::make_mut(&mut partition.storage).has_loaded_files = !same_hash;
    }
    // Hive's exports from before version 3 do not say how their buckets were hashed.
    table.properties.entry("bucketing_version".to_owned()).or_insert_with(|| "1".to_owned());
    if in_place && !table.is_partitioned() {
        cx.warehouse.create_table(Table { location: Some(source.join(DATA_DIRECTORY)), ..table })?;
    } else {
        write(cx, existing, table, partitions, (!in_place).then_some(&source))?;
    }
    Ok(Output::none())
}

fn read_metadata(cx: &StatementContext, source: &Location) -> Result<(Table, Vec<Partition>)> {
    let (dfs, location) = (cx.warehouse.warehouse().dfs(), source.join(METADATA_FILE));
    if dfs.status(&location)?.is_none() {
        return Err(Error::invalid(format!("{source} is not an export: it has no {METADATA_FILE} file")));
    }
    let file = dfs.open(&location)?;
    let decoded = metadata::decode(&file.read(0..file.size())?);
    let (table, partitions) = decoded
        .map_err(|reason| Error::invalid(format!("{location} does not describe an exported table: {reason}")))?;
    // Reading the table will open these, so the session must be allowed to.
    let of_partitions = partitions.iter().flat_map(|at| [&at.properties, &at.storage.serde_properties]);
    let properties = of_partitions.chain([&table.properties, &table.storage.serde_properties]);
    for url in properties.filter_map(|properties| properties.get(SCHEMA_URL)).filter(|url| *url != "none") {
        cx.session.location(url)?;
    }
    Ok((table, partitions))
}

fn check_fit(existing: &Table, exported: &Table, external: bool) -> Result<()> {
    let same = |a: &[Field], b: &[Field]| a.iter().map(Field::column).eq(b.iter().map(Field::column));
    let (ours, theirs) = (&existing.storage, &exported.storage);
    let delimiter =
        |table: &Table| table.storage.serde_properties.get("serialization.format").filter(|at| *at != "1").cloned();
    let is_moved = exported.location.as_ref().is_some_and(|location| Some(location) != existing.location.as_ref());
    let reason = match () {
        () if existing.view.is_some() => "it is a view",
        () if external && !(existing.is_partitioned() && existing.kind == TableKind::External) => {
            "IMPORT EXTERNAL only creates a table, or adds partitions to an external one"
        }
        () if is_moved && !existing.is_partitioned() => "it has another location",
        () if !same(&ours.columns, &theirs.columns) => "its columns differ from the export's",
        () if !same(&existing.partition_keys, &exported.partition_keys) => {
            "its partition keys differ from the export's"
        }
        () if ours.format != theirs.format => "its format differs from the export's",
        () if !ours.format.is_orc() && delimiter(existing) != delimiter(exported) => {
            "its delimiter differs from the export's"
        }
        () if ours.bucketing != theirs.bucketing => "its buckets differ from the export's",
        () => return Ok(()),
    };
    Err(Error::invalid(format!("cannot import into {}: {reason}", existing.name)))
}

/// Commits the table, its partitions and copies of the files in `source` together.
fn write(
    cx: &StatementContext,
    existing: Option<Table>,
    table: Table,
    new_partitions: Vec<Partition>,
    source: Option<&Location>,
) -> Result<()> {
    let destination = match existing {
        Some(existing) => Destination::Table { table: existing.into(), partition: Vec::new() },
        None => Destination::NewTable(table.into()),
    };
    let mut manifests = Vec::new();
    for write in cx.warehouse.prepare_writes(vec![WriteTarget { destination, mode: WriteMode::Append }])? {
        let files = source.map(|source| stage_all(cx, &write, source, &new_partitions)).transpose()?;
        manifests.push(Manifest { write, files: files.unwrap_or_default() });
    }
    Ok(cx.warehouse.commit_with(manifests, CommitExtras { new_partitions, ..CommitExtras::default() })?)
}

fn stage_all(
    cx: &StatementContext,
    write: &StagedWrite,
    source: &Location,
    partitions: &[Partition],
) -> Result<Vec<StagedFile>> {
    let Some(table) = write.target.destination.table() else { return Ok(Vec::new()) };
    if !table.is_partitioned() {
        return stage(cx, write, &source.join(DATA_DIRECTORY), table.directory()?, &[]);
    }
    let stage_partition = |partition: &Partition| {
        let name = partition.name(table);
        if cx.warehouse.find_partition(table, &partition.values)?.is_some() {
            return Err(Error::invalid(format!("cannot import into {}: partition {name} already exists", table.name)));
        }
        let to = partition.location.clone().unwrap_or(table.directory()?.join(&name));
        stage(cx, write, &source.join(&name), &to, &partition.values)
    };
    partitions.iter().map(stage_partition).flatten_ok().collect()
}

fn stage(
    cx: &StatementContext,
    write: &StagedWrite,
    from: &Location,
    to: &Location,
    values: &[String],
) -> Result<Vec<StagedFile>> {
    if cx.warehouse.files(to)?.is_some_and(|files| !files.is_empty()) {
        return Err(Error::invalid(format!("cannot import into {to}, which already has data files")));
    }
    let stage_file = |location: &Location| {
        let staged =
            cx.warehouse.stage_file(write, &cx.session.location(location.as_str())?, location.name(), false)?;
        Ok(StagedFile { partition: values.iter().cloned().map(Some).collect(), ..staged })
    };
    cx.warehouse.files(from)?.unwrap_or_default().iter().map(|file| stage_file(&file.location)).collect()
}
