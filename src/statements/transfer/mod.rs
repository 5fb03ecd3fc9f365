//! EXPORT and IMPORT, in Hive's format: `_metadata`, beside `data` or a directory for each partition.

mod export;
mod import;
mod metadata;
mod thrift_json;

pub(super) use export::export;
pub(super) use import::import;

const METADATA_FILE: &str = "_metadata";
const DATA_DIRECTORY: &str = "data";
