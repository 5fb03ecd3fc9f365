//! One predicate of a scan, bound to just its own columns.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, RecordBatch, UInt32Array, new_null_array,
};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{cast, filter_record_batch};
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::Result;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::utils::reassign_expr_columns;
use datafusion::physical_expr_common::physical_expr::snapshot_generation;
use hive_serde::format::Decoded;

use super::TableScan;
use super::candidates::Candidates;
use super::filter::columns_of;
use super::reader::batch_of;

/// A hint is judged after this many rows. If it passed more than this share, it rests for so many batches.
const TRIAL_ROWS: usize = 8192;
const USEFUL_HINT: f64 = 0.7;
const RESTING_BATCHES: usize = 16;

#[derive(Clone)]
pub(super) struct RowTest {
    predicate: PhysicalExprRef,
    schema: SchemaRef,
    /// Indexes into the batch that is tested, or into the partition keys.
    pub columns: Vec<usize>,
    pub is_hint: bool,
    /// The version of a hint for which all below was found.
    generation: u64,
    trial: Trial,
    /// The rows that came as keys since a dictionary was last tested.
    keyed_rows: usize,
    /// The last dictionary, and whether each word passes and then whether NULL does, unless a word fails the test.
    verdicts: Option<(ArrayRef, Option<Vec<bool>>)>,
}

#[derive(Clone, Default)]
struct Trial {
    seen: usize,
    passed: usize,
    rested: usize,
}

impl RowTest {
    pub fn new(
        scan: &TableScan,
        predicate: &PhysicalExprRef,
        is_hint: bool,
        place: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let columns = columns_of(predicate);
        let schema = Arc::new(scan.schema.project(&columns)?);
        Ok(Self {
            predicate: reassign_expr_columns(Arc::clone(predicate), &schema)?,
            schema,
            columns: columns.into_iter().map(place).collect(),
            is_hint,
            generation: 0,
            trial: Trial::default(),
            keyed_rows: 0,
            verdicts: None,
        })
    }

    pub fn passing_share(&self) -> f64 {
        self.trial.passed as f64 / self.trial.seen.max(1) as f64
    }

    pub fn is_worth_testing(&mut self) -> bool {
        if !self.is_hint {
            return true;
        }
        let generation = snapshot_generation(&self.predicate);
        if generation != self.generation {
            (self.generation, self.trial, self.keyed_rows, self.verdicts) = (generation, Trial::default(), 0, None);
        } else if self.trial.rested == RESTING_BATCHES {
            self.trial = Trial::default();
        }
        let is_useful = self.trial.seen < TRIAL_ROWS || self.passing_share() <= USEFUL_HINT;
        self.trial.rested += usize::from(!is_useful);
        is_useful
    }

    /// `columns` are its own. NULL does not pass.
    pub fn evaluate(&self, columns: Vec<ArrayRef>, rows: usize) -> Result<BooleanBuffer> {
        self.evaluate_batch(&batch_of(&self.schema, columns, rows)?)
    }

    /// The candidates among `wanted` that pass.
    pub fn narrow(&mut self, batch: &mut Candidates, wanted: Option<BooleanBuffer>) -> Result<BooleanBuffer> {
        let by_keys = match self.columns[..] {
            [only] if let Decoded::Keys(keys, dictionary) = batch.column(only)? => self.look_up(keys, dictionary),
            _ => None,
        };
        let passing = match (by_keys, &wanted) {
            (Some(passing), _) => passing,
            (None, None) => self.evaluate(batch.arrays(&self.columns)?, batch.count)?,
            // A row that an earlier predicate dropped must not fail the query.
            (None, Some(wanted)) => {
                let own = batch_of(&self.schema, batch.arrays(&self.columns)?, batch.count)?;
                self.evaluate_batch(&own).or_else(|_| self.evaluate_only(&own, wanted))?
            }
        };
        self.trial.seen += wanted.as_ref().map_or(batch.count, BooleanBuffer::count_set_bits);
        let passing = wanted.iter().fold(passing, |passing, wanted| &passing & wanted);
        self.trial.passed += passing.count_set_bits();
        Ok(passing)
    }

    fn evaluate_batch(&self, batch: &RecordBatch) -> Result<BooleanBuffer> {
        let verdicts = cast(&self.predicate.evaluate(batch)?.into_array(batch.num_rows())?, &DataType::Boolean)?;
        let verdicts = verdicts.as_boolean();
        Ok(verdicts.nulls().map_or_else(|| verdicts.values().clone(), |known| verdicts.values() & known.inner()))
    }

    fn evaluate_only(&self, batch: &RecordBatch, wanted: &BooleanBuffer) -> Result<BooleanBuffer> {
        let verdicts = self.evaluate_batch(&filter_record_batch(batch, &BooleanArray::new(wanted.clone(), None))?)?;
        let mut passing = BooleanBufferBuilder::new(wanted.len());
        passing.append_n(wanted.len(), false);
        wanted.set_indices().zip(&verdicts).for_each(|(row, passes)| passing.set_bit(row, passes));
        Ok(passing.finish())
    }

    /// Tests each word of a dictionary once, as soon as there have been as many rows as it has words.
    fn look_up(&mut self, keys: &UInt32Array, dictionary: &ArrayRef) -> Option<BooleanBuffer> {
        if self.verdicts.as_ref().is_none_or(|(tested, _)| !Arc::ptr_eq(tested, dictionary)) {
            self.keyed_rows += keys.len();
            (self.keyed_rows >= dictionary.len()).then_some(())?;
            (self.keyed_rows, self.verdicts) = (0, Some((Arc::clone(dictionary), self.test_words(dictionary).ok())));
        }
        let verdicts = self.verdicts.as_ref()?.1.as_deref()?;
        let mut words = vec![0u64; keys.len().div_ceil(64)];
        for (word, keys) in words.iter_mut().zip(keys.values().chunks(64)) {
            let passes = |key: &u32| u64::from(verdicts.get(*key as usize) == Some(&true));
            *word = keys.iter().rfold(0, |word, key| word << 1 | passes(key));
        }
        let passing = BooleanBuffer::new(words.into(), 0, keys.len());
        Some(match keys.nulls() {
            Some(known) if verdicts[dictionary.len()] => &passing | &!known.inner(),
            Some(known) => &passing & known.inner(),
            None => passing,
        })
    }

    fn test_words(&self, dictionary: &ArrayRef) -> Result<Vec<bool>> {
        let words = self.evaluate(vec![Arc::clone(dictionary)], dictionary.len())?;
        let null = self.evaluate(vec![new_null_array(dictionary.data_type(), 1)], 1)?;
        Ok(words.iter().chain(&null).collect())
    }
}
