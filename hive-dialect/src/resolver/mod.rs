//! From the syntax tree to DataFusion's logical plans.
//!
//! Users' names never reach DataFusion. Every field of a plan has an id that is unique in its statement, and a
//! [`scope::Scope`] beside the plan says which names stand for which fields, and their Hive types. Every expression is
//! bound by `hive_functions`, with all its casts explicit.

mod catalog;
mod expansion;
mod expr;
mod output;
mod plan;
mod query;
mod repeatable;
mod scope;
mod settings;
mod strict;
mod subquery;
#[cfg(test)]
mod tests;
mod write;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::common::{Column, TableReference};
use datafusion::logical_expr::{Expr, LogicalPlan};
use hive_functions::{CallContext, TypedExpr};
use hive_serde::HiveType;

pub use catalog::*;
pub use expr::evaluate;
pub use output::*;

use crate::{Error, Result, ast};
use expr::{Binder, Clause};
use scope::{Env, Input, Named, Scope};

/// A relation that a MAPJOIN hint names is under a `SubqueryAlias` whose name starts with this.
pub const BROADCAST_HINT: &str = "mapjoin:";
/// All copies of a `SubqueryAlias` whose name starts with this must read one run of its input.
pub const RUN_ONCE: &str = "once:";

/// Tables, subqueries and macro calls in one statement, counting those in a view, CTE or macro at each use.
const MAX_EXPANSIONS: usize = 200_000;

/// Resolves one statement.
pub struct Resolver<'a> {
    catalog: &'a dyn Catalog,
    context: Arc<CallContext>,
    last_id: Cell<usize>,
    expansions: Cell<usize>,
    /// How often a correlated subquery has had to copy the plan that encloses it.
    domains: Cell<usize>,
    /// By the name of each `TableScan`.
    scanned: RefCell<HashMap<TableReference, Arc<Table>>>,
    /// The names of the fields that scans have brought in.
    field_names: RefCell<HashSet<String>>,
    /// Kept only for the query of a new view.
    spellings: RefCell<Option<HashMap<ast::Span, String>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(catalog: &'a dyn Catalog, context: Arc<CallContext>) -> Self {
        let (last_id, expansions, domains, scanned, field_names, spellings) = Default::default();
        Self { catalog, context, last_id, expansions, domains, scanned, field_names, spellings }
    }

    pub fn resolve_query(&self, query: &ast::Query) -> Result<ResolvedQuery> {
        let rows = self.query(query, self.root()).map_err(|error| error.or_at(query.span))?;
        self.check_strict(&rows.plan)?;
        Ok(rows.into())
    }

    /// An expression over unqualified fields that are named as `columns` are.
    pub fn resolve_expression(&self, expr: &ast::Expr, columns: &[hive_serde::Column]) -> Result<TypedExpr> {
        let scope = Scope::of_fields(columns);
        Binder::new(self, self.root(), &scope, Clause::Standalone("this expression")).expr(expr)
    }

    /// Like [`Self::resolve_expression`], for a condition.
    pub fn resolve_predicate(&self, expr: &ast::Expr, columns: &[hive_serde::Column]) -> Result<Expr> {
        let scope = Scope::of_fields(columns);
        Binder::new(self, self.root(), &scope, Clause::Standalone("this condition")).condition(expr)
    }

    /// Checks a macro's body, and gives its type.
    pub fn resolve_macro(&self, definition: &Macro) -> Result<HiveType> {
        let scope = Scope::of_fields(&definition.parameters);
        Ok(Binder::new(self, self.root(), &scope, Clause::Standalone("a macro")).expr(&definition.body)?.ty)
    }

    fn root(&self) -> Env<'_> {
        Env::in_database(&self.context.database)
    }

    /// A name that nothing else in the statement has. `hint` makes EXPLAIN readable.
    fn unique(&self, hint: &str) -> String {
        format!("{hint}#{}", self.next_id())
    }

    fn next_id(&self) -> usize {
        self.last_id.set(self.last_id.get() + 1);
        self.last_id.get()
    }

    fn new_column(&self, hint: &str) -> Column {
        Column::new_unqualified(self.unique(hint))
    }

    /// Gives `named` a new field, and returns the expression that defines the field.
    fn define(&self, named: &mut Named) -> Expr {
        let column = self.new_column(&named.name);
        plan::aliased(std::mem::replace(&mut named.value.expr, Expr::Column(column.clone())), &column)
    }

    /// Keeps only the fields of `columns`, and renames those whose names are taken. Physical plans have no qualifiers,
    /// and DataFusion pushes filters through them by name.
    fn with_own_names(&self, input: LogicalPlan, mut columns: Vec<Named>) -> Result<Input> {
        let mut names = self.field_names.borrow_mut();
        let mut field = |column: &mut Named| match column.value.expr.try_as_col() {
            Some(id) if names.insert(id.name.clone()) => column.value.expr.clone(),
            _ => self.define(column),
        };
        let exprs: Vec<_> = columns.iter_mut().map(&mut field).collect();
        let plan = if exprs == plan::fields(&input) { input } else { plan::project(input, exprs)? };
        Ok(Input { plan, scope: columns.into_iter().collect() })
    }

    fn count_expansions(&self, count: usize) -> Result<()> {
        self.expansions.set(self.expansions.get() + count);
        if self.expansions.get() > MAX_EXPANSIONS {
            return Err(Error::unplaced(format!(
                "the statement is too large: its views, CTEs and macros expand to over {MAX_EXPANSIONS} parts"
            )));
        }
        Ok(())
    }

    fn call(&self, function: &str, args: &[TypedExpr]) -> Result<TypedExpr> {
        Ok(hive_functions::call(function, args, &self.context)?)
    }

    fn cast(&self, value: TypedExpr, ty: &HiveType) -> Result<TypedExpr> {
        Ok(hive_functions::cast(value, ty, &self.context)?)
    }

    /// The conversion that INSERT and UNION make.
    fn assign(&self, value: TypedExpr, ty: &HiveType) -> Result<TypedExpr> {
        Ok(hive_functions::assign(value, ty, &self.context)?)
    }
}

/// Places an error where `text`, which is stored elsewhere, is used.
fn within(text: impl std::fmt::Display, span: ast::Span) -> impl FnOnce(Error) -> Error {
    move |error| Error::new(format!("in {text}: {}", error.message), span)
}
