//! A UDAF in GROUP BY.
//!
//! The JVM gathers rows into groups, and gives back each group's records: its partial result, or with DISTINCT its
//! rows. A group's state is the records so far, end to end, so that merging needs no Java and states can spill. In the
//! end the JVM makes the result from them.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, LargeBinaryArray};
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, Expr, GroupsAccumulator, Signature, lit,
};
use hive_functions::TypedExpr;
use hive_serde::Result;
use parking_lot::Mutex;

use crate::call::{Call, REQUEST_BYTES, joined, portions};
use crate::channel::Channel;
use crate::to_datafusion;
use crate::wire::{Request, garbled};

/// The first byte of a request.
const GATHER: u8 = 0;
const FLUSH: u8 = 1;
const FINISH: u8 = 2;

/// The JVM's memory cannot be counted, so it gives up its groups at either of these.
const MOST_GROUPS: usize = 500_000;
const MOST_GATHERED_BYTES: usize = 64 << 20;

pub(crate) fn bind(call: Call, mut inputs: Vec<Expr>) -> TypedExpr {
    if inputs.is_empty() {
        // An accumulator counts rows by its first input.
        inputs.push(lit(true));
    }
    let ty = call.returns.clone();
    TypedExpr::new(AggregateUDF::from(Aggregate(Arc::new(call))).call(inputs), ty)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Aggregate(Arc<Call>);

impl AggregateUDFImpl for Aggregate {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn signature(&self) -> &Signature {
        &self.0.signature
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.0.returns.arrow())
    }

    fn state_fields(&self, args: StateFieldsArgs) -> DataFusionResult<Vec<FieldRef>> {
        Ok(vec![Arc::new(Field::new(format!("{}[records]", args.name), DataType::LargeBinary, true))])
    }

    fn accumulator(&self, _: AccumulatorArgs) -> DataFusionResult<Box<dyn Accumulator>> {
        Ok(Box::new(OneGroup::new(&self.0)))
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> DataFusionResult<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Groups::new(&self.0)))
    }

    fn default_value(&self, _: &DataType) -> DataFusionResult<ScalarValue> {
        OneGroup::new(&self.0).evaluate()
    }
}

struct Groups {
    call: Arc<Call>,
    /// Each group's records, and their total size.
    records: Vec<Vec<u8>>,
    bytes: usize,
    gatherer: Mutex<Option<Channel>>,
    /// What the gatherer has been sent since it last gave up its groups.
    gathered_bytes: usize,
}

impl Groups {
    fn new(call: &Arc<Call>) -> Self {
        Self { call: call.clone(), records: Vec::new(), bytes: 0, gatherer: Mutex::default(), gathered_bytes: 0 }
    }

    fn gather(&mut self, arrays: &[ArrayRef], groups: &[usize], rows: Range<usize>) -> Result<()> {
        let mut request = Request::default();
        self.call.write_batch(request.raw(&[GATHER]), arrays, rows.clone())?;
        groups[rows].iter().for_each(|group| _ = request.number(*group));
        let gatherer = match self.gatherer.get_mut() {
            Some(gatherer) => gatherer,
            none => none.insert(self.call.instance()?),
        };
        let held = gatherer.ask(&request)?.number()?;
        self.gathered_bytes += request.bytes().len();
        if held >= MOST_GROUPS || self.gathered_bytes >= MOST_GATHERED_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let Some(gatherer) = self.gatherer.get_mut().as_mut().filter(|_| self.gathered_bytes > 0) else {
            return Ok(());
        };
        self.gathered_bytes = 0;
        let mut reply = gatherer.ask(Request::default().raw(&[FLUSH]))?;
        (0..reply.number()?).try_for_each(|_| self.append(reply.number()?, reply.blob()?))
    }

    fn append(&mut self, group: usize, records: &[u8]) -> Result<()> {
        self.records.get_mut(group).ok_or_else(garbled)?.extend_from_slice(records);
        self.bytes += records.len();
        Ok(())
    }

