//! Expressions.
//!
//! An aggregate, a window function or a subquery needs a plan node of its own. The [`Binder`] puts a new column in its
//! place and keeps it, and the clause that is being resolved then builds the nodes that define those columns.

mod call;
mod chain;
mod column;
mod foreign;
mod literal;
mod operator;
mod select_list;
mod star;
mod window;

use std::collections::HashMap;

use arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::common::{Column, DFSchema, ScalarValue};
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::physical_expr::create_physical_expr;
use hive_functions::{OrderKey, Over, TypedExpr};
use hive_serde::HiveType;
use indexmap::IndexMap;

pub(super) use literal::position;

use super::Resolver;
use super::scope::{Env, Scope};
use super::subquery::Subquery;
use crate::ast::{self, ExprKind};
use crate::{Error, Result};

/// Where an expression stands, which decides what it may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Clause {
    /// Outside any query: no subqueries either.
    Standalone(&'static str),
    /// Before grouping: no aggregates or windows.
    Row(&'static str),
    Select,
    Having {
        hides_inputs: bool,
    },
    /// QUALIFY, ORDER BY and its kin.
    AfterSelect,
}

impl Clause {
    fn name(self) -> &'static str {
        match self {
            Self::Standalone(name) | Self::Row(name) => name,
            Self::Select => "the select list",
            Self::Having { .. } => "HAVING",
            Self::AfterSelect => "a clause after the select list",
        }
    }
}

/// The call whose arguments are being bound.
#[derive(Debug, Clone, Default)]
enum Inside {
    #[default]
    Nothing,
    Aggregate,
    /// None while the window itself is being bound.
    Window(Option<Box<Over>>),
}

pub(super) struct Binder<'a> {
    pub resolver: &'a Resolver<'a>,
    pub env: Env<'a>,
    pub scope: &'a Scope,
    pub clause: Clause,
    inside: Inside,
    /// The select list, by its names.
    pub outputs: Scope,
    pub named_windows: &'a [ast::NamedWindow],
    pub group_keys: Vec<TypedExpr>,
    /// A key such as `a + b` must stay visible at the start of `a + b + c`, however long that is.
    pub groups_by_arithmetic: bool,
    /// Stands for GROUPING__ID, in a query with GROUP BY.
    pub grouping_id: Option<Expr>,
    /// True even for one like `min(NULL)`, which leaves nothing to compute.
    pub has_aggregate: bool,
    pub aggregates: IndexMap<Expr, Column>,
    /// Each comes after those that it reads.
    pub windows: IndexMap<Expr, Column>,
    pub subqueries: Vec<Subquery>,
    /// Those in the arguments of aggregates.
    pub subqueries_before_grouping: Vec<Subquery>,
    /// Where each column is last named outside an aggregate.
    pub mentions: HashMap<Column, ast::Ident>,
}

impl<'a> Binder<'a> {
    pub fn new(resolver: &'a Resolver<'a>, env: Env<'a>, scope: &'a Scope, clause: Clause) -> Self {
        Self {
            resolver,
            env,
            scope,
            clause,
            inside: Inside::Nothing,
            outputs: Scope::default(),
            named_windows: &[],
            group_keys: Vec::new(),
            groups_by_arithmetic: false,
            grouping_id: None,
            has_aggregate: false,
            aggregates: IndexMap::new(),
            windows: IndexMap::new(),
            subqueries: Vec::new(),
            subqueries_before_grouping: Vec::new(),
            mentions: HashMap::new(),
        }
    }

    #[recursive::recursive]
    pub fn expr(&mut self, expr: &ast::Expr) -> Result<TypedExpr> {
        match self.as_group_key(expr) {
            Some(key) => Ok(key),
            None => self.dispatch(expr).map_err(|error| error.or_at(expr.span)),
        }
    }

