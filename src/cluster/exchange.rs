//! Ends a stage wherever a node needs rows of other partitions than its own.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::physical_expr::{EquivalenceProperties, LexOrdering};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::joins::{HashJoinExec, PartitionMode, SortMergeJoinExec};
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::union::InterleaveExec;
use datafusion::physical_plan::{
    ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties, replace_children_if_necessary,
};
use hive_catalog::scan::ScanNode;

use super::job::is_repeatable;
use super::stage::{Output, Reading, ReceiveExec, Route, Stage};
use super::{Coordinator, Plan, PlanResult};
use crate::optimizer::{InOrderExec, Join, PerBucketExec};
use crate::physical::ShuffleExec;

/// Every task of a join reads a side with no more file bytes by itself. That is quicker than a stage for it.
const REREAD_BYTES: u64 = 2 << 20;

/// `node` over `inputs`, which are the tops of stages that may still grow.
pub(super) fn over(coordinator: &Arc<Coordinator>, node: &Plan, mut inputs: Vec<Plan>) -> PlanResult<Plan> {
    if let Some(shuffle) = node.downcast_ref::<ShuffleExec>() {
        return Ok(shuffled(coordinator, shuffle, inputs.swap_remove(0)));
    }
    if let Some(repartition) = node.downcast_ref::<RepartitionExec>() {
        let input = inputs.swap_remove(0);
        let merge = input.output_ordering().filter(|_| repartition.maintains_input_order()[0]).cloned();
        let route = match repartition.partitioning() {
            Partitioning::Hash(keys, _) => Route::Hash(keys.clone()),
            _ => Route::InTurn,
        };
        return Ok(exchanged(coordinator, input, Some(route), merge, Arc::clone(node.properties())));
    }
    let merge = node.downcast_ref::<SortPreservingMergeExec>().map(|merge| merge.expr().clone());
    if is_exchange(node) {
        let rows = exchanged(coordinator, inputs.swap_remove(0), None, merge, Arc::clone(node.properties()));
        return Ok(node.fetch().into_iter().fold(rows, |rows, fetch| Arc::new(LocalLimitExec::new(rows, fetch))));
    }
    if let Some(join) = Join::of(node).filter(|_| holds_all_of_left(node) && partitions(&inputs[1]) > 1) {
        if !join.can_be_broadcast(0) {
            inputs[1] = gathered(coordinator, Arc::clone(&inputs[1]));
        } else if !inputs[0].is::<ReceiveExec>() && !is_reread(&inputs[0]) {
            let held = Arc::clone(&inputs[0]);
            let properties = Arc::clone(held.properties());
            inputs[0] =
                Arc::new(ReceiveExec::new(Stage::new(coordinator, held, Output::Rows), Reading::All, properties));
        }
    }
    replace_children_if_necessary(Arc::clone(node), inputs)
}

/// Whether all that a node does is to move rows between partitions.
pub(super) fn is_exchange(node: &Plan) -> bool {
    node.is::<RepartitionExec>()
        || node.is::<CoalescePartitionsExec>()
        || node.is::<SortPreservingMergeExec>()
        || node.is::<InOrderExec>()
}

/// Whether an exchange may be replaced by any that keeps equal keys together.
pub(super) fn only_spreads(node: &Plan) -> bool {
    is_exchange(node) && node.fetch().is_none() && node.output_ordering().is_none()
}

/// Whether this input of a node will be in another stage.
pub(super) fn moves_rows(node: &Plan, input: usize) -> bool {
    let is_gathered =
        || input == 1 && Join::of(node).is_some_and(|join| holds_all_of_left(node) && !join.can_be_broadcast(0));
    (is_exchange(node) || node.is::<ShuffleExec>() || is_gathered())
        && (partitions(node) > 1 || partitions(node.children()[input]) > 1)
}

/// Whether it matters in which partition of its inputs a row is, given that for the node itself.
pub(super) fn pairs_inputs(node: &Plan, is_paired: bool) -> bool {
    let joins_partitions = Join::of(node).is_some() && !holds_all_of_left(node);
    joins_partitions || node.is::<InterleaveExec>() || (is_paired && !is_exchange(node) && !node.is::<ShuffleExec>())
}

