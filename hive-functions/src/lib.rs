//! Apache Hive's functions, operators and casts, as DataFusion expressions.
//!
//! Every function is a row of one [table](functions). Binding a call to typed arguments checks it, makes each
//! implicit cast explicit, folds constants and gives a [`TypedExpr`].

mod aggregate;
mod bind;
mod cast;
mod collection;
pub mod common_type;
mod conditional;
mod context;
mod datetime;
mod digest;
mod generators;
mod json;
mod mask;
mod math;
mod number_text;
mod operator;
mod pattern;
mod plain;
mod reference;
mod session;
mod string;
mod table;
mod typed;
mod url;
mod window;
mod xpath;

pub use bind::{
    Description, Modifiers, OrderKey, Over, Recipe, call, describe, describe_aggregate, fuse, fused, to_datafusion,
};
pub use cast::{assign, cast};
pub use context::CallContext;
pub use hive_serde::{Error, Result};
pub use operator::{IntervalUnit, comparable, field, in_tuples, interval};
pub use plain::{Udf, export, import};
pub use reference::reference_page;
pub use table::{Function, Kind, SAMPLE_TABLE, SECTIONS, functions, lookup, lookup_class};
pub use typed::TypedExpr;
