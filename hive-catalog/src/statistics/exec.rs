//! The plan node that profiles each partition of its input.

use std::fmt;
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExprRef};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use futures::{TryStreamExt, stream};
use hive_serde::Column;

use super::RowProfile;

/// Yields one batch for each partition of its input, with the state of a profile.
#[derive(Debug)]
pub struct ProfileExec {
    input: Arc<dyn ExecutionPlan>,
    pub columns: Vec<Column>,
    properties: Arc<PlanProperties>,
}

impl ProfileExec {
    pub fn plan(input: Arc<dyn ExecutionPlan>, columns: Vec<Column>) -> Result<Arc<dyn ExecutionPlan>> {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(RowProfile::new(&columns)?.into_state()?.schema()),
            Partitioning::UnknownPartitioning(input.output_partitioning().partition_count()),
            EmissionType::Final,
            Boundedness::Bounded,
        );
        Ok(Arc::new(Self { input, columns, properties: Arc::new(properties) }))
    }
}

impl DisplayAs for ProfileExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for ProfileExec {
    fn name(&self) -> &str {
        "ProfileExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Self::plan(inputs.swap_remove(0), self.columns.clone())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (mut rows, mut profile) = (self.input.execute(partition, context)?, RowProfile::new(&self.columns)?);
        let state = async move {
            while let Some(batch) = rows.try_next().await? {
                profile.add(batch.columns(), batch.num_rows())?;
            }
            profile.into_state()
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::once(state))))
    }
}
