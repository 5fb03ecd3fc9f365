//! A session's settings and variables.

mod known;
mod secrets;
mod site;
mod variables;

use std::sync::Arc;

use hive_serde::Properties;
use hive_serde::time::Zone;

pub(crate) use known::current_name;
pub use secrets::without_secrets;
pub(crate) use secrets::{is_secret, shown, without_passwords};
pub(crate) use site::read_site_file;
pub(crate) use variables::{Name, Variables};

use crate::{Error, OutputColumn, Result};

pub(crate) const WAREHOUSE_DIR: &str = "hive.metastore.warehouse.dir";
pub(crate) const TIME_ZONE: &str = "hive.local.time.zone";
pub(crate) const ENGINE: &str = "hive.execution.engine";
pub(crate) const SCHEDULER: &str = "hive.ballista.scheduler";
pub(crate) const MEMORY_LIMIT: &str = "hive.exec.memory.limit";
/// How the Rust API and plain DataFusion SQL show a TIMESTAMP.
pub(crate) const RUST_TIMESTAMPS: &str = "hive.arrow.timestamps";

/// The namespaces of Hive and Hadoop. Other keys are the user's own variables.
const SYSTEM_PREFIXES: &[&str] =
    &["hive.", "mapreduce.", "tez.", "fs.", "dfs.", "javax.", "metastore.", "hadoop.", "ssl."];

/// A snapshot of a session's settings. Clones are cheap.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Only what was set: the code that reads a setting knows its default.
    values: Arc<Properties>,
}

impl Settings {
    /// The value that was set, or else Hive's default.
    pub fn get(&self, key: &str) -> Option<&str> {
        let key = known::current_name(key);
        self.values.get(key).map(String::as_str).or_else(|| known::default_of(key))
    }

    /// Like Hadoop, reads anything but `true` and `false` as the default.
    pub fn flag(&self, key: &str) -> bool {
        let parse = |value: &str| value.to_ascii_lowercase().parse().ok();
        self.get(key).and_then(parse).or_else(|| known::default_of(key).and_then(parse)).unwrap_or(false)
    }

    pub fn integer(&self, key: &str) -> Option<i64> {
        self.get(key)?.parse().ok()
    }

    /// Whether the value of `key` is never shown.
    pub fn is_secret(key: &str) -> bool {
        is_secret(key)
    }

    pub fn time_zone(&self) -> Result<Zone> {
        zone_named(self.get(TIME_ZONE).unwrap_or_default())
    }

    /// The column's name as a header or a client shows it.
    pub fn label(&self, column: &OutputColumn) -> String {
        match column.qualifier.as_ref().filter(|_| self.flag("hive.resultset.use.unique.column.names")) {
            Some(qualifier) => format!("{qualifier}.{}", column.name),
            None => column.name.clone(),
        }
    }

    /// Every setting that has a value, secrets too.
    pub fn values(&self) -> &Arc<Properties> {
        &self.values
    }

    pub(crate) fn with_defaults(&self) -> Properties {
        known::defaults().map(|(key, value)| (key.to_owned(), value.to_owned())).chain((*self.values).clone()).collect()
    }

    pub(crate) fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let key = known::current_name(key);
        known::check(key, value)?;
        if key == TIME_ZONE {
            zone_named(value)?;
        }
        Arc::make_mut(&mut self.values).insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    /// Undoes the changes to Hive's and Hadoop's settings. As in Hive, the user's own keys stay.
    pub(crate) fn restore_all(&mut self, other: &Self) {
        let values = Arc::make_mut(&mut self.values);
        values.retain(|key, _| !is_system_key(key));
        values.extend(other.values.iter().map(|(key, value)| (key.clone(), value.clone())));
    }

    /// Gives `key` the value that it has in `other`.
    pub(crate) fn restore(&mut self, key: &str, other: &Self) {
        let key = known::current_name(key);
        let values = Arc::make_mut(&mut self.values);
        match other.values.get(key) {
            Some(value) => values.insert(key.to_owned(), value.clone()),
            None => values.remove(key),
        };
    }
}

fn is_system_key(key: &str) -> bool {
    SYSTEM_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// Whether the key says where the warehouse is or how it is served, which holds for a session's whole life.
pub(crate) fn is_fixed_at_start(key: &str) -> bool {
    const OF_ONE_CLIENT: [&str; 6] =
        ["logging.", "materializedviews.", "tez.", "thrift.resultset.", "in.place.progress", "proxy.user"];
    let of_server =
        key.strip_prefix("hive.server2.").is_some_and(|rest| !OF_ONE_CLIENT.iter().any(|own| rest.starts_with(own)));
    of_server || [WAREHOUSE_DIR, "hive.metastore.uris"].contains(&key) || key.starts_with("javax.jdo.option.Connection")
}

pub(crate) fn machine_zone() -> Zone {
    let name = std::env::var("TZ").ok().or_else(|| iana_time_zone::get_timezone().ok());
    name.and_then(|name| Zone::parse(name.trim_start_matches(':'))).unwrap_or(Zone::UTC)
}

fn zone_named(name: &str) -> Result<Zone> {
    let name = name.trim_matches(['\'', '"']);
    if name.is_empty() || name.eq_ignore_ascii_case("local") {
        return Ok(machine_zone());
    }
    Zone::parse(name).ok_or_else(|| {
        Error::invalid(format!(
            "unknown time zone '{name}': use a name such as Asia/Kolkata, or an offset such as GMT+8"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_names_reach_the_same_setting() {
        let mut settings = Settings::default();
        settings.set("mapred.reduce.tasks", "3").unwrap();
        assert_eq!(settings.integer("mapreduce.job.reduces"), Some(3));
        settings.restore("mapred.reduce.tasks", &Settings::default());
        assert_eq!(settings.integer("mapred.reduce.tasks"), Some(-1));
    }
}
