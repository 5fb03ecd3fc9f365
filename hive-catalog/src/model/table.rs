//! Tables and views.

use std::fmt;

use hive_serde::Properties;
use serde::{Deserialize, Serialize};

use super::{
    BasicStatistics, ColumnStatisticsMap, Constraint, Field, LAST_DDL_TIME, Owner, StorageDescriptor, is_true,
};
use crate::{Error, Location, Result};

/// A table's database and name, both in lower case.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TableName {
    pub database: String,
    pub name: String,
}

impl TableName {
    pub fn new(database: &str, name: &str) -> Self {
        Self { database: database.to_lowercase(), name: name.to_lowercase() }
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.name)
    }
}

/// Stays with a table when it is renamed, and is never used again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableId(pub i64);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableKind {
    #[default]
    Managed,
    External,
    View,
    MaterializedView,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AcidKind {
    /// ORC files of row events; rows can be updated and deleted.
    Full,
    /// Plain files of any format in base and delta directories.
    InsertOnly,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ViewText {
    /// The query as it was written.
    pub original: String,
    /// The query with its names qualified.
    pub expanded: String,
    /// The database in which names that are not qualified are looked up.
    pub database: String,
    pub rewrite_enabled: bool,
}

/// Creating a table fills in its `id`, `create_time`, and an empty `owner` or `location`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub id: TableId,
    pub name: TableName,
    /// Follows the property `EXTERNAL` whenever a table is created or altered.
    pub kind: TableKind,
    pub temporary: bool,
    pub owner: Owner,
    pub create_time: i64,
    /// A view has none.
    pub location: Option<Location>,
    pub storage: StorageDescriptor,
    pub partition_keys: Vec<Field>,
    /// As in Hive, these include the `comment` and the basic statistics.
    pub properties: Properties,
    pub view: Option<ViewText>,
    pub constraints: Vec<Constraint>,
    pub column_statistics: ColumnStatisticsMap,
}

impl Table {
    pub fn is_partitioned(&self) -> bool {
        !self.partition_keys.is_empty()
    }

    /// The stored columns, then the partition keys.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.storage.columns.iter().chain(&self.partition_keys)
    }

    /// The table's location, or the refusal to treat a view as files.
    pub fn directory(&self) -> Result<&Location> {
        self.location.as_ref().ok_or_else(|| Error::invalid(format!("{} is a view, and has no files", self.name)))
    }

    /// How the table is transactional, if it is.
    pub fn acid(&self) -> Option<AcidKind> {
        let flavour = self.properties.get("transactional_properties");
        let insert_only = flavour.is_some_and(|flavour| flavour.eq_ignore_ascii_case("insert_only"));
        is_true(&self.properties, "transactional").then_some(if insert_only {
            AcidKind::InsertOnly
        } else {
            AcidKind::Full
        })
    }

    /// Whether DROP and TRUNCATE remove the table's files.
    pub fn owns_data(&self) -> bool {
        match self.kind {
            TableKind::Managed | TableKind::MaterializedView => true,
            TableKind::External => is_true(&self.properties, "external.table.purge"),
            TableKind::View => false,
        }
    }

    /// Whether both put a row in the same bucket.
    pub fn hashes_like(&self, other: &Self) -> bool {
        let is_murmur = |table: &Self| table.properties.get("bucketing_version").is_some_and(|version| version == "2");
        is_murmur(self) == is_murmur(other)
    }

    /// Whether removed data bypasses the trash.
    pub(crate) fn purges(&self) -> bool {
        self.temporary || is_true(&self.properties, "auto.purge") || is_true(&self.properties, "skip.trash")
    }

    /// The table without what every write changes.
    pub(crate) fn definition(&self) -> Self {
        let mut table = self.clone();
        BasicStatistics::default().write(&mut table.properties);
        table.properties.remove(LAST_DDL_TIME);
        table.column_statistics.clear();
        table.storage.has_loaded_files = false;
        table
    }
}
