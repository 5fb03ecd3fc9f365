//! The operators. Each is a row of the table, named by its symbol.

mod arithmetic;
mod bits;
mod comparison;
pub(crate) mod decimal;
mod field;
mod logic;
mod membership;
mod temporal;

pub(crate) use arithmetic::{canonical, is_number};
pub use comparison::comparable;
pub use field::field;
pub(crate) use temporal::UNLISTED;
pub use temporal::{IntervalUnit, interval};

pub(crate) const GROUPS: &[&[crate::Function]] =
    &[arithmetic::FUNCTIONS, bits::FUNCTIONS, comparison::FUNCTIONS, membership::FUNCTIONS, logic::FUNCTIONS];
