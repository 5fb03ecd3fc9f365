//! Runs a plan once for each bucket, a few buckets at a time.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExprRef};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::combine_partial_final_agg::CombinePartialFinalAggregate;
use datafusion::physical_optimizer::ensure_requirements::EnsureRequirements;
use datafusion::physical_optimizer::update_aggr_exprs::OptimizeAggregateOrder;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, execute_stream,
};
use futures::{StreamExt, TryStreamExt, stream};
use hive_catalog::scan::ScanNode;

use super::merge;
use crate::optimizer::{Options, Plan, PlanResult, joins, runtime_filters, write_inner_plan};

#[derive(Debug, Clone)]
pub(crate) struct PerBucketExec {
    /// Over all the buckets, and still without the sorts that it needs.
    whole: Plan,
    pub count: u32,
    /// The buckets that have files.
    buckets: Arc<[u32]>,
    pub options: Options,
    properties: Arc<PlanProperties>,
}

impl PerBucketExec {
    pub fn new(whole: Plan, scans: &[Plan], count: u32, at_once: usize, options: Options) -> Self {
        let scans = scans.iter().filter_map(|scan| ScanNode::of(scan.as_ref()));
        let buckets: BTreeSet<u32> = scans.flat_map(|scan| scan.buckets()).map(|bucket| bucket % count).collect();
        let (schema, threads) =
            (EquivalenceProperties::new(whole.schema()), Partitioning::UnknownPartitioning(at_once));
        let properties = PlanProperties::new(schema, threads, EmissionType::Incremental, Boundedness::Bounded);
        Self { whole, count, buckets: buckets.into_iter().collect(), options, properties: Arc::new(properties) }
    }

    pub fn whole(&self) -> &Plan {
        &self.whole
    }

    /// In ascending order.
    pub fn buckets_of(&self, partition: usize) -> Vec<u32> {
        self.buckets.iter().copied().skip(partition).step_by(self.properties.partitioning.partition_count()).collect()
    }

    /// The plan for one bucket, on one thread.
    fn plan_for(&self, bucket: u32) -> PlanResult {
        let narrowed = Arc::clone(&self.whole).transform_up(|node| match ScanNode::of(node.as_ref()) {
            Some(scan) => Ok(Transformed::yes(scan.of_buckets(bucket, self.count))),
            None => node.reset_state().map(Transformed::yes),
        });
        let mut config = ConfigOptions::new();
        config.execution.target_partitions = 1;
        let rules: [&dyn PhysicalOptimizerRule; 3] =
            [&EnsureRequirements::new(), &CombinePartialFinalAggregate::new(), &OptimizeAggregateOrder::new()];
        let plan = rules.into_iter().try_fold(narrowed.data()?, |plan, rule| rule.optimize(plan, &config))?;
        let plan = runtime_filters::rewrite(plan, &self.options)?;
        joins::make_yield(merge::rewrite(plan, &self.options)?, &self.options)
    }
}

impl DisplayAs for PerBucketExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PerBucketExec: buckets={} of {}, each like the first:", self.buckets.len(), self.count)?;
        write_inner_plan(f, &self.plan_for(self.buckets.first().copied().unwrap_or(0)).map_err(|_| fmt::Error)?)
    }
}

impl ExecutionPlan for PerBucketExec {
    fn name(&self) -> &str {
        "PerBucketExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> PlanResult {
        Ok(self)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let (own, exec) = (self.buckets_of(partition), self.clone());
        let rows = stream::iter(own).map(move |bucket| execute_stream(exec.plan_for(bucket)?, Arc::clone(&context)));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows.try_flatten())))
    }
}
