//! Statements that change rows.

use super::{Cte, Expr, FromClause, Ident, ObjectName, PartitionSpec, Query, Relation, Span, Storage, Text};

/// `INSERT target query`. A WITH before INSERT arrives in the query, and so does the FROM of `FROM t INSERT ...`.
#[derive(Debug, Clone, PartialEq)]
pub struct Insert {
    pub target: InsertTarget,
    pub query: Query,
}

#[derive(Debug, Clone, PartialEq)]
pub enum InsertTarget {
    Table(TableTarget),
    Directory(DirectoryTarget),
}

#[derive(Debug, Clone, PartialEq)]
pub struct TableTarget {
    pub table: ObjectName,
    pub overwrite: bool,
    pub partition: Option<PartitionSpec>,
    /// `INSERT OVERWRITE ... PARTITION (...) IF NOT EXISTS`
    pub if_not_exists: bool,
    /// `INSERT INTO t (columns)`
    pub columns: Vec<Ident>,
}

/// `INSERT OVERWRITE [LOCAL] DIRECTORY 'path'`
#[derive(Debug, Clone, PartialEq)]
pub struct DirectoryTarget {
    pub local: bool,
    pub path: Text,
    pub storage: Storage,
}

/// `FROM source INSERT ... INSERT ...`, with two or more inserts.
#[derive(Debug, Clone, PartialEq)]
pub struct MultiInsert {
    pub with: Vec<Cte>,
    pub from: FromClause,
    /// Each query's body is one SELECT with no FROM of its own.
    pub inserts: Vec<Insert>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    pub table: ObjectName,
    pub alias: Option<Ident>,
    pub assignments: Vec<Assignment>,
    pub filter: Option<Expr>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    pub column: Ident,
    pub value: Expr,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Delete {
    pub table: ObjectName,
    pub alias: Option<Ident>,
    pub filter: Option<Expr>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Merge {
    pub with: Vec<Cte>,
    pub table: ObjectName,
    pub alias: Option<Ident>,
    pub source: Relation,
    pub on: Expr,
    /// In the order written: at most one UPDATE and one DELETE, of which the first has a condition if both are there.
    pub matched: Vec<WhenMatched>,
    pub not_matched: Option<WhenNotMatched>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct WhenMatched {
    pub condition: Option<Expr>,
    pub action: MatchedAction,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum MatchedAction {
    Update(Vec<Assignment>),
    Delete,
}

/// `WHEN NOT MATCHED [AND condition] THEN INSERT [(columns)] VALUES (values)`
#[derive(Debug, Clone, PartialEq)]
pub struct WhenNotMatched {
    pub condition: Option<Expr>,
    pub columns: Vec<Ident>,
    pub values: Vec<Expr>,
    pub span: Span,
}
