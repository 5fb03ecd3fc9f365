//! What a write puts in its files: plain rows, or the events of a full ACID table.

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, new_null_array};
use hive_serde::{Column, HiveType};
use serde::{Deserialize, Serialize};

use crate::row_id::{self, DELETE, INSERT, RowIds, bucket_property, event_columns, row_id_type};
use crate::{Result, WriteId};

/// Each variant says what the input has before its partition keys. That is also the payload, which goes on to the
/// files, except that a ROW__ID is taken apart there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Content {
    /// The stored columns.
    Rows,
    /// The stored columns of rows that get new ids.
    Insertions(WriteId),
    /// The ROW__ID of rows that this write deletes.
    Deletions(i64),
    /// For a compaction: the ROW__ID and the stored columns.
    KeptRows,
    /// For a compaction: the ROW__ID and the write that deleted it.
    KeptDeletions,
}

impl Content {
    /// Whether the payload starts with the three parts of a ROW__ID, which decide a row's file and its place in it.
    pub fn has_row_ids(self) -> bool {
        !matches!(self, Self::Rows | Self::Insertions(_))
    }

    pub fn input_columns(self, stored: &[Column]) -> Vec<Column> {
        let row_id = self.has_row_ids().then(|| Column::new("row__id", row_id_type()));
        let rest = match self {
            Self::Rows | Self::Insertions(_) | Self::KeptRows => stored.to_vec(),
            Self::Deletions(_) => Vec::new(),
            Self::KeptDeletions => vec![Column::new("deleted_by", HiveType::BigInt)],
        };
        row_id.into_iter().chain(rest).collect()
    }

    pub fn payload(self, input: &[ArrayRef]) -> Vec<ArrayRef> {
        match self.has_row_ids() {
            true => [input[0].as_struct().columns(), &input[1..]].concat(),
            false => input.to_vec(),
        }
    }

    pub fn file_columns(self, stored: &[Column]) -> Vec<Column> {
        stored.iter().cloned().chain(event_columns().into_iter().filter(|_| self != Self::Rows)).collect()
    }

    /// The bucket that each row's id names.
    pub fn buckets_in_ids(payload: &[ArrayRef]) -> Vec<u32> {
        RowIds::from_arrays(payload).buckets.values().iter().map(|&property| row_id::bucket_in(property)).collect()
    }

    /// The arrays to write for a payload, in the file that has this `number` and `written` rows so far.
    pub fn file_arrays(
        self,
        stored: &[Column],
        payload: &RecordBatch,
        number: u32,
        written: u64,
    ) -> Result<Vec<ArrayRef>> {
        let (rows, payload) = (payload.num_rows(), payload.columns());
        let no_values = || stored.iter().map(|column| new_null_array(&column.ty.arrow(), rows)).collect();
        let (mut arrays, events): (Vec<ArrayRef>, _) = match self {
            Self::Rows => return Ok(payload.to_vec()),
            Self::Insertions(write) => {
                let numbers = Int64Array::from_iter_values(written as i64..written as i64 + rows as i64);
                let ids = RowIds::numbered(write.id, bucket_property(number, write.statement)?, numbers);
                (payload.to_vec(), ids.into_events(INSERT, Int64Array::from_value(write.id, rows)))
            }
            Self::Deletions(write) => {
                (no_values(), RowIds::from_arrays(payload).into_events(DELETE, Int64Array::from_value(write, rows)))
            }
            Self::KeptRows => {
                let ids = RowIds::from_arrays(payload);
                let inserted_by = ids.writes.clone();
                (payload[3..].to_vec(), ids.into_events(INSERT, inserted_by))
            }
            Self::KeptDeletions => {
                (no_values(), RowIds::from_arrays(payload).into_events(DELETE, payload[3].as_primitive().clone()))
            }
        };
        arrays.extend(events);
        Ok(arrays)
    }
}
