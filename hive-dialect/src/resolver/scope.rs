//! Which names stand for which fields.

use std::cell::RefCell;
use std::collections::HashMap;

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, LogicalPlan};
use hive_functions::TypedExpr;
use indexmap::IndexMap;
use itertools::Itertools;

use super::query::Ctes;
use super::{OutputColumn, ResolvedQuery};
use crate::ast::Ident;
use crate::{Error, Result};

/// A column as the user knows it.
#[derive(Debug, Clone)]
pub(super) struct Named {
    /// Only for a table that has no alias.
    pub database: Option<String>,
    pub table: Option<String>,
    pub name: String,
    pub value: TypedExpr,
    pub reach: Reach,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Everywhere,
    /// A virtual column: `*` leaves it out.
    NameOnly,
    /// One side's copy of a USING column.
    TableOnly,
}

impl Named {
    pub fn new(name: impl Into<String>, value: TypedExpr) -> Self {
        Self { database: None, table: None, name: name.into(), value, reach: Reach::Everywhere }
    }
}

/// `[[database.]table.]` before a column's name.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Qualifier<'a> {
    pub database: Option<&'a str>,
    pub table: Option<&'a str>,
}

impl Qualifier<'_> {
    fn admits(self, column: &Named) -> bool {
        match self.table {
            None => column.reach != Reach::TableOnly,
            table => {
                column.table.as_deref() == table
                    && (self.database.is_none() || column.database.as_deref() == self.database)
            }
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Scope {
    columns: Vec<Named>,
    positions: HashMap<String, Vec<usize>>,
}

impl Scope {
    /// Over unqualified fields that have the columns' own names.
    pub fn of_fields(columns: &[hive_serde::Column]) -> Self {
        let field = |name| Expr::Column(Column::new_unqualified(name));
        columns.iter().map(|c| Named::new(&c.name, TypedExpr::new(field(&c.name), c.ty.clone()))).collect()
    }

    pub fn columns(&self) -> &[Named] {
        &self.columns
    }

    pub fn into_columns(self) -> Vec<Named> {
        self.columns
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.columns.iter().any(|column| column.table.as_deref() == Some(table))
    }

    pub fn tables(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter_map(|column| column.table.as_deref()).dedup()
    }

    pub fn admitted<'a>(&'a self, qualifier: Qualifier<'a>) -> impl Iterator<Item = &'a Named> {
        self.columns.iter().filter(move |column| qualifier.admits(column))
    }

    /// What `*` or `table.*` stands for.
    pub fn starred<'a>(&'a self, qualifier: Qualifier<'a>) -> impl Iterator<Item = &'a Named> {
        self.admitted(qualifier).filter(|column| column.reach != Reach::NameOnly)
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Named> + use<'_> {
        self.positions.get(name).into_iter().flatten().map(|&position| &self.columns[position])
    }

    /// Fails if the name could mean two different things.
    pub fn find(&self, qualifier: Qualifier, name: &Ident) -> Result<Option<&Named>> {
        let mut found = self.named(&name.name).filter(|column| qualifier.admits(column));
        let Some(first) = found.next() else { return Ok(None) };
        let Some(other) = found.find(|other| other.value != first.value) else { return Ok(Some(first)) };
        let advice = match (&first.table, &other.table) {
            (Some(one), Some(another)) if one != another => format!("write {one}.{name} or {another}.{name}"),
            _ => "two columns have that name".to_owned(),
        };
        Err(Error::new(format!("column '{name}' is ambiguous: {advice}"), name.span))
    }
}

impl Extend<Named> for Scope {
    fn extend<I: IntoIterator<Item = Named>>(&mut self, columns: I) {
        for column in columns {
            self.positions.entry(column.name.clone()).or_default().push(self.columns.len());
            self.columns.push(column);
        }
    }
}

impl FromIterator<Named> for Scope {
    fn from_iter<I: IntoIterator<Item = Named>>(columns: I) -> Self {
        let mut scope = Self::default();
        scope.extend(columns);
        scope
    }
}

/// What a FROM clause yields. The plan may have fields that no name stands for.
#[derive(Debug, Clone)]
pub(super) struct Input {
    pub plan: LogicalPlan,
    pub scope: Scope,
}

/// What a query yields. The plan has exactly one field for each column.
#[derive(Debug, Clone)]
pub(super) struct Rows {
    pub plan: LogicalPlan,
    pub columns: Vec<Named>,
    pub ordered: bool,
}

impl From<Rows> for Input {
    fn from(rows: Rows) -> Self {
        Self { plan: rows.plan, scope: rows.columns.into_iter().collect() }
    }
}

impl From<Rows> for ResolvedQuery {
    fn from(rows: Rows) -> Self {
        // Hive numbers the repeats of a name: `a`, `a_1`.
        let mut seen = HashMap::new();
        let output = |Named { table, name, value, .. }| {
            let name = match seen.entry((table.clone(), name.clone())).and_modify(|n| *n += 1).or_insert(0) {
                0 => name,
                repeat => format!("{name}_{repeat}"),
            };
            OutputColumn { name, qualifier: table, ty: value.ty }
        };
        Self { plan: rows.plan, columns: rows.columns.into_iter().map(output).collect(), ordered: rows.ordered }
    }
}

/// What surrounds a query.
#[derive(Clone, Copy)]
pub(super) struct Env<'a> {
    /// For tables that are named without one.
    pub database: &'a str,
    pub ctes: Option<&'a Ctes<'a>>,
    pub outer: Option<&'a Outer<'a>>,
    /// How many views and macros are being expanded.
    pub depth: usize,
}

/// The columns of an enclosing query, which a subquery may refer to.
pub(super) struct Outer<'a> {
    pub scope: &'a Scope,
    pub parent: Option<&'a Outer<'a>>,
    /// None where the enclosing clause takes no aggregates.
    pub lent: Option<RefCell<Lent>>,
}

/// Aggregates that a subquery names and the enclosing query computes: `HAVING EXISTS (... WHERE x = min(outer.y))`.
pub(super) struct Lent {
    /// All those of the enclosing query.
    pub aggregates: IndexMap<Expr, Column>,
    /// Defines the columns by which the subquery reads them.
    pub definitions: Vec<Expr>,
}

impl<'a> Env<'a> {
    const MAX_DEPTH: usize = 100;

    pub fn in_database(database: &'a str) -> Self {
        Self { database, ctes: None, outer: None, depth: 0 }
    }

    /// For the text of a view or macro, which sees nothing of the statement that uses it.
    pub fn for_definition<'b>(self, database: &'b str) -> Result<Env<'b>> {
        if self.depth == Self::MAX_DEPTH {
            let limit = Self::MAX_DEPTH;
            return Err(Error::unplaced(format!(
                "views or macros are defined by themselves, or nest over {limit} deep"
            )));
        }
        Ok(Env { depth: self.depth + 1, ..Env::in_database(database) })
    }

    /// From the nearest outwards.
    pub fn outer_scopes(self) -> impl Iterator<Item = &'a Scope> {
        std::iter::successors(self.outer, |outer| outer.parent).map(|outer| outer.scope)
    }
}
