//! The syntax tree of HiveQL.
//!
//! Chains that generated SQL makes long (AND, OR, set operations, joins, CASE arms, IN lists, VALUES) are vectors.
//! What is left to nest is bounded by the parser's limits.

mod alter;
mod ddl;
mod dml;
mod expr;
mod name;
mod query;
mod relation;
mod show;
mod statement;
mod storage;
mod walk;

pub use alter::*;
pub use ddl::*;
pub use dml::*;
pub use expr::*;
pub use name::*;
pub use query::*;
pub use relation::*;
pub use show::*;
pub use statement::*;
pub use storage::*;
pub use walk::References;
