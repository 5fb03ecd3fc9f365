//! A source that runs once and is read by several plans.
//!
//! The rows are kept, in memory and then on disk, and not handed over as they come: a reader that stops early, or that
//! wants its partitions in another order, could otherwise stall the others for ever.

use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, internal_datafusion_err};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, SpillFile, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExprRef};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, SpillMetrics};
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties, SpillManager,
};
use futures::future::try_join_all;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::named;

/// More than this of one partition goes to disk, which leaves the memory to the readers' joins and sorts.
const MEMORY_BYTES: usize = 128 << 20;

pub(crate) struct Spool {
    pub source: Arc<dyn ExecutionPlan>,
    partitions: OnceLock<Vec<Kept>>,
}

/// One partition: `batches`, then the rest.
struct Kept {
    batches: Vec<RecordBatch>,
    rest: Option<Arc<dyn SpillFile>>,
    spills: SpillManager,
    _memory: MemoryReservation,
}

impl Spool {
    pub fn new(source: Arc<dyn ExecutionPlan>) -> Self {
        Self { source, partitions: OnceLock::new() }
    }

    /// Runs the source. Readers may be planned before this, but run only after it.
    pub async fn fill(&self, context: &Arc<TaskContext>) -> Result<()> {
        let run = |partition| async move {
            let task = SpawnedTask::spawn(keep(self.source.execute(partition, context.clone())?, context.clone()));
            task.join_unwind().await.map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))?
        };
        let kept = try_join_all((0..self.source.output_partitioning().partition_count()).map(run)).await?;
        self.partitions.set(kept).map_err(|_| internal_datafusion_err!("a shared source ran twice"))
    }

    /// `schema` has the source's types, under the reader's own names.
    pub fn scan(self: Arc<Self>, schema: &SchemaRef) -> Arc<dyn ExecutionPlan> {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema.clone()),
            Partitioning::UnknownPartitioning(self.source.output_partitioning().partition_count()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Arc::new(SpoolExec { spool: self, properties: Arc::new(properties) })
    }

    fn replay(&self, partition: usize) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let kept =
            &self.partitions.get().ok_or_else(|| internal_datafusion_err!("a shared source has not run"))?[partition];
        let rest = kept.rest.clone().map(|file| kept.spills.read_spill_as_stream(file, None)).transpose()?;
        Ok(stream::iter(kept.batches.clone()).map(Ok).chain(stream::iter(rest).flatten()).boxed())
    }
}

async fn keep(mut rows: SendableRecordBatchStream, context: Arc<TaskContext>) -> Result<Kept> {
    let memory = MemoryConsumer::new("Spool").with_can_spill(true).register(context.memory_pool());
    let metrics = SpillMetrics::new(&ExecutionPlanMetricsSet::new(), 0);
    let spills = SpillManager::new(context.runtime_env(), metrics, rows.schema());
    let (mut batches, mut file) = (Vec::new(), None);
    while let Some(batch) = rows.try_next().await? {
        let bytes = batch.get_array_memory_size();
        if file.is_none() && (memory.size() + bytes > MEMORY_BYTES || memory.try_grow(bytes).is_err()) {
            file = Some(spills.create_in_progress_file("keeping a shared source")?);
        }
        match &mut file {
            Some(file) => _ = file.append_batch(&batch)?,
            None => batches.push(batch),
        }
    }
    let rest = file.map(|mut file| file.finish()).transpose()?.flatten();
    Ok(Kept { batches, rest, spills, _memory: memory })
}

impl fmt::Debug for Spool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spool").field("source", &self.source).finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(crate) struct SpoolExec {
    pub spool: Arc<Spool>,
    properties: Arc<PlanProperties>,
}

impl DisplayAs for SpoolExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("SpoolExec: the shared source")
    }
}

impl ExecutionPlan for SpoolExec {
    fn name(&self) -> &str {
        "SpoolExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn execute(&self, partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(named(&self.schema(), self.spool.replay(partition)?))
    }
}
