//! Bounds from ORC's statistics, leaving out those that some writer got wrong.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Date32Array, Decimal128Array, Float64Array, Int64Array, StringViewArray};
use arrow::array::{UInt64Array, new_null_array};
use arrow::compute::cast;
use orc_rust::proto::ColumnStatistics;

use super::tail::Tail;
use crate::calendar::{Calendar, FIRST_GREGORIAN_NANO};
use crate::format::ColumnBounds;
use crate::text::parse_decimal;
use crate::time::NANOS_PER_SECOND;
use crate::{HiveType, Result};

/// The writer version from which timestamp statistics no longer depend on the writer's zone.
const ZONELESS_STATISTICS: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Min,
    Max,
}

impl Side {
    fn pick<T>(self, min: T, max: T) -> T {
        if self == Self::Min { min } else { max }
    }
}

/// The bounds of a column of type `ty`, from the statistics and the row count of each chunk.
pub(super) fn bounds(
    tail: &Tail,
    ty: &HiveType,
    chunks: &[Option<&ColumnStatistics>],
    rows: &UInt64Array,
) -> Result<ColumnBounds> {
    let null_count = |(chunk, rows): (&Option<&ColumnStatistics>, &u64)| rows.checked_sub((*chunk)?.number_of_values?);
    let filled: Vec<_> = chunks.iter().map(|chunk| chunk.filter(|chunk| chunk.number_of_values() > 0)).collect();
    Ok(ColumnBounds {
        min: side_of(tail, ty, &filled, Side::Min)?,
        max: side_of(tail, ty, &filled, Side::Max)?,
        null_counts: chunks.iter().zip(rows.values()).map(null_count).collect(),
    })
}

fn side_of(tail: &Tail, ty: &HiveType, chunks: &[Option<&ColumnStatistics>], side: Side) -> Result<ArrayRef> {
    let each = chunks.iter().copied();
    let values: ArrayRef = match *ty {
        _ if !are_trusted(tail, ty) => new_null_array(&ty.arrow(), chunks.len()),
        HiveType::Boolean => Arc::new(BooleanArray::from_iter(each.map(|chunk| boolean(chunk?, side)))),
        HiveType::TinyInt | HiveType::SmallInt | HiveType::Int | HiveType::BigInt => {
            let each = each.map(|chunk| chunk?.int_statistics.as_ref());
            Arc::new(Int64Array::from_iter(each.map(|range| side.pick(range?.minimum, range?.maximum))))
        }
        HiveType::Float | HiveType::Double => Arc::new(Float64Array::from_iter(each.map(|chunk| double(chunk?, side)))),
        HiveType::Decimal(precision, scale) => {
            let values = each.map(|chunk| {
                let range = chunk?.decimal_statistics.as_ref()?;
                parse_decimal(side.pick(&range.minimum, &range.maximum).as_ref()?.as_bytes(), precision, scale)
            });
            Arc::new(Decimal128Array::from_iter(values).with_data_type(ty.arrow()))
        }
        HiveType::Date => Arc::new(Date32Array::from_iter(each.map(|chunk| {
            let range = chunk?.date_statistics.as_ref()?;
            Some(tail.calendar.read_day(side.pick(range.minimum, range.maximum)?.into()) as i32)
        }))),
        HiveType::Timestamp | HiveType::TimestampLocalTz => {
            let values = each.map(|chunk| timestamp(chunk?, tail.calendar, side));
            Arc::new(Decimal128Array::from_iter(values).with_data_type(ty.arrow()))
        }
        _ if ty.is_text() => Arc::new(StringViewArray::from_iter(each.map(|chunk| text(chunk?, ty, side)))),
        _ => new_null_array(&ty.arrow(), chunks.len()),
    };
    Ok(cast(&values, &ty.arrow())?)
}

/// The first Java writer got every maximum wrong, and its version 6 those of short decimals.
fn are_trusted(tail: &Tail, ty: &HiveType) -> bool {
    match ty {
        HiveType::Timestamp | HiveType::TimestampLocalTz => tail.writer_version >= ZONELESS_STATISTICS,
        HiveType::Decimal(..=18, _) if tail.footer.writer() == 0 && tail.writer_version == 6 => false,
        _ => tail.writer_version > 0,
    }
}

fn boolean(chunk: &ColumnStatistics, side: Side) -> Option<bool> {
    let trues = *chunk.bucket_statistics.as_ref()?.count.first()?;
    Some(side.pick(trues == chunk.number_of_values(), trues > 0))
}

/// Only the sum shows that there is a NaN, and the bounds do not tell the two zeros apart.
fn double(chunk: &ColumnStatistics, side: Side) -> Option<f64> {
    let range = chunk.double_statistics.as_ref().filter(|range| range.sum.is_some_and(|sum| !sum.is_nan()))?;
    let bound = side.pick(range.minimum, range.maximum)?;
    Some(if bound == 0.0 { side.pick(-0.0, 0.0) } else { bound })
}

/// Statistics count milliseconds, which writers round in different ways before 1970.
fn timestamp(chunk: &ColumnStatistics, calendar: Calendar, side: Side) -> Option<i128> {
    let range = chunk.timestamp_statistics.as_ref()?;
    let nanos = i128::from(side.pick(range.minimum_utc, range.maximum_utc)?) * 1_000_000;
    let doubt = if nanos < NANOS_PER_SECOND { NANOS_PER_SECOND } else { 0 };
    let bound = side.pick(nanos - doubt, nanos + doubt + 999_999);
    (calendar == Calendar::Proleptic || bound >= FIRST_GREGORIAN_NANO).then_some(bound)
}

fn text<'a>(chunk: &'a ColumnStatistics, ty: &HiveType, side: Side) -> Option<&'a str> {
    let range = chunk.string_statistics.as_ref()?;
    let (exact, rounded) = side.pick((&range.minimum, &range.lower_bound), (&range.maximum, &range.upper_bound));
    // A replacement character stands for bytes that were ordered differently.
    let bound = exact.as_ref().or(rounded.as_ref()).filter(|bound| !bound.contains('\u{fffd}'))?;
    match (ty, side) {
        // CHARs were compared with their padding, which sorts after control characters.
        (HiveType::Char(_), Side::Min) => bound.split(|letter| letter <= ' ').next(),
        _ => Some(bound),
    }
}
