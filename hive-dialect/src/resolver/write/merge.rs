//! MERGE.
//!
//! The source is joined to the target once, and each joined row is marked with the one clause that applies to it.

use datafusion::common::Column;
use datafusion::functions_aggregate::expr_fn::{count, max};
use datafusion::logical_expr::{Expr, LogicalPlan, lit, when};
use hive_functions::TypedExpr;
use itertools::Itertools;

use super::change::Changed;
use super::share::shared_scan;
use crate::ast::{self, JoinCondition, JoinKind, MatchedAction};
use crate::nodes::checked;
use crate::resolver::expr::{Binder, Clause};
use crate::resolver::query::Ctes;
use crate::resolver::scope::Input;
use crate::resolver::{ResolvedChange, Resolver, plan};
use crate::{Error, Result};

const CARDINALITY: &str = "cardinality violation in MERGE: several rows of the source match one row of the target";

/// One WHEN clause.
struct Action {
    applies: Expr,
    deletes: bool,
    new_row: Option<Vec<TypedExpr>>,
}

impl Resolver<'_> {
    pub fn resolve_merge(&self, merge: &ast::Merge) -> Result<ResolvedChange> {
        let ctes = Ctes::new(&merge.with, self.root())?;
        let (changed, target) = self.changed(&merge.table, merge.alias.as_ref())?;
        let source = self.relation(&merge.source, &[], ctes.env())?;
        let kind = if merge.not_matched.is_some() { JoinKind::Left } else { JoinKind::Inner };
        let Input { plan, scope } =
            self.join(source, target, kind, &JoinCondition::On(merge.on.clone()), ctes.env())?;

        let is_matched = changed.identity[0].clone().is_not_null();
        let mut binder = Binder::new(self, ctes.env(), &scope, Clause::Row("MERGE"));
        let mut actions: Vec<_> =
            merge.matched.iter().map(|clause| binder.when_matched(clause, &changed, &is_matched)).try_collect()?;
        if let Some(clause) = &merge.not_matched {
            actions.push(binder.when_not_matched(clause, &changed, &is_matched)?);
        }
        let joined = self.attach_subqueries(plan, binder.subqueries)?;

        let chosen = self.new_column("action");
        let first_that_applies =
            by_case(actions.iter().zip(0..).map(|(action, n)| (action.applies.clone(), lit(n))), lit(-1))?;
        let source = plan::extend(joined, vec![plan::aliased(first_that_applies, &chosen)])?;
        let mut deletes = self.merge_deletes(shared_scan(&source), &changed, &actions, &chosen)?;
        let mut inserts = self.merge_inserts(shared_scan(&source), &changed, &actions, &chosen)?;
        let source = self.share(source, deletes.iter_mut().chain(&mut inserts).collect())?;
        Ok(ResolvedChange { table: changed.table, source: Some(source), deletes, inserts })
    }

    /// Groups by target row, which finds those that are matched twice, and deletes none of them twice.
    fn merge_deletes(
        &self,
        rows: LogicalPlan,
        changed: &Changed,
        actions: &[Action],
        chosen: &Column,
    ) -> Result<Option<LogicalPlan>> {
        let Some(deleting) = is_one_of(actions, chosen, |action| action.deletes) else { return Ok(None) };
        let matched = self.filter(rows, vec![changed.identity[0].clone().is_not_null()])?;
        let (deleted, matches) = (self.new_column("deleted"), self.new_column("matches"));
        let aggregates = vec![plan::aliased(max(deleting), &deleted), plan::aliased(count(lit(1)), &matches)];
        let grouped = plan::aggregate(matched, changed.identity.clone(), aggregates)?;
        let mut keep = Expr::Column(deleted);
        if self.context.flag("hive.merge.cardinality.check", true) {
            keep = checked(keep, Expr::Column(matches).gt(lit(1_i64)), CARDINALITY);
        }
        self.deletes(self.filter(grouped, vec![keep])?, changed.identity.clone()).map(Some)
    }

    fn merge_inserts(
        &self,
        rows: LogicalPlan,
        changed: &Changed,
        actions: &[Action],
        chosen: &Column,
    ) -> Result<Option<LogicalPlan>> {
        let Some(inserting) = is_one_of(actions, chosen, |action| action.new_row.is_some()) else { return Ok(None) };
        let new_rows =
            actions.iter().zip(0..).filter_map(|(action, n)| Some((n, action.new_row.as_ref()?))).collect_vec();
        let mut row = Vec::new();
        for (position, last) in new_rows[new_rows.len() - 1].1.iter().enumerate() {
            let others = new_rows[..new_rows.len() - 1].iter();
            let arms =
                others.map(|(n, values)| (Expr::Column(chosen.clone()).eq(lit(*n)), values[position].expr.clone()));
            row.push(TypedExpr::new(by_case(arms, last.expr.clone())?, last.ty.clone()));
        }
        Ok(Some(self.constrained(self.filter(rows, vec![inserting])?, row, &changed.table)?.plan))
    }
}

impl Binder<'_> {
    fn when_matched(&mut self, clause: &ast::WhenMatched, changed: &Changed, is_matched: &Expr) -> Result<Action> {
        let new_row = match &clause.action {
            MatchedAction::Update(assignments) => Some(self.updated_row(changed, assignments)?),
            MatchedAction::Delete => None,
        };
        Ok(Action { applies: self.and_condition(is_matched.clone(), &clause.condition)?, deletes: true, new_row })
    }

    fn when_not_matched(
        &mut self,
        clause: &ast::WhenNotMatched,
        changed: &Changed,
        is_matched: &Expr,
    ) -> Result<Action> {
        let table = &changed.table;
        let positions = match clause.columns.as_slice() {
            [] => (0..changed.old_row.len()).collect(),
            columns => table.positions(columns)?,
        };
        let (wanted, given) = (positions.len(), clause.values.len());
        if wanted != given {
            return Err(Error::new(format!("this INSERT needs {wanted} values, and has {given}"), clause.span));
        }
        let mut values = Vec::new();
        for (position, value) in positions.into_iter().zip(&clause.values) {
            values.push((position, self.stored_value(value, table, position)?));
        }
        let new_row = Some(self.resolver.completed_row(table, values)?);
        Ok(Action { applies: self.and_condition(!is_matched.clone(), &clause.condition)?, deletes: false, new_row })
    }

    fn and_condition(&mut self, first: Expr, condition: &Option<ast::Expr>) -> Result<Expr> {
        condition.iter().try_fold(first, |first, condition| Ok(first.and(self.condition(condition)?)))
    }
}

/// Whether the chosen action is one of those that `wanted` picks. None if it picks none.
fn is_one_of(actions: &[Action], chosen: &Column, wanted: impl Fn(&Action) -> bool) -> Option<Expr> {
    let picked = actions.iter().zip(0..).filter(|(action, _)| wanted(action));
    picked.map(|(_, number)| Expr::Column(chosen.clone()).eq(lit(number))).reduce(Expr::or)
}

fn by_case(arms: impl IntoIterator<Item = (Expr, Expr)>, otherwise: Expr) -> Result<Expr> {
    let mut arms = arms.into_iter();
    let Some((condition, value)) = arms.next() else { return Ok(otherwise) };
    Ok(arms
        .fold(when(condition, value), |mut case, (condition, value)| case.when(condition, value))
        .otherwise(otherwise)?)
}
