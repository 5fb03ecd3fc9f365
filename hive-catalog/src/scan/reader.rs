//! Reads one split: decodes the stored columns, adds the others, and keeps the rows that are wanted.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, RecordBatchOptions, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{BatchCoalescer, filter_record_batch};
use arrow::datatypes::{Int64Type, SchemaRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::metrics::{Count, ExecutionPlanMetricsSet, MetricBuilder};
use hive_serde::Notices;
use hive_serde::evolve::{self, Rules};
use hive_serde::format::ReadRequest;

use super::TableScan;
use super::filter::{Predicates, RowFilter};
use super::listing::ScanFile;
use super::parquet;
use super::probe::Probe;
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
    needed_schema: SchemaRef,
    /// Indexes into `needed`.
    output: Vec<usize>,
    output_schema: SchemaRef,
    predicates: Predicates,
    pub batch_size: usize,
    pub metrics: ScanMetrics,
    notices: Notices,
    pub probe: Option<Probe>,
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
pub(super) struct Decoding {
    pub stored: Vec<usize>,
    pub row_ids: bool,
    pub positions: bool,
}

impl SplitReader {
    pub fn new(source: &HiveSource, thread: usize) -> Result<Self> {
        Ok(Self { probe: Probe::new(source), ..Self::without_probe(source, thread)? })
    }

    fn without_probe(source: &HiveSource, thread: usize) -> Result<Self> {
        let needed = source.needed();
        let needed_schema = Arc::new(source.scan.schema.project(&needed)?);
        Ok(Self {
            output: source.output().iter().map(|column| needed.partition_point(|other| other < column)).collect(),
            output_schema: source.output_schema()?,
            predicates: Predicates::new(source, &needed)?,
            scan: Arc::clone(&source.scan),
            needed,
            needed_schema,
            batch_size: source.batch_size,
            metrics: ScanMetrics::new(&source.metrics, thread),
            notices: source.scan.context.transaction.notices().clone(),
            probe: None,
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
            ..Self::without_probe(source, 0).ok()?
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
        let decoded = self.decode(split, &decoding, predicate.filter(|_| self.scan.context.is_on(CHUNK_PRUNING)))?;
        let (reader, mut filter) = (Arc::clone(self), self.predicates.row_filter());
        let kept = decoded.map(move |batch| reader.finish(&file, &decoding, &mut filter, batch?));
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

    fn decode(&self, split: &Split, decoding: &Decoding, predicate: Option<PhysicalExprRef>) -> Result<Batches> {
        let transaction = &self.scan.context.transaction;
        let (file, encoding) = (split.file.open(transaction)?, &split.file.shared.encoding);
        if let Some(batches) = parquet::read_directly(self, split, &file, decoding, predicate.as_ref())? {
            return Ok(batches);
        }
        let events = ROW_ID_COLUMNS.iter().filter(|_| decoding.row_ids).map(|column| encoding.types.len() + column);
        let request = ReadRequest {
            file,
            range: split.range.clone(),
            projection: decoding.stored.iter().copied().chain(events).collect(),
            positions: decoding.positions,
            batch_size: self.batch_size,
            pruner: predicate.and_then(|predicate| StatisticsPruner::create(self, encoding, predicate)),
            notices: self.notices.clone(),
        };
        let location = split.file.data.location.clone();
        let named = move |error| match error {
            hive_serde::Error::Corrupt { .. } => Error::Format(error),
            other => Error::Format(hive_serde::Error::corrupt(location.as_str(), other)),
        };
        let batches = encoding.format.read(request).map_err(&named)?;
        Ok(Box::new(batches.map(move |batch| Ok(batch.map_err(&named)?))))
    }

    fn finish(
        &self,
        file: &ScanFile,
        decoding: &Decoding,
        filter: &mut RowFilter,
        decoded: RecordBatch,
    ) -> Result<RecordBatch> {
        let rows = decoded.num_rows();
        self.metrics.rows_decoded.add(rows);
        let row_ids = decoding.row_ids.then(|| row_ids(file, decoding, &decoded));
        let live = match (&file.shared.deletes, &row_ids) {
            (Some(deletes), Some(ids)) => {
                deletes.survivors(&self.scan.context.transaction, &file.shared.encoding, ids)?
            }
            _ => None,
        };
        let columns =
            self.needed.iter().enumerate().map(|(index, &column)| match (self.scan.origin(column), &row_ids) {
                (Origin::Stored, _) if index < decoding.stored.len() => {
                    self.convert(file, column, decoded.column(index))
                }
                (Origin::Key(key), _) => file.shared.keys[key].to_array_of_size(rows),
                (Origin::FileName, _) => {
                    ScalarValue::Utf8View(Some(file.data.location.to_string())).to_array_of_size(rows)
                }
                (Origin::Offset, _) => Ok(Arc::clone(decoded.column(decoded.num_columns() - 1))),
                (Origin::RowId, Some(ids)) => Ok(ids.clone().into_struct()),
                (Origin::RowId, None) if let Some(id) = file.first_row_id => {
                    Ok(RowIds::numbered(id.write, id.bucket_property, vec![0; rows].into()).into_struct())
                }
                _ => Ok(new_null_array(self.needed_schema.field(index).data_type(), rows)),
            });
        let batch = batch_of(&self.needed_schema, columns.collect::<Result<_>>()?, rows)?;
        let output = self.output.iter().map(|&index| Arc::clone(batch.column(index))).collect();
        keep(batch_of(&self.output_schema, output, rows)?, filter.apply(&batch, live)?)
    }

    /// From the type that a column had when its partition was made to the type that it has now.
    fn convert(&self, file: &ScanFile, column: usize, values: &ArrayRef) -> Result<ArrayRef> {
        let (from, to) = (&file.shared.encoding.types[column], &self.scan.columns[column]);
        if *from == to.ty {
            return Ok(Arc::clone(values));
        }
        let converted = evolve::convert(values, from, &to.ty, &Rules::partition(self.scan.context.time_zone));
        let location = &file.data.location;
        Ok(converted
            .map_err(|error| Error::invalid(format!("cannot read column {} of {location}: {error}", to.name)))?)
    }
}

/// The ids that a file of events holds, or those that follow from the positions in a file of plain rows.
fn row_ids(file: &ScanFile, decoding: &Decoding, decoded: &RecordBatch) -> RowIds {
    let stored = RowIds::from_arrays(&decoded.columns()[decoding.stored.len()..]);
    match file.first_row_id {
        Some(first) if arrow::array::Array::null_count(&stored.rows) > 0 => {
            let positions = decoded.column(decoded.num_columns() - 1).as_primitive::<Int64Type>();
            RowIds::numbered(first.write, first.bucket_property, positions.unary(|row| row.wrapping_add(first.row)))
        }
        _ => stored,
    }
}

pub(super) fn batch_of(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options)?)
}

fn keep(batch: RecordBatch, wanted: Option<BooleanBuffer>) -> Result<RecordBatch> {
    match wanted {
        Some(wanted) => Ok(filter_record_batch(&batch, &BooleanArray::new(wanted, None))?),
        None => Ok(batch),
    }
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
