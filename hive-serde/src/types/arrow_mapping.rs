//! The Arrow type of each Hive type. Build nested arrays with these fields, so that types compare equal.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};

use super::{Column, HiveType, MAX_DECIMAL_PRECISION};

/// Carries timestamps and day-time intervals. No Arrow unit holds year 9999 with nine digits.
pub const NANOS_TYPE: DataType = DataType::Decimal128(38, 9);

impl HiveType {
    pub fn arrow(&self) -> DataType {
        match self {
            Self::Void => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::TinyInt => DataType::Int8,
            Self::SmallInt => DataType::Int16,
            Self::Int | Self::IntervalYearMonth => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
            Self::String | Self::Varchar(_) | Self::Char(_) => DataType::Utf8View,
            Self::Binary => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Timestamp | Self::TimestampLocalTz | Self::IntervalDayTime => NANOS_TYPE,
            Self::Array(element) => DataType::List(list_item(element)),
            Self::Map(key, value) => DataType::Map(map_entries(key, value), false),
            Self::Struct(fields) => DataType::Struct(struct_fields(fields)),
            Self::Union(alternatives) => DataType::Struct(union_fields(alternatives)),
        }
    }

    /// The Hive type that holds the values of someone else's Arrow type, if one does.
    pub fn for_arrow(data_type: &DataType) -> Option<Self> {
        use DataType as T;
        Some(match data_type {
            T::Null => Self::Void,
            T::Boolean => Self::Boolean,
            T::Int8 => Self::TinyInt,
            T::Int16 | T::UInt8 => Self::SmallInt,
            T::Int32 | T::UInt16 => Self::Int,
            T::Int64 | T::UInt32 => Self::BigInt,
            T::UInt64 => Self::Decimal(20, 0),
            T::Float16 | T::Float32 => Self::Float,
            T::Float64 => Self::Double,
            T::Decimal32(p, s) | T::Decimal64(p, s) | T::Decimal128(p, s) | T::Decimal256(p, s)
                if *p <= MAX_DECIMAL_PRECISION =>
            {
                Self::Decimal(*p, u8::try_from(*s).ok()?)
            }
            T::Utf8 | T::LargeUtf8 | T::Utf8View => Self::String,
            T::Binary | T::LargeBinary | T::BinaryView | T::FixedSizeBinary(_) => Self::Binary,
            T::Date32 | T::Date64 => Self::Date,
            T::Timestamp(_, None) => Self::Timestamp,
            T::Timestamp(_, Some(_)) => Self::TimestampLocalTz,
            T::Dictionary(_, values) => Self::for_arrow(values)?,
            T::List(item) | T::LargeList(item) | T::FixedSizeList(item, _) => {
                Self::array(Self::for_arrow(item.data_type())?)
            }
            T::Map(entries, _) => match Self::for_arrow(entries.data_type())? {
                Self::Struct(pair) if pair.len() == 2 => Self::map(pair[0].ty.clone(), pair[1].ty.clone()),
                _ => return None,
            },
            T::Struct(fields) => Self::Struct(
                fields
                    .iter()
                    .map(|field| Some(Column::new(field.name(), Self::for_arrow(field.data_type())?)))
                    .collect::<Option<_>>()?,
            ),
            _ => return None,
        })
    }
}

impl Column {
    pub fn field(&self) -> Field {
        Field::new(&self.name, self.ty.arrow(), true)
    }
}

pub fn schema_of(columns: &[Column]) -> SchemaRef {
    Arc::new(Schema::new(struct_fields(columns)))
}

pub fn list_item(element: &HiveType) -> FieldRef {
    Arc::new(Field::new_list_field(element.arrow(), true))
}

pub fn map_entries(key: &HiveType, value: &HiveType) -> FieldRef {
    let pair = [Field::new("key", key.arrow(), false), Field::new("value", value.arrow(), true)];
    Arc::new(Field::new("entries", DataType::Struct(pair.into_iter().collect()), false))
}

pub fn struct_fields(columns: &[Column]) -> Fields {
    columns.iter().map(Column::field).collect()
}

/// A union is a struct of `tag` and one field for each alternative, all NULL but the tagged one.
/// Few kernels take Arrow's own unions.
pub fn union_fields(alternatives: &[HiveType]) -> Fields {
    let values = alternatives.iter().enumerate().map(|(tag, ty)| Field::new(format!("field{tag}"), ty.arrow(), true));
    std::iter::once(Field::new("tag", DataType::Int8, true)).chain(values).collect()
}
