//! VALUES. The rows are computed here and become a table in memory, which no optimizer rule has to walk.

use std::sync::Arc;

use arrow::array::{Array, RecordBatch};
use datafusion::common::TableReference;
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::logical_expr::{LogicalPlan, TableScanBuilder};
use hive_functions::{TypedExpr, common_type};
use hive_serde::types::schema_of;
use hive_serde::{Column, HiveType};
use itertools::Itertools;

use super::from::renamed;
use crate::ast;
use crate::resolver::expr::{Binder, Clause, evaluate};
use crate::resolver::scope::{Env, Named, Rows, Scope};
use crate::resolver::{Resolver, plan};
use crate::{Error, Result};

impl Resolver<'_> {
    pub(super) fn values(&self, values: &ast::Values, env: Env) -> Result<Rows> {
        let mut columns = self.cells(values, env, |binder, _, cell| binder.expr(cell))?;
        for (position, cells) in columns.iter_mut().enumerate() {
            let mut ty = HiveType::Void;
            for (cell, row) in cells.iter().zip(&values.rows) {
                ty = common_type::for_branches(&ty, &cell.ty).ok_or_else(|| {
                    Error::new(format!("this is of type {}, but the rows above have {ty}", cell.ty), row[position].span)
                })?;
            }
            *cells = cells.drain(..).map(|cell| self.assign(cell, &ty)).try_collect()?;
        }
        renamed(self.table_of(columns)?, &values.names)
    }

    /// Binds each cell, given with its column's position. The result is by columns.
    pub(in crate::resolver) fn cells(
        &self,
        values: &ast::Values,
        env: Env,
        bind: impl Fn(&mut Binder, usize, &ast::Expr) -> Result<TypedExpr>,
    ) -> Result<Vec<Vec<TypedExpr>>> {
        let scope = Scope::default();
        let mut binder = Binder::new(self, Env { outer: None, ..env }, &scope, Clause::Standalone("VALUES"));
        let width = values.rows.first().map_or(0, Vec::len);
        let mut columns = vec![Vec::new(); width];
        for row in &values.rows {
            if row.len() != width {
                let span = row.first().map_or(values.span, |cell| cell.span);
                return Err(Error::new(format!("this row has {} values, but the first has {width}", row.len()), span));
            }
            for (position, cell) in row.iter().enumerate() {
                columns[position].push(bind(&mut binder, position, cell).map_err(|error| error.or_at(cell.span))?);
            }
        }
        Ok(columns)
    }

    /// The cells of each column have one type.
    pub(in crate::resolver) fn table_of(&self, cells: Vec<Vec<TypedExpr>>) -> Result<Rows> {
        let (mut columns, mut arrays) = (Vec::new(), Vec::new());
        for (position, cells) in cells.iter().enumerate() {
            let ty = cells.first().map_or(HiveType::Void, |cell| cell.ty.clone());
            columns.push(Column::new(format!("col{}", position + 1), ty));
            let parts: Vec<_> = cells.iter().map(|cell| Ok::<_, Error>(evaluate(cell)?.to_array()?)).try_collect()?;
            let parts = parts.iter().map(|part| part as &dyn Array).collect_vec();
            arrays.push(arrow::compute::concat(&parts).map_err(hive_serde::Error::from)?);
        }
        let batch = RecordBatch::try_new(schema_of(&columns), arrays).map_err(hive_serde::Error::from)?;
        let source = provider_as_source(Arc::new(MemTable::try_new(batch.schema(), vec![vec![batch]])?));
        let scan = TableScanBuilder::new(TableReference::bare(self.unique("values")), source).build()?;
        let scan = LogicalPlan::TableScan(scan);

        let named = |(column, field): (Column, _)| Named::new(column.name, TypedExpr::new(field, column.ty));
        let mut columns = columns.into_iter().zip(plan::fields(&scan)).map(named).collect_vec();
        let exprs = columns.iter_mut().map(|column| self.define(column)).collect();
        Ok(Rows { plan: plan::project(scan, exprs)?, columns, ordered: false })
    }
}
