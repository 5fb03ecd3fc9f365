//! Reads one split: decodes the stored columns, adds the others, and keeps the rows that are wanted.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, new_null_array};
use arrow::compute::BatchCoalescer;
use arrow::datatypes::{Int64Type, SchemaRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::metrics::{Count, ExecutionPlanMetricsSet, MetricBuilder};
use hive_serde::Notices;
use hive_serde::evolve::{self, Rules};
use hive_serde::format::{Decoded, LazyBatches, ReadRequest};

use super::TableScan;
use super::candidates::Candidates;
use super::filter::{Predicates, RowFilter};
use super::listing::ScanFile;
use super::provider::Origin;
use super::pruning::StatisticsPruner;
use super::source::HiveSource;
use super::splits::Split;
use crate::row_id::{ROW_ID_COLUMNS, RowIds};
use crate::{AcidKind, Error};

const CHUNK_PRUNING: &str = "hive.optimize.index.filter";

pub(super) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// Reads the splits of one thread.
pub(super) struct SplitReader {
    pub scan: Arc<TableScan>,
    /// The table's columns that the output or a filter needs.
    needed: Vec<usize>,
    /// Indexes into `needed`.
    output: Vec<usize>,
    output_schema: SchemaRef,
    predicates: Predicates,
    batch_size: usize,
    pub metrics: ScanMetrics,
    notices: Notices,
    is_planning: bool,
}

#[derive(Clone)]
pub(super) struct ScanMetrics {
    /// Splits of partitions that a join or a sort ruled out.
    pub splits_skipped: Count,
    /// Stripes and row groups that their statistics ruled out.
    pub chunks_skipped: Count,
    pub rows_decoded: Count,
}

impl ScanMetrics {
    fn new(metrics: &ExecutionPlanMetricsSet, thread: usize) -> Self {
        let counter = |name| MetricBuilder::new(metrics).counter(name, thread);
        Self {
            splits_skipped: counter("splits_skipped"),
            chunks_skipped: counter("chunks_skipped"),
            rows_decoded: counter("rows_decoded"),
        }
    }
}

/// What the format is asked for. Its batches hold `stored`, then the row ids, then the positions.
struct Decoding {
    stored: Vec<usize>,
    row_ids: bool,
    positions: bool,
}

/// A split that is being read.
struct OpenSplit {
    file: Arc<ScanFile>,
    decoding: Decoding,
    batches: Box<dyn LazyBatches>,
    filter: RowFilter,
}

impl SplitReader {
    pub fn new(source: &HiveSource, thread: usize) -> Result<Self> {
        let needed = source.needed();
        Ok(Self {
            output: source.output().iter().map(|column| needed.partition_point(|other| other < column)).collect(),
            output_schema: source.output_schema()?,
            predicates: Predicates::new(source, &needed)?,
            scan: Arc::clone(&source.scan),
            needed,
            batch_size: source.batch_size,
            metrics: ScanMetrics::new(&source.metrics, thread),
            notices: source.scan.context.notices().clone(),
            is_planning: false,
        })
    }

    /// For a look at some rows before the real scan, which will report what is wrong with them. Deleted rows stay,
    /// and each batch is what the filters leave of one decoded batch.
    pub fn for_planning(source: &HiveSource, batch_size: usize) -> Option<Arc<Self>> {
        Some(Arc::new(Self {
            batch_size,
            notices: Notices::default(),
            is_planning: true,
            ..Self::new(source, 0).ok()?
        }))
    }

    /// Some of the batches may be empty.
    pub fn read(self: &Arc<Self>, split: &Split) -> Result<Batches> {
        let file = Arc::clone(&split.file);
        if !self.predicates.may_pass(&file.shared.keys)? {
            self.metrics.splits_skipped.add(1);
            return Ok(Box::new(std::iter::empty()));
        }
        let decoding = self.decoding(&file);
        let predicate = self.predicates.for_statistics(&file.shared.keys)?;
        let batches = self.open(split, &decoding, predicate.filter(|_| self.scan.context.is_on(CHUNK_PRUNING)))?;
        let (reader, mut open) =
            (Arc::clone(self), OpenSplit { file, decoding, batches, filter: self.predicates.row_filter() });
        let kept = std::iter::from_fn(move || reader.next_batch(&mut open).transpose());
        Ok(match self.predicates.is_empty() || self.is_planning {
            true => Box::new(kept),
            false => coalesce(kept, Arc::clone(&self.output_schema), self.batch_size),
        })
    }

    fn decoding(&self, file: &ScanFile) -> Decoding {
        let reads = |origin| self.needed.iter().any(|&column| self.scan.origin(column) == origin);
        let has_ids = self.scan.table.acid() == Some(AcidKind::Full);
        let row_ids = (has_ids && reads(Origin::RowId)) || (!self.is_planning && file.shared.deletes.is_some());
        let is_decoded =
            |&column: &usize| self.scan.origin(column) == Origin::Stored && column < file.shared.encoding.types.len();
        Decoding {
            stored: self.needed.iter().copied().filter(is_decoded).collect(),
            row_ids,
            positions: reads(Origin::Offset) || (row_ids && file.first_row_id.is_some()),
        }
    }

    fn open(
        &self,
        split: &Split,
        decoding: &Decoding,
        predicate: Option<PhysicalExprRef>,
    ) -> Result<Box<dyn LazyBatches>> {
        let (file, encoding) = (&split.file, &split.file.shared.encoding);
        let events = ROW_ID_COLUMNS.iter().filter(|_| decoding.row_ids).map(|column| encoding.types.len() + column);
        let request = ReadRequest {
            file: self.scan.context.open(&file.data)?,
            range: split.range.clone(),
            projection: decoding.stored.iter().copied().chain(events).collect(),
            positions: decoding.positions,
            batch_size: self.batch_size,
            pruner: predicate.and_then(|predicate| StatisticsPruner::create(self, encoding, predicate)),
            notices: self.notices.clone(),
            is_local: file.data.location.local_path().is_ok(),
            // The footers of all the files of a large table would fill the memory.
            footer: if split.is_whole() { Arc::default() } else { Arc::clone(&file.footer) },
        };
        Ok(encoding.format.read_lazily(request).map_err(unreadable(file))?)
    }

    fn next_batch(&self, OpenSplit { file, decoding, batches, filter }: &mut OpenSplit) -> Result<Option<RecordBatch>> {
        let Some(rows) = batches.advance().map_err(unreadable(file))? else { return Ok(None) };
        self.metrics.rows_decoded.add(rows);
        let mut field = |index, wanted: Option<&[u32]>| batches.field(index, wanted).map_err(unreadable(file));
        let added = usize::from(decoding.row_ids) * ROW_ID_COLUMNS.len() + usize::from(decoding.positions);
        let added = (0..added).map(|index| Ok(field(decoding.stored.len() + index, None)?.to_array()?));
        let added: Vec<ArrayRef> = added.collect::<crate::Result<_>>()?;
        let row_ids = decoding.row_ids.then(|| row_ids(file, &added));
        let live = match (&file.shared.deletes, &row_ids) {
            (Some(deletes), Some(ids)) => deletes.survivors(&self.scan.context, &file.shared.encoding, ids)?,
            _ => None,
        };
        let mut decode = |index: usize, wanted: Option<&[u32]>, count: usize| -> Result<Decoded> {
            let column = self.needed[index];
            let picked = |all: ArrayRef| Ok(Decoded::Values(all).pick(wanted).map_err(Error::from)?);
            match (self.scan.origin(column), &row_ids) {
                _ if index < decoding.stored.len() => self.convert(file, column, field(index, wanted)?),
                (Origin::Offset, _) => picked(Arc::clone(&added[added.len() - 1])),
                (Origin::RowId, Some(ids)) => picked(ids.clone().into_struct()),
                _ => self.constant(file, column, count).map(Decoded::Values),
            }
        };
        let mut candidates = Candidates::new(rows, self.needed.len(), &mut decode);
        filter.apply(&mut candidates, live, &self.output)?;
        match candidates.count {
            0 => Ok(Some(RecordBatch::new_empty(Arc::clone(&self.output_schema)))),
            count => batch_of(&self.output_schema, candidates.arrays(&self.output)?, count).map(Some),
        }
    }

    /// A column that is the same in all the rows of a file.
    fn constant(&self, file: &ScanFile, column: usize, rows: usize) -> Result<ArrayRef> {
        match (self.scan.origin(column), file.first_row_id) {
            (Origin::Key(key), _) => file.shared.keys[key].to_array_of_size(rows),
            (Origin::FileName, _) => ScalarValue::Utf8View(Some(file.data.location.to_string())).to_array_of_size(rows),
            (Origin::RowId, Some(id)) => {
                Ok(RowIds::numbered(id.write, id.bucket_property, vec![0; rows].into()).into_struct())
            }
            _ => Ok(new_null_array(self.scan.schema.field(column).data_type(), rows)),
        }
    }

    /// From the type that a column had when its partition was made to the type that it has now.
    fn convert(&self, file: &ScanFile, column: usize, values: Decoded) -> Result<Decoded> {
        let (from, to) = (&file.shared.encoding.types[column], &self.scan.columns[column]);
        if *from == to.ty {
            return Ok(values);
        }
        let (rules, location) = (Rules::partition(self.scan.context.time_zone), &file.data.location);
        let converted = values.to_array().and_then(|values| evolve::convert(&values, from, &to.ty, &rules));
        let refusal = |error| Error::invalid(format!("cannot read column {} of {location}: {error}", to.name));
        Ok(Decoded::Values(converted.map_err(refusal)?))
    }
}

fn unreadable(file: &ScanFile) -> impl Fn(hive_serde::Error) -> Error {
    move |error| match error {
        hive_serde::Error::Corrupt { .. } => Error::Format(error),
        other => Error::Format(hive_serde::Error::corrupt(file.data.location.as_str(), other)),
    }
}

/// The ids that a file of events holds, or those that follow from the positions in a file of plain rows.
fn row_ids(file: &ScanFile, added: &[ArrayRef]) -> RowIds {
    let stored = RowIds::from_arrays(added);
    match file.first_row_id {
        Some(first) if arrow::array::Array::null_count(&stored.rows) > 0 => {
            let positions = added[added.len() - 1].as_primitive::<Int64Type>();
            RowIds::numbered(first.write, first.bucket_property, positions.unary(|row| row.wrapping_add(first.row)))
        }
        _ => stored,
    }
}

pub(super) fn batch_of(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options)?)
}

/// Gathers what the filters leave into full batches. Yields an empty one in between, so that no step takes long.
fn coalesce(
    batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    schema: SchemaRef,
    size: usize,
) -> Batches {
    let empty = RecordBatch::new_empty(Arc::clone(&schema));
    let mut coalescer = BatchCoalescer::new(schema, size).with_biggest_coalesce_batch_size(Some(size / 4));
    let mut batches = batches.fuse();
    let mut step = move || -> Result<Option<RecordBatch>> {
        if coalescer.has_completed_batch() {
            return Ok(coalescer.next_completed_batch());
        }
        let Some(batch) = batches.next().transpose()? else {
            coalescer.finish_buffered_batch()?;
            return Ok(coalescer.next_completed_batch());
        };
        coalescer.push_batch(batch)?;
        Ok(Some(coalescer.next_completed_batch().unwrap_or_else(|| empty.clone())))
    };
    Box::new(std::iter::from_fn(move || step().transpose()))
}
