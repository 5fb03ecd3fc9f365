//! How much of its input a session's latest statement has read.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use parking_lot::Mutex;

#[derive(Debug, Default)]
pub(crate) struct Progress(Mutex<Vec<Scan>>);

/// Not the plan itself, which would keep its snapshot and its memory.
#[derive(Debug)]
struct Scan {
    splits: u64,
    bytes: u64,
    metrics: ExecutionPlanMetricsSet,
}

impl Progress {
    pub fn reset(&self) {
        self.0.lock().clear();
    }

    pub(super) fn watch(&self, plan: &Arc<dyn ExecutionPlan>) -> Result<()> {
        plan.apply(|node| {
            let source = node.downcast_ref::<DataSourceExec>();
            if let Some(config) = source.and_then(|source| source.data_source().downcast_ref::<FileScanConfig>()) {
                let splits = || config.file_groups.iter().flat_map(|group| group.iter());
                let bytes = splits().map(|split| split.effective_size()).sum();
                self.0.lock().push(Scan {
                    splits: splits().count() as u64,
                    bytes,
                    metrics: config.file_source.metrics().clone(),
                });
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(())
    }

    /// About how many bytes have been read, and of how many.
    pub fn bytes(&self) -> (u64, u64) {
        self.0.lock().iter().fold((0, 0), |(read, total), scan| {
            let done =
                scan.metrics.clone_inner().sum_by_name("files_processed").map_or(0, |count| count.as_usize() as u64);
            (read + scan.bytes / scan.splits.max(1) * done.min(scan.splits), total + scan.bytes)
        })
    }
}
