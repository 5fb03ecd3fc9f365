//! Schema evolution: values stored as one type, read as another.
//!
//! This is not CAST. Hive has three converters, which disagree at the edges: 300 read as TINYINT is 44 from a
//! text partition and NULL from ORC, and 1.5 read as INT is 1 from ORC and NULL from Parquet.

mod nested;
mod primitive;

use arrow::array::{Array, ArrayRef, new_null_array};

use crate::time::Zone;
use crate::{Column, Error, HiveType, Result};

pub(crate) use nested::{field_types, leaves, list_array, map_array, map_leaves, reached, struct_array};
pub(crate) use primitive::{fit_texts, texts_of_bytes};

/// Which of Hive's converters to follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Converts the rows of a partition to its table's types. Struct fields match by position.
    Serde,
    /// Struct fields match by name.
    Orc,
    /// Struct fields match by name.
    Parquet,
}

#[derive(Debug, Clone, Copy)]
pub struct Rules {
    pub dialect: Dialect,
    pub time_zone: Zone,
}

impl Rules {
    pub fn partition(time_zone: impl Into<Zone>) -> Self {
        Self { dialect: Dialect::Serde, time_zone: time_zone.into() }
    }
}

/// Converts an array that holds `from`. A value that does not fit is NULL; types that never do are an error.
pub fn convert(array: &ArrayRef, from: &HiveType, to: &HiveType, rules: &Rules) -> Result<ArrayRef> {
    if from == to {
        return Ok(array.clone());
    }
    if *from == HiveType::Void || *to == HiveType::Void {
        return Ok(new_null_array(&to.arrow(), array.len()));
    }
    match from.is_primitive() {
        true => primitive::convert(array, from, to, rules),
        false => nested::convert(array, from, to, rules),
    }
}

/// Names the column and the file whose values could not be converted.
pub(crate) fn in_column(column: &Column, path: &str, error: &Error) -> Error {
    Error::corrupt(path, format!("in the column {}, {error}", column.name))
}

/// Whether every value survives the conversion, in the same order, so that bounds can be converted too.
pub(crate) fn is_widening(from: &HiveType, to: &HiveType) -> bool {
    use HiveType as T;
    match (from, to) {
        (T::Decimal(precision, scale), T::Decimal(wider, finer)) => {
            finer >= scale && wider.saturating_sub(*finer) >= precision.saturating_sub(*scale)
        }
        (T::Float, T::Double) | (T::Varchar(_) | T::Char(_), T::String) => true,
        (T::Varchar(length), T::Varchar(longer)) | (T::Char(length), T::Char(longer)) => length <= longer,
        _ => from == to || (from.is_integer() && to.is_integer() && from < to),
    }
}

/// Finds a name, in another case if it is not there as it is.
pub(crate) fn position_of<'a>(mut names: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Option<usize> {
    let lower = |name: &'a str| name.chars().flat_map(char::to_lowercase);
    let exact = names.clone().position(|name| name == wanted);
    exact.or_else(|| names.position(|name| lower(name).eq(wanted.chars().flat_map(char::to_lowercase))))
}

pub(crate) fn mismatch(from: &HiveType, to: &HiveType) -> Error {
    Error::invalid(format!("stored values of type {from} cannot be read as {to}"))
}

#[cfg(test)]
mod tests;
