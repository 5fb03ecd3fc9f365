//! The plugin as a Rust program meets it.

mod catalog;
mod export;
mod functions;
mod table;

use std::sync::Arc;

use datafusion::catalog::{CatalogProviderList, MemoryCatalogProviderList};
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{DataFrame, SessionContext};

use catalog::HiveCatalog;
pub use functions::register_functions;

use crate::session::Shared;
use crate::{Error, HiveOptions, HiveSession, Result};

/// Plain SQL and the DataFrame API find Hive's tables as `hive.database.table`.
pub const CATALOG_NAME: &str = "hive";

/// Adds Hive to a `SessionContext`.
///
/// ```
/// use datafusion::prelude::SessionContext;
/// use datafusion_hive::{HiveContextExt, HiveOptions};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let directory = tempfile::tempdir()?;
/// let ctx = SessionContext::new();
/// ctx.register_hive(HiveOptions::new().warehouse(&directory))?;
/// ctx.hql("CREATE TABLE tags STORED AS ORC AS SELECT explode(split('a,b', ',')) AS tag").await?;
/// assert_eq!(ctx.sql("SELECT * FROM hive.default.tags").await?.count().await?, 2);
/// # Ok(())
/// # }
/// ```
pub trait HiveContextExt {
    /// Opens the warehouse and registers it as the catalog [`CATALOG_NAME`]. The context's own SQL is unchanged.
    fn register_hive(&self, options: HiveOptions) -> Result<HiveSession>;

    /// The session behind [`hql`](Self::hql).
    fn hive(&self) -> Result<HiveSession>;

    /// Runs HiveQL statements, and returns the last one's rows. A query is lazy, and reads the tables as they were
    /// at this call; every other statement has taken effect on return.
    fn hql(&self, script: &str) -> impl Future<Output = Result<DataFrame>> + Send;
}

impl HiveContextExt for SessionContext {
    fn register_hive(&self, options: HiveOptions) -> Result<HiveSession> {
        let shared = Shared::open(options)?;
        self.register_catalog(CATALOG_NAME, Arc::new(HiveCatalog::new(shared.clone())));
        self.state_ref().write().config_mut().set_extension(shared);
        self.hive()
    }

    fn hive(&self) -> Result<HiveSession> {
        let shared = self.state_ref().read().config().get_extension::<Shared>();
        let shared =
            shared.ok_or_else(|| Error::invalid("Hive is not registered on this context: call register_hive"))?;
        Ok(HiveSession::new(shared, self.clone()))
    }

    async fn hql(&self, script: &str) -> Result<DataFrame> {
        let session = self.hive()?;
        let mut last = crate::Output::none();
        for piece in hive_dialect::split_script(script) {
            last = session.execute(&piece.text).await.map_err(|error| error.in_script(&piece))?;
        }
        export::data_frame(&session, last).await
    }
}

/// Adds Hive to a `SessionStateBuilder`.
pub trait HiveStateBuilderExt: Sized {
    /// As [`HiveContextExt::register_hive`]. Call it after `with_config` and `with_catalog_list`, which would undo it.
    fn with_hive(self, options: HiveOptions) -> Result<Self>;
}

impl HiveStateBuilderExt for SessionStateBuilder {
    fn with_hive(mut self, options: HiveOptions) -> Result<Self> {
        let shared = Shared::open(options)?;
        let catalogs: &Arc<dyn CatalogProviderList> =
            self.catalog_list().get_or_insert_with(|| Arc::new(MemoryCatalogProviderList::new()));
        catalogs.register_catalog(CATALOG_NAME.to_owned(), Arc::new(HiveCatalog::new(shared.clone())));
        self.config().get_or_insert_default().set_extension(shared);
        Ok(self)
    }
}
