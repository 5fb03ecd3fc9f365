//! DISTRIBUTE BY and SORT BY.
//!
//! The exchange and the sort are DataFusion's, but hidden inside one node: its optimizer removes those that no parent
//! asks for, and here they are the point.

use std::fmt;
use std::sync::Arc;

use arrow::compute::SortOptions;
use datafusion::catalog::Session;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, ScalarValue, SplitPoint};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{bitwise_and, lit};
use datafusion::physical_expr::{
    EquivalenceProperties, LexOrdering, PhysicalExpr, PhysicalSortExpr, RangePartitioning, create_physical_expr,
    create_physical_sort_exprs,
};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties, StatisticsArgs,
    StatisticsContext,
};
use hive_dialect::nodes::Shuffle;
use itertools::Itertools;

use crate::{Error, Settings};

pub(crate) const MAX_REDUCERS: usize = 10_000;

#[derive(Debug)]
pub(crate) struct ShuffleExec {
    input: Arc<dyn ExecutionPlan>,
    pub layout: Layout,
    /// The exchange and sort over `input`.
    inner: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

#[derive(Debug, Clone)]
pub(crate) struct Layout {
    pub reducers: usize,
    /// The number of the reducer that a row goes to.
    pub route: Option<Arc<dyn PhysicalExpr>>,
    pub order: Option<LexOrdering>,
}

impl ShuffleExec {
    pub fn plan(
        node: &Shuffle,
        input: Arc<dyn ExecutionPlan>,
        settings: &Settings,
        session: &dyn Session,
        planning: &PhysicalPlanningContext,
    ) -> Result<Self> {
        let reducers = node.reducers.map_or_else(|| reducers_by_size(&input, settings), Ok)?;
        if reducers > MAX_REDUCERS {
            return Err(Error::invalid(format!("mapreduce.job.reduces may be at most {MAX_REDUCERS}")).into());
        }
        let (schema, props) = (node.input.schema(), session.execution_props());
        let route = node.hash.clone().map(|hash| bitwise_and(hash, lit(i32::MAX)) % lit(reducers as i32));
        let layout = Layout {
            reducers,
            route: route.map(|route| create_physical_expr(&route, schema, props, planning)).transpose()?,
            order: LexOrdering::new(create_physical_sort_exprs(&node.order, schema, props, planning)?),
        };
        Self::new(input, layout)
    }

    fn new(input: Arc<dyn ExecutionPlan>, layout: Layout) -> Result<Self> {
        let mut inner: Arc<dyn ExecutionPlan> = match layout.reducers {
            1 => Arc::new(CoalescePartitionsExec::new(input.clone())),
            _ => Arc::new(RepartitionExec::try_new(input.clone(), layout.partitioning())?),
        };
        if let Some(order) = &layout.order {
            inner = Arc::new(SortExec::new(order.clone(), inner).with_preserve_partitioning(true));
        }
        let properties = PlanProperties::new(
            EquivalenceProperties::new(input.schema()),
            Partitioning::UnknownPartitioning(layout.reducers),
            inner.pipeline_behavior(),
            inner.boundedness(),
        );
        Ok(Self { input, layout, inner, properties: Arc::new(properties) })
    }
}

impl Layout {
    fn partitioning(&self) -> Partitioning {
        let Some(route) = &self.route else { return Partitioning::RoundRobinBatch(self.reducers) };
        let starts = (1..self.reducers as i32).map(|reducer| SplitPoint::new(vec![ScalarValue::from(reducer)]));
        let key = [PhysicalSortExpr::new(route.clone(), SortOptions::default())];
        Partitioning::Range(RangePartitioning::new(key.into(), starts.collect()))
    }
}

/// Hive's rule, from the size of the files read. Scripts lean on it: a small table's SORT BY is a total order.
fn reducers_by_size(input: &Arc<dyn ExecutionPlan>, settings: &Settings) -> Result<usize> {
    let mut bytes = 0usize;
    input.apply(|node| {
        if node.children().is_empty() {
            let statistics = StatisticsContext::new().compute(node.as_ref(), &StatisticsArgs::new())?;
            bytes = bytes.saturating_add(*statistics.total_byte_size.get_value().unwrap_or(&0));
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    let positive = |key| settings.integer(key).unwrap_or_default().max(1) as usize;
    let most = positive("hive.exec.reducers.max").min(MAX_REDUCERS);
    Ok(bytes.div_ceil(positive("hive.exec.reducers.bytes.per.reducer")).clamp(1, most))
}

impl DisplayAs for ShuffleExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let Layout { reducers, route, order } = &self.layout;
        write!(
            f,
            "ShuffleExec: reducers={reducers}, by=[{}], sort=[{}]",
            route.iter().format(""),
            order.iter().format("")
        )
    }
}

impl ExecutionPlan for ShuffleExec {
    fn name(&self) -> &str {
        "ShuffleExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        let keys = self.layout.order.iter().flatten().map(|key| &key.expr);
        keys.chain(&self.layout.route)
            .try_fold(TreeNodeRecursion::Continue, |next, key| next.visit_sibling(|| visit(key)))
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(children.swap_remove(0), self.layout.clone())?))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.inner.execute(partition, context)
    }
}
