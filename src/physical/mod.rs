//! The physical side of what HiveQL has and DataFusion lacks.

mod progress;
mod results;
mod script;
mod shuffle;
mod spool;
mod transform;

use std::any::Any;
use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{LogicalPlan, UserDefinedLogicalNode};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_planner::{DefaultPhysicalPlanner, ExtensionPlanner, PhysicalPlanner};
use futures::future::BoxFuture;
use hive_dialect::nodes::{Generate, SharedScan, Shuffle, Transform};

pub(crate) use progress::Progress;
pub(crate) use results::{named, result_stream};
pub(crate) use script::ScriptHost;
pub(crate) use shuffle::MAX_REDUCERS;
pub(crate) use shuffle::ShuffleExec;
pub(crate) use spool::Spool;
#[cfg(feature = "cluster")]
pub(crate) use spool::SpoolExec;
pub(crate) use transform::TransformExec;

use crate::Settings;
use crate::async_method::async_method;

/// Plans our own nodes, and leaves a plan that has none to the host's planner.
#[derive(Debug, Clone)]
pub(crate) struct HivePlanner {
    host: Arc<dyn QueryPlanner + Send + Sync>,
    scripts: Arc<ScriptHost>,
    settings: Settings,
    progress: Arc<Progress>,
}

impl HivePlanner {
    pub fn new(
        host: Arc<dyn QueryPlanner + Send + Sync>,
        scripts: ScriptHost,
        settings: Settings,
        progress: Arc<Progress>,
    ) -> Self {
        Self { host, scripts: Arc::new(scripts), settings, progress }
    }

    fn plan<'a>(
        &'a self,
        plan: &'a LogicalPlan,
        session: &'a dyn Session,
    ) -> BoxFuture<'a, Result<Arc<dyn ExecutionPlan>>> {
        Box::pin(async move {
            let ours = DefaultPhysicalPlanner::with_extension_planners(vec![Arc::new(self.clone())]);
            let planned = match needs_our_planner(plan) {
                true => ours.create_physical_plan(plan, session).await?,
                false => self.host.create_physical_plan(plan, session).await?,
            };
            self.progress.watch(&planned)?;
            Ok(planned)
        })
    }

    fn plan_node(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        inputs: &[Arc<dyn ExecutionPlan>],
        session: &dyn Session,
        planning: &PhysicalPlanningContext,
    ) -> BoxFuture<'static, Result<Option<Arc<dyn ExecutionPlan>>>> {
        Box::pin(std::future::ready(self.physical_node(node.as_any(), inputs, session, planning)))
    }

    fn physical_node(
        &self,
        node: &dyn Any,
        inputs: &[Arc<dyn ExecutionPlan>],
        session: &dyn Session,
        planning: &PhysicalPlanningContext,
    ) -> Result<Option<Arc<dyn ExecutionPlan>>> {
        Ok(if let (Some(shuffle), [input]) = (node.downcast_ref::<Shuffle>(), inputs) {
            Some(Arc::new(ShuffleExec::plan(shuffle, input.clone(), &self.settings, session, planning)?))
        } else if let (Some(transform), [input]) = (node.downcast_ref::<Transform>(), inputs) {
            Some(Arc::new(TransformExec::plan(
                &transform.script,
                transform.schema.inner().clone(),
                input.clone(),
                &self.scripts,
            )?))
        } else if let (Some(generate), [input]) = (node.downcast_ref::<Generate>(), inputs) {
            Some(generate.to_physical(hive_java::plan_table_functions(input.clone())?)?)
        } else if let Some(scan) = node.downcast_ref::<SharedScan>() {
            session.config().get_extension::<Spool>().map(|spool| spool.scan(scan.schema.inner()))
        } else {
            None
        })
    }
}

impl QueryPlanner for HivePlanner {
    async_method! {
        fn create_physical_plan<'a, 'b, 'c>(&'a self, plan: &'b LogicalPlan, session: &'c dyn Session)
            -> Result<Arc<dyn ExecutionPlan>> = plan
    }
}

impl ExtensionPlanner for HivePlanner {
    async_method! {
        fn plan_extension<'a, 'b, 'c, 'd, 'e, 'f, 'g, 'h>(
            &'a self,
            planner: &'b dyn PhysicalPlanner,
            node: &'c dyn UserDefinedLogicalNode,
            logical_inputs: &'d [&'e LogicalPlan],
            inputs: &'f [Arc<dyn ExecutionPlan>],
            session: &'g dyn Session,
            planning: &'h PhysicalPlanningContext,
        ) -> Result<Option<Arc<dyn ExecutionPlan>>> = plan_node
    }
}

fn needs_our_planner(plan: &LogicalPlan) -> bool {
    has_node(plan, |node| {
        node.is::<Generate>() || node.is::<Shuffle>() || node.is::<Transform>() || node.is::<SharedScan>()
    })
}

pub(crate) fn has_shuffle(plan: &LogicalPlan) -> bool {
    has_node(plan, |node| node.is::<Shuffle>())
}

fn has_node(plan: &LogicalPlan, wanted: impl Fn(&dyn Any) -> bool) -> bool {
    let search = plan.apply_with_subqueries(|node| match node {
        LogicalPlan::Extension(extension) if wanted(extension.node.as_any()) => Ok(TreeNodeRecursion::Stop),
        _ => Ok(TreeNodeRecursion::Continue),
    });
    matches!(search, Ok(TreeNodeRecursion::Stop))
}
