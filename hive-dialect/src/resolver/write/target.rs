//! The table that a statement writes: its defaults and constraints.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, LogicalPlan};
use hive_functions::TypedExpr;
use hive_serde::Column;
use itertools::Itertools;

use crate::ast::{self, Ident};
use crate::nodes::checked;
use crate::resolver::expr::{Binder, Clause};
use crate::resolver::query::refuse_repeats;
use crate::resolver::scope::{Named, Rows, Scope};
use crate::resolver::{Relation, Resolver, ScanOptions, Table, plan};
use crate::{Error, Result};

impl Table {
    /// Where each name is among [`Self::visible_columns`].
    pub(super) fn positions<'a>(&self, names: impl IntoIterator<Item = &'a Ident> + Clone) -> Result<Vec<usize>> {
        refuse_repeats(names.clone(), "column")?;
        let known = || self.visible_columns().map(|column| &column.name);
        let positions: std::collections::HashMap<_, _> = known().zip(0..).collect();
        let position = |name: &Ident| {
            positions.get(&name.name).copied().ok_or_else(|| Error::unknown("column", &name.name, known(), name.span))
        };
        names.into_iter().map(position).collect()
    }

    pub(super) fn column(&self, position: usize) -> &Column {
        self.columns.get(position).unwrap_or_else(|| &self.partition_keys[position - self.columns.len()])
    }
}

impl Binder<'_> {
    /// What `value`, which may be the word DEFAULT, stores in the column at `position`.
    pub(super) fn stored_value(&mut self, value: &ast::Expr, table: &Table, position: usize) -> Result<TypedExpr> {
        let column = table.column(position);
        let stored = match value.is_default_keyword() {
            true => self.resolver.default_value(table, column),
            false => self.expr(value).and_then(|value| self.resolver.stored(value, column)),
        };
        stored.map_err(|error| error.or_at(value.span))
    }
}

impl Resolver<'_> {
    pub(super) fn target(&self, name: &ast::ObjectName) -> Result<Arc<Table>> {
        let database = name.database.as_deref().unwrap_or(&self.context.database);
        match self.catalog.relation(database, &name.name, &ScanOptions::default(), name.span)? {
            Relation::Table(table) => Ok(table),
            Relation::View(_) => Err(Error::new(format!("{name} is a view, and cannot be written"), name.span)),
        }
    }

    pub(super) fn stored(&self, value: TypedExpr, column: &Column) -> Result<TypedExpr> {
        let (name, from, to) = (&column.name, value.ty.clone(), &column.ty);
        self.assign(value, to).map_err(|error| {
            Error::unplaced(format!("column '{name}' is of type {to}, and cannot take {from}: {}", error.message))
        })
    }

    pub(super) fn default_value(&self, table: &Table, column: &Column) -> Result<TypedExpr> {
        match table.constraints.defaults.iter().find(|(name, _)| *name == column.name) {
            Some((_, text)) => self.stored(self.constraint(text, &Scope::default(), "a DEFAULT")?, column),
            None => Ok(TypedExpr::null_of(column.ty.clone())),
        }
    }

    /// A whole row of `table`, from the values given for some positions.
    pub(super) fn completed_row(
        &self,
        table: &Table,
        given: impl IntoIterator<Item = (usize, TypedExpr)>,
    ) -> Result<Vec<TypedExpr>> {
        let mut given: std::collections::HashMap<_, _> = given.into_iter().collect();
        let value = |(position, column)| given.remove(&position).map_or_else(|| self.default_value(table, column), Ok);
        table.visible_columns().enumerate().map(value).collect()
    }

    /// Computes `row`, which has a value for each visible column of `table`, and fails if it breaks a constraint.
    pub(super) fn constrained(&self, input: LogicalPlan, row: Vec<TypedExpr>, table: &Table) -> Result<Rows> {
        let mut columns = table.visible_columns().zip(row).map(|(c, value)| Named::new(&c.name, value)).collect_vec();
        let mut plan = plan::project(input, columns.iter_mut().map(|column| self.define(column)).collect())?;
        let violations = self.violations(table, &columns)?;
        if !violations.is_empty() {
            let first = &mut columns[0].value.expr;
            *first =
                violations.iter().fold(first.clone(), |value, (violated, why)| checked(value, violated.clone(), why));
            plan = plan::project(plan, columns.iter_mut().map(|column| self.define(column)).collect())?;
        }
        Ok(Rows { plan, columns, ordered: false })
    }

    /// Each is a condition and what to say when it holds.
    fn violations(&self, table: &Table, row: &[Named]) -> Result<Vec<(Expr, String)>> {
        let (mut violations, name) = (Vec::new(), table.full_name());
        if !self.context.flag("hive.constraint.notnull.enforce", true) {
            return Ok(violations);
        }
        for column in row.iter().filter(|column| table.constraints.not_null.contains(&column.name)) {
            let message = format!("a row violates the NOT NULL constraint on column '{}' of {name}", column.name);
            violations.push((column.value.expr.clone().is_null(), message));
        }
        let scope = row.iter().map(|column| Named { table: Some(table.name.clone()), ..column.clone() }).collect();
        for (constraint, text) in &table.constraints.checks {
            let holds = self.cast(self.constraint(text, &scope, "a CHECK")?, &hive_serde::HiveType::Boolean)?;
            let message = format!("a row violates the CHECK constraint {constraint} of {name}: {text}");
            violations.push((holds.expr.is_false(), message));
        }
        Ok(violations)
    }

    fn constraint(&self, text: &str, scope: &Scope, kind: &'static str) -> Result<TypedExpr> {
        let mut binder = Binder::new(self, self.root(), scope, Clause::Standalone(kind));
        let value = crate::parse_expression(text).and_then(|expr| binder.expr(&expr));
        value.map_err(|error| Error::unplaced(format!("in {kind} constraint, {text}: {}", error.message)))
    }
}
