//! The identity of a row in a full ACID table, and the events that its files hold.
//!
//! A row is known by the write that inserted it, a bucket property, and its number within those two. Every row of a
//! file is an event: the insertion of a row with its values, or the deletion of a row by its identity alone.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, Int64Array, StructArray};
use arrow::datatypes::{Int32Type, Int64Type};
use hive_serde::types::struct_fields;
use hive_serde::{Column, HiveType};

use crate::{Error, Result};

pub(crate) const INSERT: i32 = 0;
pub(crate) const DELETE: i32 = 2;

/// Where event columns lie, counted from the end of the stored ones.
pub(crate) const ROW_ID_COLUMNS: [usize; 3] = [1, 2, 3];
pub(crate) const CURRENT_WRITE_COLUMN: usize = 4;

/// Buckets and statements each have twelve bits of the bucket property.
const TWELVE_BITS: u32 = 0xfff;

pub(crate) fn event_columns() -> [Column; 5] {
    [
        Column::new("operation", HiveType::Int),
        Column::new("originalTransaction", HiveType::BigInt),
        Column::new("bucket", HiveType::Int),
        Column::new("rowId", HiveType::BigInt),
        Column::new("currentTransaction", HiveType::BigInt),
    ]
}

fn parts() -> [Column; 3] {
    [
        Column::new("writeid", HiveType::BigInt),
        Column::new("bucketid", HiveType::Int),
        Column::new("rowid", HiveType::BigInt),
    ]
}

pub(crate) fn row_id_type() -> HiveType {
    HiveType::Struct(parts().into())
}

/// Packs a format version (1), the bucket and the statement as Hive does.
pub(crate) fn bucket_property(bucket: u32, statement: u32) -> Result<i32> {
    if bucket.max(statement) > TWELVE_BITS {
        return Err(Error::invalid("a transactional table has at most 4096 buckets, and 4096 writes in a statement"));
    }
    Ok((1 << 29 | bucket << 16 | statement) as i32)
}

/// Hive 2 stored the bare bucket.
pub(crate) fn bucket_in(property: i32) -> u32 {
    let bits = property as u32;
    if bits >> 29 == 0 { bits } else { bits >> 16 & TWELVE_BITS }
}

/// The identities of a batch of rows.
#[derive(Debug, Clone)]
pub(crate) struct RowIds {
    pub writes: Int64Array,
    pub buckets: Int32Array,
    pub rows: Int64Array,
}

impl RowIds {
    /// From the three arrays of a ROW__ID, or the same three of a batch of events.
    pub fn from_arrays(arrays: &[ArrayRef]) -> Self {
        Self {
            writes: arrays[0].as_primitive::<Int64Type>().clone(),
            buckets: arrays[1].as_primitive::<Int32Type>().clone(),
            rows: arrays[2].as_primitive::<Int64Type>().clone(),
        }
    }

    /// Rows of one write and bucket.
    pub fn numbered(write: i64, bucket_property: i32, rows: Int64Array) -> Self {
        let writes = Int64Array::from_value(write, rows.len());
        Self { writes, buckets: Int32Array::from_value(bucket_property, rows.len()), rows }
    }

    pub fn into_arrays(self) -> [ArrayRef; 3] {
        [Arc::new(self.writes), Arc::new(self.buckets), Arc::new(self.rows)]
    }

    pub fn into_struct(self) -> ArrayRef {
        Arc::new(StructArray::new(struct_fields(&parts()), self.into_arrays().into(), None))
    }

    /// The five event columns that say that the writes `current` did `operation` to these rows.
    pub fn into_events(self, operation: i32, current: Int64Array) -> [ArrayRef; 5] {
        let operations = Arc::new(Int32Array::from_value(operation, self.rows.len()));
        let [writes, buckets, rows] = self.into_arrays();
        [operations, writes, buckets, rows, Arc::new(current)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bucket_properties_are_hives() {
        assert_eq!(bucket_property(0, 0).unwrap(), 536_870_912);
        assert_eq!(bucket_property(2, 1).unwrap(), 537_001_985);
        assert_eq!([537_001_985, 7].map(bucket_in), [2, 7]);
        assert!(bucket_property(4096, 0).is_err());
    }
}
