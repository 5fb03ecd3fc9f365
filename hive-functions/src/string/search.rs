//! Finding one string in another.

use std::iter::successors;

use super::{at_least_zero, byte_offset};
use crate::Function;
use crate::bind::{INT, Nullable, Optional, TEXT};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("instr", "GenericUDFInstr", |call| {
        if call.args.get(3).and_then(|nth| nth.as_integer()).is_some_and(|nth| nth <= 0) {
            return Err(call.error("the occurrence must be positive"));
        }
        call.map((TEXT, TEXT, Optional(INT), Optional(INT)), |(text, part, from, nth)| {
            instr(text, part, from.unwrap_or(1), nth.unwrap_or(1))
        })
    })
    .doc(
        "instr(text, part[, start[, n]])",
        "The position of the part's n-th occurrence, counting from 1, or 0. A negative start searches backwards.",
    )
    .example("instr('harbour', 'r', 1, 2)", "7"),
    Function::scalar("locate", "GenericUDFLocate", |call| {
        call.map((TEXT, TEXT, Optional(Nullable(INT))), |(part, text, from)| match from.unwrap_or(Some(1)) {
            Some(from @ 1..) => locate(part, text, at_least_zero(from - 1)),
            _ => 0,
        })
    })
    .also(&["position"])
    .doc("locate(part, text[, start])", "The position of the part in the text, counting from 1, or 0.")
    .example("locate('r', 'harbour', 4)", "7"),
    Function::scalar("find_in_set", "UDFFindInSet", |call| {
        call.map((TEXT, TEXT), |(item, list)| {
            list.split(',').position(|other| other == item).map_or(0, |at| at as i32 + 1)
        })
    })
    .doc("find_in_set(item, list)", "The place of the item in a comma-separated list, counting from 1, or 0.")
    .example("find_in_set('b', 'ab,b,c')", "2"),
];

/// The offsets at which `part` begins, from `start` on. They may overlap.
pub(super) fn occurrences(text: &str, part: &str, start: usize) -> impl Iterator<Item = usize> {
    let find = move |from: usize| Some(from + text.get(from..).filter(|rest| !rest.is_empty())?.find(part)?);
    let mut from = Some(start);
    std::iter::from_fn(move || {
        let found = find(from?);
        from = found.map(|at| text.ceil_char_boundary(at + 1));
        found
    })
}

/// Like [`occurrences`], from `start` backwards.
pub(super) fn occurrences_back(text: &str, part: &str, start: usize) -> impl Iterator<Item = usize> {
    let find = move |from: usize| text[..text.floor_char_boundary(from + part.len())].rfind(part);
    successors(find(start), move |at| find(at.checked_sub(1)?))
}

fn position(text: &str, offset: Option<usize>) -> i32 {
    offset.map_or(0, |offset| text[..offset].chars().count() as i32 + 1)
}

fn instr(text: &str, part: &str, from: i32, nth: i32) -> Option<i32> {
    let skipped = usize::try_from(nth).ok()?.checked_sub(1)?;
    let found = match from {
        0 => None,
        1.. => occurrences(text, part, byte_offset(text, at_least_zero(from - 1))).nth(skipped),
        _ => text
            .char_indices()
            .nth_back(from.unsigned_abs() as usize - 1)
            .and_then(|(start, _)| occurrences_back(text, part, start).nth(skipped)),
    };
    Some(position(text, found))
}

fn locate(part: &str, text: &str, skipped: usize) -> i32 {
    match part {
        "" => i32::from(skipped <= text.len()),
        _ => position(text, occurrences(text, part, byte_offset(text, skipped)).next()),
    }
}
