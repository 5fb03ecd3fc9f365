//! The plan node that runs a write.

use std::fmt;
use std::sync::Arc;

use datafusion::common::runtime::JoinSet;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExprRef};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use futures::{TryStreamExt, stream};
use tokio::sync::oneshot;

use super::job::Job;
use super::manifests;
use super::outlet::Outlets;
use super::router::{Router, payload_schema};
use super::sorter::Sorters;
use crate::StagedFile;

/// An input with fewer rows writes them after the inputs before it, so that a small file is the same on every run.
const SMALL_INPUT_ROWS: u64 = 8192;

/// Runs every partition of its input, and yields a row for each staged file.
#[derive(Debug)]
pub(super) struct WriteExec {
    pub job: Arc<Job>,
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

impl WriteExec {
    pub fn plan(job: Job, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        job.check_input(&input.schema())?;
        let properties = PlanProperties::new(
            EquivalenceProperties::new(manifests::schema()),
            Partitioning::UnknownPartitioning(1),
            EmissionType::Final,
            Boundedness::Bounded,
        );
        Ok(Arc::new(Self { job: Arc::new(job), input, properties: Arc::new(properties) }))
    }
}

async fn write_all(job: Arc<Job>, input: Arc<dyn ExecutionPlan>, context: Arc<TaskContext>) -> Result<Vec<StagedFile>> {
    let schema = payload_schema(&job, &input.schema());
    let outlets = Arc::new(Outlets::new(job, &context));
    let mut tasks = JoinSet::new();
    let sorters = Sorters::start(&outlets, &schema, &context, &mut tasks);
    let (inputs, share) = (input.output_partitioning().partition_count(), outlets.job.share);
    let mut previous = None;
    for index in 0..inputs {
        // A task of a cluster has one input, which is one of the whole write's.
        let (own, all) = (index + share.task as usize, inputs * share.tasks as usize);
        let router = Router::new(Arc::clone(&outlets), sorters.clone(), Arc::clone(&schema), own, all);
        let (done, ended) = oneshot::channel();
        tasks.spawn(route(input.execute(index, Arc::clone(&context))?, router, previous.replace(ended), done));
    }
    drop(sorters);
    join_all(tasks).await?;

    let mut tasks = JoinSet::new();
    for outlet in outlets.direct() {
        let outlets = Arc::clone(&outlets);
        tasks.spawn(async move { Ok(outlets.close(&outlet)?) });
    }
    join_all(tasks).await?;
    Ok(outlets.take_finished()?)
}

/// Dropping `_done` tells the next input that this one has ended.
async fn route(
    mut rows: SendableRecordBatchStream,
    mut router: Router,
    previous: Option<oneshot::Receiver<()>>,
    _done: oneshot::Sender<()>,
) -> Result<()> {
    while let Some(batch) = rows.try_next().await? {
        if batch.num_rows() > 0 {
            router.push(&batch).await?;
        }
    }
    drop(rows);
    if let Some(previous) = previous.filter(|_| router.rows_seen() < SMALL_INPUT_ROWS) {
        previous.await.ok();
    }
    router.finish()
}

/// The first error ends the other tasks.
async fn join_all(mut tasks: JoinSet<Result<()>>) -> Result<()> {
    while let Some(outcome) = tasks.join_next().await {
        outcome.map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))??;
    }
    Ok(())
}

impl DisplayAs for WriteExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "WriteExec: target={}, files={:?}", self.job.target, self.job.files)?;
        self.job.buckets.as_ref().map_or(Ok(()), |layout| write!(f, ", buckets={}", layout.count))
    }
}

impl ExecutionPlan for WriteExec {
    fn name(&self) -> &str {
        "WriteExec"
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
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self {
            job: Arc::clone(&self.job),
            input: Arc::clone(&children[0]),
            properties: Arc::clone(&self.properties),
        }))
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (job, input) = (Arc::clone(&self.job), Arc::clone(&self.input));
        let manifest = async move { manifests::encode(&job, &write_all(Arc::clone(&job), input, context).await?) };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::once(manifest))))
    }
}
