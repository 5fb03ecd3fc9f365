//! DESCRIBE, in Hive's layout, since programs parse it.

mod column;
mod constraints;
mod extended;
mod formatted;
mod function;

use std::fmt::Display;

use hive_catalog::{ColumnStatisticsMap, Field, Partition, StorageDescriptor, Table, TableKind};
use hive_dialect::ast::{Describe, Detail, Ident, TablePartition};
use hive_serde::Properties;
use itertools::Itertools;

use super::report::Report;
use super::{ddl, partitions};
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

    fn location(&self) -> Option<&hive_catalog::Location> {
        self.partition.as_ref().map_or(&self.table.location, |partition| &partition.location).as_ref()
    }

    /// A partitioned table shows the totals of its partitions.
    fn properties(&self, cx: &StatementContext) -> Result<Properties> {
        if let Some(partition) = &self.partition {
            return Ok(shown_properties(&partition.properties, &partition.column_statistics));
        }
        let mut properties = shown_properties(&self.table.properties, &self.table.column_statistics);
        if self.table.is_partitioned() {
            let partitions = partitions::matching(cx, &self.table, None)?;
            let counts =
                partitions.iter().map(|each| hive_catalog::BasicStatistics::read(&each.properties)).collect_vec();
            let total = |count: fn(&hive_catalog::BasicStatistics) -> Option<u64>| {
                counts.iter().try_fold(0u64, |sum, each| Some(sum.saturating_add(count(each)?)))
            };
            let (files, bytes) = (total(|each| each.files), total(|each| each.bytes));
            let totals = hive_catalog::BasicStatistics {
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
        Describe::Database { name, extended } => database(cx, name, *extended),
        Describe::Function { name, extended } => function::run(cx, name, *extended),
        Describe::Table { target: TablePartition { table, partition }, column, detail } => {
            let table = cx.table(table)?;
            let partition = partition.as_ref().map(|spec| partitions::single(cx, &table, spec)).transpose()?;
            let subject = Subject { table, partition };
            if column.is_empty() { whole(cx, &subject, *detail) } else { column::run(cx, &subject, column, *detail) }
        }
    }
}

fn whole(cx: &StatementContext, subject: &Subject, detail: Detail) -> Result<Output> {
    let mut report = Report::new(cx, COLUMNS);
    let (storage, keys) = (subject.storage(), &subject.table.partition_keys);
    if detail == Detail::Formatted && report.is_padded() {
        add_header(&mut report);
    }
    let asks_serde =
        subject.table.kind != TableKind::View && !ddl::storage::has_plain_serde(storage) && !storage.format.is_avro();
    // An Avro schema may have changed since the table was last altered. While it cannot be read, the last one stands.
    for field in &ddl::storage::serde_columns(cx, &subject.table, storage).unwrap_or_else(|_| storage.columns.clone()) {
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

/// Hive puts the mark before a cell that it has already padded.
fn add_header(report: &mut Report) {
    report.row(&[if report.is_padded() { "# col_name            " } else { "# col_name" }, "data_type", "comment"]);
}

fn add_field(report: &mut Report, field: &Field, comment: Option<&str>) {
    report.row(&[&field.name, &field.ty.to_string(), comment.or(field.comment.as_deref()).unwrap_or_default()]);
}

fn database(cx: &StatementContext, name: &Ident, extended: bool) -> Result<Output> {
    const NAMES: [&str; 9] = [
        "db_name",
        "comment",
        "location",
        "managedlocation",
        "owner_name",
        "owner_type",
        "connector_name",
        "remote_dbname",
        "parameters",
    ];
    let database = ddl::find_database(cx, name)?;
    let path =
        |location: Option<hive_catalog::Location>| location.map(|location| location.to_string()).unwrap_or_default();
    let parameters = if database.properties.is_empty() { String::new() } else { java_map(&database.properties) };
    let mut report = Report::new(cx, if extended { &NAMES } else { &NAMES[..8] });
    report.bare([
        database.name,
        database.comment.unwrap_or_default(),
        path(database.location),
        path(database.managed_location),
        database.owner.name.clone(),
        owner_type(&database.owner).to_owned(),
        String::new(),
        String::new(),
        parameters,
    ]);
    Ok(report.finish())
}

pub(super) fn table_type(kind: TableKind) -> &'static str {
    match kind {
        TableKind::Managed => "MANAGED_TABLE",
        TableKind::External => "EXTERNAL_TABLE",
        TableKind::View => "VIRTUAL_VIEW",
        TableKind::MaterializedView => "MATERIALIZED_VIEW",
    }
}

fn owner_type(owner: &hive_catalog::Owner) -> &'static str {
    if owner.is_role { "ROLE" } else { "USER" }
}

/// `properties`, with the columns that have statistics listed as Hive lists them.
pub(super) fn shown_properties(properties: &Properties, columns: &ColumnStatisticsMap) -> Properties {
    let mut shown = properties.clone();
    if !columns.is_empty() {
        let mut accurate = serde_json::Map::new();
        if properties.contains_key(ACCURATE) {
            accurate.insert("BASIC_STATS".to_owned(), "true".into());
        }
        accurate.insert("COLUMN_STATS".to_owned(), columns.keys().map(|name| (name.clone(), "true")).collect());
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
    let order =
        |sort: &hive_catalog::SortColumn| format!("Order(col:{}, order:{})", sort.name, u8::from(sort.ascending));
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
