//! Converts between anyone's Arrow arrays and those of [`HiveType::arrow`].

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, new_null_array};
use arrow::compute::{CastOptions, cast, cast_with_options};
use arrow::datatypes::{
    DataType, Decimal128Type, Field, Fields, Int32Type, Int64Type, IntervalMonthDayNano, IntervalMonthDayNanoType,
    IntervalUnit, IntervalYearMonthType, TimeUnit,
};

use crate::evolve::{field_types, fit_texts, list_array, map_array, map_leaves, struct_array};
use crate::text::{write_timestamp, written};
use crate::time::{NANOS_PER_DAY, Zone};
use crate::types::{NANOS_TYPE, struct_fields, union_fields};
use crate::{Error, HiveType, Result};

/// Converts an array of any Arrow type that holds values of `ty`. Struct fields match by position.
pub fn to_hive(array: &ArrayRef, ty: &HiveType) -> Result<ArrayRef> {
    use {DataType as D, HiveType as T};
    let nulls = array.nulls().cloned();
    match (array.data_type(), ty) {
        (D::Null, _) | (_, T::Void) => Ok(new_null_array(&ty.arrow(), array.len())),
        (D::Dictionary(_, values), _) => to_hive(&cast(array, values)?, ty),
        (D::LargeList(item) | D::FixedSizeList(item, _), T::Array(_)) => {
            to_hive(&cast(array, &D::List(item.clone()))?, ty)
        }
        (D::List(_), T::Array(element)) => {
            let list = array.as_list::<i32>();
            list_array(list.offsets().clone(), to_hive(list.values(), element)?, nulls)
        }
        (D::Map(..), T::Map(key, value)) => {
            let map = array.as_map();
            map_array(map.offsets().clone(), to_hive(map.keys(), key)?, to_hive(map.values(), value)?, nulls)
        }
        (D::Struct(fields), T::Struct(_) | T::Union(_)) if fields.len() == field_types(ty).len() => {
            let columns = array.as_struct().columns().iter().zip(field_types(ty));
            struct_array(
                ty,
                columns.map(|(column, ty)| to_hive(column, ty)).collect::<Result<_>>()?,
                nulls,
                array.len(),
            )
        }
        (D::Timestamp(unit, _), T::Timestamp | T::TimestampLocalTz) | (D::Duration(unit), T::IntervalDayTime) => {
            let unit = nanos_in(*unit);
            let ticks = cast(array, &D::Int64)?;
            let nanos = ticks.as_primitive::<Int64Type>().unary::<_, Decimal128Type>(|ticks| i128::from(ticks) * unit);
            Ok(Arc::new(nanos.with_data_type(NANOS_TYPE)))
        }
        (D::Interval(_), T::IntervalYearMonth | T::IntervalDayTime) => interval_to_hive(array, ty),
        (_, T::Varchar(_) | T::Char(_)) => {
            Ok(Arc::new(fit_texts(cast_exactly(array, &D::Utf8View)?.as_string_view().clone(), ty)))
        }
        (from, _) if !ty.is_primitive() => {
            Err(Error::invalid(format!("an array of {from} does not hold the type {ty}")))
        }
        _ => cast_exactly(array, &ty.arrow()),
    }
}

fn cast_exactly(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(array, to, &CastOptions { safe: false, ..Default::default() })?)
}

fn interval_to_hive(array: &ArrayRef, ty: &HiveType) -> Result<ArrayRef> {
    let intervals = cast(array, &DataType::Interval(IntervalUnit::MonthDayNano))?;
    let intervals = intervals.as_primitive::<IntervalMonthDayNanoType>();
    let nanos = |span: IntervalMonthDayNano| i128::from(span.days) * NANOS_PER_DAY + i128::from(span.nanoseconds);
    let in_months = *ty == HiveType::IntervalYearMonth;
    if intervals.iter().flatten().any(|span| if in_months { nanos(span) != 0 } else { span.months != 0 }) {
        return Err(Error::invalid(format!("an interval of both months and days does not fit {ty}")));
    }
    Ok(match in_months {
        true => Arc::new(intervals.unary::<_, Int32Type>(|span| span.months)),
        false => Arc::new(intervals.unary::<_, Decimal128Type>(nanos).with_data_type(NANOS_TYPE)),
    })
}

fn nanos_in(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

/// How timestamps are shown to Arrow, none of whose units holds all of Hive's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum TimestampUnit {
    /// A value with finer digits is an error.
    #[default]
    Micros,
    /// Finer digits are dropped.
    TruncatedMicros,
    /// A value outside the years 1677 to 2262 is an error.
    Nanos,
}

/// Converts Hive's values to the Arrow types that other programs expect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Export {
    pub timestamps: TimestampUnit,
    /// Labels TIMESTAMP WITH LOCAL TIME ZONE.
    pub time_zone: Zone,
}

impl Export {
    pub fn data_type(&self, ty: &HiveType) -> DataType {
        match ty {
            HiveType::Timestamp => DataType::Timestamp(self.unit(), None),
            HiveType::TimestampLocalTz => DataType::Timestamp(self.unit(), Some(self.zone_label().into())),
            HiveType::IntervalYearMonth => DataType::Interval(IntervalUnit::YearMonth),
            HiveType::IntervalDayTime => DataType::Interval(IntervalUnit::MonthDayNano),
            HiveType::Array(element) => DataType::new_list(self.data_type(element), true),
            HiveType::Map(key, value) => {
                let pair =
                    [Field::new("key", self.data_type(key), false), Field::new("value", self.data_type(value), true)];
                DataType::Map(Arc::new(Field::new_struct("entries", pair.to_vec(), false)), false)
            }
            HiveType::Struct(_) | HiveType::Union(_) => DataType::Struct(self.fields(ty)),
            _ => ty.arrow(),
        }
    }

