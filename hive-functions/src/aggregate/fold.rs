//! The engine for aggregates whose state is a few numbers.

use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, BooleanArray, PrimitiveArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};
use hive_serde::HiveType;

use super::collect::{Collect, selected};
use super::engine::{Engine, aggregate};
use crate::TypedExpr;
use crate::bind::Call;

type Number<F> = <<F as Fold>::Type as ArrowPrimitiveType>::Native;

/// Inputs, state and result are all of one Arrow type. Rows with a NULL are skipped.
pub(super) trait Fold: Debug + Clone + Send + Sync + 'static {
    type Type: ArrowPrimitiveType;
    type State: Debug + Copy + Send + Sync + AsRef<[Number<Self>]> + AsMut<[Number<Self>]>;
    const EMPTY: Self::State;

    /// With one input, `y` is `x`.
    fn add(state: &mut Self::State, x: Number<Self>, y: Number<Self>);
    /// `later` is of the rows that come after those of `state`.
    fn merge(state: &mut Self::State, later: &Self::State);
    fn finish(&self, state: &Self::State) -> Option<Number<Self>>;

    /// The result for a moving frame, given also the states of all rows that have entered it and have left it.
    fn finish_frame(&self, frame: &Self::State, _entered: &Self::State, _left: &Self::State) -> Option<Number<Self>> {
        self.finish(frame)
    }
}

/// Folds the inputs, or the distinct values of the one input if the call says DISTINCT.
pub(super) fn fold<F: Fold>(
    call: &Call,
    inputs: Vec<TypedExpr>,
    ty: HiveType,
    fold: F,
) -> hive_serde::Result<TypedExpr> {
    let folder = Folder { fold, data_type: ty.arrow(), states: Vec::new() };
    if !call.modifiers.distinct {
        return Ok(aggregate(&call.step("of"), inputs, ty, folder));
    }
    let of_each_set = move |sets: arrow::array::ListArray| {
        let state = |set: Option<ArrayRef>| {
            let mut state = F::EMPTY;
            // In order, as Hive adds them, so that doubles round alike.
            let sorted = set.map(|set| arrow::compute::sort(&set, None)).transpose()?;
            sorted.inspect(|set| each_row::<F>(std::slice::from_ref(set), None, |_, x, y| F::add(&mut state, x, y)));
            Ok(state)
        };
        Ok(folder.results(&sets.iter().map(state).collect::<Result<Vec<_>>>()?))
    };
    let engine = Collect::new(&inputs[0].ty, true, of_each_set)?;
    Ok(aggregate(&call.step("of_distinct"), inputs, ty, engine))
}

#[inline]
fn each_row<F: Fold>(
    inputs: &[ArrayRef],
    filter: Option<&BooleanArray>,
    mut visit: impl FnMut(usize, Number<F>, Number<F>),
) {
    let [xs, ys] = [0, inputs.len() - 1].map(|input| inputs[input].as_primitive::<F::Type>());
    match selected(NullBuffer::union(xs.nulls(), ys.nulls()), filter) {
        Some(rows) => rows.valid_indices().for_each(|row| visit(row, xs.value(row), ys.value(row))),
        None => xs.values().iter().zip(ys.values()).enumerate().for_each(|(row, (x, y))| visit(row, *x, *y)),
    }
}

/// The engine, and its accumulator for any number of groups.
#[derive(Debug, Clone)]
struct Folder<F: Fold> {
    fold: F,
    data_type: DataType,
    states: Vec<F::State>,
}

impl<F: Fold> Folder<F> {
    fn results(&self, states: &[F::State]) -> ArrayRef {
        let results: PrimitiveArray<F::Type> = states.iter().map(|state| self.fold.finish(state)).collect();
        Arc::new(results.with_data_type(self.data_type.clone()))
    }

    fn columns(&self, states: &[F::State]) -> Vec<ArrayRef> {
        let column =
            |part| PrimitiveArray::<F::Type>::from_iter_values(states.iter().map(|state| state.as_ref()[part]));
        (0..F::EMPTY.as_ref().len())
            .map(|part| Arc::new(column(part).with_data_type(self.data_type.clone())) as _)
            .collect()
    }

    fn frame(&self, slides: bool) -> Box<dyn Accumulator> {
        let empty = F::EMPTY;
        let (older, newer) = (Vec::new(), slides.then(Vec::new));
        Box::new(Frame { folder: self.clone(), older, newer, newer_total: empty, entered: empty, left: empty })
    }
}

