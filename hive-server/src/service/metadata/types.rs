//! Hive's types as JDBC describes them.

use datafusion_hive::Result;
use hive_serde::HiveType;

use super::{Cursor, Row, Session, result};
use crate::thrift::messages::ObjectsRequest;
use crate::thrift::types::{TYPES, TypeId};

pub fn type_info(_: &Session, _: &ObjectsRequest) -> Result<Cursor> {
    let row = |(id, name, code): (TypeId, &str, i32)| {
        let is_nested =
            matches!(id, TypeId::Array | TypeId::Map | TypeId::Struct | TypeId::Union | TypeId::UserDefined);
        Row::default()
            .with("TYPE_NAME", name)
            .with("DATA_TYPE", code)
            .with_any("PRECISION", id.max_precision())
            .with("NULLABLE", 1)
            .with("CASE_SENSITIVE", id == TypeId::String)
            .with("SEARCHABLE", if is_nested { 0 } else { 3 })
            .with("UNSIGNED_ATTRIBUTE", id.max_precision().is_none())
            .with("FIXED_PREC_SCALE", false)
            .with("AUTO_INCREMENT", false)
            .with("MINIMUM_SCALE", 0)
            .with("MAXIMUM_SCALE", 0)
            .with_any("NUM_PREC_RADIX", id.max_precision().and(Some(10)))
    };
    result(
        "TYPE_NAME DATA_TYPE:int PRECISION:int LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS NULLABLE:smallint \
         CASE_SENSITIVE:boolean SEARCHABLE:smallint UNSIGNED_ATTRIBUTE:boolean FIXED_PREC_SCALE:boolean \
         AUTO_INCREMENT:boolean LOCAL_TYPE_NAME MINIMUM_SCALE:smallint MAXIMUM_SCALE:smallint SQL_DATA_TYPE:int \
         SQL_DATETIME_SUB:int NUM_PREC_RADIX:int",
        TYPES.map(row).into(),
    )
}

pub(super) fn with_column_type(row: Row, ty: &HiveType) -> Row {
    let id = TypeId::of(ty);
    let (size, fraction_digits) = match *ty {
        HiveType::Decimal(precision, scale) => (Some(precision.into()), Some(scale.into())),
        HiveType::Float | HiveType::Double => (id.max_precision(), id.max_precision()),
        HiveType::String | HiveType::Binary => (Some(i32::MAX), None),
        HiveType::Char(length) | HiveType::Varchar(length) => (Some(length as i32), None),
        HiveType::Date => (Some(10), None),
        HiveType::Timestamp => (Some(29), Some(9)),
        HiveType::TimestampLocalTz => (Some(31), None),
        _ => (id.max_precision(), (ty.is_integer() || *ty == HiveType::Boolean).then_some(0)),
    };
    let described = TYPES.iter().find(|(listed, ..)| *listed == id);
    let name =
        described.filter(|_| ty.is_primitive()).map_or_else(|| ty.to_string(), |(_, name, _)| (*name).to_owned());
    row.with_any("DATA_TYPE", described.map(|(.., code)| code))
        .with("TYPE_NAME", name)
        .with_any("COLUMN_SIZE", size)
        .with_any("DECIMAL_DIGITS", fraction_digits)
        .with_any("NUM_PREC_RADIX", id.max_precision().and(Some(10)))
}
