//! The memory limit, and how operators share it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use datafusion::common::DataFusionError;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use hive_serde::Properties;
use parking_lot::Mutex;

use crate::settings::MEMORY_LIMIT;
use crate::{Error, Result};

/// Where the size of the machine is unknown.
const ASSUMED_BYTES: usize = 8 << 30;

/// What an operator needs to read back what it has spilled, however many others there are.
const FEW_BATCHES: usize = 8 << 20;

/// A pool of the size that the settings give, or else of two thirds of what the machine or its cgroup has.
pub(crate) fn memory_pool(settings: &Properties) -> Result<Arc<dyn MemoryPool>> {
    let limit = stated_limit(settings)?.unwrap_or_else(|| available_bytes() / 3 * 2);
    Ok(Arc::new(Pool { limit, usage: Mutex::default() }))
}

/// The host's pool, or one of the statement's own if the settings ask for another limit.
pub(super) fn statement_pool(host: &Arc<dyn MemoryPool>, settings: &Properties) -> Result<Arc<dyn MemoryPool>> {
    match (stated_limit(settings)?, host.memory_limit()) {
        (None, _) => Ok(Arc::clone(host)),
        (Some(stated), MemoryLimit::Finite(limit)) if stated == limit => Ok(Arc::clone(host)),
        _ => memory_pool(settings),
    }
}

pub(super) fn stated_limit(settings: &Properties) -> Result<Option<usize>> {
    let refusal = |text| Error::invalid(format!("{MEMORY_LIMIT} must be a size such as 512MB or 4GB, not '{text}'"));
    settings.get(MEMORY_LIMIT).map(|text| parse_size(text).ok_or_else(|| refusal(text))).transpose()
}

fn parse_size(text: &str) -> Option<usize> {
    let text = text.trim().to_ascii_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].trim_end_matches("ib").trim_end_matches('b');
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == unit)?;
    let bytes = number.trim().parse::<f64>().ok()? * 1024f64.powi(power as i32);
    (bytes >= 1.0).then_some(bytes as usize)
}

fn available_bytes() -> usize {
    let read = |path: &Path| std::fs::read_to_string(path).unwrap_or_default();
    let machine = read("/proc/meminfo".as_ref()).lines().find_map(|line| parse_size(line.strip_prefix("MemTotal:")?));
    let groups = read("/proc/self/cgroup".as_ref());
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let root = Path::new("/sys/fs/cgroup");
    let limit_files = Path::new(own_group).ancestors().map(|group| root.join(group).join("memory.max"));
    let limits =
        limit_files.chain([root.join("memory/memory.limit_in_bytes")]).filter_map(|file| parse_size(&read(&file)));
    limits.fold(machine.unwrap_or(ASSUMED_BYTES), usize::min)
}

/// Operators that can spill take what they like of three fifths of the limit, and beyond that only an equal share.
/// The rest stays free for those that cannot. Equal shares alone would have a sort spill with most memory unused.
///
/// An exchange takes what it likes of only one fifth, since it cannot be made to give anything back.
///
/// A small holder may overdraw the limit by a quarter. It is mostly a merge, which is about to free far more, or a sort
/// that has spilled all it had and needs room for one batch.
#[derive(Debug)]
struct Pool {
    limit: usize,
    usage: Mutex<Usage>,
}

#[derive(Debug, Default)]
struct Usage {
    bytes: usize,
    spilling_consumers: usize,
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "hive"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.usage.lock().spilling_consumers += usize::from(consumer.can_spill());
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.usage.lock().spilling_consumers -= usize::from(consumer.can_spill());
    }

    fn grow(&self, _: &MemoryReservation, additional: usize) {
        self.usage.lock().bytes += additional;
    }

    fn shrink(&self, _: &MemoryReservation, shrink: usize) {
        self.usage.lock().bytes -= shrink;
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> datafusion::common::Result<()> {
        let mut usage = self.usage.lock();
        let total = usage.bytes.saturating_add(additional);
        let own = reservation.size().saturating_add(additional);
        let share = (self.limit / 5 * 2 / usage.spilling_consumers.max(1)).max(FEW_BATCHES.min(self.limit / 6));
        let is_exchange = reservation.consumer().name().starts_with("RepartitionExec");
        let overdrawn = self.limit.saturating_add(self.limit / 4);
        let ceiling = match reservation.consumer().can_spill() {
            true if own > share && is_exchange => self.limit / 5,
            true if reservation.size() == 0 && own <= self.limit / 4 && !is_exchange => overdrawn,
            true if own > share => self.limit / 5 * 3,
            false if own <= self.limit / 8 => overdrawn,
            _ => self.limit,
        };
        if total > ceiling {
            let megabytes = self.limit as f64 / f64::from(1 << 20);
            let message = format!("the statement needs more than {megabytes:.0} MB of memory; raise {MEMORY_LIMIT}");
            return Err(DataFusionError::ResourcesExhausted(message));
        }
        usage.bytes = total;
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.usage.lock().bytes
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{MEMORY_LIMIT}={}", self.limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_the_usual_units() {
        assert_eq!(["2g", "2 GB", "2GiB", "2048mb", "2147483648"].map(parse_size), [Some(2 << 30); 5]);
        assert_eq!(["", "max", "0", "-1g", "2 parsecs"].map(parse_size), [None; 5]);
    }

    #[test]
    fn a_sort_with_nothing_to_spill_gets_a_batch() {
        let pool = memory_pool(&Properties::from([(MEMORY_LIMIT.into(), "1000".into())])).unwrap();
        let [exchange, full, empty] = ["RepartitionExec[0]", "full", "empty"]
            .map(|name| MemoryConsumer::new(name).with_can_spill(true).register(&pool));
        exchange.try_grow(200).unwrap();
        assert!(exchange.try_grow(1).is_err());
        full.try_grow(400).unwrap();
        empty.try_grow(250).unwrap();
        assert!(empty.try_grow(1).is_err());
    }

    #[test]
    fn a_sort_leaves_room_for_a_join() {
        let pool = memory_pool(&Properties::from([(MEMORY_LIMIT.into(), "1000".into())])).unwrap();
        let sort = MemoryConsumer::new("sort").with_can_spill(true).register(&pool);
        let join = MemoryConsumer::new("join").register(&pool);
        sort.try_grow(600).unwrap();
        assert!(sort.try_grow(1).is_err());
        join.try_grow(400).unwrap();
        assert!(join.try_grow(1).unwrap_err().to_string().contains(MEMORY_LIMIT));
    }
}
