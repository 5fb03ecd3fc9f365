//! Reads only the buckets that a query needs, where the files can be trusted to be bucketed as declared.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::{Result, ScalarValue};
use datafusion::physical_expr::utils::{Guarantee, LiteralGuarantee};
use datafusion::physical_expr::{PhysicalExprRef, conjunction};
use hive_serde::HiveType;
use itertools::Itertools;

use super::listing::{Directory, ScanFile};
use super::reader::SplitReader;
use super::source::HiveSource;
use super::splits::Split;
use super::{Sample, TableScan};
use crate::{BucketLayout, is_sorted};

/// With more combinations of values than this, nearly every bucket is needed anyway.
const MOST_COMBINATIONS: usize = 10_000;
const SMALL_DIRECTORY_BYTES: u64 = 256 << 10;
const CHECKED_ROWS: usize = 256;

pub(super) fn prune(
    scan: &TableScan,
    mut directories: Vec<Directory>,
    filters: &[PhysicalExprRef],
    sample: Option<Sample>,
) -> Result<Vec<Directory>> {
    if scan.table.storage.bucketing.is_none() || !scan.context.is_on("hive.tez.bucket.pruning") {
        return Ok(directories);
    }
    let guarantees = LiteralGuarantee::analyze(&conjunction(filters.iter().cloned()));
    for directory in &mut directories {
        let shared = Arc::clone(&directory.shared);
        let Some(layout) = &shared.encoding.buckets else { continue };
        let matching = matching_buckets(scan, layout, &guarantees)?;
        let sample = sample.filter(|_| is_keyed_like_table(scan, layout));
        let is_wanted = |bucket: Option<u32>| {
            bucket.is_none_or(|bucket| {
                matching.as_ref().is_none_or(|set| set.contains(&bucket)) && is_sampled(sample, layout, bucket)
            })
        };
        if !directory.files.iter().all(|file| is_wanted(file.bucket())) && trusted_layout(scan, directory).is_some() {
            directory.files.retain(|file| is_wanted(file.bucket()));
        }
    }
    Ok(directories)
}

/// The buckets of the values that the filters allow, if they allow only some of every bucket column.
fn matching_buckets(
    scan: &TableScan,
    layout: &BucketLayout,
    guarantees: &[LiteralGuarantee],
) -> Result<Option<HashSet<u32>>> {
    let allowed = |(&column, ty): (&usize, &HiveType)| {
        let field = scan.schema.field(column);
        let found = guarantees.iter().find(|it| it.guarantee == Guarantee::In && it.column.name == *field.name())?;
        let is_typed = found.literals.iter().all(|value| value.data_type() == *field.data_type());
        (is_typed && hashes_equal_values_alike(ty)).then_some(&found.literals)
    };
    let Some(values) = layout.columns.iter().zip(&layout.types).map(allowed).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let combinations = values.iter().fold(1, |product: usize, values| product.saturating_mul(values.len()));
    if !(1..=MOST_COMBINATIONS).contains(&combinations) {
        return Ok(None);
    }
    let rows: Vec<Vec<&ScalarValue>> = values.iter().map(|values| values.iter()).multi_cartesian_product().collect();
    let keys = (0..values.len()).map(|key| ScalarValue::iter_to_array(rows.iter().map(|row| row[key].clone())));
    Ok(Some(layout.buckets(&keys.collect::<Result<Vec<_>>>()?)?.into_iter().collect()))
}

/// 0.0 equals -0.0, but their bits differ.
pub(super) fn hashes_equal_values_alike(ty: &HiveType) -> bool {
    ty.is_primitive() && !matches!(ty, HiveType::Float | HiveType::Double)
}

fn is_keyed_like_table(scan: &TableScan, layout: &BucketLayout) -> bool {
    let declared =
        scan.table.storage.bucketing.as_ref().and_then(|declared| BucketLayout::new(&scan.table, declared).ok());
    declared.is_some_and(|declared| declared.columns == layout.columns)
}

/// A hash can leave both remainders only if they agree modulo every common divisor of the two counts.
fn is_sampled(sample: Option<Sample>, layout: &BucketLayout, file_bucket: u32) -> bool {
    let Some(Sample::Bucket { bucket, buckets }) = sample else { return true };
    let (mut divisor, mut rest) = (layout.count, buckets);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    file_bucket % divisor == bucket % divisor
}

/// The directory's layout, if every file is named for a bucket and the first rows of some are in theirs.
///
/// Names alone prove little: an unbucketed writer also calls its files `000000_0` and so on, and a table that is
/// declared over the files of Hive 2 gets another hash than they were written with.
pub(super) fn trusted_layout<'a>(scan: &TableScan, directory: &'a Directory) -> Option<&'a BucketLayout> {
    let encoding = &directory.shared.encoding;
    let layout = encoding.buckets.as_ref()?;
    let is_named = directory.files.iter().all(|file| file.bucket().is_some_and(|bucket| bucket < layout.count));
    let keeps_types =
        layout.columns.iter().zip(&layout.types).all(|(&column, ty)| encoding.types.get(column) == Some(ty));
    if !is_named || !keeps_types {
        return None;
    }
    let is_in_its_bucket = |file: &Arc<ScanFile>| {
        let buckets = first_rows(scan, file, &layout.columns).and_then(|rows| layout.buckets(rows.columns()).ok());
        buckets.is_some_and(|buckets| buckets.into_iter().all(|bucket| Some(bucket) == file.bucket()))
    };
    checked_files(directory).into_iter().all(is_in_its_bucket).then_some(layout)
}

/// Whether the first rows of some of the directory's files are in the order of `layout`.
pub(super) fn looks_sorted(scan: &TableScan, directory: &Directory, layout: &BucketLayout) -> bool {
    let (columns, order): (Vec<_>, Vec<_>) = layout.sorted_by.iter().copied().unzip();
    let keeps_types =
        columns.iter().all(|&column| directory.shared.encoding.types.get(column) == Some(&scan.columns[column].ty));
    let is_in_order =
        |file| first_rows(scan, file, &columns).is_some_and(|rows| is_sorted(rows.columns(), &order).unwrap_or(false));
    keeps_types && checked_files(directory).into_iter().all(is_in_order)
}

/// All the files of a small directory. Of a larger one, the largest file of each write, as far as names tell them apart.
fn checked_files(directory: &Directory) -> Vec<&Arc<ScanFile>> {
    if directory.files.iter().map(|file| file.data.size).sum::<u64>() <= SMALL_DIRECTORY_BYTES {
        return directory.files.iter().collect();
    }
    let write = |file: &&Arc<ScanFile>| {
        let location = &file.data.location;
        let after_bucket =
            location.name().trim_start_matches("bucket_").trim_start_matches(|c: char| c.is_ascii_digit());
        (location.parent(), after_bucket.to_owned())
    };
    directory.files.iter().into_grouping_map_by(write).max_by_key(|_, file| file.data.size).into_values().collect()
}

fn first_rows(scan: &TableScan, file: &Arc<ScanFile>, columns: &[usize]) -> Option<RecordBatch> {
    let reader = SplitReader::for_planning(&HiveSource::new(scan.clone(), columns, Vec::new()), CHECKED_ROWS)?;
    let no_rows = || Some(RecordBatch::new_empty(Arc::new(scan.schema.project(columns).ok()?)));
    reader.read(&Split::whole(file)).ok()?.next().map_or_else(no_rows, Result::ok)
}
