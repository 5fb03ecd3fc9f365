//! The `_metadata` file, which holds the objects of Hive's metastore.

use std::error::Error;
use std::io;

use hive_catalog::hive_objects::{read_partitions, read_table, write_partition, write_table};
use hive_catalog::{Partition, StorageDescriptor, Table, TableKind, TableName};
use hive_thrift::metastore as hms;
use serde::{Deserialize, Serialize};

use super::thrift_json;

const VERSION: &str = "0.2";

/// Each struct is JSON inside a JSON string.
#[derive(Serialize, Deserialize)]
struct Document {
    version: String,
    table: String,
    partitions: Vec<String>,
}

pub(super) fn encode(table: &Table, partitions: &[Partition]) -> io::Result<Vec<u8>> {
    let kind = if table.kind == TableKind::External { table.kind } else { TableKind::Managed };
    let partitions = partitions.iter().map(|partition| thrift_json::encode(&write_partition(&table.name, partition)));
    Ok(serde_json::to_vec(&Document {
        version: VERSION.to_owned(),
        table: thrift_json::encode(&write_table(&Table { kind, view: None, ..table.clone() }))?,
        partitions: partitions.collect::<Result<_, _>>()?,
    })?)
}

/// The table and its partitions, without their locations, or the reason why the file is not an export's.
pub(super) fn decode(bytes: &[u8]) -> Result<(Table, Vec<Partition>), Box<dyn Error + Send + Sync>> {
    let document: Document = serde_json::from_slice(bytes)?;
    if !document.version.starts_with("0.") {
        return Err(format!("its version is {}", document.version).into());
    }
    let mut raw: hms::Table = thrift_json::decode(&document.table)?;
    if raw.name.is_empty() {
        return Err("the table has no name".into());
    }
    raw.storage.location = None;
    let Table { name, storage, partition_keys, properties, .. } = read_table(&raw)?;
    let unplaced = |text: &String| {
        let mut raw: hms::Partition = thrift_json::decode(text)?;
        raw.storage.iter_mut().for_each(|storage| storage.location = None);
        io::Result::Ok(raw)
    };
    let partitions = read_partitions(&name, document.partitions.iter().map(unplaced).collect::<Result<_, _>>()?)?;
    if partitions.iter().any(|at| at.values.len() != partition_keys.len() || at.values.iter().any(String::is_empty)) {
        return Err("a partition does not have a value for each key".into());
    }
    if !(has_format(&storage) && partitions.iter().all(|partition| has_format(&partition.storage))) {
        return Err("the table is not stored in files of a named format".into());
    }
    Ok((
        Table { name: TableName::new("", &name.name), storage, partition_keys, properties, ..Table::default() },
        partitions,
    ))
}

fn has_format(StorageDescriptor { format, .. }: &StorageDescriptor) -> bool {
    ![&format.serde, &format.input_format, &format.output_format].iter().any(|class| class.is_empty())
}
