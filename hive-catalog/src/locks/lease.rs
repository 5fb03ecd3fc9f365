//! Asking for locks, and waiting for them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::presence::{self, Presence};
use super::{Lock, Phase, Space, coarsen};
use crate::model::now_millis;
use crate::{Error, Result};

const LONGEST_PAUSE: Duration = Duration::from_millis(16);
const STATEMENT_CHARS_SHOWN: usize = 200;

/// The folder of leases. Its own file lock makes looking and granting one step.
#[derive(Debug, Clone)]
pub(crate) struct Writers {
    pub folder: PathBuf,
}

/// The contents of a lease's file.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Claims {
    user: String,
    process: u32,
    statement: String,
    /// When the first lock was granted, in milliseconds since the epoch.
    since: Option<i64>,
    held: Vec<Lock>,
    waiting: Option<Request>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Request {
    phase: Phase,
    /// The place in the queue.
    ticket: u64,
    locks: Vec<Lock>,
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
}

/// What a statement does while it waits.
pub(crate) trait Waiter {
    /// The owners of aborted transactions, whose locks on tables no longer count.
    fn aborted_owners(&self) -> Result<Vec<String>>;
    /// Called between tries, with a description of the obstacle. An error ends the wait.
    fn keep_waiting(&mut self, obstacle: &str) -> Result<()>;
}

#[derive(Debug)]
pub(crate) struct Lease {
    writers: Writers,
    presence: Presence,
    claims: Mutex<Claims>,
}

impl Writers {
    pub fn lease(&self, user: &str, statement: &str) -> Result<Lease> {
        let statement = statement.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        let statement = statement.take(STATEMENT_CHARS_SHOWN).collect::<String>().trim_end().to_owned();
        let claims = Claims { user: user.to_owned(), process: std::process::id(), statement, ..Claims::default() };
        Ok(Lease { writers: self.clone(), presence: Presence::announce(&self.folder, "")?, claims: claims.into() })
    }

    pub fn is_alive(&self, owner: &str) -> Result<bool> {
        Ok(presence::open_if_alive(&self.folder.join(owner))?.is_some())
    }

    pub fn locks(&self) -> Result<Vec<LockRecord>> {
        let _turn = self.take_turn()?;
        let mut records = Vec::new();
        for (owner, claims) in self.claims()? {
            let waiting = claims.waiting.iter().flat_map(|request| &request.locks).map(|lock| (lock, None));
            for (lock, acquired) in claims.held.iter().map(|lock| (lock, claims.since)).chain(waiting) {
                let kind = match (lock.space, lock.exclusive) {
                    (Space::Data, _) => "EXCL_WRITE",
                    (_, true) => "EXCLUSIVE",
                    (_, false) => "SHARED_WRITE",
                };
                records.extend(lock.object().map(|(database, table, partition)| LockRecord {
                    owner: owner.clone(),
                    database,
                    table,
                    partition,
                    kind,
                    acquired,
                    user: claims.user.clone(),
                    process: claims.process,
                    statement: claims.statement.clone(),
                }));
            }
        }
        Ok(records)
    }

    fn take_turn(&self) -> Result<File> {
        let folder = File::open(&self.folder).and_then(|folder| folder.lock().map(|()| folder));
        folder.map_err(Error::io("lock", &self.folder.display()))
    }

    fn claims(&self) -> Result<Vec<(String, Claims)>> {
        let read = |(owner, file): (String, File)| {
            let text = io::read_to_string(file).map_err(Error::io("read a lock in", &self.folder.display()))?;
            // A file is empty until its owner first asks. It is torn only if that owner has failed.
            Ok((owner, serde_json::from_str(&text).unwrap_or_default()))
        };
        presence::living(&self.folder)?.into_iter().map(read).collect()
    }
}

impl Lease {
    pub fn owner(&self) -> &str {
        &self.presence.name
    }

    pub fn holds(&self, lock: &Lock) -> bool {
        self.claims.lock().held.iter().any(|held| held.covers(lock))
    }

    /// Waits until all the locks can be had. After an error the lease must be dropped.
    pub fn acquire(&self, phase: Phase, locks: Vec<Lock>, waiter: &mut dyn Waiter) -> Result<()> {
        let missing: BTreeSet<_> = locks.into_iter().filter(|lock| !self.holds(lock)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let locks = coarsen(missing);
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

    /// Takes the locks, or joins the queue and says what is in the way.
    pub fn try_acquire(&self, phase: Phase, locks: &[Lock], aborted: &[String]) -> Result<Option<String>> {
        let _turn = self.writers.take_turn()?;
        let mut others = self.writers.claims()?;
        others.retain(|(owner, _)| owner != self.owner() && (phase == Phase::Move || !aborted.contains(owner)));
        let mut own = self.claims.lock();
        let last_ticket = others.iter().filter_map(|(_, other)| Some(other.waiting.as_ref()?.ticket)).max();
        let ticket = own.waiting.as_ref().map_or(last_ticket.unwrap_or(0) + 1, |request| request.ticket);
        let obstacle = others.iter().find_map(|(_, other)| {
            // One who waits in an earlier phase may be waiting for us.
            let ahead = other.waiting.iter().filter(|request| request.phase >= phase && request.ticket < ticket);
            let mut theirs = other.held.iter().chain(ahead.flat_map(|request| &request.locks));
            let lock = theirs.find(|theirs| locks.iter().any(|lock| lock.conflicts(theirs)))?;
            Some(format!("{lock}, which process {} has locked for: {}", other.process, other.statement))
        });
        match (&obstacle, &own.waiting) {
            (Some(_), Some(_)) => return Ok(obstacle),
            (Some(_), None) => own.waiting = Some(Request { phase, ticket, locks: locks.to_vec() }),
            (None, _) => {
                own.waiting = None;
                own.since.get_or_insert_with(now_millis);
                own.held.extend_from_slice(locks);
            }
        }
        self.publish(&own).map_err(Error::io("write a lock in", &self.writers.folder.display()))?;
        Ok(obstacle)
    }

    fn publish(&self, claims: &Claims) -> io::Result<()> {
        let text = serde_json::to_vec(claims)?;
        self.presence.file.write_all_at(&text, 0)?;
        self.presence.file.set_len(text.len() as u64)
    }
}