    fn dispatch(&mut self, expr: &ast::Expr) -> Result<TypedExpr> {
        match &expr.kind {
            ExprKind::Literal(literal) => self.resolver.literal(literal),
            ExprKind::Column(name) => self.column(name),
            ExprKind::Field { base, field } => self.field(base, field),
            ExprKind::Index { base, index } => self.operator("index", [&**base, index]),
            ExprKind::Star(_) => Err(Error::unplaced("* can only be a whole select item or function argument")),
            ExprKind::Unary { op, operand } => self.unary(*op, operand),
            ExprKind::Binary { op, left, right } => match self.long_chain(expr)? {
                Some(value) => Ok(value),
                None => self.operator(op.symbol(), [&**left, right]),
            },
            ExprKind::And(operands) => self.operator("and", operands),
            ExprKind::Or(operands) => self.operator("or", operands),
            ExprKind::Is { operand, test, negated } => self.is(operand, *test, *negated),
            ExprKind::Between { operand, low, high, negated } => {
                self.operator(if *negated { "not between" } else { "between" }, [&**operand, low, high])
            }
            ExprKind::InList { operand, list, negated } => {
                self.in_list(operand, list).and_then(|value| self.negated_if(*negated, value))
            }
            ExprKind::LikeQuantified { operand, quantifier, patterns, negated } => {
                let function = if *quantifier == ast::Quantifier::Any { "likeany" } else { "likeall" };
                let value = self.operator(function, [&**operand].into_iter().chain(patterns))?;
                self.negated_if(*negated, value)
            }
            ExprKind::InSubquery { operand, query, negated: false } => {
                self.quantified(operand, ast::BinaryOp::Eq, ast::Quantifier::Any, query)
            }
            ExprKind::InSubquery { operand, query, negated: true } => {
                self.quantified(operand, ast::BinaryOp::NotEq, ast::Quantifier::All, query)
            }
            ExprKind::Quantified { operand, op, quantifier, query } => {
                self.quantified(operand, *op, *quantifier, query)
            }
            ExprKind::Exists(query) => self.exists(query),
            ExprKind::Subquery(query) => self.scalar_subquery(query),
            ExprKind::Case { operand, arms, otherwise } => self.case(operand.as_deref(), arms, otherwise.as_deref()),
            ExprKind::Cast { operand, ty, format } => self.cast(operand, ty, format.as_deref()),
            ExprKind::Interval { value, unit } => self.interval(value, *unit),
            ExprKind::Call(call) => self.call(call),
        }
    }

    pub fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e ast::Expr>) -> Result<Vec<TypedExpr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// As in Hive 4, a condition of another primitive type is cast.
    pub fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.expr(expr)?;
        let message = format!("a condition must be a boolean, and this is of type {}", value.ty);
        Ok(self.resolver.cast(value, &HiveType::Boolean).map_err(|_| Error::new(message, expr.span))?.expr)
    }

    /// Orders by `key`, which was bound from `item`.
    pub fn order_key(&self, key: TypedExpr, item: &ast::OrderItem) -> OrderKey {
        let nulls_first = item.nulls_first.unwrap_or(item.descending == self.resolver.nulls_sort_last());
        OrderKey { key, ascending: !item.descending, nulls_first }
    }

    /// Whether what is being bound is computed after any grouping.
    pub fn is_above_grouping(&self) -> bool {
        !matches!(self.clause, Clause::Standalone(_) | Clause::Row(_)) && !matches!(self.inside, Inside::Aggregate)
    }

    fn visible_grouping_id(&self) -> Option<&Expr> {
        self.grouping_id.as_ref().filter(|_| !matches!(self.inside, Inside::Aggregate))
    }

    fn bind_inside<T>(&mut self, inside: Inside, bind: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.inside, inside);
        let result = bind(self);
        self.inside = before;
        result
    }
}

/// The value of an expression that reads no column.
pub fn evaluate(value: &TypedExpr) -> Result<ScalarValue> {
    if let Some(constant) = value.as_constant() {
        return Ok(constant.clone());
    }
    let schema = DFSchema::empty();
    let options = RecordBatchOptions::new().with_row_count(Some(1));
    let row = RecordBatch::try_new_with_options(schema.inner().clone(), Vec::new(), &options);
    let physical = create_physical_expr(&value.expr, &schema, &ExecutionProps::new(), &Default::default())?;
    let result = physical.evaluate(&row.map_err(hive_serde::Error::from)?)?;
    Ok(ScalarValue::try_from_array(&result.into_array(1)?, 0)?)
}
