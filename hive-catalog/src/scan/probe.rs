//! Finds out whether a scan's predicate leaves so few rows that its other columns are best decoded for those alone.
//! For many rows that is slower than decoding all and filtering afterwards.

use std::sync::Arc;

use datafusion::physical_expr::{PhysicalExprRef, split_conjunction};
use datafusion::physical_expr_common::physical_expr::snapshot_generation;
use parking_lot::Mutex;

use super::provider::Origin;
use super::reader::SplitReader;
use super::source::HiveSource;
use super::splits::Split;

const PROBED_ROWS: usize = 4096;
const FEW_ROWS: f64 = 0.05;
/// A smaller split is read in about the time of a probe.
const LEAST_BYTES: u64 = 512 << 10;

pub(super) struct Probe {
    /// Decodes only the columns that are tested.
    reader: Arc<SplitReader>,
    /// The version of the predicate that was last probed, and the answer.
    verdict: Mutex<Option<(u64, bool)>>,
}

impl Probe {
    /// `None` unless there is one test, and something else to decode. The reader would apply several tests one after
    /// another, and combining the scattered rows that each leaves costs more than it saves.
    pub fn new(source: &HiveSource) -> Option<Self> {
        (source.filters().iter().flat_map(split_conjunction).count() + source.hints.len() == 1).then_some(())?;
        let mut tests = source.reading(&[], source.filters().to_vec());
        tests.hints.clone_from(&source.hints);
        let stored = |source: &HiveSource| {
            source.needed().into_iter().filter(|&column| source.scan.origin(column) == Origin::Stored).count()
        };
        (1..stored(source)).contains(&stored(&tests)).then_some(())?;
        Some(Self { reader: SplitReader::for_planning(&tests, PROBED_ROWS)?, verdict: Mutex::new(None) })
    }

    /// Tries the start of `split`, unless an earlier one was tried on the same version of `predicate`.
    pub fn leaves_few_rows(&self, split: &Split, predicate: &PhysicalExprRef) -> bool {
        let (mut verdict, generation) = (self.verdict.lock(), snapshot_generation(predicate));
        if verdict.is_none_or(|(probed, _)| probed != generation) && split.size() >= LEAST_BYTES {
            let decoded = || self.reader.metrics.rows_decoded.value() as f64;
            let before = decoded();
            let passing = self.reader.read(split).ok().and_then(|mut batches| batches.next()?.ok());
            *verdict =
                passing.map(|passing| (generation, (passing.num_rows() as f64) < (decoded() - before) * FEW_ROWS));
        }
        verdict.is_some_and(|(_, few)| few)
    }
}
