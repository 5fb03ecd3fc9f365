//! Databases, and the functions that they keep.

use hive_serde::Properties;
use serde::{Deserialize, Serialize};

use crate::Location;

pub const DEFAULT_DATABASE: &str = "default";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// Left empty in a new object, it becomes the user who creates it.
    pub name: String,
    pub is_role: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Database {
    pub name: String,
    pub comment: Option<String>,
    /// Always set once the database exists.
    pub location: Option<Location>,
    /// Where managed tables go instead, if given.
    pub managed_location: Option<Location>,
    pub owner: Owner,
    pub properties: Properties,
    pub create_time: i64,
}

/// A function made by CREATE FUNCTION without TEMPORARY.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub database: String,
    pub name: String,
    pub class_name: String,
    pub resources: Vec<Resource>,
    pub owner: Owner,
    pub create_time: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resource {
    Jar(String),
    File(String),
    Archive(String),
}
