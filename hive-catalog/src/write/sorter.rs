//! The detour for rows that cannot be written as they come. Each outlet's rows go to one of several sorts.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array, UInt64Array};
use arrow::compute::{SortOptions, take_arrays};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, UInt64Type};
use datafusion::common::runtime::JoinSet;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::mpsc::{self, Receiver, Sender};

use super::outlet::{Outlet, Outlets};

/// The sorts end, and write their files, when every clone of this is dropped.
#[derive(Clone)]
pub(super) struct Sorters {
    /// The payload, then the outlet's id, then the row's place in the input.
    schema: SchemaRef,
    queues: Vec<Sender<RecordBatch>>,
}

impl Sorters {
    pub fn start(
        outlets: &Arc<Outlets>,
        payload: &Schema,
        context: &Arc<TaskContext>,
        tasks: &mut JoinSet<Result<()>>,
    ) -> Self {
        let added = ["outlet", "place"].map(|name| Arc::new(Field::new(name, DataType::UInt64, false)));
        let schema = Arc::new(Schema::new(payload.fields().iter().cloned().chain(added).collect::<Vec<_>>()));
        let queues = (0..context.session_config().target_partitions().max(1)).map(|_| {
            let (sender, receiver) = mpsc::channel(2);
            tasks.spawn(sort_and_write(Arc::clone(outlets), receiver, Arc::clone(context)));
            sender
        });
        Self { queues: queues.collect(), schema }
    }

    /// `rows` are pairs of an outlet's id and a row of `payload`, whose first row has the place `first_place`.
    pub async fn send(&self, payload: &RecordBatch, rows: &[(usize, usize)], first_place: u64) -> Result<()> {
        let mut shares = vec![Vec::new(); self.queues.len()];
        rows.iter().for_each(|&(outlet, row)| shares[outlet % self.queues.len()].push((outlet as u64, row as u32)));
        for (queue, share) in self.queues.iter().zip(shares).filter(|(_, share)| !share.is_empty()) {
            let indexes = UInt32Array::from_iter_values(share.iter().map(|&(_, row)| row));
            let mut columns: Vec<ArrayRef> =
                take_arrays(payload.columns(), &indexes, None)?.into_iter().map(compact).collect();
            columns.push(Arc::new(UInt64Array::from_iter_values(share.iter().map(|&(outlet, _)| outlet))));
            columns.push(Arc::new(indexes.unary::<_, UInt64Type>(|row| first_place + u64::from(row))));
            // A sort stops listening only when it has failed, and its own error then ends the write.
            queue.send(RecordBatch::try_new(Arc::clone(&self.schema), columns)?).await.ok();
        }
        Ok(())
    }
}

/// Copies strings out of the larger buffers that they came in, all of which a sort would count as its own.
fn compact(array: ArrayRef) -> ArrayRef {
    array.as_string_view_opt().map(|strings| Arc::new(strings.gc()) as ArrayRef).unwrap_or(array)
}

async fn sort_and_write(
    outlets: Arc<Outlets>,
    mut queue: Receiver<RecordBatch>,
    context: Arc<TaskContext>,
) -> Result<()> {
    let Some(first) = queue.recv().await else { return Ok(()) };
    let schema = first.schema();
    let payload: Vec<usize> = (0..schema.fields().len() - 2).collect();
    let (outlet_column, place_column) = (payload.len(), payload.len() + 1);
    let ascending = |column| vec![(column, SortOptions::default())];
    let ordering = [ascending(outlet_column), outlets.job.sorted_by(), ascending(place_column)].concat();
    let column = |index: usize| Arc::new(Column::new(schema.field(index).name(), index));
    let ordering =
        LexOrdering::new(ordering.into_iter().map(|(index, options)| PhysicalSortExpr::new(column(index), options)));
    let ordering = ordering.ok_or_else(|| internal_datafusion_err!("nothing to sort by"))?;
    let queued = Arc::new(Queued { schema: Arc::clone(&schema), batches: Mutex::new(Some((first, queue))) });
    let input = StreamingTableExec::try_new(schema, vec![queued], None, [], false, None)?;
    let mut sorted = SortExec::new(ordering, Arc::new(input)).execute(0, context)?;

    let mut current: Option<Arc<Outlet>> = None;
    while let Some(batch) = sorted.try_next().await? {
        let (rows, mut start) = (batch.project(&payload)?, 0);
        let ids = batch.column(outlet_column).as_primitive::<UInt64Type>().values();
        let runs: Vec<_> = ids.chunk_by(|a, b| a == b).map(|run| (run[0] as usize, run.len())).collect();
        for (id, length) in runs {
            if let Some(previous) = current.take_if(|outlet| outlet.id != id) {
                outlets.close(&previous)?;
            }
            outlets.write(current.get_or_insert_with(|| outlets.by_id(id)), &rows.slice(start, length))?;
            start += length;
        }
    }
    Ok(current.map_or(Ok(()), |last| outlets.close(&last))?)
}

#[derive(Debug)]
struct Queued {
    schema: SchemaRef,
    batches: Mutex<Option<(RecordBatch, Receiver<RecordBatch>)>>,
}

impl PartitionStream for Queued {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let batches = stream::iter(self.batches.lock().take())
            .flat_map(|(first, mut queue)| stream::iter([first]).chain(stream::poll_fn(move |cx| queue.poll_recv(cx))));
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), batches.map(Ok)))
    }
}
