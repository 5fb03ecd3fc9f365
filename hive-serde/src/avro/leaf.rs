//! Gathers primitive values as the writer stored them, and turns them into what the reader's schema asks for.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryBuilder, BooleanArray, Date32Array, Decimal128Array, Float32Array, Float64Array, Int32Array,
    Int64Array, new_empty_array,
};

use super::cursor::Cursor;
use super::decode::Context;
use super::schema::{Kind, Logical, Schema};
use crate::calendar::WriterZone;
use crate::evolve::{self, Dialect, Rules, texts_of_bytes};
use crate::text::rescale;
use crate::types::NANOS_TYPE;
use crate::{HiveType, Result};

pub(super) struct Leaf {
    stored: Arc<Schema>,
    meaning: Logical,
    wanted: HiveType,
    context: Context,
    /// Booleans, integers, and the bits of floating-point numbers.
    numbers: Vec<i64>,
    bytes: BinaryBuilder,
}

impl Leaf {
    pub fn new(writer: &Arc<Schema>, reader: &Schema, context: Context) -> Self {
        // Avro resolves only the plain types, so either side may be the one to say what they stand for.
        let meaning = match (&reader.ty, &writer.kind, writer.logical) {
            (HiveType::Int | HiveType::BigInt | HiveType::Binary, ..) => Logical::Plain,
            (HiveType::Date | HiveType::Timestamp, Kind::Int | Kind::Long, Logical::Plain) => reader.logical,
            _ => writer.logical,
        };
        let bytes = BinaryBuilder::with_capacity(0, 0);
        Self { stored: writer.clone(), meaning, wanted: reader.ty.clone(), context, numbers: Vec::new(), bytes }
    }

    #[inline]
    pub fn decode(&mut self, cursor: &mut Cursor) -> Option<()> {
        match &self.stored.kind {
            Kind::Boolean => self.numbers.push(cursor.take(1)?[0].into()),
            Kind::Float => self.numbers.push(i32::from_le_bytes(*cursor.take(4)?.first_chunk()?).into()),
            Kind::Double => self.numbers.push(i64::from_le_bytes(*cursor.take(8)?.first_chunk()?)),
            Kind::Bytes | Kind::String => self.bytes.append_value(cursor.bytes()?),
            Kind::Fixed(size) => self.bytes.append_value(cursor.take(*size)?),
            Kind::Enum(symbols) => self.bytes.append_value(symbols.get(cursor.long()? as usize)?),
            _ => self.numbers.push(cursor.long()?),
        }
        Some(())
    }

    pub fn finish(&mut self) -> Result<ArrayRef> {
        let (array, ty) = self.finish_stored();
        match array.is_empty() {
            true => Ok(new_empty_array(&self.wanted.arrow())),
            false => evolve::convert(
                &array,
                &ty,
                &self.wanted,
                &Rules { dialect: Dialect::Parquet, time_zone: self.context.session_zone },
            ),
        }
    }

    fn finish_stored(&mut self) -> (ArrayRef, HiveType) {
        let (numbers, bytes) = (std::mem::take(&mut self.numbers).into_iter(), self.bytes.finish());
        let calendar = self.context.calendar;
        match (self.meaning, &self.stored.kind) {
            (Logical::Date, _) => (
                Arc::new(Date32Array::from_iter_values(numbers.map(|day| calendar.read_day(day) as i32))),
                HiveType::Date,
            ),
            (Logical::Timestamp { unit_nanos, is_local }, _) => {
                let zone = if is_local { WriterZone::UTC } else { self.context.zone };
                let times = numbers.map(|ticks| calendar.read_time(zone.local_time(i128::from(ticks) * unit_nanos)));
                (Arc::new(Decimal128Array::from_iter_values(times).with_data_type(NANOS_TYPE)), HiveType::Timestamp)
            }
            (Logical::Decimal(stored_precision, stored_scale), _) => {
                let (precision, scale) = match self.wanted {
                    HiveType::Decimal(precision, scale) => (precision, scale),
                    _ => (stored_precision, stored_scale),
                };
                let values =
                    bytes.iter().map(|bytes| rescale(unscaled(bytes?)?, stored_scale.into(), precision, scale));
                let ty = HiveType::Decimal(precision, scale);
                (Arc::new(Decimal128Array::from_iter(values).with_data_type(ty.arrow())), ty)
            }
            (_, Kind::Boolean) => {
                (Arc::new(BooleanArray::new(numbers.map(|flag| flag != 0).collect(), None)), HiveType::Boolean)
            }
            (_, Kind::Int) if self.wanted == HiveType::Int => {
                (Arc::new(Int32Array::from_iter_values(numbers.map(|number| number as i32))), HiveType::Int)
            }
            (_, Kind::Int | Kind::Long) => (Arc::new(Int64Array::from_iter_values(numbers)), HiveType::BigInt),
            (_, Kind::Float) => (
                Arc::new(Float32Array::from_iter_values(numbers.map(|bits| f32::from_bits(bits as u32)))),
                HiveType::Float,
            ),
            (_, Kind::Double) => (
                Arc::new(Float64Array::from_iter_values(numbers.map(|bits| f64::from_bits(bits as u64)))),
                HiveType::Double,
            ),
            (_, Kind::String | Kind::Enum(_)) if self.wanted != HiveType::Binary => {
                (Arc::new(texts_of_bytes(bytes)), HiveType::String)
            }
            _ => (Arc::new(bytes), HiveType::Binary),
        }
    }
}

/// Two's complement, highest byte first.
fn unscaled(bytes: &[u8]) -> Option<i128> {
    let (first, rest) = bytes.split_first()?;
    rest.iter().try_fold(i128::from(*first as i8), |number, byte| Some(number.checked_mul(256)? | i128::from(*byte)))
}
