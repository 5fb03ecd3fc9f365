//! Values as keys that sort and compare as Hive's values do, for DataFusion's own aggregates to work on.

use std::sync::Arc;

use arrow::array::{Array, AsArray, BinaryArray, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::compute::SortOptions;
use arrow::row::{RowConverter, SortField};
use hive_serde::{HiveType, Result};

use crate::TypedExpr;
use crate::bind::{BIGINT, Call, DOUBLE};
use crate::cast::convert;

/// One BINARY for several values, which sorts as they do. With `skip_nulls`, it is NULL if any of them is.
pub(crate) fn encoded(call: &Call, values: &[TypedExpr], skip_nulls: bool) -> Result<TypedExpr> {
    encoded_in_order(call, values, skip_nulls, true)
}

fn converter<'a>(types: impl IntoIterator<Item = &'a HiveType>, nulls_first: bool) -> Result<RowConverter> {
    let options = SortOptions { descending: false, nulls_first };
    Ok(RowConverter::new(types.into_iter().map(|ty| SortField::new_with_options(ty.arrow(), options)).collect())?)
}

fn encoded_in_order(call: &Call, values: &[TypedExpr], skip_nulls: bool, nulls_first: bool) -> Result<TypedExpr> {
    let converter = converter(values.iter().map(|value| &value.ty), nulls_first)?;
    let call = call.with_args(values).step(if skip_nulls { "key" } else { "key_with_nulls" });
    call.kernel(values.to_vec(), HiveType::Binary, move |inputs| {
        let arrays = inputs.arrays()?;
        let nulls = arrays.iter().filter(|_| skip_nulls).map(|array| array.logical_nulls());
        let nulls = nulls.fold(None, |all, nulls| NullBuffer::union(all.as_ref(), nulls.as_ref()));
        let (offsets, bytes, _) = converter.convert_columns(&arrays)?.try_into_binary()?.into_parts();
        Ok(Arc::new(BinaryArray::try_new(offsets, bytes, nulls)?))
    })
}

/// Picks one of the values by letting `pick` choose among their keys. DataFusion's `min` and `max` mishandle NaN,
/// infinities and NULLs inside structs.
pub(super) fn by_key(
    call: &Call,
    value: &TypedExpr,
    nulls_first: bool,
    pick: impl Fn(TypedExpr) -> TypedExpr,
) -> Result<TypedExpr> {
    let ty = &value.ty;
    match ty {
        HiveType::Float | HiveType::Double => {
            let key = pick(call.step("key").map(DOUBLE, |x| flip_negative(x.to_bits() as i64))?);
            let picked =
                call.with_args(&[key]).step("value").map(BIGINT, |key| f64::from_bits(flip_negative(key) as u64));
            convert(picked?, ty, call.context)
        }
        _ if ty.is_primitive() && *ty != HiveType::Void => Ok(pick(value.clone())),
        _ => decoded(
            call,
            pick(encoded_in_order(call, std::slice::from_ref(value), true, nulls_first)?),
            ty,
            nulls_first,
        ),
    }
}

/// Makes the bits of doubles sort as the doubles do. It is its own inverse.
fn flip_negative(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn decoded(call: &Call, key: TypedExpr, ty: &HiveType, nulls_first: bool) -> Result<TypedExpr> {
    let converter = converter([ty], nulls_first)?;
    let null = converter.convert_columns(&[new_null_array(&ty.arrow(), 1)])?;
    call.step("value").kernel(vec![key], ty.clone(), move |inputs| {
        let (keys, parser) = (inputs.array(0)?, converter.parser());
        let rows = keys.as_binary::<i32>().iter().map(|key| key.map_or(null.row(0), |key| parser.parse(key)));
        Ok(converter.convert_rows(rows)?.remove(0))
    })
}
