//! Estimates a number of distinct values from their smallest hashes: the more values, the closer these lie together.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, ListArray};
use arrow::datatypes::{DataType, UInt64Type};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::Accumulator;
use foldhash::quality::FixedState;

use super::engine::Engine;

/// The standard error is 1 / sqrt(KEPT), as with the 4,096 registers of Hive's sketch.
const KEPT: usize = 4096;

#[derive(Debug, Clone, Default)]
pub(super) struct DistinctSketch(BTreeSet<u64>);

impl DistinctSketch {
    fn add(&mut self, hash: u64) {
        let is_small = self.0.len() < KEPT || self.0.last().is_some_and(|largest| hash < *largest);
        if is_small && self.0.insert(hash) && self.0.len() > KEPT {
            self.0.pop_last();
        }
    }
}

impl Engine for DistinctSketch {
    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::new_list(DataType::UInt64, true)]
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(self.clone())
    }
}

impl Accumulator for DistinctSketch {
    fn update_batch(&mut self, keys: &[ArrayRef]) -> Result<()> {
        keys[0].as_binary::<i32>().iter().flatten().for_each(|key| self.add(FixedState::default().hash_one(key)));
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for hashes in states[0].as_list::<i32>().iter().flatten() {
            hashes.as_primitive::<UInt64Type>().values().iter().for_each(|hash| self.add(*hash));
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        Ok(ScalarValue::from(match self.0.last() {
            Some(&largest) if self.0.len() == KEPT => ((KEPT - 1) as f64 * (u64::MAX as f64 / largest as f64)) as i64,
            _ => self.0.len() as i64,
        }))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let hashes = ListArray::from_iter_primitive::<UInt64Type, _, _>([Some(self.0.iter().copied().map(Some))]);
        Ok(vec![ScalarValue::List(Arc::new(hashes))])
    }

    fn size(&self) -> usize {
        size_of::<Self>() + 2 * self.0.len() * size_of::<u64>()
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::BinaryArray;

    use super::*;

    #[test]
    fn estimates_are_close() {
        let mut sketch = DistinctSketch::default();
        let keys = BinaryArray::from_iter_values((0..200_000u32).map(|key| (key % 100_000).to_be_bytes()));
        sketch.update_batch(&[Arc::new(keys)]).unwrap();
        assert!(matches!(sketch.evaluate().unwrap(), ScalarValue::Int64(Some(95_000..105_000))));
    }
}
