//! What a rehearsal cannot know: the type that a Java function returns, and so the columns of tables made with it.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hive_catalog::TableName;
use hive_java::Installation;
use parking_lot::Mutex;

use super::StatementContext;
use crate::{Error, ErrorKind, Result};

/// The tables and views whose columns are not known.
pub(super) type UnknownTables = Arc<Mutex<HashSet<TableName>>>;

/// What one statement has met.
#[derive(Default)]
pub(super) struct Unknowns {
    tables: UnknownTables,
    has_met_function: AtomicBool,
    has_met_table: AtomicBool,
}

impl Unknowns {
    pub fn new(tables: UnknownTables) -> Self {
        Self { tables, ..Self::default() }
    }

    pub fn meet_function(&self) {
        self.has_met_function.store(true, Ordering::Relaxed);
    }

    pub fn meet_table(&self, name: &TableName) {
        self.has_met_table.fetch_or(self.tables.lock().contains(name), Ordering::Relaxed);
    }

    /// Keeps only a failure that is sure to happen when the statement is run, and notes what it has `created`.
    pub fn judge(&self, cx: &StatementContext, created: Option<TableName>, outcome: Result<()>) -> Result<()> {
        let [function, table] = [&self.has_met_function, &self.has_met_table].map(|met| met.load(Ordering::Relaxed));
        match created {
            Some(name) if function || table => _ = self.tables.lock().insert(name),
            Some(name) => _ = self.tables.lock().remove(&name),
            None => {}
        }
        match outcome {
            Err(error) if !table && (!function || is_about_a_name(&error)) => Err(error),
            _ if function => Ok(Installation::find(&cx.auxiliary_jars()?).map(drop)?),
            _ => Ok(()),
        }
    }
}

fn is_about_a_name(error: &Error) -> bool {
    error.kind == ErrorKind::TableNotFound
        || ["unknown column", "unknown function"].iter().any(|start| error.message().starts_with(start))
}
