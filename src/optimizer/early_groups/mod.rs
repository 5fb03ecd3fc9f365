//! Moves the first step of an aggregate below a join, where it groups one side by that side's keys.
//!
//! Sales that are joined to their customers and summed by name and address are summed by the customer's number first.
//! The join then meets one state for each customer, and the last step merges states as it always does. A state that
//! the join repeats counts as often as its rows would have, so this is right for every function.

mod split;

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};

use self::split::Grouping;
use super::estimate::{ALWAYS_MERGED_GROUPS, Estimator};
use super::lineage::column;
use super::{Options, Plan, PlanResult};

/// With fewer rows there is nothing to gain, and values are collected and added in the order of the rows.
const FEW_ROWS: f64 = 20_000.0;
const LEAST_SHRINKING: f64 = 3.0;

pub(super) fn rewrite(plan: Plan, options: &Options) -> PlanResult {
    if !options.early_groups {
        return Ok(plan);
    }
    let estimator = Estimator::default();
    let replace = |node: Plan| {
        let is_first_step = |it: &&AggregateExec| *it.mode() == AggregateMode::Partial && it.group_expr().is_single();
        let Some(first) = node.downcast_ref::<AggregateExec>().filter(is_first_step) else {
            return Ok(Transformed::no(node));
        };
        if let Some(grouping) = Grouping::of(first)? {
            for side in 0..2 {
                if grouping.can_move_to(side) && pays(&grouping, side, &estimator) {
                    return grouping.moved_to(side).map(Transformed::yes);
                }
            }
        }
        Ok(Transformed::no(Arc::clone(&node)))
    };
    plan.transform_up(replace).data()
}

fn pays(grouping: &Grouping, side: usize, estimator: &Estimator) -> bool {
    let [own, other] = [side, 1 - side].map(|side| grouping.join.sides[side]);
    let is_fixed = |plan: &Plan, field: usize| plan.schema().field(field).data_type().is_primitive();
    let (keys, other_keys) = (grouping.early_keys(side), grouping.key_columns(1 - side));
    let rows = estimator.rows(own);
    let is_large = rows > FEW_ROWS && rows > estimator.rows(other) && estimator.rows(grouping.plan) > rows / 2.0;
    if !is_large || other_keys.is_empty() || !keys.iter().all(|&key| is_fixed(own, key)) {
        return false;
    }
    let early = estimator.groups(own, &keys.iter().map(|&key| column(own, key)).collect::<Vec<_>>());
    // If there will be as many groups either way, numbers are still cheaper to hash than strings.
    let saves_strings = || {
        other_keys.iter().filter(|&&key| !is_fixed(other, key)).count() > 1
            && estimator.groups(grouping.plan, &grouping.keys) > early / 2.0
    };
    (early <= ALWAYS_MERGED_GROUPS && early * LEAST_SHRINKING <= rows) || saves_strings()
}
