//! Locks that are granted in order of arrival, by looking at what every other writer has published in a roster.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Hold, Lease, Listing, Lock, LockRecord, Phase, Presence, Roster, Space, Writers};
use crate::Result;
use crate::model::now_millis;

const STATEMENT_CHARS_SHOWN: usize = 200;

#[derive(Debug)]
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
    presence: Box<dyn Presence>,
    claims: Mutex<Claims>,
}

fn read_claims(listing: Listing) -> Vec<(String, Claims)> {
    // An entry is empty until its owner first asks. It is torn only if that owner has failed.
    listing.into_iter().map(|(owner, text)| (owner, serde_json::from_str(&text).unwrap_or_default())).collect()
}

impl Writers for LockQueue {
    fn lease(&self, user: &str, statement: &str) -> Result<Box<dyn Lease>> {
        let statement = statement.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        let statement = statement.take(STATEMENT_CHARS_SHOWN).collect::<String>().trim_end().to_owned();
        let claims = Claims { user: user.to_owned(), process: std::process::id(), statement, ..Claims::default() };
        Ok(Box::new(QueuedLease { presence: self.0.announce("")?, claims: claims.into() }))
    }

    fn is_alive(&self, owner: &str) -> Result<bool> {
        self.0.is_alive(owner)
    }

    fn locks(&self) -> Result<Vec<LockRecord>> {
        let mut records = Vec::new();
        for (owner, claims) in read_claims(self.0.living()?) {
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
                    in_hive: None,
                }));
            }
        }
        Ok(records)
    }

    fn take_recovery_turn(&self) -> Result<Hold> {
        self.0.take_recovery_turn()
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
        let (mut own, mut obstacle) = (self.claims.lock(), None);
        self.presence.revise(&mut |listing| {
            let mut others = read_claims(listing);
            others.retain(|(owner, _)| owner != self.owner() && (phase == Phase::Move || !aborted.contains(owner)));
            let was_waiting = own.waiting.is_some();
            obstacle = own.ask(phase, locks, &others);
            (obstacle.is_none() || !was_waiting).then(|| serde_json::json!(*own).to_string())
        })?;
        Ok(obstacle)
    }

    fn confirm(&self) -> Result<()> {
        self.presence.confirm()
    }
}

impl Claims {
    /// Takes the locks, or else a place in the queue, and then says what is in the way.
    fn ask(&mut self, phase: Phase, locks: &[Lock], others: &[(String, Self)]) -> Option<String> {
        let last_ticket = others.iter().filter_map(|(_, other)| Some(other.waiting.as_ref()?.ticket)).max();
        let ticket = self.waiting.as_ref().map_or(last_ticket.unwrap_or(0) + 1, |request| request.ticket);
        let obstacle = others.iter().find_map(|(_, other)| {
            // One who waits in an earlier phase may be waiting for us.
            let ahead = other.waiting.iter().filter(|request| request.phase >= phase && request.ticket < ticket);
            let mut theirs = other.held.iter().chain(ahead.flat_map(|request| &request.locks));
            let lock = theirs.find(|theirs| locks.iter().any(|lock| lock.conflicts(theirs)))?;
            Some(format!("{lock}, which process {} has locked for: {}", other.process, other.statement))
        });
        self.waiting = obstacle.as_ref().map(|_| Request { phase, ticket, locks: locks.to_vec() });
        if obstacle.is_none() {
            self.since.get_or_insert_with(now_millis);
            self.held.extend_from_slice(locks);
        }
        obstacle
    }
}
