//! One partition's way through an instance of a table function.
//!
//! The JVM answers a batch, or the end of the input, in pieces. A piece has a list for each of a run of input rows. A
//! row with a long list is in several pieces, and what `close` makes belongs to the last row, as in Hive.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::{TryStreamExt, stream};
use hive_serde::types::list_item;

use crate::call::{Call, portions};
use crate::channel::Channel;
use crate::to_datafusion;
use crate::wire::{Request, garbled};

#[derive(Debug)]
pub(super) struct Layout {
    pub call: Arc<Call>,
    /// The list's place in `schema`.
    pub list: usize,
    pub schema: SchemaRef,
    /// How many partitions have not turned out to be empty.
    pub maybe_filled: AtomicUsize,
}

pub(super) fn rows(layout: Arc<Layout>, input: SendableRecordBatchStream) -> SendableRecordBatchStream {
    let (schema, batch) = (layout.schema.clone(), RecordBatch::new_empty(input.schema()));
    let run = Run { layout, input, waiting: VecDeque::new(), batch, instance: None, has_more: false, has_ended: false };
    let pieces = stream::try_unfold(run, |mut run| async move { Ok(run.next().await?.map(|piece| (piece, run))) });
    Box::pin(RecordBatchStreamAdapter::new(schema, pieces))
}

struct Run {
    layout: Arc<Layout>,
    input: SendableRecordBatchStream,
    waiting: VecDeque<RecordBatch>,
    /// The rows that are being answered.
    batch: RecordBatch,
    instance: Option<Channel>,
    /// Whether the answer has another piece.
    has_more: bool,
    has_ended: bool,
}

impl Run {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        let carried = self.layout.schema.fields().len() - 1;
        // An empty request asks for the next piece, or else ends the input.
        let mut request = Request::default();
        while !self.has_more && request.bytes().is_empty() {
            if self.has_ended {
                return Ok(None);
            } else if let Some(batch) = self.waiting.pop_front() {
                let (args, rows) = (&batch.columns()[carried..], 0..batch.num_rows());
                self.layout.call.write_batch(&mut request, args, rows).map_err(to_datafusion)?;
                self.batch = batch;
            } else if let Some(batch) = self.input.try_next().await? {
                let parts = portions(&batch.columns()[carried..], batch.num_rows());
                self.waiting.extend(parts.map(|rows| batch.slice(rows.start, rows.len())));
            } else {
                self.has_ended = true;
                // A function that gets no rows at all is still closed once, and may then make some.
                let is_last_of_none = || carried == 0 && self.layout.maybe_filled.fetch_sub(1, Ordering::Relaxed) == 1;
                self.has_more = self.instance.is_some() || is_last_of_none();
            }
        }
        self.piece(&request, carried).map_err(to_datafusion)
    }

    fn piece(&mut self, request: &Request, carried: usize) -> hive_serde::Result<Option<RecordBatch>> {
        let Layout { call, list, schema, .. } = &*self.layout;
        let instance = match &mut self.instance {
            Some(instance) => instance,
            none => none.insert(call.instance()?),
        };
        let mut reply = instance.ask(request)?;
        self.has_more = reply.flag()?;
        let (first, rows) = (reply.number()?, reply.number()?);
        let lists = reply.lists(&list_item(&call.returns), rows, None)?;
        if self.has_ended && lists.as_list::<i32>().values().is_empty() {
            return Ok(None);
        }
        let first = if self.has_ended { self.batch.num_rows().saturating_sub(1) } else { first };
        if carried > 0 && first + rows > self.batch.num_rows() {
            return Err(garbled());
        }
        let mut columns =
            Vec::from_iter(self.batch.columns()[..carried].iter().map(|column| column.slice(first, rows)));
        columns.insert(*list, lists);
        Ok(Some(RecordBatch::try_new(schema.clone(), columns)?))
    }
}
