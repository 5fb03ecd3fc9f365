//! How the files of a table or partition are laid out and encoded.

use std::sync::Arc;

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

impl StorageDescriptor {
    /// Whether files that were written by this descriptor are bucketed and sorted as `other` says.
    pub(crate) fn fits_layout_of(&self, other: &Self) -> bool {
        other.bucketing.is_none() || (self.bucketing == other.bucketing && self.layout_keys() == other.layout_keys())
    }

    /// The position and type of each column by which rows are bucketed or sorted.
    fn layout_keys(&self) -> Vec<Option<(usize, &HiveType)>> {
        let names =
            self.bucketing.iter().flat_map(|by| by.columns.iter().chain(by.sorted_by.iter().map(|by| &by.name)));
        let column = |name: &String| self.columns.iter().enumerate().find(|(_, column)| column.name == *name);
        names.map(|name| column(name).map(|(position, column)| (position, &column.ty))).collect()
    }

    pub(crate) fn with_loaded_files(self: &Arc<Self>, has_loaded_files: bool) -> Arc<Self> {
        match self.has_loaded_files == has_loaded_files {
            true => self.clone(),
            false => Arc::new(Self { has_loaded_files, ..self.as_ref().clone() }),
        }
    }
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
