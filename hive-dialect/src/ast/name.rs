//! Names, and places in the text.

use std::fmt;

/// A range of bytes in the text that was parsed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self::new(self.start, last.end)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ident {
    /// In lower case, without backticks.
    pub name: String,
    /// The text between the backticks, in its own case, if it had them.
    pub quoted: Option<String>,
    pub span: Span,
}

impl Ident {
    pub fn new(name: &str, span: Span) -> Self {
        Self { name: name.to_lowercase(), quoted: None, span }
    }
}

impl fmt::Display for Ident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A table, view or function, in lower case. `` `db.t` `` is split like `db.t`.
#[derive(Debug, Clone, PartialEq)]
pub struct ObjectName {
    pub database: Option<String>,
    pub name: String,
    pub span: Span,
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// A string literal where the grammar takes no other expression, with its escapes undone.
#[derive(Debug, Clone, PartialEq)]
pub struct Text {
    pub value: String,
    pub span: Span,
}

/// A tree that is stored as text and parsed again when it is used.
#[derive(Debug, Clone, PartialEq)]
pub struct WithSource<T> {
    pub tree: T,
    pub source: String,
    /// Where `source` is in the statement.
    pub span: Span,
}
