//! Counts distinct values in fixed memory, from the smallest of their hashes.
//!
//! Hashes lie evenly, so the k-th smallest tells how densely. The count is exact below k, and beyond it has a standard
//! error of about 1/sqrt(k), which is 1.6%.

use datafusion::common::HashSet;
use itertools::Itertools;

const KEPT: usize = 4096;
const RECENT: usize = 256;

#[derive(Debug, Default)]
pub(super) struct DistinctSketch {
    /// All that are not above the cutoff. They are trimmed only now and then.
    smallest: HashSet<u64>,
    cutoff: Option<u64>,
}

impl DistinctSketch {
    pub fn add(&mut self, hashes: impl Iterator<Item = u64>) {
        // In a column of few values nearly every hash is a repeat, which this spares the search in the set.
        let mut recent = [None; RECENT];
        self.keep(hashes.map(spread).filter(|&hash| recent[hash as usize % RECENT].replace(hash) != Some(hash)));
    }

    /// For [`keep`](Self::keep) of another sketch.
    pub fn into_hashes(self) -> impl Iterator<Item = u64> {
        self.smallest.into_iter()
    }

    pub fn count(&self) -> u64 {
        let estimate = |kth: u64| ((KEPT - 1) as f64 * u64::MAX as f64 / kth as f64) as u64;
        self.kth().map_or(self.smallest.len() as u64, estimate)
    }

    pub fn keep(&mut self, hashes: impl Iterator<Item = u64>) {
        for hash in hashes {
            if hash < self.cutoff.unwrap_or(u64::MAX)
                && self.smallest.insert(hash)
                && self.smallest.len() > KEPT * 3 / 2
            {
                self.cutoff = self.kth();
                self.smallest.retain(|hash| Some(*hash) <= self.cutoff);
            }
        }
    }

    fn kth(&self) -> Option<u64> {
        (self.smallest.len() >= KEPT)
            .then(|| *self.smallest.iter().copied().collect_vec().select_nth_unstable(KEPT - 1).1)
    }
}

/// SplitMix64's last step. A hash that is made for tables leaves patterns among neighbouring numbers.
fn spread(hash: u64) -> u64 {
    let hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ hash >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sketch(values: std::ops::Range<u64>) -> DistinctSketch {
        let mut sketch = DistinctSketch::default();
        sketch.add(values.clone().chain(values));
        sketch
    }

    #[test]
    fn few_values_are_counted_exactly_and_many_closely() {
        assert_eq!(sketch(0..4000).count(), 4000);
        let mut overlapping = sketch(0..60_000);
        overlapping.keep(sketch(40_000..100_000).into_hashes());
        assert!(overlapping.count().abs_diff(100_000) < 5000);
    }
}
