//! Aggregates, in GROUP BY and over windows.
//!
//! DataFusion's own are used where they give Hive's answers. Ours run on one of a few engines: [`fold`] for a state
//! of a few numbers, [`collect`] for the values themselves, and a plain accumulator for each kind of sketch.

mod basic;
mod collect;
mod distinct_sketch;
mod engine;
mod fold;
mod histogram;
mod keys;
mod ngrams;
mod percentiles;
mod pool;
mod statistics;
mod sums;

use hive_serde::{Error, Result};

pub(crate) use basic::count_of;
pub(crate) use engine::{Bound, Engine, aggregate};
pub(crate) use keys::encoded;

use crate::bind::Call;
use crate::{Function, Kind, TypedExpr};

pub(crate) const GROUPS: &[&[Function]] =
    &[basic::FUNCTIONS, sums::FUNCTIONS, statistics::FUNCTIONS, percentiles::FUNCTIONS, ngrams::FUNCTIONS];

/// Binds an aggregate or window function, with or without a window.
pub(crate) fn bind(call: Call) -> Result<TypedExpr> {
    let (name, modifiers) = (call.function.name, call.modifiers);
    let refuse = |what: &str| Err(Error::invalid(format!("{name} {what}")));
    let is_ordered_set = ["percentile_cont", "percentile_disc", "rank", "dense_rank", "percent_rank", "cume_dist"];
    match call.function.kind() {
        Kind::Scalar | Kind::Table => refuse("is not an aggregate or window function"),
        _ if !modifiers.within_group.is_empty() && !is_ordered_set.contains(&name) => {
            refuse("does not take WITHIN GROUP")
        }
        _ if modifiers.ignore_nulls && !["first_value", "last_value", "lag", "lead"].contains(&name) => {
            refuse("does not take IGNORE NULLS")
        }
        Kind::Window if modifiers.distinct => refuse("does not take DISTINCT"),
        Kind::Window if call.over.is_none() == modifiers.within_group.is_empty() => refuse(match call.over {
            None => "needs an OVER clause",
            Some(_) => "cannot take both WITHIN GROUP and OVER",
        }),
        _ => (call.function.binder)(call),
    }
}

fn refuse_distinct(call: &Call) -> Result<()> {
    if call.modifiers.distinct {
        Err(Error::Unsupported(format!("DISTINCT in {}", call.function.name)))
    } else {
        Ok(())
    }
}
