//! Holds still what would come out otherwise if it were computed twice.

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, lit};
use hive_functions::TypedExpr;
use indexmap::IndexMap;
use itertools::Itertools;

use super::subquery::outer_columns;
use super::{RUN_ONCE, Resolver, plan};
use crate::Result;
use crate::nodes::{Transform, checked};

impl Resolver<'_> {
    /// Makes a field of each of `keys` that is random. Sorts, exchanges and joins evaluate their keys many times.
    pub(super) fn draw<'e>(
        &self,
        input: LogicalPlan,
        keys: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Result<LogicalPlan> {
        let mut drawn = IndexMap::new();
        for key in keys.into_iter().filter(|key| key.is_volatile()) {
            *key = Expr::Column(drawn.entry(key.clone()).or_insert_with(|| self.new_column("drawn")).clone());
        }
        plan::extend(input, drawn.into_iter().map(|(key, id)| plan::aliased(key, &id)).collect())
    }

    /// DataFusion takes two fields that are both `rand()` to be equal, and sorts by either. A check that never fails,
    /// with a message of its own, tells them apart.
    pub(super) fn kept_apart(&self, mut value: TypedExpr) -> TypedExpr {
        if value.expr.is_volatile() {
            value.expr = checked(value.expr, lit(false), &self.unique("draw"));
        }
        value
    }

    /// Makes all copies of `plan` yield the same rows.
    pub(super) fn repeatable(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        let marked = plan.transform_down(|node| {
            if !may_vary(&node) || !outer_columns(&node)?.is_empty() {
                return Ok(Transformed::no(node));
            }
            Ok(Transformed::new(run_once(node, self.unique(RUN_ONCE))?, true, TreeNodeRecursion::Jump))
        });
        Ok(marked?.data)
    }
}

fn run_once(input: LogicalPlan, name: String) -> datafusion::common::Result<LogicalPlan> {
    let ids = input.schema().columns();
    let marked = LogicalPlanBuilder::from(input).alias(name.as_str())?;
    let restored = plan::fields(marked.plan()).into_iter().zip(&ids).map(|(field, id)| plan::aliased(field, id));
    marked.project(restored.collect_vec())?.build()
}

/// The order in which rows arrive decides what a limit keeps, how a window breaks ties, and a sum's last digits.
/// The filters and projections above such a node count too, so that they still narrow what it reads.
fn may_vary(node: &LogicalPlan) -> bool {
    let mut chain = std::iter::successors(Some(node), |node| node.inputs().into_iter().exactly_one().ok());
    chain.any(|node| match node {
        LogicalPlan::Limit(_) | LogicalPlan::Window(_) => true,
        LogicalPlan::Aggregate(aggregate) => !aggregate.aggr_expr.is_empty(),
        LogicalPlan::Projection(projection) => projection.expr.iter().any(Expr::is_volatile),
        LogicalPlan::Extension(extension) => extension.node.as_any().is::<Transform>(),
        _ => false,
    })
}
