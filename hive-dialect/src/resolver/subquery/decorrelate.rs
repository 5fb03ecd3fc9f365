//! Turns a plan that reads an outer row into a plan that reads none, and conditions for joining it to those rows.
//!
//! Conditions on outer columns are pulled up through the plan. An aggregate, window or limit lets equalities pass by
//! taking their inner sides as keys:
//!
//! ```text
//! SELECT max(v) FROM t WHERE t.k = outer.k      =>      SELECT k, max(v) FROM t GROUP BY k      ON k = outer.k
//! ```
//!
//! Where that cannot be done, the plan is joined to the *domain*: the distinct values of the outer columns, from a
//! second run of the outer plan. Above that join the domain's columns stand in for the outer ones, and the only
//! condition left is that the two are equal. (Neumann and Kemper, "Unnesting Arbitrary Queries".)

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, Expr, ExprFunctionExt, FetchType, Join, JoinType, Limit, LogicalPlan, Operator, SkipType,
    WindowFrame, binary_expr, lit,
};
use itertools::Itertools;

use super::outer_columns;
use crate::nodes::{Generate, Shuffle, plan_of};
use crate::resolver::{Resolver, plan};
use crate::{Error, Result};

pub(super) struct Decorrelator<'a> {
    resolver: &'a Resolver<'a>,
    outer: &'a LogicalPlan,
    /// Those of `outer` that the subquery reads. References further out count as constants here.
    columns: Vec<Column>,
}

/// For one outer row, the original plan's rows are those of `plan` that `link` admits.
struct Flat {
    plan: LogicalPlan,
    link: Link,
}

enum Link {
    Conditions(Vec<Expr>),
    /// The fields that hold the domain's columns.
    Domain(Vec<Column>),
}

impl<'a> Decorrelator<'a> {
    pub fn new(resolver: &'a Resolver<'a>, outer: &'a LogicalPlan, subquery: &LogicalPlan) -> Result<Self> {
        let columns = outer_columns(subquery)?.into_iter().filter(|id| outer.schema().has_column(id)).collect();
        Ok(Self { resolver, outer, columns })
    }

    pub fn is_idle(&self) -> bool {
        self.columns.is_empty()
    }

    pub fn decorrelate(&self, subquery: &LogicalPlan) -> Result<(LogicalPlan, Vec<Expr>)> {
        self.finish(self.flatten(subquery)?)
    }

    /// Like [`Self::decorrelate`], but an outer row that matches no input gets no row even if there are no keys.
    pub fn group_by_outer(&self, aggregate: &Aggregate) -> Result<(LogicalPlan, Vec<Expr>)> {
        self.finish(self.grouped(aggregate, self.flatten(&aggregate.input)?)?)
    }

    /// Makes `expr` read the outer columns as the outer plan's own.
    pub fn localize(&self, expr: Expr) -> Result<Expr> {
        self.substitute(expr, &self.columns)
    }

    fn finish(&self, flat: Flat) -> Result<(LogicalPlan, Vec<Expr>)> {
        let conditions = match flat.link {
            Link::Conditions(conditions) => conditions.into_iter().map(|c| self.localize(c)).try_collect()?,
            Link::Domain(domain) => same_values(&self.columns, &domain),
        };
        Ok((flat.plan, conditions))
    }

    #[recursive::recursive]
    fn flatten(&self, node: &LogicalPlan) -> Result<Flat> {
        if !outer_columns(node)?.iter().any(|id| self.columns.contains(id)) {
            return Ok(Flat { plan: node.clone(), link: Link::Conditions(Vec::new()) });
        }
        match node {
            LogicalPlan::Filter(filter) => self.filtered(self.flatten(&filter.input)?, split(Some(&filter.predicate))),
            LogicalPlan::Projection(projection) => self.projected(&projection.input, projection.expr.clone()),
            LogicalPlan::SubqueryAlias(alias) => {
                let renamed = plan::fields(&alias.input).into_iter().zip(alias.schema.columns());
                self.projected(&alias.input, renamed.map(|(field, id)| plan::aliased(field, &id)).collect())
            }
            LogicalPlan::Aggregate(aggregate) => self.aggregated(aggregate),
            LogicalPlan::Window(window) => self.windowed(&window.input, window.window_expr.clone()),
            LogicalPlan::Sort(sort) => self.flatten(&sort.input),
            LogicalPlan::Limit(limit) => self.limited(limit),
            LogicalPlan::Join(join) => self.joined(join),
            LogicalPlan::Union(union) => self.united(&union.inputs, node.schema().columns()),
            LogicalPlan::Extension(extension)
                if let Some(shuffle) = extension.node.as_any().downcast_ref::<Shuffle>() =>
            {
                self.flatten(&shuffle.input)
            }
            LogicalPlan::Extension(extension)
                if let Some(rows) = extension.node.as_any().downcast_ref::<Generate>() =>
            {
                let Flat { plan, link } = self.flatten(&rows.input)?;
                Ok(Flat { plan: plan_of(Generate::try_new(Arc::new(plan), rows.list.clone(), rows.outer)?), link })
            }
            _ => Err(Error::unplaced("TRANSFORM is not supported in a correlated subquery")),
        }
    }

