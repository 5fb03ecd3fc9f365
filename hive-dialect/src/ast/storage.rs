//! Columns, partitions and formats, as both queries and DDL write them.

use hive_serde::HiveType;

use super::{Expr, Ident, Span, Text};

#[derive(Debug, Clone, PartialEq)]
pub struct ColumnDef {
    pub name: Ident,
    pub ty: HiveType,
    pub comment: Option<String>,
}

/// `'key' = 'value'`
pub type Property = (String, String);

/// `PARTITION (a = 1, b)`
#[derive(Debug, Clone, PartialEq)]
pub struct PartitionSpec {
    pub keys: Vec<PartitionKey>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PartitionKey {
    pub column: Ident,
    /// None for a dynamic partition column, or for any value of it.
    pub value: Option<PartitionValue>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PartitionValue {
    pub expr: Expr,
    /// A literal's text: a string's content, a number's sign and digits, `true`, a date. None for NULL, and for what
    /// has to be evaluated, such as CURRENT_DATE.
    pub text: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RowFormat {
    Delimited(Box<Delimited>),
    SerDe { class: Text, properties: Vec<Property> },
}

/// `ROW FORMAT DELIMITED ...`
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Delimited {
    pub fields: Option<String>,
    pub escape: Option<String>,
    pub collection_items: Option<String>,
    pub map_keys: Option<String>,
    pub lines: Option<Text>,
    pub null: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FileFormat {
    /// `STORED AS ORC`
    Named(Ident),
    /// `STORED AS INPUTFORMAT '...' OUTPUTFORMAT '...'`. Only ALTER TABLE writes a `SERDE '...'` here.
    Classes { input: Text, output: Text, serde: Option<Text> },
}

/// `[ROW FORMAT ...] [STORED AS ...]`
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Storage {
    pub row_format: Option<RowFormat>,
    pub file_format: Option<FileFormat>,
}
