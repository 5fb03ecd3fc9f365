//! Table functions, in LATERAL VIEW and in a select list.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, LogicalPlan};
use hive_functions::TypedExpr;
use hive_serde::HiveType;

use super::refuse_repeats;
use crate::ast::{self, Ident};
use crate::nodes::{Generate, plan_of};
use crate::resolver::expr::{Binder, Clause};
use crate::resolver::scope::{Env, Input, Named};
use crate::resolver::{Resolver, plan};
use crate::{Error, Result};

impl Resolver<'_> {
    pub(super) fn lateral_views(&self, mut input: Input, views: &[ast::LateralView], env: Env) -> Result<Input> {
        for view in views {
            let mut binder = Binder::new(self, env, &input.scope, Clause::Row("LATERAL VIEW"));
            let rows = binder.table_call(&view.call)?;
            let plan = self.attach_subqueries(input.plan, binder.subqueries)?;
            let carried = plan::fields(&plan);
            let (plan, columns) =
                self.generate(plan, carried, rows, &view.columns, view.outer).map_err(|e| e.or_at(view.span))?;
            input.plan = plan;
            input.scope.extend(columns.into_iter().map(|c| Named { table: Some(view.alias.name.clone()), ..c }));
        }
        Ok(input)
    }

    /// Makes a row of each struct in the array `rows`. The plan has the `carried` fields, then the struct's.
    pub(super) fn generate(
        &self,
        input: LogicalPlan,
        carried: Vec<Expr>,
        rows: TypedExpr,
        aliases: &[Ident],
        outer: bool,
    ) -> Result<(LogicalPlan, Vec<Named>)> {
        let HiveType::Array(row_type) = &rows.ty else { return Err(not_rows(&rows.ty)) };
        let HiveType::Struct(fields) = &**row_type else { return Err(not_rows(&rows.ty)) };
        refuse_repeats(aliases, "column")?;
        if !aliases.is_empty() && aliases.len() != fields.len() {
            let message = format!("the function makes {} columns, but {} names are given", fields.len(), aliases.len());
            return Err(Error::new(message, aliases[0].span.to(aliases[aliases.len() - 1].span)));
        }
        let list = self.new_column("rows");
        let input = plan::project(input, carried.iter().cloned().chain([plan::aliased(rows.expr, &list)]).collect())?;
        let generated = plan_of(Generate::try_new(Arc::new(input), list.clone(), outer)?);

        let row = TypedExpr::new(Expr::Column(list), HiveType::clone(row_type));
        let (mut exprs, mut columns) = (carried, Vec::new());
        for (position, field) in fields.iter().enumerate() {
            let name = aliases.get(position).map_or_else(|| field.name.to_lowercase(), |alias| alias.name.clone());
            let mut column = Named::new(name, hive_functions::field(row.clone(), &field.name, &self.context)?);
            exprs.push(self.define(&mut column));
            columns.push(column);
        }
        Ok((plan::project(generated, exprs)?, columns))
    }
}

fn not_rows(ty: &HiveType) -> Error {
    Error::unplaced(format!("a table function must give an array of structs, not {ty}"))
}
