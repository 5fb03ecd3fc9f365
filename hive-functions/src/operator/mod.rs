//! The operators. Each is a row of the table, named by its symbol.

mod arithmetic;
mod bits;
mod comparison;
pub(crate) mod decimal;
mod field;
mod logic;
mod membership;
mod temporal;
mod tuples;

pub(crate) use arithmetic::{canonical, is_number};
pub(crate) use comparison::SORTED_BY_KEY;
pub use comparison::comparable;
pub(crate) use field::FIELD;
pub use field::field;
pub(crate) use temporal::INTERVAL;
pub use temporal::{IntervalUnit, interval};
pub(crate) use tuples::IN_TUPLES;
pub use tuples::in_tuples;

/// These can be bound by name, but Hive does not list them.
pub(crate) const UNLISTED: &[&[crate::Function]] = &[temporal::CASTS, &[membership::NOT_BETWEEN]];

pub(crate) const GROUPS: &[&[crate::Function]] =
    &[arithmetic::FUNCTIONS, bits::FUNCTIONS, comparison::FUNCTIONS, membership::FUNCTIONS, logic::FUNCTIONS];
