//! Joins.

use datafusion::common::DFSchema;
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{BinaryExpr, Expr, JoinType, Operator};
use itertools::Itertools;

use super::from::alias_of;
use super::refuse_repeats;
use crate::ast::{self, Ident, JoinCondition, JoinKind};
use crate::resolver::expr::{Binder, Clause};
use crate::resolver::scope::{Env, Input, Named, Qualifier, Reach, Scope};
use crate::resolver::{Resolver, plan};
use crate::{Error, Result};

impl Resolver<'_> {
    #[recursive::recursive]
    pub(in crate::resolver) fn joined(&self, from: &ast::FromClause, hints: &[ast::Hint], env: Env) -> Result<Input> {
        let mut left = self.relation(&from.first, hints, env)?;
        for join in &from.joins {
            if let Some(alias) = alias_of(&join.right).filter(|alias| left.scope.has_table(alias)) {
                return Err(Error::new(
                    format!("'{alias}' names two tables; give one of them an alias"),
                    join.right.span,
                ));
            }
            let right = self.relation(&join.right, hints, env)?;
            left = self.join(left, right, join.kind, &join.condition, env).map_err(|error| error.or_at(join.span))?;
        }
        Ok(left)
    }

    pub(in crate::resolver) fn join(
        &self,
        left: Input,
        right: Input,
        kind: JoinKind,
        condition: &JoinCondition,
        env: Env,
    ) -> Result<Input> {
        let left_only = matches!(kind, JoinKind::LeftSemi | JoinKind::LeftAnti).then(|| left.scope.clone());
        let (mut scope, mut conditions, mut subqueries) = (left.scope, Vec::new(), Vec::new());
        match condition {
            JoinCondition::None => scope.extend(right.scope.into_columns()),
            JoinCondition::On(condition) => {
                scope.extend(right.scope.into_columns());
                let mut binder = Binder::new(self, env, &scope, Clause::Row("ON"));
                conditions.push(binder.condition(condition)?);
                subqueries = binder.subqueries;
            }
            JoinCondition::Using(names) => (scope, conditions) = self.using(scope, right.scope, names, kind)?,
        }
        let plan = match subqueries.first() {
            None => {
                let mut conditions = conditions.into_iter().flat_map(split_conjunction_owned).collect_vec();
                let [left, right] = [left.plan, right.plan].map(|side| {
                    let schema = side.schema().clone();
                    self.draw(side, conditions.iter_mut().flat_map(|condition| keys_from(condition, &schema)))
                });
                plan::join(left?, right?, join_type(kind), conditions)?
            }
            Some(_) if kind == JoinKind::Inner => {
                let product = plan::join(left.plan, right.plan, JoinType::Inner, Vec::new())?;
                self.filter_with_subqueries(product, conditions, subqueries)?
            }
            Some(subquery) => {
                return Err(Error::unsupported(
                    "this subquery in the ON of an outer, semi or anti join",
                    subquery.span,
                ));
            }
        };
        Ok(Input { plan, scope: left_only.unwrap_or(scope) })
    }

    /// The shared columns come first. As in Hive they are the left side's, except in a right join.
    fn using(&self, left: Scope, right: Scope, names: &[Ident], kind: JoinKind) -> Result<(Scope, Vec<Expr>)> {
        refuse_repeats(names, "column")?;
        let (mut scope, mut conditions) = (Scope::default(), Vec::new());
        for name in names {
            let (left, right) = (shared_column(&left, name)?, shared_column(&right, name)?);
            conditions.push(self.call("=", &[left.value.clone(), right.value.clone()])?.expr);
            scope.extend([if kind == JoinKind::Right { right.clone() } else { left.clone() }]);
        }
        for mut column in left.into_columns().into_iter().chain(right.into_columns()) {
            if names.iter().any(|name| name.name == column.name) {
                if scope.columns()[..names.len()].iter().any(|shared| shared.value == column.value) {
                    continue;
                }
                column.reach = Reach::TableOnly;
            }
            scope.extend([column]);
        }
        Ok((scope, conditions))
    }
}

/// The operands of an equality that read only `side`.
fn keys_from<'e>(condition: &'e mut Expr, side: &DFSchema) -> Vec<&'e mut Expr> {
    let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq | Operator::IsNotDistinctFrom, right }) = condition else {
        return Vec::new();
    };
    let reads_side = |key: &&mut Expr| key.any_column_refs() && key.column_refs().iter().all(|id| side.has_column(id));
    [&mut **left, &mut **right].into_iter().filter(reads_side).collect()
}

fn shared_column<'a>(side: &'a Scope, name: &Ident) -> Result<&'a Named> {
    let known = side.columns().iter().map(|column| &column.name);
    side.find(Qualifier::default(), name)?.ok_or_else(|| Error::unknown("column", &name.name, known, name.span))
}

fn join_type(kind: JoinKind) -> JoinType {
    match kind {
        JoinKind::Inner => JoinType::Inner,
        JoinKind::Left => JoinType::Left,
        JoinKind::Right => JoinType::Right,
        JoinKind::Full => JoinType::Full,
        JoinKind::LeftSemi => JoinType::LeftSemi,
        JoinKind::LeftAnti => JoinType::LeftAnti,
    }
}
