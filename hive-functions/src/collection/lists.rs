//! Reading and building arrays by the positions of their elements.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, NullBufferBuilder, UInt64Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::Field;
use hive_serde::{Error, HiveType, Result};

use crate::bind::{Call, Input};
use crate::{TypedExpr, common_type};

/// An input of arrays, or of maps as arrays of their entries.
pub(super) struct Lists<'a> {
    input: &'a Input,
    offsets: &'a [i32],
    /// The elements, or the values of the maps.
    pub values: &'a ArrayRef,
}

impl<'a> Lists<'a> {
    pub fn of(input: &'a Input) -> Self {
        if let Some(maps) = input.array.as_map_opt() {
            return Self { input, offsets: maps.value_offsets(), values: maps.values() };
        }
        let lists = input.array.as_list::<i32>();
        Self { input, offsets: lists.value_offsets(), values: lists.values() }
    }

    /// The positions of a row's elements, unless the row is NULL.
    pub fn range(&self, row: usize) -> Option<Range<usize>> {
        let index = self.input.index(row);
        self.input.array.is_valid(index).then(|| self.offsets[index] as usize..self.offsets[index + 1] as usize)
    }
}

/// Where the value of `row` is in the input's array, unless it is NULL.
pub(super) fn present(input: &Input, row: usize) -> Option<usize> {
    Some(input.index(row)).filter(|index| input.array.is_valid(*index))
}

pub(super) fn offsets_of(lengths: Vec<usize>) -> Result<OffsetBuffer<i32>> {
    match i32::try_from(lengths.iter().sum::<usize>()) {
        Ok(_) => Ok(OffsetBuffer::from_lengths(lengths)),
        Err(_) => Err(Error::invalid("the collections of one batch of rows have over 2 billion elements")),
    }
}

pub(super) fn list_of(offsets: OffsetBuffer<i32>, values: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let item = Field::new_list_field(values.data_type().clone(), true);
    Ok(Arc::new(ListArray::try_new(Arc::new(item), offsets, values, nulls)?))
}

/// An array for each row, of the values whose positions `pick` gives.
pub(super) fn pick_many<I: IntoIterator<Item = usize>>(
    values: &dyn Array,
    rows: usize,
    pick: impl Fn(usize) -> Option<I>,
) -> Result<ArrayRef> {
    let (mut positions, mut lengths, mut nulls) = (Vec::new(), Vec::with_capacity(rows), NullBufferBuilder::new(rows));
    for row in 0..rows {
        let (picked, before) = (pick(row), positions.len());
        nulls.append(picked.is_some());
        positions.extend(picked.into_iter().flatten().map(|position| position as u64));
        lengths.push(positions.len() - before);
    }
    list_of(offsets_of(lengths)?, take(values, &UInt64Array::from(positions), None)?, nulls.finish())
}

/// One value for each row.
pub(super) fn pick_one(values: &dyn Array, rows: usize, pick: impl Fn(usize) -> Option<usize>) -> Result<ArrayRef> {
    let positions: UInt64Array = (0..rows).map(|row| pick(row).map(|position| position as u64)).collect();
    Ok(take(values, &positions, None)?)
}

pub(super) fn element_type<'a>(call: &Call<'a>, index: usize) -> Result<&'a HiveType> {
    match &call.arg(index)?.ty {
        HiveType::Array(element) => Ok(element),
        _ => Err(call.wrong_type(index, "an array")),
    }
}

/// The type that holds both, or an error about the argument at `index`.
pub(super) fn widened(call: &Call<'_>, index: usize, so_far: &HiveType, next: &HiveType) -> Result<HiveType> {
    common_type::for_branches(so_far, next).ok_or_else(|| call.wrong_type(index, &format!("compatible with {so_far}")))
}

/// The arguments of a function of an array and a value, made comparable.
pub(super) fn array_and_value(call: &Call<'_>) -> Result<Vec<TypedExpr>> {
    let [_, value] = call.exactly()?;
    let element = element_type(call, 0)?;
    // Hive wants the very same type. Where it refuses, a number still meets a number, and text meets text.
    if element.is_text() != value.ty.is_text() && value.ty != HiveType::Void {
        return Err(call.wrong_type(1, &element.to_string()));
    }
    let common = widened(call, 1, element, &value.ty)?;
    Ok(vec![call.converted(0, &HiveType::array(common.clone()))?, call.converted(1, &common)?])
}
