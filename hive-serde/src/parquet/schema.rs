//! Parquet's schemas: the one that Hive writes for a table, and the one that the crate is shown for a file.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{Type, TypePtr};

use super::int96;
use crate::text::POWERS_OF_TEN;
use crate::{Column, HiveType};

/// Timestamps are INT96 unless they have a unit.
pub(super) fn of_table(columns: &[Column], unit: Option<TimeUnit>) -> Result<TypePtr> {
    Ok(Arc::new(Type::group_type_builder("hive_schema").with_fields(fields(columns, unit)?).build()?))
}

fn fields(columns: &[Column], unit: Option<TimeUnit>) -> Result<Vec<TypePtr>> {
    columns.iter().map(|column| field(&column.name, &column.ty, Repetition::OPTIONAL, unit)).collect()
}

fn field(name: &str, ty: &HiveType, repetition: Repetition, unit: Option<TimeUnit>) -> Result<TypePtr> {
    let optional = |name, ty| field(name, ty, Repetition::OPTIONAL, unit);
    let repeated = |name, fields| group(name, Repetition::REPEATED, None, fields);
    let primitive = |physical, logical| {
        Type::primitive_type_builder(name, physical).with_repetition(repetition).with_logical_type(logical)
    };
    let builder = match ty {
        HiveType::Boolean => primitive(Physical::BOOLEAN, None),
        HiveType::TinyInt => primitive(Physical::INT32, Some(LogicalType::integer(8, true))),
        HiveType::SmallInt => primitive(Physical::INT32, Some(LogicalType::integer(16, true))),
        HiveType::Int => primitive(Physical::INT32, None),
        HiveType::BigInt => primitive(Physical::INT64, None),
        HiveType::Float => primitive(Physical::FLOAT, None),
        HiveType::Double => primitive(Physical::DOUBLE, None),
        &HiveType::Decimal(precision, scale) => {
            let bits = i128::BITS - POWERS_OF_TEN[usize::from(precision)].leading_zeros() + 1;
            primitive(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::decimal(scale.into(), precision.into())))
                .with_length(bits.div_ceil(8) as i32)
                .with_precision(precision.into())
                .with_scale(scale.into())
        }
        HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) => {
            primitive(Physical::BYTE_ARRAY, Some(LogicalType::String))
        }
        HiveType::Binary => primitive(Physical::BYTE_ARRAY, None),
        HiveType::Date => primitive(Physical::INT32, Some(LogicalType::Date)),
        HiveType::Timestamp => match unit {
            Some(unit) => primitive(Physical::INT64, Some(LogicalType::timestamp(false, unit))),
            None => primitive(Physical::INT96, None),
        },
        HiveType::Array(element) => {
            let bag = repeated("bag", vec![optional("array_element", element)?])?;
            return group(name, repetition, Some(LogicalType::List), vec![bag]);
        }
        HiveType::Map(key, value) => {
            let pair = vec![field("key", key, Repetition::REQUIRED, unit)?, optional("value", value)?];
            return group(name, repetition, Some(LogicalType::Map), vec![repeated("key_value", pair)?]);
        }
        HiveType::Struct(columns) if !columns.is_empty() => {
            return group(name, repetition, None, fields(columns, unit)?);
        }
        _ => return Err(ParquetError::External(format!("it cannot store the type {ty}").into())),
    };
    Ok(Arc::new(builder.build()?))
}

fn group(name: &str, repetition: Repetition, logical: Option<LogicalType>, fields: Vec<TypePtr>) -> Result<TypePtr> {
    let group = Type::group_type_builder(name).with_repetition(repetition).with_logical_type(logical);
    Ok(Arc::new(group.with_fields(fields).build()?))
}

/// The same schema with twelve bytes in place of each INT96.
pub(super) fn without_int96(ty: &TypePtr) -> Result<TypePtr> {
    match &**ty {
        Type::PrimitiveType { basic_info, physical_type: Physical::INT96, .. } => {
            let bytes = Type::primitive_type_builder(ty.name(), Physical::FIXED_LEN_BYTE_ARRAY);
            Ok(Arc::new(bytes.with_length(int96::SIZE as i32).with_repetition(basic_info.repetition()).build()?))
        }
        Type::PrimitiveType { .. } => Ok(ty.clone()),
        Type::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(without_int96).collect::<Result<_>>()?;
            Ok(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
        }
    }
}

/// The same field with views in place of strings.
pub(super) fn with_string_views(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Utf8 => DataType::Utf8View,
        DataType::List(item) => DataType::List(with_string_views(item)),
        DataType::Map(entries, is_sorted) => DataType::Map(with_string_views(entries), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(with_string_views).collect()),
        other => other.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}
