//! The select list, and the names that Hive gives its columns.

use std::collections::HashSet;

use super::Binder;
use super::column::qualifier_of;
use crate::ast::{self, ExprKind};
use crate::resolver::scope::Named;
use crate::{Error, Result};

impl Binder<'_> {
    /// Fills `outputs`.
    pub fn select_items(&mut self, items: &[ast::SelectItem], select: &ast::Select) -> Result<()> {
        let mut casts = Vec::new();
        // Hive counts a hint as an item when it makes up names.
        for (position, item) in (usize::from(!select.hints.is_empty())..).zip(items) {
            casts.extend(self.cast_column(item).map(|name| (self.outputs.columns().len(), name)));
            let columns = self.select_item(item, position)?;
            let resolver = self.resolver;
            self.outputs.extend(columns.into_iter().map(|c| Named { value: resolver.kept_apart(c.value), ..c }));
        }
        if !casts.is_empty() && reads_one_table(select) {
            self.name_after_columns(casts);
        }
        Ok(())
    }

    fn select_item(&mut self, item: &ast::SelectItem, position: usize) -> Result<Vec<Named>> {
        let expr = &item.expr;
        match item.aliases.as_slice() {
            [] => {}
            [alias] => return Ok(vec![Named::new(&alias.name, self.expr(expr)?)]),
            [_, extra, ..] => return Err(Error::new("only a table function takes several aliases", extra.span)),
        }
        if let Some(columns) = self.expand(expr)? {
            return Ok(columns);
        }
        let value = self.expr(expr)?;
        Ok(vec![match &expr.kind {
            ExprKind::Column(name) => Named::new(&name.name, value),
            ExprKind::Field { base, field } => {
                Named { table: self.table_named(base).map(str::to_owned), ..Named::new(&field.name, value) }
            }
            _ => Named::new(self.resolver.generated_name(position), value),
        }])
    }

    fn table_named<'e>(&self, expr: &'e ast::Expr) -> Option<&'e str> {
        qualifier_of(expr)?.table.filter(|table| self.scope.has_table(table))
    }

    /// The column that an item without an alias casts.
    fn cast_column<'e>(&self, item: &'e ast::SelectItem) -> Option<&'e str> {
        let (ExprKind::Cast { operand, .. }, []) = (&item.expr.kind, &item.aliases[..]) else { return None };
        match &operand.kind {
            ExprKind::Column(name) => Some(&name.name),
            ExprKind::Field { base, field } => self.table_named(base).and(Some(&field.name)),
            _ => None,
        }
    }

    /// Gives each of these outputs its column's name, unless another output has that name.
    fn name_after_columns(&mut self, casts: Vec<(usize, &str)>) {
        let mut columns = std::mem::take(&mut self.outputs).into_columns();
        let mut taken: HashSet<_> = columns.iter().map(|column| column.name.clone()).collect();
        for (position, name) in casts {
            if taken.insert(name.to_owned()) {
                columns[position].name = name.to_owned();
            }
        }
        self.outputs.extend(columns);
    }
}

fn reads_one_table(select: &ast::Select) -> bool {
    let is_table = |from: &ast::FromClause| from.joins.is_empty() && matches!(from.first.source, ast::Source::Table(_));
    select.group_by.is_none() && select.from.as_ref().is_some_and(is_table)
}
