//! Encodes the values of one column in one stripe. It is given no NULLs.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use orc_rust::proto::stream::Kind;

use super::clock::Clock;
use super::column::Observer;
use super::options::Options;
use super::stream::{ByteStream, Finished, IntegerStream, RunStream};
use super::texts::Texts;
use crate::HiveType;
use crate::calendar::Calendar;
use crate::orc::schema::Node;
use crate::text::{write_decimal_trimmed, written};
use crate::varint::{self, zigzag};
use crate::view::padding;

pub(super) enum Values {
    /// Booleans, TINYINTs and the tags of unions.
    Runs(RunStream),
    Integers(IntegerStream, Calendar),
    Floats(ByteStream),
    Decimals {
        digits: ByteStream,
        scales: IntegerStream,
        scale: u8,
    },
    Timestamps {
        seconds: IntegerStream,
        nanos: IntegerStream,
        clock: Clock,
        calendar: Calendar,
    },
    Texts(Box<Texts>),
    Binaries {
        data: ByteStream,
        lengths: IntegerStream,
    },
    Lengths(IntegerStream),
    Struct,
}

impl Values {
    pub fn new(node: &Node, options: &Options, clock: Clock) -> Self {
        let (encoding, calendar) = (options.encoding, options.calendar);
        let [signed, unsigned] = [true, false].map(|is_signed| IntegerStream::new(encoding, is_signed));
        match node.ty {
            HiveType::Boolean => Self::Runs(RunStream::of_booleans(encoding)),
            HiveType::TinyInt | HiveType::Union(_) => Self::Runs(RunStream::of_bytes(encoding)),
            HiveType::Float | HiveType::Double => Self::Floats(ByteStream::new(encoding)),
            HiveType::Decimal(_, scale) => Self::Decimals { digits: ByteStream::new(encoding), scales: signed, scale },
            HiveType::Timestamp => Self::Timestamps { seconds: signed, nanos: unsigned, clock, calendar },
            HiveType::TimestampLocalTz => {
                Self::Timestamps { seconds: signed, nanos: unsigned, clock: Clock::UTC, calendar }
            }
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) => {
                let threshold =
                    if options.without_dictionary.contains(&node.id) { 0.0 } else { options.dictionary_threshold };
                Self::Texts(Box::new(Texts::new(encoding, threshold)))
            }
            HiveType::Binary => Self::Binaries { data: ByteStream::new(encoding), lengths: unsigned },
            HiveType::Array(_) | HiveType::Map(..) => Self::Lengths(unsigned),
            HiveType::Struct(_) => Self::Struct,
            _ => Self::Integers(signed, calendar),
        }
    }

    pub fn write(&mut self, array: &ArrayRef, ty: &HiveType, observer: &mut Observer) {
        match self {
            Self::Runs(runs) => write_runs(runs, array, ty, observer),
            Self::Integers(stream, calendar) => match ty {
                HiveType::SmallInt => stream.extend(observer.integers(widened::<Int16Type, _>(array))),
                HiveType::Int => stream.extend(observer.integers(widened::<Int32Type, _>(array))),
                HiveType::BigInt => stream.extend(observer.integers(widened::<Int64Type, _>(array))),
                _ => {
                    stream.extend(observer.integers(widened::<Date32Type, _>(array).map(|day| calendar.store_day(day))))
                }
            },
            Self::Floats(data) if *ty == HiveType::Float => {
                observer.see_floats(widened::<Float32Type, _>(array));
                data.append(|out| out.extend(slice::<Float32Type>(array).iter().flat_map(|value| value.to_le_bytes())));
            }
            Self::Floats(data) => {
                observer.see_floats(widened::<Float64Type, _>(array));
                data.append(|out| out.extend(slice::<Float64Type>(array).iter().flat_map(|value| value.to_le_bytes())));
            }
            Self::Decimals { digits, scales, scale } => {
                let values = slice::<Decimal128Type>(array);
                observer.statistics.add_wide(values);
                if let Some(bloom) = &mut observer.bloom_filter {
                    let texts = values.iter().map(|value| written(|out| write_decimal_trimmed(out, *value, *scale)));
                    texts.for_each(|text| bloom.add_bytes(text.as_bytes()));
                }
                digits.append(|out| values.iter().for_each(|value| write_wide_varint(out, *value)));
                scales.extend(std::iter::repeat_n((*scale).into(), values.len()));
            }
            Self::Timestamps { seconds, nanos, clock, calendar } => {
                let times: Vec<i128> =
                    slice::<Decimal128Type>(array).iter().map(|time| calendar.store_time(*time)).collect();
                observer.statistics.add_wide(&times);
                if let Some(bloom) = &mut observer.bloom_filter {
                    times.iter().for_each(|time| bloom.add_integer(time.div_euclid(1_000_000) as i64));
                }
                let (whole, fractions): (Vec<_>, Vec<_>) = times.into_iter().map(|time| clock.encode(time)).unzip();
                seconds.extend(whole);
                nanos.extend(fractions);
            }
            Self::Texts(texts) => write_texts(texts, array, ty, observer),
            Self::Binaries { data, lengths } => {
                let values = array.as_binary::<i32>().iter().flatten();
                observer.statistics.add_to_sum(Some(values.clone().map(<[u8]>::len).sum::<usize>() as i128));
                observer
                    .bloom_filter
                    .iter_mut()
                    .for_each(|bloom| values.clone().for_each(|value| bloom.add_bytes(value)));
                lengths.extend(values.clone().map(|value| value.len() as i64));
                data.append(|out| values.for_each(|value| out.extend_from_slice(value)));
            }
            Self::Lengths(lengths) => {
                let offsets =
                    array.as_list_opt::<i32>().map_or_else(|| array.as_map().offsets(), |list| list.offsets());
                lengths.extend(offsets.lengths().map(|length| length as i64));
            }
            Self::Struct => {}
        }
    }

    pub fn mark(&mut self) {
        match self {
            Self::Runs(runs) => runs.mark(),
            Self::Integers(stream, _) | Self::Lengths(stream) => stream.mark(),
            Self::Floats(data) => data.mark(&[]),
            Self::Decimals { digits: data, scales: integers, .. } | Self::Binaries { data, lengths: integers } => {
                data.mark(&[]);
                integers.mark();
            }
            Self::Timestamps { seconds, nanos, .. } => [seconds, nanos].into_iter().for_each(IntegerStream::mark),
            Self::Texts(texts) => texts.mark(),
            Self::Struct => {}
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Runs(runs) => runs.size(),
            Self::Integers(stream, _) | Self::Lengths(stream) => stream.size(),
            Self::Floats(data) => data.size(),
            Self::Decimals { digits: data, scales: integers, .. } | Self::Binaries { data, lengths: integers } => {
                data.size() + integers.size()
            }
            Self::Timestamps { seconds, nanos, .. } => seconds.size() + nanos.size(),
            Self::Texts(texts) => texts.size(),
            Self::Struct => 0,
        }
    }

    /// Only these have a second version of their encoding.
    pub fn has_integers(&self) -> bool {
        !matches!(self, Self::Runs(_) | Self::Floats(_) | Self::Struct)
    }

    /// The streams, in the order of their positions in the index, and the size of the dictionary if there is one.
    pub fn finish(self) -> (Vec<(Kind, Finished)>, Option<u32>) {
        let streams = match self {
            Self::Runs(runs) => vec![(Kind::Data, runs.finish())],
            Self::Integers(stream, _) => vec![(Kind::Data, stream.finish())],
            Self::Floats(data) => vec![(Kind::Data, data.finish())],
            Self::Decimals { digits, scales, .. } => {
                vec![(Kind::Data, digits.finish()), (Kind::Secondary, scales.finish())]
            }
            Self::Timestamps { seconds, nanos, .. } => {
                vec![(Kind::Data, seconds.finish()), (Kind::Secondary, nanos.finish())]
            }
            Self::Texts(texts) => return texts.finish(),
            Self::Binaries { data, lengths } => vec![(Kind::Data, data.finish()), (Kind::Length, lengths.finish())],
            Self::Lengths(lengths) => vec![(Kind::Length, lengths.finish())],
            Self::Struct => Vec::new(),
        };
        (streams, None)
    }
}

