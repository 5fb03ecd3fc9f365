//! Writes one column of a stripe, with its parts, its row index and its Bloom filters.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::filter;
use arrow::datatypes::Int8Type;
use orc_rust::proto::column_encoding::Kind as EncodingKind;
use orc_rust::proto::{self, stream::Kind};
use prost::Message;

use super::clock::Clock;
use super::options::{Encoding, Options};
use super::statistics::Statistics;
use super::stream::{ByteStream, RunStream};
use super::values::Values;
use crate::evolve::reached;
use crate::orc::bloom::BloomFilter;
use crate::orc::schema::Node;
use crate::{HiveType, Result};

/// Sees the values of the current row group.
pub(super) struct Observer {
    pub statistics: Statistics,
    pub bloom_filter: Option<BloomFilter>,
}

impl Observer {
    /// Sees integers and hands them on.
    pub fn integers<I: Iterator<Item = i64> + Clone>(&mut self, values: I) -> I {
        self.statistics.add_integers(values.clone());
        self.bloom_filter.iter_mut().for_each(|bloom| values.clone().for_each(|value| bloom.add_integer(value)));
        values
    }

    pub fn see_floats(&mut self, values: impl Iterator<Item = f64> + Clone) {
        self.statistics.add_floats(values.clone());
        self.bloom_filter.iter_mut().for_each(|bloom| values.clone().for_each(|value| bloom.add_float(value)));
    }

    #[inline]
    pub fn see_text(&mut self, text: &str) {
        self.statistics.add_text(text);
        self.bloom_filter.iter_mut().for_each(|bloom| bloom.add_bytes(text.as_bytes()));
    }
}

/// All that one column adds to a stripe.
pub(super) struct FinishedColumn {
    pub indexes: Vec<(Kind, Vec<u8>)>,
    pub streams: Vec<(Kind, Vec<u8>)>,
    pub encoding: proto::ColumnEncoding,
    pub statistics: Statistics,
}

pub(super) struct ColumnWriter {
    ty: HiveType,
    encoding: Encoding,
    present: RunStream,
    values: Values,
    observer: Observer,
    /// Of the row groups that have ended.
    statistics: Statistics,
    group_statistics: Vec<proto::ColumnStatistics>,
    bloom_filters: Vec<proto::BloomFilter>,
    children: Vec<ColumnWriter>,
}

impl ColumnWriter {
    pub fn new(node: &Node, options: &Options, clock: Clock) -> Self {
        let is_filtered =
            options.with_bloom_filter.contains(&node.id) && node.ty.is_primitive() && node.ty != HiveType::Boolean;
        let bloom_filter =
            options.stride.filter(|_| is_filtered).map(|rows| BloomFilter::new(rows, options.false_positive_rate));
        Self {
            ty: node.ty.clone(),
            encoding: options.encoding,
            present: RunStream::of_booleans(options.encoding),
            values: Values::new(node, options, clock),
            observer: Observer { statistics: Statistics::default(), bloom_filter },
            statistics: Statistics::default(),
            group_statistics: Vec::new(),
            bloom_filters: Vec::new(),
            children: node.children.iter().map(|child| Self::new(child, options, clock)).collect(),
        }
    }

    /// Takes the rows in which the parent has a value.
    pub fn write(&mut self, array: &ArrayRef) -> Result<()> {
        let present = array.nulls().map_or_else(|| BooleanBuffer::new_set(array.len()), |nulls| nulls.inner().clone());
        self.present.extend_bits(&present);
        let array = match array.null_count() {
            0 => array.clone(),
            _ => {
                self.observer.statistics.has_null = true;
                filter(array, &BooleanArray::new(present, None))?
            }
        };
        self.observer.statistics.count += array.len() as u64;
        self.values.write(&array, &self.ty, &mut self.observer);
        self.children.iter_mut().zip(parts(&array, &self.ty)?).try_for_each(|(child, part)| child.write(&part))
    }

