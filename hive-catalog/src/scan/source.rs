//! The `FileSource` of every Hive table, whatever the formats of its partitions.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics, internal_datafusion_err};
use datafusion::config::ConfigOptions;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{
    FileGroup, FileOpenFuture, FileOpener, FileScanConfig, FileScanConfigBuilder, FileSource,
};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::table_schema::TableSchema;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::projection::ProjectionExprs;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{DynamicFilterTracking, PhysicalExprRef, conjunction_opt};
use datafusion::physical_plan::filter_pushdown::{FilterPushdownPropagation, PushedDown};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{DisplayFormatType, ExecutionPlan, apply_expression_roots};
use futures::{FutureExt, StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;
use object_store::ObjectStore;

use super::TableScan;
use super::estimate::{Samples, rough_rows};
use super::listing::Directory;
use super::provider::Origin;
use super::reader::SplitReader;
use super::splits::Split;

#[derive(Debug, Clone)]
pub(super) struct HiveSource {
    pub scan: Arc<TableScan>,
    pub directories: Arc<[Directory]>,
    /// Every row that the scan yields passes these.
    filters: Vec<PhysicalExprRef>,
    /// What joins and sorts learn as they run. The scan applies them only where that pays.
    pub hints: Vec<PhysicalExprRef>,
    /// Plain columns, perhaps renamed.
    pub projection: ProjectionExprs,
    pub batch_size: usize,
    pub metrics: ExecutionPlanMetricsSet,
    pub samples: Arc<Samples>,
    schema: TableSchema,
}

impl HiveSource {
    pub fn new(scan: TableScan, projection: &[usize], filters: Vec<PhysicalExprRef>) -> Self {
        Self {
            directories: Arc::new([]),
            filters,
            hints: Vec::new(),
            projection: ProjectionExprs::from_indices(projection, &scan.schema),
            batch_size: 8192,
            metrics: ExecutionPlanMetricsSet::new(),
            samples: Arc::default(),
            schema: TableSchema::from(&scan.schema),
            scan: Arc::new(scan),
        }
    }

    pub fn into_plan(
        self,
        directories: Vec<Directory>,
        groups: Vec<FileGroup>,
        limit: Option<usize>,
    ) -> Arc<dyn ExecutionPlan> {
        let mut statistics = Statistics::new_unknown(&self.scan.schema);
        // Never exact: DataFusion would answer COUNT(*) from it.
        statistics.num_rows = Precision::Inexact(rough_rows(&self.scan, &directories));
        let source = Arc::new(Self { directories: directories.into(), ..self });
        // Files are read through the statement's snapshot, so the object store that is named here stays unused.
        let config = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), source);
        DataSourceExec::from_data_source(
            config.with_file_groups(groups).with_statistics(statistics).with_limit(limit).build(),
        )
    }

    pub fn filters(&self) -> &[PhysicalExprRef] {
        &self.filters
    }

    /// The table's column for each field of the output.
    pub fn output(&self) -> Vec<usize> {
        self.projection.iter().filter_map(|item| item.expr.downcast_ref::<Column>().map(Column::index)).collect()
    }

    pub fn output_schema(&self) -> Result<arrow::datatypes::SchemaRef> {
        Ok(Arc::new(self.projection.project_schema(&self.scan.schema)?))
    }

    /// The same files, yielding other columns under other filters.
    pub fn reading(&self, output: &[usize], filters: Vec<PhysicalExprRef>) -> Self {
        let projection = ProjectionExprs::from_indices(output, &self.scan.schema);
        Self { projection, filters, hints: Vec::new(), metrics: ExecutionPlanMetricsSet::new(), ..self.clone() }
    }

    /// The columns that the output and the filters need, in the table's order.
    pub fn needed(&self) -> Vec<usize> {
        let tested = self.filters.iter().chain(&self.hints).flat_map(collect_columns).map(|column| column.index());
        tested.chain(self.output()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn reads(&self, origin: Origin) -> bool {
        self.needed().into_iter().any(|column| self.scan.origin(column) == origin)
    }
}

impl FileSource for HiveSource {
    fn create_file_opener(
        &self,
        _: Arc<dyn ObjectStore>,
        config: &FileScanConfig,
        thread: usize,
    ) -> Result<Arc<dyn FileOpener>> {
        // A hint from above a LIMIT would change which rows are the first.
        let hints = if config.limit.is_some() { Vec::new() } else { self.hints.clone() };
        Ok(Arc::new(Opener(Arc::new(SplitReader::new(&Self { hints, ..self.clone() }, thread)?))))
    }

    fn table_schema(&self) -> &TableSchema {
        &self.schema
    }

    fn with_batch_size(&self, batch_size: usize) -> Arc<dyn FileSource> {
        Arc::new(Self { batch_size, ..self.clone() })
    }

    fn filter(&self) -> Option<PhysicalExprRef> {
        conjunction_opt(self.filters.iter().cloned())
    }

    fn projection(&self) -> Option<&ProjectionExprs> {
        Some(&self.projection)
    }

    fn metrics(&self) -> &ExecutionPlanMetricsSet {
        &self.metrics
    }

    fn file_type(&self) -> &str {
        "hive"
    }

    fn fmt_extra(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let table = &self.scan.table;
        let files = || self.directories.iter().flat_map(|directory| &directory.files);
        let mut facts = vec![format!("table={}", table.name)];
        facts.extend(table.is_partitioned().then(|| format!("partitions={}", self.directories.len())));
        facts.push(format!("files={}", files().count()));
        facts.push(format!("bytes={}", files().map(|file| file.data.size).sum::<u64>()));
        facts.extend(self.samples.rows.get().map(|rows| format!("estimated_rows={:.0}", rows.passing)));
        facts.extend(self.filter().map(|filter| format!("filter={filter}")));
        facts.extend(conjunction_opt(self.hints.iter().cloned()).map(|hints| format!("runtime_filter={hints}")));
        match format {
            DisplayFormatType::TreeRender => writeln!(f, "{}", facts.iter().format("\n")),
            _ => write!(f, ", {}", facts.iter().format(", ")),
        }
    }

    /// The files are already split, by what each format allows.
    fn supports_repartitioning(&self) -> bool {
        false
    }

    fn try_pushdown_filters(
        &self,
        filters: Vec<PhysicalExprRef>,
        _: &ConfigOptions,
    ) -> Result<FilterPushdownPropagation<Arc<dyn FileSource>>> {
        let unapplied = FilterPushdownPropagation::with_parent_pushdown_result(vec![PushedDown::No; filters.len()]);
        let is_dynamic = |filter: &PhysicalExprRef| DynamicFilterTracking::classify(filter).contains_dynamic_filter();
        let mut source = self.clone();
        source.hints.extend(filters.into_iter().filter(is_dynamic));
        Ok(match source.hints.len() > self.hints.len() {
            true => unapplied.with_updated_node(Arc::new(source)),
            false => unapplied,
        })
    }

    fn try_pushdown_projection(&self, projection: &ProjectionExprs) -> Result<Option<Arc<dyn FileSource>>> {
        if !projection.iter().all(|item| item.expr.is::<Column>()) {
            return Ok(None);
        }
        Ok(Some(Arc::new(Self { projection: self.projection.try_merge(projection)?, ..self.clone() })))
    }

    fn apply_expressions(
        &self,
        f: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        let projected = self.projection.iter().map(|item| &item.expr);
        apply_expression_roots(self.filters.iter().chain(&self.hints).chain(projected), f)
    }
}

struct Opener(Arc<SplitReader>);

impl FileOpener for Opener {
    fn open(&self, file: PartitionedFile) -> Result<FileOpenFuture> {
        let split = file.extension::<Split>().ok_or_else(|| internal_datafusion_err!("a file has lost its split"))?;
        let (reader, split) = (Arc::clone(&self.0), split.clone());
        // Formats never wait, so a scan whose filters pass nothing must make room for other tasks by itself.
        let open = async move {
            tokio::task::coop::consume_budget().await;
            let batches = stream::iter(reader.read(&split)?);
            let batches = batches.then(|batch| tokio::task::coop::consume_budget().map(|()| batch));
            Ok(batches.try_filter(|batch| future::ready(batch.num_rows() > 0)).boxed())
        };
        Ok(open.boxed())
    }
}
