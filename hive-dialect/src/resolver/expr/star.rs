//! Select items and arguments, which may stand for several columns.

use hive_functions::TypedExpr;
use hive_serde::java::JavaRegex;

use super::Binder;
use super::column::qualifier_of;
use crate::ast::{self, ExprKind, Ident, Span};
use crate::resolver::scope::{Named, Qualifier, Reach};
use crate::{Error, Result};

impl Binder<'_> {
    /// The columns of the item at `position` of a select list, under the names that Hive gives them.
    pub fn select_item(
        &mut self,
        item: &ast::SelectItem,
        position: usize,
        reads_one_table: bool,
    ) -> Result<Vec<Named>> {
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
                let table = qualifier_of(base).and_then(|q| q.table).filter(|table| self.scope.has_table(table));
                Named { table: table.map(str::to_owned), ..Named::new(&field.name, value) }
            }
            ExprKind::Cast { operand, .. } if reads_one_table && let Some(name) = self.unused_column_name(operand) => {
                Named::new(name, value)
            }
            _ => Named::new(self.resolver.generated_name(position), value),
        }])
    }

    /// The name of the column that `expr` is, unless an earlier item has taken it.
    fn unused_column_name<'e>(&self, expr: &'e ast::Expr) -> Option<&'e str> {
        let name = match &expr.kind {
            ExprKind::Column(name) => name,
            ExprKind::Field { base, field } if self.scope.has_table(qualifier_of(base)?.table?) => field,
            _ => return None,
        };
        self.outputs.named(&name.name).all(|earlier| earlier.table.is_some()).then_some(&name.name)
    }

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
    fn expand(&mut self, expr: &ast::Expr) -> Result<Option<Vec<Named>>> {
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
