//! Apache Hive's functions, operators and casts, as DataFusion expressions.
//!
//! Every function is a row of one [table](functions). Binding a call to typed arguments checks it, makes each
//! implicit cast explicit, folds constants and gives a [`TypedExpr`].

mod aggregate;
mod bind;
mod cast;
pub mod common_type;
mod conditional;
mod context;
mod generators;
mod math;
mod operator;
mod plain;
mod reference;
mod table;
mod typed;
mod window;

pub use bind::{Modifiers, OrderKey, Over, call};
pub use cast::{assign, cast};
pub use context::CallContext;
pub use hive_serde::{Error, Result};
pub use operator::{IntervalUnit, comparable, field, interval};
pub use plain::{Udf, export, import};
pub use reference::reference_page;
pub use table::{Function, Kind, SAMPLE_TABLE, SECTIONS, functions, lookup, lookup_class};
pub use typed::TypedExpr;
