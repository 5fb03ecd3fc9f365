//! CREATE, DROP and TRUNCATE.

use super::{
    AlterDatabase, AlterTable, ColumnDef, Expr, Ident, ObjectName, Property, Query, Span, Storage, TablePartition,
    Text, WithSource,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Ddl {
    CreateDatabase(CreateDatabase),
    AlterDatabase { name: Ident, change: AlterDatabase },
    DropDatabase { name: Ident, if_exists: bool, cascade: bool },
    CreateTable(Box<CreateTable>),
    CreateView(Box<CreateView>),
    AlterTable(Box<AlterTable>),
    DropTable { kind: ObjectKind, name: ObjectName, if_exists: bool, purge: bool },
    Truncate { target: TablePartition, force: bool },
    CreateMacro(Box<CreateMacro>),
    DropMacro { name: Ident, if_exists: bool },
    CreateFunction(CreateFunction),
    DropFunction { name: ObjectName, temporary: bool, if_exists: bool },
    ReloadFunctions,
}

/// The word by which a statement names its object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObjectKind {
    Table,
    View,
    MaterializedView,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateDatabase {
    pub name: Ident,
    pub if_not_exists: bool,
    pub comment: Option<String>,
    pub location: Option<Text>,
    pub managed_location: Option<Text>,
    pub properties: Vec<Property>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateTable {
    pub name: ObjectName,
    pub if_not_exists: bool,
    pub temporary: bool,
    pub external: bool,
    pub transactional: bool,
    pub like: Option<Like>,
    pub columns: Vec<ColumnDef>,
    /// Those written on a column, and those written on their own.
    pub constraints: Vec<Constraint>,
    pub comment: Option<String>,
    pub partitioning: Partitioning,
    pub buckets: Option<Buckets>,
    pub skew: Option<Skew>,
    pub storage: Storage,
    pub location: Option<Text>,
    pub properties: Vec<Property>,
}

impl CreateTable {
    /// `CREATE TABLE name`, with no clause.
    pub fn named(name: ObjectName) -> Self {
        Self {
            name,
            if_not_exists: false,
            temporary: false,
            external: false,
            transactional: false,
            like: None,
            columns: Vec::new(),
            constraints: Vec::new(),
            comment: None,
            partitioning: Partitioning::Columns(Vec::new()),
            buckets: None,
            skew: None,
            storage: Storage::default(),
            location: None,
            properties: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Like {
    Table(ObjectName),
    /// `LIKE FILE PARQUET 'path'`
    File {
        format: Ident,
        path: Text,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Partitioning {
    /// Empty for a table without partitions.
    Columns(Vec<ColumnDef>),
    /// Columns of the query, in CREATE ... AS SELECT.
    Names(Vec<Ident>),
}

/// `CLUSTERED BY (columns) [SORTED BY (sorted_by)] INTO count BUCKETS`
#[derive(Debug, Clone, PartialEq)]
pub struct Buckets {
    pub columns: Vec<Ident>,
    pub sorted_by: Vec<SortColumn>,
    pub count: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SortColumn {
    pub column: Ident,
    pub descending: bool,
}

/// `SKEWED BY (columns) ON (values) [STORED AS DIRECTORIES]`
#[derive(Debug, Clone, PartialEq)]
pub struct Skew {
    pub columns: Vec<Ident>,
    /// Each has one value for each column.
    pub values: Vec<Vec<String>>,
    pub as_directories: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Constraint {
    pub name: Option<Ident>,
    pub kind: ConstraintKind,
    /// Empty for a CHECK that is written on its own.
    pub columns: Vec<Ident>,
    /// ENABLE or ENFORCED, against DISABLE or NOT ENFORCED. None where the statement says neither; so too below.
    pub enable: Option<bool>,
    pub validate: Option<bool>,
    pub rely: Option<bool>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ConstraintKind {
    NotNull,
    Default(WithSource<Expr>),
    Check(WithSource<Expr>),
    PrimaryKey,
    Unique,
    ForeignKey { table: ObjectName, columns: Vec<Ident> },
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateView {
    pub name: ObjectName,
    pub or_replace: bool,
    pub if_not_exists: bool,
    /// Names, each with its comment.
    pub columns: Vec<(Ident, Option<String>)>,
    pub comment: Option<String>,
    pub partitioned_on: Vec<Ident>,
    pub properties: Vec<Property>,
    pub query: WithSource<Query>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateMaterializedView {
    /// The table that holds the rows, as CREATE TABLE ... AS SELECT would declare it.
    pub table: CreateTable,
    pub rewrite: bool,
    /// `CLUSTERED ON` gives both of these.
    pub distributed_on: Vec<Ident>,
    pub sorted_on: Vec<Ident>,
    pub query: WithSource<Query>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateMacro {
    pub name: Ident,
    pub parameters: Vec<ColumnDef>,
    pub body: WithSource<Expr>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateFunction {
    pub name: ObjectName,
    pub temporary: bool,
    pub class: Text,
    /// `USING JAR '...', FILE '...'`
    pub resources: Vec<(ResourceKind, Text)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResourceKind {
    Jar,
    File,
    Archive,
}
