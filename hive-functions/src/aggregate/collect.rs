//! The engine that keeps each group's values, or its distinct ones, in the order of their arrival.
//!
//! The values of all groups lie in one pool, and a group's members are numbers in it. They are sorted by group, and
//! rid of repeats, in one pass whenever they have doubled: a table of all of them would miss the cache for each.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::{DataType, FieldRef};
use arrow::row::{RowConverter, SortField};
use datafusion::common::{ScalarValue, exec_err};
use datafusion::error::Result;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};
use hive_serde::HiveType;
use hive_serde::types::list_item;

use super::engine::Engine;
use super::pool::Pool;

/// Fewer members are not worth a pass to find repeats.
const FEW_MEMBERS: usize = 1 << 16;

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
        let values = Pool::new(self.item.data_type(), &self.converter, self.distinct);
        Store { engine: self.clone(), values, members: Vec::new(), settled: 0, group_count: 1 }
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
        Some(Box::new(Store { group_count: 0, ..self.store() }))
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
    values: Pool,
    /// Each is a group and the number of a value.
    members: Vec<(u32, u32)>,
    /// How many members the last pass left.
    settled: usize,
    group_count: usize,
}

impl Store {
    fn add(
        &mut self,
        values: &ArrayRef,
        filter: Option<&BooleanArray>,
        group_of: impl Fn(usize) -> usize,
    ) -> Result<()> {
        let wanted = selected(values.logical_nulls(), filter);
        let wanted = (0..values.len()).filter(|&row| wanted.as_ref().is_none_or(|wanted| wanted.is_valid(row)));
        self.values.add(values, wanted, |row, number| self.members.push((group_of(row) as u32, number)))?;
        if self.engine.distinct && self.members.len() > 2 * self.settled.max(self.group_count).max(FEW_MEMBERS) {
            self.settle();
        }
        Ok(())
    }

    /// Sorts the members by group, keeping their order within each, and drops repeats if they are to be distinct.
    fn settle(&mut self) {
        if !self.members.is_sorted_by_key(|(group, _)| *group) {
            let mut next = vec![0; self.group_count];
            self.members.iter().for_each(|&(group, _)| next[group as usize] += 1);
            next.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start));
            let mut sorted = vec![(0, 0); self.members.len()];
            for &(group, number) in &self.members {
                sorted[next[group as usize]] = (group, number);
                next[group as usize] += 1;
            }
            self.members = sorted;
        }
        if self.engine.distinct {
            let (mut last_group, mut kept) = (vec![u32::MAX; self.values.len()], 0);
            for index in 0..self.members.len() {
                let (group, number) = self.members[index];
                self.members[kept] = (group, number);
                kept += usize::from(std::mem::replace(&mut last_group[number as usize], group) != group);
            }
            self.members.truncate(kept);
        }
        self.settled = self.members.len();
    }

    fn add_lists(&mut self, lists: &ArrayRef, group_of: impl Fn(usize) -> usize) -> Result<()> {
        let lists = lists.as_list::<i32>();
        let (first, end) = (lists.offsets()[0] as usize, lists.offsets()[lists.len()] as usize);
        let sizes = lists.offsets().lengths().enumerate();
        let groups: Vec<_> = sizes.flat_map(|(list, size)| std::iter::repeat_n(group_of(list), size)).collect();
        self.add(&lists.values().slice(first, end - first), None, |element| groups[element])
    }

    /// The values of the first `count` groups.
    fn lists(&mut self, count: usize) -> Result<ListArray> {
        self.settle();
        let members = &self.members[..self.members.partition_point(|&(group, _)| (group as usize) < count)];
        if members.len() > i32::MAX as usize {
            return exec_err!("an aggregate cannot collect more than {} values at once", i32::MAX);
        }
        let mut sizes = vec![0; count];
        members.chunk_by(|a, b| a.0 == b.0).for_each(|own| sizes[own[0].0 as usize] = own.len());
        let (item, offsets) = (Arc::clone(&self.engine.item), OffsetBuffer::from_lengths(sizes));
        Ok(ListArray::try_new(item, offsets, self.values_of(members)?, None)?)
    }

    fn values_of(&self, members: &[(u32, u32)]) -> Result<ArrayRef> {
        let numbers = UInt32Array::from_iter_values(members.iter().map(|(_, number)| *number));
        Ok(take(&self.values.to_array()?, &numbers, None)?)
    }

    fn take(&mut self, emit_to: EmitTo) -> Result<ListArray> {
        let count = if let EmitTo::First(count) = emit_to { count } else { self.group_count };
        let lists = self.lists(count)?;
        let old = std::mem::replace(self, self.engine.store());
        self.group_count = old.group_count - count;
        if let kept @ [_, ..] = &old.members[lists.values().len()..] {
            self.add(&old.values_of(kept)?, None, |row| kept[row].0 as usize - count)?;
        }
        Ok(lists)
    }

    fn bytes(&self) -> usize {
        self.values.size() + self.members.capacity() * size_of::<(u32, u32)>()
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
        let lists = self.lists(1)?;
        ScalarValue::try_from_array(&(self.engine.finish)(lists)?, 0)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![ScalarValue::List(Arc::new(self.lists(1)?))])
    }

    fn size(&self) -> usize {
        self.bytes()
    }
}
