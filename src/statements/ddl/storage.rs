//! From ROW FORMAT, STORED AS, CLUSTERED BY and SKEWED BY to a storage descriptor.

use std::collections::HashMap;

use hive_catalog::{Bucketing, Field, Skew, SortColumn, StorageDescriptor, Table, TableKind};
use hive_dialect::ast::{self, Delimited, FileFormat, Ident, Property, RowFormat, Storage};
use hive_serde::format::{Container, LAZY_SIMPLE_SERDE, StorageFormat};
use hive_serde::{Column, Properties, avro};

use super::columns;
use crate::session::StatementContext;
use crate::{Error, Result};

const FORMAT_NAMES: [&str; 7] = ["AVRO", "JSONFILE", "ORC", "PARQUET", "RCFILE", "SEQUENCEFILE", "TEXTFILE"];

/// The SerDes whose tables have just the columns that were declared. The others are asked for theirs.
const PLAIN_SERDES: [&str; 8] = [
    "ColumnarSerDe",
    "LazyBinaryColumnarSerDe",
    "LazyBinarySerDe",
    "LazySimpleSerDe",
    "MetadataTypedColumnsetSerDe",
    "OpenCSVSerde",
    "OrcSerde",
    "ParquetHiveSerDe",
];

/// How files are stored that are text unless `written` says otherwise.
pub(crate) fn describe(cx: &StatementContext, written: &Storage, columns: Vec<Field>) -> Result<StorageDescriptor> {
    describe_from(cx, StorageFormat::text(), written, columns)
}

pub(super) fn describe_from(
    cx: &StatementContext,
    default: StorageFormat,
    written: &Storage,
    columns: Vec<Field>,
) -> Result<StorageDescriptor> {
    let mut format = match &written.file_format {
        Some(file_format) => format_of(cx, file_format)?,
        None => default,
    };
    let mut serde_properties = Properties::from([("serialization.format".to_owned(), "1".to_owned())]);
    match &written.row_format {
        Some(RowFormat::SerDe { class, properties }) => {
            format.serde = class.value.clone();
            serde_properties.extend(permitted(cx, properties.iter().cloned())?);
        }
        Some(RowFormat::Delimited(delimited)) => serde_properties.extend(delimiters(delimited)?),
        None => {}
    }
    Ok(StorageDescriptor { columns, format, serde_properties, ..StorageDescriptor::default() })
}

pub(super) fn format_of(cx: &StatementContext, written: &FileFormat) -> Result<StorageFormat> {
    match written {
        FileFormat::Named(Ident { name, span, .. }) => {
            Ok(named(cx, name).ok_or_else(|| hive_dialect::Error::unknown("file format", name, FORMAT_NAMES, *span))?)
        }
        FileFormat::Classes { input, output, serde } => Ok(StorageFormat {
            serde: serde.as_ref().map_or(LAZY_SIMPLE_SERDE, |serde| &serde.value).to_owned(),
            input_format: input.value.clone(),
            output_format: output.value.clone(),
        }),
    }
}

fn named(cx: &StatementContext, name: &str) -> Option<StorageFormat> {
    let mut format = StorageFormat::named(name)?;
    let setting = match format.container() {
        Some(Container::Rc) => cx.settings.get("hive.default.rcfile.serde"),
        _ if format.serde == LAZY_SIMPLE_SERDE => cx.settings.get("hive.default.serde"),
        _ => None,
    };
    if let Some(serde) = setting {
        format.serde = serde.to_owned();
    }
    Some(format)
}

/// The format that the setting `key` names, if it names one.
pub(super) fn from_setting(cx: &StatementContext, key: &str) -> Result<Option<StorageFormat>> {
    let Some(name) = cx.settings.get(key).filter(|name| !name.eq_ignore_ascii_case("none")) else { return Ok(None) };
    let unknown = || Error::invalid(format!("{key} is '{name}', and must be one of {}", FORMAT_NAMES.join(", ")));
    named(cx, name).map(Some).ok_or_else(unknown)
}

