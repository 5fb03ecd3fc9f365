//! Making arrays, maps and structs.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, MapArray, StructArray, UInt64Array, new_empty_array};
use arrow::compute::{interleave, take};
use arrow::datatypes::{DataType, Field};
use hive_serde::types::{map_entries, struct_fields};
use hive_serde::{Column, Error, HiveType, Result};
use itertools::Itertools;

use super::compare::comparator;
use super::lists::{list_of, offsets_of, widened};
use crate::bind::{Call, Input};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("array", "GenericUDFArray", array)
        .doc("array(a, b, ...)", "An array of the values, in the type that holds them all.")
        .example("array(1, 2.5, NULL)", "[1,2.5,null]"),
    Function::scalar("map", "GenericUDFMap", map)
        .doc("map(key, value, ...)", "A map of the pairs. Of equal keys, the last one's value holds.")
        .example("map('ebb', 1, 'flood', 2)", r#"{"ebb":1,"flood":2}"#),
    Function::scalar("struct", "GenericUDFStruct", |call| {
        structure(&call, (1..).map(|place| format!("col{place}")).zip(call.args.iter().cloned()))
    })
    .doc("struct(a, b, ...)", "A struct of the values, with fields named col1, col2 and so on.")
    .example("struct(1, 'a')", r#"{"col1":1,"col2":"a"}"#),
    Function::scalar("named_struct", "GenericUDFNamedStruct", named_struct)
        .doc("named_struct(name, value, ...)", "A struct with the given names and values.")
        .example("named_struct('pier', 4, 'open', true)", r#"{"pier":4,"open":true}"#),
];

/// The type that holds the arguments at `indexes`. If they are all NULL, it is STRING.
fn common_type(call: &Call<'_>, mut indexes: impl Iterator<Item = usize>) -> Result<HiveType> {
    let common =
        indexes.try_fold(HiveType::Void, |so_far, index| widened(call, index, &so_far, &call.args[index].ty))?;
    Ok(if common == HiveType::Void { HiveType::String } else { common })
}

/// The values of the columns, row after row.
fn by_row<'a>(columns: impl Iterator<Item = &'a Input>, rows: usize, ty: &HiveType) -> Result<ArrayRef> {
    let columns = columns.collect_vec();
    let arrays: Vec<&dyn Array> = columns.iter().map(|column| column.array.as_ref()).collect();
    let cells = (0..rows).flat_map(|row| columns.iter().map(move |column| column.index(row)).enumerate());
    match arrays.is_empty() {
        true => Ok(new_empty_array(&ty.arrow())),
        false => Ok(interleave(&arrays, &cells.collect_vec())?),
    }
}

fn array(call: Call<'_>) -> Result<TypedExpr> {
    let width = call.args.len();
    let element = common_type(&call, 0..width)?;
    let inputs = (0..width).map(|index| call.converted(index, &element)).try_collect()?;
    call.kernel(inputs, HiveType::array(element.clone()), move |inputs| {
        list_of(offsets_of(vec![width; inputs.rows()])?, by_row(inputs.iter(), inputs.rows(), &element)?, None)
    })
}

fn expect_pairs(call: &Call<'_>) -> Result<()> {
    if call.args.len().is_multiple_of(2) { Ok(()) } else { Err(call.wrong_count()) }
}

fn map(call: Call<'_>) -> Result<TypedExpr> {
    expect_pairs(&call)?;
    let count = call.args.len();
    (0..count).step_by(2).try_for_each(|index| call.expect(index, HiveType::is_primitive, "of a primitive type"))?;
    let types = [common_type(&call, (0..count).step_by(2))?, common_type(&call, (1..count).step_by(2))?];
    let inputs = (0..count).map(|index| call.converted(index, &types[index % 2])).try_collect()?;
    let [key, value] = types;
    call.kernel(inputs, HiveType::map(key.clone(), value.clone()), move |inputs| {
        let keys = by_row(inputs.iter().step_by(2), inputs.rows(), &key)?;
        let values = by_row(inputs.iter().skip(1).step_by(2), inputs.rows(), &value)?;
        if keys.null_count() > 0 {
            return Err(Error::invalid("map: a key is NULL; give it a value with nvl(), or leave its row out"));
        }
        maps_of(&keys, &values, vec![count / 2; inputs.rows()], (&key, &value))
    })
}

/// Maps with so many of the entries each. A repeated key keeps its first place and its last value.
pub(crate) fn maps_of(
    keys: &dyn Array,
    values: &dyn Array,
    sizes: Vec<usize>,
    (key, value): (&HiveType, &HiveType),
) -> Result<ArrayRef> {
    let compare = comparator(keys, keys)?;
    let (mut kept, mut lengths, mut sorted, mut start) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for size in sizes {
        let before = kept.len();
        sorted.clear();
        sorted.extend(start..start + size);
        sorted.sort_by(|a, b| compare(*a, *b));
        let equal_keys = sorted.chunk_by(|a, b| compare(*a, *b).is_eq());
        kept.extend(equal_keys.map(|entries| (entries[0] as u64, entries[entries.len() - 1] as u64)));
        kept[before..].sort_unstable();
        lengths.push(kept.len() - before);
        start += sorted.len();
    }
    let keys = take(keys, &UInt64Array::from_iter_values(kept.iter().map(|entry| entry.0)), None)?;
    let values = take(values, &UInt64Array::from_iter_values(kept.iter().map(|entry| entry.1)), None)?;
    let field = map_entries(key, value);
    Ok(Arc::new(MapArray::try_new(
        Arc::clone(&field),
        offsets_of(lengths)?,
        entries_of(&field, keys, values)?,
        None,
        false,
    )?))
}

pub(super) fn entries_of(field: &Field, keys: ArrayRef, values: ArrayRef) -> Result<StructArray> {
    let DataType::Struct(pair) = field.data_type() else { unreachable!("entries are structs") };
    Ok(StructArray::try_new(pair.clone(), vec![keys, values], None)?)
}

fn named_struct(call: Call<'_>) -> Result<TypedExpr> {
    expect_pairs(&call)?;
    let field = |index: usize| {
        let name = call.constant(index, &HiveType::String)?;
        let name = name.as_str().ok_or_else(|| call.wrong_type(index, "the name of a field"))?;
        Ok((name.to_lowercase(), call.args[index + 1].clone()))
    };
    structure(&call, (0..call.args.len()).step_by(2).map(field).collect::<Result<Vec<_>>>()?)
}

fn structure(call: &Call<'_>, fields: impl IntoIterator<Item = (String, TypedExpr)>) -> Result<TypedExpr> {
    let (columns, inputs): (Vec<_>, Vec<_>) =
        fields.into_iter().map(|(name, value)| (Column::new(name, value.ty.clone()), value)).unzip();
    let fields = struct_fields(&columns);
    call.kernel(inputs, HiveType::Struct(columns.into()), move |inputs| {
        Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), inputs.arrays()?, None, inputs.rows())?))
    })
}
