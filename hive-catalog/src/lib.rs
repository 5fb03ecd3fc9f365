//! Hive's metastore, warehouse layout and transactions, and its tables as DataFusion sees them.

pub mod acid;
mod backend;
mod background;
mod bucketing;
mod commit;
mod dfs;
mod error;
mod executor_files;
mod file_context;
pub mod hive_objects;
pub mod layout;
mod location;
mod locks;
mod manifest;
mod metastore;
mod model;
mod options;
mod partition_values;
mod row_id;
pub mod scan;
mod service;
mod session;
pub mod statistics;
mod storage;
#[cfg(test)]
mod tests;
mod transaction;
mod warehouse;
pub mod write;

pub use bucketing::{BucketLayout, is_sorted};
pub use dfs::Dfs;
pub use error::{Error, ObjectKind, Result};
pub use executor_files::{ExecutorFiles, SharedStorage};
pub use file_context::FileContext;
pub use location::Location;
pub use locks::{HiveLock, LockRecord};
pub use manifest::{Destination, FileName, Manifest, StagedFile, StagedWrite, WriteId, WriteMode, WriteTarget};
pub use metastore::{CompactionRecord, HiveCompaction, TransactionRecord};
pub use model::*;
pub use options::{TransactionOptions, WaitListener};
pub use service::{LocationCheck, MetastoreService};
pub use session::WarehouseSession;
pub use storage::{DataFile, FileOwner, FileStatus, NewFile, concurrently, configures_storage, directs_storage};
pub use transaction::{CommitExtras, CopiedCatalog, StatisticsUpdate, Transaction};
pub use warehouse::Warehouse;

type Plan = std::sync::Arc<dyn datafusion::physical_plan::ExecutionPlan>;

/// Gives a plan that yields the same rows, from wherever the statement's engine runs it.
pub type Placer<'a> = &'a (dyn Fn(Plan) -> datafusion::common::Result<Plan> + Sync);
