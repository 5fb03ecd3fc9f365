//! Functions of any number of strings.

use arrow::compute::kernels::concat_elements::concat_elements_dyn;
use hive_serde::types::{MAX_CHAR_LENGTH, MAX_VARCHAR_LENGTH};
use hive_serde::{HiveType, Result};
use itertools::Itertools;

use super::Texts;
use crate::bind::{Call, INT, TEXT};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("concat", "GenericUDFConcat", concat)
        .doc("concat(a, b, ...)", "The values one after another, or NULL if one of them is NULL.")
        .example("concat('gate ', 4, '/', 1.5)", "gate 4/1.5"),
    Function::scalar("concat_ws", "GenericUDFConcatWS", concat_ws)
        .doc(
            "concat_ws(separator, a, b, ...)",
            "Strings, and the elements of arrays of strings, with the separator between. NULL arguments are skipped.",
        )
        .example("concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c"),
    Function::scalar("elt", "GenericUDFElt", elt)
        .doc("elt(n, a, b, ...)", "The n-th of the other arguments as a string, counting from 1.")
        .example("elt(2, 'ebb', 'flood')", "flood"),
    Function::scalar("field", "GenericUDFField", field)
        .doc("field(value, a, b, ...)", "The place of the first of a, b, ... with the same type and value, or 0.")
        .example("field('flood', 'ebb', 'flood')", "2"),
];

fn concat(call: Call<'_>) -> Result<TypedExpr> {
    if call.args.is_empty() || call.args.iter().any(|arg| arg.ty != HiveType::Binary) {
        return call
            .returning(concat_type(call.args))
            .map_text(Texts, |mut texts, out| texts.try_for_each(|text| text.map(|text| out.push_str(text))));
    }
    call.kernel(call.args.to_vec(), HiveType::Binary, |inputs| {
        let mut joined = inputs.array(0)?;
        for index in 1..inputs.iter().len() {
            joined = concat_elements_dyn(joined.as_ref(), inputs.array(index)?.as_ref())?;
        }
        Ok(joined)
    })
}

/// Lengths add up while every argument has one, and the sum fits the type so far.
fn concat_type(args: &[TypedExpr]) -> HiveType {
    let joined = args.iter().map(|arg| arg.ty.clone()).reduce(|left, right| match (left, right) {
        (HiveType::Char(a), HiveType::Char(b)) if a + b <= MAX_CHAR_LENGTH => HiveType::Char(a + b),
        (HiveType::Varchar(a), HiveType::Char(b) | HiveType::Varchar(b))
        | (HiveType::Char(a), HiveType::Varchar(b))
            if a + b <= MAX_VARCHAR_LENGTH =>
        {
            HiveType::Varchar(a + b)
        }
        _ => HiveType::String,
    });
    joined.filter(HiveType::is_text).unwrap_or(HiveType::String)
}

fn concat_ws(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(2..)?;
    let separator = call.converted(0, &HiveType::String)?;
    let flattened = |arg: &TypedExpr| match arg.ty {
        HiveType::Array(_) => crate::collection::join::for_concat_ws(&call, arg, &separator),
        _ => Ok(arg.clone()),
    };
    let args: Vec<_> = call.args.iter().map(flattened).try_collect()?;
    call.with_args(&args).map_text((TEXT, Texts), |(separator, texts), out| {
        out.extend(Itertools::intersperse(texts.flatten(), separator));
    })
}

fn elt(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(2..)?;
    call.map_text((INT, Texts), |(place, mut texts), out| {
        let index = usize::try_from(place).ok()?.checked_sub(1)?;
        texts.nth(index)?.map(|text| out.push_str(text))
    })
}

fn field(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(2..)?;
    (0..call.args.len()).try_for_each(|index| call.expect(index, HiveType::is_primitive, "of a primitive type"))?;
    let value = &call.args[0];
    let mut arms = Vec::new();
    for (place, candidate) in (1..).zip(&call.args[1..]) {
        if std::mem::discriminant(&candidate.ty) == std::mem::discriminant(&value.ty) {
            arms.extend([call.bind("=", &[value.clone(), candidate.clone()])?, TypedExpr::int(place)]);
        }
    }
    if arms.is_empty() {
        return Ok(TypedExpr::int(0));
    }
    arms.push(TypedExpr::int(0));
    call.bind("when", &arms)
}
