//! The locks and transactions that clients take against each other. They are kept in memory, and time out.
//!
//! No write ids are given out. A client would put its directories in a table before it has committed, where our own
//! readers take every directory as committed.

use std::collections::BTreeMap;

use hive_thrift::metastore::{self as hms, Fault};

use super::{Answer, Arguments, Refusal};
use crate::model::now_millis;

/// Hive's default, by which its clients pace their heartbeats.
const TIMEOUT_MILLIS: i64 = 300_000;

struct Held {
    request: hms::LockRequest,
    heartbeat: i64,
    acquired: Option<i64>,
}

#[derive(Default)]
pub(super) struct LockTable {
    last_id: i64,
    /// In order of arrival.
    locks: BTreeMap<i64, Held>,
    transactions: BTreeMap<i64, hms::TransactionInfo>,
}

fn conflicts(a: &hms::LockComponent, b: &hms::LockComponent) -> bool {
    let meet = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
    // Sharing a database only keeps it from being dropped.
    let passes = |a: &hms::LockComponent, b: &hms::LockComponent| {
        a.kind == hms::SHARED_READ && a.table.is_none() && b.table.is_some()
    };
    let are_compatible = match (a.kind, b.kind) {
        (hms::EXCLUSIVE, _) | (_, hms::EXCLUSIVE) => passes(a, b) || passes(b, a),
        (hms::SHARED_READ, _) | (_, hms::SHARED_READ) | (hms::SHARED_WRITE, hms::SHARED_WRITE) => true,
        _ => false,
    };
    a.database == b.database && meet(&a.table, &b.table) && meet(&a.partition, &b.partition) && !are_compatible
}

fn transaction_of(request: &hms::LockRequest) -> Option<i64> {
    request.transaction.filter(|id| *id > 0)
}

impl LockTable {
    pub fn answer(&mut self, method: &str, arguments: Arguments) -> Option<Answer<Refusal>> {
        self.expire();
        Some(match method {
            "lock" => arguments.to(|(request,)| self.enqueue(request)),
            "check_lock" => arguments.to(|((id,),)| self.check(id)),
            "unlock" => arguments.to(|((id,),)| self.locks.remove(&id).map(drop).ok_or_else(|| no_lock(id))),
            "heartbeat" => arguments.to(|((lock, transaction),)| self.beat(lock, transaction)),
            "show_locks" => arguments.to(|(request,)| Ok((self.show(request),))),
            "open_txns" => arguments.to(|(request,)| Ok((self.open(request),))),
            "commit_txn" | "abort_txn" => arguments.to(|((id,),)| self.close(id)),
            "get_open_txns" | "get_open_txns_req" => arguments.to(|()| {
                let (highest, unfinished) = (self.next_id(), self.transactions.keys().copied().collect());
                Ok(hms::OpenTransactions { highest, unfinished, ..Default::default() })
            }),
            "get_open_txns_info" => {
                arguments.to(|()| Ok((self.next_id(), self.transactions.values().cloned().collect::<Vec<_>>())))
            }
            "get_latest_txnid_in_conflict" => arguments.to(|()| Ok(0i64)),
            "get_valid_write_ids" => arguments.to(|((tables,),): ((Vec<String>,),)| {
                let all = |table| hms::ValidWriteIds { table, highest: i64::MAX, ..Default::default() };
                Ok((tables.into_iter().map(all).collect::<Vec<_>>(),))
            }),
            "allocate_table_write_ids" => arguments.to(|((database, table),): ((String, String),)| {
                let message = format!("{database}.{table} is transactional, and can only be read through this service");
                Err::<(), _>(Refusal(&[Fault::Meta], message))
            }),
            _ => return None,
        })
    }

    /// Ids follow the clock, so that a restart does not give one out again.
    fn next_id(&mut self) -> i64 {
        self.last_id = now_millis().max(self.last_id + 1);
        self.last_id
    }

