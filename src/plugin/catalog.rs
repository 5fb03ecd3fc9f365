//! The warehouse as a DataFusion catalog.

use std::sync::Arc;

use datafusion::catalog::{CatalogProvider, SchemaProvider, TableProvider};
use datafusion::common::Result;
use futures::future::BoxFuture;
use hive_catalog::{TableName, Transaction};

use super::table;
use crate::async_method::async_method;
use crate::session::Shared;

#[derive(Debug)]
pub(super) struct HiveCatalog {
    shared: Arc<Shared>,
}

impl HiveCatalog {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared }
    }
}

/// For the calls to which DataFusion gives no way to fail. The failure becomes a notice.
fn look_up<T: Default>(shared: &Shared, ask: impl FnOnce(&Transaction) -> hive_catalog::Result<T>) -> T {
    let answer = shared.snapshot().and_then(|snapshot| Ok(ask(&snapshot)?));
    answer.inspect_err(|error| shared.notices.add(error.to_string())).unwrap_or_default()
}

impl CatalogProvider for HiveCatalog {
    fn schema_names(&self) -> Vec<String> {
        look_up(&self.shared, Transaction::database_names)
    }

    fn schema(&self, name: &str) -> Option<Arc<dyn SchemaProvider>> {
        let database = look_up(&self.shared, |snapshot| snapshot.find_database(name))?;
        Some(Arc::new(HiveDatabase { shared: self.shared.clone(), name: database.name }))
    }
}

#[derive(Debug)]
struct HiveDatabase {
    shared: Arc<Shared>,
    name: String,
}

impl HiveDatabase {
    fn load(&self, name: &str) -> BoxFuture<'static, Result<Option<Arc<dyn TableProvider>>>> {
        let loading = table::load(self.shared.clone(), TableName::new(&self.name, name));
        Box::pin(async move { Ok(loading.await?) })
    }
}

impl SchemaProvider for HiveDatabase {
    fn table_names(&self) -> Vec<String> {
        look_up(&self.shared, |snapshot| snapshot.table_names(&self.name))
    }

    fn table_exist(&self, name: &str) -> bool {
        look_up(&self.shared, |snapshot| snapshot.find_table(&TableName::new(&self.name, name))).is_some()
    }

    async_method! {
        fn table<'a, 'b>(&'a self, name: &'b str) -> Result<Option<Arc<dyn TableProvider>>> = load
    }
}
