//! The elements of an array as one string.

use std::sync::Arc;

use arrow::array::StringViewBuilder;
use hive_serde::{HiveType, Result};

use super::java_text::java_text;
use super::lists::{Lists, element_type};
use crate::bind::{Call, Nullable, Param, TEXT};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[Function::scalar("array_join", "GenericUDFArrayJoin", |call| {
    call.arity(2..=3)?;
    element_type(&call, 0)?;
    let for_null =
        call.args.get(2).map_or(Ok(TypedExpr::null_of(HiveType::String)), |_| call.converted(2, &HiveType::String))?;
    join(&call, &[call.args[0].clone(), call.converted(1, &HiveType::String)?, for_null], None)
})
.doc(
    "array_join(array, separator[, for_null])",
    "The elements with the separator between. NULLs are skipped unless a text is given for them.",
)
.example("array_join(array(1, NULL, 3), '-', '?')", "1-?-3")];

/// `concat_ws` writes a NULL element as `null`, and counts an empty array as one empty string.
pub(crate) fn for_concat_ws(call: &Call<'_>, array: &TypedExpr, separator: &TypedExpr) -> Result<TypedExpr> {
    join(&call.step("elements"), &[array.clone(), separator.clone(), TypedExpr::string("null")], Some(""))
}

/// The arguments are the array, the separator and the text for NULL.
fn join(call: &Call<'_>, args: &[TypedExpr; 3], for_empty: Option<&'static str>) -> Result<TypedExpr> {
    let (call, zone) = (call.with_args(args), call.context.time_zone);
    let element = element_type(&call, 0)?.clone();
    call.kernel(args.to_vec(), HiveType::String, move |inputs| {
        let mut rest = inputs.iter();
        let lists = Lists::of(rest.next().expect("the array is an input"));
        let params = (TEXT, Nullable(TEXT));
        let (write_element, mut texts) = (java_text(lists.values, &element, zone)?, params.reader(&mut rest));
        let nulls = lists.values.logical_nulls();
        let (mut builder, mut joined) = (StringViewBuilder::with_capacity(inputs.rows()), Vec::new());
        for row in 0..inputs.rows() {
            match (lists.range(row), params.read(&mut texts, row)?) {
                (Some(range), Some(_)) if range.is_empty() => builder.append_option(for_empty),
                (Some(range), Some((separator, for_null))) => {
                    joined.clear();
                    for position in range {
                        match (nulls.as_ref().is_some_and(|nulls| nulls.is_null(position)), for_null) {
                            (true, None) => continue,
                            (true, Some(text)) => joined.extend(text.as_bytes()),
                            (false, _) => write_element(position, &mut joined),
                        }
                        joined.extend(separator.as_bytes());
                    }
                    joined.truncate(joined.len().saturating_sub(separator.len()));
                    builder.try_append_value(String::from_utf8_lossy(&joined))?;
                }
                _ => builder.append_null(),
            }
        }
        Ok(Arc::new(builder.finish()))
    })
}
