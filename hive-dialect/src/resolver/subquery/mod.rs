//! Subqueries in expressions.
//!
//! Binding leaves a column in the subquery's place, and [`lower`] later joins the subquery to the enclosing plan so
//! that the column exists. Only a scalar subquery that refers to nothing outside itself is left to DataFusion.

mod decorrelate;
mod lower;
mod single_row;

use std::cell::RefCell;
use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, Spans};
use datafusion::logical_expr::{Expr, LogicalPlan, Operator};
use hive_functions::TypedExpr;
use hive_serde::HiveType;
use indexmap::IndexSet;

use super::expr::{Binder, Clause};
use super::scope::{Env, Lent, Outer, Rows};
use crate::ast::{self, BinaryOp, Quantifier, Span};
use crate::{Error, Result};

pub(super) struct Subquery {
    /// The column that stands for it.
    result: Column,
    plan: LogicalPlan,
    /// Fields for the enclosing plan, which this one refers to.
    definitions: Vec<Expr>,
    test: Test,
    pub span: Span,
}

enum Test {
    /// The plan has exactly one row, and this is its value.
    Scalar(Expr),
    Exists,
    /// Each pair is an operand of the enclosing query and a value of the subquery.
    In(Vec<(Expr, Expr)>),
    /// `operand op ANY (values)`, for any comparison but equality.
    Any {
        operand: Expr,
        op: Operator,
        value: Expr,
    },
}

impl Test {
    fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Scalar(_) | Self::Exists => Vec::new(),
            Self::In(pairs) => pairs.iter_mut().map(|(operand, _)| operand).collect(),
            Self::Any { operand, .. } => vec![operand],
        }
    }
}

impl Subquery {
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        self.definitions.iter_mut().chain(self.test.operands_mut()).collect()
    }

    pub fn outer_columns(&self) -> Result<IndexSet<Column>> {
        Ok(outer_columns(&self.plan)?)
    }
}

/// The columns of enclosing queries that `plan` reads.
pub(super) fn outer_columns(plan: &LogicalPlan) -> datafusion::common::Result<IndexSet<Column>> {
    let mut columns = IndexSet::new();
    plan.apply(|node| {
        node.apply_expressions(|expr| {
            expr.apply(|part| {
                if let Expr::OuterReferenceColumn(_, column) = part {
                    columns.insert(column.clone());
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    })?;
    Ok(columns)
}

impl Binder<'_> {
    pub(super) fn scalar_subquery(&mut self, query: &ast::Query) -> Result<TypedExpr> {
        let (rows, definitions) = self.subquery_rows(query)?;
        require_width(&rows, 1, query.span)?;
        let ty = rows.columns[0].value.ty.clone();
        let (plan, value) = self.resolver.single_row(rows)?;
        if outer_columns(&plan)?.is_empty() {
            let subquery = Arc::new(super::plan::project(plan, vec![value.alias(self.resolver.unique("value"))])?);
            let subquery =
                datafusion::logical_expr::Subquery { subquery, outer_ref_columns: Vec::new(), spans: Spans::new() };
            return Ok(TypedExpr::new(Expr::ScalarSubquery(subquery), ty));
        }
        Ok(TypedExpr::new(self.defer_subquery(plan, definitions, Test::Scalar(value), query.span), ty))
    }

    pub(super) fn exists(&mut self, query: &ast::Query) -> Result<TypedExpr> {
        let (rows, definitions) = self.subquery_rows(query)?;
        Ok(TypedExpr::new(self.defer_subquery(rows.plan, definitions, Test::Exists, query.span), HiveType::Boolean))
    }

    /// `x op ALL (q)` is `NOT (x opposite-of-op ANY (q))`, NULLs included.
    pub(super) fn quantified(
        &mut self,
        operand: &ast::Expr,
        op: BinaryOp,
        quantifier: Quantifier,
        query: &ast::Query,
    ) -> Result<TypedExpr> {
        let (written, opposite) = comparison(op)?;
        let op = if quantifier == Quantifier::All { opposite } else { written };
        let (rows, definitions) = self.subquery_rows(query)?;
        let operands = match operand.as_tuple() {
            Some(fields) if rows.columns.len() > 1 && op == Operator::Eq => self.arguments(fields)?,
            _ => vec![self.expr(operand)?],
        };
        require_width(&rows, operands.len(), query.span)?;
        let mut pairs = Vec::new();
        for (operand, column) in operands.into_iter().zip(rows.columns) {
            let (operand, value) = hive_functions::comparable(operand, column.value, &self.resolver.context)?;
            pairs.push((operand, value));
        }
        let test = match op {
            Operator::Eq => Test::In(pairs),
            op => {
                let (operand, value) = pairs.remove(0);
                Test::Any { operand, op, value }
            }
        };
        let any = self.defer_subquery(rows.plan, definitions, test, query.span);
        Ok(TypedExpr::new(if quantifier == Quantifier::All { !any } else { any }, HiveType::Boolean))
    }

    /// Also gives [`Subquery::definitions`].
    fn subquery_rows(&mut self, query: &ast::Query) -> Result<(Rows, Vec<Expr>)> {
        if let Clause::Standalone(place) = self.clause {
            return Err(Error::unplaced(format!("a subquery is not allowed in {place}")));
        }
        let lend = || RefCell::new(Lent { aggregates: self.aggregates.clone(), definitions: Vec::new() });
        let outer = Outer { scope: self.scope, parent: self.env.outer, lent: self.is_above_grouping().then(lend) };
        let rows = self.resolver.query(query, Env { outer: Some(&outer), ..self.env })?;
        let Some(Lent { aggregates, definitions }) = outer.lent.map(RefCell::into_inner) else {
            return Ok((rows, Vec::new()));
        };
        self.aggregates = aggregates;
        self.has_aggregate |= !definitions.is_empty();
        Ok((rows, definitions))
    }

    fn defer_subquery(&mut self, plan: LogicalPlan, definitions: Vec<Expr>, test: Test, span: Span) -> Expr {
        let result = self.resolver.new_column("subquery");
        self.subqueries.push(Subquery { result: result.clone(), plan, definitions, test, span });
        Expr::Column(result)
    }
}

fn require_width(rows: &Rows, width: usize, span: Span) -> Result<()> {
    match rows.columns.len() {
        found if found == width => Ok(()),
        found => Err(Error::new(format!("this subquery has {found} columns, and must have {width}"), span)),
    }
}

/// The operator and its opposite.
fn comparison(op: BinaryOp) -> Result<(Operator, Operator)> {
    Ok(match op {
        BinaryOp::Eq => (Operator::Eq, Operator::NotEq),
        BinaryOp::NotEq => (Operator::NotEq, Operator::Eq),
        BinaryOp::Lt => (Operator::Lt, Operator::GtEq),
        BinaryOp::LtEq => (Operator::LtEq, Operator::Gt),
        BinaryOp::Gt => (Operator::Gt, Operator::LtEq),
        BinaryOp::GtEq => (Operator::GtEq, Operator::Lt),
        other => return Err(Error::unplaced(format!("{} cannot be used with ANY or ALL", other.symbol()))),
    })
}
