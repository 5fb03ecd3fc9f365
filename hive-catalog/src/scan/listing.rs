//! Lists the data files of partitions, with all that is needed to read them.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::ScalarValue;
use hive_serde::HiveType;
use hive_serde::format::{Container, FileFormat, FooterCache};
use serde::{Deserialize, Serialize};

use super::TableScan;
use super::deletes::DeletedRows;
use super::partitions::Part;
use crate::acid::AcidState;
use crate::row_id::bucket_property;
use crate::storage::concurrently;
use crate::{AcidKind, BucketLayout, ColumnStatisticsMap, DataFile, Result, StorageDescriptor, layout};

/// With this property, the ROW__ID of an insert-only table names the write and bucket of a row's file. Else it is NULL.
const FETCH_WRITE_IDS: &str = "insertonly.fetch.bucketid";

/// How the files of one storage descriptor are read.
#[derive(Debug)]
pub(super) struct Encoding {
    pub storage: Arc<StorageDescriptor>,
    pub format: Arc<dyn FileFormat>,
    pub container: Option<Container>,
    /// The types in which `format` yields the stored columns. An old partition may have others, or fewer.
    pub types: Vec<HiveType>,
    /// The declared buckets, unless files were put in as they came.
    pub buckets: Option<BucketLayout>,
}

/// What the files of one partition have in common.
#[derive(Debug)]
pub(super) struct Shared {
    pub keys: Vec<ScalarValue>,
    pub encoding: Arc<Encoding>,
    pub deletes: Option<DeletedRows>,
}

#[derive(Debug)]
pub(super) struct ScanFile {
    pub data: DataFile,
    pub shared: Arc<Shared>,
    /// For a file of a transactional table that holds plain rows and not events.
    pub first_row_id: Option<FirstRowId>,
    pub footer: FooterCache,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct FirstRowId {
    pub write: i64,
    pub bucket_property: i32,
    pub row: i64,
}

/// The files of a partition, or of a table that has none.
#[derive(Debug, Clone)]
pub(super) struct Directory {
    pub shared: Arc<Shared>,
    pub files: Vec<Arc<ScanFile>>,
    /// The rows in each byte, if the metastore has counted them.
    pub density: Option<f64>,
    pub column_statistics: ColumnStatisticsMap,
}

impl ScanFile {
    pub fn bucket(&self) -> Option<u32> {
        layout::bucket_of(self.data.location.name())
    }

    pub fn is_splittable(&self) -> bool {
        self.shared.encoding.format.is_splittable(self.data.location.as_str())
    }
}

pub(super) struct Lister<'a> {
    scan: &'a TableScan,
    wants_row_ids: bool,
    encodings: HashMap<Arc<StorageDescriptor>, Arc<Encoding>>,
}

impl<'a> Lister<'a> {
    pub fn new(scan: &'a TableScan, wants_row_ids: bool) -> Self {
        Self { scan, wants_row_ids, encodings: HashMap::new() }
    }

    pub fn list(mut self, parts: Vec<Part>) -> Result<Vec<Directory>> {
        let states = concurrently(&parts, |part| &part.location, |part| self.contents(part))?;
        parts.into_iter().zip(states).map(|(part, state)| self.directory(part, state)).collect()
    }

