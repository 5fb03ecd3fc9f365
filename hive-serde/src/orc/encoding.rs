//! What the reader and the writer must agree on: bit widths, run headers and the form of timestamps.

/// The longest run of integers in version 2 of the run-length encoding.
pub(super) const MAX_RUN: usize = 512;

/// The widths that the five bits in a run's header stand for.
pub(super) const WIDTHS: [u32; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56,
    64,
];

/// The top two bits of a run's first byte.
pub(super) const SHORT_REPEAT: u8 = 0;
pub(super) const DIRECT: u8 = 1;
pub(super) const PATCHED_BASE: u8 = 2;
pub(super) const DELTA: u8 = 3;

/// Seconds count from 2015-01-01 00:00:00 in the writer's zone.
pub(super) const BASE_SECOND: i64 = 1_420_070_400;

/// The index in [`WIDTHS`] of the narrowest width that holds `bits` bits.
pub(super) fn width_code(bits: u32) -> usize {
    WIDTHS.partition_point(|&width| width < bits)
}

/// Java divides milliseconds towards zero, so such times are stored a second late, and readers take it off again.
#[inline]
pub(super) fn is_stored_late(second: i64, nanos: i64) -> bool {
    second < 0 && nanos > 999_999
}

/// Drops the zeros at the end, and counts them in the lowest three bits.
#[inline]
pub(super) fn pack_nanos(mut nanos: u32) -> i64 {
    if nanos == 0 || !nanos.is_multiple_of(100) {
        return i64::from(nanos) << 3;
    }
    nanos /= 100;
    let mut zeros = 1;
    while nanos.is_multiple_of(10) && zeros < 7 {
        nanos /= 10;
        zeros += 1;
    }
    i64::from(nanos) << 3 | zeros
}

#[inline]
pub(super) fn unpack_nanos(packed: i64) -> i64 {
    const FACTORS: [i64; 8] = [1, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    i64::from((packed >> 3) as i32) * FACTORS[(packed & 7) as usize]
}
