//! Statements, grouped by what it takes to run them.

use super::{
    CreateMaterializedView, CreateTable, Ddl, Delete, Describe, Expr, Ident, Insert, Limit, Merge, MultiInsert,
    ObjectName, OrderItem, PartitionSpec, Property, Query, Show, Text, Update,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Statement {
    Query(Box<Query>),
    Insert(Box<Insert>),
    MultiInsert(Box<MultiInsert>),
    Update(Box<Update>),
    Delete(Box<Delete>),
    Merge(Box<Merge>),
    CreateTableAs {
        table: Box<CreateTable>,
        query: Box<Query>,
    },
    CreateMaterializedView(Box<CreateMaterializedView>),
    RebuildMaterializedView(ObjectName),
    Explain(Box<Explain>),
    Use(Ident),
    /// A change of metadata that runs no query.
    Ddl(Box<Ddl>),
    Show(Box<Show>),
    Describe(Box<Describe>),
    Load(Box<Load>),
    Export(Box<Export>),
    Import(Box<Import>),
    Msck(Box<Msck>),
    Analyze(Box<Analyze>),
    /// `ALTER TABLE t [PARTITION (...)] CONCATENATE`
    Concatenate(TablePartition),
    Transaction(Box<TransactionStatement>),
}

/// `table [PARTITION (...)]`
#[derive(Debug, Clone, PartialEq)]
pub struct TablePartition {
    pub table: ObjectName,
    pub partition: Option<PartitionSpec>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Explain {
    pub options: Vec<ExplainOption>,
    pub statement: Statement,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExplainOption {
    Analyze,
    Ast,
    Authorization,
    /// `CBO [COST | JOINCOST]`
    Cbo,
    Ddl,
    Debug,
    Dependency,
    Extended,
    Formatted,
    Locks,
    Logical,
    Reoptimization,
    Rewrite,
    /// `VECTORIZATION [ONLY] [SUMMARY | OPERATOR | EXPRESSION | DETAIL]`
    Vectorization,
}

/// `LOAD DATA [LOCAL] INPATH 'path' [OVERWRITE] INTO TABLE target`
#[derive(Debug, Clone, PartialEq)]
pub struct Load {
    pub local: bool,
    pub path: Text,
    pub overwrite: bool,
    pub target: TablePartition,
    /// The two classes of `INPUTFORMAT '...' SERDE '...'`, with which the files are to be read and rewritten.
    pub read_as: Option<(Text, Text)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Export {
    pub source: TablePartition,
    pub path: Text,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Import {
    pub external: bool,
    pub target: Option<TablePartition>,
    pub path: Text,
    pub location: Option<Text>,
}

/// `MSCK [REPAIR] TABLE t [ADD | DROP | SYNC PARTITIONS [(filter)]]`
#[derive(Debug, Clone, PartialEq)]
pub struct Msck {
    pub repair: bool,
    pub table: ObjectName,
    /// True for ADD, for SYNC, and when no word is given.
    pub add: bool,
    /// True for DROP and SYNC.
    pub drop: bool,
    /// A condition on partition columns.
    pub filter: Option<Expr>,
}

/// `ANALYZE TABLE target COMPUTE STATISTICS ...`
#[derive(Debug, Clone, PartialEq)]
pub struct Analyze {
    pub target: TablePartition,
    pub scope: AnalyzeScope,
}

#[derive(Debug, Clone, PartialEq)]
pub enum AnalyzeScope {
    Table,
    NoScan,
    /// `FOR COLUMNS`; empty for all of them.
    Columns(Vec<Ident>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum TransactionStatement {
    Compact(Compact),
    ShowCompactions(ShowCompactions),
    ShowTransactions,
    ShowLocks { scope: Scope, extended: bool },
    AbortTransactions(Vec<u64>),
    AbortCompactions(Vec<u64>),
}

/// `ALTER TABLE target COMPACT 'kind' [AND WAIT] [POOL 'pool'] [WITH OVERWRITE TBLPROPERTIES (...)]`
#[derive(Debug, Clone, PartialEq)]
pub struct Compact {
    pub target: TablePartition,
    pub kind: Text,
    pub wait: bool,
    pub pool: Option<String>,
    pub properties: Vec<Property>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ShowCompactions {
    pub id: Option<u64>,
    pub scope: Scope,
    pub pool: Option<String>,
    pub kind: Option<String>,
    pub status: Option<String>,
    pub order_by: Vec<OrderItem>,
    pub limit: Option<Limit>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Scope {
    #[default]
    Warehouse,
    Database(Ident),
    Table(TablePartition),
}
