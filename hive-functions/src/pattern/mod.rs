//! Functions of LIKE patterns and of Java's regular expressions.

mod like;
mod regexp;
mod replacement;
mod split;

pub(crate) const GROUPS: &[&[crate::Function]] = &[like::FUNCTIONS, regexp::FUNCTIONS, split::FUNCTIONS];
