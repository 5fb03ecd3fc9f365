//! Cuts files into splits, and deals them out to threads.

use std::ops::Range;
use std::sync::Arc;

use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::FileGroup;
use object_store::path::Path;

use super::Sample;
use super::listing::{Directory, ScanFile};

/// Threads that finish early take the splits of others, so there are several for each.
const SPLITS_PER_THREAD: u64 = 8;
const LARGEST_SPLIT: u64 = 128 << 20;
/// Opening a file takes about as long as reading this many bytes.
const OPEN_COST: u64 = 4 << 10;

#[derive(Debug, Clone)]
pub(super) struct Split {
    pub file: Arc<ScanFile>,
    pub range: Range<u64>,
}

impl Split {
    pub fn whole(file: &Arc<ScanFile>) -> Self {
        Self { file: Arc::clone(file), range: 0..file.data.size }
    }

    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn is_whole(&self) -> bool {
        self.size() == self.file.data.size
    }

    fn cost(&self) -> u64 {
        self.size() + OPEN_COST
    }

    fn cut(self, size: u64) -> impl Iterator<Item = Self> {
        let pieces = if self.file.is_splittable() { (self.size() / size).max(1) } else { 1 };
        let step = self.size().div_ceil(pieces);
        (0..pieces).map(move |piece| {
            let edge = |piece: u64| (self.range.start + piece * step).min(self.range.end);
            Self { file: Arc::clone(&self.file), range: edge(piece)..edge(piece + 1) }
        })
    }

    /// The path is only for EXPLAIN: the reader takes the split from the extension.
    fn into_partitioned_file(self) -> PartitionedFile {
        let data = &self.file.data;
        let mut file = PartitionedFile::new(String::new(), data.size);
        file.object_meta.location = Path::parse(data.location.path()).unwrap_or_else(|_| data.location.path().into());
        if !self.is_whole() {
            file = file.with_range(self.range.start as i64, self.range.end as i64);
        }
        file.with_extension(self)
    }
}

pub(super) fn whole_files(directories: &[Directory], sample: Option<Sample>) -> Vec<Split> {
    let sampled = |directory: &Directory| {
        let files = directory.files.iter().map(Split::whole).collect();
        match sample {
            Some(sample) => sample.take(files),
            None => files,
        }
    };
    directories.iter().flat_map(sampled).collect()
}

/// At least one group, and at most `threads`. Little data makes one group, so that its rows keep their order.
pub(super) fn divide(files: Vec<Split>, threads: usize, least_split: u64) -> Vec<FileGroup> {
    let total: u64 = files.iter().map(Split::cost).sum();
    let least_split = least_split.max(1);
    let threads = (total / least_split).clamp(1, threads.max(1) as u64);
    if threads == 1 {
        return vec![group(files)];
    }
    let size = (total / (threads * SPLITS_PER_THREAD)).min(LARGEST_SPLIT).max(least_split);
    let splits: Vec<Split> = files.into_iter().flat_map(|file| file.cut(size)).collect();
    let share = splits.iter().map(Split::cost).sum::<u64>().div_ceil(threads);
    let mut groups = vec![Vec::new(); threads as usize];
    let mut dealt = 0;
    for split in splits {
        let middle = dealt + split.cost() / 2;
        dealt += split.cost();
        groups[(middle / share) as usize].push(split);
    }
    groups.into_iter().filter(|splits| !splits.is_empty()).map(group).collect()
}

pub(super) fn group(splits: impl IntoIterator<Item = Split>) -> FileGroup {
    splits.into_iter().map(Split::into_partitioned_file).collect()
}
