//! Arrays as sets. Results keep the order in which elements first appear.

use std::ops::Range;

use arrow::array::DynComparator;
use arrow::compute::concat;
use hive_serde::{HiveType, Result};
use itertools::Itertools;

use super::compare::comparator;
use super::lists::{Lists, array_and_value, element_type, pick_many, present, widened};
use crate::bind::Call;
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("array_distinct", "GenericUDFArrayDistinct", |call| {
        let [array] = call.exactly()?;
        element_type(&call, 0)?;
        call.kernel(vec![array.clone()], array.ty.clone(), |inputs| {
            let lists = Lists::of(inputs.get(0));
            let compare = comparator(lists.values, lists.values)?;
            pick_many(lists.values, inputs.rows(), |row| Some(distinct(lists.range(row)?, 0..0, &compare, |_, _| true)))
        })
    })
    .doc("array_distinct(array)", "The elements without repeats.")
    .example("array_distinct(array('b', 'a', 'b'))", r#"["b","a"]"#),
    Function::scalar("array_union", "GenericUDFArrayUnion", |call| combine(call, |_, _| true))
        .doc("array_union(a, b)", "The elements of either array, without repeats.")
        .example("array_union(array(1, 2), array(2, 3))", "[1,2,3]"),
    Function::scalar("array_intersect", "GenericUDFArrayIntersect", |call| combine(call, |left, right| left && right))
        .doc("array_intersect(a, b)", "The elements of both arrays, without repeats.")
        .example("array_intersect(array(1, 2), array(2, 3))", "[2]"),
    Function::scalar("array_except", "GenericUDFArrayExcept", |call| combine(call, |_, right| !right))
        .doc("array_except(a, b)", "The elements of the first array that the second lacks, without repeats.")
        .example("array_except(array(1, 2), array(2, 3))", "[1]"),
    Function::scalar("array_remove", "GenericUDFArrayRemove", remove)
        .doc("array_remove(array, value)", "The elements that do not equal the value.")
        .example("array_remove(array(1, 2, 1), 1)", "[2]"),
];

/// Decides on a value by whether the left and the right array hold it.
type Keep = fn(bool, bool) -> bool;

/// The first position of each value that is kept. The right positions come after the left ones.
fn distinct(left: Range<usize>, right: Range<usize>, compare: &DynComparator, keep: Keep) -> Vec<usize> {
    let mut sorted = left.clone().chain(right.clone()).collect_vec();
    sorted.sort_by(|a, b| compare(*a, *b));
    let values = sorted.chunk_by(|a, b| compare(*a, *b).is_eq());
    let kept = values.filter(|equal| keep(left.contains(&equal[0]), right.contains(&equal[equal.len() - 1])));
    kept.map(|equal| equal[0]).sorted_unstable().collect()
}

fn combine(call: Call<'_>, keep: Keep) -> Result<TypedExpr> {
    call.arity(2..=2)?;
    let ty = HiveType::array(widened(&call, 1, element_type(&call, 0)?, element_type(&call, 1)?)?);
    call.kernel(vec![call.converted(0, &ty)?, call.converted(1, &ty)?], ty, move |inputs| {
        let (left, right) = (Lists::of(inputs.get(0)), Lists::of(inputs.get(1)));
        let (values, shift) = (concat(&[left.values, right.values])?, left.values.len());
        let compare = comparator(&values, &values)?;
        pick_many(&values, inputs.rows(), |row| {
            let Range { start, end } = right.range(row)?;
            Some(distinct(left.range(row)?, start + shift..end + shift, &compare, keep))
        })
    })
}

fn remove(call: Call<'_>) -> Result<TypedExpr> {
    let args = array_and_value(&call)?;
    let ty = args[0].ty.clone();
    call.kernel(args, ty, |inputs| {
        let (lists, unwanted) = (Lists::of(inputs.get(0)), inputs.get(1));
        let compare = &comparator(lists.values, &unwanted.array)?;
        pick_many(lists.values, inputs.rows(), |row| {
            let range = lists.range(row).filter(|range| range.is_empty() || present(unwanted, row).is_some())?;
            Some(range.filter(move |element| compare(*element, unwanted.index(row)).is_ne()))
        })
    })
}
