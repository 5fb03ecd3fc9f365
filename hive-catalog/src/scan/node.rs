//! A scan in a physical plan, as optimizer rules see it.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::physical_plan::{FileScanConfig, FileScanConfigBuilder};
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::ExecutionPlan;
use itertools::Itertools;

use super::buckets::{hashes_equal_values_alike, looks_sorted, trusted_layout};
use super::source::HiveSource;
use super::splits::{Split, group};
use super::{ColumnEstimate, RowEstimate, TableScan};
use crate::BucketLayout;

#[derive(Clone, Copy)]
pub struct ScanNode<'a> {
    pub(super) config: &'a FileScanConfig,
    pub(super) source: &'a HiveSource,
}

impl<'a> ScanNode<'a> {
    /// `None` for any plan but the scan of a Hive table.
    pub fn of(plan: &'a dyn ExecutionPlan) -> Option<Self> {
        let (config, source) = plan.downcast_ref::<DataSourceExec>()?.downcast_to_file_source::<HiveSource>()?;
        Some(Self { config, source })
    }

    pub fn table_scan(&self) -> &'a TableScan {
        &self.source.scan
    }

    /// The table's column for each field of the output.
    pub fn columns(&self) -> Vec<usize> {
        self.source.output()
    }

    pub fn file_bytes(&self) -> u64 {
        self.source.directories.iter().flat_map(|directory| &directory.files).map(|file| file.data.size).sum()
    }

    /// Reads a few batches the first time.
    pub fn estimate_rows(&self) -> RowEstimate {
        self.source.estimate_rows()
    }

    /// Of a field of the output. Reads a batch the first time.
    pub fn estimate_column(&self, field: usize) -> ColumnEstimate {
        self.source.estimate_column(self.columns()[field])
    }

    /// The layout that the table declares, if rows with equal keys would share a bucket. Opens no file.
    pub fn declared_layout(&self) -> Option<BucketLayout> {
        let table = &self.source.scan.table;
        let layout = BucketLayout::new(table, table.storage.bucketing.as_ref()?).ok()?;
        (self.config.limit.is_none() && layout.types.iter().all(hashes_equal_values_alike)).then_some(layout)
    }

    /// Whether every partition can be trusted to be laid out as the table declares. Looks into a file of each.
    pub fn follows(&self, layout: &BucketLayout) -> bool {
        self.source.directories.iter().all(|directory| trusted_layout(&self.source.scan, directory) == Some(layout))
    }

    /// The bucket of each file that names one.
    pub fn buckets(&self) -> Vec<u32> {
        self.source.directories.iter().flat_map(|directory| &directory.files).filter_map(|file| file.bucket()).collect()
    }

    /// Whether each bucket is a single file, and the rows that were looked at are in the order of `layout`.
    pub fn has_sorted_buckets(&self, layout: &BucketLayout) -> bool {
        self.buckets().iter().all_unique()
            && self.source.directories.iter().all(|it| looks_sorted(&self.source.scan, it, layout))
    }

    pub(super) fn all_splits(&self) -> impl Iterator<Item = &'a Split> {
        self.config.file_groups.iter().flat_map(|group| group.iter()).filter_map(|file| file.extension::<Split>())
    }

    /// The same scan, on one thread, of the buckets whose number leaves `remainder` when divided by `divisor`.
    pub fn of_buckets(&self, remainder: u32, divisor: u32) -> Arc<dyn ExecutionPlan> {
        let wanted =
            self.all_splits().filter(|split| split.file.bucket().is_some_and(|bucket| bucket % divisor == remainder));
        let joined = wanted.cloned().coalesce(|first, second| match Arc::ptr_eq(&first.file, &second.file) {
            true => Ok(Split { range: first.range.start..second.range.end, ..first }),
            false => Err((first, second)),
        });
        let config = FileScanConfigBuilder::from(self.config.clone()).with_file_groups(vec![group(joined)]);
        DataSourceExec::from_data_source(config.build())
    }

    /// The same scan, free to drop the rows that fail `hint`, which is over its output.
    pub fn with_hint(&self, hint: PhysicalExprRef) -> Result<Arc<dyn ExecutionPlan>> {
        let (columns, schema) = (self.columns(), &self.source.scan.schema);
        let hint = hint.transform_up(|expr| match expr.downcast_ref::<Column>().map(|field| columns[field.index()]) {
            Some(column) => {
                Ok(Transformed::yes(Arc::new(Column::new(schema.field(column).name(), column)) as PhysicalExprRef))
            }
            None => Ok(Transformed::no(expr)),
        });
        let mut source = self.source.clone();
        source.hints.push(hint?.data);
        Ok(DataSourceExec::from_data_source(
            FileScanConfigBuilder::from(self.config.clone()).with_source(Arc::new(source)).build(),
        ))
    }
}
