//! UPDATE and DELETE. An update deletes a row and inserts its new version.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, LogicalPlan};
use hive_functions::TypedExpr;
use itertools::Itertools;

use super::share::shared_scan;
use crate::ast::{self, Ident};
use crate::resolver::expr::{Binder, Clause};
use crate::resolver::scope::Input;
use crate::resolver::{ResolvedChange, Resolver, Table, plan};
use crate::{Error, Result};

/// A scan of the table that a statement changes.
pub(super) struct Changed {
    pub table: Arc<Table>,
    /// The stored columns and partition keys.
    pub old_row: Vec<TypedExpr>,
    /// ROW__ID and the partition keys, which together identify a row.
    pub identity: Vec<Expr>,
}

impl Resolver<'_> {
    pub fn resolve_delete(&self, delete: &ast::Delete) -> Result<ResolvedChange> {
        let (changed, input) = self.changed(&delete.table, delete.alias.as_ref())?;
        let rows = self.where_clause(input, delete.filter.as_ref(), self.root())?;
        let deletes = self.deletes(rows.plan, changed.identity)?;
        self.check_strict(&deletes)?;
        Ok(ResolvedChange { table: changed.table, source: None, deletes: Some(deletes), inserts: None })
    }

    pub fn resolve_update(&self, update: &ast::Update) -> Result<ResolvedChange> {
        let (changed, input) = self.changed(&update.table, update.alias.as_ref())?;
        let Input { plan, scope } = self.where_clause(input, update.filter.as_ref(), self.root())?;
        let mut binder = Binder::new(self, self.root(), &scope, Clause::Row("SET"));
        let new_row = binder.updated_row(&changed, &update.assignments)?;
        let source = self.attach_subqueries(plan, binder.subqueries)?;

        let mut deletes = self.deletes(shared_scan(&source), changed.identity)?;
        let mut inserts = self.constrained(shared_scan(&source), new_row, &changed.table)?.plan;
        let source = Some(self.share(source, vec![&mut deletes, &mut inserts])?);
        Ok(ResolvedChange { table: changed.table, source, deletes: Some(deletes), inserts: Some(inserts) })
    }

    pub(super) fn changed(&self, name: &ast::ObjectName, alias: Option<&Ident>) -> Result<(Changed, Input)> {
        let table = self.target(name)?;
        let input = self.scan(table.clone(), alias.map(|alias| alias.name.as_str()))?;
        let old_row = input.scope.starred(Default::default()).map(|column| column.value.clone()).collect_vec();
        let row_id = input.scope.find(Default::default(), &Ident::new("row__id", name.span))?;
        let row_id = row_id.ok_or_else(|| Error::new(format!("{name} is not a transactional table"), name.span))?;
        let identity = [&row_id.value].into_iter().chain(&old_row[table.columns.len()..]);
        let identity = identity.map(|value| value.expr.clone()).collect();
        Ok((Changed { table, old_row, identity }, input))
    }

    pub(super) fn deletes(&self, rows: LogicalPlan, identity: Vec<Expr>) -> Result<LogicalPlan> {
        plan::project(rows, identity.into_iter().map(|field| field.alias(self.unique("deleted"))).collect())
    }
}

impl Binder<'_> {
    pub(super) fn updated_row(&mut self, changed: &Changed, assignments: &[ast::Assignment]) -> Result<Vec<TypedExpr>> {
        let Changed { table, old_row, .. } = changed;
        let positions = table.positions(assignments.iter().map(|assignment| &assignment.column))?;
        let mut row = old_row.clone();
        for (ast::Assignment { column, value }, position) in assignments.iter().zip(positions) {
            let is_bucket_key = table.bucketing.as_ref().is_some_and(|b| b.columns.contains(&column.name));
            if is_bucket_key || position >= table.columns.len() {
                let kind = if is_bucket_key { "bucket" } else { "partition" };
                let message =
                    format!("{kind} column '{column}' cannot be updated; delete the rows and insert them anew");
                return Err(Error::new(message, column.span));
            }
            row[position] = self.stored_value(value, table, position)?;
        }
        Ok(row)
    }
}
