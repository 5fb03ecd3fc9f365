//! The `orc.*` properties.

use std::ops::Bound::Excluded;

use orc_rust::proto::CompressionKind;

use crate::Result;
use crate::calendar::Calendar;
use crate::evolve::position_of;
use crate::format::FileSpec;
use crate::options::Given;
use crate::orc::codec::{Codec, MAX_BLOCK_SIZE};
use crate::orc::schema::Node;

/// How streams are encoded.
#[derive(Debug, Clone, Copy)]
pub(super) struct Encoding {
    pub codec: Codec,
    /// Whether to spend time on a better ratio.
    pub is_thorough: bool,
    /// Format 0.12, as opposed to 0.11.
    pub is_version_2: bool,
    /// Integers up to this width are padded to whole bytes or parts of one, in which a compressor finds repeats.
    pub aligned_bits: u32,
}

#[derive(Debug)]
pub(super) struct Options {
    pub encoding: Encoding,
    pub stripe_bytes: usize,
    pub stripe_rows: usize,
    /// Rows in a row group, if there are indexes.
    pub stride: Option<usize>,
    /// The largest share of distinct values for which a column gets a dictionary.
    pub dictionary_threshold: f64,
    pub without_dictionary: Vec<usize>,
    pub with_bloom_filter: Vec<usize>,
    pub false_positive_rate: f64,
    pub calendar: Calendar,
}

impl Options {
    /// `row` is the struct of the table's columns.
    pub fn new(spec: &FileSpec, row: &Node) -> Result<Self> {
        let option = |names: &[&'static str]| Given::option(spec, names);
        let stripe_bytes = option(&["orc.stripe.size", "hive.exec.orc.default.stripe.size"]).number(64 << 20, 1..)?;
        let stride = option(&["orc.row.index.stride", "hive.exec.orc.default.row.index.stride"]);
        let stride = stride.number(10_000, 0..=i32::MAX as usize)?;
        let threshold = option(&["orc.dictionary.key.threshold", "hive.exec.orc.dictionary.key.size.threshold"]);
        let false_positive_rate = option(&["orc.bloom.filter.fpp", "orc.default.bloom.fpp"]);
        Ok(Self {
            encoding: Encoding::new(spec, stripe_bytes, row.all().len())?,
            stripe_bytes,
            stripe_rows: option(&["orc.stripe.row.count"]).number(i32::MAX as usize, 1..)?,
            stride: (stride > 0 && option(&["orc.create.index"]).flag(true)).then_some(stride),
            dictionary_threshold: threshold.number(0.8, ..)?,
            without_dictionary: named_columns(row, &option(&["orc.column.encoding.direct"])),
            with_bloom_filter: named_columns(row, &option(&["orc.bloom.filter.columns"])),
            false_positive_rate: false_positive_rate.number(0.01, (Excluded(0.0), Excluded(1.0)))?,
            // Hive's default is the hybrid calendar, which lacks ten days. Its readers follow the file.
            calendar: Calendar::proleptic_if(option(&["orc.proleptic.gregorian"]).flag(true)),
        })
    }
}

impl Encoding {
    fn new(spec: &FileSpec, stripe_bytes: usize, columns: usize) -> Result<Self> {
        use CompressionKind as K;
        let option = |names: &[&'static str]| Given::option(spec, names);
        // LZO is only read: Apache's C++ reader rejects what the library writes.
        let kinds = [K::None, K::Zlib, K::Snappy, K::Lz4, K::Zstd].map(|kind| (kind.as_str_name(), kind));
        let kind = option(&["orc.compress", "hive.exec.orc.default.compress"]).choice(K::Zlib, &kinds)?;
        let block_size = option(&["orc.compress.size", "hive.exec.orc.default.buffer.size"]);
        let mut block_size = block_size.number(256 << 10, 1..=MAX_BLOCK_SIZE)?;
        if !option(&["orc.buffer.size.enforce", "hive.exec.orc.buffer.size.enforce"]).flag(false) {
            // Writers and readers hold a block for each stream, so wide tables get small ones.
            block_size = block_size.min((stripe_bytes / (20 * columns)).next_power_of_two().clamp(4 << 10, 256 << 10));
        }
        let effort = option(&["orc.compression.strategy", "hive.exec.orc.compression.strategy"]);
        let version = option(&["orc.write.format", "hive.exec.orc.write.format"]);
        let packing = option(&["orc.encoding.strategy", "hive.exec.orc.encoding.strategy"]);
        Ok(Self {
            codec: Codec { kind, block_size },
            is_thorough: effort.choice(false, &[("SPEED", false), ("COMPRESSION", true)])?,
            is_version_2: version.choice(true, &[("0.11", false), ("0.12", true)])?,
            aligned_bits: packing.choice(if kind == K::None { 0 } else { 8 }, &[("SPEED", 64), ("COMPRESSION", 0)])?,
        })
    }
}

/// The numbers of the types at and below each of a list of paths, such as `id,address.city` or `*`.
fn named_columns(row: &Node, paths: &Given) -> Vec<usize> {
    let find = |path: &str| {
        path.split('.').try_fold(row, |node, name| match name {
            "*" => Some(node),
            _ => Some(&node.children[position_of(node.fields().iter().map(|field| field.name.as_str()), name)?]),
        })
    };
    paths.list().filter_map(find).flat_map(Node::all).map(|node| node.id).collect()
}
