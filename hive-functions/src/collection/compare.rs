//! Hive's order inside collections, where NULL is the least value and equals itself.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{Array, AsArray, DynComparator, MapArray, make_comparator};
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use hive_serde::Result;
use itertools::Itertools;

/// Compares a value of `left` with one of `right`, by their positions.
pub(super) fn comparator(left: &dyn Array, right: &dyn Array) -> Result<DynComparator> {
    let compare = match left.data_type() {
        DataType::List(_) => of_lists(left, right)?,
        DataType::Map(..) => of_maps(left.as_map(), right.as_map())?,
        DataType::Struct(_) => {
            let columns = left.as_struct().columns().iter().zip(right.as_struct().columns());
            let fields: Vec<_> = columns.map(|(left, right)| comparator(left, right)).try_collect()?;
            Box::new(move |a, b| first_difference(fields.iter().map(|field| field(a, b))))
        }
        _ => return Ok(make_comparator(left, right, SortOptions::default())?),
    };
    let (left, right) = (left.nulls().cloned(), right.nulls().cloned());
    Ok(Box::new(move |a, b| {
        match (
            left.as_ref().is_none_or(|nulls| nulls.is_valid(a)),
            right.as_ref().is_none_or(|nulls| nulls.is_valid(b)),
        ) {
            (true, true) => compare(a, b),
            (has_left, has_right) => has_left.cmp(&has_right),
        }
    }))
}

pub(super) fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

pub(super) fn span(offsets: &[i32], index: usize) -> Range<usize> {
    offsets[index] as usize..offsets[index + 1] as usize
}

fn of_lists(left: &dyn Array, right: &dyn Array) -> Result<DynComparator> {
    let (left, right) = (left.as_list::<i32>().clone(), right.as_list::<i32>().clone());
    let elements = comparator(left.values(), right.values())?;
    Ok(Box::new(move |a, b| {
        let (a, b) = (span(left.value_offsets(), a), span(right.value_offsets(), b));
        let by_length = a.len().cmp(&b.len());
        first_difference(a.zip(b).map(|(a, b)| elements(a, b))).then(by_length)
    }))
}

/// By their sizes, and then entry by entry in the order of the keys.
fn of_maps(left: &MapArray, right: &MapArray) -> Result<DynComparator> {
    let entries = comparator(left.entries(), right.entries())?;
    let (left, right) = (entries_by_key(left)?, entries_by_key(right)?);
    Ok(Box::new(move |a, b| {
        let (a, b) = (&left[a], &right[b]);
        a.len().cmp(&b.len()).then_with(|| first_difference(a.iter().zip(b).map(|(a, b)| entries(*a, *b))))
    }))
}

fn entries_by_key(maps: &MapArray) -> Result<Vec<Vec<usize>>> {
    let keys = comparator(maps.keys(), maps.keys())?;
    Ok((0..maps.len()).map(|map| span(maps.value_offsets(), map).sorted_by(|a, b| keys(*a, *b)).collect()).collect())
}
