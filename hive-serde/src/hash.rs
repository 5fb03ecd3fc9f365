//! Hive's two hash functions, bit for bit. They decide a row's bucket, so their quirks are kept.

use arrow::array::{Array, ArrayRef};

use crate::calendar::Calendar;
use crate::text::normalize;
use crate::time::{NANOS_PER_SECOND, Zone, split_second};
use crate::view::{Value, View};
use crate::writable::{big_integer, put_timestamp};
use crate::{HiveType, Result};

/// A table's `bucketing_version`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum HashVersion {
    /// Java's `hashCode`, and the function `hash`.
    V1,
    /// Murmur3, and the function `murmur_hash`.
    V2,
}

/// The hash of each value. That of NULL is 0.
pub fn hash_array(version: HashVersion, array: &dyn Array, ty: &HiveType) -> Result<Vec<i32>> {
    let view = View::new(array, ty)?;
    Ok((0..array.len()).map(|row| hash(version, Zone::UTC, view.get(row))).collect())
}

/// The hash of each row of columns that have the same length. Buckets are those of a Hive that runs in UTC.
pub fn hash_columns(version: HashVersion, columns: &[(ArrayRef, HiveType)]) -> Result<Vec<i32>> {
    hash_columns_in(Zone::UTC, version, columns)
}

/// Version 1 hashes a TIMESTAMP as an instant in the JVM's `zone`.
pub fn hash_columns_in(zone: Zone, version: HashVersion, columns: &[(ArrayRef, HiveType)]) -> Result<Vec<i32>> {
    let mut hashes = vec![0; columns.first().map_or(0, |(array, _)| array.len())];
    for (array, ty) in columns {
        let view = View::new(array, ty)?;
        for (row, sum) in hashes.iter_mut().enumerate() {
            *sum = combine(*sum, hash(version, zone, view.get(row)));
        }
    }
    Ok(hashes)
}

pub fn bucket_number(hash: i32, buckets: u32) -> u32 {
    (hash & i32::MAX) as u32 % buckets.max(1)
}

pub fn bucket_numbers(version: HashVersion, columns: &[(ArrayRef, HiveType)], buckets: u32) -> Result<Vec<u32>> {
    Ok(hash_columns(version, columns)?.into_iter().map(|hash| bucket_number(hash, buckets)).collect())
}

fn combine(sum: i32, hash: i32) -> i32 {
    sum.wrapping_mul(31).wrapping_add(hash)
}

fn fold(bits: i64) -> i32 {
    (bits ^ (bits >> 32)) as i32
}

fn hash(version: HashVersion, zone: Zone, value: Value) -> i32 {
    match value {
        Value::Array(elements, rows) => rows.map(|row| hash(version, zone, elements.get(row))).fold(0, combine),
        // Version 2 still hashes a map's values the old way.
        Value::Map(keys, values, rows) => rows
            .map(|row| hash(version, zone, keys.get(row)) ^ hash(HashVersion::V1, zone, values.get(row)))
            .fold(0, i32::wrapping_add),
        Value::Struct(_, fields, row) => {
            fields.iter().map(|field| hash(version, zone, field.get(row))).fold(0, combine)
        }
        Value::Union(_, view, row) => hash(version, zone, view.get(row)),
        Value::Timestamp(time) if version == HashVersion::V1 => hash_code(Value::Timestamp(zone.to_instant(time))),
        _ if version == HashVersion::V1 => hash_code(value),
        _ => murmur_hash(value),
    }
}

fn float_bits(number: f32) -> i32 {
    if number.is_nan() { 0x7fc0_0000 } else { number.to_bits() as i32 }
}

fn double_bits(number: f64) -> i64 {
    if number.is_nan() { 0x7ff8 << 48 } else { number.to_bits() as i64 }
}

fn hash_code(value: Value) -> i32 {
    let of_bytes = |bytes: &[u8], seed| bytes.iter().map(|byte| i32::from(*byte as i8)).fold(seed, combine);
    match value {
        Value::Boolean(value) => value.into(),
        Value::TinyInt(number) => number.into(),
        Value::SmallInt(number) => number.into(),
        Value::Int(number) | Value::Date(number) | Value::YearMonth(number) => number,
        Value::BigInt(number) => fold(number),
        Value::Float(number) => float_bits(number),
        Value::Double(number) => fold(double_bits(number)),
        Value::Decimal(number, scale) => {
            let (number, scale) = normalize(number, scale);
            let words = [96, 64, 32, 0].map(|shift| (number.unsigned_abs() >> shift) as i32);
            combine(words.into_iter().fold(0, combine).wrapping_mul(number.signum() as i32), scale.into())
        }
        Value::String(text) => of_bytes(text.as_bytes(), 0),
        Value::Varchar(text) | Value::Char(text, _) => of_bytes(text.as_bytes(), 1),
        Value::Binary(bytes) => of_bytes(bytes, 1),
        Value::Timestamp(nanos) => {
            let (seconds, nanos) = split_second(Calendar::Hybrid.store_time(nanos));
            fold(seconds << 30 | i64::from(nanos))
        }
        Value::TimestampLocalTz(instant) => {
            let (seconds, nanos) = split_second(instant);
            fold(seconds).wrapping_add((nanos as i32).wrapping_mul(51))
        }
        Value::DayTime(nanos) => [fold((nanos / NANOS_PER_SECOND) as i64), (nanos % NANOS_PER_SECOND) as i32]
            .into_iter()
            .fold(17, |sum: i32, part| sum.wrapping_mul(37).wrapping_add(part)),
        _ => 0,
    }
}

fn murmur_hash(value: Value) -> i32 {
    match value {
        Value::SmallInt(number) => murmur3(&number.to_be_bytes()),
        Value::Int(_) | Value::Date(_) | Value::YearMonth(_) | Value::DayTime(_) => {
            murmur3(&hash_code(value).to_be_bytes())
        }
        Value::BigInt(number) => murmur3(&number.to_be_bytes()),
        // The bits are taken for an integer, and converted back to floating point.
        Value::Float(number) => murmur3(&(float_bits(number) as f32).to_be_bytes()),
        Value::Double(number) => murmur3(&(double_bits(number) as f64).to_be_bytes()),
        Value::Decimal(number, scale) => murmur3(big_integer(normalize(number, scale).0, &mut [0; 16])),
        Value::String(text) | Value::Varchar(text) | Value::Char(text, _) => murmur3(text.as_bytes()),
        Value::Binary(bytes) => murmur3(bytes),
        Value::Timestamp(nanos) | Value::TimestampLocalTz(nanos) => {
            let mut bytes = Vec::with_capacity(16);
            put_timestamp(&mut bytes, nanos);
            murmur3(&bytes)
        }
        _ => hash_code(value),
    }
}

/// 32-bit Murmur3 with Hive's seed. Unlike the original, it extends the sign of the last bytes.
fn murmur3(bytes: &[u8]) -> i32 {
    let scramble = |word: u32| word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
    let (words, tail) = bytes.as_chunks();
    let mut hash = words.iter().fold(104_729, |hash: u32, word| {
        (hash ^ scramble(u32::from_le_bytes(*word))).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    hash ^=
        scramble(tail.iter().enumerate().fold(0, |word, (place, byte)| word ^ ((*byte as i8 as u32) << (8 * place))));
    hash ^= bytes.len() as u32;
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    (hash ^ (hash >> 16)) as i32
}
