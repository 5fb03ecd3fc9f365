//! Apache Hive's language, tables and file formats as an extension of Apache DataFusion.
//!
//! [`HiveContextExt`] adds HiveQL and a Hive warehouse to a `SessionContext` of your own. [`HiveSession`] runs
//! statements without one, and gives their results with Hive's types and text.

mod access;
mod async_method;
#[cfg(feature = "cluster")]
pub mod cluster;
#[cfg(not(feature = "cluster"))]
#[path = "cluster/absent.rs"]
mod cluster;
mod commands;
mod engine;
mod error;
mod optimizer;
mod options;
mod output;
mod physical;
mod plugin;
mod session;
mod settings;
mod statements;

pub use access::Access;
pub use error::{Error, ErrorKind, Result};
pub use hive_dialect::resolver::OutputColumn;
pub use options::HiveOptions;
pub use output::{Output, Rows};
pub use plugin::{CATALOG_NAME, HiveContextExt, HiveStateBuilderExt, register_functions};
pub use session::HiveSession;
pub use settings::{Settings, without_secrets};
pub use {datafusion, hive_serde};
