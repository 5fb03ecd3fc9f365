//! Binds the storage descriptor of a table or partition to the code that reads and writes its files.

use std::str::FromStr;
use std::sync::Arc;

use hive_serde::avro::{SCHEMA_LITERAL, SCHEMA_URL};
use hive_serde::format::{FileBytes, FileFormat, FileSpec, Formats};
use hive_serde::orc::OrcFormat;
use hive_serde::time::Zone;
use hive_serde::{Column, Notices, Properties};

use crate::options::default_partition_name;
use crate::{
    AcidKind, DataFile, Error, ExecutorFiles, Field, Location, NewFile, Result, StorageDescriptor, Table, Transaction,
};

/// What the scans and writes of one statement share.
#[derive(Debug, Clone)]
pub struct FileContext {
    site: Site,
    pub formats: Formats,
    pub time_zone: Zone,
}

#[derive(Debug, Clone)]
enum Site {
    Coordinator(Transaction),
    Executor(Arc<ExecutorFiles>),
}

impl FileContext {
    pub fn new(transaction: Transaction, formats: Formats, time_zone: Zone) -> Self {
        Self { site: Site::Coordinator(transaction), formats, time_zone }
    }

    pub fn on_executor(files: Arc<ExecutorFiles>, formats: Formats, time_zone: Zone) -> Self {
        Self { site: Site::Executor(files), formats, time_zone }
    }

    pub fn settings(&self) -> &Arc<Properties> {
        match &self.site {
            Site::Coordinator(transaction) => transaction.settings(),
            Site::Executor(files) => &files.settings,
        }
    }

    pub fn notices(&self) -> &Notices {
        match &self.site {
            Site::Coordinator(transaction) => transaction.notices(),
            Site::Executor(files) => &files.notices,
        }
    }

    pub(crate) fn transaction(&self) -> Result<&Transaction> {
        match &self.site {
            Site::Coordinator(transaction) => Ok(transaction),
            Site::Executor(_) => Err(Error::Metastore("an executor cannot reach it".to_owned())),
        }
    }

    pub(crate) fn default_partition_name(&self) -> &str {
        default_partition_name(self.settings())
    }

    /// Announces files that will be opened. A transaction knows them from having listed them.
    pub(crate) fn expect<'a>(&'a self, listed: impl Iterator<Item = &'a DataFile>) {
        if let Site::Executor(files) = &self.site {
            files.expect(listed);
        }
    }

    pub(crate) fn open(&self, listed: &DataFile) -> Result<Arc<dyn FileBytes>> {
        match &self.site {
            Site::Coordinator(transaction) => transaction.open(listed),
            Site::Executor(files) => files.open(listed),
        }
    }

    pub(crate) fn create(&self, staged: &Location) -> Result<NewFile> {
        match &self.site {
            Site::Coordinator(transaction) => transaction.create(staged),
            Site::Executor(files) => files.storage.create(staged),
        }
    }

    /// For a finished file. The commit syncs it, which does not reach the cache of another machine.
    pub(crate) fn hand_over(&self, staged: &Location) -> Result<()> {
        match &self.site {
            Site::Coordinator(_) => Ok(()),
            Site::Executor(files) => files.storage.sync(staged),
        }
    }

    /// The table with all that an executor needs to bind these storages and its own, and without its statistics.
    pub(crate) fn for_executors<'a>(
        &self,
        table: &'a Table,
        storages: impl Iterator<Item = &'a StorageDescriptor>,
    ) -> Result<Table> {
        let mut sent = Table { column_statistics: Default::default(), ..table.clone() };
        if let Some(avro) = storages.chain([&table.storage]).find(|storage| storage.format.is_avro()) {
            sent.properties.extend(self.spec(table, avro)?.properties.remove_entry(SCHEMA_LITERAL));
        }
        Ok(sent)
    }

    /// How the files of `table` are encoded where they are stored as `storage`, its own or a partition's.
    pub fn spec(&self, table: &Table, storage: &StorageDescriptor) -> Result<FileSpec> {
        let format = &storage.format;
        // A partition that kept older SerDe properties is still read by them, but an Avro schema is the table's.
        let own = if format.is_avro() { &table.storage.serde_properties } else { &storage.serde_properties };
        let layers =
            if *own == table.storage.serde_properties { [own, &table.properties] } else { [&table.properties, own] };
        let describes_itself = format.is_orc() || format.is_parquet() || format.is_avro();
        let columns = if describes_itself { &table.storage.columns } else { &storage.columns };
        let mut spec = FileSpec {
            storage: format.clone(),
            columns: columns.iter().map(Field::column).collect(),
            properties: layers.into_iter().flat_map(Properties::clone).collect(),
            settings: Arc::clone(self.settings()),
            time_zone: self.time_zone,
        };
        self.load_avro_schema(&mut spec)?;
        if let Some(dictated) = self.formats.columns(&spec)? {
            spec.columns = dictated;
        }
        Ok(spec)
    }

    /// The table with the columns that queries see. A SerDe may overrule the declared ones: CSV has only strings.
    pub fn as_queried(&self, table: &Table) -> Result<Table> {
        table.check_readable()?;
        let comment = |name: &str| table.storage.columns.iter().find(|field| field.name == name)?.comment.clone();
        let field = |column: Column| Field { comment: comment(&column.name), name: column.name, ty: column.ty };
        let mut queried = table.clone();
        queried.storage.columns = self.spec(table, &table.storage)?.columns.into_iter().map(field).collect();
        Ok(queried)
    }

    fn load_avro_schema(&self, spec: &mut FileSpec) -> Result<()> {
        let given = |key| spec.property(key).filter(|value| *value != "none");
        let (true, None, Some(url)) = (spec.storage.is_avro(), given(SCHEMA_LITERAL), given(SCHEMA_URL)) else {
            return Ok(());
        };
        let transaction = self.transaction()?;
        let file = transaction.warehouse().dfs().open(&transaction.qualified(url)?)?;
        let schema = String::from_utf8_lossy(&file.read(0..file.size())?).into_owned();
        spec.properties.insert(SCHEMA_LITERAL.to_owned(), schema);
        Ok(())
    }

    /// The format of `spec`. That of a full ACID table has the five event columns after the stored ones.
    pub(crate) fn format(&self, table: &Table, spec: FileSpec) -> Result<Arc<dyn FileFormat>> {
        Ok(match table.acid() {
            Some(AcidKind::Full) => Arc::new(OrcFormat::for_acid(spec)?),
            _ => self.formats.bind(spec)?,
        })
    }

    /// For a setting that is on unless it says otherwise.
    pub(crate) fn is_on(&self, setting: &str) -> bool {
        self.settings().get(setting).is_none_or(|value| !value.trim().eq_ignore_ascii_case("false"))
    }

    pub(crate) fn number<T: FromStr>(&self, setting: &str, default: T) -> Result<T> {
        self.settings().get(setting).map_or(Ok(default), |text| {
            text.trim().parse().map_err(|_| Error::invalid(format!("{setting} must be a whole number, not '{text}'")))
        })
    }
}
