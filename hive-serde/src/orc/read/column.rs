//! Decodes one column of a stripe, with its parts.
//!
//! A column stores nothing for the rows in which its parent is NULL, and only a bit for those in which it is itself.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, Int8Array, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind;

use super::decimals;
use super::runs::{Booleans, Runs};
use super::stream::Stream;
use super::stripe::Stripe;
use super::values::{self, Timestamps};
use crate::calendar::{Calendar, WriterZone};
use crate::evolve::{list_array, map_array, struct_array};
use crate::format::Decoded;
use crate::orc::schema::Node;
use crate::picks::Picks;
use crate::reading::damaged;
use crate::{HiveType, Result};

pub(super) struct ColumnReader {
    id: usize,
    ty: HiveType,
    present: Option<Booleans>,
    values: Values,
    children: Vec<ColumnReader>,
}

enum Values {
    Booleans(Booleans),
    TinyInts(Runs<u8>),
    Integers(Runs<i64>),
    Dates(Runs<i64>, Calendar),
    Floats(Stream),
    Decimals { digits: Stream, scales: Runs<i64>, precision: u8, scale: u8 },
    Timestamps(Timestamps),
    Bytes { data: Stream, lengths: Runs<i64> },
    Dictionary { keys: Runs<i64>, words: ArrayRef },
    Lengths(Runs<i64>),
    Tags(Runs<u8>),
    Struct,
}

impl ColumnReader {
    pub fn new(node: &Node, stripe: &Stripe) -> Result<Self> {
        Ok(Self {
            id: node.id,
            ty: node.ty.clone(),
            present: stripe.has(node.id, Kind::Present).then(|| Booleans::new(stripe.stream(node.id, Kind::Present))),
            values: Values::new(node, stripe)?,
            children: node.children.iter().map(|child| Self::new(child, stripe)).collect::<Result<_>>()?,
        })
    }

    /// Moves to the start of a row group.
    pub fn seek(&mut self, stripe: &mut Stripe, group: usize) -> Result<()> {
        if self.present.is_some() || !matches!(self.values, Values::Struct) {
            let positions = &mut stripe.positions(self.id, group)?;
            self.present.iter_mut().try_for_each(|present| present.seek(positions))?;
            match &mut self.values {
                Values::Booleans(values) => values.seek(positions)?,
                Values::TinyInts(runs) | Values::Tags(runs) => runs.seek(positions)?,
                Values::Integers(runs) | Values::Dates(runs, _) | Values::Lengths(runs) => runs.seek(positions)?,
                Values::Dictionary { keys, .. } => keys.seek(positions)?,
                Values::Floats(data) => data.seek(positions)?,
                Values::Decimals { digits: data, scales: runs, .. } | Values::Bytes { data, lengths: runs } => {
                    data.seek(positions)?;
                    runs.seek(positions)?;
                }
                Values::Timestamps(times) => {
                    times.seconds.seek(positions)?;
                    times.nanos.seek(positions)?;
                }
                Values::Struct => {}
            }
        }
        self.children.iter_mut().try_for_each(|child| child.seek(stripe, group))
    }

    fn read(&mut self, rows: usize, parent: Option<&NullBuffer>) -> Result<ArrayRef> {
        self.read_some(rows, parent, None)?.to_array()
    }

    /// Passes so many rows, and returns the wanted ones.
    pub fn read_some(&mut self, rows: usize, parent: Option<&NullBuffer>, wanted: Option<&[u32]>) -> Result<Decoded> {
        let nulls = self.nulls(rows, parent)?;
        let count = present_rows(rows, nulls.as_ref());
        let (ty, picks) = (&self.ty, || Picks::new(nulls.as_ref(), wanted));
        let picked: ArrayRef = match &mut self.values {
            Values::TinyInts(runs) => array::<Int8Type, _>(ty, picks(), runs.take(count)?, |byte| byte as i8),
            Values::Integers(runs) => match (runs.take(count)?, ty) {
                (values, HiveType::SmallInt) => array::<Int16Type, _>(ty, picks(), values, |value| value as i16),
                (values, HiveType::Int) => array::<Int32Type, _>(ty, picks(), values, |value| value as i32),
                (values, _) => array::<Int64Type, _>(ty, picks(), values, |value| value),
            },
            Values::Dates(runs, calendar) => {
                array::<Date32Type, _>(ty, picks(), runs.take(count)?, |day| calendar.read_day(day) as i32)
            }
            Values::Floats(data) if *ty == HiveType::Float => {
                array::<Float32Type, _>(ty, picks(), data.take(count * 4)?.as_chunks().0, f32::from_le_bytes)
            }
            Values::Floats(data) => {
                array::<Float64Type, _>(ty, picks(), data.take(count * 8)?.as_chunks().0, f64::from_le_bytes)
            }
            Values::Decimals { digits, scales, precision, scale } => {
                let decimals = decimals::read(digits, scales.take(count)?, picks(), (*precision, *scale))?;
                Arc::new(decimals.with_data_type(ty.arrow()))
            }
            Values::Timestamps(times) => array::<Decimal128Type, _>(ty, picks(), &times.take(count)?, |time| time),
            Values::Bytes { data, lengths } => {
                let bytes = Arc::new(values::binaries(data, lengths.take(count)?, nulls.clone())?);
                match Decoded::Values(bytes).pick(wanted)?.to_array()? {
                    bytes if *ty == HiveType::Binary => bytes,
                    bytes => Arc::new(values::texts(bytes.as_binary().clone(), ty)),
                }
            }
            Values::Dictionary { keys, words } => {
                return Ok(Decoded::Keys(values::keys(keys.take(count)?, picks(), words.len())?, Arc::clone(words)));
            }
            _ => return Decoded::Values(self.read_composite(rows, nulls.clone())?).pick(wanted),
        };
        Ok(Decoded::Values(picked))
    }

