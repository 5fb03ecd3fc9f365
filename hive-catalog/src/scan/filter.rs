//! Applies a scan's predicates to partitions and to rows.
//!
//! A filter must be applied. A hint comes from a join or a sort, which drops the same rows anyway: it is always worth
//! testing on a partition or a stripe, but on rows only for as long as it drops most of them.

use std::sync::Arc;

use arrow::buffer::BooleanBuffer;
use arrow::datatypes::Schema;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, Column, Literal, lit};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExprRef, conjunction_opt, split_conjunction};
use itertools::Itertools;

use super::TableScan;
use super::candidates::Candidates;
use super::provider::Origin;
use super::row_test::RowTest;
use super::source::HiveSource;

/// Below this share of rows, picking out the rest costs less than testing them all.
const SPARSE: f64 = 0.4;

/// Such a test is the cheapest and cannot fail, so it may go before the others and spare them rows.
fn compares_numbers(predicate: &PhysicalExprRef, schema: &Schema) -> bool {
    use Operator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
    let is_number = |side: &PhysicalExprRef| {
        (side.is::<Column>() || side.is::<Literal>()) && side.data_type(schema).is_ok_and(|ty| ty.is_primitive())
    };
    predicate.downcast_ref::<BinaryExpr>().is_some_and(|binary| {
        matches!(binary.op(), Eq | NotEq | Lt | LtEq | Gt | GtEq)
            && is_number(binary.left())
            && is_number(binary.right())
    })
}

/// The table's columns that `predicate` uses, in order.
pub(super) fn columns_of(predicate: &PhysicalExprRef) -> Vec<usize> {
    collect_columns(predicate).iter().map(Column::index).sorted_unstable().dedup().collect()
}

pub(super) struct Predicates {
    scan: Arc<TableScan>,
    on_keys: Vec<RowTest>,
    on_rows: Vec<RowTest>,
    /// Those that use only stored columns and keys, over the table's schema.
    prunable: Option<PhysicalExprRef>,
}

impl Predicates {
    /// `needed` are the table's columns that the tested batches hold.
    pub fn new(source: &HiveSource, needed: &[usize]) -> Result<Self> {
        let scan = &source.scan;
        let stored = scan.table.storage.columns.len();
        let filters = source.filters().iter().flat_map(split_conjunction);
        let filters =
            filters.sorted_by_key(|filter| !compares_numbers(filter, &scan.schema)).map(|filter| (filter, false));
        let (mut on_keys, mut on_rows, mut prunable) = (Vec::new(), Vec::new(), Vec::new());
        // Hints arrive from the topmost join down, and the lowest join is the most selective.
        for (predicate, is_hint) in filters.chain(source.hints.iter().rev().map(|hint| (hint, true))) {
            let origins: Vec<Origin> = columns_of(predicate).into_iter().map(|column| scan.origin(column)).collect();
            if origins.iter().all(|origin| matches!(origin, Origin::Key(_))) {
                on_keys.push(RowTest::new(scan, predicate, is_hint, |column| column - stored)?);
                continue;
            }
            on_rows.push(RowTest::new(scan, predicate, is_hint, |column| {
                needed.partition_point(|&other| other < column)
            })?);
            if origins.iter().all(|origin| matches!(origin, Origin::Stored | Origin::Key(_))) {
                prunable.push(Arc::clone(predicate));
            }
        }
        Ok(Self { scan: Arc::clone(scan), on_keys, on_rows, prunable: conjunction_opt(prunable) })
    }

    /// Whether no row is tested.
    pub fn is_empty(&self) -> bool {
        self.on_rows.is_empty()
    }

    /// Whether the partition with these keys may hold wanted rows, by what is known now.
    pub fn may_pass(&self, keys: &[ScalarValue]) -> Result<bool> {
        for test in &self.on_keys {
            let values = test.columns.iter().map(|&key| keys[key].to_array()).collect::<Result<_>>()?;
            if !test.evaluate(values, 1)?.value(0) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What the rows of the partition with these keys must pass, in terms of the stored columns alone.
    pub fn for_statistics(&self, keys: &[ScalarValue]) -> Result<Option<PhysicalExprRef>> {
        let fill_in = |expr: PhysicalExprRef| {
            Ok(match expr.downcast_ref::<Column>().map(|column| self.scan.origin(column.index())) {
                Some(Origin::Key(key)) => Transformed::yes(lit(keys[key].clone())),
                _ => Transformed::no(expr),
            })
        };
        self.prunable.clone().map(|predicate| Ok(predicate.transform_up(fill_in)?.data)).transpose()
    }

    pub fn row_filter(&self) -> RowFilter {
        RowFilter(self.on_rows.clone())
    }
}

/// Tests the rows of one split.
pub(super) struct RowFilter(Vec<RowTest>);

impl RowFilter {
    /// Keeps the candidates among `wanted` that pass. Of their columns, only `output` may be asked for afterwards.
    pub fn apply(&mut self, batch: &mut Candidates, mut wanted: Option<BooleanBuffer>, output: &[usize]) -> Result<()> {
        let filters = self.0.partition_point(|test| !test.is_hint);
        self.0[filters..].sort_by(|a, b| a.passing_share().total_cmp(&b.passing_share()));
        for next in 0..self.0.len() {
            if let Some(few) = wanted.take_if(|rows| (rows.count_set_bits() as f64) < batch.count as f64 * SPARSE) {
                let is_tested = |column| self.0[next..].iter().any(|test| test.columns.contains(&column));
                batch.keep(&few, |column| output.contains(&column) || is_tested(column))?;
            }
            if batch.count > 0 && self.0[next].is_worth_testing() {
                wanted = Some(self.0[next].narrow(batch, wanted)?);
            }
        }
        wanted.map_or(Ok(()), |wanted| batch.keep(&wanted, |column| output.contains(&column)))
    }
}
