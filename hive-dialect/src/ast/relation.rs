//! The FROM clause.

use super::{Call, Expr, Ident, ObjectName, Property, Query, Span};

/// Joins apply from left to right. As in Hive, a comma binds like JOIN.
#[derive(Debug, Clone, PartialEq)]
pub struct FromClause {
    pub first: Relation,
    pub joins: Vec<Join>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub right: Relation,
    pub condition: JoinCondition,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    /// `JOIN`, `INNER JOIN`, `CROSS JOIN` or a comma. Any of them may have a condition or none.
    Inner,
    Left,
    Right,
    Full,
    LeftSemi,
    LeftAnti,
}

#[derive(Debug, Clone, PartialEq)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<Ident>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Relation {
    pub source: Source,
    pub alias: Option<Ident>,
    /// From `alias (a, b)`.
    pub column_aliases: Vec<Ident>,
    pub lateral_views: Vec<LateralView>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// A table, view or CTE.
    Table(Box<TableRef>),
    /// `(query)`, `(VALUES ...)` or `TABLE(VALUES ...)`.
    Subquery(Box<Query>),
    /// Joins in parentheses.
    Joined(Box<FromClause>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct TableRef {
    pub name: ObjectName,
    /// `t('key'='value')`: table properties for this read only.
    pub properties: Vec<Property>,
    pub sample: Option<TableSample>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TableSample {
    pub kind: SampleKind,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SampleKind {
    /// `BUCKET bucket OUT OF buckets [ON on]`, where `1 <= bucket <= buckets`.
    Bucket {
        bucket: u32,
        buckets: u32,
        on: Vec<Expr>,
    },
    /// From 0 to 100.
    Percent(f64),
    Rows(u64),
    /// `100M` and the like.
    Bytes(u64),
}

/// `LATERAL VIEW [OUTER] call alias [AS columns]`. `, LATERAL TABLE(VALUES ...)` arrives as a call of `inline`.
#[derive(Debug, Clone, PartialEq)]
pub struct LateralView {
    pub outer: bool,
    pub call: Call,
    pub alias: Ident,
    pub columns: Vec<Ident>,
    pub span: Span,
}
