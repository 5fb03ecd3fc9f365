//! Metastores on servers.

use std::path::Path;
use std::sync::Arc;

use super::{HiveMetastore, Metastore, SharedCatalog, root_in};
use crate::storage::LocalFileSystem;
use crate::tests::serve;

pub(super) fn database(_: &Path) -> Arc<dyn Metastore> {
    SharedCatalog::for_test().metastore
}

fn connect(uri: &str, scratch: &Path) -> Arc<dyn Metastore> {
    let small_pages = [("hive.metastore.batch.retrieve.max".to_owned(), "50".to_owned())].into();
    Arc::new(HiveMetastore::connect(uri, &small_pages, &root_in(scratch), Arc::new(LocalFileSystem)).unwrap())
}

pub(super) fn our_service(scratch: &Path) -> Arc<dyn Metastore> {
    connect(&serve(&root_in(scratch).join("served")), scratch)
}

pub(super) fn apache_hive<const RELEASE: u8>(scratch: &Path) -> Arc<dyn Metastore> {
    connect(&std::env::var(format!("HIVE_{RELEASE}_METASTORE")).unwrap(), scratch)
}
