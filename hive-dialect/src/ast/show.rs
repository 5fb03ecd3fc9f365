//! SHOW and DESCRIBE.

use super::{Expr, Ident, Limit, ObjectName, OrderItem, PartitionSpec, TablePartition, Text};

#[derive(Debug, Clone, PartialEq)]
pub enum Show {
    Databases {
        pattern: Option<String>,
    },
    /// `table_type` is from `WHERE table_type = '...'`.
    Tables {
        listing: Listing,
        extended: bool,
        table_type: Option<Text>,
    },
    Views(Listing),
    MaterializedViews(Listing),
    /// `SHOW TABLE EXTENDED`
    TableStatus {
        listing: Listing,
        partition: Option<PartitionSpec>,
    },
    Columns {
        table: ObjectName,
        pattern: Option<String>,
        sorted: bool,
    },
    Partitions(Box<ShowPartitions>),
    Functions {
        pattern: Option<String>,
    },
    CreateDatabase(Ident),
    CreateTable(ObjectName),
    Properties {
        table: ObjectName,
        key: Option<String>,
    },
    Conf(Text),
}

/// `[IN database] [LIKE 'pattern']`
#[derive(Debug, Clone, PartialEq)]
pub struct Listing {
    pub database: Option<Ident>,
    pub pattern: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ShowPartitions {
    pub target: TablePartition,
    pub filter: Option<Expr>,
    pub order_by: Vec<OrderItem>,
    pub limit: Option<Limit>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Describe {
    Database {
        name: Ident,
        extended: bool,
    },
    /// The name may be an operator, such as `+`.
    Function {
        name: ObjectName,
        extended: bool,
    },
    /// `column` is empty, or a column and the path into it: fields, `$elem$`, `$key$` and `$value$`.
    Table {
        target: TablePartition,
        column: Vec<Ident>,
        detail: Detail,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Plain,
    Extended,
    Formatted,
}
