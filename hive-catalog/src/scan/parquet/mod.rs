//! Reads a Parquet file with DataFusion's reader, which also prunes by page indexes and Bloom filters.
//!
//! That is right only where no wanted column needs converting. Any other file goes through Hive's format.

mod decimals;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use bytes::Bytes;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DataFusionError, Result, exec_err, internal_err};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{
    FileScanConfigBuilder, FileSource, FileStreamBuilder, ParquetFileReaderFactory, ParquetSource,
};
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricValue};
use futures::future::{self, BoxFuture};
use futures::{FutureExt, Stream, StreamExt};
use hive_serde::format::FileBytes;
use itertools::Itertools;
use object_store::memory::InMemory;
use parquet::arrow::arrow_reader::ArrowReaderOptions;
use parquet::arrow::async_reader::AsyncFileReader;
use parquet::arrow::parquet_to_arrow_schema;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use super::filter::columns_of;
use super::reader::{Batches, Decoding, SplitReader, batch_of};
use super::splits::Split;
use crate::Error;

/// `None` if the file must go through Hive's format, which also words what is wrong with a damaged one.
pub(super) fn read_directly(
    reader: &SplitReader,
    split: &Split,
    bytes: &Arc<dyn FileBytes>,
    decoding: &Decoding,
    predicate: Option<&PhysicalExprRef>,
) -> Result<Option<Batches>> {
    let Some(format) = split.file.shared.encoding.parquet.as_ref().filter(|_| !decoding.positions) else {
        return Ok(None);
    };
    let Some(footer) = footer(split, bytes) else { return Ok(None) };
    let predicate = predicate.filter(|_| !has_misordered_bounds(&footer));
    let (direct, tested) = (format.direct_fields(&footer), predicate.map(columns_of).unwrap_or_default());
    let Some((footer, schema)) = plan_fields(&reader.scan.schema, &decoding.stored, &direct, &tested, footer) else {
        return Ok(None);
    };
    let Ok(file_schema) = parquet_to_arrow_schema(footer.file_metadata().schema_descr(), None) else { return Ok(None) };

    let file = OpenFile { bytes: Arc::clone(bytes), footer: Some(Arc::clone(&footer)) };
    let mut source = ParquetSource::new(Arc::clone(&schema)).with_parquet_file_reader_factory(Arc::new(file));
    if let Some(predicate) = predicate {
        let filters_first = reader.probe.as_ref().is_some_and(|probe| probe.leaves_few_rows(split, predicate));
        source =
            source.with_predicate(rebind(predicate, &decoding.stored, &schema)?).with_pushdown_filters(filters_first);
    }
    let source = source.with_batch_size(reader.batch_size);
    let range = (split.range.start as i64, split.range.end as i64);
    let file = PartitionedFile::new(String::new(), bytes.size())
        .with_range(range.0, range.1)
        .with_arrow_schema(Arc::new(file_schema));
    let config =
        FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::clone(&source)).with_file(file).build();
    let morselizer = source.create_morselizer(Arc::new(InMemory::new()), &config, 0)?;
    let stream = FileStreamBuilder::new(&config)
        .with_partition(0)
        .with_morselizer(morselizer)
        .with_metrics(source.metrics())
        .build()?;

    let (path, skipped) = (bytes.path().to_owned(), reader.metrics.chunks_skipped.clone());
    let wanted = Arc::new(reader.scan.schema.project(&decoding.stored)?);
    let batches = ready_items(stream).map(move |batch| {
        let batch = batch.map_err(|error| unreadable(&path, &error))?;
        let columns = batch.columns().iter().zip(wanted.fields());
        batch_of(
            &wanted,
            columns.map(|(array, field)| decimals::from_bytes(array, field.data_type())).collect(),
            batch.num_rows(),
        )
    });
    let at_end = std::iter::from_fn(move || {
        skipped.add(pruned_row_groups(source.metrics()));
        None
    });
    Ok(Some(Box::new(batches.chain(at_end.fuse()))))
}

/// The footer to give the reader, and the fields to ask it for: the table's `stored` columns under the file's names.
/// `direct` has the file's field for each column. Those that the reader is to test must keep their types.
fn plan_fields(
    table: &Schema,
    stored: &[usize],
    direct: &[Option<usize>],
    tested: &[usize],
    footer: Arc<ParquetMetaData>,
) -> Option<(Arc<ParquetMetaData>, SchemaRef)> {
    let (mut fields, mut lengths) = (Vec::new(), Vec::new());
    for &column in stored {
        let index = direct[column]?;
        let mut field =
            table.field(column).clone().with_name(footer.file_metadata().schema().get_fields()[index].name());
        let may_be_bytes = field.data_type().is_decimal() && !tested.contains(&column);
        if let Some(length) = decimals::fixed_length(&footer, index).filter(|_| may_be_bytes) {
            field.set_data_type(DataType::FixedSizeBinary(length));
            lengths.push((index, length));
        }
        fields.push(field);
    }
    fields.iter().map(|field| field.name()).all_unique().then_some(())?;
    let footer = if lengths.is_empty() { footer } else { Arc::new(decimals::as_bytes(&footer, &lengths).ok()?) };
    Some((footer, Arc::new(Schema::new(fields))))
}

