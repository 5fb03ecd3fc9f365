//! TRANSFORM: each partition of the input goes through one run of a script.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use hive_dialect::nodes::Script;

use super::script::{ScriptHost, ScriptRunner};

#[derive(Debug)]
pub(crate) struct TransformExec {
    input: Arc<dyn ExecutionPlan>,
    pub runner: Arc<ScriptRunner>,
    properties: Arc<PlanProperties>,
}

impl TransformExec {
    pub fn plan(
        script: &Arc<Script>,
        schema: SchemaRef,
        input: Arc<dyn ExecutionPlan>,
        host: &Arc<ScriptHost>,
    ) -> Result<Self> {
        let runner = ScriptRunner::new(script.clone(), host.clone())?;
        Ok(Self::new(input, Arc::new(runner), schema))
    }

    fn new(input: Arc<dyn ExecutionPlan>, runner: Arc<ScriptRunner>, schema: SchemaRef) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(input.output_partitioning().partition_count()),
            EmissionType::Both,
            input.boundedness(),
        );
        Self { input, runner, properties: Arc::new(properties) }
    }
}

impl DisplayAs for TransformExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "TransformExec: {}", self.runner.command())
    }
}

impl ExecutionPlan for TransformExec {
    fn name(&self) -> &str {
        "TransformExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    /// A script may keep state from row to row, so its input is not dealt out anew.
    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(children.swap_remove(0), self.runner.clone(), self.schema())))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(self.runner.clone().run(self.input.execute(partition, context)?, self.schema()))
    }
}
