//! GROUP BY, grouping sets and aggregates.

use arrow::datatypes::DataType;
use datafusion::common::Column;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{Aggregate, Expr, GroupingSet, LogicalPlan, Operator, binary_expr, cast, lit};
use hive_functions::TypedExpr;
use itertools::Itertools;

use super::ordering::no_such_position;
use super::select::Block;
use crate::ast::{self, ExprKind, Grouping};
use crate::resolver::expr::{Binder, position};
use crate::resolver::plan::{self, Replacements};
use crate::resolver::subquery::Subquery;
use crate::{Error, Result};

/// GROUPING__ID has a bit for each key.
const MAX_KEYS_IN_SETS: usize = 64;
const MAX_CUBE_KEYS: usize = 16;

/// Each set lists positions in `Binder::group_keys`.
type Sets = Vec<Vec<usize>>;

impl Binder<'_> {
    /// Binds the keys. Gives None for a plain GROUP BY.
    pub(super) fn group_by(&mut self, group_by: &ast::GroupBy, items: &[ast::SelectItem]) -> Result<Option<Sets>> {
        let keys: Vec<usize> = group_by.keys.iter().map(|key| self.group_key(key, items)).try_collect()?;
        let sets: Option<Sets> = match &group_by.grouping {
            Grouping::Plain => None,
            Grouping::Rollup => Some((0..=keys.len()).rev().map(|length| keys[..length].to_vec()).collect()),
            Grouping::Cube if keys.len() > MAX_CUBE_KEYS => {
                return Err(Error::new(format!("CUBE takes at most {MAX_CUBE_KEYS} keys"), group_by.span));
            }
            Grouping::Cube => Some(keys.iter().copied().powerset().collect_vec().into_iter().rev().collect()),
            Grouping::Sets(sets) => {
                let listed = (!keys.is_empty()).then_some(self.group_keys.len());
                Some(sets.iter().map(|set| self.grouping_set(set, listed, items)).try_collect()?)
            }
        };
        if sets.is_some() && self.group_keys.len() > MAX_KEYS_IN_SETS {
            return Err(Error::new(format!("grouping sets take at most {MAX_KEYS_IN_SETS} keys"), group_by.span));
        }
        self.subqueries_before_grouping.append(&mut self.subqueries);
        self.grouping_id =
            Some(if sets.is_some() { Expr::Column(self.resolver.new_column("grouping__id")) } else { lit(0_i64) });
        let normalized = |set: Vec<usize>| set.into_iter().sorted().dedup().collect_vec();
        Ok(sets.map(|sets| sets.into_iter().map(normalized).unique().collect()))
    }

    /// Where GROUP BY has `listed` keys, a set may only choose among them.
    fn grouping_set(
        &mut self,
        set: &[ast::Expr],
        listed: Option<usize>,
        items: &[ast::SelectItem],
    ) -> Result<Vec<usize>> {
        let position = |key: &ast::Expr| match self.group_key(key, items)? {
            position if listed.is_none_or(|listed| position < listed) => Ok(position),
            _ => Err(Error::new("this key of a grouping set is not in GROUP BY", key.span)),
        };
        set.iter().map(position).collect()
    }

    fn group_key(&mut self, key: &ast::Expr, items: &[ast::SelectItem]) -> Result<usize> {
        let key = match position(key).filter(|_| self.resolver.groups_by_position()) {
            Some(position) => match position.checked_sub(1).and_then(|index| items.get(index)) {
                Some(item) => &item.expr,
                None => return Err(no_such_position(position, items.len(), key.span)),
            },
            None => key,
        };
        self.groups_by_arithmetic |= matches!(key.kind, ExprKind::Binary { op, .. } if op.is_arithmetic());
        let value = self.expr(key)?;
        Ok(self.group_keys.iter().position(|other| *other == value).unwrap_or_else(|| {
            self.group_keys.push(value);
            self.group_keys.len() - 1
        }))
    }

    /// Aggregates `input`, and rewrites all that follows to read the result.
    pub(super) fn group(&mut self, input: LogicalPlan, sets: Option<Sets>, block: &mut Block) -> Result<LogicalPlan> {
        let input = self.resolver.attach_subqueries(input, std::mem::take(&mut self.subqueries_before_grouping))?;
        let ungrouped = input.schema().clone();
        // A column that is a key keeps its id, so that subqueries can still refer to it.
        let id = |key: &TypedExpr| key.expr.try_as_col().cloned().unwrap_or_else(|| self.resolver.new_column("key"));
        let ids = self.group_keys.iter().map(id).collect_vec();
        let pairs = || self.group_keys.iter().map(|key| key.expr.clone()).zip(&ids);
        let computed = pairs().filter(|(key, _)| key.try_as_col().is_none()).map(|(key, id)| plan::aliased(key, id));
        let input = plan::extend(input, computed.collect())?;
        let aggregates = self.aggregates.iter().map(|(call, id)| plan::aliased(call.clone(), id)).collect();
        let plan = match &sets {
            Some(sets) => self.aggregate_sets(input, &ids, sets, aggregates)?,
            None => {
                self.aggregate_plainly(input, ids.iter().unique().cloned().map(Expr::Column).collect(), aggregates)?
            }
        };

        let keys: Replacements = pairs().map(|(key, id)| (key, Expr::Column(id.clone()))).collect();
        let require_key = |column: &Column| match ungrouped.has_column(column) && !ids.contains(column) {
            true => Err(not_grouped(column, self.mentions.get(column))),
            false => Ok(()),
        };
        let rewrite = |expr: &mut Expr| -> Result<()> {
            // A constant key is NULL in the sets that leave it out.
            let constant_key = keys.get(expr).filter(|_| sets.is_some()).cloned();
            *expr = constant_key.map_or_else(|| keys.apply(expr.clone()), Ok)?;
            expr.column_refs().into_iter().sorted().try_for_each(require_key)
        };
        let operands = self.subqueries.iter_mut().flat_map(Subquery::operands_mut);
        block.exprs_mut().chain(operands).try_for_each(rewrite)?;
        for subquery in self.subqueries.iter().chain(&block.having_subqueries) {
            subquery.outer_columns()?.iter().try_for_each(require_key).map_err(|error| error.or_at(subquery.span))?;
        }
        let windows = std::mem::take(&mut self.windows).into_iter();
        self.windows = windows.map(|(mut call, id)| rewrite(&mut call).map(|()| (call, id))).try_collect()?;
        Ok(plan)
    }

    /// Where every aggregate reads the DISTINCT values of one argument, grouping by it finds them in parallel and
    /// can spill.
    fn aggregate_plainly(&self, input: LogicalPlan, keys: Vec<Expr>, aggregates: Vec<Expr>) -> Result<LogicalPlan> {
        let Ok(Some(argument)) = self.aggregates.keys().map(distinct_argument).all_equal_value() else {
            return plan::aggregate(input, keys, aggregates);
        };
        let id = self.resolver.new_column("distinct");
        let values =
            plan::project(input, keys.iter().cloned().chain([plan::aliased(argument.clone(), &id)]).collect())?;
        let over_values = self.aggregates.iter().map(|(call, result)| {
            let mut call = call.clone();
            if let Expr::AggregateFunction(AggregateFunction { params, .. }) = &mut call {
                (params.args, params.distinct) = (vec![Expr::Column(id.clone())], false);
            }
            plan::aliased(call, result)
        });
        plan::aggregate(plan::distinct(values)?, keys, over_values.collect())
    }

    fn aggregate_sets(
        &self,
        input: LogicalPlan,
        ids: &[Column],
        sets: &Sets,
        aggregates: Vec<Expr>,
    ) -> Result<LogicalPlan> {
        // DataFusion knows only the keys that some set has, and numbers its bits in the order that it meets them.
        let used = sets.iter().flatten().copied().unique().collect_vec();
        let key = |&position: &usize| Expr::Column(ids[position].clone());
        let grouping = GroupingSet::GroupingSets(sets.iter().map(|set| set.iter().map(key).collect()).collect());
        let keys = if used.is_empty() { Vec::new() } else { vec![Expr::GroupingSet(grouping)] };
        let plan = plan::aggregate(input, keys, aggregates)?;

        let theirs = Expr::Column(Column::new_unqualified(Aggregate::INTERNAL_GROUPING_ID));
        let mut exprs = plan::fields(&plan).into_iter().filter(|field| *field != theirs).collect_vec();
        let mut grouping_id = lit(0_i64);
        for (position, id) in ids.iter().enumerate() {
            let absent = match used.iter().rev().position(|&other| other == position) {
                Some(bit) => {
                    let wide = cast(theirs.clone(), DataType::UInt64);
                    cast(binary_expr(wide, Operator::BitwiseShiftRight, lit(bit as u64)) & lit(1_u64), DataType::Int64)
                }
                None => {
                    exprs.push(plan::aliased(TypedExpr::null_of(self.group_keys[position].ty.clone()).expr, id));
                    lit(1_i64)
                }
            };
            grouping_id = grouping_id * lit(2_i64) + absent;
        }
        let id = self.grouping_id.iter().filter_map(Expr::try_as_col);
        exprs.extend(id.map(|id| plan::aliased(grouping_id.clone(), id)));
        plan::project(plan, exprs)
    }
}

fn distinct_argument(call: &Expr) -> Option<&Expr> {
    let Expr::AggregateFunction(AggregateFunction { params, .. }) = call else { return None };
    let is_plain = params.distinct && params.filter.is_none() && params.order_by.is_empty();
    params.args.iter().exactly_one().ok().filter(|_| is_plain)
}

fn not_grouped(column: &Column, mention: Option<&ast::Ident>) -> Error {
    let name = mention.map_or_else(|| column.name.split('#').next().unwrap_or_default(), |mention| &mention.name);
    let message = format!("column '{name}' must be in GROUP BY or inside an aggregate");
    Error { message, span: mention.map(|mention| mention.span) }
}