fn each_state<F: Fold>(columns: &[ArrayRef], mut visit: impl FnMut(usize, &F::State)) {
    let parts: Vec<_> = columns.iter().map(|column| column.as_primitive::<F::Type>().values()).collect();
    for row in 0..columns[0].len() {
        let mut state = F::EMPTY;
        state.as_mut().iter_mut().zip(&parts).for_each(|(number, part)| *number = part[row]);
        visit(row, &state);
    }
}

impl<F: Fold> Engine for Folder<F> {
    fn state_types(&self) -> Vec<DataType> {
        vec![self.data_type.clone(); F::EMPTY.as_ref().len()]
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        self.frame(false)
    }

    fn groups(&self) -> Option<Box<dyn GroupsAccumulator>> {
        Some(Box::new(self.clone()))
    }

    fn sliding(&self) -> Option<Box<dyn Accumulator>> {
        Some(self.frame(true))
    }
}

impl<F: Fold> GroupsAccumulator for Folder<F> {
    fn update_batch(
        &mut self,
        inputs: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> Result<()> {
        self.states.resize(count, F::EMPTY);
        each_row::<F>(inputs, filter, |row, x, y| F::add(&mut self.states[groups[row]], x, y));
        Ok(())
    }

    fn merge_batch(&mut self, columns: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.states.resize(count, F::EMPTY);
        each_state::<F>(columns, |row, state| F::merge(&mut self.states[groups[row]], state));
        Ok(())
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let states = emit_to.take_needed(&mut self.states);
        Ok(self.results(&states))
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        let states = emit_to.take_needed(&mut self.states);
        Ok(self.columns(&states))
    }

    fn convert_to_state(&self, inputs: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let mut states = vec![F::EMPTY; inputs[0].len()];
        each_row::<F>(inputs, filter, |row, x, y| F::add(&mut states[row], x, y));
        Ok(self.columns(&states))
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<F::State>()
    }
}

/// One group or frame. A moving frame is a queue made of two stacks, so that nothing is ever subtracted: a NaN or a
/// huge value leaves no trace once it is out of the frame.
#[derive(Debug)]
struct Frame<F: Fold> {
    folder: Folder<F>,
    /// For each older row, newest first, the state of it and the older rows that come after it.
    older: Vec<F::State>,
    /// The newer rows, if the frame moves.
    newer: Option<Vec<(Number<F>, Number<F>)>>,
    newer_total: F::State,
    entered: F::State,
    left: F::State,
}

impl<F: Fold> Frame<F> {
    fn drop_oldest(&mut self) {
        if let Some(newer) = self.newer.as_mut().filter(|_| self.older.is_empty()) {
            for (x, y) in newer.drain(..).rev() {
                let mut state = F::EMPTY;
                F::add(&mut state, x, y);
                F::merge(&mut state, self.older.last().unwrap_or(&F::EMPTY));
                self.older.push(state);
            }
            self.newer_total = F::EMPTY;
        }
        self.older.pop();
    }
}

impl<F: Fold> Accumulator for Frame<F> {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> Result<()> {
        each_row::<F>(inputs, None, |_, x, y| {
            F::add(&mut self.newer_total, x, y);
            if let Some(newer) = &mut self.newer {
                newer.push((x, y));
                F::add(&mut self.entered, x, y);
            }
        });
        Ok(())
    }

    fn retract_batch(&mut self, inputs: &[ArrayRef]) -> Result<()> {
        each_row::<F>(inputs, None, |_, x, y| {
            self.drop_oldest();
            F::add(&mut self.left, x, y);
        });
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        self.newer.is_some()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut state = self.older.last().copied().unwrap_or(F::EMPTY);
        F::merge(&mut state, &self.newer_total);
        let result = match self.newer {
            Some(_) => self.folder.fold.finish_frame(&state, &self.entered, &self.left),
            None => self.folder.fold.finish(&state),
        };
        ScalarValue::new_primitive::<F::Type>(result, &self.folder.data_type)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let part = |number: &Number<F>| ScalarValue::new_primitive::<F::Type>(Some(*number), &self.folder.data_type);
        self.newer_total.as_ref().iter().map(part).collect()
    }

    fn merge_batch(&mut self, columns: &[ArrayRef]) -> Result<()> {
        each_state::<F>(columns, |_, state| F::merge(&mut self.newer_total, state));
        Ok(())
    }

    fn size(&self) -> usize {
        (self.older.capacity() + self.newer.as_ref().map_or(0, Vec::capacity)) * size_of::<F::State>()
    }
}
