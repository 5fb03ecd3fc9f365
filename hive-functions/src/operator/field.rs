//! `value.name`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray};
use arrow::compute::{is_null, nullif};
use hive_serde::types::list_item;
use hive_serde::{Error, HiveType, Result};
use itertools::Itertools;

use crate::bind::Call;
use crate::{CallContext, Function, TypedExpr};

pub(crate) static FIELD: Function = Function::syntax("field", |call| {
    let [value, name] = call.exactly()?;
    field(value.clone(), name.as_str().unwrap_or_default(), call.context)
});

/// A field of a struct, or the array of that field from an array of structs.
pub fn field(value: TypedExpr, name: &str, context: &Arc<CallContext>) -> Result<TypedExpr> {
    let (element, in_array) = match &value.ty {
        HiveType::Array(element) => (element.as_ref(), true),
        ty => (ty, false),
    };
    let HiveType::Struct(fields) = element else {
        return Err(Error::invalid(format!(
            "only structs and arrays of structs have fields, and this is {}",
            value.ty
        )));
    };
    let Some((index, field)) = fields.iter().find_position(|field| field.name.eq_ignore_ascii_case(name)) else {
        let names = fields.iter().map(|field| &field.name).join(", ");
        return Err(Error::invalid(format!("the struct has no field {name}: its fields are {names}")));
    };
    let (ty, item) = (field.ty.clone(), list_item(&field.ty));
    let args = [TypedExpr::new(datafusion::logical_expr::ident("value"), value.ty.clone()), TypedExpr::string(name)];
    let call = Call::new(&FIELD, &args, context).with_args(&[]).step(format_args!("{index}_{}", field.name));
    if !in_array {
        return call.kernel(vec![value], ty, move |inputs| column(&inputs.array(0)?, index));
    }
    call.kernel(vec![value], HiveType::array(ty), move |inputs| {
        let (_, offsets, structs, nulls) = inputs.array(0)?.as_list::<i32>().clone().into_parts();
        Ok(Arc::new(ListArray::try_new(Arc::clone(&item), offsets, column(&structs, index)?, nulls)?))
    })
}

/// Arrow lets the fields of a NULL struct hold anything.
fn column(structs: &ArrayRef, index: usize) -> Result<ArrayRef> {
    let column = structs.as_struct().column(index);
    match structs.null_count() == 0 || column.data_type().is_null() {
        true => Ok(Arc::clone(column)),
        false => Ok(nullif(column, &is_null(structs)?)?),
    }
}
