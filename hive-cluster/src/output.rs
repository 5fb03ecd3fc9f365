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
use datafusion::common::{DataFusionError, Result, exec_err, internal_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::{PhysicalExpr, PhysicalExprRef};
use datafusion::physical_plan::repartition::REPARTITION_RANDOM_STATE;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, Partitioning};
use datafusion_hive::cluster::{Routing, Task};
use futures::channel::oneshot;
use futures::stream::{self, BoxStream, StreamExt};
use parking_lot::Mutex;

/// Ballista's writers pass on only the text of an error. This keeps the first as it was.
#[derive(Clone, Default)]
pub(crate) struct FirstError(Arc<Mutex<Option<DataFusionError>>>);

impl FirstError {
    fn keep(&self, error: DataFusionError) -> DataFusionError {
        self.0.lock().get_or_insert(error);
        DataFusionError::Execution("the task failed".to_owned())
    }

    pub fn or(&self, reported: DataFusionError) -> DataFusionError {
        self.0.lock().take().unwrap_or(reported)
    }
}

/// The writer, and what ends its input with an error when it is dropped.
pub(crate) fn writer(
    task: &Task,
    first_error: &FirstError,
    shares: Option<usize>,
    job: &JobId,
    stage: usize,
) -> Result<(Arc<dyn ExecutionPlan>, oneshot::Sender<()>)> {
    let ((wanted, unwanted), rows) = (oneshot::channel(), task.rows()?);
    let (schema, is_routed) = (rows.schema(), shares.is_some());
    let cancelled = stream::once(unwanted).map(|_| Some(exec_err!("the task was cancelled")));
    // The writer of shares compacts the strings that are not nested.
    let (rows, errors) = (rows.map(move |batch| compacted(&batch?, is_routed)), first_error.clone());
    let rows = rows.map(move |batch| Some(batch.map_err(|error| errors.keep(error)))).chain(stream::iter([None]));
    let rows = stream::select(rows, cancelled).scan((), |(), batch| std::future::ready(batch));
    let once = Arc::new(Once { schema: Arc::clone(&schema), rows: Mutex::new(Some(rows.boxed())) });
    let input = Arc::new(StreamingTableExec::try_new(Arc::clone(&schema), vec![once], None, [], false, None)?);
    let key = |ty, values| Arc::new(Key { ty, values, errors: first_error.clone() }) as PhysicalExprRef;
    let (keys, shares) = match (task.routing.clone(), shares) {
        (None, None) => {
            return Ok((Arc::new(ShuffleWriterExec::try_new(job.clone(), stage, input, String::new())?), wanted));
        }
        (Some(Routing::Hash(exprs)), Some(shares)) => {
            let key_of = |expr: PhysicalExprRef| {
                Ok(key(
                    expr.data_type(&schema)?,
                    Box::new(move |rows| expr.evaluate(rows)?.into_array(rows.num_rows())),
                ))
            };
            (exprs.into_iter().map(key_of).collect::<Result<_>>()?, shares)
        }
        (Some(Routing::Numbered(numbering)), Some(shares)) => {
            let keys = keys_of_shares(shares)?;
            (vec![key(DataType::UInt32, Box::new(move |rows| Ok(take(&keys, &numbering(rows)?, None)?)))], shares)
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

type Values = dyn Fn(&RecordBatch) -> Result<ArrayRef> + Send + Sync;

/// What the writer of shares hashes.
struct Key {
    ty: DataType,
    values: Box<Values>,
    errors: FirstError,
}

impl PhysicalExpr for Key {
    fn data_type(&self, _: &Schema) -> Result<DataType> {
        Ok(self.ty.clone())
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(true)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        (self.values)(batch).map(ColumnarValue::Array).map_err(|error| self.errors.keep(error))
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

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("key")
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Key {}

impl Hash for Key {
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
