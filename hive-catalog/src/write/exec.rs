//! The plan node that runs a write, and the manifest that it yields.

use std::fmt;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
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
use super::outlet::Outlets;
use super::router::{Router, payload_schema};
use super::sorter::Sorters;
use crate::StagedFile;

/// An input with fewer rows writes them after the inputs before it, so that a small file is the same on every run.
const SMALL_INPUT_ROWS: u64 = 8192;

/// Runs every partition of its input, and yields a row for each staged file.
#[derive(Debug)]
pub(super) struct WriteExec {
    job: Arc<Job>,
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

impl WriteExec {
    pub fn plan(job: Job, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        job.check_input(&input.schema())?;
        let schema = Arc::new(Schema::new(vec![Field::new("staged_file", DataType::Utf8, false)]));
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(1),
            EmissionType::Final,
            Boundedness::Bounded,
        );
        Ok(Arc::new(Self { job: Arc::new(job), input, properties: Arc::new(properties) }))
    }
}

/// The files that the rows of a write's plan describe.
pub fn decode_manifest(batches: &[RecordBatch]) -> Result<Vec<StagedFile>> {
    let rows = batches.iter().flat_map(|batch| batch.column(0).as_string::<i32>().iter().flatten());
    rows.map(|row| serde_json::from_str(row).map_err(external)).collect()
}

fn encode_manifest(schema: SchemaRef, files: &[StagedFile]) -> Result<RecordBatch> {
    let rows: Vec<String> = files.iter().map(serde_json::to_string).collect::<Result<_, _>>().map_err(external)?;
    Ok(RecordBatch::try_new(schema, vec![Arc::new(StringArray::from(rows))])?)
}

fn external(error: serde_json::Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

async fn write_all(job: Arc<Job>, input: Arc<dyn ExecutionPlan>, context: Arc<TaskContext>) -> Result<Vec<StagedFile>> {
    let schema = payload_schema(&job, &input.schema());
    let outlets = Arc::new(Outlets::new(job, &context));
    let mut tasks = JoinSet::new();
    let sorters = Sorters::start(&outlets, &schema, &context, &mut tasks);
    let inputs = input.output_partitioning().partition_count();
    let mut previous = None;
    for index in 0..inputs {
        let router = Router::new(Arc::clone(&outlets), sorters.clone(), Arc::clone(&schema), index, inputs);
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
        let (job, input, schema) = (Arc::clone(&self.job), Arc::clone(&self.input), self.schema());
        let manifest = async move { encode_manifest(schema, &write_all(job, input, context).await?) };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::once(manifest))))
    }
}
