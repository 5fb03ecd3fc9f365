//! The roster in a table.
//!
//! A connection can break while its process lives on. So whoever finds an entry's lifeline gone deletes the entry
//! before it acts on that, and a commit requires its own entry: only one of the two can succeed.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::MAINTENANCE;
use super::lifeline::Lifeline;
use crate::Result;
use crate::locks::{Hold, Listing, Presence, Roster, unique_name};
use crate::metastore::sql::SqlMetastore;
use crate::metastore::sql::connection::{Connection, Connector, Durability, values};
use crate::metastore::sql::db::Db;

#[derive(Debug, Clone)]
pub(super) struct ServerRoster {
    pub metastore: Arc<SqlMetastore>,
    pub lifeline: Arc<Lifeline>,
    pub role: &'static str,
}

#[derive(Debug)]
struct Entry {
    roster: ServerRoster,
    name: String,
}

/// Holds a lock by keeping its connection open.
struct Turn {
    _connection: Mutex<Box<dyn Connection>>,
}

impl ServerRoster {
    /// The living, and the names of the dead.
    fn entries(&self, db: &Db) -> Result<(Listing, Vec<String>)> {
        let sql = format!("SELECT name, body, {} FROM #roster WHERE role = ?", self.lifeline.url.dialect().is_held);
        let entries = db.rows(&sql, &values![self.role], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        let (mut living, mut dead) = (Vec::new(), Vec::new());
        for (name, text, is_held) in entries {
            if is_held { living.push((name, text)) } else { dead.push(name) }
        }
        Ok((living, dead))
    }
}

fn strike_off(db: &Db, names: &[String]) -> Result<()> {
    db.rows_in("DELETE FROM #roster WHERE name IN", &[], names, |_| Ok(())).map(drop)
}

impl Roster for ServerRoster {
    fn announce(&self, prefix: &str) -> Result<Box<dyn Presence>> {
        let entry = Entry { roster: self.clone(), name: unique_name(prefix) };
        let row = values![&entry.name, self.role, self.lifeline.key()?, ""];
        // Outside a transaction, so that a reader waits for no writer.
        self.metastore.read(|db| db.insert_all("#roster", std::slice::from_ref(&row)))?;
        Ok(Box::new(entry))
    }

    fn is_alive(&self, name: &str) -> Result<bool> {
        Ok(self.living()?.iter().any(|(living, _)| living == name))
    }

    fn living(&self) -> Result<Listing> {
        let (living, dead) = self.metastore.read(|db| self.entries(db))?;
        if !dead.is_empty() {
            self.metastore.write(Durability::Synced, |db| strike_off(db, &dead))?;
        }
        Ok(living)
    }

    fn take_recovery_turn(&self) -> Result<Hold> {
        let mut connection = self.lifeline.url.connect()?;
        // Undoing may take long, and meanwhile this connection is silent.
        connection.run(self.lifeline.url.dialect().stay_open)?;
        self.lifeline.url.lock(connection.as_mut(), MAINTENANCE)?;
        Ok(Box::new(Turn { _connection: connection.into() }))
    }
}

impl Presence for Entry {
    fn name(&self) -> &str {
        &self.name
    }

    fn revise(&self, decide: &mut dyn FnMut(Listing) -> Option<String>) -> Result<()> {
        self.roster.metastore.write(Durability::Deferred, |db| {
            let (living, dead) = self.roster.entries(db)?;
            strike_off(db, &dead)?;
            db.require_listed(&self.name)?;
            let publish = |text| db.execute("UPDATE #roster SET body = ? WHERE name = ?", &values![text, &self.name]);
            decide(living).map_or(Ok(()), publish)
        })
    }

    fn confirm(&self) -> Result<()> {
        self.roster.metastore.read(|db| db.require_listed(&self.name))
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if self.roster.metastore.read(|db| strike_off(db, std::slice::from_ref(&self.name))).is_err() {
            // Otherwise the entry would hold its locks for as long as the process lives.
            self.roster.lifeline.cut();
        }
    }
}

impl fmt::Debug for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Turn")
    }
}
