//! Window functions.

mod ranks;
mod values;

pub(crate) const GROUPS: &[&[crate::Function]] = &[ranks::FUNCTIONS, values::FUNCTIONS];
