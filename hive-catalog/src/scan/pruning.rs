//! Decides from their least and greatest values, or their Bloom filters, which stripes or row groups a scan must read.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, UInt64Array};
use datafusion::common::pruning::PruningStatistics;
use datafusion::common::{Column, ScalarValue};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::utils::Guarantee;
use datafusion::physical_optimizer::pruning::{PruningPredicate, PruningPredicateBuilder};
use datafusion::physical_plan::metrics::Count;
use hive_serde::format::{ChunkPruner, ColumnBounds, Container};

use super::filter::columns_of;
use super::listing::Encoding;
use super::reader::SplitReader;

pub(super) struct StatisticsPruner {
    predicate: Arc<PruningPredicate>,
    columns: Vec<usize>,
    skipped: Count,
}

impl StatisticsPruner {
    /// `None` if the files have no statistics, or no statistics could rule `predicate` out.
    pub fn create(
        reader: &SplitReader,
        encoding: &Encoding,
        predicate: PhysicalExprRef,
    ) -> Option<Arc<dyn ChunkPruner>> {
        if !matches!(encoding.container, Some(Container::Orc | Container::Parquet)) {
            return None;
        }
        let columns = columns_of(&predicate);
        let predicate =
            PruningPredicateBuilder::new().with_file_schema(Arc::clone(&reader.scan.schema)).build(predicate)?;
        Some(Arc::new(Self { predicate, columns, skipped: reader.metrics.chunks_skipped.clone() }))
    }
}

impl ChunkPruner for StatisticsPruner {
    fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn keep(&self, row_counts: &UInt64Array, bounds: &[ColumnBounds]) -> Vec<bool> {
        let kept = self.predicate.prune(&Chunks { pruner: self, row_counts, bounds });
        // A predicate that fails on a bound may still be fine on the rows.
        let kept = kept.unwrap_or_else(|_| vec![true; row_counts.len()]);
        self.skipped.add(kept.iter().filter(|&&kept| !kept).count());
        kept
    }

    fn sought(&self, column: usize) -> Option<ArrayRef> {
        let field = self.predicate.schema().field(column);
        let mut guarantees = self.predicate.literal_guarantees().iter();
        let found = guarantees.find(|it| it.guarantee == Guarantee::In && it.column.name == *field.name())?;
        let values = ScalarValue::iter_to_array(found.literals.iter().filter(|value| !value.is_null()).cloned());
        values.ok().filter(|values| values.data_type() == field.data_type())
    }
}

struct Chunks<'a> {
    pruner: &'a StatisticsPruner,
    row_counts: &'a UInt64Array,
    bounds: &'a [ColumnBounds],
}

impl Chunks<'_> {
    fn bounds_of(&self, column: &Column) -> Option<&ColumnBounds> {
        let index = self.pruner.predicate.schema().index_of(&column.name).ok()?;
        self.bounds.get(self.pruner.columns.binary_search(&index).ok()?)
    }
}

impl PruningStatistics for Chunks<'_> {
    fn min_values(&self, column: &Column) -> Option<ArrayRef> {
        Some(Arc::clone(&self.bounds_of(column)?.min))
    }

    fn max_values(&self, column: &Column) -> Option<ArrayRef> {
        Some(Arc::clone(&self.bounds_of(column)?.max))
    }

    fn num_containers(&self) -> usize {
        self.row_counts.len()
    }

    fn null_counts(&self, column: &Column) -> Option<ArrayRef> {
        Some(Arc::new(self.bounds_of(column)?.null_counts.clone()))
    }

    fn row_counts(&self) -> Option<ArrayRef> {
        Some(Arc::new(self.row_counts.clone()))
    }

    fn contained(&self, _: &Column, _: &HashSet<ScalarValue>) -> Option<BooleanArray> {
        None
    }
}
