//! Names and aliases.
//!
//! Hive reserves over 100 words. We reserve only those that shape a statement, so that `date`, `user` and others that
//! older Hive took as names still work.

use super::Parser;
use crate::ast::{Ident, ObjectName, Span};
use crate::lexer::{Kind, Token};
use crate::{Error, Result};

/// In order, for binary search.
const RESERVED: [&str; 40] = [
    "all",
    "and",
    "as",
    "between",
    "by",
    "case",
    "cross",
    "distinct",
    "else",
    "end",
    "except",
    "exists",
    "false",
    "from",
    "full",
    "group",
    "having",
    "in",
    "inner",
    "insert",
    "intersect",
    "into",
    "is",
    "join",
    "lateral",
    "left",
    "like",
    "not",
    "null",
    "on",
    "or",
    "order",
    "outer",
    "right",
    "select",
    "then",
    "true",
    "union",
    "when",
    "where",
];

/// Words that are names elsewhere, but start a clause where an alias could stand.
const CLAUSE_STARTS: [&str; 13] = [
    "FOR",
    "LIMIT",
    "MAP",
    "MINUS",
    "OVER",
    "PARTITION",
    "QUALIFY",
    "REDUCE",
    "SET",
    "TABLESAMPLE",
    "USING",
    "WINDOW",
    "WITH",
];

/// Whether `word` needs backticks to be a name.
pub fn is_reserved(word: &str) -> bool {
    let lower = || word.bytes().map(|byte| byte.to_ascii_lowercase());
    RESERVED.binary_search_by(|reserved| reserved.bytes().cmp(lower())).is_ok()
}

pub(super) fn is_name(token: Token) -> bool {
    token.kind == Kind::Quoted || (token.kind == Kind::Word && !is_reserved(token.text))
}

impl Parser<'_> {
    pub fn ident(&mut self) -> Result<Ident> {
        self.ident_for("a name")
    }

    pub fn ident_for(&mut self, what: &str) -> Result<Ident> {
        let token = self.peek();
        if is_name(token) {
            return self.any_word();
        }
        let mut error = self.expected(what);
        if token.kind == Kind::Word {
            error.message += &format!(" (as a name, this reserved word needs backticks: `{}`)", token.text);
        }
        Err(error)
    }

    /// A name where no keyword could stand, as after a dot.
    pub fn any_word(&mut self) -> Result<Ident> {
        let token = self.peek();
        let ident = match token.kind {
            Kind::Word => Ident::new(token.text, token.span()),
            Kind::Quoted if token.text.len() > 2 => {
                let written = token.text[1..token.text.len() - 1].replace("``", "`");
                Ident { name: written.to_lowercase(), quoted: Some(written), span: token.span() }
            }
            _ => return Err(self.expected("a name")),
        };
        self.advance();
        Ok(ident)
    }

    /// A name in the case in which it is written.
    pub fn word_as_written(&mut self) -> Result<String> {
        let written = self.peek().text;
        Ok(self.any_word()?.quoted.unwrap_or_else(|| written.to_owned()))
    }

    /// `(a, b)`
    pub fn idents(&mut self) -> Result<Vec<Ident>> {
        self.paren_list(Self::ident)
    }

    pub fn optional_idents(&mut self) -> Result<Vec<Ident>> {
        if self.at("(") && !self.at_subquery() { self.idents() } else { Ok(Vec::new()) }
    }

    /// `[database.]name`
    pub fn object_name(&mut self) -> Result<ObjectName> {
        let first = self.ident_for("a table or function name")?;
        let second = self.clause(".", Self::any_word)?;
        if self.at(".") {
            return Err(Error::unsupported("a name of three parts", self.since(first.span)));
        }
        Ok(qualified(first, second))
    }

    /// `[AS] alias`
    pub fn alias(&mut self) -> Result<Option<Ident>> {
        if self.eat("AS") || self.at_bare_alias() { self.ident_for("an alias").map(Some) } else { Ok(None) }
    }

    fn at_bare_alias(&self) -> bool {
        let (word, next) = (self.peek(), self.ahead(1));
        let ends_item = next.kind == Kind::End || next.is_any(&[",", ")", "FROM"]);
        let starts_clause = next.is("BY") || (word.is_any(&CLAUSE_STARTS) && (!ends_item || word.is("MINUS")));
        is_name(word) && !starts_clause
    }
}

pub(super) fn qualified(first: Ident, second: Option<Ident>) -> ObjectName {
    match (second, first.name.split_once('.')) {
        (Some(second), _) => {
            ObjectName { span: first.span.to(second.span), database: Some(first.name), name: second.name }
        }
        (None, Some((database, name))) => {
            ObjectName { database: Some(database.to_owned()), name: name.to_owned(), span: first.span }
        }
        (None, None) => unqualified(&first.name, first.span),
    }
}

pub(super) fn unqualified(name: &str, span: Span) -> ObjectName {
    ObjectName { database: None, name: name.to_owned(), span }
}
