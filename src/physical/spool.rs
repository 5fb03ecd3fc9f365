//! A source that runs once and is read by several plans.
//!
//! The rows are kept, in memory and then on disk, and not handed over as they come: a reader that stops early, or that
//! wants its partitions in another order, could otherwise stall the others for ever.

use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result, internal_datafusion_err};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, SpillFile, TaskContext};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, SpillMetrics};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, SpillManager};
use futures::future::try_join_all;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use hive_dialect::nodes::SharedScan;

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

    pub fn scan(self: Arc<Self>, node: &SharedScan) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = node.schema.inner();
        let reader = |partition| Arc::new(Reader { spool: self.clone(), partition, schema: schema.clone() }) as _;
        let readers = (0..self.source.output_partitioning().partition_count()).map(reader).collect();
        Ok(Arc::new(StreamingTableExec::try_new(schema.clone(), readers, None, [], false, None)?))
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
struct Reader {
    spool: Arc<Spool>,
    partition: usize,
    /// The source's types, under the reader's own names.
    schema: SchemaRef,
}

impl PartitionStream for Reader {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let schema = self.schema.clone();
        let rows = stream::iter([self.spool.replay(self.partition)]).try_flatten().map(move |batch| {
            let (_, columns, row_count) = batch?.into_parts();
            let options = RecordBatchOptions::new().with_row_count(Some(row_count));
            Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
        });
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), rows))
    }
}
