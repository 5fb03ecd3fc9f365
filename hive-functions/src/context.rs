//! What a call may know about the statement that makes it.

use std::sync::{Arc, OnceLock};

use hive_serde::Properties;
use hive_serde::time::Zone;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CallContext {
    pub time_zone: Zone,
    /// Where Hive takes its JVM's zone, and not the session's.
    pub machine_zone: Zone,
    /// When the statement began, in nanoseconds from the epoch.
    pub now: i128,
    pub database: String,
    pub user: String,
    /// The name that a remote client logged in with.
    pub login: Option<String>,
    /// False in sessions that must not read the server's own files.
    pub may_read_files: bool,
    /// Of the transactional table that the statement writes. It is set after binding, and read while rows flow.
    pub write_id: Arc<OnceLock<i64>>,
    pub settings: Arc<Properties>,
    /// On a cluster, the number of the task that makes the call, and how many make it.
    pub task: u32,
    pub tasks: u32,
}

impl CallContext {
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.setting(key).map_or(default, |value| value.trim().eq_ignore_ascii_case("true"))
    }
}

impl Default for CallContext {
    /// The present moment in UTC, with Hive's default settings.
    fn default() -> Self {
        Self {
            time_zone: Zone::UTC,
            machine_zone: Zone::UTC,
            now: i128::from(chrono::Utc::now().timestamp_millis()) * 1_000_000,
            database: "default".to_owned(),
            user: String::new(),
            login: None,
            may_read_files: true,
            write_id: Arc::default(),
            settings: Arc::default(),
            task: 0,
            tasks: 1,
        }
    }
}
