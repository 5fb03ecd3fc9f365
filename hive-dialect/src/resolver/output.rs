//! What resolving a statement yields.

use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;
use hive_serde::HiveType;

use super::Table;
use crate::nodes::SharedPlan;

/// The plan's fields have opaque names, and match `columns` by position.
#[derive(Debug, Clone)]
pub struct ResolvedQuery {
    pub plan: LogicalPlan,
    pub columns: Vec<OutputColumn>,
    /// Whether the rows are in one total order, which a write must keep by making one file.
    pub ordered: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutputColumn {
    /// Hive's name, such as `_c1`. Columns with different qualifiers may have the same.
    pub name: String,
    /// What `hive.cli.print.header` shows before the name and a dot.
    pub qualifier: Option<String>,
    pub ty: HiveType,
}

/// The rows for one target of an INSERT.
#[derive(Debug, Clone)]
pub struct ResolvedInsert {
    /// For a table, its stored columns and then all its partition keys, in their types, with constraints enforced.
    /// For a directory, the query's own columns.
    pub rows: ResolvedQuery,
    /// One entry for each partition key of a table: its text where the statement fixes it, None where it is dynamic.
    pub static_partition: Vec<Option<String>>,
}

#[derive(Debug, Clone)]
pub struct ResolvedMultiInsert {
    pub source: SharedPlan,
    /// In the statement's order. Each reads `source` through a [`crate::nodes::SharedScan`].
    pub inserts: Vec<ResolvedInsert>,
}

/// UPDATE, DELETE or MERGE, as rows to delete and rows to insert.
#[derive(Clone)]
pub struct ResolvedChange {
    pub table: Arc<Table>,
    /// Read by both plans below, through a [`crate::nodes::SharedScan`] each. None if there is only one of them.
    pub source: Option<SharedPlan>,
    /// ROW__ID, then the partition keys.
    pub deletes: Option<LogicalPlan>,
    /// The stored columns, then the partition keys.
    pub inserts: Option<LogicalPlan>,
}
