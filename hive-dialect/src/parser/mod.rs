//! A recursive-descent parser for Hive 4's grammar.
//!
//! It never backtracks, so its time is linear. The one choice that needs unbounded look-ahead, whether a parenthesis
//! opens a query, is made for all parentheses beforehand in [`parens`].

mod alter;
mod atom;
mod call;
mod constraint;
mod create;
mod cursor;
mod dml;
mod expr;
mod literal;
mod name;
mod parens;
mod query;
mod refused;
mod relation;
mod select;
mod show;
mod statement;
mod storage;
#[cfg(test)]
mod tests;
mod types;
mod utility;

use cursor::Parser;
pub use name::is_reserved;

use crate::Result;
use crate::ast::{Expr, Query, Statement};

/// Parses one statement, which may end with a semicolon.
pub fn parse_statement(text: &str) -> Result<Statement> {
    Parser::whole(text, Parser::statement)
}

pub fn parse_query(text: &str) -> Result<Query> {
    Parser::whole(text, Parser::query)
}

pub fn parse_expression(text: &str) -> Result<Expr> {
    Parser::whole(text, Parser::expr)
}
