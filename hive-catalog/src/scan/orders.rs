//! A scan as plain data, for a cluster's executors. The coordinator has listed the files, and each task gets its splits.

use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::{Result, ScalarValue};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::projection::{ProjectionExpr, ProjectionExprs};
use datafusion::physical_plan::ExecutionPlan;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::deletes::DeletedRows;
use super::listing::{Directory, FirstRowId, Lister, ScanFile, Shared};
use super::source::HiveSource;
use super::splits::{Split, group};
use super::{ScanNode, TableScan};
use crate::acid::ValidWrites;
use crate::{DataFile, FileContext, StorageDescriptor, Table, concurrently};

/// What all the tasks of a scan share, but for its filters.
#[derive(Debug, Serialize, Deserialize)]
pub struct ScanOrder {
    table: Arc<Table>,
    has_virtual_columns: bool,
    /// The table's column for each field of the output, and the field's name.
    output: Vec<(usize, String)>,
    limit: Option<usize>,
}

/// What one task reads. `C` is the value of a partition key.
#[derive(Debug, Serialize, Deserialize)]
pub struct Splits<C> {
    storages: Vec<Arc<StorageDescriptor>>,
    directories: Vec<DirectoryOrder<C>>,
    files: Vec<FileOrder>,
}

#[derive(Debug, Serialize, Deserialize)]
struct DirectoryOrder<C> {
    keys: Vec<C>,
    storage: usize,
    deletes: Option<(Vec<DataFile>, Option<ValidWrites>)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct FileOrder {
    directory: usize,
    data: DataFile,
    first_row_id: Option<FirstRowId>,
    ranges: Vec<Range<u64>>,
}

impl<'a> ScanNode<'a> {
    pub fn order(&self) -> Result<ScanOrder> {
        let TableScan { context, table, columns, .. } = self.table_scan();
        let storages = self.source.directories.iter().map(|directory| directory.shared.encoding.storage.as_ref());
        let names = self.source.output_schema()?;
        Ok(ScanOrder {
            table: Arc::new(context.for_executors(table, storages)?),
            has_virtual_columns: columns.len() > table.fields().count(),
            output: self.columns().into_iter().zip(names.fields().iter().map(|field| field.name().clone())).collect(),
            limit: self.config.limit,
        })
    }

    /// The filters, and the hints. Both are over all the table's columns.
    pub fn predicates(&self) -> [&'a [PhysicalExprRef]; 2] {
        [self.source.filters(), &self.source.hints]
    }

    /// The splits of one partition of the plan.
    pub fn splits<C>(&self, partition: usize, key: impl Fn(&ScalarValue) -> Result<C>) -> Result<Splits<C>> {
        let files = self.config.file_groups.get(partition).into_iter().flat_map(|group| group.iter());
        Splits::of(files.filter_map(|file| file.extension::<Split>()), key)
    }

    /// The splits of the buckets that are wanted.
    pub fn splits_of_buckets<C>(
        &self,
        is_wanted: impl Fn(u32) -> bool,
        key: impl Fn(&ScalarValue) -> Result<C>,
    ) -> Result<Splits<C>> {
        Splits::of(self.all_splits().filter(|split| split.file.bucket().is_some_and(&is_wanted)), key)
    }

    /// The files that commits have moved since they were listed, each with what it is now.
    pub fn moved_files(&self) -> Result<Vec<(DataFile, DataFile)>> {
        let transaction = self.table_scan().context.transaction()?;
        let directories = self.source.directories.iter();
        let deletes = directories.clone().flat_map(|directory| &directory.shared.deletes).flat_map(|rows| &rows.files);
        let listed = directories.flat_map(|directory| &directory.files).map(|file| &file.data).chain(deletes);
        let listed = listed.filter(|file| file.size > 0).collect_vec();
        let found = concurrently(&listed, |file| &file.location, |file| transaction.locate(file))?;
        Ok(listed.into_iter().cloned().zip(found).filter(|(listed, found)| listed != found).collect())
    }
}

impl<C> Splits<C> {
    fn of<'a>(splits: impl Iterator<Item = &'a Split>, key: impl Fn(&ScalarValue) -> Result<C>) -> Result<Self> {
        let (mut storages, mut shared, mut files) = (IndexMap::new(), IndexMap::new(), Vec::new());
        for (_, of_file) in &splits.chunk_by(|split| Arc::as_ptr(&split.file)) {
            let of_file = of_file.collect_vec();
            let file = &of_file[0].file;
            files.push(FileOrder {
                directory: shared.insert_full(Arc::as_ptr(&file.shared), &file.shared).0,
                data: file.data.clone(),
                first_row_id: file.first_row_id,
                ranges: of_file.iter().map(|split| split.range.clone()).collect(),
            });
        }
        let directory = |shared: &Arc<Shared>| {
            let storage = &shared.encoding.storage;
            Ok(DirectoryOrder {
                keys: shared.keys.iter().map(&key).collect::<Result<_>>()?,
                storage: storages.insert_full(Arc::as_ptr(storage), Arc::clone(storage)).0,
                deletes: shared.deletes.as_ref().map(|rows| (rows.files.clone(), rows.valid_writes.clone())),
            })
        };
        let directories = shared.into_values().map(directory).collect::<Result<_>>()?;
        Ok(Self { storages: storages.into_values().collect(), directories, files })
    }
}

impl ScanOrder {
    /// The scan of `splits`, on one thread. `predicates` gives the filters and hints over a schema.
    pub fn plan<C>(
        &self,
        context: FileContext,
        splits: &Splits<C>,
        key: impl Fn(&C) -> Result<ScalarValue>,
        predicates: impl FnOnce(&SchemaRef) -> Result<[Vec<PhysicalExprRef>; 2]>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        context.expect(splits.files.iter().map(|file| &file.data));
        let scan = TableScan::new(context, Arc::clone(&self.table));
        let scan = if self.has_virtual_columns { scan.with_virtual_columns() } else { scan };
        let mut lister = Lister::new(&scan, false);
        let encodings: Vec<_> = splits.storages.iter().map(|storage| lister.encoding(storage)).try_collect()?;
        let mut directories = Vec::new();
        for DirectoryOrder { keys, storage, deletes } in &splits.directories {
            let shared = Arc::new(Shared {
                keys: keys.iter().map(&key).try_collect()?,
                encoding: Arc::clone(&encodings[*storage]),
                deletes: deletes.clone().map(|(files, valid_writes)| DeletedRows::new(files, valid_writes)),
            });
            directories.push(Directory {
                shared,
                files: Vec::new(),
                density: None,
                column_statistics: Default::default(),
            });
        }
        let mut own = Vec::new();
        for FileOrder { directory, data, first_row_id, ranges } in &splits.files {
            let Directory { shared, files, .. } = &mut directories[*directory];
            let (data, shared) = (data.clone(), Arc::clone(shared));
            let file = Arc::new(ScanFile { data, shared, first_row_id: *first_row_id, footer: Arc::default() });
            own.extend(ranges.iter().map(|range| Split { file: Arc::clone(&file), range: range.clone() }));
            files.push(file);
        }
        let [filters, hints] = predicates(&scan.schema)?;
        let field = |(column, name): &(usize, String)| {
            ProjectionExpr::new(Arc::new(Column::new(scan.schema.field(*column).name(), *column)), name)
        };
        let projection = ProjectionExprs::new(self.output.iter().map(field));
        let mut source = HiveSource::new(scan, &[], filters);
        (source.projection, source.hints) = (projection, hints);
        Ok(source.into_plan(directories, vec![group(own)], self.limit))
    }
}
