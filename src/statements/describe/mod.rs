//! DESCRIBE, in Hive's layout, since programs parse it.

mod column;
mod constraints;
mod database;
mod extended;
mod formatted;
mod function;

use std::fmt::Display;
use std::sync::Arc;

use hive_catalog::{
    BasicStatistics, Field, Location, Owner, Partition, SortColumn, StorageDescriptor, Table, TableKind,
};
use hive_dialect::ast::{Describe, Detail, TablePartition};
use hive_serde::Properties;
use itertools::Itertools;
use serde_json::json;

use super::report::Report;
use super::{ddl, json, partitions};
use crate::session::StatementContext;
use crate::{Output, Result};

const COLUMNS: &[&str] = &["col_name", "data_type", "comment"];
/// Hive's comment on any column that it has asked a SerDe for.
const FROM_SERDE: &str = "from deserializer";
const ACCURATE: &str = "COLUMN_STATS_ACCURATE";

/// A table, or one partition of it.
struct Subject {
    table: Table,
    partition: Option<Partition>,
}

impl Subject {
    fn storage(&self) -> &StorageDescriptor {
        self.partition.as_ref().map_or(&self.table.storage, |partition| &partition.storage)
    }

    fn location(&self) -> Option<&Location> {
        self.partition.as_ref().map_or(&self.table.location, |partition| &partition.location).as_ref()
    }

    /// A partitioned table shows the totals of its partitions.
    fn properties(&self, cx: &StatementContext) -> Result<Properties> {
        if let Some(partition) = &self.partition {
            return Ok(shown_properties(&partition.properties, partition.column_statistics.keys()));
        }
        let mut properties = table_properties(&self.table);
        if self.table.is_partitioned() {
            let partitions = partitions::matching(cx, &self.table, None)?;
            let counts = partitions.iter().map(|each| BasicStatistics::read(&each.properties)).collect_vec();
            let total = |count: fn(&BasicStatistics) -> Option<u64>| {
                counts.iter().try_fold(0u64, |sum, each| Some(sum.saturating_add(count(each)?)))
            };
            let (files, bytes) = (total(|each| each.files), total(|each| each.bytes));
            let totals = BasicStatistics {
                files,
                bytes,
                rows: total(|each| each.rows),
                raw_bytes: total(|each| each.raw_bytes),
            };
            totals.write(&mut properties);
            properties.insert("numPartitions".to_owned(), partitions.len().to_string());
        }
        Ok(properties)
    }
}

pub(super) fn run(cx: &StatementContext, describe: &Describe) -> Result<Output> {
    match describe {
        Describe::Database { name, extended } => database::run(cx, name, *extended),
        Describe::Function { name, extended } => function::run(cx, name, *extended),
        Describe::Table { target: TablePartition { table, partition }, column, detail } => {
            let table = ddl::storage::with_current_columns(cx, cx.table(table)?);
            let mut partition = partition.as_ref().map(|spec| partitions::single(cx, &table, spec)).transpose()?;
            if let Some(partition) = partition.as_mut().filter(|partition| partition.storage.format.is_avro()) {
                Arc::make_mut(&mut partition.storage).columns.clone_from(&table.storage.columns);
            }
            let subject = Subject { table, partition };
            if column.is_empty() { whole(cx, &subject, *detail) } else { column::run(cx, &subject, column, *detail) }
        }
    }
}

fn whole(cx: &StatementContext, subject: &Subject, detail: Detail) -> Result<Output> {
    if json::is_wanted(cx) {
        return as_json(cx, subject, detail);
    }
    let mut report = Report::new(cx, COLUMNS);
    let (storage, keys) = (subject.storage(), &subject.table.partition_keys);
    if detail == Detail::Formatted && report.is_padded() {
        add_header(&mut report);
    }
    let asks_serde =
        subject.table.kind != TableKind::View && !ddl::storage::has_plain_serde(storage) && !storage.format.is_avro();
    for field in &storage.columns {
        add_field(&mut report, field, asks_serde.then_some(FROM_SERDE));
    }
    if detail != Detail::Formatted {
        keys.iter().for_each(|key| add_field(&mut report, key, None));
    }
    if !keys.is_empty() && cx.call.flag("hive.display.partition.cols.separately", true) {
        report.heading("# Partition Information");
        add_header(&mut report);
        keys.iter().for_each(|key| add_field(&mut report, key, None));
    } else if detail == Detail::Formatted {
        keys.iter().for_each(|key| add_field(&mut report, key, None));
    }
    match detail {
        Detail::Plain => {}
        Detail::Extended => extended::add(&mut report, subject, &subject.properties(cx)?),
        Detail::Formatted => formatted::add(&mut report, subject, &subject.properties(cx)?, cx.time_zone),
    }
    Ok(report.finish())
}

