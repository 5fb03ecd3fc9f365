//! Sorting arrays, and their extremes.

use std::cmp::Ordering;

use arrow::array::AsArray;
use hive_serde::{HiveType, Result};
use itertools::Itertools;

use super::compare::{comparator, first_difference};
use super::lists::{Lists, element_type, pick_many, pick_one};
use crate::bind::Call;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("sort_array", "GenericUDFSortArray", sort)
        .doc("sort_array(array)", "The elements in ascending order, with NULLs first.")
        .example("sort_array(array(3, NULL, 1))", "[null,1,3]"),
    Function::scalar("sort_array_by", "GenericUDFSortArrayByField", sort_by_fields)
        .doc("sort_array_by(array, field, ...[, 'ASC' or 'DESC'])", "An array of structs, sorted by the named fields.")
        .example(
            "sort_array_by(array(struct('a', 1), struct('b', 2)), 'col2', 'DESC')",
            r#"[{"col1":"b","col2":2},{"col1":"a","col2":1}]"#,
        ),
    Function::scalar("array_max", "GenericUDFArrayMax", |call| extreme(call, Ordering::Greater))
        .doc("array_max(array)", "The greatest element that is not NULL.")
        .example("array_max(array(3, NULL, 1))", "3"),
    Function::scalar("array_min", "GenericUDFArrayMin", |call| extreme(call, Ordering::Less))
        .doc("array_min(array)", "The least element that is not NULL.")
        .example("array_min(array(3, NULL, 1))", "1"),
];

fn sort(call: Call<'_>) -> Result<TypedExpr> {
    let [array] = call.exactly()?;
    element_type(&call, 0)?;
    call.kernel(vec![array.clone()], array.ty.clone(), |inputs| {
        let lists = Lists::of(inputs.get(0));
        let compare = comparator(lists.values, lists.values)?;
        pick_many(lists.values, inputs.rows(), |row| Some(lists.range(row)?.sorted_by(|a, b| compare(*a, *b))))
    })
}

fn sort_by_fields(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(2..)?;
    let HiveType::Struct(fields) = element_type(&call, 0)? else {
        return Err(call.wrong_type(0, "an array of structs"));
    };
    let name_at = |index| Ok(call.constant(index, &HiveType::String)?.as_str().unwrap_or_default().to_lowercase());
    let mut names = (1..call.args.len()).map(name_at).collect::<Result<Vec<_>>>()?;
    let has_others = names.len() > 1;
    let direction = names.pop_if(|last| has_others && matches!(last.trim(), "asc" | "desc"));
    let is_descending = direction.is_some_and(|direction| direction.trim() == "desc");
    let place_of = |name: &String| {
        let place = fields.iter().position(|field| field.name.eq_ignore_ascii_case(name));
        place.ok_or_else(|| call.error(format_args!("{} has no field '{name}'", HiveType::Struct(fields.clone()))))
    };
    let places: Vec<usize> = names.iter().map(place_of).try_collect()?;
    call.kernel(vec![call.args[0].clone()], call.args[0].ty.clone(), move |inputs| {
        let lists = Lists::of(inputs.get(0));
        let (_, columns) = lists.values.as_struct().flatten();
        let keys: Vec<_> = places.iter().map(|place| comparator(&columns[*place], &columns[*place])).try_collect()?;
        let compare = |a: &usize, b: &usize| {
            let order = first_difference(keys.iter().map(|key| key(*a, *b)));
            if is_descending { order.reverse() } else { order }
        };
        pick_many(lists.values, inputs.rows(), |row| Some(lists.range(row)?.sorted_by(compare)))
    })
}

fn extreme(call: Call<'_>, wins: Ordering) -> Result<TypedExpr> {
    call.kernel(call.exactly::<1>()?.to_vec(), element_type(&call, 0)?.clone(), move |inputs| {
        let lists = Lists::of(inputs.get(0));
        let compare = comparator(lists.values, lists.values)?;
        pick_one(lists.values, inputs.rows(), |row| {
            let present = lists.range(row)?.filter(|element| lists.values.is_valid(*element));
            present.reduce(|best, next| if compare(next, best) == wins { next } else { best })
        })
    })
}
