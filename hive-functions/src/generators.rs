//! Table functions that make rows from collections and lists of values. Each gives an array of the rows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, ListArray, StructArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{interleave, take};
use arrow::datatypes::Int64Type;
use hive_serde::types::{list_item, struct_fields};
use hive_serde::{Column, Error, HiveType, Result};
use itertools::Itertools;

use crate::bind::{Call, Inputs};
use crate::common_type::{for_union, of_all};
use crate::{Function, TypedExpr};

/// The most rows that `stack` and `replicate_rows` make from one batch of rows.
const MOST_ROWS: usize = 100_000_000;

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::table("explode", "GenericUDTFExplode", explode)
        .doc("explode(array | map)", "A row for each element (col), or for each entry (key, value).")
        .example("explode(array('a', 'b'))", "a\nb"),
    Function::table("posexplode", "GenericUDTFPosExplode", posexplode)
        .doc("posexplode(array)", "A row for each element, with its position from 0 (pos, val).")
        .example("posexplode(array('a', 'b'))", "0\ta\n1\tb"),
    Function::table("inline", "GenericUDTFInline", inline)
        .doc("inline(array_of_structs)", "A row for each struct, with a column for each field.")
        .example("inline(array(struct(1, 'a'), struct(2, 'b')))", "1\ta\n2\tb"),
    Function::table("stack", "GenericUDTFStack", stack)
        .doc("stack(n, value, ...)", "Lays the values out in n rows (col0, col1, ...), and fills up with NULLs.")
        .example("stack(2, 1, 'a', 2)", "1\ta\n2\tNULL"),
    Function::table("replicate_rows", "GenericUDTFReplicateRows", replicate_rows)
        .doc("replicate_rows(n, value, ...)", "Repeats its arguments in n rows (col0, col1, ...).")
        .example("replicate_rows(2L, 'a')", "2\ta\n2\ta"),
];

/// Where each input row's output begins, which inputs are NULL, and the output's columns.
type Rows = (OffsetBuffer<i32>, Option<NullBuffer>, Vec<ArrayRef>);

pub(crate) fn generate(
    call: &Call,
    inputs: Vec<TypedExpr>,
    columns: Vec<Column>,
    rows: impl Fn(&Inputs) -> Result<Rows> + Send + Sync + 'static,
) -> Result<TypedExpr> {
    let (fields, row) = (struct_fields(&columns), HiveType::Struct(columns.into()));
    let item = list_item(&row);
    call.kernel(inputs, HiveType::array(row), move |inputs| {
        let (offsets, nulls, columns) = rows(inputs)?;
        let rows = StructArray::try_new(fields.clone(), columns, None)?;
        Ok(Arc::new(ListArray::try_new(Arc::clone(&item), offsets, Arc::new(rows), nulls)?))
    })
}

fn explode(call: Call) -> Result<TypedExpr> {
    let [collection] = call.exactly()?;
    let column = |name, ty: &HiveType| Column::new(name, ty.clone());
    match &collection.ty {
        HiveType::Array(element) => generate(&call, call.args.to_vec(), vec![column("col", element)], |inputs| {
            let (_, offsets, elements, nulls) = inputs.array(0)?.as_list::<i32>().clone().into_parts();
            Ok((offsets, nulls, vec![elements]))
        }),
        HiveType::Map(key, value) => {
            generate(&call, call.args.to_vec(), vec![column("key", key), column("value", value)], |inputs| {
                let (_, offsets, entries, nulls, _) = inputs.array(0)?.as_map().clone().into_parts();
                Ok((offsets, nulls, entries.columns().to_vec()))
            })
        }
        _ => Err(call.wrong_type(0, "an array or a map")),
    }
}

fn posexplode(call: Call) -> Result<TypedExpr> {
    let [TypedExpr { ty: HiveType::Array(element), .. }] = call.exactly()? else {
        return Err(call.wrong_type(0, "an array"));
    };
    let columns = vec![Column::new("pos", HiveType::Int), Column::new("val", HiveType::clone(element))];
    generate(&call, call.args.to_vec(), columns, |inputs| {
        let (_, offsets, elements, nulls) = inputs.array(0)?.as_list::<i32>().clone().into_parts();
        let positions = Int32Array::from_iter_values(offsets.lengths().flat_map(|length| 0..length as i32));
        let elements = elements.slice(offsets[0] as usize, positions.len());
        Ok((OffsetBuffer::from_lengths(offsets.lengths()), nulls, vec![Arc::new(positions), elements]))
    })
}

