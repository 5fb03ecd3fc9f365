//! A user's session, which owns their temporary tables.

use std::sync::{Arc, OnceLock};

use hive_serde::Properties;
use parking_lot::Mutex;

use crate::commit::Workspace;
use crate::metastore::{Metastore, SqlMetastore};
use crate::{Location, Result, Transaction, TransactionOptions, Warehouse};

/// Its temporary tables are dropped with its last clone, or by the next process if this one is killed.
#[derive(Debug, Clone)]
pub struct WarehouseSession(Arc<Closer>);

#[derive(Debug)]
struct Closer(Arc<SessionState>);

/// Outlives the session for as long as one of its transactions does.
#[derive(Debug)]
pub(crate) struct SessionState {
    pub warehouse: Warehouse,
    temporary: OnceLock<TemporaryTables>,
    creating: Mutex<()>,
    /// Those of the latest statement, which may be needed to reach the temporary tables at the end.
    pub settings: Mutex<Arc<Properties>>,
}

/// A private metastore, and a folder for the data.
#[derive(Debug)]
pub(crate) struct TemporaryTables {
    pub metastore: Arc<dyn Metastore>,
    pub folder: Location,
    _workspace: Workspace,
}

impl WarehouseSession {
    pub(crate) fn new(warehouse: Warehouse) -> Self {
        let state = SessionState {
            warehouse,
            temporary: OnceLock::new(),
            creating: Mutex::new(()),
            settings: Mutex::default(),
        };
        Self(Arc::new(Closer(Arc::new(state))))
    }

    /// Starts a statement, which sees the warehouse as it is now.
    pub fn begin(&self, options: TransactionOptions) -> Result<Transaction> {
        Transaction::begin(self.0.0.clone(), options)
    }
}

impl SessionState {
    pub fn temporary(&self) -> Option<&TemporaryTables> {
        self.temporary.get()
    }

    pub fn temporary_or_new(&self) -> Result<&TemporaryTables> {
        let _turn = self.creating.lock();
        if let Some(existing) = self.temporary.get() {
            return Ok(existing);
        }
        let workspace = Workspace::new(&self.warehouse.with_settings(&self.settings.lock()), "", "")?;
        let folder = workspace.new_directory(&self.warehouse.state_folder())?;
        let metastore = Arc::new(SqlMetastore::in_memory(self.warehouse.root())?);
        Ok(self.temporary.get_or_init(|| TemporaryTables { metastore, folder, _workspace: workspace }))
    }
}

impl Closer {
    /// The session's folder takes the other temporary tables with it.
    fn drop_tables_with_a_location(&self) -> Result<()> {
        let Some(temporary) = self.0.temporary() else { return Ok(()) };
        let options = TransactionOptions { settings: self.0.settings.lock().clone(), ..TransactionOptions::default() };
        let transaction = Transaction::begin(self.0.clone(), options)?;
        for database in transaction.database_names()? {
            for table in transaction.temporary_tables(&database)? {
                if table.owns_data() && !temporary.folder.contains(table.directory()?) {
                    transaction.drop_table(&table, false)?;
                }
            }
        }
        Ok(())
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        // There is nobody left to tell, and files that stay do no harm.
        let _ = self.drop_tables_with_a_location();
    }
}
