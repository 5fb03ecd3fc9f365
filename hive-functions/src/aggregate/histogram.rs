//! The engine that keeps numbers as sorted bins, each a value and a count.
//!
//! Without a limit, there is a bin for each distinct value. With one, the two closest bins are merged whenever there
//! are too many (Ben-Haim and Tom-Tov's streaming histogram).

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array, ListArray, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Float64Type};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::Accumulator;
use hive_serde::types::{list_item, struct_fields};
use hive_serde::{Column, HiveType};

use super::engine::Engine;
use crate::math::JavaRandom;

/// Up to this limit, bins are merged value by value, exactly as in Hive. That takes time in proportion to the limit.
const LARGEST_STEPWISE_LIMIT: usize = 1000;
/// Hive breaks ties between equally close pairs with this sequence.
const TIE_SEED: i64 = 31183;

#[derive(Debug, Clone, Copy)]
pub(super) struct Bin {
    pub value: f64,
    pub count: f64,
}

type Finish = dyn Fn(&[Bin]) -> ScalarValue + Send + Sync;

#[derive(Clone)]
pub(super) struct Histogram {
    limit: usize,
    bins: Vec<Bin>,
    /// How many of the bins, from the first, are sorted and distinct.
    settled: usize,
    ties: JavaRandom,
    finish: Arc<Finish>,
}

fn bin_columns() -> [Column; 2] {
    ["x", "y"].map(|name| Column::new(name, HiveType::Double))
}

pub(super) fn bins_type() -> HiveType {
    HiveType::array(HiveType::Struct(bin_columns().into()))
}

/// NULL if there are none.
pub(super) fn bins_value(bins: &[Bin]) -> ScalarValue {
    let column = |part: fn(&Bin) -> f64| Arc::new(Float64Array::from_iter_values(bins.iter().map(part))) as ArrayRef;
    let pairs =
        StructArray::new(struct_fields(&bin_columns()), vec![column(|bin| bin.value), column(|bin| bin.count)], None);
    let (item, offsets) =
        (list_item(&HiveType::Struct(bin_columns().into())), OffsetBuffer::from_lengths([bins.len()]));
    ScalarValue::List(Arc::new(ListArray::new(item, offsets, Arc::new(pairs), Some(vec![!bins.is_empty()].into()))))
}

impl Histogram {
    pub fn new(limit: Option<usize>, finish: impl Fn(&[Bin]) -> ScalarValue + Send + Sync + 'static) -> Self {
        let (limit, ties) = (limit.unwrap_or(usize::MAX), JavaRandom::new(TIE_SEED));
        Self { limit, bins: Vec::new(), settled: 0, ties, finish: Arc::new(finish) }
    }

    fn add(&mut self, value: f64) {
        let bin = Bin { value, count: 1.0 };
        if self.limit > LARGEST_STEPWISE_LIMIT {
            self.bins.push(bin);
            if self.bins.len() > 2 * self.settled.max(64) {
                self.settle();
            }
            return;
        }
        match self.bins.binary_search_by(|bin| bin.value.total_cmp(&value)) {
            Ok(index) => self.bins[index].count += 1.0,
            Err(index) => self.bins.insert(index, bin),
        }
        self.shrink();
    }

    fn settle(&mut self) {
        self.bins.sort_by(|a, b| a.value.total_cmp(&b.value));
        if self.limit > LARGEST_STEPWISE_LIMIT {
            self.bins.dedup_by(|next, kept| {
                let is_same = next.value.total_cmp(&kept.value).is_eq();
                kept.count += if is_same { next.count } else { 0.0 };
                is_same
            });
        }
        self.shrink();
    }

    fn shrink(&mut self) {
        while self.bins.len() > self.limit {
            if self.limit > LARGEST_STEPWISE_LIMIT { self.merge_close_pairs() } else { self.merge_closest_pair() }
        }
        self.settled = self.bins.len();
    }

    fn gaps(&self) -> Vec<f64> {
        self.bins.windows(2).map(|pair| pair[1].value - pair[0].value).collect()
    }

    fn merge_closest_pair(&mut self) {
        let gaps = self.gaps();
        let (mut closest, mut ties) = (0, 1.0);
        for (index, &gap) in gaps.iter().enumerate().skip(1) {
            if gap < gaps[closest] {
                (closest, ties) = (index, 1.0);
            } else if gap == gaps[closest] {
                ties += 1.0;
                closest = if self.ties.next_double() <= 1.0 / ties { index } else { closest };
            }
        }
        let next = self.bins.remove(closest + 1);
        self.bins[closest].absorb(next);
    }

    /// Merges, in one pass, the closest pairs that share no bin.
    fn merge_close_pairs(&mut self) {
        let gaps = self.gaps();
        let mut order: Vec<_> = (0..gaps.len()).collect();
        let excess = self.bins.len() - self.limit;
        order.select_nth_unstable_by(excess - 1, |a, b| gaps[*a].total_cmp(&gaps[*b]));
        let mut is_used = vec![false; self.bins.len()];
        for &pair in &order[..excess] {
            if !is_used[pair] && !is_used[pair + 1] {
                is_used[pair..=pair + 1].fill(true);
                let next = self.bins[pair + 1];
                self.bins[pair].absorb(next);
                self.bins[pair + 1].count = 0.0;
            }
        }
        self.bins.retain(|bin| bin.count > 0.0);
    }
}

impl Bin {
    fn absorb(&mut self, other: Self) {
        let count = self.count + other.count;
        *self = Self { value: self.value * (self.count / count) + other.value / count * other.count, count };
    }
}

impl Engine for Histogram {
    fn state_types(&self) -> Vec<DataType> {
        vec![bins_type().arrow()]
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(self.clone())
    }
}

impl Accumulator for Histogram {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> Result<()> {
        inputs[0].as_primitive::<Float64Type>().iter().flatten().for_each(|value| self.add(value));
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for pairs in states[0].as_list::<i32>().iter().flatten() {
            let [values, counts] =
                [0, 1].map(|part| pairs.as_struct().column(part).as_primitive::<Float64Type>().values());
            self.bins.extend(values.iter().zip(counts).map(|(&value, &count)| Bin { value, count }));
            self.settle();
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        self.settle();
        Ok((self.finish)(&self.bins))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.settle();
        Ok(vec![bins_value(&self.bins)])
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.bins.capacity() * size_of::<Bin>()
    }
}

impl fmt::Debug for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Histogram").field("limit", &self.limit).finish_non_exhaustive()
    }
}
