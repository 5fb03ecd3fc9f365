//! How a session starts.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hive_catalog::Location;
use hive_serde::format::Formats;

use crate::cluster::Cluster;
use crate::settings::{Variables, WAREHOUSE_DIR, read_site_file};
use crate::{Access, Error, Result, Settings};

pub(crate) type WaitListener = Arc<dyn Fn(&str) + Send + Sync>;

/// The settings, variables and extensions with which a session starts. A later value replaces an earlier one.
#[derive(Clone, Default)]
pub struct HiveOptions {
    settings: Vec<(String, String)>,
    variables: Vec<(String, String)>,
    pub(crate) user: Option<String>,
    pub(crate) pads_cells: bool,
    pub(crate) access: Access,
    pub(crate) formats: Formats,
    pub(crate) on_wait: Option<WaitListener>,
    pub(crate) cluster: Option<Arc<dyn Cluster>>,
}

impl HiveOptions {
    pub fn new() -> Self {
        Self::default()
    }

    /// The directory of the tables and their metastore. The default is under the user's data directory.
    pub fn warehouse(self, directory: impl AsRef<Path>) -> Self {
        self.setting(WAREHOUSE_DIR, directory.as_ref().to_string_lossy())
    }

    /// As `--hiveconf key=value`.
    pub fn setting(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.push((key.into(), value.into()));
        self
    }

    /// Adds the settings of a file such as hive-site.xml.
    pub fn site_file(mut self, path: impl AsRef<Path>) -> Result<Self> {
        self.settings.extend(read_site_file(path.as_ref())?);
        Ok(self)
    }

    /// As `--hivevar name=value`.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// The name that `current_user()` gives, and that owns new tables. The default is the process's user.
    pub fn user(self, name: impl Into<String>) -> Self {
        Self { user: Some(name.into()), ..self }
    }

    pub fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    /// Pads the cells of DESCRIBE and SHOW with spaces, as Hive does for its command line alone.
    pub fn padded_cells(self) -> Self {
        Self { pads_cells: true, ..self }
    }

    /// The formats that tables may name, with any SerDe of your own.
    pub fn formats(self, formats: Formats) -> Self {
        Self { formats, ..self }
    }

    /// `listener` is told at once when a statement has to wait for another.
    pub fn on_wait(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_wait: Some(Arc::new(listener)), ..self }
    }

    /// What `hive.execution.engine=ballista` sends statements to. A sibling has that of its session.
    #[cfg(feature = "cluster")]
    pub fn cluster(self, cluster: impl Cluster + 'static) -> Self {
        Self { cluster: Some(Arc::new(cluster)), ..self }
    }

    /// The settings with which a session would start.
    pub fn settings(&self) -> Result<Settings> {
        let mut variables = Variables::new(Settings::default(), &self.access, self.user.as_deref().unwrap_or_default());
        self.apply(&mut variables)?;
        Ok(variables.settings)
    }

    /// Adds these settings and variables to `variables`, with the references in their values replaced.
    pub(crate) fn apply(&self, variables: &mut Variables) -> Result<()> {
        variables.hivevars.extend(self.variables.iter().cloned());
        for (key, value) in &self.settings {
            let value = variables.substitute_setting(key, value)?;
            variables.settings.set(key, &value)?;
        }
        Ok(())
    }

    pub(crate) fn setting_keys(&self) -> impl Iterator<Item = &str> {
        self.settings.iter().map(|(key, _)| key.as_str())
    }
}

impl fmt::Debug for HiveOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The values may hold passwords.
        f.debug_struct("HiveOptions").field("user", &self.user).field("access", &self.access).finish_non_exhaustive()
    }
}

/// Where the warehouse is.
pub(crate) fn warehouse_root(variables: &Variables, user: &str) -> Result<Location> {
    match variables.settings.get(WAREHOUSE_DIR).filter(|value| !value.is_empty()) {
        Some(directory) => Ok(Location::qualified(directory, variables.settings.values(), user)?),
        None => Ok(Location::from_path(&default_warehouse()?)?),
    }
}

fn default_warehouse() -> Result<PathBuf> {
    let data =
        dirs::data_dir().ok_or_else(|| Error::invalid(format!("there is no home directory: set {WAREHOUSE_DIR}")))?;
    Ok(data.join("datafusion-hive").join("warehouse"))
}
