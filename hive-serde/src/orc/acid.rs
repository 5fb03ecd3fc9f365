//! The files of transactional tables, whose rows are events: five columns that identify a row, and the row itself.

use std::fmt::Write;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{Int32Type, Int64Type};
use orc_rust::proto::UserMetadataItem;

use crate::evolve::struct_array;
use crate::{Column, Error, HiveType, Result};

const EVENT_COLUMNS: [(&str, HiveType); 5] = [
    ("operation", HiveType::Int),
    ("originalTransaction", HiveType::BigInt),
    ("bucket", HiveType::Int),
    ("rowId", HiveType::BigInt),
    ("currentTransaction", HiveType::BigInt),
];

/// The index of `row`, after the others.
pub(super) const ROW_FIELD: usize = EVENT_COLUMNS.len();

const DELETE: i32 = 2;

pub(super) fn event_columns() -> impl Iterator<Item = Column> {
    EVENT_COLUMNS.into_iter().map(|(name, ty)| Column::new(name, ty))
}

pub(super) fn is_event(fields: &[Column]) -> bool {
    let Some((row, others)) = fields.split_last().filter(|(_, others)| others.len() == ROW_FIELD) else { return false };
    let has_names = others.iter().zip(EVENT_COLUMNS).all(|(field, (name, _))| field.name.eq_ignore_ascii_case(name));
    has_names && row.name.eq_ignore_ascii_case("row") && matches!(row.ty, HiveType::Struct(_))
}

/// Nests flat rows as events, and gathers what Hive's reader wants to know of them.
pub(super) struct Events {
    row_type: HiveType,
    /// Inserts, updates and deletes.
    counts: [u64; 3],
    last_key: (i64, i32, i64),
    /// The last key of each stripe.
    key_index: String,
}

impl Events {
    pub fn new(table_columns: &[Column]) -> Self {
        let row_type = HiveType::Struct(table_columns.into());
        Self { row_type, counts: [0; 3], last_key: (0, 0, 0), key_index: String::new() }
    }

    pub fn stored_type(&self) -> HiveType {
        HiveType::Struct(event_columns().chain([Column::new("row", self.row_type.clone())]).collect())
    }

    pub fn nest(&self, flat: &StructArray) -> Result<ArrayRef> {
        let (row, event) = flat.columns().split_at(flat.num_columns() - ROW_FIELD);
        let has_row: NullBuffer =
            event[0].as_primitive::<Int32Type>().values().iter().map(|op| *op != DELETE).collect();
        let row = struct_array(&self.row_type, row.to_vec(), Some(has_row), flat.len())?;
        struct_array(&self.stored_type(), [event, &[row]].concat(), None, flat.len())
    }

    /// Takes note of events, at least one, that went into the current stripe.
    pub fn record(&mut self, events: &StructArray) -> Result<()> {
        let int = |column: usize| events.column(column).as_primitive::<Int32Type>().values();
        let long = |column: usize| events.column(column).as_primitive::<Int64Type>().values();
        for operation in int(0) {
            let count = self.counts.get_mut(*operation as usize);
            *count.ok_or_else(|| Error::invalid(format!("{operation} is not an operation of a transaction")))? += 1;
        }
        let last = events.len() - 1;
        self.last_key = (long(1)[last], int(2)[last], long(3)[last]);
        Ok(())
    }

    pub fn end_stripe(&mut self) {
        let (write_id, bucket, row_id) = self.last_key;
        _ = write!(self.key_index, "{write_id},{bucket},{row_id};");
    }

    pub fn metadata(self) -> Vec<UserMetadataItem> {
        let [inserts, updates, deletes] = self.counts;
        let items = [
            ("hive.acid.key.index", self.key_index),
            ("hive.acid.stats", format!("{inserts},{updates},{deletes}")),
            ("hive.acid.version", "2".to_owned()),
        ];
        items.map(|(name, value)| UserMetadataItem { name: Some(name.to_owned()), value: Some(value.into()) }).into()
    }
}
