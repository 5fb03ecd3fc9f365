//! How the files of a table or partition are laid out and encoded.

use hive_serde::format::StorageFormat;
use hive_serde::{Column, HiveType, Properties};
use serde::{Deserialize, Serialize};

/// A column or partition key as it was declared.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: HiveType,
    pub comment: Option<String>,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: HiveType) -> Self {
        Self { name: name.into(), ty, comment: None }
    }

    pub fn column(&self) -> Column {
        Column::new(&self.name, self.ty.clone())
    }
}

/// Hive's storage descriptor without its location, so that partitions can share one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StorageDescriptor {
    /// Without the partition keys.
    pub columns: Vec<Field>,
    pub format: StorageFormat,
    pub serde_properties: Properties,
    pub bucketing: Option<Bucketing>,
    pub skew: Option<Skew>,
    /// Some files came as they were, by LOAD DATA, so their rows may not be bucketed and sorted as declared.
    pub has_loaded_files: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bucketing {
    pub columns: Vec<String>,
    pub count: u32,
    pub sorted_by: Vec<SortColumn>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SortColumn {
    pub name: String,
    pub ascending: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Skew {
    pub columns: Vec<String>,
    /// The frequent combinations, each with a value for every column.
    pub values: Vec<Vec<String>>,
    pub stored_as_directories: bool,
}
