//! Brings a plan's partitions together for the one who asked.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNode;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::coop::cooperative;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::stream::{RecordBatchReceiverStream, RecordBatchStreamAdapter};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, execute_stream};
use futures::{Stream, StreamExt, stream};

/// How far a partition runs ahead of its turn.
const BATCHES_AHEAD: usize = 8;

/// Yields one partition after another, as Hive prints one file after another, while all of them run.
///
/// After an exchange there is no order to keep, and a partition that waited would have to be buffered whole.
pub(crate) fn result_stream(
    plan: Arc<dyn ExecutionPlan>,
    context: Arc<TaskContext>,
) -> Result<SendableRecordBatchStream> {
    if plan.exists(|node| Ok(node.is::<RepartitionExec>()))? {
        return execute_stream(plan, context);
    }
    let start = |partition| {
        let mut rows = plan.execute(partition, context.clone())?;
        let mut channel = RecordBatchReceiverStream::builder(plan.schema(), BATCHES_AHEAD);
        let sender = channel.tx();
        channel.spawn(async move {
            while let Some(batch) = rows.next().await {
                let failed = batch.is_err();
                if sender.send(batch).await.is_err() || failed {
                    break;
                }
            }
            Ok(())
        });
        Ok(channel.build())
    };
    let partitions: Vec<_> = (0..plan.output_partitioning().partition_count()).map(start).collect::<Result<_>>()?;
    Ok(Box::pin(RecordBatchStreamAdapter::new(plan.schema(), stream::iter(partitions).flatten())))
}

/// The same rows under the names that `schema` has.
pub(crate) fn named(
    schema: &SchemaRef,
    rows: impl Stream<Item = Result<RecordBatch>> + Send + 'static,
) -> SendableRecordBatchStream {
    let names = Arc::clone(schema);
    let rows = rows.map(move |batch| {
        let (_, columns, count) = batch?.into_parts();
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        Ok(RecordBatch::try_new_with_options(Arc::clone(&names), columns, &options)?)
    });
    Box::pin(cooperative(RecordBatchStreamAdapter::new(Arc::clone(schema), Box::pin(rows))))
}
