//! An array seen as Hive values, for code that goes row by row: printers, encoders and hashes.

use std::ops::Range;

use arrow::array::*;
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};

use crate::{Column, Error, HiveType, Result};

/// One value. The parts of a nested one are rows of other views.
#[derive(Clone)]
pub(crate) enum Value<'a> {
    Null,
    Boolean(bool),
    TinyInt(i8),
    SmallInt(i16),
    Int(i32),
    BigInt(i64),
    Float(f32),
    Double(f64),
    /// The unscaled value and the scale.
    Decimal(i128, u8),
    String(&'a str),
    Varchar(&'a str),
    /// The text without padding, and the length to pad it to.
    Char(&'a str, u32),
    Binary(&'a [u8]),
    Date(i32),
    Timestamp(i128),
    TimestampLocalTz(i128),
    YearMonth(i32),
    DayTime(i128),
    Array(&'a View<'a>, Range<usize>),
    Map(&'a View<'a>, &'a View<'a>, Range<usize>),
    Struct(&'a [Column], &'a [View<'a>], usize),
    Union(u8, &'a View<'a>, usize),
}

pub(crate) struct View<'a> {
    ty: &'a HiveType,
    nulls: Option<&'a NullBuffer>,
    data: Data<'a>,
}

enum Data<'a> {
    Null,
    Boolean(&'a BooleanArray),
    Int8(&'a [i8]),
    Int16(&'a [i16]),
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Int128(&'a [i128]),
    Float32(&'a [f32]),
    Float64(&'a [f64]),
    Text(&'a StringViewArray),
    Binary(&'a BinaryArray),
    Array(&'a [i32], Box<View<'a>>),
    Map(&'a [i32], Box<[View<'a>; 2]>),
    Struct(&'a [Column], Vec<View<'a>>),
    Union(&'a [i8], Vec<View<'a>>),
}

impl<'a> View<'a> {
    pub fn new(array: &'a dyn Array, ty: &'a HiveType) -> Result<Self> {
        Self::try_new(array, ty)
            .ok_or_else(|| Error::invalid(format!("an array of {} does not hold the type {ty}", array.data_type())))
    }

    /// Views the columns of a batch.
    pub fn all(arrays: &'a [ArrayRef], columns: &'a [Column]) -> Result<Vec<Self>> {
        if arrays.len() != columns.len() {
            return Err(Error::invalid(format!("{} columns were given for {}", arrays.len(), columns.len())));
        }
        arrays.iter().zip(columns).map(|(array, column)| Self::new(array, &column.ty)).collect()
    }

    fn try_new(array: &'a dyn Array, ty: &'a HiveType) -> Option<Self> {
        use HiveType as T;
        let data = match ty {
            _ if array.data_type().is_null() => Data::Null,
            T::Void => Data::Null,
            T::Boolean => Data::Boolean(array.as_boolean_opt()?),
            T::TinyInt => Data::Int8(array.as_primitive_opt::<Int8Type>()?.values()),
            T::SmallInt => Data::Int16(array.as_primitive_opt::<Int16Type>()?.values()),
            T::Int | T::IntervalYearMonth => Data::Int32(array.as_primitive_opt::<Int32Type>()?.values()),
            T::Date => Data::Int32(array.as_primitive_opt::<Date32Type>()?.values()),
            T::BigInt => Data::Int64(array.as_primitive_opt::<Int64Type>()?.values()),
            T::Float => Data::Float32(array.as_primitive_opt::<Float32Type>()?.values()),
            T::Double => Data::Float64(array.as_primitive_opt::<Float64Type>()?.values()),
            T::Decimal(..) | T::Timestamp | T::TimestampLocalTz | T::IntervalDayTime => {
                Data::Int128(array.as_primitive_opt::<Decimal128Type>()?.values())
            }
            T::String | T::Varchar(_) | T::Char(_) => Data::Text(array.as_string_view_opt()?),
            T::Binary => Data::Binary(array.as_binary_opt()?),
            T::Array(element) => {
                let list = array.as_list_opt::<i32>()?;
                Data::Array(list.value_offsets(), Box::new(Self::try_new(list.values(), element)?))
            }
            T::Map(key, value) => {
                let map = array.as_map_opt()?;
                let parts = [Self::try_new(map.keys(), key)?, Self::try_new(map.values(), value)?];
                Data::Map(map.value_offsets(), Box::new(parts))
            }
            T::Struct(fields) => Data::Struct(fields, Self::all(array.as_struct_opt()?.columns(), fields).ok()?),
            T::Union(types) => {
                let (tags, arrays) = array.as_struct_opt()?.columns().split_first()?;
                let views = arrays.iter().zip(types.iter()).map(|(array, ty)| Self::try_new(array, ty));
                Data::Union(tags.as_primitive_opt::<Int8Type>()?.values(), views.collect::<Option<_>>()?)
            }
        };
        Some(Self { ty, nulls: array.nulls(), data })
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return Value::Null;
        }
        let rows = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match (&self.data, self.ty) {
            (Data::Null, _) => Value::Null,
            (Data::Boolean(values), _) => Value::Boolean(values.value(row)),
            (Data::Int8(values), _) => Value::TinyInt(values[row]),
            (Data::Int16(values), _) => Value::SmallInt(values[row]),
            (Data::Int32(values), HiveType::Date) => Value::Date(values[row]),
            (Data::Int32(values), HiveType::IntervalYearMonth) => Value::YearMonth(values[row]),
            (Data::Int32(values), _) => Value::Int(values[row]),
            (Data::Int64(values), _) => Value::BigInt(values[row]),
            (Data::Int128(values), HiveType::Decimal(_, scale)) => Value::Decimal(values[row], *scale),
            (Data::Int128(values), HiveType::Timestamp) => Value::Timestamp(values[row]),
            (Data::Int128(values), HiveType::TimestampLocalTz) => Value::TimestampLocalTz(values[row]),
            (Data::Int128(values), _) => Value::DayTime(values[row]),
            (Data::Float32(values), _) => Value::Float(values[row]),
            (Data::Float64(values), _) => Value::Double(values[row]),
            (Data::Text(values), HiveType::Char(length)) => Value::Char(values.value(row), *length),
            (Data::Text(values), HiveType::Varchar(_)) => Value::Varchar(values.value(row)),
            (Data::Text(values), _) => Value::String(values.value(row)),
            (Data::Binary(values), _) => Value::Binary(values.value(row)),
            (Data::Array(offsets, elements), _) => Value::Array(elements, rows(offsets)),
            (Data::Map(offsets, parts), _) => Value::Map(&parts[0], &parts[1], rows(offsets)),
            (Data::Struct(fields, views), _) => Value::Struct(fields, views, row),
            (Data::Union(tags, views), _) => {
                views.get(tags[row] as usize).map_or(Value::Null, |view| Value::Union(tags[row] as u8, view, row))
            }
        }
    }
}

/// The number of spaces that pad a CHAR.
pub(crate) fn padding(text: &str, length: u32) -> usize {
    (length as usize).saturating_sub(text.chars().count())
}
