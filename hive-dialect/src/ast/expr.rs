//! Expressions.
//!
//! Forms that Hive defines as functions arrive as calls: `a || b` is `concat`, `(a, b)` is `struct`,
//! `EXTRACT(YEAR FROM x)` is `year`, `FLOOR(x TO DAY)` is `floor_day`, `TRIM(LEADING c FROM s)` is `ltrim(s, c)`, and
//! a bare `CURRENT_DATE` or `CURRENT_TIMESTAMP` is a call without arguments. Parentheses leave no node.

use hive_serde::HiveType;

use super::{Ident, ObjectName, OrderItem, Query, Span};

#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    /// Whether this is the bare word DEFAULT, which INSERT, UPDATE and MERGE take for a column's default.
    pub fn is_default_keyword(&self) -> bool {
        matches!(&self.kind, ExprKind::Column(column) if column.name == "default" && column.quoted.is_none())
    }

    /// The fields of `(a, b)` or `struct(a, b)`.
    pub fn as_tuple(&self) -> Option<&[Expr]> {
        match &self.kind {
            ExprKind::Call(call) if call.name.name == "struct" && call.name.database.is_none() => Some(&call.args),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// A column, a virtual column such as `grouping__id`, or the table alias under a [`ExprKind::Field`].
    Column(Ident),
    /// `base.field`: a struct's field, or a column of the table that `base` names.
    Field {
        base: Box<Expr>,
        field: Ident,
    },
    /// `base[index]`
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    /// `*` or `t.*`, in a select list or among a function's arguments, as in `count(*)`.
    Star(Option<ObjectName>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Two or more operands.
    And(Vec<Expr>),
    /// Two or more operands.
    Or(Vec<Expr>),
    /// `operand IS [NOT] test`
    Is {
        operand: Box<Expr>,
        test: IsTest,
        negated: bool,
    },
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
        negated: bool,
    },
    InList {
        operand: Box<Expr>,
        list: Vec<Expr>,
        negated: bool,
    },
    /// In `(a, b) IN (SELECT ...)` the operand is a call of `struct`.
    InSubquery {
        operand: Box<Expr>,
        query: Box<Query>,
        negated: bool,
    },
    /// `operand op ANY|SOME|ALL (query)`
    Quantified {
        operand: Box<Expr>,
        op: BinaryOp,
        quantifier: Quantifier,
        query: Box<Query>,
    },
    /// `operand [NOT] LIKE ANY|ALL (patterns)`. The NOT negates the whole test.
    LikeQuantified {
        operand: Box<Expr>,
        quantifier: Quantifier,
        patterns: Vec<Expr>,
        negated: bool,
    },
    Exists(Box<Query>),
    Subquery(Box<Query>),
    Case {
        operand: Option<Box<Expr>>,
        arms: Vec<CaseArm>,
        otherwise: Option<Box<Expr>>,
    },
    /// `CAST(operand AS ty [FORMAT 'format'])`, or `ty(operand)`
    Cast {
        operand: Box<Expr>,
        ty: HiveType,
        format: Option<String>,
    },
    /// `INTERVAL '1-2' YEAR TO MONTH`, `INTERVAL (n) DAY` or `30 days`.
    Interval {
        value: Box<Expr>,
        unit: IntervalUnit,
    },
    Call(Box<Call>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// `digits` has no sign and no suffix, and may have a point and an exponent: `1`, `1.`, `.5`, `1e-3`.
    Number {
        digits: String,
        suffix: Option<NumberSuffix>,
    },
    /// Escapes are undone and adjacent literals joined.
    String(String),
    /// The text of `DATE '...'`, not yet checked.
    Date(String),
    /// The text of `TIMESTAMP '...'`, not yet checked. With a zone in it, it is a TIMESTAMP WITH LOCAL TIME ZONE.
    Timestamp(String),
    /// The text of `TIMESTAMPLOCALTZ '...'`, not yet checked.
    TimestampLocalTz(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NumberSuffix {
    /// `Y`
    TinyInt,
    /// `S`
    SmallInt,
    /// `L`
    BigInt,
    /// `D`
    Double,
    /// `BD`
    Decimal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    BitNot,
    /// `NOT` or `!`. Also wraps `NOT LIKE`, `NOT RLIKE` and `IS DISTINCT FROM`.
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `DIV`
    IntegerDivide,
    Modulo,
    BitAnd,
    BitOr,
    BitXor,
    Eq,
    NotEq,
    /// `<=>` or `IS NOT DISTINCT FROM`
    NullSafeEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
    Like,
    /// `RLIKE` or `REGEXP`
    RLike,
}

impl BinaryOp {
    pub fn is_arithmetic(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Subtract | Multiply | Divide | IntegerDivide | Modulo | BitAnd | BitOr | BitXor)
    }

    /// The name of the function that Hive registers for the operator.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::IntegerDivide => "div",
            Self::Modulo => "%",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Eq => "=",
            Self::NotEq => "<>",
            Self::NullSafeEq => "<=>",
            Self::Lt => "<",
            Self::LtEq => "<=",
            Self::Gt => ">",
            Self::GtEq => ">=",
            Self::Like => "like",
            Self::RLike => "rlike",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IsTest {
    /// `IS NULL` or `IS UNKNOWN`
    Null,
    True,
    False,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantifier {
    Any,
    All,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CaseArm {
    pub when: Expr,
    pub then: Expr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IntervalUnit {
    YearToMonth,
    DayToSecond,
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub name: ObjectName,
    pub args: Vec<Expr>,
    pub distinct: bool,
    /// `IGNORE NULLS` or `RESPECT NULLS`, inside the parentheses or after them.
    pub nulls: Option<NullTreatment>,
    /// `WITHIN GROUP (ORDER BY ...)`
    pub within_group: Vec<OrderItem>,
    pub over: Option<WindowSpec>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NullTreatment {
    Ignore,
    Respect,
}

/// DISTRIBUTE BY, SORT BY and CLUSTER BY in a window arrive as PARTITION BY and ORDER BY.
#[derive(Debug, Clone, PartialEq)]
pub struct WindowSpec {
    /// The named window that this one is, or builds on.
    pub base: Option<Ident>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub frame: Option<WindowFrame>,
    pub span: Span,
}

/// A frame without BETWEEN ends at the current row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WindowFrame {
    pub units: FrameUnits,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameUnits {
    Rows,
    Range,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(u64),
    CurrentRow,
    Following(u64),
    UnboundedFollowing,
}
