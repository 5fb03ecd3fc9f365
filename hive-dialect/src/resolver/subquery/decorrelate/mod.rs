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
//! copy of the outer plan. Above that join the domain's columns stand in for the outer ones, and the only
//! condition left is that the two are equal. (Neumann and Kemper, "Unnesting Arbitrary Queries".)

mod domain;
mod joins;

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, Expr, ExprFunctionExt, FetchType, Limit, LogicalPlan, Operator, SkipType, WindowFrame,
    binary_expr, lit,
};
use itertools::Itertools;

use self::domain::same_values;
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
}

fn split(condition: Option<&Expr>) -> Vec<Expr> {
    condition.into_iter().flat_map(split_conjunction).cloned().collect()
}
