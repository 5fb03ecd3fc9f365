//! Chooses the file system by a location's scheme.

use std::sync::Arc;

use hive_serde::Properties;

use super::{FileSystem, LocalFileSystem};
use crate::Result;

pub(crate) struct Mounts;

impl Mounts {
    #[allow(clippy::new_ret_no_self)]
    pub fn new(_settings: &Properties) -> Result<Arc<dyn FileSystem>> {
        Ok(Arc::new(LocalFileSystem))
    }
}