/// The details are the main members of Hive's, whose other ones come from the getters of its Java classes.
fn as_json(cx: &StatementContext, subject: &Subject, detail: Detail) -> Result<Output> {
    let (table, storage) = (&subject.table, subject.storage());
    let keys = if detail == Detail::Formatted { &[][..] } else { &table.partition_keys };
    let mut object = json!({ "columns": json::fields(storage.columns.iter().chain(keys)) });
    if detail != Detail::Plain {
        object[if subject.partition.is_some() { "partitionInfo" } else { "tableInfo" }] = json!({
            "tableName": table.name.name,
            "dbName": table.name.database,
            "owner": table.owner.name,
            "values": subject.partition.as_ref().map(|partition| &partition.values),
            "sd": {
                "cols": json::fields(&storage.columns),
                "location": subject.location().map(Location::as_str),
                "inputFormat": storage.format.input_format,
                "outputFormat": storage.format.output_format,
                "serdeInfo": { "serializationLib": storage.format.serde, "parameters": storage.serde_properties },
            },
            "partitionKeys": json::fields(&table.partition_keys),
            "parameters": subject.properties(cx)?,
            "tableType": table_type(table.kind),
        });
    }
    Ok(json::output(COLUMNS[0], object))
}

/// Hive puts the mark before a cell that it has already padded.
fn add_header(report: &mut Report) {
    report.row(&[if report.is_padded() { "# col_name            " } else { "# col_name" }, "data_type", "comment"]);
}

fn add_field(report: &mut Report, field: &Field, comment: Option<&str>) {
    report.row(&[&field.name, &field.ty.to_string(), comment.or(field.comment.as_deref()).unwrap_or_default()]);
}

pub(super) fn table_type(kind: TableKind) -> &'static str {
    match kind {
        TableKind::Managed => "MANAGED_TABLE",
        TableKind::External => "EXTERNAL_TABLE",
        TableKind::View => "VIRTUAL_VIEW",
        TableKind::MaterializedView => "MATERIALIZED_VIEW",
    }
}

fn owner_type(owner: &Owner) -> &'static str {
    if owner.is_role { "ROLE" } else { "USER" }
}

/// All is known about the columns of an empty table.
pub(super) fn table_properties(table: &Table) -> Properties {
    let is_empty = table.properties.contains_key(ACCURATE) && BasicStatistics::read(&table.properties).files == Some(0);
    match is_empty {
        true => shown_properties(&table.properties, table.storage.columns.iter().map(|column| &column.name)),
        false => shown_properties(&table.properties, table.column_statistics.keys()),
    }
}

/// `properties`, with the columns that have statistics listed as Hive lists them.
fn shown_properties<'a>(properties: &Properties, columns: impl Iterator<Item = &'a String>) -> Properties {
    let (mut shown, columns) = (properties.clone(), columns.sorted().collect_vec());
    if !columns.is_empty() {
        let mut accurate = serde_json::Map::new();
        if properties.contains_key(ACCURATE) {
            accurate.insert("BASIC_STATS".to_owned(), "true".into());
        }
        accurate.insert("COLUMN_STATS".to_owned(), columns.into_iter().map(|name| (name.clone(), "true")).collect());
        shown.insert(ACCURATE.to_owned(), serde_json::Value::from(accurate).to_string());
    }
    shown
}

fn java_list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().join(", "))
}

fn java_map(properties: &Properties) -> String {
    format!("{{{}}}", properties.iter().map(|(key, value)| format!("{key}={value}")).join(", "))
}

/// The bucket count, the bucket columns and the sort columns.
fn bucket_texts(storage: &StorageDescriptor) -> [String; 3] {
    let buckets = || storage.bucketing.iter();
    let order = |sort: &SortColumn| format!("Order(col:{}, order:{})", sort.name, u8::from(sort.ascending));
    [
        storage.bucketing.as_ref().map_or(-1, |bucketing| i64::from(bucketing.count)).to_string(),
        java_list(buckets().flat_map(|bucketing| &bucketing.columns)),
        java_list(buckets().flat_map(|bucketing| &bucketing.sorted_by).map(order)),
    ]
}

/// A view has none.
fn serde_class(storage: &StorageDescriptor) -> &str {
    if storage.format.serde.is_empty() { "null" } else { &storage.format.serde }
}
