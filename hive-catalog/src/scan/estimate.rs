//! What the optimizer wants to know of a scan: how many rows pass its filters, and how many values a column has.
//!
//! Counts come from the metastore where it has them, and else from footers. The share of rows that pass is measured:
//! the filters run on all of a small table and on a few batches of a large one, which needs no histogram and copes
//! with any expression and any correlation. All of it may be wrong, and decides only between equivalent plans.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::compute::{cast, max, min};
use arrow::datatypes::{DataType, Int64Type};
use datafusion::common::hash_utils::{RandomState, create_hashes};
use hive_serde::format::FileSummary;
use itertools::Itertools;
use parking_lot::Mutex;

use super::TableScan;
use super::listing::{Directory, ScanFile};
use super::provider::Origin;
use super::reader::SplitReader;
use super::source::HiveSource;
use super::splits::Split;

/// A table up to this size is filtered whole. Dimension tables often are sorted, which would mislead a sample.
const SMALL_ROWS: f64 = 100_000.0;
const SMALL_FILES: usize = 16;
const SAMPLED_PLACES: u64 = 3;
const FILTER_SAMPLE_ROWS: usize = 2048;
const COLUMN_SAMPLE_ROWS: usize = 8192;
const COUNTED_BYTES: u64 = 64 << 10;
const GUESSED_COLUMN_BYTES: f64 = 8.0;
/// What Arrow needs for a string besides its text.
const VIEW_BYTES: f64 = 16.0;
const GUESSED_SELECTIVITY: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RowEstimate {
    /// In the files that the scan keeps.
    pub stored: f64,
    pub passing: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ColumnEstimate {
    /// The number of values, before any filter on rows.
    pub distinct: f64,
    /// The average size of a value in memory, if it was looked at.
    pub bytes: Option<f64>,
}

/// What is already worked out. The copies of a scan that optimizer rules make share it.
#[derive(Debug, Default)]
pub(super) struct Samples {
    pub rows: OnceLock<RowEstimate>,
    summaries: OnceLock<Vec<(u64, FileSummary)>>,
    columns: Mutex<HashMap<usize, ColumnEstimate>>,
}

/// A guess that opens no file.
pub(super) fn rough_rows(scan: &TableScan, directories: &[Directory]) -> usize {
    extrapolate(directories, || guessed_density(scan)) as usize
}

fn guessed_density(scan: &TableScan) -> f64 {
    1.0 / (GUESSED_COLUMN_BYTES * scan.table.storage.columns.len().max(1) as f64)
}

fn extrapolate(directories: &[Directory], density: impl Fn() -> f64) -> f64 {
    let fallback = std::cell::LazyCell::new(density);
    let rows = |directory: &Directory| {
        let bytes: u64 = directory.files.iter().map(|file| file.data.size).sum();
        bytes as f64 * directory.density.unwrap_or_else(|| *fallback)
    };
    directories.iter().map(rows).sum::<f64>().ceil()
}

impl HiveSource {
    pub fn estimate_rows(&self) -> RowEstimate {
        *self.samples.rows.get_or_init(|| {
            let density = || self.measured_density().unwrap_or_else(|| guessed_density(&self.scan));
            let stored = extrapolate(&self.directories, density).max(1.0);
            let share = if self.filters().is_empty() { Some(1.0) } else { self.selectivity(stored) };
            RowEstimate { stored, passing: (stored * share.unwrap_or(GUESSED_SELECTIVITY)).clamp(1.0, stored) }
        })
    }

    pub fn estimate_column(&self, column: usize) -> ColumnEstimate {
        let rows = self.estimate_rows().stored;
        let counted = |distinct| ColumnEstimate { distinct, bytes: None };
        let work_out = || match self.scan.origin(column) {
            Origin::Key(key) => counted(self.directories.iter().map(|it| &it.shared.keys[key]).unique().count() as f64),
            Origin::Stored => self.recorded(column).or_else(|| self.sampled(column, rows)).unwrap_or(counted(rows)),
            _ => counted(rows),
        };
        let estimate = *self.samples.columns.lock().entry(column).or_insert_with(work_out);
        ColumnEstimate { distinct: estimate.distinct.clamp(1.0, rows), ..estimate }
    }

    fn files(&self) -> impl Iterator<Item = &Arc<ScanFile>> {
        self.directories.iter().flat_map(|directory| &directory.files)
    }

    /// The size and footer of the first, the middle and the last file, in formats that have one.
    fn summaries(&self) -> &[(u64, FileSummary)] {
        self.samples.summaries.get_or_init(|| {
            let files: Vec<_> = self.files().collect();
            let summary = |index: usize| {
                let file = files.get(index)?;
                let bytes = self.scan.context.open(&file.data).ok()?;
                Some((file.data.size, file.shared.encoding.format.summary(bytes).ok()??))
            };
            [0, files.len() / 2, files.len().saturating_sub(1)].into_iter().dedup().filter_map(summary).collect()
        })
    }

    /// Rows in each byte.
    fn measured_density(&self) -> Option<f64> {
        let (bytes, rows) = self
            .summaries()
            .iter()
            .fold((0.0, 0.0), |(bytes, rows), (size, summary)| (bytes + *size as f64, rows + summary.rows as f64));
        if bytes > 0.0 {
            return Some(rows / bytes);
        }
        let file = self.files().find(|file| file.is_splittable() || file.data.size <= COUNTED_BYTES)?;
        let start = Split { file: Arc::clone(file), range: 0..file.data.size.min(COUNTED_BYTES) };
        let rows = count_rows(&SplitReader::for_planning(&self.reading(&[], Vec::new()), COLUMN_SAMPLE_ROWS)?, &start)?;
        (rows > 0).then(|| rows as f64 / start.size() as f64)
    }

    fn selectivity(&self, stored: f64) -> Option<f64> {
        let filtered = self.reading(&[], self.filters().to_vec());
        if stored <= SMALL_ROWS && self.files().count() <= SMALL_FILES {
            let reader = SplitReader::for_planning(&filtered, COLUMN_SAMPLE_ROWS)?;
            let passing: Option<usize> = self.files().map(|file| count_rows(&reader, &Split::whole(file))).sum();
            return Some(passing? as f64 / stored);
        }
        let reader = SplitReader::for_planning(&filtered, FILTER_SAMPLE_ROWS)?;
        let passing: usize = self.first_batches(&reader, SAMPLED_PLACES).iter().map(RecordBatch::num_rows).sum();
        let decoded = reader.metrics.rows_decoded.value();
        (decoded > 0).then(|| (passing as f64).max(0.5) / decoded as f64)
    }

    /// The first batch of each of so many equal parts of the scan's bytes.
    fn first_batches(&self, reader: &Arc<SplitReader>, places: u64) -> Vec<RecordBatch> {
        let step = self.files().map(|file| file.data.size).sum::<u64>().div_ceil(places);
        let (mut batches, mut passed, mut next) = (Vec::new(), 0, 0);
        for file in self.files() {
            let end = passed + file.data.size;
            while next < end {
                let range = match file.is_splittable() {
                    true => next - passed..(next + step).min(end) - passed,
                    false => 0..file.data.size,
                };
                next = (next + step).max(passed + range.end);
                let read = reader.read(&Split { file: Arc::clone(file), range });
                batches.extend(read.ok().and_then(|mut batches| batches.next()?.ok()));
            }
            passed = end;
        }
        batches
    }

    /// The counts of several partitions cannot be combined, so those are sampled.
    fn recorded(&self, column: usize) -> Option<ColumnEstimate> {
        let [only] = &self.directories[..] else { return None };
        let statistics = only.column_statistics.get(&self.scan.columns[column].name)?;
        Some(ColumnEstimate {
            distinct: statistics.distinct? as f64,
            bytes: statistics.average_length.map(|length| length + VIEW_BYTES),
        })
    }

    fn sampled(&self, column: usize, rows: f64) -> Option<ColumnEstimate> {
        let span = self.span(column);
        let places = if span.is_some() && self.files().nth(1).is_none() { 1 } else { SAMPLED_PLACES };
        let reader =
            SplitReader::for_planning(&self.reading(&[column], Vec::new()), COLUMN_SAMPLE_ROWS / places as usize)?;
        let (mut hashes, mut bytes) = (Vec::new(), 0.0);
        for batch in self.first_batches(&reader, places) {
            let mut own = vec![0; batch.num_rows()];
            hashes.extend_from_slice(create_hashes(batch.columns(), &RandomState::default(), &mut own).ok()?);
            bytes += match batch.column(0).as_string_view_opt() {
                Some(strings) => strings.total_buffer_bytes_used() as f64 + strings.len() as f64 * VIEW_BYTES,
                None => batch.get_array_memory_size() as f64,
            };
        }
        let distinct = || distinct_from_sample(&hashes, rows).min(span.unwrap_or(rows));
        (!hashes.is_empty()).then(|| ColumnEstimate { distinct: distinct(), bytes: Some(bytes / hashes.len() as f64) })
    }

    /// How many whole numbers or days lie between the least and the greatest value in the footers.
    fn span(&self, column: usize) -> Option<f64> {
        let numbers = |array: &ArrayRef| {
            let is_whole = array.data_type().is_integer() || *array.data_type() == DataType::Date32;
            cast(array, &DataType::Int64).ok().filter(|numbers| is_whole && numbers.null_count() == 0)
        };
        let ends = self.summaries().iter().map(|(_, summary)| {
            let bounds = summary.bounds.get(column)?.as_ref()?;
            let least = min(numbers(&bounds.min)?.as_primitive::<Int64Type>())?;
            Some([least, max(numbers(&bounds.max)?.as_primitive::<Int64Type>())?])
        });
        let (least, greatest) = ends.collect::<Option<Vec<_>>>()?.into_iter().flatten().minmax().into_option()?;
        Some(greatest.abs_diff(least) as f64 + 1.0)
    }
}

fn count_rows(reader: &Arc<SplitReader>, split: &Split) -> Option<usize> {
    reader.read(split).ok()?.map(|batch| Some(batch.ok()?.num_rows())).sum()
}

/// The number of values in `rows` rows, from the hashes of some consecutive ones.
///
/// Neighbours that are equal, like the lines of one order, count as one draw. The answer is the size of the urn from
/// which so many draws would be expected to give so many different values.
fn distinct_from_sample(hashes: &[u64], rows: f64) -> f64 {
    let draws = hashes.iter().dedup().count() as f64;
    let seen = hashes.iter().collect::<HashSet<_>>().len() as f64;
    let all_draws = (rows * draws / hashes.len() as f64).max(seen);
    if seen == draws {
        return all_draws;
    }
    let expected = |urn: f64, draws: f64| urn * -(-draws / urn).exp_m1();
    let (mut low, mut high) = (seen, draws * draws);
    for _ in 0..40 {
        let middle = (low * high).sqrt();
        if expected(middle, draws) < seen { low = middle } else { high = middle }
    }
    expected(low, all_draws).max(seen)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn a_sample_tells_keys_from_runs_from_repeats() {
        let mut random = StdRng::seed_from_u64(7);
        let mut assert_near = |expected: f64, value: &mut dyn FnMut(u64, &mut StdRng) -> u64| {
            let sample: Vec<u64> = (0..8192).map(|row| value(row, &mut random)).collect();
            let estimate = distinct_from_sample(&sample, 6e6);
            assert!((estimate / expected - 1.0).abs() < 0.25, "{estimate} for {expected}");
        };
        assert_near(6e6, &mut |row, _| row);
        assert_near(1.5e6, &mut |row, _| row / 4);
        assert_near(2e5, &mut |_, random| random.random_range(0..200_000));
        assert_near(25.0, &mut |_, random| random.random_range(0..25));
    }
}