    fn filtered(&self, input: Flat, conditions: Vec<Expr>) -> Result<Flat> {
        let (local, link) = match input.link {
            Link::Domain(domain) => (self.substitute_all(conditions, &domain)?, Link::Domain(domain)),
            Link::Conditions(earlier) => {
                let (pulled, local): (Vec<_>, Vec<_>) = conditions.into_iter().partition(|c| self.reads_outer(c));
                (local, Link::Conditions(earlier.into_iter().chain(pulled).collect()))
            }
        };
        Ok(Flat { plan: self.resolver.filter(input.plan, local)?, link })
    }

    fn projected(&self, input: &LogicalPlan, exprs: Vec<Expr>) -> Result<Flat> {
        let (Flat { plan, link }, mut exprs) = self.supplying(self.flatten(input)?, exprs)?;
        let linked = match &link {
            Link::Conditions(conditions) => {
                conditions.iter().flat_map(Expr::column_refs).sorted().dedup().collect_vec()
            }
            Link::Domain(domain) => domain.iter().collect(),
        };
        let missing =
            linked.into_iter().cloned().map(Expr::Column).filter(|field| !exprs.contains(field)).collect_vec();
        exprs.extend(missing);
        Ok(Flat { plan: plan::project(plan, exprs)?, link })
    }

    fn aggregated(&self, aggregate: &Aggregate) -> Result<Flat> {
        let input = self.flatten(&aggregate.input)?;
        if !aggregate.group_expr.is_empty() {
            return self.grouped(aggregate, input);
        }
        // Every outer row gets one row, whether or not it matches any input.
        let Flat { plan: grouped, link } = self.grouped(aggregate, input)?;
        let (domain_plan, domain) = self.domain()?;
        let conditions = self.against(link, &domain)?;
        Ok(Flat {
            plan: self.resolver.join_groups(domain_plan, grouped, conditions, aggregate)?,
            link: Link::Domain(domain),
        })
    }

    fn grouped(&self, aggregate: &Aggregate, input: Flat) -> Result<Flat> {
        if matches!(aggregate.group_expr.as_slice(), [Expr::GroupingSet(_)]) {
            return Err(Error::unplaced("grouping sets are not supported in a correlated subquery"));
        }
        let (input, aggregates) = self.supplying(input, aggregate.aggr_expr.clone())?;
        let (Flat { plan, link }, keys) = self.keyed(input)?;
        let keys = aggregate.group_expr.iter().cloned().chain(keys).unique().collect();
        Ok(Flat { plan: plan::aggregate(plan, keys, aggregates)?, link })
    }

    fn windowed(&self, input: &LogicalPlan, calls: Vec<Expr>) -> Result<Flat> {
        let (input, mut calls) = self.supplying(self.flatten(input)?, calls)?;
        let (Flat { plan, link }, keys) = self.keyed(input)?;
        for call in &mut calls {
            if let Expr::Alias(alias) = call
                && let Expr::WindowFunction(function) = &mut *alias.expr
            {
                let own = std::mem::take(&mut function.params.partition_by);
                function.params.partition_by = keys.iter().cloned().chain(own).unique().collect();
            }
        }
        Ok(Flat { plan: plan::window(plan, calls)?, link })
    }

    /// Numbers the rows that belong to each outer row.
    fn limited(&self, limit: &Limit) -> Result<Flat> {
        let (SkipType::Literal(skip), FetchType::Literal(Some(fetch))) =
            (limit.get_skip_type()?, limit.get_fetch_type()?)
        else {
            return Err(Error::unplaced("LIMIT must be a number"));
        };
        let order = if let LogicalPlan::Sort(sort) = &*limit.input { sort.expr.clone() } else { Vec::new() };
        let id = self.resolver.new_column("row_number");
        let call = row_number().order_by(order).window_frame(WindowFrame::new(None)).build()?;
        let numbered = self.windowed(&limit.input, vec![plan::aliased(call, &id)])?;
        self.filtered(numbered, vec![Expr::Column(id).between(lit(skip as u64 + 1), lit((skip + fetch) as u64))])
    }

