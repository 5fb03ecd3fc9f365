//! Divides a write among tasks, so that the number of files follows from the data and not from the cluster.

use std::sync::Arc;

use hive_catalog::write::{FileChoice, WriteNode};

use super::exchange::{partitions, routed, unordered};
use super::stage::{Output, Reading, ReceiveExec, Route, Stage};
use super::{Coordinator, Plan, PlanResult};
use crate::optimizer::bytes_and_groups;

/// About how many times smaller rows are in a file than in memory.
const COMPRESSION: f64 = 3.0;
/// Less than this is not worth a task of its own.
const WRITER_BYTES: f64 = 1e6;

/// The manifests of `writers`, which is `write`. `rows` is the top of the stage that makes its input.
pub(super) fn place(coordinator: &Arc<Coordinator>, writers: &Plan, write: WriteNode, rows: Plan) -> PlanResult<Plan> {
    let (order, tasks) = (Arc::new(write.order()?), partitions(&rows));
    let (rows, pieces) = match write.file_choice() {
        choice if choice == FileChoice::Input || tasks == 1 => (rows, tasks),
        choice => {
            let keys = write.dynamic_keys(rows.schema().fields().len());
            let (bytes, groups) = bytes_and_groups(writers.children()[0], &keys);
            let bytes = bytes / COMPRESSION;
            let (pieces, files) = match choice {
                FileChoice::Free { average_bytes } => {
                    let pieces = (bytes / groups / average_bytes as f64).max(1.0) as usize;
                    (pieces, groups * pieces as f64)
                }
                FileChoice::Bucket(Some(buckets)) => (1, groups * f64::from(buckets)),
                FileChoice::Bucket(None) | FileChoice::Input => (1, f64::INFINITY),
            };
            let count = (files.min(bytes / WRITER_BYTES) as usize).clamp(1, coordinator.shape().tasks);
            match pieces >= tasks {
                true => (rows, tasks),
                false => {
                    (routed(coordinator, rows, Route::ToWriters { order: Arc::clone(&order), pieces }, count), pieces)
                }
            }
        }
    };
    let output = Output::Files { order, writers: Arc::clone(writers), shares_partitions: pieces > 1 };
    let (stage, properties) = (Stage::new(coordinator, rows, output), unordered(writers.schema(), 1));
    Ok(Arc::new(ReceiveExec::new(stage, Reading::All, properties)))
}
