//! Chooses the rows of a split that may be wanted.
//!
//! Row groups are taken to lie evenly spaced in their stripe, and each belongs to the split that holds its start. So a
//! file of one large stripe is still read by many threads.

use std::collections::VecDeque;
use std::ops::Range;

use arrow::array::{Array, AsArray, UInt64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use itertools::Itertools;
use orc_rust::proto::stream::Kind;
use orc_rust::proto::{BloomFilterIndex, StripeInformation};

use super::OpenFile;
use super::stripe::Stripe;
use crate::evolve::is_widening;
use crate::format::ChunkPruner;
use crate::orc::bloom;
use crate::{HiveType, Result};

/// The number of the C++ writer, whose Bloom filters long had another hash.
const CPP_WRITER: u32 = 1;

/// The part of a stripe that belongs to the split.
pub(super) struct Share {
    number: usize,
    pub info: StripeInformation,
    /// The number in the file of the stripe's first row.
    pub first_row: u64,
    /// Rows in a row group.
    pub stride: u64,
    groups: Range<u64>,
}

impl Share {
    pub fn all(file: &OpenFile, split: &Range<u64>) -> VecDeque<Self> {
        let footer = &file.tail.footer;
        let mut next_row = 0;
        let shares = footer.stripes.iter().enumerate().filter_map(|(number, info)| {
            let (first_row, rows) = (next_row, info.number_of_rows());
            next_row += rows;
            let has_index = footer.row_index_stride() > 0 && info.index_length() > 0;
            let stride = if has_index { footer.row_index_stride().into() } else { rows.max(1) };
            let count = u128::from(rows.div_ceil(stride));
            let length = u128::from(info.index_length() + info.data_length()).max(1);
            let groups_before = |offset: u64| {
                (u128::from(offset.saturating_sub(info.offset())).min(length) * count).div_ceil(length) as u64
            };
            let groups = groups_before(split.start)..groups_before(split.end);
            (!groups.is_empty()).then(|| Self { number, info: info.clone(), first_row, stride, groups })
        });
        shares.collect()
    }

    pub fn all_rows(&self) -> VecDeque<Range<u64>> {
        VecDeque::from([self.rows(self.groups.clone())])
    }

    fn rows(&self, groups: Range<u64>) -> Range<u64> {
        groups.start * self.stride..groups.end.saturating_mul(self.stride).min(self.info.number_of_rows())
    }
}

pub(super) fn prune_stripes(file: &OpenFile, shares: &VecDeque<Share>, pruner: &dyn ChunkPruner) -> Result<Vec<bool>> {
    let statistics = file.tail.stripe_statistics()?;
    let rows: UInt64Array = shares.iter().map(|share| share.info.number_of_rows()).collect();
    let of_type = |id: usize| shares.iter().map(|share| statistics.get(share.number)?.col_stats.get(id)).collect();
    let bounds = pruner.columns().iter().map(|column| file.bounds(*column, &rows, of_type));
    Ok(pruner.keep(&rows, &bounds.collect::<Result<Vec<_>>>()?))
}

/// The rows of the groups that are kept, with neighbours joined.
pub(super) fn prune_groups(
    file: &OpenFile,
    share: &Share,
    stripe: &mut Stripe,
    pruner: &dyn ChunkPruner,
) -> Result<VecDeque<Range<u64>>> {
    let everything = share.all_rows();
    let count = share.info.number_of_rows().div_ceil(share.stride);
    let ids = pruner.columns().iter().filter_map(|column| Some(file.node(*column)?.id)).collect_vec();
    for id in &ids {
        if stripe.index(*id)?.len() as u64 != count {
            return Ok(everything);
        }
    }
    if ids.is_empty() {
        return Ok(everything);
    }
    let groups = share.groups.clone().map(|group| share.rows(group..group + 1));
    let rows: UInt64Array = groups.clone().map(|rows| rows.end - rows.start).collect();
    let mut bounds = Vec::new();
    for &column in pruner.columns() {
        let index = file.node(column).map_or(Ok(&[][..]), |node| stripe.index(node.id))?;
        let entries = index.iter().skip(share.groups.start as usize).take(rows.len());
        bounds.push(file.bounds(column, &rows, |_| entries.map(|entry| entry.statistics.as_ref()).collect())?);
    }
    let mut keep = pruner.keep(&rows, &bounds);
    for &column in pruner.columns() {
        let verdicts = keep.contains(&true).then(|| bloom_verdicts(file, stripe, column, pruner)).flatten();
        let verdicts = verdicts.filter(|verdicts| verdicts.len() as u64 == count).unwrap_or_default();
        keep.iter_mut().zip(verdicts.iter().skip(share.groups.start as usize)).for_each(|(keep, has)| *keep &= has);
    }
    let kept = groups.zip(keep).filter_map(|(rows, keep)| keep.then_some(rows));
    Ok(kept
        .coalesce(|left, right| if left.end == right.start { Ok(left.start..right.end) } else { Err((left, right)) })
        .collect())
}

/// For each row group of the stripe, whether its Bloom filter has one of the values that are sought in a column.
fn bloom_verdicts(file: &OpenFile, stripe: &Stripe, column: usize, pruner: &dyn ChunkPruner) -> Option<Vec<bool>> {
    let node = file.node(column).filter(|node| stripe.has(node.id, Kind::BloomFilterUtf8))?;
    let is_plain = node.ty.is_integer() || matches!(node.ty, HiveType::String | HiveType::Varchar(_));
    let keeps_values = is_widening(&node.ty, &file.format.spec.columns[column].ty);
    (is_plain && keeps_values && file.tail.footer.writer() != CPP_WRITER).then_some(())?;
    let sought = pruner.sought(column).filter(|sought| sought.null_count() == 0)?;
    let hashes: Vec<u64> = match sought.as_string_view_opt() {
        // A replacement character may stand for any bytes that are not UTF-8.
        Some(texts) if texts.iter().flatten().any(|text| text.contains('\u{fffd}')) => return None,
        Some(texts) => texts.iter().flatten().map(|text| bloom::hash_bytes(text.as_bytes())).collect(),
        None => {
            let numbers = cast(&sought, &DataType::Int64).ok()?;
            numbers.as_primitive::<Int64Type>().values().iter().copied().map(bloom::hash_integer).collect()
        }
    };
    let index: BloomFilterIndex = stripe.stream(node.id, Kind::BloomFilterUtf8).message("a Bloom filter").ok()?;
    Some(index.bloom_filter.iter().map(|filter| hashes.iter().any(|hash| bloom::may_hold(filter, *hash))).collect())
}