fn delimiters(delimited: &Delimited) -> Result<impl Iterator<Item = (String, String)>> {
    if let Some(lines) = delimited.lines.as_ref().filter(|lines| !matches!(lines.value.as_str(), "\n" | "10")) {
        return Err(Error::invalid(r"LINES TERMINATED BY takes only '\n', which also reads \r\n and \r").at(lines.span));
    }
    let properties = [
        ("field.delim", delimited.fields.as_ref()),
        ("serialization.format", delimited.fields.as_ref()),
        ("escape.delim", delimited.escape.as_ref()),
        ("collection.delim", delimited.collection_items.as_ref()),
        ("mapkey.delim", delimited.map_keys.as_ref()),
        ("line.delim", delimited.lines.as_ref().map(|lines| &lines.value)),
        ("serialization.null.format", delimited.null.as_ref()),
    ];
    Ok(properties.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.clone()))))
}

pub(super) fn bucketing(written: &ast::Buckets, fields: &[Field]) -> Result<Bucketing> {
    columns::known(fields, written.sorted_by.iter().map(|sort| &sort.column))?;
    let sorted_by =
        written.sorted_by.iter().map(|sort| SortColumn { name: sort.column.name.clone(), ascending: !sort.descending });
    Ok(Bucketing {
        columns: columns::known(fields, &written.columns)?,
        count: written.count,
        sorted_by: sorted_by.collect(),
    })
}

pub(super) fn skew(written: &ast::Skew, fields: &[Field]) -> Result<Skew> {
    let columns = columns::known(fields, &written.columns)?;
    Ok(Skew { columns, values: written.values.clone(), stored_as_directories: written.as_directories })
}

/// Properties that a user gives. One that names a file must name one that the session may read, whatever the table's
/// format is now, since that can change later.
pub(crate) fn permitted(cx: &StatementContext, properties: impl IntoIterator<Item = Property>) -> Result<Properties> {
    let properties: Properties = properties.into_iter().collect();
    if let Some(url) = properties.get(avro::SCHEMA_URL).filter(|url| *url != "none") {
        cx.session.location(url)?;
    }
    Ok(properties)
}

pub(crate) fn has_plain_serde(storage: &StorageDescriptor) -> bool {
    storage.format.serde.rsplit('.').next().is_some_and(|class| PLAIN_SERDES.contains(&class))
}

/// The columns of `table` where it is stored as `storage`. A SerDe may have its own, as Avro has in a schema.
pub(super) fn serde_columns(cx: &StatementContext, table: &Table, storage: &StorageDescriptor) -> Result<Vec<Field>> {
    if has_plain_serde(storage) || table.kind == TableKind::View {
        return Ok(storage.columns.clone());
    }
    let spec = cx.files().spec(&Table { storage: storage.clone(), ..table.clone() }, storage)?;
    if let Some(schema) =
        spec.property(avro::SCHEMA_LITERAL).filter(|schema| storage.format.is_avro() && *schema != "none")
    {
        let field = |(column, comment): (Column, _)| Field { name: column.name.to_lowercase(), ty: column.ty, comment };
        return Ok(avro::columns_of(schema)?.into_iter().map(field).collect());
    }
    let comments: HashMap<_, _> = storage.columns.iter().map(|field| (&field.name, &field.comment)).collect();
    let comment = |name: &String| comments.get(name).and_then(|comment| (*comment).clone());
    Ok(spec.columns.into_iter().map(|Column { name, ty }| Field { comment: comment(&name), name, ty }).collect())
}

/// The table with the columns that its SerDe gives it now: an Avro schema may have changed since they were stored.
/// While the schema cannot be read, the stored ones stand.
pub(crate) fn with_current_columns(cx: &StatementContext, mut table: Table) -> Table {
    if let Ok(columns) = serde_columns(cx, &table, &table.storage) {
        table.storage.columns = columns;
    }
    table
}
