//! Chooses the rows of a split that may be wanted, and turns them into batches.
//!
//! Row groups are taken to lie evenly spaced in their stripe, and each belongs to the split that holds its start. So a
//! file of one large stripe is still read by many threads.

use std::collections::VecDeque;
use std::ops::Range;

use arrow::array::{AsArray, RecordBatch, UInt64Array, new_null_array};
use itertools::Itertools;
use orc_rust::proto::StripeInformation;
use orc_rust::proto::stream::Kind;

use super::OpenFile;
use super::column::ColumnReader;
use super::layout::Selection;
use super::stripe::Stripe;
use crate::Result;
use crate::container::Output;
use crate::evolve::{convert, in_column};
use crate::format::{ChunkPruner, ReadRequest};

pub(in crate::orc) struct Scan {
    file: OpenFile,
    request: ReadRequest,
    output: Output,
    selection: Selection,
    shares: VecDeque<Share>,
    current: Option<StripeScan>,
}

/// The part of a stripe that belongs to the split.
struct Share {
    number: usize,
    info: StripeInformation,
    /// The number in the file of the stripe's first row.
    first_row: u64,
    /// Rows in a row group.
    stride: u64,
    groups: Range<u64>,
}

struct StripeScan {
    share: Share,
    stripe: Stripe,
    reader: ColumnReader,
    can_seek: bool,
    /// The row that the reader stands at.
    row: u64,
    wanted: VecDeque<Range<u64>>,
}

impl Scan {
    pub fn new(file: OpenFile, request: ReadRequest) -> Result<Self> {
        let output = Output::new(&file.format.spec, &request.projection, request.positions)?;
        let places = request.projection.iter().filter_map(|column| file.places[*column]).collect();
        let selection = Selection::new(&file.tail.root, places);
        let mut shares = Share::all(&file, &request.range);
        if let Some(pruner) = request.pruner.as_deref().filter(|_| !shares.is_empty()) {
            let mut keep = prune_stripes(&file, &shares, pruner)?.into_iter();
            shares.retain(|_| keep.next().unwrap_or(true));
        }
        Ok(Self { file, request, output, selection, shares, current: None })
    }

    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let size = self.request.batch_size.max(1) as u64;
        loop {
            if let Some(current) = &mut self.current
                && let Some(rows) = current.move_to_next(size)?
            {
                let count = (rows.end - rows.start) as usize;
                let decoded = current.reader.read(count, None)?;
                let first = current.share.first_row + rows.start;
                let columns = self.request.projection.iter().map(|&index| {
                    let column = &self.file.format.spec.columns[index];
                    let Some(place) = self.file.places[index] else {
                        return Ok(new_null_array(&column.ty.arrow(), count));
                    };
                    let (stored, ty) =
                        (self.selection.column(decoded.as_struct(), place), &place.node(&self.file.tail.root).ty);
                    convert(stored, ty, &column.ty, &self.file.format.rules())
                        .map_err(|error| in_column(column, self.request.file.path(), &error))
                });
                let positions = (first..first + count as u64).map(|row| row as i64).collect();
                return self.output.batch(columns.collect::<Result<_>>()?, positions).map(Some);
            }
            let Some(share) = self.shares.pop_front() else { return Ok(None) };
            self.current = self.start(share)?;
        }
    }

    fn start(&self, share: Share) -> Result<Option<StripeScan>> {
        let mut stripe = Stripe::read(self.file.tail.clone(), &share.info)?;
        let wanted = match self.request.pruner.as_deref() {
            Some(pruner) => prune_groups(&self.file, &share, &mut stripe, pruner)?,
            None => VecDeque::from([share.rows(share.groups.clone())]),
        };
        if wanted.is_empty() {
            return Ok(None);
        }
        let reader = ColumnReader::new(&self.selection.root, &stripe)?;
        let can_seek = self.selection.root.all().into_iter().skip(1).all(|node| stripe.has(node.id, Kind::RowIndex));
        Ok(Some(StripeScan { share, stripe, reader, can_seek, row: 0, wanted }))
    }
}

impl Share {
    fn all(file: &OpenFile, split: &Range<u64>) -> VecDeque<Self> {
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

    fn rows(&self, groups: Range<u64>) -> Range<u64> {
        groups.start * self.stride..groups.end.saturating_mul(self.stride).min(self.info.number_of_rows())
    }
}

impl StripeScan {
    /// Puts the reader before the next rows that are wanted, at most `size` of them, which the caller must read.
    fn move_to_next(&mut self, size: u64) -> Result<Option<Range<u64>>> {
        let Some(wanted) = self.wanted.pop_front() else { return Ok(None) };
        if self.can_seek && self.row != wanted.start {
            self.reader.seek(&mut self.stripe, (wanted.start / self.share.stride) as usize)?;
            self.row = wanted.start;
        }
        while self.row < wanted.start {
            self.row += self.reader.read(size.min(wanted.start - self.row) as usize, None)?.len() as u64;
        }
        self.row = wanted.end.min(wanted.start.saturating_add(size));
        if self.row < wanted.end {
            self.wanted.push_front(self.row..wanted.end);
        }
        Ok(Some(wanted.start..self.row))
    }
}

fn prune_stripes(file: &OpenFile, shares: &VecDeque<Share>, pruner: &dyn ChunkPruner) -> Result<Vec<bool>> {
    let statistics = file.tail.stripe_statistics()?;
    let rows: UInt64Array = shares.iter().map(|share| share.info.number_of_rows()).collect();
    let of_type = |id: usize| shares.iter().map(|share| statistics.get(share.number)?.col_stats.get(id)).collect();
    let bounds = pruner.columns().iter().map(|column| file.bounds(*column, &rows, of_type));
    Ok(pruner.keep(&rows, &bounds.collect::<Result<Vec<_>>>()?))
}

/// The rows of the groups that are kept, with neighbours joined.
fn prune_groups(
    file: &OpenFile,
    share: &Share,
    stripe: &mut Stripe,
    pruner: &dyn ChunkPruner,
) -> Result<VecDeque<Range<u64>>> {
    let everything = VecDeque::from([share.rows(share.groups.clone())]);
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
    let kept = groups.zip(pruner.keep(&rows, &bounds)).filter_map(|(rows, keep)| keep.then_some(rows));
    Ok(kept
        .coalesce(|left, right| if left.end == right.start { Ok(left.start..right.end) } else { Err((left, right)) })
        .collect())
}