    fn read_composite(&mut self, rows: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let count = present_rows(rows, nulls.as_ref());
        Ok(match &mut self.values {
            Values::Booleans(values) => {
                Arc::new(BooleanArray::new(spread_bits(values.take(count)?, nulls.as_ref()), nulls))
            }
            Values::Lengths(lengths) => {
                let offsets = values::offsets(lengths.take(count)?, nulls.as_ref())?;
                let items = offsets[rows] as usize;
                let first = self.children[0].read(items, None)?;
                match self.children.get_mut(1) {
                    Some(values) => map_array(offsets, first, values.read(items, None)?, nulls)?,
                    None => list_array(offsets, first, nulls)?,
                }
            }
            Values::Tags(tags) => {
                let tags = Picks::new(nulls.as_ref(), None).gather(tags.take(count)?, |tag| tag as i8);
                self.union(Int8Array::new(tags.into(), nulls))?
            }
            _ => {
                let fields = self.children.iter_mut().map(|child| child.read(rows, nulls.as_ref()));
                struct_array(&self.ty, fields.collect::<Result<_>>()?, nulls, rows)?
            }
        })
    }

    fn nulls(&mut self, rows: usize, parent: Option<&NullBuffer>) -> Result<Option<NullBuffer>> {
        let Some(present) = &mut self.present else { return Ok(parent.cloned()) };
        let nulls = NullBuffer::new(spread_bits(present.take(present_rows(rows, parent))?, parent));
        Ok((nulls.null_count() > 0).then_some(nulls))
    }

    fn union(&mut self, tags: Int8Array) -> Result<ArrayRef> {
        if tags.iter().flatten().any(|tag| tag as usize >= self.children.len()) {
            return Err(damaged("a union has an unknown tag"));
        }
        let mut columns: Vec<ArrayRef> = vec![Arc::new(tags.clone())];
        for (tag, child) in self.children.iter_mut().enumerate() {
            let chosen: NullBuffer = tags.iter().map(|stored| stored == Some(tag as i8)).collect();
            columns.push(child.read(tags.len(), Some(&chosen))?);
        }
        struct_array(&self.ty, columns, tags.nulls().cloned(), tags.len())
    }
}

impl Values {
    fn new(node: &Node, stripe: &Stripe) -> Result<Self> {
        let encoding = stripe.encoding(node.id)?;
        let stream = |kind| stripe.stream(node.id, kind);
        let is_version_2 = matches!(encoding.kind(), Encoding::DirectV2 | Encoding::DictionaryV2);
        let signed = |kind| Runs::integers(stream(kind), is_version_2, true);
        let unsigned = |kind| Runs::integers(stream(kind), is_version_2, false);
        if matches!(encoding.kind(), Encoding::Dictionary | Encoding::DictionaryV2) {
            if !node.ty.is_text() {
                return Err(damaged(format!("a column of type {} has a dictionary", node.ty)));
            }
            let mut lengths = unsigned(Kind::Length);
            let lengths = lengths.take(encoding.dictionary_size() as usize)?;
            let words = values::binaries(&mut stream(Kind::DictionaryData), lengths, None)?;
            return Ok(Self::Dictionary {
                keys: unsigned(Kind::Data),
                words: Arc::new(values::texts(words, &node.ty)),
            });
        }
        Ok(match node.ty {
            HiveType::Boolean => Self::Booleans(Booleans::new(stream(Kind::Data))),
            HiveType::TinyInt => Self::TinyInts(Runs::bytes(stream(Kind::Data))),
            HiveType::SmallInt | HiveType::Int | HiveType::BigInt => Self::Integers(signed(Kind::Data)),
            HiveType::Date => Self::Dates(signed(Kind::Data), stripe.calendar()),
            HiveType::Float | HiveType::Double => Self::Floats(stream(Kind::Data)),
            HiveType::Decimal(precision, scale) => {
                Self::Decimals { digits: stream(Kind::Data), scales: signed(Kind::Secondary), precision, scale }
            }
            HiveType::Timestamp | HiveType::TimestampLocalTz => Self::Timestamps(Timestamps {
                seconds: signed(Kind::Data),
                nanos: unsigned(Kind::Secondary),
                zone: if node.ty == HiveType::Timestamp { stripe.writer_zone()? } else { WriterZone::UTC },
                calendar: stripe.calendar(),
            }),
            HiveType::Array(_) | HiveType::Map(..) => Self::Lengths(unsigned(Kind::Length)),
            HiveType::Struct(_) => Self::Struct,
            HiveType::Union(_) => Self::Tags(Runs::bytes(stream(Kind::Data))),
            _ => Self::Bytes { data: stream(Kind::Data), lengths: unsigned(Kind::Length) },
        })
    }
}

fn present_rows(rows: usize, nulls: Option<&NullBuffer>) -> usize {
    rows - nulls.map_or(0, NullBuffer::null_count)
}

fn array<T: ArrowPrimitiveType, S: Copy>(
    ty: &HiveType,
    picks: Picks,
    stored: &[S],
    change: impl Fn(S) -> T::Native,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(picks.gather(stored, change).into(), picks.nulls).with_data_type(ty.arrow()))
}

fn spread_bits(dense: BooleanBuffer, nulls: Option<&NullBuffer>) -> BooleanBuffer {
    let Some(nulls) = nulls else { return dense };
    let mut bits = BooleanBufferBuilder::new(nulls.len());
    bits.append_n(nulls.len(), false);
    nulls.valid_indices().zip(&dense).for_each(|(row, bit)| bits.set_bit(row, bit));
    bits.finish()
}
