//! The outer columns, and the domain that stands in for them.

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, Operator, binary_expr};

use super::{Decorrelator, Flat, Link};
use crate::Result;
use crate::resolver::plan;

impl Decorrelator<'_> {
    /// Joins `input` to the domain, unless it holds it already.
    pub(super) fn bound(&self, input: Flat) -> Result<(LogicalPlan, Vec<Column>)> {
        if let Link::Domain(domain) = input.link {
            return Ok((input.plan, domain));
        }
        let (domain_plan, domain) = self.domain()?;
        Ok((plan::join(domain_plan, input.plan, JoinType::Inner, self.against(input.link, &domain)?)?, domain))
    }

    pub(super) fn domain(&self) -> Result<(LogicalPlan, Vec<Column>)> {
        let mut size = 0;
        self.outer.exists(|_| {
            size += 1;
            Ok(false)
        })?;
        self.resolver.count_expansions(size)?;
        self.resolver.domains.update(|domains| domains + 1);
        let ids = self.new_ids();
        let exprs = self.columns.iter().zip(&ids).map(|(column, id)| plan::aliased(Expr::Column(column.clone()), id));
        Ok((plan::distinct(plan::project(self.outer.clone(), exprs.collect())?)?, ids))
    }

    pub(super) fn new_ids(&self) -> Vec<Column> {
        self.columns.iter().map(|_| self.resolver.new_column("outer")).collect()
    }

    /// The conditions of `link`, with `domain` in the place of the outer columns.
    pub(super) fn against(&self, link: Link, domain: &[Column]) -> Result<Vec<Expr>> {
        match link {
            Link::Conditions(conditions) => self.substitute_all(conditions, domain),
            Link::Domain(other) => Ok(same_values(domain, &other)),
        }
    }

    fn position(&self, expr: &Expr) -> Option<usize> {
        let Expr::OuterReferenceColumn(_, id) = expr else { return None };
        self.columns.iter().position(|column| column == id)
    }

    pub(super) fn reads_outer(&self, expr: &Expr) -> bool {
        expr.exists(|part| Ok(self.position(part).is_some())).unwrap_or(false)
    }

    pub(super) fn substitute(&self, expr: Expr, columns: &[Column]) -> Result<Expr> {
        let replaced = expr.transform(|part| {
            Ok(match self.position(&part) {
                Some(position) => Transformed::yes(Expr::Column(columns[position].clone())),
                None => Transformed::no(part),
            })
        });
        Ok(replaced?.data)
    }

    pub(super) fn substitute_all(&self, exprs: Vec<Expr>, columns: &[Column]) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.substitute(expr, columns)).collect()
    }
}

pub(super) fn same_values(left: &[Column], right: &[Column]) -> Vec<Expr> {
    let same = |(left, right): (&Column, &Column)| {
        binary_expr(Expr::Column(left.clone()), Operator::IsNotDistinctFrom, Expr::Column(right.clone()))
    };
    left.iter().zip(right).map(same).collect()
}
