//! The engine that keeps each group's values, or its distinct ones, in the order of their arrival.
//!
//! The values of all groups lie in one buffer, in Arrow's row format, and are sorted by group only when they leave.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, FieldRef};
use arrow::row::{Row, RowConverter, Rows, SortField};
use datafusion::common::{ScalarValue, exec_err};
use datafusion::error::Result;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use hive_serde::HiveType;
use hive_serde::types::list_item;

use super::engine::Engine;

type Finish = dyn Fn(ListArray) -> Result<ArrayRef> + Send + Sync;

#[derive(Clone)]
pub(super) struct Collect {
    item: FieldRef,
    converter: Arc<RowConverter>,
    distinct: bool,
    /// Turns each group's values into its result.
    finish: Arc<Finish>,
}

impl Collect {
    pub fn new(
        element: &HiveType,
        distinct: bool,
        finish: impl Fn(ListArray) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> hive_serde::Result<Self> {
        let converter = Arc::new(RowConverter::new(vec![SortField::new(element.arrow())])?);
        Ok(Self { item: list_item(element), converter, distinct, finish: Arc::new(finish) })
    }

    fn store(&self) -> Store {
        let values = self.converter.empty_rows(0, 0);
        let (seen, hasher) = Default::default();
        Store { engine: self.clone(), values, groups: Vec::new(), group_count: 0, seen, hasher }
    }
}

impl Engine for Collect {
    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::List(Arc::clone(&self.item))]
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(self.store())
    }

    fn groups(&self) -> Option<Box<dyn GroupsAccumulator>> {
        Some(Box::new(self.store()))
    }
}

impl fmt::Debug for Collect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collect").field("distinct", &self.distinct).finish_non_exhaustive()
    }
}

/// The rows that are not NULL and pass the filter, unless that is all of them.
pub(super) fn selected(nulls: Option<NullBuffer>, filter: Option<&BooleanArray>) -> Option<NullBuffer> {
    let passing = filter.and_then(|filter| NullBuffer::union(Some(&filter.values().clone().into()), filter.nulls()));
    NullBuffer::union(nulls.as_ref(), passing.as_ref())
}

#[derive(Debug)]
struct Store {
    engine: Collect,
    values: Rows,
    /// The group of each value.
    groups: Vec<usize>,
    group_count: usize,
    /// Indexes of the values, if they are to be distinct.
    seen: HashTable<usize>,
    hasher: RandomState,
}

impl Store {
    fn push(&mut self, group: usize, value: Row) {
        if self.engine.distinct {
            let key = |index: &usize| (self.groups[*index], self.values.row(*index));
            let hash = self.hasher.hash_one((group, value));
            match self.seen.entry(hash, |index| key(index) == (group, value), |index| self.hasher.hash_one(key(index)))
            {
                Entry::Occupied(_) => return,
                Entry::Vacant(slot) => slot.insert(self.groups.len()),
            };
        }
        self.values.push(value);
        self.groups.push(group);
    }

    fn add(
        &mut self,
        values: &ArrayRef,
        filter: Option<&BooleanArray>,
        group_of: impl Fn(usize) -> usize,
    ) -> Result<()> {
        let rows = self.engine.converter.convert_columns(std::slice::from_ref(values))?;
        let wanted = selected(values.logical_nulls(), filter);
        let wanted = (0..values.len()).filter(|&row| wanted.as_ref().is_none_or(|wanted| wanted.is_valid(row)));
        wanted.for_each(|row| self.push(group_of(row), rows.row(row)));
        Ok(())
    }

    fn add_lists(&mut self, lists: &ArrayRef, group_of: impl Fn(usize) -> usize) -> Result<()> {
        let lists = lists.as_list::<i32>();
        let (first, end) = (lists.offsets()[0] as usize, lists.offsets()[lists.len()] as usize);
        let sizes = lists.offsets().lengths().enumerate();
        let groups: Vec<_> = sizes.flat_map(|(list, size)| std::iter::repeat_n(group_of(list), size)).collect();
        self.add(&lists.values().slice(first, end - first), None, |element| groups[element])
    }

    /// The values of the first `count` groups.
    fn lists(&self, count: usize) -> Result<ListArray> {
        let members = || self.groups.iter().copied().enumerate().filter(|(_, group)| *group < count);
        let mut sizes = vec![0; count];
        members().for_each(|(_, group)| sizes[group] += 1);
        let total: usize = sizes.iter().sum();
        if total > i32::MAX as usize {
            return exec_err!("an aggregate cannot collect more than {} values at once", i32::MAX);
        }
        let offsets = OffsetBuffer::<i32>::from_lengths(sizes);
        let (mut next, mut order) = (offsets.to_vec(), vec![0; total]);
        for (index, group) in members() {
            order[next[group] as usize] = index;
            next[group] += 1;
        }
        let values = self.engine.converter.convert_rows(order.into_iter().map(|index| self.values.row(index)))?;
        Ok(ListArray::try_new(Arc::clone(&self.engine.item), offsets, Arc::clone(&values[0]), None)?)
    }

    fn take(&mut self, emit_to: EmitTo) -> Result<ListArray> {
        let count = if let EmitTo::First(count) = emit_to { count } else { self.group_count };
        let lists = self.lists(count)?;
        let old = std::mem::replace(self, self.engine.store());
        self.group_count = old.group_count - count;
        let kept = old.groups.iter().zip(&old.values).filter(|(group, _)| **group >= count);
        kept.for_each(|(group, value)| self.push(group - count, value));
        Ok(lists)
    }

    fn bytes(&self) -> usize {
        self.values.size() + (self.groups.capacity() + self.seen.capacity()) * size_of::<usize>()
    }
}

impl GroupsAccumulator for Store {
    fn update_batch(
        &mut self,
        inputs: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> Result<()> {
        self.group_count = count;
        self.add(&inputs[0], filter, |row| groups[row])
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.group_count = count;
        self.add_lists(&states[0], |row| groups[row])
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let lists = self.take(emit_to)?;
        (self.engine.finish)(lists)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(self.take(emit_to)?)])
    }

    fn convert_to_state(&self, inputs: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let rows = inputs[0].len();
        let wanted = selected(inputs[0].logical_nulls(), filter).unwrap_or_else(|| NullBuffer::new_valid(rows));
        let offsets = OffsetBuffer::from_lengths(wanted.iter().map(usize::from));
        let values = arrow::compute::filter(&inputs[0], &wanted.into_inner().into())?;
        Ok(vec![Arc::new(ListArray::try_new(Arc::clone(&self.engine.item), offsets, values, None)?)])
    }

    fn size(&self) -> usize {
        self.bytes()
    }
}

impl Accumulator for Store {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> Result<()> {
        self.add(&inputs[0], None, |_| 0)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.add_lists(&states[0], |_| 0)
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        ScalarValue::try_from_array(&(self.engine.finish)(self.lists(1)?)?, 0)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![ScalarValue::List(Arc::new(self.lists(1)?))])
    }

    fn size(&self) -> usize {
        self.bytes()
    }
}
