//! The `_metadata` file. The numbers are the field ids of the metastore's Thrift structs.

use std::sync::Arc;

use hive_catalog::{
    Bucketing, Field, Location, Partition, Skew, SortColumn, StorageDescriptor, Table, TableKind, TableName,
};
use hive_serde::Properties;
use hive_serde::format::StorageFormat;
use serde::{Deserialize, Serialize};

use super::thrift_json::{Reader, Typed, flag, int, list, map, record, text, texts};

const VERSION: &str = "0.2";

/// Each struct is JSON inside a JSON string.
#[derive(Serialize, Deserialize)]
struct Document {
    version: String,
    table: String,
    partitions: Vec<String>,
}

pub(super) fn encode(table: &Table, partitions: &[Partition]) -> serde_json::Result<Vec<u8>> {
    let TableName { database, name } = &table.name;
    let kind = if table.kind == TableKind::External { "EXTERNAL_TABLE" } else { "MANAGED_TABLE" };
    let encoded = record([
        (1, text(name)),
        (2, text(database)),
        (3, text(&table.owner.name)),
        (4, int(table.create_time)),
        (5, int(0)),
        (6, int(0)),
        (7, encode_storage(&table.storage, &table.location)),
        (8, encode_fields(&table.partition_keys)),
        (9, map("str", &table.properties)),
        (12, text(kind)),
    ]);
    let partitions = partitions.iter().map(|partition| {
        let encoded = record([
            (1, texts(&partition.values)),
            (2, text(database)),
            (3, text(name)),
            (4, int(partition.create_time)),
            (5, int(0)),
            (6, encode_storage(&partition.storage, &partition.location)),
            (7, map("str", &partition.properties)),
        ]);
        encoded.1.to_string()
    });
    serde_json::to_vec(&Document {
        version: VERSION.to_owned(),
        table: encoded.1.to_string(),
        partitions: partitions.collect(),
    })
}

fn encode_fields(fields: &[Field]) -> Typed {
    let encode = |field: &Field| {
        let comment = field.comment.as_ref().map(|comment| (3, text(comment)));
        record([(1, text(&field.name)), (2, text(&field.ty))].into_iter().chain(comment))
    };
    list("rec", fields.iter().map(encode))
}

fn encode_storage(storage: &StorageDescriptor, location: &Option<Location>) -> Typed {
    let (bucketing, skew) = (storage.bucketing.as_ref(), storage.skew.as_ref());
    let sorted_by = bucketing.map_or(&[][..], |bucketing| &bucketing.sorted_by).iter();
    let skewed = record([
        (1, texts(skew.map_or(&[], |skew| &skew.columns))),
        (2, list("lst", skew.map_or(&[][..], |skew| &skew.values).iter().map(|values| texts(values)))),
        (3, map("lst", &Properties::new())),
    ]);
    record([
        (1, encode_fields(&storage.columns)),
        (2, text(location.as_ref().map_or("", Location::as_str))),
        (3, text(&storage.format.input_format)),
        (4, text(&storage.format.output_format)),
        (5, flag(false)),
        (6, int(bucketing.map_or(-1, |bucketing| bucketing.count.into()))),
        (7, record([(2, text(&storage.format.serde)), (3, map("str", &storage.serde_properties))])),
        (8, texts(bucketing.map_or(&[], |bucketing| &bucketing.columns))),
        (9, list("rec", sorted_by.map(|by| record([(1, text(&by.name)), (2, int(by.ascending.into()))])))),
        (10, map("str", &Properties::new())),
        (11, skewed),
        (12, flag(skew.is_some_and(|skew| skew.stored_as_directories))),
    ])
}

/// The table and its partitions, without their locations, or the reason why the file is not an export's.
pub(super) fn decode(bytes: &[u8]) -> Result<(Table, Vec<Partition>), String> {
    let parse = |text: &str| serde_json::from_str(text).map_err(|error| error.to_string());
    let document: Document = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
    if !document.version.starts_with("0.") {
        return Err(format!("its version is {}", document.version));
    }
    let value = parse(&document.table)?;
    let fields = Reader(&value);
    let table = Table {
        name: TableName::new("", &fields.field(1).text().ok_or("the table has no name")?),
        storage: decode_storage(fields.field(7))?,
        partition_keys: decode_fields(fields.field(8))?,
        properties: fields.field(9).map(),
        ..Table::default()
    };
    let partition = |text: &String| {
        let value = parse(text)?;
        let fields = Reader(&value);
        let partition = Partition::with_storage(Arc::new(decode_storage(fields.field(6))?), fields.field(1).texts());
        match partition.values.len() == table.partition_keys.len() && !partition.values.iter().any(String::is_empty) {
            true => Ok(Partition { properties: fields.field(7).map(), ..partition }),
            false => Err("a partition does not have a value for each key".to_owned()),
        }
    };
    let partitions = document.partitions.iter().map(partition).collect::<Result<_, _>>()?;
    Ok((table, partitions))
}

fn decode_fields(fields: Reader) -> Result<Vec<Field>, String> {
    let decode = |field: Reader| {
        let name = field.field(1).text().ok_or("a column has no name")?.to_lowercase();
        let ty =
            field.field(2).text().unwrap_or_default().parse().map_err(|error| format!("column {name}: {error}"))?;
        Ok(Field { name, ty, comment: field.field(3).text() })
    };
    fields.items().map(decode).collect()
}

fn decode_storage(fields: Reader) -> Result<StorageDescriptor, String> {
    let class = |field: Reader| field.text().ok_or("the table is not stored in files of a named format");
    let (serde, skewed) = (fields.field(7), fields.field(11));
    let sort_column = |by: Reader| Some(SortColumn { name: by.field(1).text()?, ascending: by.field(2).int() == 1 });
    let bucketing = u32::try_from(fields.field(6).int()).ok().filter(|count| *count > 0).map(|count| Bucketing {
        columns: fields.field(8).texts(),
        count,
        sorted_by: fields.field(9).items().filter_map(sort_column).collect(),
    });
    let skew = Skew {
        columns: skewed.field(1).texts(),
        values: skewed.field(2).items().map(Reader::texts).collect(),
        stored_as_directories: fields.field(12).int() == 1,
    };
    Ok(StorageDescriptor {
        columns: decode_fields(fields.field(1))?,
        format: StorageFormat {
            serde: class(serde.field(2))?,
            input_format: class(fields.field(3))?,
            output_format: class(fields.field(4))?,
        },
        serde_properties: serde.field(3).map(),
        bucketing: bucketing.filter(|bucketing| !bucketing.columns.is_empty()),
        skew: (!skew.columns.is_empty()).then_some(skew),
        has_loaded_files: false,
    })
}
