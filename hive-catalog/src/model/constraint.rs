//! Constraints on a table's columns.

use serde::{Deserialize, Serialize};

use super::TableName;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constraint {
    pub name: String,
    pub kind: ConstraintKind,
    pub columns: Vec<String>,
    pub enabled: bool,
    pub validated: bool,
    pub rely: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConstraintKind {
    PrimaryKey,
    Unique,
    ForeignKey {
        parent: TableName,
        parent_columns: Vec<String>,
    },
    NotNull,
    /// The text of the value's expression.
    Default(String),
    /// The text of the condition.
    Check(String),
}
