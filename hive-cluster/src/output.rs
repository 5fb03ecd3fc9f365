//! Hands the rows of a task to one of Ballista's shuffle writers.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, RecordBatch, RecordBatchOptions, StringViewArray, UInt32Array, make_array,
};
use arrow::compute::take;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use ballista_core::JobId;
use ballista_core::execution_plans::sort_shuffle::SortShuffleConfig;
use ballista_core::execution_plans::{ShuffleWriterExec, SortShuffleWriterExec};
use datafusion::common::hash_utils::create_hashes;
use datafusion::common::scalar::copy_array_data;
use datafusion::common::{Result, exec_err, internal_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::{PhysicalExpr, PhysicalExprRef};
use datafusion::physical_plan::repartition::REPARTITION_RANDOM_STATE;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, Partitioning};
use datafusion_hive::cluster::{Numbering, Routing, Task};
use futures::channel::oneshot;
use futures::stream::{self, BoxStream, StreamExt};
use parking_lot::Mutex;

/// The writer, and what ends its input with an error when it is dropped.
pub(crate) fn writer(
    task: &Task,
    shares: Option<usize>,
    job: &JobId,
    stage: usize,
) -> Result<(Arc<dyn ExecutionPlan>, oneshot::Sender<()>)> {
    let ((wanted, unwanted), rows) = (oneshot::channel(), task.rows()?);
    let (schema, is_routed) = (rows.schema(), shares.is_some());
    let cancelled = stream::once(unwanted).map(|_| Some(exec_err!("the task was cancelled")));
    // The writer of shares compacts the strings that are not nested.
    let rows =
        rows.map(move |batch| Some(batch.and_then(|batch| compacted(&batch, is_routed)))).chain(stream::iter([None]));
    let rows = stream::select(rows, cancelled).scan((), |(), batch| std::future::ready(batch));
    let once = Arc::new(Once { schema: Arc::clone(&schema), rows: Mutex::new(Some(rows.boxed())) });
    let input = Arc::new(StreamingTableExec::try_new(schema, vec![once], None, [], false, None)?);
    let (keys, shares) = match (task.routing.clone(), shares) {
        (None, None) => {
            return Ok((Arc::new(ShuffleWriterExec::try_new(job.clone(), stage, input, String::new())?), wanted));
        }
        (Some(Routing::Hash(keys)), Some(shares)) => (keys, shares),
        (Some(Routing::Numbered(numbering)), Some(shares)) => {
            (vec![Arc::new(ShareKey { numbering, keys: keys_of_shares(shares)? }) as PhysicalExprRef], shares)
        }
        _ => return internal_err!("a task and its stage disagree about shares"),
    };
    let (partitioning, config) =
        (Partitioning::Hash(keys, shares), SortShuffleConfig::new(true, task.context.session_config().batch_size()));
    Ok((
        Arc::new(SortShuffleWriterExec::try_new(job.clone(), stage, input, String::new(), partitioning, config)?),
        wanted,
    ))
}

/// Arrow would write, with each batch, the whole of the buffers that its strings point into.
fn compacted(batch: &RecordBatch, only_nested: bool) -> Result<RecordBatch> {
    let compact = |array: &ArrayRef| match array.data_type() {
        ty if ty.is_nested() => Ok(make_array(with_own_strings(copy_array_data(&array.to_data()))?)),
        DataType::Utf8View if !only_nested => Ok(make_array(with_own_strings(array.to_data())?)),
        _ => Ok(Arc::clone(array)),
    };
    let (columns, options) =
        (batch.columns().iter().map(compact), RecordBatchOptions::new().with_row_count(Some(batch.num_rows())));
    Ok(RecordBatch::try_new_with_options(batch.schema(), columns.collect::<Result<_>>()?, &options)?)
}

fn with_own_strings(data: ArrayData) -> Result<ArrayData> {
    match data.data_type() {
        DataType::Utf8View => Ok(StringViewArray::from(data).gc().into_data()),
        _ if data.child_data().is_empty() => Ok(data),
        _ => {
            let children = data.child_data().iter().cloned().map(with_own_strings).collect::<Result<_>>()?;
            Ok(data.into_builder().child_data(children).build()?)
        }
    }
}

/// Ballista routes only by a hash. This gives, for each share, a number that it hashes to that share.
fn keys_of_shares(shares: usize) -> Result<ArrayRef> {
    let mut keys = vec![None; shares];
    let (mut tried, mut hashes) = (0, vec![0; shares]);
    while keys.contains(&None) {
        let candidates = tried..tried + shares as u32;
        hashes.fill(0);
        let array: ArrayRef = Arc::new(UInt32Array::from_iter_values(candidates.clone()));
        create_hashes([&array], REPARTITION_RANDOM_STATE.random_state(), &mut hashes)?;
        tried = candidates.end;
        candidates.zip(&hashes).for_each(|(key, hash)| keys[(hash % shares as u64) as usize] = Some(key));
    }
    Ok(Arc::new(UInt32Array::from(keys)))
}

struct ShareKey {
    numbering: Arc<Numbering>,
    keys: ArrayRef,
}

impl PhysicalExpr for ShareKey {
    fn data_type(&self, _: &Schema) -> Result<DataType> {
        Ok(DataType::UInt32)
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(false)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        Ok(ColumnarValue::Array(take(&self.keys, &(self.numbering)(batch)?, None)?))
    }

    fn children(&self) -> Vec<&PhysicalExprRef> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<PhysicalExprRef>) -> Result<PhysicalExprRef> {
        Ok(self)
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for ShareKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("share")
    }
}

impl fmt::Debug for ShareKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for ShareKey {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for ShareKey {}

impl Hash for ShareKey {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

struct Once {
    schema: SchemaRef,
    rows: Mutex<Option<BoxStream<'static, Result<RecordBatch>>>>,
}

impl fmt::Debug for Once {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the rows of a task")
    }
}

impl PartitionStream for Once {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let rows =
            self.rows.lock().take().unwrap_or_else(|| stream::iter([internal_err!("a task is run twice")]).boxed());
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), rows))
    }
}
