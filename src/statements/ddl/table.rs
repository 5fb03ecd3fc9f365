//! CREATE TABLE.

use hive_catalog::{Field, StorageDescriptor, Table, TableKind};
use hive_dialect::ast::{CreateTable, Ident, Like, Partitioning, Storage, Text};
use hive_serde::Properties;
use hive_serde::format::{Container, FileSpec, StorageFormat};
use hive_serde::orc::OrcFormat;
use hive_serde::parquet::ParquetFormat;

use super::{columns, constraints, storage, unless_exists};
use crate::session::StatementContext;
use crate::{Error, Result};

/// The table properties that LIKE copies, by their beginnings: those that say how rows are encoded.
const ENCODING_PROPERTIES: [&str; 13] = [
    "avro.schema.",
    "collection.delim",
    "escape.delim",
    "escapeChar",
    "field.delim",
    "input.regex",
    "line.delim",
    "mapkey.delim",
    "parquet.compression",
    "quoteChar",
    "separatorChar",
    "serialization.",
    "timestamp.formats",
];

pub(super) fn create(cx: &StatementContext, create: &CreateTable) -> Result<()> {
    if is_there_already(cx, create)? {
        return Ok(());
    }
    let keys = match &create.partitioning {
        Partitioning::Columns(keys) => columns::fields(keys)?,
        Partitioning::Names(names) => {
            return Err(Error::invalid("a partition key needs a type, except with AS SELECT").at(names[0].span));
        }
    };
    let table = match &create.like {
        None => define(cx, create, columns::fields(&create.columns)?, keys)?,
        Some(Like::Table(source)) if keys.is_empty() => {
            like(cx, create, storage::with_current_columns(cx, cx.table(source)?))?
        }
        Some(Like::Table(source)) => return Err(Error::invalid("LIKE copies the partition keys too").at(source.span)),
        Some(Like::File { format, path }) => define(cx, create, file_columns(cx, format, path)?, keys)?,
    };
    unless_exists(create.if_not_exists, cx.warehouse.create_table(table)).map_err(|error| error.at(create.name.span))
}

/// Whether IF NOT EXISTS leaves nothing to do. Without it, a name in use is refused before any work is done.
pub(super) fn is_there_already(cx: &StatementContext, create: &CreateTable) -> Result<bool> {
    let name = cx.table_name(&create.name);
    if cx.warehouse.find_database(&name.database)?.is_none() {
        return Err(Error::invalid(cx.unknown_database(&name.database)?).at(create.name.span));
    }
    match cx.warehouse.find_table(&name)? {
        Some(_) if create.if_not_exists => Ok(true),
        Some(table) if table.temporary == create.temporary => {
            Err(Error::invalid(format!("table {name} already exists")).at(create.name.span))
        }
        _ => Ok(false),
    }
}

/// The table that `create` declares, given its columns.
pub(super) fn define(
    cx: &StatementContext,
    create: &CreateTable,
    columns: Vec<Field>,
    keys: Vec<Field>,
) -> Result<Table> {
    let storage = storage::describe_from(cx, default_format(cx, create)?, &create.storage, columns)?;
    complete(cx, create, Table { storage, partition_keys: keys, ..Table::default() })
}

fn default_format(cx: &StatementContext, create: &CreateTable) -> Result<StorageFormat> {
    let for_managed = storage::from_setting(cx, "hive.default.fileformat.managed")?.filter(|_| !create.external);
    Ok(for_managed.or(storage::from_setting(cx, "hive.default.fileformat")?).unwrap_or_else(StorageFormat::text))
}

