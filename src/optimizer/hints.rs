//! Carries a MAPJOIN hint from the logical plan to the scans, where the physical rules find it.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::AnalyzerRule;
use hive_catalog::scan::TableScan;
use hive_dialect::resolver::BROADCAST_HINT;

#[derive(Debug)]
pub(super) struct MarkBroadcasts;

impl AnalyzerRule for MarkBroadcasts {
    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let hinted = |node: LogicalPlan| match &node {
            LogicalPlan::SubqueryAlias(alias) if alias.alias.table().starts_with(BROADCAST_HINT) => {
                node.transform_up(mark)
            }
            _ => Ok(Transformed::no(node)),
        };
        plan.transform_up_with_subqueries(hinted).data()
    }

    fn name(&self) -> &str {
        "mark_broadcasts"
    }
}

fn mark(node: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let LogicalPlan::TableScan(mut scan) = node else { return Ok(Transformed::no(node)) };
    if let Ok(provider) = source_as_provider(&scan.source)
        && let Some(table) = provider.downcast_ref::<TableScan>()
    {
        scan.source = provider_as_source(Arc::new(table.clone().with_broadcast_hint()));
    }
    Ok(Transformed::yes(LogicalPlan::TableScan(scan)))
}
