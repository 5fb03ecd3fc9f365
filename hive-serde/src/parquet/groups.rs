//! Chooses the rows of a split that may be wanted.
//!
//! A large row group is taken to consist of evenly spaced pieces, and each belongs to the split that holds its first
//! byte. So a file of one group is still read by many threads.

use std::ops::Range;

use arrow::array::{Array, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use itertools::Itertools;
use parquet::basic::Type as Physical;
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use super::decode::can_decode;
use super::file::{Layout, row_counts};
use super::footer::byte_range;
use super::window::Window;
use crate::format::{ChunkPruner, ReadRequest};
use crate::{HiveType, Result};

/// Each piece decodes the group's dictionaries again, which must take less time than its rows.
const PIECE_ROWS: u64 = 200_000;

/// The part of a row group that belongs to the split.
pub(super) struct Share {
    pub group: usize,
    /// The number in the file of the group's first row.
    pub first_row: u64,
    pub rows: Range<usize>,
}

pub(super) fn wanted(footer: &ParquetMetaData, layout: &Layout, request: &ReadRequest) -> Result<Vec<Share>> {
    let mut next_row = 0;
    let shares = footer.row_groups().iter().enumerate().filter_map(|(index, group)| {
        let first_row = next_row;
        next_row += group.num_rows() as u64;
        let rows = rows_in_split(group, layout, request);
        (!rows.is_empty()).then_some(Share { group: index, first_row, rows })
    });
    let shares = shares.collect_vec();
    let Some(pruner) = request.pruner.as_deref().filter(|_| !shares.is_empty()) else { return Ok(shares) };
    let groups = shares.iter().map(|share| footer.row_group(share.group)).collect_vec();
    let bounds = pruner.columns().iter().map(|column| layout.bounds(*column, &groups)).collect::<Result<Vec<_>>>()?;
    let keep = pruner.keep(&row_counts(&groups), &bounds);
    let may_hold = |share: &Share| {
        let group = footer.row_group(share.group);
        pruner.columns().iter().all(|&column| bloom_verdict(group, layout, column, pruner, request) != Some(false))
    };
    Ok(shares.into_iter().zip(keep).filter_map(|(share, keep)| keep.then_some(share)).filter(may_hold).collect())
}

fn rows_in_split(group: &RowGroupMetaData, layout: &Layout, request: &ReadRequest) -> Range<usize> {
    let start = group.columns().first().map_or(0, |chunk| byte_range(chunk).start);
    let end = group.columns().last().map_or(0, |chunk| byte_range(chunk).end).max(start + 1);
    if request.range.end <= start || end <= request.range.start {
        return 0..0;
    }
    let mut fields = request.projection.iter().filter_map(|column| layout.fields[*column].as_ref());
    let is_divisible = request.is_local && fields.all(|field| can_decode(layout, field, group));
    let rows = group.num_rows() as u64;
    let pieces = u128::from(if is_divisible { (rows / PIECE_ROWS).max(1) } else { 1 });
    let rows_before = |offset: u64| {
        let pieces_before = (u128::from(offset.clamp(start, end) - start) * pieces).div_ceil((end - start).into());
        (u128::from(rows) * pieces_before / pieces) as usize
    };
    rows_before(request.range.start)..rows_before(request.range.end)
}

/// Whether the group's Bloom filter has one of the values that are sought in a column, if it can tell.
fn bloom_verdict(
    group: &RowGroupMetaData,
    layout: &Layout,
    column: usize,
    pruner: &dyn ChunkPruner,
    request: &ReadRequest,
) -> Option<bool> {
    let (field, ty) = (layout.fields[column].as_ref()?, &layout.spec.columns[column].ty);
    let is_as_stored = *layout.arrow_schema.field(field.index).data_type() == ty.arrow();
    (is_as_stored && (ty.is_integer() || *ty == HiveType::String)).then_some(())?;
    let chunk = Some(group.column(field.leaves.start)).filter(|chunk| chunk.bloom_filter_offset().is_some())?;
    let sought = pruner.sought(column).filter(|sought| sought.null_count() == 0)?;
    let filter = Sbbf::read_from_column_chunk(chunk, &Window::new(request.file.clone(), request.file.size(), 0));
    let filter = filter.ok()?.filter(|filter| filter.num_blocks() > 0)?;
    if let Some(texts) = sought.as_string_view_opt() {
        return Some(texts.iter().flatten().any(|text| filter.check(text.as_bytes())));
    }
    let has = |number: &i64| match chunk.column_type() {
        Physical::INT32 => filter.check(&(*number as i32)),
        _ => filter.check(number),
    };
    Some(cast(&sought, &DataType::Int64).ok()?.as_primitive::<Int64Type>().values().iter().any(has))
}
