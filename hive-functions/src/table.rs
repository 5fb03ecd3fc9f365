//! The table of functions. Binding, SHOW FUNCTIONS, DESCRIBE FUNCTION and the reference page all read it.

use std::collections::HashMap;
use std::sync::LazyLock;

use hive_serde::Result;

use crate::bind::Call;
use crate::*;

/// The rows, under the headings of the reference page.
pub const SECTIONS: &[(&str, &[&[Function]])] = &[
    ("Operators", operator::GROUPS),
    ("Conditions", &[conditional::FUNCTIONS]),
    ("Mathematics", math::GROUPS),
    // Scalar functions of text, time and collections.
    ("Strings", crate::string::GROUPS),
    ("Patterns", crate::pattern::GROUPS),
    ("Numbers as text", &[crate::number_text::FUNCTIONS]),
    ("Dates and times", crate::datetime::GROUPS),
    ("Arrays, maps, structs and unions", crate::collection::GROUPS),
    ("JSON, XML and URLs", &[crate::json::FUNCTIONS, crate::xpath::FUNCTIONS, crate::url::FUNCTIONS]),
    ("Hashes, encryption and masking", &[crate::digest::FUNCTIONS, crate::mask::FUNCTIONS]),
    ("The session", &[crate::session::FUNCTIONS]),
    // Functions of many rows.
    ("Aggregates", aggregate::GROUPS),
    ("Window functions", window::GROUPS),
    ("Table functions", &[generators::FUNCTIONS]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    Aggregate,
    Window,
    Table,
}

/// Checks a call and makes its expression. That of a table function gives `array<struct<columns>>`.
pub(crate) type Binder = fn(Call<'_>) -> Result<TypedExpr>;

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// Hive's Java class, without its package.
    pub class: &'static str,
    pub signature: &'static str,
    pub description: &'static str,
    /// A select item. That of an aggregate or window function reads [`SAMPLE_TABLE`].
    pub example: &'static str,
    /// What Hive prints for the example: tabs between columns, line feeds between rows.
    pub result: &'static str,
    kind: Kind,
    pub(crate) binder: Binder,
}

/// The rows that the examples of aggregate and window functions read.
pub const SAMPLE_TABLE: &str = "(SELECT stack(4, 1, 2, 'a', 2, 4, 'b', 3, 4, 'a', 6, 10, NULL) AS (x, y, s)) sample";

impl Function {
    const fn new(kind: Kind, name: &'static str, class: &'static str, binder: Binder) -> Self {
        Self { name, aliases: &[], class, signature: "", description: "", example: "", result: "", kind, binder }
    }

    pub(crate) const fn scalar(name: &'static str, class: &'static str, binder: Binder) -> Self {
        Self::new(Kind::Scalar, name, class, binder)
    }

    pub(crate) const fn aggregate(name: &'static str, class: &'static str, binder: Binder) -> Self {
        Self::new(Kind::Aggregate, name, class, binder)
    }

    pub(crate) const fn window(name: &'static str, class: &'static str, binder: Binder) -> Self {
        Self::new(Kind::Window, name, class, binder)
    }

    pub(crate) const fn table(name: &'static str, class: &'static str, binder: Binder) -> Self {
        Self::new(Kind::Table, name, class, binder)
    }

    /// Names the kernels of a construct that has no row, such as CAST. `binder` makes them again from their arguments.
    pub(crate) const fn syntax(name: &'static str, binder: Binder) -> Self {
        Self::scalar(name, "", binder)
    }

    /// Names kernels that no call could make again.
    pub(crate) const fn label(name: &'static str) -> Self {
        Self::syntax(name, |call| Err(call.wrong_count()))
    }

    pub(crate) const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub(crate) const fn doc(self, signature: &'static str, description: &'static str) -> Self {
        Self { signature, description, ..self }
    }

    pub(crate) const fn example(self, example: &'static str, result: &'static str) -> Self {
        Self { example, result, ..self }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// Hive's Java class, with its package.
    pub fn java_class(&self) -> String {
        let package = match self.class {
            class if class.contains("XPath") => "udf.xml",
            class if class.starts_with("UDF") || class.starts_with("UDAF") => "udf",
            _ => "udf.generic",
        };
        format!("org.apache.hadoop.hive.ql.{package}.{}", self.class)
    }
}

pub fn functions() -> impl Iterator<Item = &'static Function> {
    SECTIONS.iter().flat_map(|(_, groups)| groups.iter().copied().flatten())
}

/// Finds a function by its name or an alias, in any case.
pub fn lookup(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
        functions()
            .chain(operator::UNLISTED.iter().copied().flatten())
            .flat_map(|function| function.names().map(move |name| (name, function)))
            .collect()
    });
    BY_NAME.get(name).or_else(|| BY_NAME.get(name.to_ascii_lowercase().as_str())).copied()
}

/// Finds a function by the full name of Hive's class, as CREATE FUNCTION gives it.
pub fn lookup_class(class: &str) -> Option<&'static Function> {
    functions().find(|function| function.java_class() == class)
}
