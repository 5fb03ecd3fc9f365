//! Hive's metastore, warehouse layout and transactions, and its tables as DataFusion sees them.

mod error;
pub mod layout;
mod location;
mod manifest;
mod model;

pub use error::{Error, ObjectKind, Result};
pub use location::Location;
pub use manifest::{Destination, FileName, Manifest, StagedFile, StagedWrite, WriteId, WriteMode, WriteTarget};
pub use model::*;
