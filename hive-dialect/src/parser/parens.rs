//! Pairs parentheses, and tells those that hold a query.
//!
//! `((SELECT 1) + 1)` is an expression and `((SELECT 1) UNION (SELECT 2))` is a query, and only the token after the
//! inner pair shows which. Inner pairs close first, so one pass decides them all.

use crate::lexer::{Kind, Token};

/// What can follow a query in parentheses inside a larger query.
const CONTINUATIONS: [&str; 10] =
    [")", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "CLUSTER", "DISTRIBUTE", "SORT", "LIMIT"];

#[derive(Clone, Copy, Default)]
struct Pair {
    /// Zero for any other token, and for a parenthesis that is never closed.
    close: usize,
    holds_query: bool,
}

/// Indexed by the position of the opening token.
pub(super) struct Parens(Vec<Pair>);

impl Parens {
    pub fn of(tokens: &[Token]) -> Self {
        let mut pairs = vec![Pair::default(); tokens.len()];
        let mut open = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            if token.text == "(" {
                pairs[at].holds_query = starts_query(&tokens[at + 1..]);
                open.push(at);
            } else if token.text == ")"
                && let Some(start) = open.pop()
            {
                let inner = pairs[start + 1];
                pairs[start].close = at;
                pairs[start].holds_query |= inner.holds_query && tokens[inner.close + 1].is_any(&CONTINUATIONS);
            }
        }
        Self(pairs)
    }

    pub fn holds_query(&self, position: usize) -> bool {
        self.0[position].holds_query
    }

    pub fn close(&self, position: usize) -> Option<usize> {
        Some(self.0[position].close).filter(|close| *close > 0)
    }
}

fn starts_query(tokens: &[Token]) -> bool {
    match tokens {
        [first, second, ..] if first.kind == Kind::Word => {
            first.is_any(&["SELECT", "WITH", "FROM"])
                || (first.is("VALUES") && second.is("("))
                || (first.is_any(&["MAP", "REDUCE"]) && (second.kind != Kind::Symbol || second.is("*")))
        }
        _ => false,
    }
}