fn like(cx: &StatementContext, create: &CreateTable, source: Table) -> Result<Table> {
    let columns = source.storage.columns.clone();
    if source.kind == TableKind::View {
        return define(cx, create, columns, source.partition_keys);
    }
    let keeps_format = create.storage == Storage::default();
    let mut storage = StorageDescriptor { has_loaded_files: false, ..source.storage };
    if !keeps_format {
        let written = storage::describe_from(cx, storage.format, &create.storage, columns)?;
        (storage.format, storage.serde_properties) = (written.format, written.serde_properties);
    }
    let listed = cx.settings.get("hive.ddl.createtablelike.properties.whitelist").unwrap_or_default();
    let stays_transactional = keeps_format && !create.external && !create.temporary;
    let mut properties = source.properties;
    properties.retain(|key, _| {
        (keeps_format && ENCODING_PROPERTIES.iter().any(|start| key.starts_with(start)))
            || (stays_transactional && matches!(key.as_str(), "transactional" | "transactional_properties"))
            || listed.split(',').any(|wanted| wanted.trim() == key)
    });
    complete(cx, create, Table { storage, partition_keys: source.partition_keys, properties, ..Table::default() })
}

/// The columns that an ORC or Parquet file describes.
fn file_columns(cx: &StatementContext, format: &Ident, path: &Text) -> Result<Vec<Field>> {
    let file = cx.warehouse.warehouse().dfs().open(&cx.location(path)?)?;
    let storage = StorageFormat::named(&format.name).unwrap_or_default();
    let spec = FileSpec { settings: cx.properties().clone(), ..FileSpec::new(storage, Vec::new()) };
    let (columns, source) = match spec.storage.container() {
        Some(Container::Orc) => (OrcFormat::new(spec)?.file_columns(file)?, "Orc"),
        Some(Container::Parquet) => (ParquetFormat::new(spec)?.file_columns(file)?, "Parquet"),
        _ => return Err(Error::invalid("LIKE FILE takes an ORC or a PARQUET file").at(format.span)),
    };
    let comment = Some(format!("Inferred from {source} file."));
    Ok(columns
        .into_iter()
        .map(|column| Field { name: column.name.to_lowercase(), ty: column.ty, comment: comment.clone() })
        .collect())
}

/// Adds the rest of what `create` says to a table that has its columns and format.
fn complete(cx: &StatementContext, create: &CreateTable, mut table: Table) -> Result<Table> {
    table.name = cx.table_name(&create.name);
    table.temporary = create.temporary;
    table.location = create.location.as_ref().map(|path| cx.location(path)).transpose()?;
    table.properties.extend(storage::permitted(cx, properties(cx, create))?);
    choose_kind(cx, create, &mut table);
    table.storage.columns = storage::serde_columns(cx, &table, &table.storage)?;
    columns::check(&table).map_err(|error| error.at(create.name.span))?;
    if let Some(buckets) = &create.buckets {
        table.storage.bucketing = Some(storage::bucketing(buckets, &table.storage.columns)?);
    }
    if let Some(skew) = &create.skew {
        table.storage.skew = Some(storage::skew(skew, &table.storage.columns)?);
    }
    constraints::add(cx, &mut table, &create.constraints)?;
    Ok(table)
}

fn properties(cx: &StatementContext, create: &CreateTable) -> Properties {
    let defaults = cx.settings.get("hive.table.parameters.default").unwrap_or_default();
    let defaults = defaults.split(',').filter_map(|pair| pair.split_once('='));
    let defaults = defaults.map(|(key, value)| (key.to_owned(), value.to_owned()));
    let comment = create.comment.clone().map(|comment| ("comment".to_owned(), comment));
    defaults.chain(create.properties.iter().cloned()).chain(comment).collect()
}

/// Makes the table external or transactional, as the statement asks.
fn choose_kind(cx: &StatementContext, create: &CreateTable, table: &mut Table) {
    let says = |key: &str| table.properties.keys().any(|other| other.eq_ignore_ascii_case(key));
    let is_plain =
        !(create.external || create.transactional || create.temporary || says("transactional") || says("EXTERNAL"));
    let is_legacy = is_plain && cx.flag("hive.create.as.external.legacy");
    if create.external || is_legacy {
        table.kind = TableKind::External;
    }
    if is_legacy {
        table.properties.insert("external.table.purge".to_owned(), "TRUE".to_owned());
    }
    if create.transactional {
        let flavour = if table.storage.format.is_orc() { "default" } else { "insert_only" };
        table.properties.insert("transactional".to_owned(), "true".to_owned());
        table.properties.entry("transactional_properties".to_owned()).or_insert_with(|| flavour.to_owned());
    }
}
