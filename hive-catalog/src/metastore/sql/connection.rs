//! What the catalog's SQL needs of a database.
//!
//! That SQL is written once. A `#` stands before the name of each table, and parameters are `?` or `?1`, `?2`...

use std::fmt::Debug;

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// On disk before the write returns.
    Synced,
    /// On disk with the next synced write.
    Deferred,
    /// For what dies with its process anyway.
    Volatile,
}

pub(super) trait Connector: Debug + Send + Sync {
    fn connect(&self) -> Result<Box<dyn Connection>>;
}

pub(super) trait Connection: Send {
    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>>;
    /// Inserts one row, and returns the `id` that it was given.
    fn insert(&mut self, sql: &str, params: &[Value]) -> Result<i64>;
    /// Runs statements that have no parameters.
    fn run(&mut self, sql: &str) -> Result<()>;
    /// Starts a transaction, once no other one writes.
    fn begin_write(&mut self, durability: Durability) -> Result<()>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Value {
    Null,
    Integer(i64),
    Text(String),
}

#[derive(Debug)]
pub(super) struct Row(pub Vec<Value>);

impl Row {
    pub fn get<T: FromValue>(&self, column: usize) -> Result<T> {
        let value = self.0.get(column).and_then(T::from_value);
        value.ok_or_else(|| Error::Metastore("a stored value has the wrong type".to_owned()))
    }
}

pub(super) trait FromValue: Sized {
    fn from_value(value: &Value) -> Option<Self>;
}

impl FromValue for i64 {
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Integer(number) = value { Some(*number) } else { None }
    }
}

impl FromValue for u64 {
    fn from_value(value: &Value) -> Option<Self> {
        i64::from_value(value).map(i64::cast_unsigned)
    }
}

impl FromValue for bool {
    fn from_value(value: &Value) -> Option<Self> {
        i64::from_value(value).map(|number| number != 0)
    }
}

impl FromValue for String {
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text.clone()) } else { None }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        if *value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }
}

macro_rules! value_from {
    ($($source:ty => |$it:ident| $value:expr),* $(,)?) => {
        $(impl From<$source> for Value {
            fn from($it: $source) -> Self {
                $value
            }
        })*
    };
}

value_from! {
    i64 => |number| Self::Integer(number),
    u64 => |number| Self::Integer(number.cast_signed()),
    usize => |number| Self::Integer(number as i64),
    bool => |flag| Self::Integer(flag.into()),
    String => |text| Self::Text(text),
    &String => |text| Self::Text(text.clone()),
    &str => |text| Self::Text(text.to_owned()),
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

macro_rules! values {
    ($($value:expr),* $(,)?) => {
        [$($crate::metastore::sql::connection::Value::from($value)),*]
    };
}
pub(super) use values;
