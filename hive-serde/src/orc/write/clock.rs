//! The zone in which a stripe's timestamps are stored.
//!
//! Times before 1970 that have a fraction are stored a second late, so those of its last second cannot be told from the
//! first second of 1970, and Hive changes them. The flaw is at the epoch as an instant, whereas a TIMESTAMP may be
//! stored in any zone. We use UTC, and move a stripe that has such a time to a zone in which it is another instant.

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::Decimal128Type;

use crate::evolve::leaves;
use crate::orc::encoding::{BASE_SECOND, is_stored_late, pack_nanos};
use crate::text::{write_timestamp, written};
use crate::time::{NANOS_PER_SECOND, split_second};
use crate::{Error, HiveType, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Clock {
    hours_west: i64,
}

impl Clock {
    pub const UTC: Self = Self { hours_west: 0 };

    /// This clock if it can store all the timestamps in `rows`, or else another.
    pub fn for_rows(self, rows: &ArrayRef, ty: &HiveType) -> Result<Self> {
        let leaves = leaves(rows, ty)?;
        let times = |wanted: HiveType| {
            let arrays = leaves.iter().filter(move |(_, ty)| **ty == wanted);
            arrays.flat_map(|(array, _)| array.as_primitive::<Decimal128Type>().iter().flatten())
        };
        let refusal = |time| {
            let time = written(|out| write_timestamp(out, time));
            Error::invalid(format!("ORC cannot store the time {time} UTC, which would be read back a second later"))
        };
        if let Some(instant) = times(HiveType::TimestampLocalTz).find(|instant| Self::UTC.loses(*instant)) {
            return Err(refusal(instant));
        }
        let Some(lost) = times(HiveType::Timestamp).find(|time| self.loses(*time)) else { return Ok(self) };
        let mut clocks = (0..=12).map(|hours_west| Self { hours_west });
        clocks.find(|clock| !times(HiveType::Timestamp).any(|time| clock.loses(time))).ok_or_else(|| refusal(lost))
    }

    fn loses(self, time: i128) -> bool {
        let epoch = -i128::from(self.hours_west) * 3600 * NANOS_PER_SECOND;
        (epoch - NANOS_PER_SECOND + 1_000_000..epoch).contains(&time)
    }

    pub fn zone_id(self) -> String {
        if self == Self::UTC { "UTC".to_owned() } else { format!("Etc/GMT+{}", self.hours_west) }
    }

    /// The seconds and the nanoseconds to store.
    pub fn encode(self, time: i128) -> (i64, i64) {
        let (second, nanos) = split_second(time);
        let is_late = is_stored_late(second.wrapping_add(self.hours_west * 3600), nanos.into());
        (second.wrapping_sub(BASE_SECOND - i64::from(is_late)), pack_nanos(nanos))
    }
}
