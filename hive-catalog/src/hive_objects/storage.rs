//! Storage descriptors and their columns.

use hive_serde::format::StorageFormat;
use hive_thrift::metastore as hms;

use super::update_properties;
use crate::model::is_true;
use crate::{Bucketing, Error, Field, Result, Skew, SortColumn, StorageDescriptor, TableName};

/// Among a descriptor's parameters, which no statement of Hive's shows or sets.
const HAS_LOADED_FILES: &str = "datafusion.hive.loaded.files";
const NO_BUCKETS: i32 = -1;

pub(crate) fn read_fields(table: &TableName, fields: &[hms::FieldSchema]) -> Result<Vec<Field>> {
    let read = |hms::FieldSchema { name, ty, comment }: &hms::FieldSchema| {
        let ty = ty.parse().map_err(|error| Error::invalid(format!("column {name} of {table}: {error}")))?;
        Ok(Field { name: name.to_lowercase(), ty, comment: comment.clone() })
    };
    fields.iter().map(read).collect()
}

pub(crate) fn write_fields(fields: &[Field]) -> Vec<hms::FieldSchema> {
    let write = |Field { name, ty, comment }: &Field| hms::FieldSchema {
        name: name.clone(),
        ty: ty.to_string(),
        comment: comment.clone(),
    };
    fields.iter().map(write).collect()
}

pub(crate) fn read_storage(table: &TableName, raw: &hms::Storage) -> Result<StorageDescriptor> {
    let lower = |names: &[String]| names.iter().map(|name| name.to_lowercase()).collect();
    let sort_column = |by: &hms::Order| SortColumn { name: by.column.to_lowercase(), ascending: by.ascending == 1 };
    let count = u32::try_from(raw.buckets).ok().filter(|count| *count > 0 && !raw.bucket_columns.is_empty());
    let class = |name: &Option<String>| name.clone().unwrap_or_default();
    Ok(StorageDescriptor {
        columns: read_fields(table, &raw.columns)?,
        format: StorageFormat {
            serde: class(&raw.serde.class),
            input_format: class(&raw.input_format),
            output_format: class(&raw.output_format),
        },
        serde_properties: raw.serde.parameters.clone(),
        bucketing: count.map(|count| Bucketing {
            columns: lower(&raw.bucket_columns),
            count,
            sorted_by: raw.sort_columns.iter().map(sort_column).collect(),
        }),
        skew: raw.skew.as_ref().filter(|skew| !skew.columns.is_empty()).map(|skew| Skew {
            columns: lower(&skew.columns),
            values: skew.values.clone(),
            stored_as_directories: raw.skew_in_directories.unwrap_or_default(),
        }),
        has_loaded_files: is_true(&raw.parameters, HAS_LOADED_FILES),
    })
}

pub(super) fn blank_storage() -> hms::Storage {
    let skew = Some(hms::Skew::default());
    hms::Storage { buckets: NO_BUCKETS, skew, skew_in_directories: Some(false), ..Default::default() }
}

pub(super) fn update_storage(raw: &mut hms::Storage, seen: &StorageDescriptor, new: &StorageDescriptor) {
    if seen.columns != new.columns {
        raw.columns = write_fields(&new.columns);
    }
    if seen.format != new.format {
        let class = |name: &String| Some(name.clone()).filter(|name| !name.is_empty());
        raw.serde.class = class(&new.format.serde);
        (raw.input_format, raw.output_format) = (class(&new.format.input_format), class(&new.format.output_format));
    }
    update_properties(&mut raw.serde.parameters, &seen.serde_properties, &new.serde_properties);
    if seen.bucketing != new.bucketing {
        let order = |by: &SortColumn| hms::Order { column: by.name.clone(), ascending: by.ascending.into() };
        raw.buckets = new.bucketing.as_ref().map_or(NO_BUCKETS, |by| by.count.cast_signed());
        raw.bucket_columns = new.bucketing.iter().flat_map(|by| by.columns.clone()).collect();
        raw.sort_columns = new.bucketing.iter().flat_map(|by| &by.sorted_by).map(order).collect();
    }
    if seen.skew != new.skew {
        let write = |Skew { columns, values, .. }| hms::Skew { columns, values, ..Default::default() };
        raw.skew = Some(new.skew.clone().map(write).unwrap_or_default());
        raw.skew_in_directories = Some(new.skew.as_ref().is_some_and(|skew| skew.stored_as_directories));
    }
    // It says nothing about files that claim no buckets.
    match new.has_loaded_files && new.bucketing.is_some() {
        true => raw.parameters.insert(HAS_LOADED_FILES.to_owned(), "true".to_owned()),
        false => raw.parameters.remove(HAS_LOADED_FILES),
    };
}
