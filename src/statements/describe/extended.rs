//! DESCRIBE EXTENDED: the metastore's objects as Thrift's Java classes print themselves.

use std::fmt::Display;

use hive_catalog::Field;
use hive_serde::Properties;
use itertools::Itertools;

use super::{Subject, bucket_texts, constraints, java_list, java_map, owner_type, serde_class, table_type};
use crate::statements::quoting::escape;
use crate::statements::report::Report;

pub(super) fn add(report: &mut Report, subject: &Subject, properties: &Properties) {
    let (title, object) = match &subject.partition {
        None => ("Detailed Table Information", table(subject, properties)),
        Some(partition) => (
            "Detailed Partition Information",
            object(
                "Partition",
                &[
                    ("values", &java_list(&partition.values)),
                    ("dbName", &subject.table.name.database),
                    ("tableName", &subject.table.name.name),
                    ("createTime", &partition.create_time),
                    ("lastAccessTime", &0),
                    ("sd", &storage(subject)),
                    ("parameters", &java_map(properties)),
                    ("catName", &"hive"),
                ],
            ),
        ),
    };
    report.blank();
    report.bare([title, &escape(&object, char::is_control, &['"']), ""]);
    constraints::add_extended(report, &subject.table);
}

fn table(subject: &Subject, properties: &Properties) -> String {
    let table = &subject.table;
    let view = table.view.as_ref();
    object(
        "Table",
        &[
            ("tableName", &table.name.name),
            ("dbName", &table.name.database),
            ("owner", &table.owner.name),
            ("createTime", &table.create_time),
            ("lastAccessTime", &0),
            ("retention", &0),
            ("sd", &storage(subject)),
            ("partitionKeys", &fields(&table.partition_keys)),
            ("parameters", &java_map(properties)),
            ("viewOriginalText", &view.map_or("null", |text| &text.original)),
            ("viewExpandedText", &view.map_or("null", |text| &text.expanded)),
            ("tableType", &table_type(table.kind)),
            ("rewriteEnabled", &view.is_some_and(|text| text.rewrite_enabled)),
            ("catName", &"hive"),
            ("ownerType", &owner_type(&table.owner)),
        ],
    )
}

fn storage(subject: &Subject) -> String {
    let storage = subject.storage();
    let [buckets, bucket_columns, sort_columns] = bucket_texts(storage);
    let serde = object(
        "SerDeInfo",
        &[
            ("name", &"null"),
            ("serializationLib", &serde_class(storage)),
            ("parameters", &java_map(&storage.serde_properties)),
        ],
    );
    let skew = object(
        "SkewedInfo",
        &[
            ("skewedColNames", &java_list(storage.skew.iter().flat_map(|skew| &skew.columns))),
            ("skewedColValues", &java_list(storage.skew.iter().flat_map(|skew| &skew.values).map(java_list))),
            ("skewedColValueLocationMaps", &"{}"),
        ],
    );
    object(
        "StorageDescriptor",
        &[
            ("cols", &fields(&storage.columns)),
            ("location", &subject.location().map_or("null", |location| location.as_str())),
            ("inputFormat", &storage.format.input_format),
            ("outputFormat", &storage.format.output_format),
            ("compressed", &false),
            ("numBuckets", &buckets),
            ("serdeInfo", &serde),
            ("bucketCols", &bucket_columns),
            ("sortCols", &sort_columns),
            ("parameters", &"{}"),
            ("skewedInfo", &skew),
            ("storedAsSubDirectories", &storage.skew.as_ref().is_some_and(|skew| skew.stored_as_directories)),
        ],
    )
}

fn fields(fields: &[Field]) -> String {
    java_list(fields.iter().map(|field| {
        object(
            "FieldSchema",
            &[("name", &field.name), ("type", &field.ty), ("comment", &field.comment.as_deref().unwrap_or("null"))],
        )
    }))
}

fn object(class: &str, members: &[(&str, &dyn Display)]) -> String {
    format!("{class}({})", members.iter().map(|(name, value)| format!("{name}:{value}")).join(", "))
}
