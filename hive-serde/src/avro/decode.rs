//! Decodes values in the writer's schema into arrays of the reader's.
//!
//! A decoder holds only the values that it was given. A union notes which branch each row took, and puts the
//! branches' arrays together at the end, so no decoder has to know of NULLs above it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryBuilder, Int8Array, UInt32Array, new_null_array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{interleave, take};

use super::cursor::Cursor;
use super::default::encode_default;
use super::leaf::Leaf;
use super::schema::{Field, Kind, Schema, alternatives, optional};
use crate::calendar::{Calendar, WriterZone};
use crate::evolve::{field_types, list_array, map_array, mismatch, position_of, struct_array, texts_of_bytes};
use crate::time::Zone;
use crate::{Error, HiveType, Result};

#[derive(Debug, Clone, Copy)]
pub(super) struct Context {
    pub zone: WriterZone,
    pub calendar: Calendar,
    pub session_zone: Zone,
}

pub(super) enum Decoder {
    Leaf(Box<Leaf>),
    Nulls {
        count: usize,
        ty: HiveType,
    },
    Array {
        lengths: Vec<usize>,
        items: Box<Decoder>,
    },
    Map {
        lengths: Vec<usize>,
        keys: BinaryBuilder,
        values: Box<Decoder>,
    },
    Record {
        count: usize,
        record: Record,
        ty: HiveType,
    },
    /// The writer's union.
    Branches {
        taken: Vec<u8>,
        branches: Vec<Decoder>,
    },
    /// One alternative of the reader's UNIONTYPE.
    Tagged {
        tag: usize,
        value: Box<Decoder>,
        ty: HiveType,
    },
    /// An error only if a row has such a value.
    Mismatch {
        is_seen: bool,
        stored: Arc<Schema>,
        ty: HiveType,
    },
}

impl Decoder {
    fn new(writer: &Arc<Schema>, reader: &Arc<Schema>, context: Context) -> Result<Self> {
        let ty = reader.ty.clone();
        let boxed = |writer, reader| Self::new(writer, reader, context).map(Box::new);
        Ok(match (&writer.kind, &reader.kind) {
            (Kind::Null, _) => Self::Nulls { count: 0, ty },
            (Kind::Union(branches), _) if !branches.is_empty() => {
                let branches = branches.iter().map(|branch| Self::new(branch, reader, context));
                Self::Branches { taken: Vec::new(), branches: branches.collect::<Result<_>>()? }
            }
            (_, Kind::Union(branches)) => match (optional(branches), choose(writer, branches)) {
                (Some((_, value)), _) => Self::new(writer, value, context)?,
                (None, Some((tag, value))) => Self::Tagged { tag, value: boxed(writer, value)?, ty },
                (None, None) => Self::Mismatch { is_seen: false, stored: writer.clone(), ty },
            },
            (Kind::Array(stored), Kind::Array(wanted)) => {
                Self::Array { lengths: Vec::new(), items: boxed(stored, wanted)? }
            }
            (Kind::Map(stored), Kind::Map(wanted)) => {
                Self::Map { lengths: Vec::new(), keys: BinaryBuilder::new(), values: boxed(stored, wanted)? }
            }
            (Kind::Record(stored), Kind::Record(wanted)) => {
                Self::Record { count: 0, record: Record::new(stored, &wanted.iter().collect::<Vec<_>>(), context)?, ty }
            }
            (Kind::Array(_) | Kind::Map(_) | Kind::Record(_) | Kind::Union(_), _) => {
                Self::Mismatch { is_seen: false, stored: writer.clone(), ty }
            }
            _ => Self::Leaf(Box::new(Leaf::new(writer, reader, context))),
        })
    }

    fn decode(&mut self, cursor: &mut Cursor) -> Option<()> {
        match self {
            Self::Leaf(leaf) => leaf.decode(cursor)?,
            Self::Nulls { count, .. } => *count += 1,
            Self::Array { lengths, items } => lengths.push(cursor.items(|cursor| items.decode(cursor))?),
            Self::Map { lengths, keys, values } => lengths.push(cursor.items(|cursor| {
                keys.append_value(cursor.bytes()?);
                values.decode(cursor)
            })?),
            Self::Record { count, record, .. } => {
                *count += 1;
                record.decode(cursor)?;
            }
            Self::Branches { taken, branches } => {
                let index = cursor.long()? as usize;
                branches.get_mut(index)?.decode(cursor)?;
                taken.push(index as u8);
            }
            Self::Tagged { value, .. } => value.decode(cursor)?,
            Self::Mismatch { is_seen, stored, .. } => {
                *is_seen = true;
                cursor.skip(stored)?;
            }
        }
        Some(())
    }

    /// Returns the values decoded since the last call.
    pub fn finish(&mut self) -> Result<ArrayRef> {
        match self {
            Self::Leaf(leaf) => leaf.finish(),
            Self::Nulls { count, ty } => Ok(new_null_array(&ty.arrow(), std::mem::take(count))),
            Self::Array { lengths, items } => list_array(offsets(lengths)?, items.finish()?, None),
            Self::Map { lengths, keys, values } => {
                let (offsets, keys) = (offsets(lengths)?, texts_of_bytes(keys.finish()));
                let order = hash_map_order(&offsets, |entry| keys.value(entry));
                map_array(offsets, take(&keys, &order, None)?, take(&values.finish()?, &order, None)?, None)
            }
            Self::Record { count, record, ty } => {
                let fields = record.fields.iter_mut().map(Self::finish).collect::<Result<_>>()?;
                struct_array(ty, fields, None, std::mem::take(count))
            }
            Self::Branches { taken, branches } => {
                merge(&branches.iter_mut().map(Self::finish).collect::<Result<Vec<_>>>()?, &std::mem::take(taken))
            }
            Self::Tagged { tag, value, ty } => tagged(*tag, &value.finish()?, ty),
            Self::Mismatch { is_seen: false, ty, .. } => Ok(new_null_array(&ty.arrow(), 0)),
            Self::Mismatch { stored, ty, .. } => Err(mismatch(&stored.ty, ty)),
        }
    }
}

