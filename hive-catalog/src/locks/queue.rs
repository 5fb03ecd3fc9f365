//! Locks that are granted in order of arrival, by looking at what every other writer has published in a roster.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Hold, Lease, Lock, LockRecord, Phase, Presence, Roster, Space, Turn, Writers};
use crate::model::now_millis;
use crate::{Error, Result};

const STATEMENT_CHARS_SHOWN: usize = 200;

#[derive(Debug, Clone)]
pub(crate) struct LockQueue(pub Arc<dyn Roster>);

/// What a lease publishes.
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

#[derive(Debug)]
struct QueuedLease {
    queue: LockQueue,
    presence: Box<dyn Presence>,
    claims: Mutex<Claims>,
}

impl LockQueue {
    fn claims(&self) -> Result<Vec<(String, Claims)>> {
        // An entry is empty until its owner first asks. It is torn only if that owner has failed.
        let read = |(owner, text): (String, String)| (owner, serde_json::from_str(&text).unwrap_or_default());
        Ok(self.0.living()?.into_iter().map(read).collect())
    }
}

impl Writers for LockQueue {
    fn lease(&self, user: &str, statement: &str) -> Result<Box<dyn Lease>> {
        let statement = statement.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        let statement = statement.take(STATEMENT_CHARS_SHOWN).collect::<String>().trim_end().to_owned();
        let claims = Claims { user: user.to_owned(), process: std::process::id(), statement, ..Claims::default() };
        Ok(Box::new(QueuedLease { queue: self.clone(), presence: self.0.announce("")?, claims: claims.into() }))
    }

    fn is_alive(&self, owner: &str) -> Result<bool> {
        self.0.is_alive(owner)
    }

    fn locks(&self) -> Result<Vec<LockRecord>> {
        let _turn = self.0.take_turn(Turn::Granting)?;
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

    fn take_recovery_turn(&self) -> Result<Hold> {
        self.0.take_turn(Turn::Recovery)
    }
}

impl Lease for QueuedLease {
    fn owner(&self) -> &str {
        self.presence.name()
    }

    fn holds(&self, lock: &Lock) -> bool {
        self.claims.lock().held.iter().any(|held| held.covers(lock))
    }

    fn try_acquire(&self, phase: Phase, locks: &[Lock], aborted: &[String]) -> Result<Option<String>> {
        let _turn = self.queue.0.take_turn(Turn::Granting)?;
        let mut others = self.queue.claims()?;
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
        self.presence.publish(&serde_json::to_string(&*own).map_err(|error| Error::Metastore(error.to_string()))?)?;
        Ok(obstacle)
    }

    fn confirm(&self) -> Result<()> {
        self.presence.confirm()
    }
}