    fn take(&mut self, emit_to: EmitTo) -> Result<Vec<Vec<u8>>> {
        self.flush()?;
        let taken = emit_to.take_needed(&mut self.records);
        self.bytes -= taken.iter().map(Vec::len).sum::<usize>();
        Ok(taken)
    }

    fn finish(&self, groups: Vec<Vec<u8>>) -> Result<ArrayRef> {
        let (mut groups, mut results) = (groups.into_iter().peekable(), Vec::new());
        while groups.peek().is_some() {
            let (mut request, mut count) = (Request::default(), 0);
            request.raw(&[FINISH]);
            while request.bytes().len() < REQUEST_BYTES
                && let Some(records) = groups.next()
            {
                request.blob(records);
                count += 1;
            }
            results.push(self.call.ask(&request)?.column(&self.call.returns.arrow(), count)?);
        }
        joined(&results, &self.call.returns)
    }
}

impl GroupsAccumulator for Groups {
    fn update_batch(
        &mut self,
        arrays: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> DataFusionResult<()> {
        if filter.is_some() {
            return internal_err!("a Java aggregate is never bound with a filter");
        }
        self.records.resize(count, Vec::new());
        portions(arrays, groups.len()).try_for_each(|rows| self.gather(arrays, groups, rows)).map_err(to_datafusion)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> DataFusionResult<()> {
        self.records.resize(count, Vec::new());
        let mut states = groups.iter().zip(states[0].as_binary::<i64>());
        states.try_for_each(|(group, records)| self.append(*group, records.unwrap_or_default())).map_err(to_datafusion)
    }

    fn state(&mut self, emit_to: EmitTo) -> DataFusionResult<Vec<ArrayRef>> {
        Ok(vec![Arc::new(LargeBinaryArray::from_iter_values(self.take(emit_to).map_err(to_datafusion)?))])
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> DataFusionResult<ArrayRef> {
        self.take(emit_to).and_then(|groups| self.finish(groups)).map_err(to_datafusion)
    }

    fn convert_to_state(&self, arrays: &[ArrayRef], filter: Option<&BooleanArray>) -> DataFusionResult<Vec<ArrayRef>> {
        // Rows are passed on like this only after every group has been, so the gatherer is free.
        let gatherer = self.gatherer.lock().take_if(|_| self.gathered_bytes == 0);
        let (mut singles, rows) = (Self { gatherer: Mutex::new(gatherer), ..Self::new(&self.call) }, arrays[0].len());
        singles.update_batch(arrays, &Vec::from_iter(0..rows), filter, rows)?;
        let states = singles.state(EmitTo::All)?;
        if self.gathered_bytes == 0 {
            *self.gatherer.lock() = singles.gatherer.into_inner();
        }
        Ok(states)
    }

    fn size(&self) -> usize {
        self.bytes + self.records.capacity() * size_of::<Vec<u8>>()
    }
}

struct OneGroup(Groups);

impl OneGroup {
    fn new(call: &Arc<Call>) -> Self {
        Self(Groups { records: vec![Vec::new()], ..Groups::new(call) })
    }
}

impl Accumulator for OneGroup {
    fn update_batch(&mut self, arrays: &[ArrayRef]) -> DataFusionResult<()> {
        self.0.update_batch(arrays, &vec![0; arrays[0].len()], None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> DataFusionResult<()> {
        self.0.merge_batch(states, &vec![0; states[0].len()], 1)
    }

    fn state(&mut self) -> DataFusionResult<Vec<ScalarValue>> {
        self.0.state(EmitTo::All)?.iter().map(|state| ScalarValue::try_from_array(state, 0)).collect()
    }

    fn evaluate(&mut self) -> DataFusionResult<ScalarValue> {
        ScalarValue::try_from_array(&self.0.evaluate(EmitTo::All)?, 0)
    }

    fn size(&self) -> usize {
        self.0.size()
    }
}

impl std::fmt::Debug for OneGroup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.call.fmt(f)
    }
}
