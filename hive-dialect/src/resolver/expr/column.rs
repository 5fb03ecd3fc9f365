//! Column references.

use std::sync::Arc;

use arrow::datatypes::Field;
use datafusion::common::Column;
use datafusion::logical_expr::Expr;
use hive_functions::TypedExpr;
use hive_serde::HiveType;

use super::{Binder, Clause, Inside};
use crate::ast::{self, ExprKind, Ident, Span};
use crate::resolver::scope::{Named, Qualifier, Scope};
use crate::{Error, Result};

impl Binder<'_> {
    pub(super) fn column(&mut self, name: &Ident) -> Result<TypedExpr> {
        self.find_column(name)?.ok_or_else(|| {
            let scopes = self.scopes().chain([&self.outputs]);
            let known = scopes.flat_map(Scope::columns).map(|column| &column.name);
            Error::unknown("column", &name.name, known, name.span)
        })
    }

    fn find_column(&mut self, name: &Ident) -> Result<Option<TypedExpr>> {
        let any_table = Qualifier::default();
        if self.prefers_outputs(name)
            && let Some(output) = self.outputs.find(any_table, name)?
        {
            return Ok(Some(output.value.clone()));
        }
        if name.name == "grouping__id"
            && let Some(id) = self.visible_grouping_id()
        {
            return Ok(Some(TypedExpr::new(id.clone(), HiveType::BigInt)));
        }
        if let Some(value) = self.find_in_inputs(any_table, name, name.span)? {
            return Ok(Some(value));
        }
        match self.inside {
            Inside::Window(_) => Ok(self.outputs.find(any_table, name)?.map(|output| output.value.clone())),
            _ => Ok(None),
        }
    }

    /// After the select list its names hide those of the input. A window function still reads the input, unless
    /// grouping has removed the column.
    fn prefers_outputs(&self, name: &Ident) -> bool {
        let is_in_key = |column: &Named| {
            let id = column.value.expr.try_as_col();
            self.group_keys.iter().any(|key| id.is_some_and(|id| key.expr.column_refs().contains(id)))
        };
        match self.inside {
            Inside::Nothing => matches!(self.clause, Clause::Having { .. } | Clause::AfterSelect),
            Inside::Aggregate => false,
            Inside::Window(_) => self.grouping_id.is_some() && !self.scope.named(&name.name).any(is_in_key),
        }
    }

    fn scopes(&self) -> impl Iterator<Item = &Scope> {
        [self.scope].into_iter().chain(self.env.outer_scopes())
    }

    fn find_in_inputs(&mut self, qualifier: Qualifier, name: &Ident, span: Span) -> Result<Option<TypedExpr>> {
        if let Some(column) = self.scope.find(qualifier, name)? {
            self.mention(column, name);
            self.resolver.spell_columns(self.env, span, [column]);
            return Ok(Some(column.value.clone()));
        }
        for scope in self.env.outer_scopes() {
            if let Some(column) = scope.find(qualifier, name)?
                && let TypedExpr { expr: Expr::Column(id), ty } = column.value.clone()
            {
                self.resolver.spell_columns(self.env, span, [column]);
                return Ok(Some(outer_reference(id, ty)));
            }
        }
        Ok(None)
    }

    pub(super) fn mention(&mut self, column: &Named, name: &Ident) {
        if let Expr::Column(field) = &column.value.expr
            && !matches!(self.inside, Inside::Aggregate)
        {
            self.mentions.insert(field.clone(), name.clone());
        }
    }

    /// Whether the select list gives the name of an input column to something else.
    pub fn outputs_hide_inputs(&self) -> bool {
        self.outputs.columns().iter().any(|output| self.scope.named(&output.name).any(|c| c.value != output.value))
    }

    /// In HAVING, a key of GROUP BY keeps its meaning even where the select list gives its names to something else.
    pub(super) fn as_group_key(&self, expr: &ast::Expr) -> Option<TypedExpr> {
        if self.clause != (Clause::Having { hides_inputs: true })
            || matches!(expr.kind, ExprKind::And(_) | ExprKind::Or(_))
        {
            return None;
        }
        let env = self.env.for_definition(self.env.database).ok()?;
        let value = Binder::new(self.resolver, env, self.scope, Clause::Standalone("a key")).expr(expr).ok()?;
        self.group_keys.contains(&value).then_some(value)
    }

    /// `base.name` is a table's column if it can be, and otherwise a struct's field.
    pub(super) fn field(&mut self, base: &ast::Expr, name: &Ident) -> Result<TypedExpr> {
        let qualifier = qualifier_of(base);
        if let Some(qualifier) = qualifier
            && let Some(value) = self.find_in_inputs(qualifier, name, base.span.to(name.span))?
        {
            return Ok(value);
        }
        let parent = match &base.kind {
            ExprKind::Column(first) => match self.find_column(first)? {
                Some(value) if !value.ty.is_primitive() || !self.knows_table(&first.name) => value,
                _ => return Err(self.unknown_qualified(first, name)),
            },
            _ => self.expr(base)?,
        };
        hive_functions::field(parent, &name.name, &self.resolver.context).map_err(|e| Error::from(e).or_at(name.span))
    }

    fn knows_table(&self, table: &str) -> bool {
        self.scopes().any(|scope| scope.has_table(table))
    }

    fn unknown_qualified(&self, table: &Ident, name: &Ident) -> Error {
        if !self.knows_table(&table.name) {
            let columns = self.scopes().flat_map(Scope::columns).map(|column| column.name.as_str());
            let known = self.scopes().flat_map(Scope::tables).chain(columns);
            return Error::unknown("table alias or column", &table.name, known, table.span);
        }
        let qualifier = Qualifier { database: None, table: Some(&table.name) };
        let known = self.scopes().flat_map(|scope| scope.admitted(qualifier)).map(|column| &column.name);
        Error::unknown("column", &name.name, known, name.span)
    }
}

pub(super) fn outer_reference(id: Column, ty: HiveType) -> TypedExpr {
    TypedExpr::new(Expr::OuterReferenceColumn(Arc::new(Field::new(&id.name, ty.arrow(), true)), id), ty)
}

/// Reads an expression as `table` or `database.table`.
pub(super) fn qualifier_of(expr: &ast::Expr) -> Option<Qualifier<'_>> {
    match &expr.kind {
        ExprKind::Column(table) => Some(Qualifier { database: None, table: Some(&table.name) }),
        ExprKind::Field { base, field } => match &base.kind {
            ExprKind::Column(database) => Some(Qualifier { database: Some(&database.name), table: Some(&field.name) }),
            _ => None,
        },
        _ => None,
    }
}
