//! The tight loop of arithmetic, which computes every slot and minds NULLs afterwards.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, BooleanBufferBuilder, PrimitiveArray, new_null_array,
};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;

use super::Inputs;

/// Combines two inputs of one native type. `combine` also sees whatever lies under a NULL, and must not panic on it.
pub(crate) fn zip_numbers<T: ArrowPrimitiveType>(
    inputs: &Inputs,
    data_type: &DataType,
    combine: impl Fn(T::Native, T::Native) -> Option<T::Native>,
) -> ArrayRef {
    if inputs.iter().any(|input| input.is_constant && input.array.is_null(0)) {
        return new_null_array(data_type, inputs.rows());
    }
    let [left, right] = [0, 1].map(|side| inputs.get(side).array.as_primitive::<T>().values());
    let mut failed = Vec::new();
    let mut slot = |row, left, right| {
        combine(left, right).unwrap_or_else(|| {
            failed.push(row);
            T::default_value()
        })
    };
    let values: Vec<_> = match (inputs.get(0).is_constant, inputs.get(1).is_constant) {
        (true, false) => right.iter().enumerate().map(|(row, &right)| slot(row, left[0], right)).collect(),
        (false, true) => left.iter().enumerate().map(|(row, &left)| slot(row, left, right[0])).collect(),
        _ => left.iter().zip(right).enumerate().map(|(row, (&left, &right))| slot(row, left, right)).collect(),
    };
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls(inputs, &failed)).with_data_type(data_type.clone()))
}

fn nulls(inputs: &Inputs, failed: &[usize]) -> Option<NullBuffer> {
    let of_input = |side| inputs.get(side).array.nulls().filter(|_| !inputs.get(side).is_constant);
    let nulls = NullBuffer::union(of_input(0), of_input(1));
    if failed.is_empty() {
        return nulls;
    }
    let mut valid = BooleanBufferBuilder::new(inputs.rows());
    valid.append_n(inputs.rows(), true);
    failed.iter().for_each(|&row| valid.set_bit(row, false));
    NullBuffer::union(nulls.as_ref(), Some(&valid.finish().into()))
}