fn inline(call: Call) -> Result<TypedExpr> {
    match call.exactly()? {
        [rows @ TypedExpr { ty: HiveType::Array(row), .. }] if matches!(**row, HiveType::Struct(_)) => Ok(rows.clone()),
        _ => Err(call.wrong_type(0, "an array of structs")),
    }
}

fn numbered(types: impl Iterator<Item = HiveType>) -> Vec<Column> {
    types.enumerate().map(|(index, ty)| Column::new(format!("col{index}"), ty)).collect()
}

fn offsets_of(counts: impl Iterator<Item = usize> + Clone) -> Result<OffsetBuffer<i32>> {
    match counts.clone().fold(0, usize::saturating_add) {
        ..=MOST_ROWS => Ok(OffsetBuffer::from_lengths(counts)),
        _ => Err(Error::invalid(format!("a table function cannot make more than {MOST_ROWS} rows at once"))),
    }
}

fn stack(call: Call) -> Result<TypedExpr> {
    call.arity(2..)?;
    call.expect(0, HiveType::is_integer, "an integer")?;
    let height = call.constant(0, &HiveType::Int)?.as_integer().filter(|height| *height >= 1);
    let height = height.ok_or_else(|| call.error("there must be at least one row"))? as usize;
    let (values, width) = (&call.args[1..], (call.args.len() - 1).div_ceil(height));
    let column_type = |column: usize| {
        of_all(values.iter().skip(column).step_by(width), for_union)
            .map_err(|row| call.wrong_type(1 + row * width + column, "of the type of the values above it"))
    };
    let types: Vec<_> = (0..width).map(column_type).try_collect()?;
    let mut inputs: Vec<_> =
        (0..values.len()).map(|index| call.converted(index + 1, &types[index % width])).try_collect()?;
    // The input ends in a whole row of NULLs, which stands for any further ones.
    let padding = values.len()..values.len().next_multiple_of(width) + width;
    inputs.extend(padding.map(|index| TypedExpr::null_of(types[index % width].clone())));
    let call = call.with_args(&[]).step(height);
    generate(&call, inputs, numbered(types.into_iter()), move |inputs| {
        let offsets = offsets_of(std::iter::repeat_n(height, inputs.rows()))?;
        let column = |column| {
            let cells = inputs.iter().skip(column).step_by(width).collect_vec();
            let places = (0..inputs.rows()).cartesian_product((0..height).map(|cell| cell.min(cells.len() - 1)));
            let places = places.map(|(row, cell)| (cell, cells[cell].index(row))).collect_vec();
            interleave(&cells.iter().map(|cell| cell.array.as_ref()).collect_vec(), &places)
        };
        Ok((offsets, None, (0..width).map(column).try_collect()?))
    })
}

fn replicate_rows(call: Call) -> Result<TypedExpr> {
    call.arity(2..)?;
    call.expect(0, HiveType::is_integer, "an integer")?;
    let mut inputs = call.args.to_vec();
    inputs[0] = call.converted(0, &HiveType::BigInt)?;
    let columns = numbered(inputs.iter().map(|input| input.ty.clone()));
    generate(&call, inputs, columns, |inputs| {
        let arrays = inputs.arrays()?;
        let counts =
            arrays[0].as_primitive::<Int64Type>().iter().map(|count| count.unwrap_or(0).max(0) as usize).collect_vec();
        let offsets = offsets_of(counts.iter().copied())?;
        let rows = (0..).zip(counts).flat_map(|(row, count)| std::iter::repeat_n(row, count));
        let rows = UInt32Array::from_iter_values(rows);
        Ok((offsets, None, arrays.iter().map(|array| take(array, &rows, None)).try_collect()?))
    })
}
