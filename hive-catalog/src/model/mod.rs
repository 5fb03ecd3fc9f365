//! The objects of a metastore, modelled on Hive's. Their serialized form is part of the metastore's schema.

mod constraint;
mod database;
mod descriptor;
mod foreign;
mod partition;
mod statistics;
mod table;

pub use constraint::{Constraint, ConstraintKind};
pub use database::{DEFAULT_DATABASE, Database, Function, Owner, Resource};
pub use descriptor::{Bucketing, Field, Skew, SortColumn, StorageDescriptor};
pub(crate) use partition::key_number;
pub use partition::{KeyFilter, KeyRanges, Partition, PartitionFilter};
pub use statistics::{BasicStatistics, ColumnStatistics, ColumnStatisticsMap};
pub use table::{AcidKind, Table, TableId, TableKind, TableName, ViewText};

/// The property in which Hive keeps the time of the last change, in seconds.
pub const LAST_DDL_TIME: &str = "transient_lastDdlTime";

/// Seconds since the epoch.
pub(crate) fn now() -> i64 {
    chrono::Utc::now().timestamp()
}

pub(crate) fn now_millis() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

/// Records that an object is being changed.
pub(crate) fn touch(properties: &mut hive_serde::Properties) {
    properties.insert(LAST_DDL_TIME.to_owned(), now().to_string());
}

pub(crate) fn is_true(properties: &hive_serde::Properties, key: &str) -> bool {
    properties.get(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}
