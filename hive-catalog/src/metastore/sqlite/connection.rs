//! Making, checking and opening the database file.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::db::Db;
use crate::metastore::Change;
use crate::{Error, Location, Result};

/// The version of `schema.sql` and of the JSON bodies. Raising it needs a migration and a new fixture.
const FORMAT_VERSION: i64 = 1;
/// "Hive" in ASCII.
const APPLICATION_ID: i64 = 0x4869_7665;
/// Writers hold the database only while they write rows, never while a query runs.
const BUSY_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

pub(super) fn check_format(connection: &Connection, path: &Path) -> Result<()> {
    let read = |name| {
        let value = connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        value.map_err(|error| Error::Metastore(format!("{}: {error}", path.display())))
    };
    let path = path.display();
    match (read("application_id")?, read("user_version")?) {
        (APPLICATION_ID, FORMAT_VERSION) => Ok(()),
        (APPLICATION_ID, version) if version > FORMAT_VERSION => Err(Error::invalid(format!(
            "the metastore {path} has format version {version}, which is newer than this program's \
             version {FORMAT_VERSION}; upgrade the program"
        ))),
        _ => Err(Error::invalid(format!("{path} is not a metastore"))),
    }
}

/// Builds the database under another name and then renames it, so that nobody ever opens half of one.
pub(super) fn create(path: &Path, root: &Location, contents: &[Change]) -> Result<()> {
    let name = path.display();
    let folder = File::open(path.parent().unwrap_or(path)).map_err(Error::io("create", &name))?;
    folder.lock().map_err(Error::io("create", &name))?;
    if path.exists() {
        return Ok(());
    }
    let draft = path.with_extension("new");
    let file = File::create(&draft).map_err(Error::io("create", &name))?;
    let connection = connect(&draft)?;
    connection.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; {}
         PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};",
        include_str!("schema.sql")
    ))?;
    Db::new(&connection, root).apply(contents)?;
    connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL;")?;
    drop(connection);
    let synced = file.sync_all();
    // Closing any handle of a file drops the process's SQLite locks on it, so this must precede the first use.
    drop(file);
    synced.and_then(|()| fs::rename(&draft, path)).map_err(Error::io("create", &name))?;
    folder.sync_all().map_err(Error::io("create", &name))
}