    pub fn start_group(&mut self) {
        self.present.mark();
        self.values.mark();
        self.children.iter_mut().for_each(Self::start_group);
    }

    pub fn end_group(&mut self) {
        let group = std::mem::take(&mut self.observer.statistics);
        self.group_statistics.push(group.to_proto(&self.ty));
        self.statistics.merge(&group);
        self.bloom_filters.extend(self.observer.bloom_filter.as_mut().map(BloomFilter::take));
        self.children.iter_mut().for_each(Self::end_group);
    }

    pub fn size(&self) -> usize {
        let filters = self.observer.bloom_filter.as_ref().map_or(0, BloomFilter::size) * self.bloom_filters.len();
        let own = self.present.size() + self.values.size() + size_of_val(&self.group_statistics[..]) + filters;
        own + self.children.iter().map(Self::size).sum::<usize>()
    }

    /// Appends this column and its parts, in the order of their numbers.
    pub fn finish(self, has_index: bool, columns: &mut Vec<FinishedColumn>) {
        let is_version_2 = self.encoding.is_version_2 && self.values.has_integers();
        let (mut streams, dictionary_size) = self.values.finish();
        if self.statistics.has_null {
            streams.insert(0, (Kind::Present, self.present.finish()));
        }
        let kind = match (dictionary_size, is_version_2) {
            (None, false) => EncodingKind::Direct,
            (None, true) => EncodingKind::DirectV2,
            (Some(_), false) => EncodingKind::Dictionary,
            (Some(_), true) => EncodingKind::DictionaryV2,
        };
        let has_filters = !self.bloom_filters.is_empty();
        let encoding = proto::ColumnEncoding {
            kind: Some(kind as i32),
            dictionary_size,
            bloom_encoding: has_filters.then_some(1),
        };

        let entry = self.group_statistics.into_iter().enumerate().map(|(group, statistics)| {
            let positions = streams.iter().filter_map(|(_, stream)| stream.positions.get(group)).flatten();
            proto::RowIndexEntry { positions: positions.copied().collect(), statistics: Some(statistics) }
        });
        let row_index = has_index.then(|| (Kind::RowIndex, proto::RowIndex { entry: entry.collect() }.encode_to_vec()));
        let filters = proto::BloomFilterIndex { bloom_filter: self.bloom_filters };
        let indexes =
            row_index.into_iter().chain(has_filters.then(|| (Kind::BloomFilterUtf8, filters.encode_to_vec())));
        columns.push(FinishedColumn {
            indexes: indexes.map(|(kind, bytes)| (kind, ByteStream::whole(self.encoding, bytes))).collect(),
            streams: streams.into_iter().map(|(kind, stream)| (kind, stream.bytes)).collect(),
            encoding,
            statistics: self.statistics,
        });
        self.children.into_iter().for_each(|child| child.finish(has_index, columns));
    }
}

/// What each child stores of an array without NULLs.
fn parts(array: &ArrayRef, ty: &HiveType) -> Result<Vec<ArrayRef>> {
    Ok(match ty {
        HiveType::Array(_) => {
            let list = array.as_list::<i32>();
            vec![reached(list.offsets(), None, list.values())?.1]
        }
        HiveType::Map(..) => {
            reached(array.as_map().offsets(), None, array.as_map().entries())?.1.as_struct().columns().to_vec()
        }
        HiveType::Struct(_) => array.as_struct().columns().to_vec(),
        HiveType::Union(_) => {
            let columns = array.as_struct().columns();
            let tags = columns[0].as_primitive::<Int8Type>().values();
            let chosen =
                |tag: usize| BooleanArray::new(tags.iter().map(|stored| *stored as usize == tag).collect(), None);
            columns[1..]
                .iter()
                .enumerate()
                .map(|(tag, values)| filter(values, &chosen(tag)))
                .collect::<Result<_, _>>()?
        }
        _ => Vec::new(),
    })
}
