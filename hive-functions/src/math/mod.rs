//! Mathematics.

mod elementary;
mod integers;
mod random;
mod rounding;

pub(crate) use random::JavaRandom;

pub(crate) const GROUPS: &[&[crate::Function]] =
    &[rounding::FUNCTIONS, integers::FUNCTIONS, elementary::FUNCTIONS, random::FUNCTIONS];