fn footer(split: &Split, bytes: &Arc<dyn FileBytes>) -> Option<Arc<ParquetMetaData>> {
    if let Some(footer) = split.file.footer.get() {
        return Some(Arc::clone(footer));
    }
    let mut file = OpenFile { bytes: Arc::clone(bytes), footer: None };
    let footer = ParquetMetaDataReader::new().load_and_finish(&mut file, bytes.size()).now_or_never()?.ok()?;
    let lies_within =
        |start: i64, length: i64| start >= 0 && length >= 0 && start.saturating_add(length) as u64 <= bytes.size();
    // The reader trusts these offsets, and panics on negative ones.
    let is_sound = footer.row_groups().iter().all(|group| {
        group.num_rows() >= 0
            && !group.columns().is_empty()
            && group.columns().iter().all(|chunk| {
                lies_within(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()), chunk.compressed_size())
            })
    });
    let footer = is_sound.then(|| Arc::new(footer))?;
    Some(if split.is_whole() { footer } else { Arc::clone(split.file.footer.get_or_init(|| footer)) })
}

/// Writers before Parquet 1.10 compared text and decimals as signed bytes.
fn has_misordered_bounds(footer: &ParquetMetaData) -> bool {
    use parquet::basic::Type::{BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY};
    let chunks = footer.row_groups().iter().flat_map(|group| group.columns());
    chunks
        .filter(|chunk| matches!(chunk.column_type(), BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY))
        .filter_map(|chunk| chunk.statistics())
        .any(|bounds| bounds.is_min_max_deprecated() && bounds.min_bytes_opt() != bounds.max_bytes_opt())
}

/// From the table's columns to those of `schema`, which holds `stored` under the file's names.
fn rebind(predicate: &PhysicalExprRef, stored: &[usize], schema: &SchemaRef) -> Result<PhysicalExprRef> {
    let rebound = Arc::clone(predicate).transform_up(|expr| {
        let Some(column) = expr.downcast_ref::<Column>() else { return Ok(Transformed::no(expr)) };
        let index = stored.partition_point(|&other| other < column.index());
        Ok(Transformed::yes(Arc::new(Column::new(schema.field(index).name(), index)) as PhysicalExprRef))
    });
    Ok(rebound?.data)
}

/// The items of a stream that never has to wait, as one over an [`OpenFile`] does not.
fn ready_items(
    mut stream: impl Stream<Item = Result<RecordBatch>> + Unpin,
) -> impl Iterator<Item = Result<RecordBatch>> {
    // The decoder panics on some damaged pages.
    std::iter::from_fn(move || match catch_unwind(AssertUnwindSafe(|| stream.next().now_or_never())) {
        Ok(item) => item.unwrap_or_else(|| Some(internal_err!("the reader stalled"))),
        Err(_) => Some(exec_err!("a page is damaged")),
    })
}

fn pruned_row_groups(metrics: &ExecutionPlanMetricsSet) -> usize {
    let pruned = |value: &MetricValue| match value {
        MetricValue::PruningMetrics { name, pruning_metrics } if name.starts_with("row_groups_pruned") => {
            pruning_metrics.pruned()
        }
        _ => 0,
    };
    metrics.clone_inner().iter().map(|metric| pruned(metric.value())).sum()
}

fn unreadable(path: &str, error: &DataFusionError) -> DataFusionError {
    Error::Format(hive_serde::Error::corrupt(path, error.find_root().message())).into()
}

#[derive(Clone)]
struct OpenFile {
    bytes: Arc<dyn FileBytes>,
    footer: Option<Arc<ParquetMetaData>>,
}

impl std::fmt::Debug for OpenFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.bytes.path())
    }
}

impl AsyncFileReader for OpenFile {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, Result<Bytes, ParquetError>> {
        future::ready(self.bytes.read(range).map_err(|error| ParquetError::External(Box::new(error)))).boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, Result<Arc<ParquetMetaData>, ParquetError>> {
        future::ready(self.footer.clone().ok_or_else(|| ParquetError::General("the footer is not read".into()))).boxed()
    }
}

impl ParquetFileReaderFactory for OpenFile {
    fn create_reader(
        &self,
        _: usize,
        _: PartitionedFile,
        _: Option<usize>,
        _: &ExecutionPlanMetricsSet,
    ) -> Result<Box<dyn AsyncFileReader + Send>> {
        Ok(Box::new(self.clone()))
    }
}
