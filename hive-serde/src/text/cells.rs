//! Whole columns of primitive values, read from text.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::*;

use super::*;
use crate::time::Zone;
use crate::{Error, HiveType, Result};

/// The bytes of one value, or NULL.
pub(crate) type Cell<'a> = Option<&'a [u8]>;

/// Reads values of a primitive type by the rules for a file's fields. Those that do not fit are NULL.
pub fn parse_array<'a>(
    texts: impl IntoIterator<Item = Option<&'a str>>,
    ty: &HiveType,
    zone: impl Into<Zone>,
) -> Result<ArrayRef> {
    let cells: Vec<Cell> = texts.into_iter().map(|text| text.map(str::as_bytes)).collect();
    CellParser { cells: &cells, misfit: &mut |_| {} }.parse(ty, zone.into())
}

/// Turns cells into an array, and tells `misfit` of each that it cannot read.
pub(crate) struct CellParser<'a> {
    pub cells: &'a [Cell<'a>],
    pub misfit: &'a mut dyn FnMut(&[u8]),
}

impl CellParser<'_> {
    pub fn parse(self, ty: &HiveType, zone: Zone) -> Result<ArrayRef> {
        Ok(match ty {
            HiveType::Void => Arc::new(NullArray::new(self.cells.len())),
            HiveType::Boolean => self.booleans(parse_boolean),
            HiveType::TinyInt => self.primitives::<Int8Type>(ty, parse_int),
            HiveType::SmallInt => self.primitives::<Int16Type>(ty, parse_int),
            HiveType::Int => self.primitives::<Int32Type>(ty, parse_int),
            HiveType::BigInt => self.primitives::<Int64Type>(ty, parse_int),
            HiveType::Float => self.primitives::<Float32Type>(ty, parse_float),
            HiveType::Double => self.primitives::<Float64Type>(ty, parse_double),
            &HiveType::Decimal(precision, scale) => self.wide(ty, |text| parse_decimal(text, precision, scale)),
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) => self.strings(ty),
            HiveType::Binary => Arc::new(BinaryArray::from_iter(self.cells)),
            HiveType::Date => self.primitives::<Date32Type>(ty, parse_date),
            HiveType::Timestamp => self.wide(ty, parse_timestamp),
            HiveType::TimestampLocalTz => self.wide(ty, |text| parse_timestamp_tz(text, zone)),
            HiveType::IntervalYearMonth => self.primitives::<Int32Type>(ty, parse_year_month),
            HiveType::IntervalDayTime => self.wide(ty, parse_day_time),
            _ => return Err(Error::invalid(format!("a value of type {ty} cannot be read from plain text"))),
        })
    }

    pub fn primitives<T: ArrowPrimitiveType>(
        self,
        ty: &HiveType,
        mut parse: impl FnMut(&[u8]) -> Option<T::Native>,
    ) -> ArrayRef {
        let mut null_rows = Vec::new();
        let values = self.cells.iter().enumerate().map(|(row, cell)| {
            cell.and_then(&mut parse).unwrap_or_else(|| {
                null_rows.push(row);
                T::Native::default()
            })
        });
        let values: Vec<_> = values.collect();
        let mut nulls = NullBufferBuilder::new(values.len());
        nulls.append_n_non_nulls(values.len());
        for row in null_rows {
            nulls.set_bit(row, false);
            self.cells[row].into_iter().for_each(&mut *self.misfit);
        }
        Arc::new(PrimitiveArray::<T>::new(values.into(), nulls.finish()).with_data_type(ty.arrow()))
    }

    /// Decimals, timestamps and day-time intervals.
    pub fn wide(self, ty: &HiveType, parse: impl FnMut(&[u8]) -> Option<i128>) -> ArrayRef {
        self.primitives::<Decimal128Type>(ty, parse)
    }

    pub fn booleans(self, parse: impl Fn(&[u8]) -> Option<bool>) -> ArrayRef {
        let values = self.cells.iter().map(|cell| {
            let value = parse((*cell)?);
            if value.is_none() {
                (self.misfit)((*cell)?);
            }
            value
        });
        Arc::new(BooleanArray::from_iter(values))
    }

    /// Bytes that are not UTF-8 become U+FFFD.
    pub fn strings(self, ty: &HiveType) -> ArrayRef {
        let mut builder = StringViewBuilder::with_capacity(self.cells.len());
        for cell in self.cells {
            let Some(bytes) = cell else {
                builder.append_null();
                continue;
            };
            let text = simdutf8::basic::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
                (self.misfit)(bytes);
                String::from_utf8_lossy(bytes)
            });
            builder.append_value(fit_text(&text, ty));
        }
        Arc::new(builder.finish())
    }
}
