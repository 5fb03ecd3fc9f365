//! Queries. `FROM t SELECT ...` arrives as `SELECT ... FROM t`.

use super::{ColumnDef, Expr, FromClause, Ident, LateralView, RowFormat, Span, Text, WindowSpec};

#[derive(Debug, Clone, PartialEq)]
pub struct Query {
    pub with: Vec<Cte>,
    pub body: QueryBody,
    pub order_by: Vec<OrderItem>,
    pub cluster_by: Vec<Expr>,
    pub distribute_by: Vec<Expr>,
    pub sort_by: Vec<OrderItem>,
    pub limit: Option<Limit>,
    pub span: Span,
}

impl Query {
    /// A query with no clause around its body.
    pub fn of(body: QueryBody, span: Span) -> Self {
        let (order_by, cluster_by, distribute_by, sort_by) = Default::default();
        Self { with: Vec::new(), body, order_by, cluster_by, distribute_by, sort_by, limit: None, span }
    }
}

/// `name [(columns)] AS (query)`
#[derive(Debug, Clone, PartialEq)]
pub struct Cte {
    pub name: Ident,
    pub columns: Vec<Ident>,
    pub query: Query,
}

#[derive(Debug, Clone, PartialEq)]
pub enum QueryBody {
    Select(Box<Select>),
    Values(Values),
    /// As in Hive, all set operators have one precedence and apply from left to right.
    SetOperation {
        first: Box<QueryBody>,
        rest: Vec<SetOperand>,
    },
    /// A query in parentheses.
    Nested(Box<Query>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Values {
    /// One or more rows. The parser does not compare their lengths.
    pub rows: Vec<Vec<Expr>>,
    /// From `VALUES (1 AS a, 2 AS b), ...`; empty if the first row names nothing.
    pub names: Vec<Ident>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SetOperand {
    pub op: SetOperator,
    pub all: bool,
    pub body: QueryBody,
    /// The operator's place.
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    /// `EXCEPT` or `MINUS`
    Except,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Select {
    pub hints: Vec<Hint>,
    pub distinct: bool,
    pub projection: Projection,
    pub from: Option<FromClause>,
    /// Written after the select list of a FROM-first query; they apply to the whole FROM clause.
    pub lateral_views: Vec<LateralView>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub windows: Vec<NamedWindow>,
    pub qualify: Option<Expr>,
    pub span: Span,
}

/// One item of `/*+ MAPJOIN(a, b), ... */`.
#[derive(Debug, Clone, PartialEq)]
pub struct Hint {
    /// In lower case, like the arguments.
    pub name: String,
    pub args: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Projection {
    Items(Vec<SelectItem>),
    Transform(Box<Transform>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct SelectItem {
    pub expr: Expr,
    /// None, one, or for a table function the several of `AS (a, b)`.
    pub aliases: Vec<Ident>,
}

/// `SELECT TRANSFORM(args)`, `MAP args` or `REDUCE args`, then `USING 'command'`.
#[derive(Debug, Clone, PartialEq)]
pub struct Transform {
    pub args: Vec<Expr>,
    pub input_format: Option<RowFormat>,
    pub record_writer: Option<Text>,
    pub command: Text,
    /// Empty without AS. A column written without a type is a STRING.
    pub columns: Vec<ColumnDef>,
    pub output_format: Option<RowFormat>,
    pub record_reader: Option<Text>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub struct GroupBy {
    /// Empty for `GROUP BY ()` and for `GROUP BY GROUPING SETS (...)`.
    pub keys: Vec<Expr>,
    pub grouping: Grouping,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Grouping {
    Plain,
    /// `ROLLUP (keys)` or `keys WITH ROLLUP`
    Rollup,
    /// `CUBE (keys)` or `keys WITH CUBE`
    Cube,
    Sets(Vec<Vec<Expr>>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct NamedWindow {
    pub name: Ident,
    pub spec: WindowSpec,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OrderItem {
    pub expr: Expr,
    pub descending: bool,
    /// None without NULLS FIRST or NULLS LAST.
    pub nulls_first: Option<bool>,
}

/// `LIMIT count`, `LIMIT offset, count` or `LIMIT count OFFSET offset`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    pub offset: u64,
    pub count: u64,
}
