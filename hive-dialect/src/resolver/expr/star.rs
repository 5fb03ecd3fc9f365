//! Stars and patterns, which stand for several columns.

use hive_functions::TypedExpr;
use hive_serde::java::JavaRegex;

use super::Binder;
use super::column::qualifier_of;
use crate::ast::{self, ExprKind, Ident, Span};
use crate::resolver::scope::{Named, Qualifier, Reach};
use crate::{Error, Result};

impl Binder<'_> {
    pub fn arguments(&mut self, args: &[ast::Expr]) -> Result<Vec<TypedExpr>> {
        let mut values = Vec::with_capacity(args.len());
        for arg in args {
            match self.expand(arg)? {
                Some(columns) => values.extend(columns.into_iter().map(|column| column.value)),
                None => values.push(self.expr(arg)?),
            }
        }
        Ok(values)
    }

    /// The columns that a star or a pattern stands for. None for any other expression.
    pub(super) fn expand(&mut self, expr: &ast::Expr) -> Result<Option<Vec<Named>>> {
        let (qualifier, pattern) = match &expr.kind {
            ExprKind::Star(None) => (Qualifier::default(), None),
            ExprKind::Star(Some(table)) => {
                (Qualifier { database: table.database.as_deref(), table: Some(&table.name) }, None)
            }
            ExprKind::Column(name) if self.is_pattern(name) => (Qualifier::default(), name.quoted.as_deref()),
            ExprKind::Field { base, field } if self.is_pattern(field) => match qualifier_of(base) {
                Some(qualifier) => (qualifier, field.quoted.as_deref()),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        self.matching(qualifier, pattern, expr.span).map(Some).map_err(|error| error.or_at(expr.span))
    }

    fn is_pattern(&self, name: &Ident) -> bool {
        self.resolver.backticks_hold_patterns() && name.name.chars().any(|c| !c.is_alphanumeric() && c != '_')
    }

    fn matching(&mut self, qualifier: Qualifier, pattern: Option<&str>, span: Span) -> Result<Vec<Named>> {
        if let Some(table) = qualifier.table.filter(|table| !self.scope.has_table(table)) {
            return Err(Error::unknown("table alias", table, self.scope.tables(), span));
        }
        let regex = pattern.map(|pattern| JavaRegex::new(&format!("(?i)^(?:{pattern})$"))).transpose()?;
        let mut columns = Vec::new();
        for column in self.scope.starred(qualifier) {
            if regex.as_ref().map_or(Ok(true), |regex| regex.is_match(&column.name))? {
                self.mention(column, &Ident::new(&column.name, span));
                columns.push(Named { reach: Reach::Everywhere, ..column.clone() });
            }
        }
        self.resolver.spell_columns(self.env, span, &columns);
        match pattern {
            Some(pattern) if columns.is_empty() => Err(Error::unplaced(format!("no column matches `{pattern}`"))),
            None if columns.is_empty() => Err(Error::unplaced("* needs a FROM clause")),
            _ => Ok(columns),
        }
    }
}