/// The rows of `input`, with the same partitions, from a job of its own.
pub(super) fn kept(coordinator: &Arc<Coordinator>, input: Plan) -> Plan {
    let properties = Arc::clone(input.properties());
    let rows = ReceiveExec::new(Stage::new(coordinator, input, Output::Rows), Reading::Own, properties);
    Arc::new(ReceiveExec { is_kept: true, ..rows })
}

/// The rows of all the partitions of `input`, from a stage that ends there.
pub(super) fn gathered(coordinator: &Arc<Coordinator>, input: Plan) -> Plan {
    let properties = unordered(input.schema(), 1);
    Arc::new(all_of(coordinator, input, properties))
}

/// For rows that are known to be few.
pub(super) fn gathered_few(coordinator: &Arc<Coordinator>, input: Plan) -> Plan {
    let properties = unordered(input.schema(), 1);
    if partitions(&input) == 1 {
        input
    } else {
        Arc::new(ReceiveExec { is_few: true, ..all_of(coordinator, input, properties) })
    }
}

fn all_of(coordinator: &Arc<Coordinator>, input: Plan, properties: Arc<PlanProperties>) -> ReceiveExec {
    match input.downcast_ref::<ReceiveExec>().filter(|rows| rows.reading == Reading::Own) {
        Some(kept) => ReceiveExec { reading: Reading::All, properties, ..kept.clone() },
        None => ReceiveExec::new(Stage::new(coordinator, input, Output::Rows), Reading::All, properties),
    }
}

/// The rows of `input` in so many partitions.
pub(super) fn routed(coordinator: &Arc<Coordinator>, input: Plan, route: Route, shares: usize) -> Plan {
    let properties = unordered(input.schema(), shares);
    exchanged(coordinator, input, Some(route), None, properties)
}

pub(super) fn partitions(plan: &Plan) -> usize {
    plan.output_partitioning().partition_count()
}

pub(super) fn unordered(schema: SchemaRef, partitions: usize) -> Arc<PlanProperties> {
    let (known, partitioning) = (EquivalenceProperties::new(schema), Partitioning::UnknownPartitioning(partitions));
    Arc::new(PlanProperties::new(known, partitioning, EmissionType::Incremental, Boundedness::Bounded))
}

fn exchanged(
    coordinator: &Arc<Coordinator>,
    input: Plan,
    route: Option<Route>,
    merge: Option<LexOrdering>,
    properties: Arc<PlanProperties>,
) -> Plan {
    let rows = match (route, properties.partitioning.partition_count()) {
        (Some(route), shares @ 2..) => {
            ReceiveExec::new(Stage::new(coordinator, input, Output::Routed(route, shares)), Reading::Share, properties)
        }
        _ if partitions(&input) == 1 => return input,
        _ => all_of(coordinator, input, properties),
    };
    Arc::new(ReceiveExec { merge, ..rows })
}

fn shuffled(coordinator: &Arc<Coordinator>, shuffle: &ShuffleExec, input: Plan) -> Plan {
    let layout = &shuffle.layout;
    let rows = routed(coordinator, input, layout.route.clone().map_or(Route::InTurn, Route::Numbered), layout.reducers);
    let sort = |rows, order: &LexOrdering| -> Plan {
        Arc::new(SortExec::new(order.clone(), rows).with_preserve_partitioning(true))
    };
    layout.order.iter().fold(rows, sort)
}

fn holds_all_of_left(join: &Plan) -> bool {
    let is_partitioned = |join: &HashJoinExec| *join.partition_mode() == PartitionMode::Partitioned;
    !join.is::<SortMergeJoinExec>() && !join.downcast_ref::<HashJoinExec>().is_some_and(is_partitioned)
}

fn is_reread(side: &Plan) -> bool {
    file_bytes(side).is_some_and(|bytes| bytes <= REREAD_BYTES) && is_repeatable(side)
}

/// `None` if the plan also reads something else than files.
#[recursive::recursive]
fn file_bytes(plan: &Plan) -> Option<u64> {
    match ScanNode::of(plan.as_ref()) {
        Some(scan) => Some(scan.file_bytes()),
        None if plan.is::<ReceiveExec>() || plan.is::<PerBucketExec>() => None,
        None => plan.children().into_iter().map(file_bytes).sum(),
    }
}
