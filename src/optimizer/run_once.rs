//! Lets all copies of a subplan read one run of it, where the resolver says that the answer depends on that.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use datafusion::common::tree_node::{Transformed, TransformedResult};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::{LogicalPlan, SubqueryAlias};
use datafusion::optimizer::AnalyzerRule;
use hive_dialect::resolver::RUN_ONCE;

use super::PlanResult;
use super::shared::shared_scan;

#[derive(Debug)]
pub(super) struct RunOnce;

impl AnalyzerRule for RunOnce {
    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> PlanResult<LogicalPlan> {
        let mut scans = HashMap::new();
        let share = |node| match node {
            LogicalPlan::SubqueryAlias(SubqueryAlias { input, alias, .. }) if alias.table().starts_with(RUN_ONCE) => {
                let name = alias.table().replace(RUN_ONCE, "shared");
                let scan = match scans.entry(alias) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let scan = shared_scan(LogicalPlan::clone(&input), name)?;
                        let renamed = SubqueryAlias::try_new(scan.into(), entry.key().clone())?;
                        entry.insert(LogicalPlan::SubqueryAlias(renamed))
                    }
                };
                Ok(Transformed::yes(scan.clone()))
            }
            other => Ok(Transformed::no(other)),
        };
        plan.transform_up_with_subqueries(share).data()
    }

    fn name(&self) -> &str {
        "run_once"
    }
}