    fn joined(&self, join: &Join) -> Result<Flat> {
        let (left, right) = (self.flatten(&join.left)?, self.flatten(&join.right)?);
        let on = split(join.filter.as_ref());
        let is_free = |side: &Flat| matches!(&side.link, Link::Conditions(conditions) if conditions.is_empty());
        let is_local = !on.iter().any(|condition| self.reads_outer(condition));
        match (join.join_type, left, right) {
            (
                JoinType::Inner,
                Flat { plan: left, link: Link::Conditions(a) },
                Flat { plan: right, link: Link::Conditions(b) },
            ) => {
                let (pulled, local): (Vec<_>, Vec<_>) = on.into_iter().partition(|c| self.reads_outer(c));
                Ok(Flat {
                    plan: self.rejoin(join, left, right, local)?,
                    link: Link::Conditions([a, b, pulled].concat()),
                })
            }
            (kind, left, right) if is_local && is_free(&right) && !matches!(kind, JoinType::Right | JoinType::Full) => {
                Ok(Flat { plan: self.rejoin(join, left.plan, right.plan, on)?, link: left.link })
            }
            (JoinType::Full, left, right) => self.fully_joined(join, left, right, on),
            // The side whose rows are all kept supplies the domain.
            (JoinType::Right, left, right) => {
                let (right, domain) = self.bound(right)?;
                let on = [self.substitute_all(on, &domain)?, self.against(left.link, &domain)?].concat();
                Ok(Flat { plan: self.rejoin(join, left.plan, right, on)?, link: Link::Domain(domain) })
            }
            (_, left, right) => {
                let (left, domain) = self.bound(left)?;
                let on = [self.substitute_all(on, &domain)?, self.against(right.link, &domain)?].concat();
                Ok(Flat { plan: self.rejoin(join, left, right.plan, on)?, link: Link::Domain(domain) })
            }
        }
    }

    fn fully_joined(&self, join: &Join, left: Flat, right: Flat, on: Vec<Expr>) -> Result<Flat> {
        let ((left, ours), (right, theirs)) = (self.bound(left)?, self.bound(right)?);
        let on = [self.substitute_all(on, &ours)?, same_values(&ours, &theirs)].concat();
        let domain = self.new_ids();
        let either = |((ours, theirs), id): ((Column, Column), &Column)| {
            plan::aliased(datafusion::functions::expr_fn::coalesce(vec![Expr::Column(ours), Expr::Column(theirs)]), id)
        };
        let exprs = ours.into_iter().zip(theirs).zip(&domain).map(either).collect();
        Ok(Flat { plan: plan::extend(self.rejoin(join, left, right, on)?, exprs)?, link: Link::Domain(domain) })
    }

    fn rejoin(&self, join: &Join, left: LogicalPlan, right: LogicalPlan, on: Vec<Expr>) -> Result<LogicalPlan> {
        match join.schema.columns().last() {
            Some(mark) if join.join_type == JoinType::LeftMark => self.resolver.mark_join(left, right, on, mark),
            _ => plan::join(left, right, join.join_type, on),
        }
    }

    fn united(&self, inputs: &[Arc<LogicalPlan>], ids: Vec<Column>) -> Result<Flat> {
        let domain = self.new_ids();
        let mut branches = Vec::new();
        for input in inputs {
            let (branch, own_domain) = self.bound(self.flatten(input)?)?;
            let fields = input.schema().columns().into_iter().chain(own_domain).map(Expr::Column);
            let exprs = fields.zip(ids.iter().chain(&domain)).map(|(field, id)| plan::aliased(field, id));
            branches.push(plan::project(branch, exprs.collect())?);
        }
        Ok(Flat { plan: plan::union(branches)?, link: Link::Domain(domain) })
    }

    /// Makes `input` hold the outer columns, if `exprs` read them.
    fn supplying(&self, input: Flat, exprs: Vec<Expr>) -> Result<(Flat, Vec<Expr>)> {
        if !exprs.iter().any(|expr| self.reads_outer(expr)) {
            return Ok((input, exprs));
        }
        let (plan, domain) = self.bound(input)?;
        let exprs = self.substitute_all(exprs, &domain)?;
        Ok((Flat { plan, link: Link::Domain(domain) }, exprs))
    }