    fn directory(&mut self, part: Part, state: AcidState) -> Result<Directory> {
        let encoding = self.encoding(&part.storage)?;
        let is_full_acid = self.scan.table.acid() == Some(AcidKind::Full);
        let shows_write_ids = self.scan.table.acid() == Some(AcidKind::InsertOnly)
            && self.scan.table.properties.get(FETCH_WRITE_IDS).is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let delete_files: Vec<_> = state.delete_deltas.into_iter().flat_map(|delta| delta.files).collect();
        let loses_rows = is_full_acid && (!delete_files.is_empty() || state.valid_writes.is_some());
        let deletes = loses_rows.then(|| DeletedRows::new(delete_files, state.valid_writes));
        let shared = Arc::new(Shared { keys: part.keys, encoding, deletes });

        let written = state
            .base
            .into_iter()
            .chain(state.deltas)
            .map(|directory| (directory.name.max_write_id, directory.name.statement.unwrap_or(0), directory.files));
        let mut files = Vec::new();
        for (write, statement, listed) in std::iter::once((0, 0, state.originals)).chain(written) {
            let mut rows_before = HashMap::new();
            for data in listed.into_iter().filter(|data| data.size > 0) {
                let mut file =
                    ScanFile { data, shared: Arc::clone(&shared), first_row_id: None, footer: Arc::default() };
                if is_full_acid && (write == 0 || !file.data.location.name().starts_with("bucket_")) {
                    let bucket = file.bucket().unwrap_or(0);
                    let row = self.count_rows(&file, rows_before.entry(bucket).or_default())?;
                    file.first_row_id =
                        Some(FirstRowId { write, bucket_property: bucket_property(bucket, statement)?, row });
                }
                if shows_write_ids {
                    let bucket_property = file.bucket().unwrap_or(0) as i32;
                    file.first_row_id = Some(FirstRowId { write, bucket_property, row: 0 });
                }
                files.push(Arc::new(file));
            }
        }
        let counts = part.statistics.rows.zip(part.statistics.bytes).filter(|&(rows, bytes)| rows > 0 && bytes > 0);
        let density = counts.map(|(rows, bytes)| rows as f64 / bytes as f64);
        Ok(Directory { shared, files, density, column_statistics: part.column_statistics })
    }

    /// The files of a table that is not transactional are all "originals".
    fn contents(&self, part: &Part) -> Result<AcidState> {
        let TableScan { context, table, acid_state, .. } = self.scan;
        let transaction = context.transaction()?;
        let found = match (acid_state, table.acid()) {
            (Some(state), _) => Some(state.as_ref().clone()),
            (None, Some(_)) => transaction.acid_state(table, &part.location)?,
            (None, None) => {
                transaction.files(&part.location)?.map(|originals| AcidState { originals, ..AcidState::default() })
            }
        };
        Ok(found.unwrap_or_else(|| {
            let (name, location) = (table.name.clone(), part.location.clone());
            transaction.notices().tally(format!("missing directory of {name}"), 1, move |count| match count {
                1 => format!("the directory {location} of {name} does not exist, and was read as empty"),
                _ => format!("{count} directories of {name} do not exist, and were read as empty; one is {location}"),
            });
            AcidState::default()
        }))
    }

    /// Hive numbers the rows of plain files on through the files of one bucket. Returns the first number of `file`.
    fn count_rows(&self, file: &ScanFile, next: &mut i64) -> Result<i64> {
        let first = *next;
        if self.wants_row_ids || file.shared.deletes.is_some() {
            let summary = file.shared.encoding.format.summary(self.scan.context.open(&file.data)?)?;
            *next = first.wrapping_add(summary.map_or(0, |summary| summary.rows as i64));
        }
        Ok(first)
    }

    pub fn encoding(&mut self, storage: &Arc<StorageDescriptor>) -> Result<Arc<Encoding>> {
        if let Some(encoding) = self.encodings.get(storage) {
            return Ok(Arc::clone(encoding));
        }
        let TableScan { context, table, .. } = self.scan;
        let spec = context.spec(table, storage)?;
        let declared = storage.bucketing.as_ref().filter(|_| !storage.has_loaded_files);
        let encoding = Arc::new(Encoding {
            storage: Arc::clone(storage),
            container: storage.format.container(),
            types: spec.columns.iter().map(|column| column.ty.clone()).collect(),
            buckets: declared.and_then(|bucketing| BucketLayout::new(table, bucketing).ok()),
            format: context.format(table, spec)?,
        });
        self.encodings.insert(Arc::clone(storage), Arc::clone(&encoding));
        Ok(encoding)
    }
}
