//! The types of a result's columns.

use std::collections::BTreeMap;

use hive_serde::HiveType;
use hive_thrift::structs;

/// Thrift's `TTypeId`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypeId {
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    String,
    Timestamp,
    Binary,
    Array,
    Map,
    Struct,
    Union,
    UserDefined,
    Decimal,
    Void,
    Date,
    Varchar,
    Char,
    IntervalYearMonth,
    IntervalDayTime,
    TimestampLocalTz,
}

/// Each type with its name, and its code in `java.sql.Types`.
pub const TYPES: [(TypeId, &str, i32); 23] = [
    (TypeId::Void, "VOID", 0),
    (TypeId::Boolean, "BOOLEAN", 16),
    (TypeId::TinyInt, "TINYINT", -6),
    (TypeId::SmallInt, "SMALLINT", 5),
    (TypeId::Int, "INT", 4),
    (TypeId::BigInt, "BIGINT", -5),
    (TypeId::Float, "FLOAT", 6),
    (TypeId::Double, "DOUBLE", 8),
    (TypeId::String, "STRING", 12),
    (TypeId::Char, "CHAR", 1),
    (TypeId::Varchar, "VARCHAR", 12),
    (TypeId::Date, "DATE", 91),
    (TypeId::Timestamp, "TIMESTAMP", 93),
    (TypeId::TimestampLocalTz, "TIMESTAMP WITH LOCAL TIME ZONE", 1111),
    (TypeId::IntervalYearMonth, "INTERVAL_YEAR_MONTH", 1111),
    (TypeId::IntervalDayTime, "INTERVAL_DAY_TIME", 1111),
    (TypeId::Binary, "BINARY", -2),
    (TypeId::Decimal, "DECIMAL", 3),
    (TypeId::Array, "ARRAY", 2003),
    (TypeId::Map, "MAP", 2000),
    (TypeId::Struct, "STRUCT", 2002),
    (TypeId::Union, "UNIONTYPE", 1111),
    (TypeId::UserDefined, "USER_DEFINED", 1111),
];

impl TypeId {
    pub fn of(ty: &HiveType) -> Self {
        match ty {
            HiveType::Void => Self::Void,
            HiveType::Boolean => Self::Boolean,
            HiveType::TinyInt => Self::TinyInt,
            HiveType::SmallInt => Self::SmallInt,
            HiveType::Int => Self::Int,
            HiveType::BigInt => Self::BigInt,
            HiveType::Float => Self::Float,
            HiveType::Double => Self::Double,
            HiveType::Decimal(..) => Self::Decimal,
            HiveType::String => Self::String,
            HiveType::Varchar(_) => Self::Varchar,
            HiveType::Char(_) => Self::Char,
            HiveType::Binary => Self::Binary,
            HiveType::Date => Self::Date,
            HiveType::Timestamp => Self::Timestamp,
            HiveType::TimestampLocalTz => Self::TimestampLocalTz,
            HiveType::IntervalYearMonth => Self::IntervalYearMonth,
            HiveType::IntervalDayTime => Self::IntervalDayTime,
            HiveType::Array(_) => Self::Array,
            HiveType::Map(..) => Self::Map,
            HiveType::Struct(_) => Self::Struct,
            HiveType::Union(_) => Self::Union,
        }
    }

    /// The most decimal digits that a numeric type holds.
    pub fn max_precision(self) -> Option<i32> {
        match self {
            Self::TinyInt => Some(3),
            Self::SmallInt => Some(5),
            Self::Int => Some(10),
            Self::BigInt => Some(19),
            Self::Float => Some(7),
            Self::Double => Some(15),
            Self::Decimal => Some(38),
            _ => None,
        }
    }
}

structs! {
    Qualifier { 1 number: i32 }
    Qualifiers { 1 by_name: BTreeMap<String, Qualifier> }
    /// Hive describes nested types this way too, without their parts.
    PrimitiveEntry { 1 id: i32, 2 qualifiers: Option<Qualifiers> }
    TypeEntry { 1 primitive: PrimitiveEntry }
    TypeDescription { 1 entries: Vec<TypeEntry> }
    ColumnDescription { 1 name: String, 2 ty: TypeDescription, 3 position: i32 }
    Schema { 1 columns: Vec<ColumnDescription> }
}

impl TypeDescription {
    pub fn of(ty: &HiveType) -> Self {
        let sizes = match *ty {
            HiveType::Decimal(precision, scale) => vec![("precision", precision.into()), ("scale", scale.into())],
            HiveType::Char(length) | HiveType::Varchar(length) => vec![("characterMaximumLength", length as i32)],
            _ => Vec::new(),
        };
        let by_name: BTreeMap<_, _> =
            sizes.into_iter().map(|(name, number)| (name.to_owned(), Qualifier { number })).collect();
        let qualifiers = (!by_name.is_empty()).then_some(Qualifiers { by_name });
        Self { entries: vec![TypeEntry { primitive: PrimitiveEntry { id: TypeId::of(ty) as i32, qualifiers } }] }
    }

    pub fn id(&self) -> TypeId {
        let code = self.entries.first().map(|entry| entry.primitive.id);
        TYPES.iter().map(|(id, ..)| *id).find(|id| Some(*id as i32) == code).unwrap_or(TypeId::UserDefined)
    }
}