    /// Converts an array of `ty.arrow()` to one of `self.data_type(ty)`.
    pub fn array(&self, array: &ArrayRef, ty: &HiveType) -> Result<ArrayRef> {
        map_leaves(&to_hive(array, ty)?, ty, &mut |leaf, ty| self.leaf(leaf, ty))
    }

    fn leaf(&self, array: &ArrayRef, ty: &HiveType) -> Result<ArrayRef> {
        Ok(match ty {
            HiveType::Timestamp | HiveType::TimestampLocalTz => {
                let ticks: Int64Array = array.as_primitive::<Decimal128Type>().try_unary(|nanos| self.ticks(nanos))?;
                cast(&ticks, &self.data_type(ty))?
            }
            HiveType::IntervalYearMonth => {
                Arc::new(array.as_primitive::<Int32Type>().reinterpret_cast::<IntervalYearMonthType>())
            }
            HiveType::IntervalDayTime => Arc::new(
                array.as_primitive::<Decimal128Type>().try_unary::<_, IntervalMonthDayNanoType, _>(days_and_nanos)?,
            ),
            _ => array.clone(),
        })
    }

    fn fields(&self, ty: &HiveType) -> Fields {
        let names = match ty {
            HiveType::Union(alternatives) => union_fields(alternatives),
            HiveType::Struct(fields) => struct_fields(fields),
            _ => Fields::empty(),
        };
        names
            .iter()
            .zip(field_types(ty))
            .map(|(field, ty)| Field::new(field.name(), self.data_type(ty), true))
            .collect()
    }

    fn unit(&self) -> TimeUnit {
        if self.timestamps == TimestampUnit::Nanos { TimeUnit::Nanosecond } else { TimeUnit::Microsecond }
    }

    /// Arrow knows regions and bare offsets, but not `GMT+8`.
    fn zone_label(&self) -> String {
        match self.time_zone {
            Zone::Region(region) => region.name().to_owned(),
            Zone::Fixed(offset, _) => {
                format!(
                    "{}{:02}:{:02}",
                    if offset < 0 { '-' } else { '+' },
                    offset.abs() / 3600,
                    offset.abs() / 60 % 60
                )
            }
        }
    }

    fn ticks(&self, nanos: i128) -> Result<i64> {
        let refuse =
            |why: &str| Error::invalid(format!("the timestamp {} {why}", written(|out| write_timestamp(out, nanos))));
        let unit = nanos_in(self.unit());
        if self.timestamps == TimestampUnit::Micros && nanos % unit != 0 {
            return Err(refuse(
                "is finer than microseconds; choose TimestampUnit::Nanos or TimestampUnit::TruncatedMicros",
            ));
        }
        i64::try_from(nanos.div_euclid(unit)).map_err(|_| {
            refuse("is outside the range of Arrow's unit; TimestampUnit::Micros holds the years 0001 to 9999")
        })
    }
}

fn days_and_nanos(nanos: i128) -> Result<IntervalMonthDayNano> {
    let days = i32::try_from(nanos / NANOS_PER_DAY).map_err(|_| Error::invalid("an interval is too long for Arrow"))?;
    Ok(IntervalMonthDayNano::new(0, days, (nanos % NANOS_PER_DAY) as i64))
}

#[cfg(test)]
mod tests {
    use arrow::array::{DictionaryArray, TimestampSecondArray};
    use arrow::buffer::OffsetBuffer;
    use arrow::datatypes::Int8Type;

    use super::*;
    use crate::text::{Printer, parse_array};

    fn export(text: &str, timestamps: TimestampUnit) -> Result<String> {
        let ty = HiveType::array(HiveType::Timestamp);
        let times = parse_array([Some("9999-01-01 00:00:00.000000001"), Some(text)], &HiveType::Timestamp, Zone::UTC)?;
        let lists = list_array(OffsetBuffer::from_lengths([1, 1]), times, None)?.slice(1, 1);
        let export = Export { timestamps, time_zone: Zone::UTC };
        let exported = export.array(&lists, &ty)?;
        assert_eq!(*exported.data_type(), export.data_type(&ty));
        Ok(Printer::new(&to_hive(&exported, &ty)?, &ty, Zone::UTC)?.text(0))
    }

    #[test]
    fn digits_are_lost_only_on_request() {
        let fine = "1969-12-31 23:59:59.999999999";
        assert!(export(fine, TimestampUnit::Micros).unwrap_err().to_string().contains("TimestampUnit::Nanos"));
        assert_eq!(export(fine, TimestampUnit::Nanos).unwrap(), format!("[\"{fine}\"]"));
        assert_eq!(export(fine, TimestampUnit::TruncatedMicros).unwrap(), r#"["1969-12-31 23:59:59.999999"]"#);
        assert_eq!(export("9999-12-31", TimestampUnit::Micros).unwrap(), r#"["9999-12-31 00:00:00"]"#);
        assert!(export("9999-12-31", TimestampUnit::Nanos).is_err());
    }

    #[test]
    fn foreign_arrays_become_canonical() {
        let words: ArrayRef = Arc::new(DictionaryArray::<Int8Type>::from_iter(["ab  cd"]));
        assert_eq!(to_hive(&words, &HiveType::Char(4)).unwrap().as_string_view().value(0), "ab");
        let seconds: ArrayRef = Arc::new(TimestampSecondArray::from(vec![-1]).with_timezone("+01:00"));
        let instants = to_hive(&seconds, &HiveType::TimestampLocalTz).unwrap();
        assert_eq!(instants.as_primitive::<Decimal128Type>().value(0), -1_000_000_000);
    }
}
