//! HiveQL: from text to a syntax tree, and from there to DataFusion's logical plans. Nothing here does I/O.

pub mod ast;
mod error;
mod lexer;
pub mod limits;
pub mod nodes;
mod parser;
pub mod resolver;
mod split;

pub use error::{Error, Result, nearest};
pub use lexer::backtick_names;
pub use parser::{is_reserved, parse_expression, parse_query, parse_statement};
pub use split::{Piece, split_script, strip_comments};
