//! Conversions of arrays, maps, structs and unions, and the constructors of their Arrow arrays.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, ListArray, MapArray, StructArray, new_null_array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{filter, nullif, take};
use arrow::datatypes::{DataType, Field, Int8Type};

use super::{Dialect, Rules, mismatch, position_of};
use crate::nested::{Keep, Shape};
use crate::{Column, Error, HiveType, Result};

pub(super) fn convert(array: &ArrayRef, from: &HiveType, to: &HiveType, rules: &Rules) -> Result<ArrayRef> {
    use HiveType as T;
    let nulls = array.nulls().cloned();
    match (from, to) {
        (T::Array(stored), T::Array(wanted)) => {
            let list = array.as_list::<i32>();
            list_array(list.offsets().clone(), super::convert(list.values(), stored, wanted, rules)?, nulls)
        }
        (T::Map(stored_key, stored_value), T::Map(key, value)) => {
            let map = array.as_map();
            let keys = super::convert(map.keys(), stored_key, key, rules)?;
            distinct_map(
                map.offsets(),
                nulls,
                [key, value],
                [keys, super::convert(map.values(), stored_value, value, rules)?],
            )
        }
        // In Parquet, a map is a list of pairs with another label.
        (T::Array(stored), T::Map(key, value))
            if rules.dialect == Dialect::Parquet && matches!(&**stored, T::Struct(pair) if pair.len() == 2) =>
        {
            let (list, types) = (array.as_list::<i32>(), field_types(stored));
            let pair = list.values().as_struct().columns();
            let keys = super::convert(&pair[0], types[0], key, rules)?;
            distinct_map(list.offsets(), nulls, [key, value], [keys, super::convert(&pair[1], types[1], value, rules)?])
        }
        (T::Struct(stored), T::Struct(wanted)) => {
            struct_array(to, convert_fields(array.as_struct(), stored, wanted, rules)?, nulls, array.len())
        }
        (T::Union(stored), T::Union(wanted)) => {
            let columns = convert_alternatives(array.as_struct(), stored, wanted, rules)?;
            let nulls = NullBuffer::union(nulls.as_ref(), columns[0].nulls());
            struct_array(to, columns, nulls, array.len())
        }
        _ => Err(mismatch(from, to)),
    }
}

/// Keys that differed, or were no keys, may now be equal. As in Hive, the last value stays.
fn distinct_map(
    offsets: &OffsetBuffer<i32>,
    nulls: Option<NullBuffer>,
    types: [&HiveType; 2],
    parts: [ArrayRef; 2],
) -> Result<ArrayRef> {
    let (start, end) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
    let mut shape = Shape::with_capacity(offsets.len());
    for (row, row_end) in offsets[1..].iter().enumerate() {
        shape.push(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)), *row_end as usize - start);
    }
    shape.map(types, parts.map(|part| part.slice(start, end - start)), Keep::Last)
}

fn convert_fields(array: &StructArray, stored: &[Column], wanted: &[Column], rules: &Rules) -> Result<Vec<ArrayRef>> {
    let source = |position: usize, field: &Column| match rules.dialect {
        Dialect::Serde => (position < stored.len()).then_some(position),
        Dialect::Orc | Dialect::Parquet => position_of(stored.iter().map(|field| field.name.as_str()), &field.name),
    };
    let fields = wanted.iter().enumerate().map(|(position, field)| match source(position, field) {
        Some(source) => super::convert(array.column(source), &stored[source].ty, &field.ty, rules),
        None => Ok(new_null_array(&field.ty.arrow(), array.len())),
    });
    fields.collect()
}

/// The tags, which are NULL where the alternative is gone, and then each alternative.
fn convert_alternatives(
    array: &StructArray,
    stored: &[HiveType],
    wanted: &[HiveType],
    rules: &Rules,
) -> Result<Vec<ArrayRef>> {
    let tags = array.column(0).as_primitive::<Int8Type>();
    let tags = nullif(tags, &BooleanArray::from_unary(tags, |tag| tag as usize >= wanted.len()))?;
    let alternatives = wanted.iter().enumerate().map(|(tag, ty)| match stored.get(tag) {
        Some(stored) => super::convert(array.column(tag + 1), stored, ty, rules),
        None => Ok(new_null_array(&ty.arrow(), array.len())),
    });
    std::iter::once(Ok(tags)).chain(alternatives).collect()
}

pub(crate) fn list_array(offsets: OffsetBuffer<i32>, items: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let item = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(item, offsets, items, nulls)?))
}

