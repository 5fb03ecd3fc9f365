//! Takes the filter of a join to scans in other stages than its own.
//!
//! Within a task, a join hands the keys of its small side to the scans of the other. Beyond an exchange that side is a
//! job of its own instead, and each task that scans joins with its kept keys. The rows that cannot match are then never
//! decoded or moved.

use std::sync::Arc;

use datafusion::common::JoinType;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::joins::{HashJoinExec, PartitionMode};
use datafusion::physical_plan::projection::ProjectionExec;
use hive_catalog::scan::ScanNode;

use super::exchange::{gathered, kept, partitions};
use super::{Coordinator, Plan, PlanResult};
use crate::optimizer::{Estimator, column, substitute, with_filter};

/// A smaller scan is over before the keys have come.
const FEWEST_SCANNED_ROWS: f64 = 200_000.0;
/// Every task holds all the keys.
const MOST_KEYS: f64 = 2e6;
const MOST_PASSING_SHARE: f64 = 0.5;

/// The small side of a join, on offer to the scans of its other side.
pub(super) struct Offer {
    join: Plan,
    /// Below any exchange, before it was cut.
    original: Plan,
    /// What is left of that for the join to read.
    pub rows: Plan,
    is_kept: bool,
    /// How many exchanges lie above the join.
    pub depth: usize,
}

impl Offer {
    pub fn new(join: &Plan, original: &Plan, rows: Plan, depth: usize) -> Self {
        Self { join: Arc::clone(join), original: Arc::clone(original), rows, is_kept: false, depth }
    }

    /// `rows` are those of `scan`. Gives only those that have a match, if that is worth it.
    pub fn sift(
        &mut self,
        coordinator: &Arc<Coordinator>,
        estimator: &Estimator,
        scan: &Plan,
        rows: Plan,
    ) -> PlanResult<Plan> {
        let Some(join) = self.join.downcast_ref::<HashJoinExec>() else { return Ok(rows) };
        let Some(keys) = filtered_keys(join, scan)? else { return Ok(rows) };
        let matching = |held: &Plan, held_keys: Vec<PhysicalExprRef>, rows: &Plan| -> PlanResult<Plan> {
            let (held, on) = (Arc::clone(held), held_keys.into_iter().zip(keys.clone()).collect());
            let (kind, mode) = (JoinType::RightSemi, PartitionMode::CollectLeft);
            Ok(Arc::new(HashJoinExec::try_new(
                held,
                Arc::clone(rows),
                on,
                None,
                &kind,
                None,
                mode,
                join.null_equality(),
                false,
            )?))
        };
        let own_keys = || join.on().iter().map(|(key, _)| Arc::clone(key));
        let (held, scanned) = (estimator.rows(&self.original), estimator.rows(scan));
        let is_cheap =
            scanned >= FEWEST_SCANNED_ROWS && held <= MOST_KEYS && held * 2.0 <= scanned / partitions(scan) as f64;
        if !is_cheap
            || estimator.rows(&matching(&self.original, own_keys().collect(), scan)?) > scanned * MOST_PASSING_SHARE
        {
            return Ok(rows);
        }
        if !std::mem::replace(&mut self.is_kept, true) {
            self.rows = kept(coordinator, Arc::clone(&self.rows));
        }
        let named = own_keys().enumerate().map(|(index, key)| (key, format!("sieve{index}")));
        let held: Plan = Arc::new(ProjectionExec::try_new(named, gathered(coordinator, Arc::clone(&self.rows)))?);
        let sieve = matching(&held, (0..keys.len()).map(|index| column(&held, index)).collect(), &rows)?;
        Ok(with_filter(&sieve)?.unwrap_or(sieve))
    }
}

/// The keys, over the scan's output, by which the optimizer has found that the join may filter it.
fn filtered_keys(join: &HashJoinExec, plan: &Plan) -> PlanResult<Option<Vec<PhysicalExprRef>>> {
    let id = datafusion::physical_plan::ExecutionPlan::dynamic_expressions_produced(join)
        .first()
        .and_then(|filter| filter.expression_id());
    let Some(scan) = ScanNode::of(plan.as_ref()).filter(|_| id.is_some() && plan.fetch().is_none()) else {
        return Ok(None);
    };
    let ([_, hints], columns) = (scan.predicates(), scan.columns());
    let Some(hint) = hints.iter().find(|hint| hint.expression_id() == id) else { return Ok(None) };
    let field = |wanted| columns.iter().position(|column| *column == wanted).map(|field| column(plan, field));
    hint.children().into_iter().map(|key| substitute(key, &field)).collect()
}