fn slice<T: ArrowPrimitiveType>(array: &ArrayRef) -> &[T::Native] {
    array.as_primitive::<T>().values()
}

fn widened<T: ArrowPrimitiveType<Native: Into<Wide>>, Wide>(array: &ArrayRef) -> impl Iterator<Item = Wide> + Clone {
    slice::<T>(array).iter().map(|value| (*value).into())
}

fn write_runs(runs: &mut RunStream, array: &ArrayRef, ty: &HiveType, observer: &mut Observer) {
    match ty {
        HiveType::Boolean => {
            let bits = array.as_boolean().values();
            observer.statistics.add_to_sum(Some(bits.count_set_bits() as i128));
            runs.extend_bits(bits);
        }
        HiveType::TinyInt => runs.extend(observer.integers(widened::<Int8Type, _>(array)).map(|value| value as u8)),
        _ => runs.extend(slice::<Int8Type>(array.as_struct().column(0)).iter().map(|tag| *tag as u8)),
    }
}

/// A CHAR is stored with its padding, which is also how Hive looks for it in bounds and Bloom filters.
fn write_texts(texts: &mut Texts, array: &ArrayRef, ty: &HiveType, observer: &mut Observer) {
    let array = array.as_string_view();
    let values = (0..array.len()).map(|row| array.value(row));
    let HiveType::Char(length) = *ty else { return texts.write(values, observer) };
    let (mut padded, mut ends) = (String::new(), vec![0]);
    for value in values {
        padded.push_str(value);
        padded.extend(std::iter::repeat_n(' ', padding(value, length)));
        ends.push(padded.len());
    }
    texts.write(ends.windows(2).map(|bounds| &padded[bounds[0]..bounds[1]]), observer);
}

#[inline]
fn write_wide_varint(out: &mut Vec<u8>, value: i128) {
    if let Ok(value) = i64::try_from(value) {
        return varint::write(out, zigzag(value));
    }
    let mut number = ((value << 1) ^ (value >> 127)) as u128;
    while number > u64::MAX.into() {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    varint::write(out, number as u64);
}
