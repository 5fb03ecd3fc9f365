//! The `TableProvider` of a table under one statement's snapshot.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use futures::future::BoxFuture;
use hive_serde::types::schema_of;
use hive_serde::{Column, HiveType};

use super::listing::Lister;
use super::source::HiveSource;
use super::{Sample, buckets, partitions, splits};
use crate::acid::AcidState;
use crate::row_id::row_id_type;
use crate::{Field, FileContext, Partition, Table};

/// Up to this many rows, a LIMIT with no filter is met by one thread, with the table's first rows.
const SEQUENTIAL_LIMIT: usize = 100_000;

/// A table's stored columns, then its partition keys, each in the Arrow type that carries its Hive type.
#[derive(Debug, Clone)]
pub struct TableScan {
    pub(super) context: FileContext,
    pub(super) table: Arc<Table>,
    pub(super) columns: Arc<[Column]>,
    pub(super) schema: SchemaRef,
    /// The only partitions to read, if they are not left to the filters.
    pub(super) partitions: Option<Arc<[Partition]>>,
    /// The only directories to read, for a compaction.
    pub(super) acid_state: Option<Arc<AcidState>>,
    sample: Option<Sample>,
    in_file_order: bool,
    has_broadcast_hint: bool,
}

/// Where a column of the scan gets its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Stored,
    Key(usize),
    FileName,
    Offset,
    RowId,
}

impl TableScan {
    /// `table` should come from [`FileContext::as_queried`].
    pub fn new(context: FileContext, table: Arc<Table>) -> Self {
        let columns: Arc<[Column]> = table.fields().map(Field::column).collect();
        let schema = schema_of(&columns);
        Self {
            context,
            table,
            columns,
            schema,
            partitions: None,
            acid_state: None,
            sample: None,
            in_file_order: false,
            has_broadcast_hint: false,
        }
    }

    /// `input__file__name`, `block__offset__inside__file` and, in a transactional table, `row__id`.
    pub fn virtual_columns(table: &Table) -> Vec<Column> {
        let file = [
            Column::new("input__file__name", HiveType::String),
            Column::new("block__offset__inside__file", HiveType::BigInt),
        ];
        let row_id = table.acid().map(|_| Column::new("row__id", row_id_type()));
        file.into_iter().chain(row_id).collect()
    }

    /// Puts the virtual columns after the partition keys.
    pub fn with_virtual_columns(mut self) -> Self {
        self.columns = self.table.fields().map(Field::column).chain(Self::virtual_columns(&self.table)).collect();
        self.schema = schema_of(&self.columns);
        self
    }

    pub fn with_sample(self, sample: Sample) -> Self {
        Self { sample: Some(sample), ..self }
    }

    /// Reads only these partitions of a partitioned table.
    pub fn with_partitions(self, partitions: Vec<Partition>) -> Self {
        Self { partitions: Some(partitions.into()), ..self }
    }

    /// Reads on one thread, file after file.
    pub fn in_file_order(self) -> Self {
        Self { in_file_order: true, ..self }
    }

    /// Marks the table as one that a MAPJOIN hint names.
    pub fn with_broadcast_hint(self) -> Self {
        Self { has_broadcast_hint: true, ..self }
    }

    pub fn has_broadcast_hint(&self) -> bool {
        self.has_broadcast_hint
    }

    pub(crate) fn with_acid_state(self, state: AcidState) -> Self {
        Self { acid_state: Some(Arc::new(state)), ..self }
    }

    pub fn table(&self) -> &Arc<Table> {
        &self.table
    }

    pub fn context(&self) -> &FileContext {
        &self.context
    }

    /// One for each field of the schema.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Lists the files that `filters` leave. All the filters are applied.
    pub fn plan(
        &self,
        state: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (on_keys, on_rows): (Vec<_>, Vec<_>) =
            filters.iter().cloned().map(unnormalize_col).partition(|filter| self.uses_only_keys(filter));
        let schema = DFSchema::try_from(self.schema())?;
        let on_rows = on_rows.into_iter().map(|filter| state.create_physical_expr(filter, &schema));
        let on_rows = on_rows.collect::<Result<Vec<_>>>()?;
        let projection = projection.map_or_else(|| (0..self.columns.len()).collect(), <[usize]>::to_vec);
        let sequential = self.in_file_order || (on_rows.is_empty() && limit.is_some_and(|n| n <= SEQUENTIAL_LIMIT));

        let source = HiveSource::new(self.clone(), &projection, on_rows);
        let lister = Lister::new(self, source.reads(Origin::RowId));
        let directories = lister.list(partitions::select(self, state, &on_keys)?)?;
        let directories = buckets::prune(self, directories, source.filters(), self.sample)?;
        let whole_files = splits::whole_files(&directories, self.sample);
        let threads = if sequential { 1 } else { state.config().target_partitions() };
        let least_split = state.config_options().optimizer.repartition_file_min_size as u64;
        Ok(source.into_plan(directories, splits::divide(whole_files, threads, least_split), limit))
    }

    pub(super) fn origin(&self, column: usize) -> Origin {
        let Some(after_stored) = column.checked_sub(self.table.storage.columns.len()) else { return Origin::Stored };
        match after_stored.checked_sub(self.table.partition_keys.len()) {
            None => Origin::Key(after_stored),
            Some(0) => Origin::FileName,
            Some(1) => Origin::Offset,
            Some(_) => Origin::RowId,
        }
    }

    fn uses_only_keys(&self, filter: &Expr) -> bool {
        let is_key = |name: &str| self.table.partition_keys.iter().any(|key| key.name == name);
        self.table.is_partitioned() && filter.column_refs().iter().all(|column| is_key(&column.name))
    }
}

impl TableProvider for TableScan {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        let is_subquery = |expr: &Expr| {
            Ok(matches!(
                expr,
                Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_) | Expr::OuterReferenceColumn(..)
            ))
        };
        let support = |filter: &&Expr| match filter.is_volatile() || filter.exists(is_subquery)? {
            true => Ok(TableProviderFilterPushDown::Unsupported),
            false => Ok(TableProviderFilterPushDown::Exact),
        };
        filters.iter().map(support).collect()
    }

    // What `async_trait` would make of it, but with a future that holds no expression and so compiles quickly.
    fn scan<'a: 'future, 'b: 'future, 'c: 'future, 'd: 'future, 'future>(
        &'a self,
        state: &'b dyn Session,
        projection: Option<&'c Vec<usize>>,
        filters: &'d [Expr],
        limit: Option<usize>,
    ) -> BoxFuture<'future, Result<Arc<dyn ExecutionPlan>>> {
        Box::pin(std::future::ready(self.plan(state, projection.map(Vec::as_slice), filters, limit)))
    }
}
