//! ALTER statements that change metadata.

use super::{
    BinaryOp, Buckets, ColumnDef, Constraint, FileFormat, Ident, ObjectKind, ObjectName, PartitionSpec, PartitionValue,
    Property, Query, Skew, Span, Text, WithSource,
};

#[derive(Debug, Clone, PartialEq)]
pub enum AlterDatabase {
    SetProperties(Vec<Property>),
    SetOwner(Principal),
    SetLocation(Text),
    SetManagedLocation(Text),
}

/// `USER name`, `GROUP name` or `ROLE name`.
#[derive(Debug, Clone, PartialEq)]
pub struct Principal {
    /// In upper case.
    pub kind: &'static str,
    pub name: String,
}

/// ALTER TABLE, ALTER VIEW or ALTER MATERIALIZED VIEW.
#[derive(Debug, Clone, PartialEq)]
pub struct AlterTable {
    pub kind: ObjectKind,
    pub name: ObjectName,
    pub change: TableChange,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TableChange {
    Rename(ObjectName),
    SetProperties(Vec<Property>),
    UnsetProperties {
        keys: Vec<Text>,
        if_exists: bool,
    },
    SetOwner(Principal),
    /// None for NOT SKEWED.
    SetSkew(Option<Skew>),
    NotStoredAsDirectories,
    AddConstraint(Box<Constraint>),
    DropConstraint(Ident),
    /// `PARTITION COLUMN (name type)`
    RetypePartitionColumn(ColumnDef),
    /// `ALTER VIEW ... AS query`
    SetQuery(Box<WithSource<Query>>),
    /// `ENABLE REWRITE` or `DISABLE REWRITE`
    SetRewrite(bool),
    /// Each partition with its LOCATION.
    AddPartitions {
        partitions: Vec<(PartitionSpec, Option<Text>)>,
        if_not_exists: bool,
    },
    DropPartitions {
        selectors: Vec<PartitionSelector>,
        if_exists: bool,
        purge: bool,
    },
    RenamePartition {
        from: PartitionSpec,
        to: PartitionSpec,
    },
    /// Moves partitions out of `source`.
    ExchangePartitions {
        partition: PartitionSpec,
        source: ObjectName,
    },
    Touch(Option<PartitionSpec>),
    /// A change to the table or, with PARTITION (...), to some of its partitions.
    Columns {
        partition: Option<PartitionSpec>,
        change: Box<ColumnChange>,
        cascade: bool,
    },
    Storage {
        partition: Option<PartitionSpec>,
        change: StorageChange,
    },
    /// `UPDATE STATISTICS [FOR COLUMN column] SET (...)`
    SetStatistics {
        partition: Option<PartitionSpec>,
        column: Option<Ident>,
        values: Vec<Property>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum ColumnChange {
    Add(Vec<ColumnDef>),
    Replace(Vec<ColumnDef>),
    Change {
        old: Ident,
        new: Box<ColumnDef>,
        constraints: Vec<Constraint>,
        position: Option<ColumnPosition>,
    },
    /// `UPDATE COLUMNS`: take them from the SerDe.
    Update,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ColumnPosition {
    First,
    After(Ident),
}

#[derive(Debug, Clone, PartialEq)]
pub enum StorageChange {
    FileFormat(FileFormat),
    Location(Text),
    SerDe { class: Text, properties: Vec<Property> },
    SetSerDeProperties(Vec<Property>),
    UnsetSerDeProperties(Vec<Text>),
    Buckets(Buckets),
    BucketCount(u32),
    NotClustered,
    NotSorted,
}

/// `(a = 1, b < 'x')`: the partitions that pass every comparison.
#[derive(Debug, Clone, PartialEq)]
pub struct PartitionSelector {
    pub comparisons: Vec<(Ident, BinaryOp, PartitionValue)>,
    pub span: Span,
}
