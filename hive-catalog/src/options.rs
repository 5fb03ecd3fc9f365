//! What a statement tells the warehouse about itself, and the settings that the warehouse honours.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use hive_serde::{Notices, Properties};

use crate::layout::DEFAULT_PARTITION;
use crate::{Error, Result};

/// Is given a message for the user, at once, when a statement starts to wait for a lock.
pub type WaitListener = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone, Default)]
pub struct TransactionOptions {
    pub settings: Arc<Properties>,
    pub notices: Notices,
    pub user: String,
    /// Shown to those who wait for its locks.
    pub statement: String,
    pub on_wait: Option<WaitListener>,
    /// Once set, a wait ends and nothing is committed.
    pub cancelled: Arc<AtomicBool>,
}

impl TransactionOptions {
    pub(crate) fn lock_timeout(&self) -> Result<Duration> {
        let pause = duration_setting(&self.settings, "hive.lock.sleep.between.retries", Duration::from_secs(60))?;
        Ok(seconds(pause.as_secs_f64() * number_setting(&self.settings, "hive.lock.numretries", 100.0)?))
    }

    /// How long removed data stays in the trash.
    pub(crate) fn trash_retention(&self) -> Result<Duration> {
        Ok(seconds(60.0 * number_setting(&self.settings, "fs.trash.interval", 24.0 * 60.0)?))
    }
}

impl fmt::Debug for TransactionOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TransactionOptions").field("user", &self.user).finish_non_exhaustive()
    }
}

pub(crate) fn default_partition_name(settings: &Properties) -> &str {
    let name = settings.get("hive.exec.default.partition.name");
    name.filter(|name| !name.is_empty()).map_or(DEFAULT_PARTITION, String::as_str)
}

fn seconds(count: f64) -> Duration {
    Duration::try_from_secs_f64(count).unwrap_or(Duration::MAX)
}

fn amount(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| *number >= 0.0 && number.is_finite())
}

pub(crate) fn number_setting(settings: &Properties, key: &str, default: f64) -> Result<f64> {
    let Some(text) = settings.get(key) else { return Ok(default) };
    amount(text).ok_or_else(|| Error::invalid(format!("{key} is '{text}', and must be a number, zero or more")))
}

/// A whole number with one of Hadoop's units, as in `128m`.
pub(crate) fn size_setting(settings: &Properties, key: &str) -> Result<Option<u64>> {
    let Some(text) = settings.get(key).map(|text| text.trim().to_lowercase()) else { return Ok(None) };
    let power = "kmgt".chars().position(|unit| text.ends_with(unit)).map_or(0, |position| position + 1);
    let count = text[..text.len() - power.min(1)].parse::<u64>().ok();
    let size = count.and_then(|count| count.checked_mul(1 << (10 * power))).filter(|size| *size > 0);
    size.map(Some).ok_or_else(|| Error::invalid(format!("{key} is '{text}', and must be a number such as 3 or 128m")))
}

/// A number with one of Hive's units, or else of seconds.
pub(crate) fn duration_setting(settings: &Properties, key: &str, default: Duration) -> Result<Duration> {
    let Some(text) = settings.get(key) else { return Ok(default) };
    let (count, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit.trim().to_lowercase().as_str() {
        "ms" | "msec" | "msecs" => Some(0.001),
        "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(86_400.0),
        _ => None,
    };
    let length = amount(count).zip(unit).map(|(count, unit)| seconds(count * unit));
    length.ok_or_else(|| Error::invalid(format!("{key} is '{text}', and must be a time such as 30s or 500ms")))
}
