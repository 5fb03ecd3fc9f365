//! A scratch warehouse, a file system that can be made to fail, and statements in a few words.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use hive_serde::HiveType;
use hive_serde::format::StorageFormat;
use itertools::Itertools;
use parking_lot::RwLock;
use tempfile::TempDir;

use super::bucket::Cloud;
use crate::acid::{CompactedFile, CompactionKind};
use crate::metastore::{Change, Durability};
use crate::storage::{FileSystem, LocalFileSystem, OpenFile};
use crate::*;

/// Is asked before each file operation whether it may happen.
pub type Hook = Box<dyn Fn() -> bool + Send + Sync>;

/// Local files without the cost of syncing. Whatever is in `abroad` acts as if it were on another mount.
#[derive(Default)]
pub struct TestFiles {
    pub hook: RwLock<Option<Hook>>,
    pub abroad: Option<Location>,
}

impl std::fmt::Debug for TestFiles {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("TestFiles")
    }
}

impl TestFiles {
    pub fn local(&self) -> Result<LocalFileSystem> {
        let may = self.hook.read().as_ref().is_none_or(|hook| hook());
        may.then_some(LocalFileSystem).ok_or(Error::io("use", &"the disk")(io::ErrorKind::StorageFull.into()))
    }
}

macro_rules! fallible {
    ($($name:ident($($argument:ident),*) -> $output:ty;)*) => {
        $(fn $name(&self, $($argument: &Location),*) -> Result<$output> { self.local()?.$name($($argument),*) })*
    };
}

impl FileSystem for TestFiles {
    fallible! {
        status(at) -> Option<FileStatus>;
        list(at) -> Option<Vec<FileStatus>>;
        open(at) -> Option<OpenFile>;
        create(at) -> NewFile;
        make_directory(at) -> ();
        copy(from, to) -> ();
        link(from, to) -> ();
        remove(at) -> ();
        remove_if_empty(at) -> ();
    }

    fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        assert!(self.can_rename(from, to), "{from} and {to} are on different mounts");
        self.local()?.rename(from, to)
    }

    fn can_rename(&self, from: &Location, to: &Location) -> bool {
        self.abroad.as_ref().is_none_or(|abroad| abroad.contains(from) == abroad.contains(to))
    }

    fn sync(&self, _: &Location) -> Result<()> {
        self.local().map(drop)
    }

    fn resolve(&self, at: &Location) -> Result<Location> {
        LocalFileSystem.resolve(at)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Storage {
    Local,
    S3,
    Azure,
}

pub struct Lab {
    pub top: Location,
    /// On another mount, or in another bucket.
    pub abroad: Location,
    pub cloud: Cloud,
    pub files: Arc<TestFiles>,
    pub warehouse: Warehouse,
    pub session: WarehouseSession,
    scratch: TempDir,
}

/// The sorted rows of each table, as `t`, or of each partition, as `t/p=a`.
pub type Contents = BTreeMap<String, Vec<String>>;

impl Lab {
    pub fn new() -> Self {
        Self::on(Storage::Local)
    }

    pub fn on(storage: Storage) -> Self {
        let (scratch, cloud) = (tempfile::tempdir().unwrap(), Cloud::default());
        let local = scratch.path().canonicalize().unwrap().display().to_string();
        let places = match storage {
            Storage::Local => [local.clone(), format!("{local}/abroad")],
            Storage::S3 => ["s3a://near/top", "s3a://far/abroad"].map(str::to_owned),
            Storage::Azure => ["abfs://near@a.test/top", "abfs://far@a.test/abroad"].map(str::to_owned),
        };
        let [top, abroad] = places.map(|place| Location::parse(&place).unwrap());
        let (files, warehouse) = Self::connect(&top, &scratch, &cloud);
        warehouse.files.make_directory(&abroad).unwrap();
        if storage != Storage::Local {
            let location = Some(warehouse.root().clone());
            let default = Database { name: DEFAULT_DATABASE.to_owned(), location, ..Database::default() };
            warehouse.metastore.apply(&[Change::PutDatabase(default)]).unwrap();
        }
        Self { top, abroad, cloud, files, session: warehouse.session(), warehouse, scratch }
    }

    fn connect(top: &Location, scratch: &TempDir, cloud: &Cloud) -> (Arc<TestFiles>, Warehouse) {
        let files = Arc::new(TestFiles { abroad: Some(top.join("abroad")), ..TestFiles::default() });
        let local = Location::from_path(&scratch.path().canonicalize().unwrap()).unwrap().join("warehouse");
        let backend = crate::backend::Backend::embedded(&local, files.as_ref(), Durability::Volatile).unwrap();
        let storage = if top.is_local() { files.clone() } else { cloud.mounts(files.clone()) };
        (files, Warehouse::open_with(&top.join("warehouse"), storage, backend))
    }

    /// The warehouse as another process would open it.
    pub fn reopen(&self) -> WarehouseSession {
        Self::connect(&self.top, &self.scratch, &self.cloud).1.session()
    }

    pub fn begin(&self) -> Transaction {
        self.begin_with(&[])
    }

    pub fn begin_with(&self, settings: &[(&str, &str)]) -> Transaction {
        let settings = Arc::new(settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect());
        self.session.begin(TransactionOptions { settings, ..TransactionOptions::default() }).unwrap()
    }

    pub fn create(&self, table: Table) {
        self.begin().create_table(table).unwrap();
    }

    pub fn put(&self, path: &str, text: &str) -> Location {
        let location = self.top.join(path);
        self.warehouse.dfs().create(&location).unwrap().finish_with(text.as_bytes()).unwrap();
        location
    }

    /// Every path below `path`, with the text of the files, except the warehouse's own records and any trash.
    pub fn tree(&self, path: &str) -> BTreeMap<String, Option<String>> {
        self.tree_at(self.top.join(path))
    }

    pub fn tree_at(&self, top: Location) -> BTreeMap<String, Option<String>> {
        let files = self.cloud.mounts(Arc::default());
        let is_data = |at: &FileStatus| {
            !matches!(at.location.name(), ".hive" | ".trash") && !at.location.name().starts_with(".hive-trash")
        };
        let found = files.status(&top).unwrap().map(|top| files.walk(top, &is_data, &|at| !at.is_link).unwrap());
        let describe = |at: FileStatus| {
            let file = files.open(&at.location).unwrap().filter(|_| !at.is_directory);
            let text = file.and_then(|(file, _)| String::from_utf8(file.read(0..file.size()).ok()?.into()).ok());
            (at.location.relative_to(&top).unwrap().to_owned(), text)
        };
        found.into_iter().flatten().skip(1).map(describe).collect()
    }

    pub fn paths(&self, path: &str) -> Vec<String> {
        self.tree(path).into_keys().collect()
    }

    pub fn rows(&self, name: &str) -> Vec<String> {
        self.begin().rows(name).unwrap()
    }
}

pub fn plain(name: &str) -> Table {
    let mut table = Table { name: TableName::new("default", name), ..Table::default() };
    table.storage.format = StorageFormat::named("orc").unwrap();
    table
}

/// With the one key `p`.
pub fn partitioned(name: &str) -> Table {
    Table { partition_keys: vec![Field::new("p", HiveType::String)], ..plain(name) }
}

pub fn transactional(mut table: Table) -> Table {
    table.properties.insert("transactional".into(), "true".into());
    table
}

/// Runs `statement` as a session does.
pub fn retrying(mut transaction: Transaction, statement: impl Fn(&Transaction) -> Result<()>) -> Result<()> {
    loop {
        match statement(&transaction) {
            Err(Error::Conflict(_)) => transaction = transaction.restart()?,
            outcome => return outcome,
        }
    }
}

/// A row is a word. In a partitioned table its first letter is its partition.
impl Transaction {
    pub fn named(&self, name: &str) -> Result<Table> {
        self.table(&TableName::new("default", name))
    }

    /// `t` is a table with dynamic partitions, and `t/a` a static partition.
    pub fn target(&self, name: &str, mode: WriteMode) -> Result<WriteTarget> {
        let (name, value) = name.split_once('/').map_or((name, None), |(name, value)| (name, Some(value.to_owned())));
        Ok(WriteTarget {
            destination: Destination::Table { table: self.named(name)?.into(), partition: vec![value] },
            mode,
        })
    }

    pub fn stage(&self, write: StagedWrite, rows: &[impl AsRef<str>]) -> Result<Manifest> {
        let is_partitioned = write.target.destination.table().is_some_and(Table::is_partitioned);
        let groups =
            rows.iter().map(AsRef::as_ref).into_group_map_by(|row| is_partitioned.then(|| row[..1].to_owned()));
        let mut files = Vec::new();
        for (value, rows) in groups.into_iter().sorted() {
            let location = write.staging.join(&format!("part{}", files.len()));
            self.warehouse().files.write(&location, rows.join("\n").as_bytes())?;
            let (partition, name) =
                (value.map(Some).into_iter().collect(), FileName::Numbered { number: 0, extension: String::new() });
            files.push(StagedFile {
                location,
                partition,
                name,
                rows: Some(rows.len() as u64),
                raw_bytes: Some(0),
                column_statistics: Default::default(),
            });
        }
        Ok(Manifest { write, files })
    }

    pub fn prepare(&self, name: &str, mode: WriteMode) -> Result<StagedWrite> {
        Ok(self.prepare_writes(vec![self.target(name, mode)?])?.remove(0))
    }

    pub fn write(&self, target: WriteTarget, rows: &[impl AsRef<str>]) -> Result<()> {
        self.commit(vec![self.stage(self.prepare_writes(vec![target])?.remove(0), rows)?])
    }

    pub fn insert(&self, name: &str, rows: &[impl AsRef<str>]) -> Result<()> {
        self.write(self.target(name, WriteMode::Append)?, rows)
    }

    pub fn overwrite(&self, name: &str, rows: &[impl AsRef<str>]) -> Result<()> {
        self.write(self.target(name, WriteMode::Overwrite)?, rows)
    }

    pub fn lines<'a>(&self, files: impl IntoIterator<Item = &'a DataFile>) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for file in files {
            lines.extend(String::from_utf8_lossy(&self.open(file)?.read(0..file.size)?).lines().map(str::to_owned));
        }
        Ok(lines.into_iter().sorted().collect())
    }

    fn rows_in(&self, table: &Table, directory: &Location) -> Result<Vec<String>> {
        if table.acid().is_none() {
            return self.lines(&self.files(directory)?.unwrap_or_default());
        }
        self.live_rows(self.acid_state(table, directory)?.unwrap_or_default())
    }

    fn live_rows(&self, mut state: acid::AcidState) -> Result<Vec<String>> {
        let deleted = self.lines(std::mem::take(&mut state.delete_deltas).iter().flat_map(|delta| &delta.files))?;
        Ok(self.lines(state.files())?.into_iter().filter(|row| !deleted.contains(row)).collect())
    }

    /// The rows of `t`, or of the partition `t/a`.
    pub fn rows(&self, name: &str) -> Result<Vec<String>> {
        let Destination::Table { table, partition } = self.target(name, WriteMode::Append)?.destination else {
            unreachable!()
        };
        Ok(self.contents_of(&table, &PartitionFilter::matching(&partition))?.into_values().flatten().sorted().collect())
    }

    fn contents_of(&self, table: &Table, filter: &PartitionFilter) -> Result<Contents> {
        let name = &table.name.name;
        let own = if table.is_partitioned() { Vec::new() } else { self.rows_in(table, table.directory()?)? };
        let mut contents = Contents::from([(name.clone(), own)]);
        for partition in if table.is_partitioned() { self.partitions(table, filter)? } else { Vec::new() } {
            let rows = self.rows_in(table, partition.location.as_ref().unwrap())?;
            contents.insert(format!("{name}/{}", partition.name(table)), rows);
        }
        Ok(contents)
    }

    pub fn contents(&self) -> Contents {
        let tables = self.database_names().unwrap().into_iter().flat_map(|database| self.tables(&database).unwrap());
        tables.flat_map(|table| self.contents_of(&table, &PartitionFilter::default()).unwrap()).collect()
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let old = self.named(from)?;
        self.alter_table(&old, Table { name: TableName::new("default", to), ..old.clone() }, Vec::new())
    }

    pub fn compact(&self, name: &str, partition: &[String], kind: CompactionKind) -> Result<()> {
        let Some(compaction) = self.prepare_compaction(&self.named(name)?, partition, kind)? else { return Ok(()) };
        let of = |deltas: &[acid::AcidDirectory]| self.lines(deltas.iter().flat_map(|delta| &delta.files));
        let outputs = match kind {
            CompactionKind::Major => vec![(false, self.live_rows(compaction.input.clone())?)],
            CompactionKind::Minor => {
                vec![(false, of(&compaction.input.deltas)?), (true, of(&compaction.input.delete_deltas)?)]
            }
        };
        let mut files = Vec::new();
        for (deletes, rows) in outputs.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let location = compaction.staging.join(&deletes.to_string());
            self.warehouse().files.write(&location, rows.join("\n").as_bytes())?;
            files.push(CompactedFile { location, number: 0, extension: String::new(), deletes });
        }
        self.commit_compaction(compaction, files)
    }
}
