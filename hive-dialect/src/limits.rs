//! Bounds on a statement. They are far above what generated SQL brings, and keep time, memory and stack in check.

pub const MAX_STATEMENT_BYTES: usize = 128 << 20;
pub const MAX_TOKENS: usize = 10_000_000;
/// Parentheses, calls, CASE and prefix operators, one inside another.
pub const MAX_NESTING: usize = 1_000;
/// Queries, or joins in parentheses, one inside another.
pub const MAX_QUERY_NESTING: usize = 200;
/// Levels of an expression's tree, where each operator of `a + b + c` is a level. AND, OR and `||` chains are one.
pub const MAX_EXPRESSION_DEPTH: usize = 2_500;
/// ARRAY, MAP, STRUCT and UNIONTYPE, one inside another.
pub const MAX_TYPE_NESTING: usize = 100;
