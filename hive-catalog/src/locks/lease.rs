//! Asking for locks, and waiting for them.

use std::fmt::Debug;
use std::time::Duration;

use super::{Hold, Lock, Phase, coarsen};
use crate::Result;

const LONGEST_PAUSE: Duration = Duration::from_millis(16);

/// Those who write to a warehouse, in all processes.
pub(crate) trait Writers: Debug + Send + Sync {
    fn lease(&self, user: &str, statement: &str) -> Result<Box<dyn Lease>>;
    /// Once this is false, that owner can commit nothing more.
    fn is_alive(&self, owner: &str) -> Result<bool>;
    fn locks(&self) -> Result<Vec<LockRecord>>;
    /// Waits until nobody else is undoing a dead writer's commit, and keeps them from it.
    fn take_recovery_turn(&self) -> Result<Hold>;
}

/// One statement's locks, which end when it is dropped.
pub(crate) trait Lease: Debug + Send + Sync {
    /// Unique, and fit for a file's name.
    fn owner(&self) -> &str;
    fn holds(&self, lock: &Lock) -> bool;
    /// Takes the locks, or joins the queue and says what is in the way.
    fn try_acquire(&self, phase: Phase, locks: &[Lock], aborted: &[String]) -> Result<Option<String>>;
    /// Fails if others may have taken the owner for dead, as after a broken connection.
    fn confirm(&self) -> Result<()>;
}

/// A lock that is held or waited for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LockRecord {
    /// The same for all the locks of a statement, and its [`TransactionRecord::owner`](crate::TransactionRecord).
    pub owner: String,
    pub database: String,
    pub table: Option<String>,
    pub partition: Option<String>,
    /// Hive's name for this kind of lock.
    pub kind: &'static str,
    /// Milliseconds since the epoch, or `None` while it is waited for.
    pub acquired: Option<i64>,
    pub user: String,
    pub process: u32,
    pub statement: String,
    pub in_hive: Option<HiveLock>,
}

/// What Hive's metastore says of a lock besides.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HiveLock {
    pub id: String,
    pub blocked_by: Option<i64>,
    pub transaction: Option<i64>,
    pub heartbeat: i64,
    pub host: String,
}

/// What a statement does while it waits.
pub(crate) trait Waiter {
    /// The owners of aborted transactions, whose locks on tables no longer count.
    fn aborted_owners(&self) -> Result<Vec<String>>;
    /// Called between tries, with a description of the obstacle. An error ends the wait.
    fn keep_waiting(&mut self, obstacle: &str) -> Result<()>;
}

impl dyn Lease {
    /// Waits until all the locks can be had. After an error the lease must be dropped.
    pub fn acquire(&self, phase: Phase, locks: Vec<Lock>, waiter: &mut dyn Waiter) -> Result<()> {
        let locks = coarsen(locks.into_iter().filter(|lock| !self.holds(lock)).collect());
        if locks.is_empty() {
            return Ok(());
        }
        let mut aborted = waiter.aborted_owners()?;
        let mut pause = Duration::from_micros(500);
        while let Some(obstacle) = self.try_acquire(phase, &locks, &aborted)? {
            waiter.keep_waiting(&obstacle)?;
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
            aborted = waiter.aborted_owners()?;
        }
        Ok(())
    }
}
