//! Applies a scan's predicates to partitions and to rows.
//!
//! A filter must be applied. A hint comes from a join or a sort, which drops the same rows anyway: it is always worth
//! testing on a partition or a stripe, but on rows only for as long as it drops most of them.

use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray, BooleanBufferBuilder, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{cast, filter_record_batch};
use arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, Column, Literal, lit};
use datafusion::physical_expr::utils::{collect_columns, reassign_expr_columns};
use datafusion::physical_expr::{PhysicalExprRef, conjunction_opt, split_conjunction};
use datafusion::physical_expr_common::physical_expr::snapshot_generation;
use itertools::Itertools;

use super::TableScan;
use super::provider::Origin;
use super::reader::batch_of;
use super::source::HiveSource;

/// A hint is judged after this many rows, and rests until it changes if it passed more than this share.
const TRIAL_ROWS: usize = 16_384;
const USEFUL_HINT: f64 = 0.5;
/// Below this share of rows, copying out the rest costs less than testing them all.
const SPARSE: f64 = 0.25;

/// One predicate, bound to just its own columns.
#[derive(Clone)]
struct Test {
    predicate: PhysicalExprRef,
    schema: SchemaRef,
    /// Indexes into the batch that is tested, or into the partition keys.
    columns: Vec<usize>,
    is_hint: bool,
    /// The version of a hint for which the rows below were counted.
    generation: u64,
    seen: usize,
    passed: usize,
}

impl Test {
    fn new(
        scan: &TableScan,
        predicate: &PhysicalExprRef,
        is_hint: bool,
        place: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let columns = columns_of(predicate);
        let schema = Arc::new(scan.schema.project(&columns)?);
        let predicate = reassign_expr_columns(Arc::clone(predicate), &schema)?;
        Ok(Self {
            predicate,
            schema,
            columns: columns.into_iter().map(place).collect(),
            is_hint,
            generation: 0,
            seen: 0,
            passed: 0,
        })
    }

    fn is_worth_testing(&mut self) -> bool {
        if !self.is_hint {
            return true;
        }
        let generation = snapshot_generation(&self.predicate);
        if generation != self.generation {
            (self.generation, self.seen, self.passed) = (generation, 0, 0);
        }
        self.seen < TRIAL_ROWS || self.passed as f64 <= self.seen as f64 * USEFUL_HINT
    }

    /// NULL does not pass.
    fn evaluate(&self, batch: &RecordBatch) -> Result<BooleanBuffer> {
        let verdicts = cast(&self.predicate.evaluate(batch)?.into_array(batch.num_rows())?, &DataType::Boolean)?;
        let verdicts = verdicts.as_boolean();
        Ok(verdicts.nulls().map_or_else(|| verdicts.values().clone(), |known| verdicts.values() & known.inner()))
    }

    /// The rows among `wanted` that pass.
    fn narrow(&mut self, batch: &RecordBatch, wanted: Option<BooleanBuffer>) -> Result<BooleanBuffer> {
        let rows = batch.num_rows();
        let own =
            batch_of(&self.schema, self.columns.iter().map(|&index| Arc::clone(batch.column(index))).collect(), rows)?;
        let before = wanted.as_ref().map_or(rows, BooleanBuffer::count_set_bits);
        let passing = match wanted {
            None => self.evaluate(&own)?,
            Some(wanted) if before == 0 => wanted,
            Some(wanted) if (before as f64) < rows as f64 * SPARSE => self.evaluate_only(&own, wanted)?,
            // A row that an earlier predicate dropped must not fail the query.
            Some(wanted) => match self.evaluate(&own) {
                Ok(passing) => &wanted & &passing,
                Err(_) => self.evaluate_only(&own, wanted)?,
            },
        };
        self.seen += before;
        self.passed += passing.count_set_bits();
        Ok(passing)
    }

    fn evaluate_only(&self, batch: &RecordBatch, wanted: BooleanBuffer) -> Result<BooleanBuffer> {
        let verdicts = self.evaluate(&filter_record_batch(batch, &BooleanArray::new(wanted.clone(), None))?)?;
        let mut passing = BooleanBufferBuilder::new(wanted.len());
        passing.append_n(wanted.len(), false);
        wanted.set_indices().zip(&verdicts).for_each(|(row, passes)| passing.set_bit(row, passes));
        Ok(passing.finish())
    }
}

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
    on_keys: Vec<Test>,
    on_rows: Vec<Test>,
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
                on_keys.push(Test::new(scan, predicate, is_hint, |column| column - stored)?);
                continue;
            }
            on_rows
                .push(Test::new(scan, predicate, is_hint, |column| needed.partition_point(|&other| other < column))?);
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
            if !test.evaluate(&batch_of(&test.schema, values, 1)?)?.value(0) {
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
pub(super) struct RowFilter(Vec<Test>);

impl RowFilter {
    /// The rows among `wanted` that pass. `None` stands for all rows.
    pub fn apply(&mut self, batch: &RecordBatch, mut wanted: Option<BooleanBuffer>) -> Result<Option<BooleanBuffer>> {
        for test in &mut self.0 {
            if test.is_worth_testing() {
                wanted = Some(test.narrow(batch, wanted)?);
            }
        }
        Ok(wanted)
    }
}
