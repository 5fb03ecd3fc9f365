//! Orders joins by cost, and chooses how each is done.
//!
//! A stretch of inner, semi and anti joins is taken apart into relations and conditions (`graph`), the cheapest tree
//! over them is found (`search`), and that is put together again (`assemble`). Any other node, an outer join too, is
//! a relation, and its own inputs are ordered separately. Sides and algorithms are chosen afterwards (`methods`).

mod assemble;
mod graph;
mod methods;
mod search;

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::physical_plan::coop::CooperativeExec;

pub(super) use methods::{ALWAYS_DENSE_KEYS, LEAST_KEY_DENSITY, choose_methods, merge_join};

use self::graph::Graph;
use super::estimate::Estimator;
use super::lineage::Join;
use super::{Options, Plan, PlanResult};

pub(super) fn reorder(plan: Plan, options: &Options) -> PlanResult {
    if options.join_order { reorder_below(plan, &Estimator::default()) } else { Ok(plan) }
}

/// A scan lets other tasks run after so many of its batches, but a join can make billions of rows of each. Without a
/// pause of its own it could not be cancelled.
pub(super) fn make_yield(plan: Plan, _: &Options) -> PlanResult {
    let wrap = |node: Plan| match Join::of(&node) {
        Some(_) => Ok(Transformed::yes(Arc::new(CooperativeExec::new(node)) as Plan)),
        None => Ok(Transformed::no(node)),
    };
    plan.transform_up(wrap).data()
}

#[recursive::recursive]
fn reorder_below(plan: Plan, estimator: &Estimator) -> PlanResult {
    let Some(mut graph) = Graph::of(&plan)? else {
        return plan.map_children(|child| reorder_below(child, estimator).map(Transformed::yes)).data();
    };
    for relation in &mut graph.relations {
        relation.plan = reorder_below(relation.plan.clone(), estimator)?;
    }
    match search::cheapest_tree(&graph, estimator) {
        Some(tree) => assemble::plan(&graph, &tree, &plan.schema()),
        None => Ok(plan),
    }
}