    /// Also gives fields whose values are the same in all the rows of one outer row, and only in those.
    fn keyed(&self, input: Flat) -> Result<(Flat, Vec<Expr>)> {
        if let Link::Conditions(conditions) = &input.link
            && conditions.iter().all(|condition| !condition.any_column_refs() || self.equality(condition).is_some())
        {
            let (mut keys, mut definitions, mut conditions) = (Vec::new(), Vec::new(), conditions.clone());
            for condition in &mut conditions {
                let Some((inner, op, outer)) = self.equality(condition) else { continue };
                let id = self.resolver.new_column("key");
                definitions.push(plan::aliased(inner, &id));
                keys.push(Expr::Column(id.clone()));
                *condition = binary_expr(outer, op, Expr::Column(id));
            }
            if !keys.is_empty() {
                return Ok((
                    Flat { plan: plan::extend(input.plan, definitions)?, link: Link::Conditions(conditions) },
                    keys,
                ));
            }
        }
        let (plan, domain) = self.bound(input)?;
        let keys = domain.iter().cloned().map(Expr::Column).collect();
        Ok((Flat { plan, link: Link::Domain(domain) }, keys))
    }

    /// Reads a condition as `inner = outer`.
    fn equality(&self, condition: &Expr) -> Option<(Expr, Operator, Expr)> {
        let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Eq | Operator::IsNotDistinctFrom), right }) =
            condition
        else {
            return None;
        };
        let mut ways = [(left, right), (right, left)].into_iter();
        let (inner, outer) = ways.find(|(inner, outer)| !self.reads_outer(inner) && !outer.any_column_refs())?;
        Some((Expr::clone(inner), *op, Expr::clone(outer)))
    }

    /// Joins `input` to the domain, unless it holds it already.
    fn bound(&self, input: Flat) -> Result<(LogicalPlan, Vec<Column>)> {
        if let Link::Domain(domain) = input.link {
            return Ok((input.plan, domain));
        }
        let (domain_plan, domain) = self.domain()?;
        Ok((plan::join(domain_plan, input.plan, JoinType::Inner, self.against(input.link, &domain)?)?, domain))
    }

    fn domain(&self) -> Result<(LogicalPlan, Vec<Column>)> {
        let mut size = 0;
        self.outer.exists(|_| {
            size += 1;
            Ok(false)
        })?;
        self.resolver.count_expansions(size)?;
        let ids = self.new_ids();
        let exprs = self.columns.iter().zip(&ids).map(|(column, id)| plan::aliased(Expr::Column(column.clone()), id));
        Ok((plan::distinct(plan::project(self.outer.clone(), exprs.collect())?)?, ids))
    }

    fn new_ids(&self) -> Vec<Column> {
        self.columns.iter().map(|_| self.resolver.new_column("outer")).collect()
    }

    /// The conditions of `link`, with `domain` in the place of the outer columns.
    fn against(&self, link: Link, domain: &[Column]) -> Result<Vec<Expr>> {
        match link {
            Link::Conditions(conditions) => self.substitute_all(conditions, domain),
            Link::Domain(other) => Ok(same_values(domain, &other)),
        }
    }

    fn position(&self, expr: &Expr) -> Option<usize> {
        let Expr::OuterReferenceColumn(_, id) = expr else { return None };
        self.columns.iter().position(|column| column == id)
    }

    fn reads_outer(&self, expr: &Expr) -> bool {
        expr.exists(|part| Ok(self.position(part).is_some())).unwrap_or(false)
    }

    fn substitute(&self, expr: Expr, columns: &[Column]) -> Result<Expr> {
        let replaced = expr.transform(|part| {
            Ok(match self.position(&part) {
                Some(position) => Transformed::yes(Expr::Column(columns[position].clone())),
                None => Transformed::no(part),
            })
        });
        Ok(replaced?.data)
    }

    fn substitute_all(&self, exprs: Vec<Expr>, columns: &[Column]) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.substitute(expr, columns)).collect()
    }
}

fn split(condition: Option<&Expr>) -> Vec<Expr> {
    condition.into_iter().flat_map(split_conjunction).cloned().collect()
}

fn same_values(left: &[Column], right: &[Column]) -> Vec<Expr> {
    let same = |(left, right): (&Column, &Column)| {
        binary_expr(Expr::Column(left.clone()), Operator::IsNotDistinctFrom, Expr::Column(right.clone()))
    };
    left.iter().zip(right).map(same).collect()
}
