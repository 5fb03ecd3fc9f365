//! What the resolver needs to know about the world. The caller loads it beforehand, so that resolving does no I/O.

use std::sync::Arc;

use datafusion::logical_expr::{AggregateUDF, ScalarUDF, TableSource, WindowUDF};
use hive_functions::{Kind, Modifiers, Over, TypedExpr};
use hive_serde::Column;

use crate::Result;
use crate::ast::{self, Property, Span};

/// Looks up names, which are in lower case.
pub trait Catalog {
    /// A table or a view. `options` says what one FROM clause asks of its scan. The error for an unknown name should
    /// offer the nearest known one.
    fn relation(&self, database: &str, name: &str, options: &ScanOptions, span: Span) -> Result<Relation>;

    /// A function that the user defined. It hides a built-in one of the same name.
    fn function(&self, database: Option<&str>, name: &str) -> Result<Option<UserFunction>>;

    /// The names of the user's functions, to suggest when one is misspelt.
    fn function_names(&self) -> Vec<String>;
}

/// What only the scan of a table can do.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ScanOptions {
    /// From `t('key'='value')`.
    pub properties: Vec<Property>,
    pub sample: Option<FileSample>,
}

/// The forms of TABLESAMPLE that choose files, or parts of them, and not rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FileSample {
    Percent(f64),
    Bytes(u64),
    /// `bucket` counts from 0, of `buckets`, on the table's own bucket columns. The resolver also filters the rows.
    Bucket {
        bucket: u32,
        buckets: u32,
    },
}

#[derive(Clone)]
pub enum Relation {
    Table(Arc<Table>),
    View(Arc<View>),
}

#[derive(Clone)]
pub struct Table {
    pub database: String,
    pub name: String,
    /// The stored columns.
    pub columns: Vec<Column>,
    pub partition_keys: Vec<Column>,
    /// `input__file__name` and the like, which `*` leaves out.
    pub virtual_columns: Vec<Column>,
    /// Has one field for each column, partition key and virtual column, in that order. The field of a table that is
    /// not Hive's may have another name or Arrow type than its column; the resolver converts it.
    pub source: Arc<dyn TableSource>,
    pub bucketing: Option<Bucketing>,
    pub constraints: Constraints,
}

impl Table {
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.database, self.name)
    }

    /// The columns that `*` stands for.
    pub fn visible_columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().chain(&self.partition_keys)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bucketing {
    pub columns: Vec<String>,
    pub buckets: u32,
    /// 1 or 2: which of Hive's hashes places a row.
    pub version: u8,
}

/// The constraints that writes enforce. Expressions are HiveQL text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Constraints {
    pub not_null: Vec<String>,
    /// Column and expression.
    pub defaults: Vec<(String, String)>,
    /// Constraint name and expression.
    pub checks: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct View {
    /// The query.
    pub text: String,
    /// Where the tables are that `text` names without a database.
    pub default_database: String,
    /// As declared, partition keys last. They name the query's columns by position.
    pub columns: Vec<Column>,
}

#[derive(Debug, Clone)]
pub enum UserFunction {
    Macro(Arc<Macro>),
    /// Another name for the built-in function named here.
    Alias(String),
    Scalar(Arc<ScalarUDF>),
    Aggregate(Arc<AggregateUDF>),
    Window(Arc<WindowUDF>),
    External(Arc<dyn ExternalFunction>),
    /// Nothing is known of it but its name. Its calls are NULL, so that the rest of a statement can be checked.
    Opaque,
}

/// A function that knows Hive's types, and binds its own calls as a built-in function of its kind would.
pub trait ExternalFunction: std::fmt::Debug + Send + Sync {
    fn kind(&self) -> Kind;
    fn bind(&self, args: &[TypedExpr], modifiers: &Modifiers, over: Option<Over>) -> hive_serde::Result<TypedExpr>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Macro {
    pub parameters: Vec<Column>,
    pub body: ast::Expr,
}
