//! Sees to it that every task's rows count exactly once.
//!
//! When Ballista starts a stage over, it leaves the blocks of the first try with the stage's readers, and numbers the
//! new files as it did those. So we name the files, a reader takes one run of each task, and a job has succeeded only
//! if the rows that were handed to readers are those that were written.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};

use ballista_core::serde::scheduler::PartitionLocation;
use datafusion_hive::cluster::{Input, Job, pack, unpack};
use serde::{Deserialize, Serialize};

use crate::blocks::rows_at;

/// Starts the name of the metric in which a receipt travels. Ballista carries nothing else from a task.
const MARK: &str = "hive-receipt:";

/// One run of a task. Its number is that of its file.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Run {
    pub task: u32,
    pub earlier_runs: u16,
}

impl Run {
    pub fn file(self) -> usize {
        (self.task as usize) << u16::BITS | usize::from(self.earlier_runs)
    }

    pub fn of(location: &PartitionLocation) -> Self {
        let file = location.file_id.unwrap_or_default();
        Self { task: (file >> u16::BITS) as u32, earlier_runs: file as u16 }
    }

    /// Its rows, weighted so that those of another task cannot make up for them.
    pub fn tally(self, rows: u64) -> u64 {
        let mut weight = DefaultHasher::new();
        self.task.hash(&mut weight);
        rows.wrapping_mul(weight.finish() | 1)
    }
}

/// The block of each task's last run, in the order of the tasks. All are of one share.
pub(crate) fn last_runs(mut blocks: Vec<&PartitionLocation>) -> Vec<&PartitionLocation> {
    blocks.sort_by_key(|block| (Run::of(block).task, Reverse(Run::of(block).earlier_runs)));
    blocks.dedup_by_key(|block| Run::of(block).task);
    blocks
}

pub(crate) fn tally(blocks: &[&PartitionLocation]) -> u64 {
    blocks.iter().map(|block| Run::of(block).tally(rows_at(block))).fold(0, u64::wrapping_add)
}

/// What a task that has succeeded says of itself.
#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// The index in the job.
    pub stage: usize,
    /// A tally for each input.
    pub given: Vec<u64>,
    pub written: u64,
    /// For the coordinator.
    pub report: String,
}

impl Receipt {
    pub fn as_metric(&self) -> String {
        format!("{MARK}{}", hex::encode(pack(self).unwrap_or_default()))
    }

    pub fn in_metric(name: &str) -> Option<Self> {
        unpack(&hex::decode(name.strip_prefix(MARK)?).ok()?).ok()
    }
}

/// The number of tasks and the inputs of each stage.
pub(crate) struct Ledger(Vec<(usize, Vec<Input>)>);

impl Ledger {
    pub fn of(Job(stages): &Job) -> Self {
        Self(stages.iter().map(|stage| (stage.tickets.len(), stage.inputs.clone())).collect())
    }

    /// The reports of each stage, if the receipts agree with each other and with a result of so many `blocks`.
    pub fn balance(&self, receipts: Vec<Receipt>, blocks: usize, tally: u64) -> Option<Vec<Vec<String>>> {
        let mut stages: Vec<Vec<Receipt>> = self.0.iter().map(|_| Vec::new()).collect();
        for receipt in receipts {
            stages.get_mut(receipt.stage)?.push(receipt);
        }
        let written = |stage: usize| stages[stage].iter().map(|receipt| receipt.written).fold(0, u64::wrapping_add);
        let has_all = |receipts: &[Receipt], index: usize, input: &Input| {
            let mut given = receipts.iter().map(|receipt| receipt.given.get(index).copied().unwrap_or_default());
            match (input.first_reader, written(input.stage)) {
                (Some(_), all) => given.fold(0, u64::wrapping_add) == all,
                (None, all) => given.all(|tally| tally == all),
            }
        };
        let is_even = self.0.iter().zip(&stages).all(|((tasks, inputs), receipts)| {
            receipts.len() == *tasks && inputs.iter().enumerate().all(|(index, input)| has_all(receipts, index, input))
        });
        let is_whole = blocks == self.0.last()?.0 && tally == written(stages.len() - 1);
        let reports = |receipts: Vec<Receipt>| receipts.into_iter().map(|receipt| receipt.report).collect();
        (is_even && is_whole).then(|| stages.into_iter().map(reports).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(task: u32, count: u64) -> u64 {
        Run { task, earlier_runs: 0 }.tally(count)
    }

    /// Two tasks route ten rows each to two readers.
    fn balances(given: &[u64]) -> bool {
        let ledger = Ledger(vec![(2, Vec::new()), (2, vec![Input { stage: 0, first_reader: Some(0) }])]);
        let receipt = |stage, given, written| Receipt { stage, given, written, report: String::new() };
        let writers = [0, 1].map(|task| receipt(0, Vec::new(), rows(task, 10)));
        let readers = given.iter().map(|tally| receipt(1, vec![*tally], 0));
        ledger.balance(writers.into_iter().chain(readers).collect(), 2, 0).is_some()
    }

    #[test]
    fn rows_that_are_missing_doubled_or_swapped_do_not_balance() {
        let both = |first, second| rows(0, first).wrapping_add(rows(1, second));
        assert!(balances(&[both(4, 7), both(6, 3)]));
        assert!(!balances(&[both(4, 7), both(6, 0)]));
        assert!(!balances(&[both(4, 7), both(12, 3)]));
        assert!(!balances(&[both(4, 7), both(9, 0)]));
        assert!(!balances(&[both(10, 10)]));
    }
}
