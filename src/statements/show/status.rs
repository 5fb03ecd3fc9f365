//! SHOW TABLE EXTENDED.

use hive_catalog::{DataFile, Field, Location, Partition, Table};
use hive_dialect::ast::PartitionSpec;
use hive_serde::HiveType;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::session::StatementContext;
use crate::statements::{json, partitions};
use crate::{Output, Result};

pub(super) fn run(
    cx: &StatementContext,
    tables: impl Iterator<Item = Table>,
    spec: Option<&PartitionSpec>,
) -> Result<Output> {
    let statuses = tables.map(|table| status(cx, &table, spec)).collect::<Result<Vec<_>>>()?;
    if json::is_wanted(cx) {
        return Ok(json::output("tab_name", json!({ "tables": statuses })));
    }
    let line = |(key, value): (String, Value)| {
        format!("{key}:{}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    Ok(Output::lines(
        "tab_name",
        statuses.into_iter().flat_map(|status| status.into_iter().map(line).chain([String::new()])),
    ))
}

fn status(cx: &StatementContext, table: &Table, spec: Option<&PartitionSpec>) -> Result<Map<String, Value>> {
    let partition = spec.map(|spec| partitions::single(cx, table, spec)).transpose()?;
    let (location, storage) = match &partition {
        Some(partition) => (partition.location.as_ref(), &*partition.storage),
        None => (table.location.as_ref(), &table.storage),
    };
    let is_json = json::is_wanted(cx);
    let columns = |name: &str, fields: &[Field]| match fields {
        _ if is_json => json::fields(fields),
        [] => json!(""),
        _ => json!(thrift_struct(name, fields)),
    };
    let mut status = vec![
        ("tableName", json!(table.name.name)),
        ("owner", json!(table.owner.name)),
        ("location", json!(location.map(Location::as_str))),
        (if is_json { "inputFormat" } else { "inputformat" }, json!(storage.format.input_format)),
        (if is_json { "outputFormat" } else { "outputformat" }, json!(storage.format.output_format)),
        ("columns", columns("columns", &table.storage.columns)),
        ("partitioned", json!(table.is_partitioned())),
        ("partitionColumns", columns("partition_columns", &table.partition_keys)),
    ];
    if location.is_some() {
        status.extend(file_totals(&files(cx, table, partition)?, table.create_time));
    }
    Ok(status.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn files(cx: &StatementContext, table: &Table, partition: Option<Partition>) -> Result<Vec<DataFile>> {
    let directories = match partition {
        Some(partition) => vec![partition.location],
        None if table.is_partitioned() => {
            partitions::matching(cx, table, None)?.into_iter().map(|each| each.location).collect()
        }
        None => vec![table.location.clone()],
    };
    let mut files = Vec::new();
    for directory in directories.iter().flatten() {
        files.extend(cx.warehouse.files(directory)?.unwrap_or_default());
    }
    Ok(files)
}

fn file_totals(files: &[DataFile], created: i64) -> [(&'static str, Value); 6] {
    let sizes = || files.iter().map(|file| file.size);
    let updated = files.iter().map(|file| file.modified / 1_000_000).max().unwrap_or(created.saturating_mul(1000));
    [
        ("totalNumberFiles", files.len().into()),
        ("totalFileSize", sizes().sum::<u64>().into()),
        ("maxFileSize", sizes().max().unwrap_or(0).into()),
        ("minFileSize", sizes().min().unwrap_or(0).into()),
        ("lastAccessTime", 0.into()),
        ("lastUpdateTime", updated.into()),
    ]
}

fn thrift_struct(name: &str, fields: &[Field]) -> String {
    format!(
        "struct {name} {{ {}}}",
        fields.iter().map(|field| format!("{} {}", thrift_type(&field.ty), field.name)).join(", ")
    )
}

fn thrift_type(ty: &HiveType) -> String {
    match ty {
        HiveType::Boolean => "bool".to_owned(),
        HiveType::TinyInt => "byte".to_owned(),
        HiveType::SmallInt => "i16".to_owned(),
        HiveType::Int => "i32".to_owned(),
        HiveType::BigInt => "i64".to_owned(),
        HiveType::Array(element) => format!("list<{}>", thrift_type(element)),
        HiveType::Map(key, value) => format!("map<{},{}>", thrift_type(key), thrift_type(value)),
        HiveType::Struct(fields) => {
            format!(
                "struct<{}>",
                fields.iter().map(|field| format!("{}:{}", field.name, thrift_type(&field.ty))).join(",")
            )
        }
        other => other.to_string(),
    }
}
