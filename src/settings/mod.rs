//! A session's settings and variables.

mod known;
mod site;
mod variables;

use std::sync::Arc;

use chrono_tz::Tz;
use hive_serde::Properties;

pub(crate) use site::read_site_file;
pub(crate) use variables::{Name, Variables};

use crate::{Error, Result};

pub(crate) const WAREHOUSE_DIR: &str = "hive.metastore.warehouse.dir";
pub(crate) const TIME_ZONE: &str = "hive.local.time.zone";
/// How the Rust API and plain DataFusion SQL show a TIMESTAMP.
pub(crate) const RUST_TIMESTAMPS: &str = "hive.arrow.timestamps";

/// Keys that hold one of these never have their value shown.
const SECRET_WORDS: [&str; 7] =
    ["password", "secret", "access.key", "account.key", "private.key", "token", "credential"];
/// The namespaces of Hive and Hadoop. Other keys are the user's own variables.
const SYSTEM_PREFIXES: [&str; 8] = ["hive.", "fs.", "dfs.", "javax.", "metastore.", "hadoop.", "ssl.", "google."];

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

    pub fn time_zone(&self) -> Result<Tz> {
        zone_named(self.get(TIME_ZONE).unwrap_or_default())
    }

    pub(crate) fn values(&self) -> &Arc<Properties> {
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

pub(crate) fn is_secret(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    SYSTEM_PREFIXES.iter().any(|prefix| key.starts_with(prefix)) && SECRET_WORDS.iter().any(|word| key.contains(word))
}

/// Whether the key says where the warehouse is or how it is served, which holds for a session's whole life.
pub(crate) fn is_fixed_at_start(key: &str) -> bool {
    [WAREHOUSE_DIR, "hive.metastore.uris"].contains(&key) || key.starts_with("javax.jdo.option.Connection")
}

fn zone_named(name: &str) -> Result<Tz> {
    let name = name.trim_matches(['\'', '"']);
    if name.is_empty() || name.eq_ignore_ascii_case("local") {
        let system = std::env::var("TZ").ok().or_else(|| iana_time_zone::get_timezone().ok());
        return Ok(system.and_then(|name| parse_zone(name.trim_start_matches(':'))).unwrap_or(Tz::UTC));
    }
    parse_zone(name).ok_or_else(|| {
        Error::invalid(format!(
            "unknown time zone '{name}': use a name such as Asia/Kolkata, or whole hours such as GMT+8"
        ))
    })
}

/// A name of the tz database, or an offset of whole hours, whose sign the database's `Etc/GMT` names invert.
fn parse_zone(name: &str) -> Option<Tz> {
    name.parse().ok().or_else(|| {
        let offset = name.trim_start_matches("GMT").trim_start_matches("UTC");
        let hours: i8 = offset.trim_end_matches(":00").parse().ok()?;
        format!("Etc/GMT{:+}", hours.checked_neg()?).parse().ok()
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

    #[test]
    fn offsets_are_east_of_greenwich() {
        assert_eq!(zone_named("GMT+08:00").unwrap(), Tz::Etc__GMTMinus8);
        assert_eq!(zone_named("'Asia/Tokyo'").unwrap(), Tz::Asia__Tokyo);
        assert!(zone_named("Mars/Olympus").is_err());
    }
}