    fn expire(&mut self) {
        let is_recent = |heartbeat: i64| heartbeat + TIMEOUT_MILLIS > now_millis();
        self.transactions.retain(|_, open| open.heartbeat.is_some_and(is_recent));
        self.locks.retain(|_, held| match transaction_of(&held.request) {
            Some(id) => self.transactions.contains_key(&id),
            None => is_recent(held.heartbeat),
        });
    }

    fn enqueue(&mut self, request: hms::LockRequest) -> Result<hms::LockResponse, Refusal> {
        self.beat(0, transaction_of(&request).unwrap_or_default())?;
        let id = self.next_id();
        self.locks.insert(id, Held { request, heartbeat: now_millis(), acquired: None });
        self.check(id)
    }

    fn check(&mut self, id: i64) -> Result<hms::LockResponse, Refusal> {
        let own = &self.locks.get(&id).ok_or_else(|| no_lock(id))?.request;
        let transaction = transaction_of(own);
        let others = self.locks.range(..id).map(|(_, held)| &held.request);
        let mut ahead = others.filter(|other| transaction.is_none() || transaction_of(other) != transaction);
        let must_wait =
            ahead.any(|other| itertools::iproduct!(&other.components, &own.components).any(|(a, b)| conflicts(a, b)));
        if let Some(held) = self.locks.get_mut(&id).filter(|_| !must_wait) {
            held.acquired.get_or_insert_with(now_millis);
        }
        self.beat(id, transaction.unwrap_or_default())?;
        Ok(hms::LockResponse { id, state: if must_wait { hms::WAITING } else { hms::ACQUIRED } })
    }

    /// An id of zero is none.
    fn beat(&mut self, lock: i64, transaction: i64) -> Result<(), Refusal> {
        if transaction > 0 {
            self.transactions.get_mut(&transaction).ok_or_else(|| no_transaction(transaction))?.heartbeat =
                Some(now_millis());
        }
        if lock > 0 {
            self.locks.get_mut(&lock).ok_or_else(|| no_lock(lock))?.heartbeat = now_millis();
        }
        Ok(())
    }

    fn show(&self, (database, table): (Option<String>, Option<String>)) -> Vec<hms::LockInfo> {
        let mut shown = Vec::new();
        for (id, Held { request, heartbeat, acquired }) in &self.locks {
            shown.extend((1..).zip(request.components.clone()).map(|(position, component)| hms::LockInfo {
                id: *id,
                database: component.database,
                table: component.table,
                partition: component.partition,
                state: if acquired.is_some() { hms::ACQUIRED } else { hms::WAITING },
                kind: component.kind,
                transaction: transaction_of(request),
                heartbeat: *heartbeat,
                acquired: *acquired,
                user: request.user.clone(),
                host: request.host.clone(),
                agent: request.agent.clone(),
                blocked_by: None,
                component: Some(position),
            }));
        }
        let is_wanted = |wanted: &Option<String>, own: Option<&String>| {
            wanted.as_ref().is_none_or(|name| name.is_empty() || Some(name) == own)
        };
        shown.retain(|lock| is_wanted(&database, Some(&lock.database)) && is_wanted(&table, lock.table.as_ref()));
        shown
    }

    /// Only streaming ingest asks for more than one, and it cannot write here.
    fn open(&mut self, ((), user, host): ((), String, String)) -> Vec<i64> {
        let (id, now) = (self.next_id(), Some(now_millis()));
        self.transactions
            .insert(id, hms::TransactionInfo { id, state: hms::OPEN, user, host, started: now, heartbeat: now });
        vec![id]
    }

    fn close(&mut self, id: i64) -> Result<(), Refusal> {
        self.transactions.remove(&id).map(drop).ok_or_else(|| no_transaction(id))
    }
}

fn no_lock(id: i64) -> Refusal {
    Refusal(&[Fault::NoSuchLock], format!("lock {id} does not exist, or has timed out"))
}

fn no_transaction(id: i64) -> Refusal {
    Refusal(&[Fault::NoSuchTransaction], format!("transaction {id} is not open"))
}
