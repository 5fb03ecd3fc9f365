//! Hive's types, and the one Arrow type that carries each of them.

mod arrow_mapping;
mod name;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use arrow_mapping::{NANOS_TYPE, list_item, map_entries, schema_of, struct_fields, union_fields};

pub const MAX_DECIMAL_PRECISION: u8 = 38;
pub const MAX_CHAR_LENGTH: u32 = 255;
pub const MAX_VARCHAR_LENGTH: u32 = 65_535;

/// `Display` and `FromStr` use the metastore's spelling, such as `map<string,decimal(9,2)>`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HiveType {
    /// The type of a bare NULL.
    Void,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    Varchar(u32),
    /// Carried without trailing spaces, so that Arrow's equality is Hive's. Output pads it.
    Char(u32),
    Binary,
    Date,
    /// Nanoseconds from 1970-01-01 00:00:00 on a clock with no zone.
    Timestamp,
    /// Nanoseconds from the epoch, shown in the session's zone.
    TimestampLocalTz,
    /// Months.
    IntervalYearMonth,
    /// Nanoseconds.
    IntervalDayTime,
    Array(Arc<HiveType>),
    Map(Arc<HiveType>, Arc<HiveType>),
    Struct(Arc<[Column]>),
    Union(Arc<[HiveType]>),
}

/// A column of a table, or a field of a struct.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub ty: HiveType,
}

impl Column {
    pub fn new(name: impl Into<String>, ty: HiveType) -> Self {
        Self { name: name.into(), ty }
    }
}

impl HiveType {
    pub fn array(element: Self) -> Self {
        Self::Array(Arc::new(element))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Arc::new(key), Arc::new(value))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integer() || matches!(self, Self::Float | Self::Double | Self::Decimal(..))
    }

    /// STRING, VARCHAR or CHAR.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Varchar(_) | Self::Char(_))
    }

    pub fn is_primitive(&self) -> bool {
        !matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_) | Self::Union(_))
    }
}
