//! The embedded metastore: one SQLite file in write-ahead mode, shared by many processes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{OpenFlags, ToSql, params_from_iter};

use super::SqlMetastore;
use super::connection::{Connection, Connector, Durability, Row, Value};
use super::db::{Db, Place};
use super::pool::Pool;
use super::schema::{FORMAT_VERSION, TABLES, Types, check_format};
use crate::metastore::Change;
use crate::{Error, Location, Result};

/// "Hive" in ASCII.
const APPLICATION_ID: i64 = 0x4869_7665;
/// Writers hold the database only while they write rows, never while a query runs.
const BUSY_TIMEOUT: Duration = Duration::from_secs(300);
const CONNECTIONS: usize = 32;
const IN_MEMORY: &str = ":memory:";
const TYPES: Types = Types {
    serial: "INTEGER PRIMARY KEY AUTOINCREMENT",
    integer: "INTEGER",
    name: "TEXT",
    path: "TEXT",
    value: "TEXT",
    json: "TEXT",
    clustered: "WITHOUT ROWID",
    by_body: "(body)",
};

#[derive(Debug)]
struct SqliteFile {
    path: PathBuf,
    durability: Durability,
}

struct Sqlite {
    connection: rusqlite::Connection,
    durability: Durability,
}

impl SqlMetastore {
    /// Opens the metastore of the warehouse at `root`. A new one starts with `contents`.
    pub fn open_file(path: PathBuf, root: &Location, durability: Durability, contents: &[Change]) -> Result<Self> {
        let place = Place::Warehouse(root.clone());
        if !path.exists() {
            create(&path, &place, contents)?;
        }
        let first = Sqlite::open(&path, durability)?;
        let read = |name| {
            let value = first.connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
            value.map_err(|error| Error::Metastore(format!("{}: {error}", path.display())))
        };
        let is_ours = read("application_id")? == APPLICATION_ID;
        check_format(if is_ours { read("user_version")? } else { 0 }, &path.display())?;
        Ok(Self { pool: Pool::new(SqliteFile { path, durability }, CONNECTIONS, Box::new(first)), place })
    }

    /// An empty metastore that ends with this value.
    pub fn in_memory(root: &Location) -> Result<Self> {
        let memory = SqliteFile { path: IN_MEMORY.into(), durability: Durability::Volatile };
        let mut only = Sqlite::open(&memory.path, memory.durability)?;
        only.create_tables()?;
        Ok(Self { pool: Pool::new(memory, 1, Box::new(only)), place: Place::Warehouse(root.clone()) })
    }
}

/// Builds the database under another name and then renames it, so that nobody ever opens half of one.
fn create(path: &Path, place: &Place, contents: &[Change]) -> Result<()> {
    let name = path.display();
    let folder = File::open(path.parent().unwrap_or(path)).map_err(Error::io("create", &name))?;
    folder.lock().map_err(Error::io("create", &name))?;
    if path.exists() {
        return Ok(());
    }
    let draft = path.with_extension("new");
    let file = File::create(&draft).map_err(Error::io("create", &name))?;
    let mut sqlite = Sqlite::open(&draft, Durability::Volatile)?;
    sqlite.run(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;
         PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
    ))?;
    sqlite.create_tables()?;
    Db::new(&mut sqlite, place).apply(contents)?;
    sqlite.run("COMMIT; PRAGMA journal_mode = WAL;")?;
    drop(sqlite);
    let synced = file.sync_all();
    // Closing any handle of a file drops the process's SQLite locks on it, so this must precede the first use.
    drop(file);
    synced.and_then(|()| fs::rename(&draft, path)).map_err(Error::io("create", &name))?;
    folder.sync_all().map_err(Error::io("create", &name))
}

impl Sqlite {
    fn open(path: &Path, durability: Durability) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = rusqlite::Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(128);
        Ok(Self { connection, durability })
    }

    fn create_tables(&mut self) -> Result<()> {
        TYPES.statements(TABLES).iter().try_for_each(|statement| self.run(statement))?;
        self.run("INSERT INTO #version VALUES (0)")
    }
}

impl Connector for SqliteFile {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(Sqlite::open(&self.path, self.durability)?))
    }
}

impl Connection for Sqlite {
    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>> {
        let mut statement = self.connection.prepare_cached(&sql.replace('#', ""))?;
        let width = statement.column_count();
        let cell = |row: &rusqlite::Row, column| match row.get_ref(column)? {
            ValueRef::Null => Ok(Value::Null),
            ValueRef::Integer(number) => Ok(Value::Integer(number)),
            _ => row.get(column).map(Value::Text),
        };
        let read = |row: &rusqlite::Row| (0..width).map(|column| cell(row, column)).collect::<Result<_, _>>().map(Row);
        Ok(statement.query_map(params_from_iter(params), read)?.collect::<Result<_, _>>()?)
    }

    fn insert(&mut self, sql: &str, params: &[Value]) -> Result<i64> {
        self.query(sql, params).map(|_| self.connection.last_insert_rowid())
    }

    fn run(&mut self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(&sql.replace('#', ""))?)
    }

    fn begin_write(&mut self, durability: Durability) -> Result<()> {
        self.run(match (self.durability, durability) {
            (Durability::Volatile, _) => "PRAGMA synchronous = OFF; BEGIN IMMEDIATE",
            (Durability::Synced, Durability::Synced) => "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
            _ => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
        })
    }
}

impl ToSql for Value {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
        }))
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Metastore(error.to_string())
    }
}
