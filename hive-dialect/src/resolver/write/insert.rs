//! INSERT and multi-insert.

use itertools::Itertools;

use super::partition::Fixed;
use super::share::shared_scan;
use crate::ast::{self, InsertTarget, QueryBody};
use crate::resolver::query::Ctes;
use crate::resolver::scope::{Input, Rows};
use crate::resolver::{ResolvedInsert, ResolvedMultiInsert, Resolver, Table};
use crate::{Error, Result};

impl Resolver<'_> {
    pub fn resolve_insert(&self, insert: &ast::Insert) -> Result<ResolvedInsert> {
        let resolved = self.insert(insert, || self.query(&insert.query, self.root()))?;
        self.check_strict(&resolved.rows.plan)?;
        Ok(resolved)
    }

    pub fn resolve_multi_insert(&self, statement: &ast::MultiInsert) -> Result<ResolvedMultiInsert> {
        let ctes = Ctes::new(&statement.with, self.root())?;
        let selects: Vec<_> = statement.inserts.iter().map(|insert| select_of(&insert.query)).try_collect()?;
        let hints = selects.iter().flat_map(|select| select.hints.clone()).collect_vec();
        let Input { plan: source, scope } = self.joined(&statement.from, &hints, ctes.env())?;
        let mut inserts = Vec::new();
        for (insert, select) in statement.inserts.iter().zip(selects) {
            let input = Input { plan: shared_scan(&source), scope: scope.clone() };
            inserts.push(self.insert(insert, || self.select(input, select, &insert.query, ctes.env()))?);
        }
        let source = self.share(source, inserts.iter_mut().map(|insert| &mut insert.rows.plan).collect())?;
        inserts.iter().try_for_each(|insert| self.check_strict(&insert.rows.plan))?;
        Ok(ResolvedMultiInsert { source, inserts })
    }

    fn insert(&self, insert: &ast::Insert, rows: impl FnOnce() -> Result<Rows>) -> Result<ResolvedInsert> {
        let query = &insert.query;
        let InsertTarget::Table(target) = &insert.target else {
            return Ok(ResolvedInsert { rows: rows()?.into(), static_partition: Vec::new() });
        };
        let table = self.target(&target.table)?;
        let partition = self.static_partition(&table, target)?;
        let filled = filled_positions(&table, target, &partition)?;
        let require_width = |width: usize| match width == filled.len() {
            true => Ok(()),
            false => Err(Error::new(wrong_width(&table, &filled, width), query.span)),
        };
        let rows = match &query.body {
            // Each value goes straight to its column's type, with no type in common with the other rows.
            QueryBody::Values(values) if query.order_by.is_empty() && query.limit.is_none() => {
                require_width(values.rows.first().map_or(0, Vec::len))?;
                self.table_of(
                    self.cells(values, self.root(), |binder, at, cell| binder.stored_value(cell, &table, filled[at]))?,
                )?
            }
            _ => rows()?,
        };
        require_width(rows.columns.len())?;

        let mut given = Vec::new();
        for (&position, column) in filled.iter().zip(rows.columns) {
            given.push((position, self.stored(column.value, table.column(position)).map_err(|e| e.or_at(query.span))?));
        }
        let fixed = (table.columns.len()..).zip(&partition).filter_map(|(at, f)| Some((at, f.as_ref()?.value.clone())));
        let row = self.completed_row(&table, given.into_iter().chain(fixed))?;
        let rows = Rows { ordered: rows.ordered, ..self.constrained(rows.plan, row, &table)? };
        let static_partition = partition.into_iter().map(|fixed| fixed.map(|fixed| fixed.text)).collect();
        Ok(ResolvedInsert { rows: rows.into(), static_partition })
    }
}

fn select_of(query: &ast::Query) -> Result<&ast::Select> {
    match &query.body {
        QueryBody::Select(select) => Ok(select),
        _ => Err(Error::new("each INSERT after FROM takes one SELECT", query.span)),
    }
}

/// The position, among the table's visible columns, that each column of the query fills.
fn filled_positions(table: &Table, target: &ast::TableTarget, partition: &[Option<Fixed>]) -> Result<Vec<usize>> {
    let stored = table.columns.len();
    let is_open = |&position: &usize| position < stored || partition[position - stored].is_none();
    if target.columns.is_empty() {
        return Ok((0..stored + partition.len()).filter(is_open).collect());
    }
    let positions = table.positions(&target.columns)?;
    match positions.iter().zip(&target.columns).find(|(position, _)| !is_open(position)) {
        Some((_, name)) => Err(Error::new(format!("'{name}' already has a value in the PARTITION clause"), name.span)),
        None => Ok(positions),
    }
}

fn wrong_width(table: &Table, filled: &[usize], width: usize) -> String {
    const SHOWN: usize = 20;
    let names = filled.iter().take(SHOWN).map(|&position| &table.column(position).name).join(", ");
    let more = if filled.len() > SHOWN { ", ..." } else { "" };
    format!("{} takes {} columns here ({names}{more}), but the query has {width}", table.full_name(), filled.len())
}
