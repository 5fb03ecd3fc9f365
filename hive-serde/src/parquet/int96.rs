//! Timestamps in twelve bytes: the nanoseconds of the day, and then a Julian day number. Hive's are always on the
//! hybrid calendar.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Decimal128Array, FixedSizeBinaryArray, Int64Array};

use super::clock::Clock;
use crate::Result;
use crate::calendar::{Calendar, FIRST_GREGORIAN_DAY};
use crate::time::{NANOS_PER_DAY, split_day};
use crate::types::NANOS_TYPE;

pub(super) const SIZE: usize = 12;

const JULIAN_DAY_OF_EPOCH: i64 = 2_440_588;
/// 1582-10-04, which the hybrid calendar follows with 1582-10-15.
const LAST_JULIAN_DAY: i64 = FIRST_GREGORIAN_DAY - 11;

fn split(bytes: &[u8; SIZE]) -> (i64, i64) {
    let [time @ .., a, b, c, d] = *bytes;
    (i64::from(i32::from_le_bytes([a, b, c, d])) - JULIAN_DAY_OF_EPOCH, i64::from_le_bytes(time))
}

fn days_and_times(stored: &FixedSizeBinaryArray) -> impl Iterator<Item = (i64, i64)> {
    stored.value_data().as_chunks().0.iter().take(stored.len()).map(split)
}

pub(super) fn decode(stored: &FixedSizeBinaryArray, clock: &Clock) -> ArrayRef {
    let instants = days_and_times(stored)
        .map(|(day, time)| i128::from(clock.timestamps.read_day(day)) * NANOS_PER_DAY + i128::from(time));
    let times = instants.map(|instant| clock.zone.local_time(instant)).collect();
    Arc::new(Decimal128Array::new(times, stored.nulls().cloned()).with_data_type(NANOS_TYPE))
}

/// What Hive shows in a BIGINT column.
pub(super) fn times_of_day(stored: &FixedSizeBinaryArray) -> ArrayRef {
    Arc::new(Int64Array::new(days_and_times(stored).map(|(_, time)| time).collect(), stored.nulls().cloned()))
}

/// The ten days that the calendar lacks are stored as a time past the end of the day before them. Hive reads that as
/// the later day that it would have stored itself, and we read it as it was.
pub(super) fn encode(times: &Decimal128Array) -> Result<ArrayRef> {
    let mut bytes = Vec::with_capacity(times.len() * SIZE);
    for nanos in times.values() {
        let (mut day, mut time) = split_day(*nanos);
        if (LAST_JULIAN_DAY..FIRST_GREGORIAN_DAY).contains(&day) {
            (day, time) = (LAST_JULIAN_DAY, time + (day - LAST_JULIAN_DAY) * NANOS_PER_DAY as i64);
        }
        bytes.extend_from_slice(&time.to_le_bytes());
        bytes.extend_from_slice(&((Calendar::Hybrid.store_day(day) + JULIAN_DAY_OF_EPOCH) as i32).to_le_bytes());
    }
    Ok(Arc::new(FixedSizeBinaryArray::try_new(SIZE as i32, bytes.into(), times.nulls().cloned())?))
}
