//! Scans of tables, and TABLESAMPLE.

use std::sync::Arc;

use datafusion::common::TableReference;
use datafusion::logical_expr::{LogicalPlan, TableScanBuilder};
use hive_functions::{CallContext, TypedExpr, import};
use hive_serde::time::Zone;
use itertools::Itertools;

use crate::ast::{self, ExprKind, Ident, SampleKind};
use crate::resolver::expr::{Binder, Clause};
use crate::resolver::scope::{Env, Input, Named, Reach};
use crate::resolver::{Bucketing, FileSample, Relation, Resolver, ScanOptions, Table, plan};
use crate::{Error, Result};

impl Resolver<'_> {
    pub(super) fn table(
        &self,
        table: Arc<Table>,
        written: &ast::TableRef,
        alias: Option<&str>,
        env: Env,
    ) -> Result<Input> {
        let Some(sample) = &written.sample else { return self.scan(table, alias) };
        let options = ScanOptions { properties: written.properties.clone(), sample: file_sample(&sample.kind, &table) };
        let sampled = match self.catalog.relation(&table.database, &table.name, &options, sample.span)? {
            Relation::Table(sampled) => sampled,
            Relation::View(_) => table.clone(),
        };
        self.sample_rows(self.scan(sampled, alias)?, sample, table.bucketing.as_ref(), env)
    }

    pub(in crate::resolver) fn scan(&self, table: Arc<Table>, alias: Option<&str>) -> Result<Input> {
        self.count_expansions(1)?;
        let mut id = TableReference::bare(table.full_name());
        if self.scanned.borrow().contains_key(&id) {
            id = TableReference::bare(self.unique(&table.full_name()));
        }
        self.scanned.borrow_mut().insert(id.clone(), table.clone());
        let scan = LogicalPlan::TableScan(TableScanBuilder::new(id, table.source.clone()).build()?);

        let visible = table.visible_columns().map(|column| (column, Reach::Everywhere));
        let declared = visible.chain(table.virtual_columns.iter().map(|column| (column, Reach::NameOnly)));
        let mut columns = Vec::new();
        for (((column, reach), expr), field) in declared.zip(plan::fields(&scan)).zip(scan.schema().fields()) {
            columns.push(Named {
                database: alias.is_none().then(|| table.database.clone()),
                table: Some(alias.unwrap_or(&table.name).to_owned()),
                name: column.name.to_lowercase(),
                value: import(expr, field.data_type(), &column.ty, &self.context)?,
                reach,
            });
        }
        self.with_own_names(scan, columns)
    }

    /// The part of a sample that the scan does not take care of.
    pub(super) fn sample_rows(
        &self,
        input: Input,
        sample: &ast::TableSample,
        bucketing: Option<&Bucketing>,
        env: Env,
    ) -> Result<Input> {
        let plan = match &sample.kind {
            SampleKind::Percent(_) | SampleKind::Bytes(_) => input.plan,
            SampleKind::Rows(rows) => plan::limit(input.plan, 0, *rows),
            SampleKind::Bucket { bucket, buckets, on } => {
                let mut binder = Binder::new(self, env, &input.scope, Clause::Standalone("TABLESAMPLE"));
                let keys = match bucketing {
                    Some(bucketing) if is_own_key(on, bucketing) => {
                        let named = |name: &String| ExprKind::Column(Ident::new(name, sample.span));
                        let keys =
                            bucketing.columns.iter().map(|name| ast::Expr { kind: named(name), span: sample.span });
                        // Not a spelling of the user's: a view must keep its TABLESAMPLE clause.
                        binder.env = env.for_definition(env.database)?;
                        binder.exprs(&keys.collect_vec())?
                    }
                    _ if on.is_empty() => {
                        return Err(Error::new(
                            "TABLESAMPLE needs ON, since this is not a bucketed table",
                            sample.span,
                        ));
                    }
                    _ => binder.exprs(on)?,
                };
                let function = if bucketing.is_some_and(|b| b.version == 1) { "hash" } else { "murmur_hash" };
                let as_written = Arc::new(CallContext { machine_zone: Zone::UTC, ..CallContext::clone(&self.context) });
                let positive =
                    self.call("&", &[hive_functions::call(function, &keys, &as_written)?, TypedExpr::int(i32::MAX)])?;
                let number = self.call("%", &[positive, TypedExpr::bigint(i64::from(*buckets))])?;
                let chosen = self.call("=", &[number, TypedExpr::bigint(i64::from(*bucket) - 1)])?;
                self.filter(input.plan, vec![chosen.expr])?
            }
        };
        Ok(Input { plan, scope: input.scope })
    }
}

fn file_sample(kind: &SampleKind, table: &Table) -> Option<FileSample> {
    match *kind {
        SampleKind::Percent(percent) => Some(FileSample::Percent(percent)),
        SampleKind::Bytes(bytes) => Some(FileSample::Bytes(bytes)),
        SampleKind::Rows(_) => None,
        SampleKind::Bucket { bucket, buckets, ref on } => {
            let own = table.bucketing.as_ref().is_some_and(|bucketing| is_own_key(on, bucketing));
            own.then_some(FileSample::Bucket { bucket: bucket - 1, buckets })
        }
    }
}

/// Whether `on` is absent or names the bucket columns, in any order.
fn is_own_key(on: &[ast::Expr], bucketing: &Bucketing) -> bool {
    let is_bucket_column =
        |key: &ast::Expr| matches!(&key.kind, ExprKind::Column(c) if bucketing.columns.contains(&c.name));
    on.is_empty() || (on.len() == bucketing.columns.len() && on.iter().all(is_bucket_column))
}
