//! The forms of TABLESAMPLE that choose files, or parts of them.

use hive_serde::format::Container;

use super::splits::Split;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sample {
    /// About this share of the bytes of each partition.
    Percent(f64),
    /// About this many bytes of each partition.
    Bytes(u64),
    /// Lets the scan skip the files that hold no row whose hash of the bucket columns, modulo `buckets`, is `bucket`.
    /// The caller still filters the rows.
    Bucket { bucket: u32, buckets: u32 },
}

impl Sample {
    /// The first of a partition's files that reach the sample's size. Only plain text is cut within a file.
    pub(super) fn take(self, files: Vec<Split>) -> Vec<Split> {
        let total: u64 = files.iter().map(Split::size).sum();
        let mut wanted = match self {
            Self::Percent(percent) => (total as f64 * percent / 100.0).max(1.0) as u64,
            Self::Bytes(bytes) => bytes,
            Self::Bucket { .. } => return files,
        };
        let cut = |mut split: Split| {
            let size = split.size().min(wanted);
            wanted -= size;
            if split.file.shared.encoding.container == Some(Container::Text) && split.file.is_splittable() {
                split.range.end = size;
            }
            (size > 0).then_some(split)
        };
        files.into_iter().map_while(cut).collect()
    }
}
