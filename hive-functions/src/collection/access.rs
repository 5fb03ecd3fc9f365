//! Looking into arrays and maps.

use std::sync::Arc;

use arrow::array::{AsArray, BooleanArray, Int32Array};
use arrow::datatypes::Int64Type;
use hive_serde::{Error, HiveType, Result};

use super::compare::comparator;
use super::lists::{Lists, array_and_value, element_type, pick_many, pick_one, present};
use crate::bind::{Call, Input};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("size", "GenericUDFSize", size)
        .doc("size(collection)", "The number of elements of an array or map, or -1 for NULL.")
        .example("size(array('a', 'b'))", "2"),
    Function::scalar("index", "GenericUDFIndex", |call| match &call.exactly::<2>()?[0].ty {
        HiveType::Array(element) => element_at(&call, element),
        HiveType::Map(key, value) => value_of_key(&call, key, value),
        _ => Err(call.wrong_type(0, "an array or map")),
    })
    .doc(
        "array[n] or map[key]",
        "The element at a place, counting from 0, or the value of a key. NULL if there is none.",
    )
    .example("array('a', 'b')[1]", "b"),
    Function::scalar("map_keys", "GenericUDFMapKeys", |call| map_column(call, 0))
        .doc("map_keys(map)", "The keys of a map, as an array.")
        .example("map_keys(map('ebb', 1, 'flood', 2))", r#"["ebb","flood"]"#),
    Function::scalar("map_values", "GenericUDFMapValues", |call| map_column(call, 1))
        .doc("map_values(map)", "The values of a map, as an array.")
        .example("map_values(map('ebb', 1, 'flood', 2))", "[1,2]"),
    Function::scalar("array_contains", "GenericUDFArrayContains", contains)
        .doc("array_contains(array, value)", "Whether the array holds the value. It is false where either is NULL.")
        .example("array_contains(array(1, 2), 2)", "true"),
    Function::scalar("array_slice", "GenericUDFArraySlice", slice)
        .doc(
            "array_slice(array, start, length)",
            "So many elements from a place, counting from 0; none if there are fewer.",
        )
        .example("array_slice(array('a', 'b', 'c'), 1, 2)", r#"["b","c"]"#),
];

fn size(call: Call<'_>) -> Result<TypedExpr> {
    match call.exactly::<1>()?[0].ty {
        HiveType::Void => Ok(TypedExpr::int(-1)),
        HiveType::Array(_) | HiveType::Map(..) => call.kernel(call.args.to_vec(), HiveType::Int, |inputs| {
            let lists = Lists::of(inputs.get(0));
            let sizes = (0..inputs.rows()).map(|row| lists.range(row).map_or(-1, |range| range.len() as i32));
            Ok(Arc::new(Int32Array::from_iter_values(sizes)))
        }),
        _ => Err(call.wrong_type(0, "an array or map")),
    }
}

fn integer(call: &Call<'_>, index: usize) -> Result<TypedExpr> {
    call.expect(index, HiveType::is_integer, "an integer")?;
    call.converted(index, &HiveType::BigInt)
}

/// Reads what [`integer`] bound.
fn integers(input: &Input) -> impl Fn(usize) -> Option<i64> {
    let numbers = input.array.as_primitive::<Int64Type>();
    move |row| present(input, row).map(|index| numbers.value(index))
}

fn element_at(call: &Call<'_>, element: &HiveType) -> Result<TypedExpr> {
    call.kernel(vec![call.args[0].clone(), integer(call, 1)?], element.clone(), |inputs| {
        let (lists, places) = (Lists::of(inputs.get(0)), integers(inputs.get(1)));
        pick_one(lists.values, inputs.rows(), |row| lists.range(row)?.nth(places(row)?.try_into().ok()?))
    })
}

fn value_of_key(call: &Call<'_>, key: &HiveType, value: &HiveType) -> Result<TypedExpr> {
    let mut key = key;
    if key.is_integer() {
        call.expect(1, HiveType::is_integer, "an integer, as the map's keys are")?;
        // Narrowing the index could turn it into another key.
        key = key.max(&call.args[1].ty);
    }
    let inputs = vec![call.converted(0, &HiveType::map(key.clone(), value.clone()))?, call.converted(1, key)?];
    call.kernel(inputs, value.clone(), |inputs| {
        let (maps, wanted) = (Lists::of(inputs.get(0)), inputs.get(1));
        let compare = comparator(inputs.get(0).array.as_map().keys(), &wanted.array)?;
        pick_one(maps.values, inputs.rows(), |row| {
            let wanted = present(wanted, row)?;
            maps.range(row)?.find(|entry| compare(*entry, wanted).is_eq())
        })
    })
}

/// The keys (0) or the values (1). A NULL map has none.
fn map_column(call: Call<'_>, column: usize) -> Result<TypedExpr> {
    let HiveType::Map(key, value) = &call.exactly::<1>()?[0].ty else { return Err(call.wrong_type(0, "a map")) };
    call.kernel(call.args.to_vec(), HiveType::Array(Arc::clone([key, value][column])), move |inputs| {
        let (maps, entries) = (Lists::of(inputs.get(0)), inputs.get(0).array.as_map().entries());
        pick_many(entries.column(column), inputs.rows(), |row| Some(maps.range(row).unwrap_or_default()))
    })
}

fn contains(call: Call<'_>) -> Result<TypedExpr> {
    call.kernel(array_and_value(&call)?, HiveType::Boolean, |inputs| {
        let (lists, wanted) = (Lists::of(inputs.get(0)), inputs.get(1));
        let compare = comparator(lists.values, &wanted.array)?;
        let holds = |row| {
            let both = lists.range(row).zip(present(wanted, row));
            both.is_some_and(|(mut range, wanted)| range.any(|element| compare(element, wanted).is_eq()))
        };
        Ok(Arc::new(BooleanArray::from((0..inputs.rows()).map(holds).collect::<Vec<_>>())))
    })
}

fn slice(call: Call<'_>) -> Result<TypedExpr> {
    let [array, ..] = call.exactly::<3>()?;
    element_type(&call, 0)?;
    call.kernel(vec![array.clone(), integer(&call, 1)?, integer(&call, 2)?], array.ty.clone(), |inputs| {
        let (lists, starts, lengths) = (Lists::of(inputs.get(0)), integers(inputs.get(1)), integers(inputs.get(2)));
        let has_elements = |row: &usize| lists.range(*row).is_some_and(|range| !range.is_empty());
        if (0..inputs.rows())
            .filter(has_elements)
            .flat_map(|row| [starts(row), lengths(row)])
            .flatten()
            .any(i64::is_negative)
        {
            return Err(Error::invalid("array_slice: the start and the length must not be negative"));
        }
        pick_many(lists.values, inputs.rows(), |row| {
            let (range, start, length) = (lists.range(row)?, starts(row)? as usize, lengths(row)? as usize);
            let length = if start.saturating_add(length) <= range.len() { length } else { 0 };
            Some(range.skip(start).take(length))
        })
    })
}
