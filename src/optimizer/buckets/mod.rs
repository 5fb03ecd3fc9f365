//! Joins, groups and windows bucket by bucket, with no exchange.
//!
//! Rows with equal keys share a bucket, so such work on the keys of bucketed tables is that of each bucket by itself.
//! DataFusion is never told that a scan is partitioned by a hash: it would pair Hive's buckets with its own. The whole
//! stretch of such nodes is taken out of the plan instead, and a copy of it is run for each bucket (`exec`).

mod exec;
mod merge;
mod sorted;
mod spread;

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::joins::HashJoinExec;

pub(crate) use exec::PerBucketExec;
#[cfg(feature = "cluster")]
pub(crate) use sorted::StoredOrderExec;

use self::spread::Spread;
use super::estimate::Estimator;
use super::lineage::grouping_keys;
use super::{Options, Plan, PlanResult, joins};

/// With fewer buckets than threads, only this few rows are worth leaving threads idle for.
const FEW_ROWS: f64 = 100_000.0;

pub(super) fn rewrite(plan: Plan, options: &Options) -> PlanResult {
    let estimator = Estimator::default();
    let replace = |node: Plan| {
        let is_partial = node.downcast_ref::<AggregateExec>().is_some_and(|it| *it.mode() == AggregateMode::Partial);
        let needs_exchange = node.is::<HashJoinExec>() || (grouping_keys(&node).is_some() && !is_partial);
        let Some(spread) = needs_exchange.then(|| Spread::of(&node, options)).flatten() else {
            return Ok(Transformed::no(node));
        };
        let rows: f64 = spread.scans.iter().map(|scan| estimator.rows(scan)).sum();
        if ((spread.count as usize) < options.threads && rows > FEW_ROWS) || !spread.is_trusted() {
            return Ok(Transformed::no(node));
        }
        let at_once = options.threads.min(spread.count as usize);
        let within = Options {
            threads: 1,
            operator_memory: options.operator_memory * f64::from(spread.count) / at_once as f64,
            ..*options
        };
        let whole = if options.merge_joins { sorted::merge_joins(node, spread.count, &estimator)? } else { node };
        let exec =
            PerBucketExec::new(joins::choose_methods(whole, &within)?, &spread.scans, spread.count, at_once, within);
        Ok(Transformed::new(Arc::new(exec) as Plan, true, TreeNodeRecursion::Jump))
    };
    plan.transform_down(replace).data()
}
