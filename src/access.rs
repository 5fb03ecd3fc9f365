//! What a session may do outside its warehouse.

use std::path::{Path, PathBuf};

use hive_catalog::{Location, Warehouse, directs_storage};

use crate::settings::{MEMORY_LIMIT, SCHEDULER, current_name, is_fixed_at_start};
use crate::{Error, ErrorKind, Result};

/// The limits of a session. A program that runs other people's statements should start from [`Access::confined`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Access {
    /// Whether TRANSFORM may start a process, and Java code may be loaded.
    pub runs_code: bool,
    /// Whether `env:` and `system:` variables show this process's environment.
    pub reads_environment: bool,
    /// The directories, besides the warehouse, that statements may name: local paths, or URIs such as
    /// `s3a://bucket/inbox`. `None` allows any path.
    pub roots: Option<Vec<PathBuf>>,
}

impl Access {
    /// All that the process itself may do.
    pub fn full() -> Self {
        Self { runs_code: true, reads_environment: true, roots: None }
    }

    /// The warehouse's tables and nothing else.
    pub fn confined() -> Self {
        Self { runs_code: false, reads_environment: false, roots: Some(Vec::new()) }
    }

    pub(crate) fn check_code(&self, action: &str) -> Result<()> {
        self.runs_code.then_some(()).ok_or_else(|| denied(action))
    }

    /// Refuses a change that the session's life or limits depend on.
    pub(crate) fn check_setting(&self, key: &str) -> Result<()> {
        if is_fixed_at_start(key) {
            return Err(denied(&format!("change {key} once it has started; use --hiveconf or hive-site.xml")));
        }
        // Another address for storage or a cluster would be sent the process's credentials, and the warehouse's data.
        if (key == MEMORY_LIMIT || key == SCHEDULER || directs_storage(current_name(key))) && self.roots.is_some() {
            return Err(denied(&format!("change {key}")));
        }
        Ok(())
    }

    pub(crate) fn check_path(&self, location: &Location, warehouse: &Warehouse) -> Result<()> {
        let Some(roots) = &self.roots else { return Ok(()) };
        let real = |location: &Location| match location.local_path() {
            Ok(path) => Location::from_path(&resolve_links(&path)),
            Err(_) => warehouse.dfs().resolve(location),
        };
        let path = real(location)?;
        let holds_it = |root: &PathBuf| {
            Location::parse(&root.to_string_lossy()).and_then(|root| real(&root)).is_ok_and(|root| root.contains(&path))
        };
        let allowed = match path.relative_to(&real(warehouse.root())?) {
            // The metastore and the trash are hidden folders of the warehouse.
            Some(inside) => !inside.is_empty() && !inside.starts_with('.'),
            None => roots.iter().any(holds_it),
        };
        let shown = if location.is_local() { location.path() } else { location.as_str() };
        allowed.then_some(()).ok_or_else(|| denied(&format!("use the path {shown}")))
    }
}

impl Default for Access {
    fn default() -> Self {
        Self::full()
    }
}

fn denied(action: &str) -> Error {
    Error::new(ErrorKind::Denied, format!("this session is not allowed to {action}"))
}

/// Follows the symbolic links in as much of the path as exists.
fn resolve_links(path: &Path) -> PathBuf {
    let resolve = |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}
