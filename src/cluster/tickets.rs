//! What each task of a stage reads.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use datafusion::common::internal_datafusion_err;
use datafusion::physical_plan::union::UnionExec;
use hive_catalog::scan::ScanNode;
use serde_bytes::ByteBuf;

use super::exchange::partitions;
use super::program::{Part, Ticket, constant_to_proto, pack};
use super::stage::{Reading, ReceiveExec};
use super::{Plan, PlanResult};
use crate::optimizer::PerBucketExec;

pub(super) fn address(node: &Plan) -> usize {
    Arc::as_ptr(node).addr()
}

/// `addresses` are those of the program's nodes.
pub(super) fn tickets(top: &Plan, addresses: &[usize]) -> PlanResult<Vec<ByteBuf>> {
    let indexes: HashMap<usize, usize> = addresses.iter().copied().zip(0..).collect();
    let ticket = |task: usize| {
        let mut parts = BTreeMap::new();
        assign(top, task, &mut |node, part| {
            let index = indexes.get(&address(node)).ok_or_else(|| internal_datafusion_err!("a node has no index"))?;
            parts.insert(*index, part);
            Ok(())
        })?;
        pack(&Ticket { task: task as u32, parts })
    };
    (0..partitions(top)).map(ticket).collect()
}

#[recursive::recursive]
fn assign(node: &Plan, partition: usize, give: &mut dyn FnMut(&Plan, Part) -> PlanResult<()>) -> PlanResult<()> {
    if let Some(scan) = ScanNode::of(node.as_ref()) {
        return give(node, Part::Splits(scan.splits(partition, constant_to_proto)?));
    }
    if let Some(input) = node.downcast_ref::<ReceiveExec>().filter(|input| input.reading == Reading::Own) {
        return give(node, Part::Blocks(vec![input.stage.result()?.blocks[partition].clone()]));
    }
    if let Some(buckets) = node.downcast_ref::<PerBucketExec>() {
        let own = buckets.buckets_of(partition);
        let is_own = |bucket| own.binary_search(&(bucket % buckets.count)).is_ok();
        return scans_of(node).iter().try_for_each(|node| {
            let splits = ScanNode::of(node.as_ref()).map(|scan| scan.splits_of_buckets(is_own, constant_to_proto));
            splits.into_iter().try_for_each(|splits| give(node, Part::Splits(splits?)))
        });
    }
    if node.is::<UnionExec>() {
        let mut within = partition;
        for (branch, input) in node.children().into_iter().enumerate() {
            match within.checked_sub(partitions(input)) {
                Some(rest) => within = rest,
                None => return give(node, Part::Branch(branch)).and_then(|()| assign(input, within, give)),
            }
        }
    }
    // The side of a join that has one partition is read by every task.
    let own = |input: &Plan| if partitions(input) == 1 { 0 } else { partition };
    node.children().into_iter().try_for_each(|input| assign(input, own(input), give))
}

/// The scans of one stage.
pub(super) fn scans_of(top: &Plan) -> Vec<Plan> {
    let (mut scans, mut nodes) = (Vec::new(), vec![top]);
    while let Some(node) = nodes.pop() {
        scans.extend(ScanNode::of(node.as_ref()).map(|_| Arc::clone(node)));
        nodes.extend(node.downcast_ref::<PerBucketExec>().map(PerBucketExec::whole));
        nodes.extend(node.children());
    }
    scans
}
