//! The statistics of columns, whose bounds we keep as text and Hive by type.

use hive_serde::HiveType;
use hive_serde::text::{self, written};
use hive_serde::time::NANOS_PER_SECOND;
use hive_thrift::{Bytes, metastore as hms};

use crate::{ColumnStatistics, ColumnStatisticsMap, Field};

pub(crate) fn read_statistics(columns: Vec<hms::ColumnStatistics>) -> ColumnStatisticsMap {
    columns.into_iter().filter_map(|raw| Some((raw.column.to_lowercase(), read(raw.data)?))).collect()
}

fn read(data: hms::StatisticsData) -> Option<ColumnStatistics> {
    let count = |count: i64| u64::try_from(count).ok();
    macro_rules! ranged {
        ($data:expr, $spell:expr) => {
            $data.map(|data| ColumnStatistics {
                min: data.min.and_then($spell),
                max: data.max.and_then($spell),
                nulls: count(data.nulls),
                distinct: count(data.distinct),
                ..ColumnStatistics::default()
            })
        };
    }
    let booleans = data.booleans.map(|data| ColumnStatistics {
        trues: count(data.trues),
        falses: count(data.falses),
        nulls: count(data.nulls),
        ..ColumnStatistics::default()
    });
    let strings = data.strings.or(data.binaries).map(|data| ColumnStatistics {
        max_length: count(data.max_length),
        average_length: Some(data.average_length),
        nulls: count(data.nulls),
        distinct: data.distinct.and_then(count),
        ..ColumnStatistics::default()
    });
    let date = |(days,): (i64,)| i32::try_from(days).ok().map(|days| written(|out| text::write_date(out, days)));
    let time = |(seconds,): (i64,)| {
        let is_in_range = (-62_167_219_200..253_402_300_800).contains(&seconds);
        is_in_range.then(|| written(|out| text::write_timestamp(out, i128::from(seconds) * NANOS_PER_SECOND)))
    };
    (booleans.or(strings))
        .or(ranged!(data.longs, |value: i64| Some(value.to_string())))
        .or(ranged!(data.doubles, |value| Some(written(|out| text::write_double(out, value)))))
        .or(ranged!(data.decimals, spell_decimal))
        .or(ranged!(data.dates, date))
        .or(ranged!(data.timestamps, time))
}

fn spell_decimal(hms::Decimal { unscaled: Bytes(digits), scale }: hms::Decimal) -> Option<String> {
    let mut bytes = [if *digits.first()? >= 0x80 { 0xff } else { 0 }; 16];
    bytes[16usize.checked_sub(digits.len())?..].copy_from_slice(&digits);
    let scale = u8::try_from(scale).ok().filter(|scale| *scale <= 38)?;
    Some(written(|out| text::write_decimal_trimmed(out, i128::from_be_bytes(bytes), scale)))
}

/// Leaves out the columns of types for which Hive keeps none.
pub(crate) fn write_statistics(fields: &[Field], columns: &ColumnStatisticsMap) -> Vec<hms::ColumnStatistics> {
    let column = |Field { name, ty, .. }: &Field| {
        Some(hms::ColumnStatistics { column: name.clone(), ty: ty.to_string(), data: write(ty, columns.get(name)?)? })
    };
    fields.iter().filter_map(column).collect()
}

fn write(ty: &HiveType, of: &ColumnStatistics) -> Option<hms::StatisticsData> {
    let count = |count: Option<u64>| count.unwrap_or_default().cast_signed();
    let (nulls, distinct) = (count(of.nulls), count(of.distinct));
    macro_rules! ranged {
        ($kind:ident, $parse:expr) => {
            Some(hms::$kind {
                min: of.min.as_deref().and_then($parse),
                max: of.max.as_deref().and_then($parse),
                nulls,
                distinct,
            })
        };
    }
    let (max_length, average_length) = (count(of.max_length), of.average_length.unwrap_or_default());
    let strings = |distinct| Some(hms::Strings { max_length, average_length, nulls, distinct });
    let mut data = hms::StatisticsData::default();
    match *ty {
        HiveType::Boolean => {
            data.booleans = Some(hms::Booleans { trues: count(of.trues), falses: count(of.falses), nulls });
        }
        HiveType::Float | HiveType::Double => data.doubles = ranged!(Doubles, |at| text::parse_double(at.as_bytes())),
        HiveType::Decimal(precision, scale) => {
            data.decimals = ranged!(Decimals, |at| {
                let unscaled = Bytes(text::parse_decimal(at.as_bytes(), precision, scale)?.to_be_bytes().to_vec());
                Some(hms::Decimal { unscaled, scale: scale.into() })
            });
        }
        HiveType::Date => data.dates = ranged!(Times, |at| Some((text::parse_date(at.as_bytes())?.into(),))),
        HiveType::Timestamp => {
            let seconds = |at: &str| Some((text::parse_timestamp(at.as_bytes())?.div_euclid(NANOS_PER_SECOND) as i64,));
            data.timestamps = ranged!(Times, seconds);
        }
        HiveType::Binary => data.binaries = strings(None),
        _ if ty.is_text() => data.strings = strings(Some(distinct)),
        _ if ty.is_integer() => data.longs = ranged!(Longs, |at| at.parse().ok()),
        _ => return None,
    }
    Some(data)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_round_trip_in_every_ordered_type() {
        let cases = [
            ("bigint", "-7", "9000000000"),
            ("double", "-0.5", "1.0E20"),
            ("decimal(38,3)", "-12.5", "99999999999999999999999999999999999.999"),
            ("date", "0001-01-01", "9999-12-31"),
            ("timestamp", "1969-12-31 23:59:59", "9999-12-31 00:00:00"),
        ];
        for (ty, min, max) in cases {
            let (min, max) = (Some(min.to_owned()), Some(max.to_owned()));
            let of = ColumnStatistics { min, max, nulls: Some(1), distinct: Some(2), ..ColumnStatistics::default() };
            let columns = ColumnStatisticsMap::from([("c".to_owned(), of)]);
            assert_eq!(read_statistics(write_statistics(&[Field::new("c", ty.parse().unwrap())], &columns)), columns);
        }
    }
}
