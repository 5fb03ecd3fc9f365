//! The messages of Hive's metastore, with the fields that we use. Ids are the same in Hive 2.3, 3.1 and 4.
//!
//! A request or response that only wraps a few values has no struct: it is a tuple where it is used.

/// Declares structs that can be compared and printed.
macro_rules! messages {
    ($($(#[$attribute:meta])* $name:ident $fields:tt)*) => {
        $crate::structs! { $($(#[$attribute])* #[derive(Debug, PartialEq)] $name $fields)* }
    };
}

mod constraints;
mod faults;
mod objects;
mod statistics;
mod transactions;

pub use constraints::*;
pub use faults::Fault;
pub use objects::*;
pub use statistics::*;
pub use transactions::*;

pub type Parameters = std::collections::BTreeMap<String, String>;

/// The catalog that holds every database, unless Hive is told otherwise.
pub const CATALOG: &str = "hive";
