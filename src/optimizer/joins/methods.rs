//! Chooses for each join which side is kept in memory, and whether all threads share it.

use std::sync::Arc;

use arrow::compute::SortOptions;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::joins::{
    CrossJoinExec, HashJoinExec, NestedLoopJoinExec, PartitionMode, SortMergeJoinExec,
};
use hive_catalog::scan::ScanNode;

use crate::optimizer::estimate::Estimator;
use crate::optimizer::lineage::{Join, grouping_keys, is_row_by_row, select};
use crate::optimizer::{ClusterShape, Options, Plan, PlanResult};

/// Whole-number keys index an array if they span fewer values than this, or fill at least this share of their span.
pub(in crate::optimizer) const ALWAYS_DENSE_KEYS: usize = 1 << 18;
pub(in crate::optimizer) const LEAST_KEY_DENSITY: f64 = 0.02;

/// One thread builds a table of this many rows in about the time that it takes to set up an exchange.
const ALWAYS_BROADCAST_ROWS: f64 = 250_000.0;
const HASH_ENTRY_BYTES: f64 = 32.0;
/// How much larger than its files a table is taken to be in memory, once estimates have failed.
const MOST_SWELLING: f64 = 100.0;

pub(in crate::optimizer) fn choose_methods(plan: Plan, options: &Options) -> PlanResult {
    let estimator = Estimator::default();
    let choose = |node: Plan| {
        let Some(join) = Join::of(&node).filter(|_| !node.boundedness().is_unbounded()) else {
            return Ok(Transformed::no(node));
        };
        let rows = join.sides.map(|side| estimator.rows(side));
        // The rows are held twice while they are joined into one batch.
        let bytes = |side: usize, limit| {
            2.0 * estimator.bytes(join.sides[side], rows[side], limit) + rows[side] * HASH_ENTRY_BYTES
        };
        let fits_times = |side: usize, copies: f64| match options.trusts_estimates {
            true => bytes(side, options.operator_memory / copies) * copies <= options.operator_memory,
            false => file_bytes(join.sides[side]) * MOST_SWELLING * copies <= options.operator_memory,
        };
        // An executor holds a copy of a shared side for each of its tasks, but only their part of another.
        let ClusterShape { tasks, neighbours } = options.cluster.unwrap_or(ClusterShape { tasks: 1, neighbours: 1 });
        let fits = |side: usize| fits_times(side, neighbours as f64 / tasks as f64);
        let hinted = (0..2).find(|&side| is_hinted(join.sides[side]) && !is_hinted(join.sides[1 - side]) && fits(side));
        let can_swap = join.kind.supports_swap() && !join.is_null_aware;
        let kept = if can_swap {
            let smaller = usize::from(bytes(1, f64::INFINITY) <= bytes(0, f64::INFINITY));
            hinted.unwrap_or(if options.trusts_estimates || fits(smaller) { smaller } else { 1 - smaller })
        } else {
            0
        };

        let chosen = match node.downcast_ref::<HashJoinExec>() {
            Some(hash) if !fits(kept) && !join.is_null_aware => {
                merge_join(hash, vec![SortOptions::default(); join.on.len()])?
            }
            Some(hash) => {
                // Sharing one table spares the other side an exchange, but one thread must build it.
                let is_small =
                    rows[kept] <= ALWAYS_BROADCAST_ROWS || rows[kept] * options.threads as f64 <= 2.0 * rows[1 - kept];
                // On a cluster, all the rows of the other side may have to meet in one task.
                let is_cramped = (tasks > 1 && !join.can_be_broadcast(kept) && rows[1 - kept] > ALWAYS_BROADCAST_ROWS)
                    || !fits_times(kept, neighbours as f64);
                let is_shared = (((options.broadcast_joins && is_small) || hinted.is_some()) && !is_cramped)
                    || join.is_null_aware
                    || options.threads == 1;
                let mode = if is_shared { PartitionMode::CollectLeft } else { PartitionMode::Partitioned };
                if kept == 1 {
                    hash.swap_inputs(mode)?
                } else {
                    hash.builder().with_partition_mode(mode).build_exec()?
                }
            }
            None if kept == 1 => swapped(&node)?,
            None => return Ok(Transformed::no(node)),
        };
        Ok(Transformed::yes(chosen))
    };
    plan.transform_up(choose).data()
}

/// The same join of sorted inputs. It holds few rows, and the sorts that DataFusion puts below it can spill.
pub(in crate::optimizer) fn merge_join(hash: &HashJoinExec, order: Vec<SortOptions>) -> PlanResult {
    let (left, right) = (Arc::clone(hash.left()), Arc::clone(hash.right()));
    let join = SortMergeJoinExec::try_new(
        left,
        right,
        hash.on().to_vec(),
        hash.filter().cloned(),
        *hash.join_type(),
        order,
        hash.null_equality(),
    )?;
    let join: Plan = Arc::new(join);
    hash.projection.as_ref().map_or(Ok(Arc::clone(&join)), |fields| select(join, fields))
}

fn swapped(join: &Plan) -> PlanResult {
    match (join.downcast_ref::<NestedLoopJoinExec>(), join.downcast_ref::<CrossJoinExec>()) {
        (Some(join), _) => join.swap_inputs(),
        (_, Some(join)) => join.swap_inputs(),
        _ => Ok(Arc::clone(join)),
    }
}

/// The size of the files that a plan reads. It is infinite if the plan can make more rows than it reads.
fn file_bytes(plan: &Plan) -> f64 {
    match (ScanNode::of(plan.as_ref()), &plan.children()[..]) {
        (Some(scan), _) => scan.file_bytes() as f64,
        (None, [input]) if is_row_by_row(plan) || grouping_keys(plan).is_some() => file_bytes(input),
        _ => f64::INFINITY,
    }
}

/// Whether a MAPJOIN hint names every table of the plan.
fn is_hinted(plan: &Plan) -> bool {
    match &plan.children()[..] {
        [] => ScanNode::of(plan.as_ref()).is_some_and(|scan| scan.table_scan().has_broadcast_hint()),
        inputs => inputs.iter().copied().all(is_hinted),
    }
}
