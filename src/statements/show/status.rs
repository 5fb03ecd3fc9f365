//! SHOW TABLE EXTENDED.

use hive_catalog::{DataFile, Field, Partition, Table};
use hive_dialect::ast::PartitionSpec;
use hive_serde::HiveType;
use itertools::Itertools;

use crate::session::StatementContext;
use crate::statements::partitions;
use crate::{Output, Result};

pub(super) fn run(
    cx: &StatementContext,
    tables: impl Iterator<Item = Table>,
    spec: Option<&PartitionSpec>,
) -> Result<Output> {
    let mut lines = Vec::new();
    for table in tables {
        let partition = spec.map(|spec| partitions::single(cx, &table, spec)).transpose()?;
        lines.extend(status(cx, &table, partition)?.into_iter().map(|(key, value)| format!("{key}:{value}")));
        lines.push(String::new());
    }
    Ok(Output::lines("tab_name", lines))
}

fn status(cx: &StatementContext, table: &Table, partition: Option<Partition>) -> Result<Vec<(&'static str, String)>> {
    let (location, storage) = match &partition {
        Some(partition) => (partition.location.as_ref(), &*partition.storage),
        None => (table.location.as_ref(), &table.storage),
    };
    let keys = table.is_partitioned().then(|| thrift_struct("partition_columns", &table.partition_keys));
    let mut status = vec![
        ("tableName", table.name.name.clone()),
        ("owner", table.owner.name.clone()),
        ("location", location.map_or("null".to_owned(), ToString::to_string)),
        ("inputformat", storage.format.input_format.clone()),
        ("outputformat", storage.format.output_format.clone()),
        ("columns", thrift_struct("columns", &table.storage.columns)),
        ("partitioned", table.is_partitioned().to_string()),
        ("partitionColumns", keys.unwrap_or_default()),
    ];
    if location.is_some() {
        status.extend(file_totals(&files(cx, table, partition)?, table.create_time));
    }
    Ok(status)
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

fn file_totals(files: &[DataFile], created: i64) -> [(&'static str, String); 6] {
    let sizes = || files.iter().map(|file| file.size);
    let updated = files.iter().map(|file| file.modified / 1_000_000).max().unwrap_or(created.saturating_mul(1000));
    [
        ("totalNumberFiles", files.len().to_string()),
        ("totalFileSize", sizes().sum::<u64>().to_string()),
        ("maxFileSize", sizes().max().unwrap_or(0).to_string()),
        ("minFileSize", sizes().min().unwrap_or(0).to_string()),
        ("lastAccessTime", "0".to_owned()),
        ("lastUpdateTime", updated.to_string()),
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
