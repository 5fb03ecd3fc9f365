//! ORDER BY, SORT BY, DISTRIBUTE BY, CLUSTER BY and LIMIT.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, LogicalPlan, SortExpr};
use hive_functions::TypedExpr;
use itertools::Itertools;

use super::select::Block;
use crate::ast::{self, QueryBody, Span};
use crate::nodes::{Shuffle, plan_of};
use crate::resolver::expr::{Binder, Clause, position};
use crate::resolver::scope::{Env, Input, Rows};
use crate::resolver::{Resolver, plan};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Ordering {
    /// Of all rows, or with `per_reducer` of each reducer's.
    keys: Vec<SortExpr>,
    per_reducer: bool,
    /// Of the DISTRIBUTE BY keys.
    hash: Option<Expr>,
    limit: Option<ast::Limit>,
    pub span: Span,
}

impl Ordering {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.keys.iter_mut().map(|key| &mut key.expr).chain(&mut self.hash)
    }

    /// Hive's rows leave the last window in its order, and a bare LIMIT takes the first of them.
    pub fn follow_window(&mut self, window: &Expr) {
        if let Expr::WindowFunction(function) = window
            && self.limit.is_some()
            && self.exprs_mut().next().is_none()
        {
            let partitions = function.params.partition_by.iter().map(|key| key.clone().sort(true, true));
            self.keys = partitions.chain(function.params.order_by.iter().cloned()).collect();
        }
    }

    /// With a LIMIT, Hive sorts what the reducers of SORT BY yield once more, in one.
    pub fn is_total(&self) -> bool {
        !self.keys.is_empty() && (!self.per_reducer || self.limit.is_some())
    }
}

/// A query that stands for the absence of these clauses.
pub(super) fn no_clauses() -> ast::Query {
    let nothing = ast::Values { rows: Vec::new(), names: Vec::new(), span: Span::default() };
    ast::Query::of(QueryBody::Values(nothing), Span::default())
}

impl Binder<'_> {
    pub(super) fn ordering(&mut self, query: &ast::Query) -> Result<Ordering> {
        self.resolver.check_strict_order(query)?;
        let ast::Query { order_by, sort_by, cluster_by, distribute_by, .. } = query;
        let per_reducer = !(sort_by.is_empty() && cluster_by.is_empty() && distribute_by.is_empty());
        let sorted = order_by.iter().chain(sort_by).map(|item| &item.expr);
        let span = sorted.chain(cluster_by).chain(distribute_by).next().map_or(query.span, |key| key.span);
        let sorts = [order_by.len(), sort_by.len(), cluster_by.len()].iter().filter(|&&keys| keys > 0).count();
        if sorts > 1 || !(cluster_by.is_empty() || distribute_by.is_empty()) {
            let message =
                "a query takes only one of ORDER BY, SORT BY and CLUSTER BY, and no DISTRIBUTE BY with the last";
            return Err(Error::new(message, span));
        }
        let clustered =
            cluster_by.iter().map(|key| ast::OrderItem { expr: key.clone(), descending: false, nulls_first: None });
        let by_position = cluster_by.is_empty() && distribute_by.is_empty() && self.resolver.orders_by_position();
        let mut keys = Vec::new();
        for item in order_by.iter().chain(sort_by).cloned().chain(clustered) {
            let key = self.sort_key(&item.expr, by_position)?;
            let key = self.order_key(key, &item);
            if key.key.as_constant().is_none() {
                keys.push(SortExpr::new(key.key.expr, key.ascending, key.nulls_first));
            }
        }
        let distributed = self.exprs(cluster_by.iter().chain(distribute_by))?;
        let hash =
            (!distributed.is_empty() && order_by.is_empty()).then(|| self.resolver.call("murmur_hash", &distributed));
        Ok(Ordering {
            keys: keys.into_iter().unique_by(|key| key.expr.clone()).collect(),
            per_reducer: per_reducer && order_by.is_empty(),
            hash: hash.transpose()?.map(|hash| hash.expr),
            limit: query.limit,
            span,
        })
    }

    fn sort_key(&mut self, key: &ast::Expr, by_position: bool) -> Result<TypedExpr> {
        let Some(position) = position(key).filter(|_| by_position) else { return self.expr(key) };
        let columns = self.outputs.columns();
        let column = position.checked_sub(1).and_then(|index| columns.get(index));
        column.map(|column| column.value.clone()).ok_or_else(|| no_such_position(position, columns.len(), key.span))
    }
}

pub(super) fn no_such_position(position: usize, columns: usize, span: Span) -> Error {
    Error::new(format!("there is no column {position}: the select list has positions 1 to {columns}"), span)
}

impl Resolver<'_> {
    /// Applies the clauses of `query` to rows that do not come from a select list.
    pub(super) fn arrange(&self, rows: Rows, query: &ast::Query, env: Env) -> Result<Rows> {
        let was_ordered = rows.ordered;
        let Input { plan, scope } = rows.into();
        let mut binder = Binder::new(self, env, &scope, Clause::Row("a clause that orders these rows"));
        binder.outputs = scope.clone();
        let mut ordering = binder.ordering(query)?;
        if ordering.exprs_mut().next().is_none() {
            return Ok(Rows { plan: self.order(plan, ordering), columns: scope.into_columns(), ordered: was_ordered });
        }
        self.finish_block(plan, binder, Block { columns: scope.columns().to_vec(), ordering, ..Block::default() })
    }

    pub(super) fn order(&self, input: LogicalPlan, ordering: Ordering) -> LogicalPlan {
        let plan = if ordering.per_reducer && !ordering.is_total() {
            let (hash, order) = (ordering.hash, ordering.keys);
            plan_of(Shuffle { input: Arc::new(input), hash, order, reducers: self.reducers() })
        } else {
            plan::sort(input, ordering.keys)
        };
        match ordering.limit {
            Some(limit) => plan::limit(plan, limit.offset, limit.count),
            None => plan,
        }
    }
}
