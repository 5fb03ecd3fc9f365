//! Functions of arrays, maps, structs and unions.
//!
//! None of them looks at a value's type. Each works out which elements it wants, by offsets and comparators, and
//! Arrow's `take` or `interleave` copies those.

mod access;
mod compare;
pub(crate) mod construct;
pub(crate) mod java_text;
pub(crate) mod join;
mod lists;
mod order;
mod sets;
mod union;

pub(crate) const GROUPS: &[&[crate::Function]] =
    &[construct::FUNCTIONS, access::FUNCTIONS, order::FUNCTIONS, sets::FUNCTIONS, join::FUNCTIONS, union::FUNCTIONS];
