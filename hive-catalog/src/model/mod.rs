//! The objects of a metastore, modelled on Hive's. Their serialized form is part of the metastore's schema.

mod constraint;
mod database;
mod descriptor;
mod partition;
mod statistics;
mod table;

pub use constraint::{Constraint, ConstraintKind};
pub use database::{DEFAULT_DATABASE, Database, Function, Owner, Resource};
pub use descriptor::{Bucketing, Field, Skew, SortColumn, StorageDescriptor};
pub use partition::{KeyFilter, KeyRanges, Partition, PartitionFilter};
pub use statistics::{BasicStatistics, ColumnStatistics, ColumnStatisticsMap};
pub use table::{AcidKind, Table, TableId, TableKind, TableName, ViewText};

/// The property in which Hive keeps the time of the last change, in seconds.
pub const LAST_DDL_TIME: &str = "transient_lastDdlTime";

/// Seconds since the epoch.
pub(crate) fn now() -> i64 {
    chrono::Utc::now().timestamp()
}

pub(crate) fn is_true(properties: &hive_serde::Properties, key: &str) -> bool {
    properties.get(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}
