//! Reads a table.
//!
//! Planning goes from a table to its wanted partitions (`partitions`), to their files (`listing`), to splits that
//! threads take from one queue (`splits`). One `FileSource` then reads splits of any format (`source`, `reader`):
//! it skips what statistics rule out (`pruning`), drops deleted rows (`deletes`) and applies the filters (`filter`),
//! decoding each column only for the rows that are left by then (`candidates`).

mod buckets;
mod candidates;
mod deletes;
mod estimate;
mod filter;
mod key_filter;
mod listing;
mod node;
mod orders;
mod partitions;
mod provider;
mod pruning;
mod reader;
mod row_test;
mod sample;
mod source;
mod splits;

pub(crate) use deletes::delete_events;
pub use estimate::{ColumnEstimate, RowEstimate};
pub use node::ScanNode;
pub use orders::{ScanOrder, Splits};
pub use provider::TableScan;
pub use sample::Sample;
