//! Random arrays with the shapes that encodings tell apart: runs, steps, outliers, few or many distinct values.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{cast, nullif};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::HiveType;
use crate::evolve::{fit_texts, list_array, map_array, struct_array};
use crate::text::POWERS_OF_TEN;
use crate::time::NANOS_PER_DAY;

const DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;

pub(super) fn integers(random: &mut StdRng, rows: usize) -> Vec<i64> {
    let mut values = Vec::new();
    while values.len() < rows {
        let mut last =
            *[0, i64::MIN, i64::MAX, random.random::<i64>() >> random.random_range(0..64)].choose(random).unwrap();
        let (base, shift, shape) = (last, random.random_range(0..64), random.random_range(0..7));
        for _ in 0..random.random_range(1..=rows.min(900)) {
            let noise = random.random::<i64>() >> shift;
            last = match shape {
                0 => last,
                1 => last.wrapping_add(shift - 32),
                2 => last.wrapping_add(noise.saturating_abs()),
                3 => last.wrapping_sub(noise & 1),
                4 if random.random_ratio(99, 100) => base.wrapping_add(noise & 7),
                4 => base.wrapping_add(noise.saturating_abs()),
                _ => base.wrapping_add(noise),
            };
            values.push(last);
        }
    }
    values.truncate(rows);
    values
}

/// `tick` is the finest step of timestamps, in nanoseconds.
pub(super) fn array(random: &mut StdRng, ty: &HiveType, rows: usize, tick: i128) -> ArrayRef {
    let share = *[0.0, 0.0, 0.0, 0.1, 0.6, 1.0].choose(random).unwrap();
    let hidden: BooleanArray = (0..rows).map(|_| Some(random.random_bool(share))).collect();
    nullif(&values(random, ty, rows, tick), &hidden).unwrap()
}

fn values(random: &mut StdRng, ty: &HiveType, rows: usize, tick: i128) -> ArrayRef {
    let numbers = integers(random, rows).into_iter();
    let day = |number: i64| DAYS.start() + number.rem_euclid(DAYS.end() - DAYS.start() + 1);
    let offsets = OffsetBuffer::<i32>::from_lengths(numbers.clone().map(|number| (number & 3) as usize));
    let items = offsets[rows] as usize;
    match ty {
        HiveType::Boolean => Arc::new(BooleanArray::from_iter(numbers.map(|number| Some(number & 1 == 1)))),
        HiveType::TinyInt => Arc::new(Int8Array::from_iter_values(numbers.map(|number| number as i8))),
        HiveType::SmallInt => Arc::new(Int16Array::from_iter_values(numbers.map(|number| number as i16))),
        HiveType::Int => Arc::new(Int32Array::from_iter_values(numbers.map(|number| number as i32))),
        HiveType::BigInt => Arc::new(Int64Array::from_iter_values(numbers)),
        HiveType::Float => Arc::new(Float32Array::from_iter_values(numbers.map(|bits| f32::from_bits(bits as u32)))),
        HiveType::Double => Arc::new(Float64Array::from_iter_values(numbers.map(|bits| f64::from_bits(bits as u64)))),
        HiveType::Decimal(precision, _) => {
            let values = numbers.map(|number| {
                i128::from(number) * i128::from(number >> 1 | 1).abs() % POWERS_OF_TEN[usize::from(*precision)]
            });
            Arc::new(Decimal128Array::from_iter_values(values).with_data_type(ty.arrow()))
        }
        HiveType::Date => Arc::new(Date32Array::from_iter_values(numbers.map(|number| day(number) as i32))),
        HiveType::Timestamp | HiveType::TimestampLocalTz => {
            let time = |number: i64| i128::from(number) % (NANOS_PER_DAY / tick) * tick;
            let times = numbers.map(|number| i128::from(day(number >> 8)) * NANOS_PER_DAY + time(number).abs());
            Arc::new(Decimal128Array::from_iter_values(times).with_data_type(ty.arrow()))
        }
        HiveType::Binary => cast(&values(random, &HiveType::String, rows, tick), &ty.arrow()).unwrap(),
        HiveType::Array(element) => list_array(offsets, array(random, element, items, tick), None).unwrap(),
        HiveType::Map(_, value) => {
            let keys = offsets.lengths().flat_map(|length| &["a", "b", "c"][..length]);
            map_array(
                offsets.clone(),
                Arc::new(StringViewArray::from_iter_values(keys)),
                array(random, value, items, tick),
                None,
            )
            .unwrap()
        }
        HiveType::Struct(fields) => {
            struct_array(ty, fields.iter().map(|field| array(random, &field.ty, rows, tick)).collect(), None, rows)
                .unwrap()
        }
        HiveType::Union(alternatives) => {
            let tags =
                Int8Array::from_iter_values(numbers.map(|number| number.rem_euclid(alternatives.len() as i64) as i8));
            let columns = alternatives.iter().zip(0..).map(|(ty, tag)| {
                nullif(&values(random, ty, rows, tick), &BooleanArray::from_unary(&tags, |other| other != tag)).unwrap()
            });
            let columns = std::iter::once(Arc::new(tags.clone()) as ArrayRef).chain(columns).collect();
            struct_array(ty, columns, None::<NullBuffer>, rows).unwrap()
        }
        _ => {
            let text = |number: i64| {
                ["", "\t", "é ", "🐝"][(number & 3) as usize].to_owned()
                    + &number.to_string().repeat((number % 3).unsigned_abs() as usize)
            };
            Arc::new(fit_texts(StringViewArray::from_iter_values(numbers.map(text)), ty))
        }
    }
}
