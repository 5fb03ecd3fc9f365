//! One SELECT, with the clauses that follow it.
//!
//! Every clause is first bound against the input's columns. The plan is then built in SQL's order: grouping, HAVING,
//! windows, the select list, QUALIFY, DISTINCT, ordering. Grouping and the select list each rewrite the clauses that
//! come after them to read what they yield.

use datafusion::logical_expr::{Expr, LogicalPlan};
use itertools::Itertools;

use super::ordering::{Ordering, no_clauses};
use crate::ast::{self, ExprKind, Projection};
use crate::resolver::Resolver;
use crate::resolver::expr::{Binder, Clause};
use crate::resolver::plan::{self, Replacements};
use crate::resolver::scope::{Env, Input, Named, Rows};
use crate::resolver::subquery::Subquery;
use crate::{Error, Result};

/// What a SELECT computes for each row.
#[derive(Clone, Copy)]
enum List<'a> {
    Items(&'a [ast::SelectItem]),
    TableFunction(&'a ast::Call),
    ScriptInput(&'a [ast::Expr]),
}

/// The clauses that follow grouping, bound.
#[derive(Default)]
pub(super) struct Block {
    pub columns: Vec<Named>,
    pub distinct: bool,
    pub having: Option<Expr>,
    pub having_subqueries: Vec<Subquery>,
    pub qualify: Option<Expr>,
    pub ordering: Ordering,
}

impl Block {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let columns = self.columns.iter_mut().map(|column| &mut column.value.expr);
        let operands = self.having_subqueries.iter_mut().flat_map(Subquery::operands_mut);
        columns.chain(&mut self.having).chain(operands).chain(&mut self.qualify).chain(self.ordering.exprs_mut())
    }
}

impl Resolver<'_> {
    /// `clauses` is the query whose ORDER BY, LIMIT and the like apply.
    pub(in crate::resolver) fn select(
        &self,
        input: Input,
        select: &ast::Select,
        clauses: &ast::Query,
        env: Env,
    ) -> Result<Rows> {
        let input = self.lateral_views(input, &select.lateral_views, env)?;
        let input = self.where_clause(input, select.filter.as_ref(), env)?;
        let mut rows = match &select.projection {
            Projection::Items(items) => match items.as_slice() {
                [ast::SelectItem { expr: ast::Expr { kind: ExprKind::Call(call), span }, aliases }]
                    if self.is_table_function(call) =>
                {
                    let mut rows = self.block(input, select, List::TableFunction(call), &no_clauses(), env)?;
                    let array = rows.columns.remove(0).value;
                    let generated = self.generate(rows.plan, Vec::new(), array, aliases, false);
                    let (plan, columns) = generated.map_err(|error| error.or_at(*span))?;
                    Rows { plan, columns, ordered: false }
                }
                _ => return self.block(input, select, List::Items(items), clauses, env),
            },
            Projection::Transform(transform) => {
                let rows = self.block(input, select, List::ScriptInput(&transform.args), &no_clauses(), env)?;
                self.transform(rows, transform)?
            }
        };
        if select.distinct {
            rows.plan = plan::distinct(rows.plan)?;
        }
        self.arrange(rows, clauses, env)
    }

    pub(in crate::resolver) fn where_clause(
        &self,
        input: Input,
        filter: Option<&ast::Expr>,
        env: Env,
    ) -> Result<Input> {
        let Some(filter) = filter else { return Ok(input) };
        let mut binder = Binder::new(self, env, &input.scope, Clause::Row("WHERE"));
        let condition = binder.condition(filter)?;
        Ok(Input {
            plan: self.filter_with_subqueries(input.plan, vec![condition], binder.subqueries)?,
            scope: input.scope,
        })
    }

    fn block(&self, input: Input, select: &ast::Select, list: List, clauses: &ast::Query, env: Env) -> Result<Rows> {
        let mut binder = Binder::new(self, env, &input.scope, Clause::Row("GROUP BY"));
        super::refuse_repeats(select.windows.iter().map(|window| &window.name), "window")?;
        binder.named_windows = &select.windows;
        let items = if let List::Items(items) = list { items } else { &[] };
        let sets = select.group_by.as_ref().map(|group_by| binder.group_by(group_by, items)).transpose()?;

        binder.clause = Clause::Select;
        let mut block = Block { distinct: select.distinct && matches!(list, List::Items(_)), ..Block::default() };
        binder.select_list(list, select)?;
        block.columns = binder.outputs.columns().to_vec();
        if let Some(having) = &select.having {
            if block.distinct && sets.is_none() && !binder.has_aggregate {
                binder.group_keys = block.columns.iter().map(|column| column.value.clone()).unique().collect();
            }
            let earlier = binder.subqueries.len();
            binder.clause = Clause::Having { hides_inputs: binder.outputs_hide_inputs() };
            block.having = Some(binder.condition(having)?);
            block.having_subqueries = binder.subqueries.split_off(earlier);
        }
        binder.clause = Clause::AfterSelect;
        block.qualify = select.qualify.as_ref().map(|qualify| binder.condition(qualify)).transpose()?;
        block.ordering = binder.ordering(clauses)?;
        if let Some((window, _)) = binder.windows.last().filter(|_| !block.distinct) {
            block.ordering.follow_window(window);
        }

        let mut plan = input.plan;
        if sets.is_some() || binder.has_aggregate || block.having.is_some() {
            plan = binder.group(plan, sets.flatten(), &mut block)?;
        }
        self.finish_block(plan, binder, block)
    }

    /// Builds everything above the grouping.
    pub(super) fn finish_block(&self, input: LogicalPlan, binder: Binder, block: Block) -> Result<Rows> {
        let Block { mut columns, distinct, having, having_subqueries, qualify, mut ordering } = block;
        let mut plan = self.attach_subqueries(input, binder.subqueries)?;
        plan = self.filter_with_subqueries(plan, having.into_iter().collect(), having_subqueries)?;
        plan = self.compute_windows(plan, binder.windows)?;

        let values = columns.iter().map(|column| column.value.expr.clone()).collect_vec();
        let definitions = columns.iter_mut().map(|column| self.define(column)).collect();
        if qualify.is_none() && ordering.exprs_mut().next().is_none() {
            plan = plan::project(plan, definitions)?;
            plan = if distinct { plan::distinct(plan)? } else { plan };
            return Ok(Rows { plan: self.order(plan, ordering), columns, ordered: false });
        }
        // A random value must be computed once, so later clauses read the outputs wherever they can.
        let outputs = columns.iter().map(|column| column.value.expr.clone()).collect_vec();
        let selected: Replacements = values.into_iter().zip(outputs.clone()).collect();
        plan = plan::extend(plan, definitions)?;
        plan = self.filter(plan, qualify.into_iter().map(|condition| selected.apply(condition)).try_collect()?)?;
        for key in ordering.exprs_mut() {
            *key = selected.apply(key.clone())?;
        }
        if distinct {
            plan = plan::aggregate(plan, outputs.clone(), Vec::new())?;
            let span = ordering.span;
            let mut read = ordering.exprs_mut().flat_map(|key| key.column_refs());
            if read.any(|column| !plan.schema().has_column(column)) {
                return Err(Error::new("with SELECT DISTINCT, rows can only be ordered by what is selected", span));
            }
        }
        plan = self.draw(plan, ordering.exprs_mut())?;
        let ordered = ordering.is_total();
        Ok(Rows { plan: plan::project(self.order(plan, ordering), outputs)?, columns, ordered })
    }
}

impl Binder<'_> {
    /// Fills `outputs`.
    fn select_list(&mut self, list: List, select: &ast::Select) -> Result<()> {
        let values = match list {
            List::Items(items) => return self.select_items(items, select),
            List::TableFunction(call) => vec![self.table_call(call)?],
            List::ScriptInput(args) => self.arguments(args)?,
        };
        self.outputs.extend(values.into_iter().enumerate().map(|(at, value)| Named::new(format!("_col{at}"), value)));
        Ok(())
    }
}