/// Drops the entries whose key is NULL, which no look-up finds and Arrow does not allow.
pub(crate) fn map_array(
    mut offsets: OffsetBuffer<i32>,
    mut keys: ArrayRef,
    mut values: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    if let Some(has_key) = keys.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
        let kept =
            |start: i32, end: i32| has_key.inner().slice(start as usize, (end - start) as usize).count_set_bits();
        let first = kept(0, offsets[0]);
        offsets = OffsetBuffer::from_lengths(offsets.windows(2).map(|bounds| kept(bounds[0], bounds[1])));
        let mask = BooleanArray::new(has_key.into_inner(), None);
        let count = offsets[offsets.len() - 1] as usize;
        keys = filter(&keys, &mask)?.slice(first, count);
        values = filter(&values, &mask)?.slice(first, count);
    }
    let key = Field::new("key", keys.data_type().clone(), false);
    let value = Field::new("value", values.data_type().clone(), true);
    let entries = StructArray::try_new(vec![key, value].into(), vec![keys, values], None)?;
    let field = Arc::new(Field::new("entries", entries.data_type().clone(), false));
    Ok(Arc::new(MapArray::try_new(field, offsets, entries, nulls, false)?))
}

/// Builds a STRUCT or a UNIONTYPE.
pub(crate) fn struct_array(
    ty: &HiveType,
    columns: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
    rows: usize,
) -> Result<ArrayRef> {
    let DataType::Struct(fields) = ty.arrow() else { return Err(Error::invalid(format!("{ty} has no fields"))) };
    Ok(Arc::new(StructArray::try_new_with_length(fields, columns, nulls, rows)?))
}

/// The items that the rows of a list or map hold, without those that a slice or a NULL row hides.
pub(crate) fn reached(
    offsets: &OffsetBuffer<i32>,
    nulls: Option<&NullBuffer>,
    items: &dyn Array,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let rows =
        offsets.windows(2).enumerate().map(|(row, bounds)| match nulls.is_some_and(|nulls| nulls.is_null(row)) {
            true => 0..0,
            false => bounds[0]..bounds[1],
        });
    let packed = OffsetBuffer::<i32>::from_lengths(rows.clone().map(|row| row.len()));
    let count = packed[packed.len() - 1];
    let items = match count == offsets[offsets.len() - 1] - offsets[0] {
        true => items.slice(offsets[0] as usize, count as usize),
        false => take(items, &Int32Array::from_iter_values(rows.flatten()), None)?,
    };
    Ok((packed, items))
}

/// Replaces each primitive part of an array, at any depth. The parts may change their Arrow types.
pub(crate) fn map_leaves<'a>(
    array: &ArrayRef,
    ty: &'a HiveType,
    change: &mut dyn FnMut(&ArrayRef, &'a HiveType) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    match ty {
        HiveType::Array(element) => {
            let list = array.as_list::<i32>();
            let (offsets, items) = reached(list.offsets(), list.nulls(), list.values())?;
            list_array(offsets, map_leaves(&items, element, change)?, nulls)
        }
        HiveType::Map(key, value) => {
            let map = array.as_map();
            let (offsets, entries) = reached(map.offsets(), map.nulls(), map.entries())?;
            let pair = entries.as_struct().columns();
            map_array(offsets, map_leaves(&pair[0], key, change)?, map_leaves(&pair[1], value, change)?, nulls)
        }
        HiveType::Struct(_) | HiveType::Union(_) => {
            let stored = array.as_struct();
            let columns =
                stored.columns().iter().zip(field_types(ty)).map(|(column, ty)| map_leaves(column, ty, change));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let fields = stored.fields().iter().zip(&columns);
            let fields =
                fields.map(|(field, column)| Field::new(field.name(), column.data_type().clone(), true)).collect();
            Ok(Arc::new(StructArray::try_new_with_length(fields, columns, nulls, array.len())?))
        }
        _ => change(array, ty),
    }
}

/// The primitive parts of an array, at any depth.
pub(crate) fn leaves<'a>(array: &ArrayRef, ty: &'a HiveType) -> Result<Vec<(ArrayRef, &'a HiveType)>> {
    let mut leaves = Vec::new();
    map_leaves(array, ty, &mut |leaf, ty| {
        leaves.push((leaf.clone(), ty));
        Ok(leaf.clone())
    })?;
    Ok(leaves)
}

/// The types of the Arrow fields of a struct or a union.
pub(crate) fn field_types(ty: &HiveType) -> Vec<&HiveType> {
    match ty {
        HiveType::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
        HiveType::Union(alternatives) => std::iter::once(&HiveType::TinyInt).chain(alternatives.iter()).collect(),
        _ => Vec::new(),
    }
}