/// Decodes the wanted fields of a record.
pub(super) struct Record {
    /// For each of the writer's fields, the decoder that takes it.
    steps: Vec<(Arc<Schema>, Option<usize>)>,
    /// The encoded default of each decoder whose field the writer lacks.
    defaults: Vec<(usize, Vec<u8>)>,
    pub fields: Vec<Decoder>,
}

impl Record {
    pub fn new(stored: &[Field], wanted: &[&Field], context: Context) -> Result<Self> {
        let steps = stored.iter().map(|field| (field.schema.clone(), None)).collect();
        let mut record = Self { steps, defaults: Vec::new(), fields: Vec::new() };
        for (index, field) in wanted.iter().enumerate() {
            let mut names = std::iter::once(&field.name).chain(&field.aliases);
            let source = names.find_map(|name| position_of(stored.iter().map(|field| field.name.as_str()), name));
            let writer = match source.filter(|source| record.steps[*source].1.is_none()) {
                Some(source) => {
                    record.steps[source].1 = Some(index);
                    &stored[source].schema
                }
                None => {
                    record.defaults.push((index, encode_default(field)?));
                    &field.schema
                }
            };
            record.fields.push(Decoder::new(writer, &field.schema, context)?);
        }
        Ok(record)
    }

    pub fn decode(&mut self, cursor: &mut Cursor) -> Option<()> {
        for (schema, field) in &self.steps {
            match field {
                Some(field) => self.fields[*field].decode(cursor)?,
                None => cursor.skip(schema)?,
            }
        }
        self.defaults.iter().try_for_each(|(field, bytes)| self.fields[*field].decode(&mut Cursor(bytes)))
    }
}

/// The alternative of a UNIONTYPE that takes the writer's values: one of the same kind and name, or else a wider one.
fn choose<'a>(writer: &Schema, branches: &'a [Arc<Schema>]) -> Option<(usize, &'a Arc<Schema>)> {
    let is_same_kind = |reader: &Schema| std::mem::discriminant(&writer.kind) == std::mem::discriminant(&reader.kind);
    let is_wider = |reader: &Schema| match writer.kind {
        Kind::Int => matches!(reader.kind, Kind::Long | Kind::Float | Kind::Double),
        Kind::Long | Kind::Float => matches!(reader.kind, Kind::Float | Kind::Double),
        Kind::Bytes | Kind::String => matches!(reader.kind, Kind::Bytes | Kind::String),
        _ => is_same_kind(reader),
    };
    let tagged = alternatives(branches).map(|(_, branch)| branch).enumerate();
    let exact = tagged.clone().find(|(_, reader)| is_same_kind(reader) && reader.name == writer.name);
    exact.or_else(|| tagged.clone().find(|(_, reader)| is_wider(reader)))
}

fn offsets(lengths: &mut Vec<usize>) -> Result<OffsetBuffer<i32>> {
    match lengths.iter().sum::<usize>() <= i32::MAX as usize {
        true => Ok(OffsetBuffer::from_lengths(lengths.drain(..))),
        false => Err(Error::invalid("a batch of rows holds more than 2^31 nested values")),
    }
}

fn merge(branches: &[ArrayRef], taken: &[u8]) -> Result<ArrayRef> {
    if let Some(only) = branches.iter().find(|branch| branch.len() == taken.len()) {
        return Ok(only.clone());
    }
    let mut used = vec![0; branches.len()];
    let sources = taken.iter().map(|branch| {
        let branch = usize::from(*branch);
        used[branch] += 1;
        (branch, used[branch] - 1)
    });
    Ok(interleave(&branches.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &sources.collect::<Vec<_>>())?)
}

fn tagged(tag: usize, values: &ArrayRef, ty: &HiveType) -> Result<ArrayRef> {
    let types = field_types(ty);
    let mut columns: Vec<_> = types.iter().map(|ty| new_null_array(&ty.arrow(), values.len())).collect();
    columns[0] = Arc::new(Int8Array::from_value(tag as i8, values.len()));
    columns[tag + 1] = values.clone();
    struct_array(ty, columns, None, values.len())
}

/// Hive reads each map into a Java `HashMap`, and shows its keys in the order of their slots there.
fn hash_map_order<'a>(offsets: &OffsetBuffer<i32>, key: impl Fn(usize) -> &'a str) -> UInt32Array {
    let mut order: Vec<u32> = (0..offsets[offsets.len() - 1] as u32).collect();
    for bounds in offsets.windows(2) {
        let entries = &mut order[bounds[0] as usize..bounds[1] as usize];
        let slots = (entries.len() * 4).div_ceil(3).next_power_of_two().max(16) as u32;
        entries.sort_by_cached_key(|entry| {
            let hash = key(*entry as usize)
                .encode_utf16()
                .fold(0, |hash: u32, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
            (hash ^ hash >> 16) % slots
        });
    }
    order.into()
}
