//! All that one write is asked to do.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::compute::SortOptions;
use arrow::datatypes::{Schema, SchemaRef};
use hive_serde::Column;
use hive_serde::format::FileFormat;
use hive_serde::types::schema_of;
use itertools::Itertools;

use super::FileCount;
use super::content::Content;
use crate::row_id::bucket_property;
use crate::{BucketLayout, Error, Field, FileContext, Location, Result, StorageDescriptor, Table, layout};

pub(super) const MAX_PARTITIONS: &str = "hive.exec.max.dynamic.partitions";
pub(super) const MAX_FILES: &str = "hive.exec.max.created.files";

#[derive(Debug)]
pub(super) struct Job {
    pub context: FileContext,
    pub table: Table,
    /// What messages call the table or directory.
    pub target: String,
    pub staging: Location,
    pub content: Content,
    /// For each key that the input has: its static value, or `None` if the rows decide.
    pub partition: Vec<Option<String>>,
    /// Whether partitions that exist keep their files, and so their format.
    pub appends: bool,
    /// On an executor, the partitions that are stored otherwise than the table, by name.
    pub unlike_table: Option<HashMap<String, Arc<StorageDescriptor>>>,
    pub share: Share,
    pub files: FileCount,
    pub gathers_statistics: bool,
    pub buckets: Option<BucketLayout>,
    pub stored: Vec<Column>,
    pub file_schema: SchemaRef,
    pub limits: Limits,
    format: Arc<dyn FileFormat>,
}

/// This process's part in the write.
#[derive(Debug, Clone, Copy)]
pub(super) struct Share {
    pub task: u32,
    pub tasks: u32,
    pub shares_partitions: bool,
}

#[derive(Debug)]
pub(super) struct Limits {
    pub partitions: usize,
    pub files: usize,
    /// A file is closed when it reaches this size.
    pub file_bytes: u64,
    /// Another thread gets a file of its own only if the files would still have this size on average.
    pub average_bytes: u64,
}

impl Job {
    /// A job with no partition keys in its input.
    pub fn new(
        context: &FileContext,
        table: &Table,
        content: Content,
        staging: Location,
        files: FileCount,
    ) -> Result<Self> {
        let table = context.as_queried(table)?;
        let stored: Vec<Column> = table.storage.columns.iter().map(Field::column).collect();
        let bucketing = table.storage.bucketing.as_ref().filter(|_| !content.has_row_ids());
        let average_bytes = context.number("hive.merge.smallfiles.avgsize", 16_000_000)?;
        Ok(Self {
            context: context.clone(),
            target: table.name.to_string(),
            staging,
            content,
            partition: Vec::new(),
            appends: false,
            unlike_table: None,
            share: Share { task: 0, tasks: 1, shares_partitions: false },
            gathers_statistics: false,
            files,
            buckets: bucketing.map(|bucketing| BucketLayout::new(&table, bucketing)).transpose()?,
            file_schema: schema_of(&content.file_columns(&stored)),
            stored,
            limits: Limits {
                partitions: context.number(MAX_PARTITIONS, 1000)?,
                files: context.number(MAX_FILES, 100_000)?,
                file_bytes: context.number("hive.merge.size.per.task", 256_000_000u64)?.max(average_bytes),
                average_bytes,
            },
            format: bind(context, &table, &table.storage)?,
            table,
        })
    }

    pub fn check_input(&self, input: &Schema) -> Result<()> {
        let keys = self.table.partition_keys.iter().take(self.partition.len()).map(Field::column);
        let expected: Vec<Column> = self.content.input_columns(&self.stored).into_iter().chain(keys).collect();
        if input
            .fields()
            .iter()
            .map(|field| field.data_type().clone())
            .eq(expected.iter().map(|column| column.ty.arrow()))
        {
            return Ok(());
        }
        let types = expected.iter().map(|column| &column.ty).join(", ");
        Err(Error::invalid(format!("the rows for {} must have the types {types}", self.target)))
    }

    /// The payload's columns by which a file is sorted.
    pub fn sorted_by(&self) -> Vec<(usize, SortOptions)> {
        match &self.buckets {
            Some(layout) => layout.sorted_by.clone(),
            None if self.content.has_row_ids() => (0..3).map(|part| (part, SortOptions::default())).collect(),
            None => Vec::new(),
        }
    }

    pub fn makes_partitions(&self) -> bool {
        self.partition.contains(&None) && !self.content.has_row_ids()
    }

    /// The columns whose values decide the partition, in an input of this width.
    pub fn dynamic_keys(&self, width: usize) -> Vec<usize> {
        self.partition.iter().positions(Option::is_none).map(|key| width - self.partition.len() + key).collect()
    }

    /// The number of a partition's file, after so many earlier ones. Tasks take the numbers that go into ids in turn.
    pub fn file_number(&self, earlier: u32) -> u32 {
        match (self.content, self.share) {
            (Content::Insertions(_), Share { task, tasks, shares_partitions: true }) => earlier * tasks + task,
            _ => earlier,
        }
    }

    pub fn has_number_for(&self, earlier: u32) -> bool {
        !matches!(self.content, Content::Insertions(_)) || bucket_property(self.file_number(earlier), 0).is_ok()
    }

    pub fn too_many(&self, limit: usize, what: &str, setting: &str) -> Error {
        let target = &self.target;
        Error::invalid(format!(
            "the write to {target} would make more than {limit} {what}; raise {setting} if that is meant"
        ))
    }

    /// Whether a file that joins a partition with this storage must be written otherwise than one of the table.
    pub fn is_unlike_table(&self, storage: &StorageDescriptor) -> bool {
        let own = &self.table.storage;
        storage.format != own.format || storage.serde_properties != own.serde_properties || self.cannot_join(storage)
    }

    fn cannot_join(&self, storage: &StorageDescriptor) -> bool {
        let is_retyped = storage.columns.iter().zip(&self.stored).any(|(old, new)| old.ty != new.ty);
        is_retyped && storage.format.serde.contains("LazyBinary")
    }

    /// The format for a partition. A file that joins older ones must be like them, or they could not all be read.
    pub fn format_for(&self, partition: &[Option<String>]) -> Result<Arc<dyn FileFormat>> {
        if !self.appends || !self.table.is_partitioned() {
            return Ok(Arc::clone(&self.format));
        }
        let spelt =
            |value: &Option<String>| value.as_deref().unwrap_or(self.context.default_partition_name()).to_owned();
        let values: Vec<String> = partition.iter().map(spelt).collect();
        let name = layout::partition_name(&self.table.partition_keys, &values);
        let existing = match &self.unlike_table {
            Some(unlike_table) => unlike_table.get(&name).cloned(),
            None => self.context.transaction()?.find_partition(&self.table, &values)?.map(|found| found.storage),
        };
        match existing.filter(|storage| self.is_unlike_table(storage)) {
            None => Ok(Arc::clone(&self.format)),
            Some(storage) if self.cannot_join(&storage) => Err(Error::invalid(format!(
                "partition {name} of {} stores other column types than the table; overwrite it first",
                self.target
            ))),
            Some(storage) => {
                let columns = self.table.storage.columns.clone();
                bind(&self.context, &self.table, &StorageDescriptor { columns, ..storage.as_ref().clone() })
            }
        }
    }
}

fn bind(context: &FileContext, table: &Table, storage: &StorageDescriptor) -> Result<Arc<dyn FileFormat>> {
    context.format(table, context.spec(table, storage)?)
}
