//! A catalog that a team shares, on a MySQL or PostgreSQL server.

mod fence;
mod lifeline;
mod mysql;
mod placeholders;
mod postgres;
mod roster;
#[cfg(test)]
mod testing;
mod tls;
mod url;

use std::sync::Arc;
use std::time::Duration;

use self::lifeline::Lifeline;
use self::roster::ServerRoster;
pub(crate) use self::url::DatabaseUrl;
use self::url::Product;
use super::SqlMetastore;
use super::connection::{Connection, Connector, values};
use super::db::{Db, Place};
use super::pool::Pool;
use super::schema::{FORMAT_VERSION, TABLES, Types, check_format};
use crate::locks::{ListedReaders, LockQueue, Readers, Writers};
use crate::metastore::Change;
use crate::{Error, Result};

/// Starts the name of each of our tables, so that the database may hold others.
const PREFIX: &str = "dfhive_";
/// With the lifeline, a process has at most one more.
const CONNECTIONS: usize = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const NO_ANSWER: &str = "it did not answer in time";
/// After this long a silence, a server gives a client up, and a client the server.
const SILENCE: Duration = Duration::from_secs(60);
/// The key of the lock under which tables are made and interrupted commits undone.
const MAINTENANCE: i64 = 0x4869_7665;

/// What differs between the servers. A lock belongs to a connection, and has a number as its key.
struct Dialect {
    connect: fn(&DatabaseUrl) -> Result<Box<dyn Connection>>,
    types: Types,
    /// Lists every table of the database.
    all_tables: &'static str,
    /// Lists the tables that a name alone reaches.
    own_tables: &'static str,
    /// Waits for the lock `?`, and gives 1.
    lock: &'static str,
    unlock: &'static str,
    /// Whether another connection holds the lock `lifeline`.
    is_held: &'static str,
    /// Keeps the server from closing the connection as idle.
    stay_open: &'static str,
}

impl DatabaseUrl {
    fn dialect(&self) -> &'static Dialect {
        match self.product {
            Product::MySql => &mysql::DIALECT,
            Product::Postgres => &postgres::DIALECT,
        }
    }

    fn lock(&self, connection: &mut dyn Connection, key: i64) -> Result<()> {
        match Db::new(connection, &Place::Server).number(self.dialect().lock, &values![key])? {
            1 => Ok(()),
            _ => Err(Error::Metastore(format!("{self} did not grant a lock"))),
        }
    }
}

impl Connector for DatabaseUrl {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        (self.dialect().connect)(self)
    }
}

pub(crate) struct SharedCatalog {
    pub metastore: Arc<SqlMetastore>,
    pub readers: Arc<dyn Readers>,
    pub writers: Arc<dyn Writers>,
    /// Tells this catalog from all others, by whatever address it is reached.
    pub id: String,
}

impl SharedCatalog {
    /// Makes the catalog's tables if the database lacks them. A new catalog starts with `contents`.
    pub fn open(url: &DatabaseUrl, contents: &[Change]) -> Result<Self> {
        let mut first = url.connect()?;
        let id = match find(url, first.as_mut())? {
            Some(id) => id,
            None => {
                refuse_hives_own(url, first.as_mut())?;
                url.lock(first.as_mut(), MAINTENANCE)?;
                let id = find(url, first.as_mut())?.map_or_else(|| create(url, first.as_mut(), contents), Ok)?;
                first.query(url.dialect().unlock, &values![MAINTENANCE])?;
                id
            }
        };
        let metastore =
            Arc::new(SqlMetastore { pool: Pool::new(url.clone(), CONNECTIONS, first), place: Place::Server });
        let lifeline = Lifeline::new(url.clone());
        let roster = |role| ServerRoster { metastore: metastore.clone(), lifeline: lifeline.clone(), role };
        let (readers, writers) = (ListedReaders(roster("reader")), LockQueue(Arc::new(roster("writer"))));
        Ok(Self { metastore, readers: Arc::new(readers), writers: Arc::new(writers), id })
    }
}

/// The id of the catalog, if the database has a whole one.
fn find(url: &DatabaseUrl, connection: &mut dyn Connection) -> Result<Option<String>> {
    let db = Db::new(connection, &Place::Server);
    if !db.column(url.dialect().own_tables, &[])?.contains(&format!("{PREFIX}catalog")) {
        return Ok(None);
    }
    let read = "SELECT format, id FROM #catalog";
    Ok(db.rows(read, &[], |row| check_format(row.get(0)?, url).and_then(|()| row.get(1)))?.pop())
}

fn refuse_hives_own(url: &DatabaseUrl, connection: &mut dyn Connection) -> Result<()> {
    let tables: Vec<String> = Db::new(connection, &Place::Server).column(url.dialect().all_tables, &[])?;
    match ["DBS", "TBLS", "SDS"].iter().all(|name| tables.iter().any(|table| table.eq_ignore_ascii_case(name))) {
        true => Err(url::hives_own(&format!("{url}, which holds the schema of Hive's own metastore"))),
        false => Ok(()),
    }
}

fn create(url: &DatabaseUrl, connection: &mut dyn Connection, contents: &[Change]) -> Result<String> {
    let types = &url.dialect().types;
    connection.run("BEGIN")?;
    for statement in [TABLES, include_str!("schema.sql")].into_iter().flat_map(|script| types.statements(script)) {
        connection.run(&statement)?;
    }
    // MySQL has committed after each of those.
    connection.run("BEGIN")?;
    let (db, id) = (Db::new(connection, &Place::Server), format!("{:016x}", rand::random::<u64>()));
    db.insert_all("#version", &[values![0_i64]])?;
    db.insert_all("#catalog", &[values![FORMAT_VERSION, &id, 0_i64]])?;
    db.apply(contents)?;
    connection.run("COMMIT").map(|()| id)
}
