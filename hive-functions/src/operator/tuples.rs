//! `(a, b) IN ((1, 2), ...)`.
//!
//! Hive spells a short list out as comparisons of fields, so a NULL makes the answer unknown. In a longer one it looks
//! for the whole tuple, in which NULL is a value like any other.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::BooleanArray;
use arrow::row::{RowConverter, SortField};
use datafusion::common::ScalarValue;
use hive_serde::{Error, HiveType, Result};
use itertools::Itertools;

use super::comparison::adapted;
use crate::bind::Call;
use crate::{CallContext, Function, TypedExpr, call};

const MOST_SPELLED_OUT: usize = 15;

/// The arguments are the number of fields, the fields, and the constants.
pub(crate) static IN_TUPLES: Function = Function::syntax("in_tuples", |call| {
    let parts = call.arg(0)?.as_integer().and_then(|count| call.args[1..].split_at_checked(count as usize));
    let (fields, values) = parts.ok_or_else(|| call.wrong_count())?;
    in_set(fields, values, call.context)
});

/// Every tuple has as many values as there are fields.
pub fn in_tuples(fields: &[TypedExpr], tuples: Vec<Vec<TypedExpr>>, context: &Arc<CallContext>) -> Result<TypedExpr> {
    let is_long = tuples.len() > MOST_SPELLED_OUT;
    let equal = |(field, value): (&TypedExpr, &TypedExpr)| {
        call(if is_long { "<=>" } else { "=" }, &[field.clone(), value.clone()], context)
    };
    let (mut hashed, mut matches) = (Vec::new(), Vec::new());
    for tuple in tuples {
        let pairs = || fields.iter().zip(&tuple);
        let values: Vec<_> = pairs().map(|(field, value)| adapted(value.clone(), field, context)).try_collect()?;
        if is_long && fields.iter().zip(&values).all(is_equal_by_bytes) {
            hashed.extend(values);
        } else {
            matches.push(call("and", &pairs().map(equal).collect::<Result<Vec<_>>>()?, context)?);
        }
    }
    if !hashed.is_empty() {
        matches.push(in_set(fields, &hashed, context)?);
    }
    call("or", &matches, context)
}

fn is_equal_by_bytes((field, value): (&TypedExpr, &TypedExpr)) -> bool {
    let is_exact = field.ty.is_primitive() && !matches!(field.ty, HiveType::Float | HiveType::Double);
    is_exact && field.ty == value.ty && value.as_constant().is_some()
}

/// `values` are the constants of all tuples, end to end.
fn in_set(fields: &[TypedExpr], values: &[TypedExpr], context: &Arc<CallContext>) -> Result<TypedExpr> {
    let column = |position| {
        let constants = values.iter().skip(position).step_by(fields.len()).filter_map(TypedExpr::as_constant);
        ScalarValue::iter_to_array(constants.cloned()).map_err(|error| Error::invalid(error.to_string()))
    };
    let columns: Vec<_> = (0..fields.len()).map(column).try_collect()?;
    let converter = RowConverter::new(fields.iter().map(|field| SortField::new(field.ty.arrow())).collect())?;
    let set: HashSet<Box<[u8]>, foldhash::fast::RandomState> =
        converter.convert_columns(&columns)?.iter().map(|tuple| tuple.data().into()).collect();
    let args = [&[TypedExpr::int(fields.len() as i32)], fields, values].concat();
    Call::new(&IN_TUPLES, &args, context).with_args(values).kernel(fields.to_vec(), HiveType::Boolean, move |inputs| {
        let rows = converter.convert_columns(&inputs.arrays()?)?;
        Ok(Arc::new(BooleanArray::from_iter(rows.iter().map(|row| Some(set.contains(row.data()))))))
    })
}
