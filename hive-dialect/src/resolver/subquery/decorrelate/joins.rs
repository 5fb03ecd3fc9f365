//! Nodes with several inputs, which must agree on the outer row.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::functions::expr_fn::coalesce;
use datafusion::logical_expr::{Expr, Join, JoinType, LogicalPlan};

use super::domain::same_values;
use super::{Decorrelator, Flat, Link, split};
use crate::Result;
use crate::resolver::plan;

impl Decorrelator<'_> {
    pub(super) fn joined(&self, join: &Join) -> Result<Flat> {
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
            plan::aliased(coalesce(vec![Expr::Column(ours), Expr::Column(theirs)]), id)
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

    pub(super) fn united(&self, inputs: &[Arc<LogicalPlan>], ids: Vec<Column>) -> Result<Flat> {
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
}
