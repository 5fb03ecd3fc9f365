//! One statement's locks in Hive's metastore, and their heartbeats.

use std::fs::File;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use hive_thrift::metastore as hms;
use itertools::Itertools;
use parking_lot::Mutex;

use super::client::{Client, Release};
use super::connection::{Failure, found};
use super::writers::{HiveWriters, own_component, signer};
use crate::locks::{HiveTerms, Lease, Lock, Phase, Writers};
use crate::{Error, Result};

const BEATS_PER_TIMEOUT: u32 = 5;
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// What a lease keeps alive.
#[derive(Debug)]
pub(super) struct Vitals {
    locks: Mutex<Vec<i64>>,
    pub transactions: Mutex<Vec<i64>>,
    /// When the last heartbeat that reached all the locks began. Unlike an `Instant`, this runs on during a suspend.
    confirmed: Mutex<SystemTime>,
}

impl Vitals {
    pub fn beat(&self, client: &Client) -> Result<()> {
        let (began, locks, transactions) =
            (SystemTime::now(), self.locks.lock().clone(), self.transactions.lock().clone());
        for id in locks {
            if found(client.ask::<()>("heartbeat", &((id, 0i64),)))?.is_none() {
                *self.confirmed.lock() = SystemTime::UNIX_EPOCH;
                return Err(Error::LockTimeout("the statement has lost its locks in Hive's metastore".to_owned()));
            }
        }
        *self.confirmed.lock() = began;
        // One that was aborted fails at its commit.
        transactions.into_iter().for_each(|id| drop(client.ask::<()>("heartbeat", &((0i64, id),))));
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct HiveLease {
    writers: HiveWriters,
    owner: String,
    user: String,
    vitals: Arc<Vitals>,
    held: Mutex<Vec<Lock>>,
    granted: Mutex<Vec<hms::LockComponent>>,
    /// The request in the queue, and since when.
    waiting: Mutex<Option<(i64, Instant)>>,
    _file: Option<File>,
    /// Closing it stops the heartbeats.
    _beating: mpsc::Sender<()>,
}

impl HiveLease {
    pub fn open(writers: &HiveWriters, user: &str) -> Result<Self> {
        let owner = uuid::Uuid::new_v4().simple().to_string();
        let interval = writers.client.lock_timeout()? / BEATS_PER_TIMEOUT;
        let (locks, transactions) = Default::default();
        let vitals = Arc::new(Vitals { locks, transactions, confirmed: SystemTime::now().into() });
        let (beating, stopped) = mpsc::channel();
        let (client, beaten) = (writers.client.clone(), vitals.clone());
        let heart = move || {
            while stopped.recv_timeout(interval) == Err(mpsc::RecvTimeoutError::Timeout) {
                // The statement hears of a failure when it next confirms its locks.
                let _ = beaten.beat(&client);
            }
        };
        std::thread::Builder::new()
            .name("hive-heartbeat".into())
            .spawn(heart)
            .map_err(Error::io("start", &"a thread"))?;
        writers.leases.lock().insert(owner.clone(), Arc::downgrade(&vitals));
        let (held, granted, waiting) = Default::default();
        let (writers, user, _file) = (writers.clone(), user.to_owned(), writers.announce(&owner));
        let lease = Self { writers, owner, user, vitals, held, granted, waiting, _file, _beating: beating };
        lease.request(vec![own_component(hms::SHARED_READ, &lease.owner)])?;
        Ok(lease)
    }

    fn request(&self, components: Vec<hms::LockComponent>) -> Result<hms::LockResponse> {
        let client = &self.writers.client;
        let arguments = (client.lock_request(&self.user, &self.owner, components),);
        let response: hms::LockResponse = match client.tell("lock", &arguments) {
            Err(Failure::Broken(_)) => {
                // The metastore may have taken the request whose answer was lost.
                let known = self.vitals.locks.lock().clone();
                let is_stray = |lock: &hms::LockInfo| {
                    lock.agent.as_deref().and_then(signer) == Some(&self.owner) && !known.contains(&lock.id)
                };
                let strays = client.locks(None, None)?.into_iter().filter(is_stray).map(|lock| lock.id);
                strays.unique().try_for_each(|id| client.unlock(id))?;
                client.tell("lock", &arguments)?
            }
            reply => reply?,
        };
        self.vitals.locks.lock().push(response.id);
        Ok(response)
    }

    /// Like [`Lease::try_acquire`]. A repeated try first pauses, the longer the longer it has waited.
    pub fn try_components(&self, components: Vec<hms::LockComponent>) -> Result<Option<String>> {
        let mut waiting = self.waiting.lock();
        let response = match *waiting {
            None => self.request(components.clone())?,
            Some((id, since)) => {
                std::thread::sleep((since.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
                self.writers.client.ask("check_lock", &((id,),))?
            }
        };
        if response.state == hms::ACQUIRED {
            *waiting = None;
            self.granted.lock().extend(components);
            return Ok(None);
        }
        waiting.get_or_insert((response.id, Instant::now()));
        self.obstacle(response.id, &components).map(Some)
    }

    /// Describes what is ahead of a request, and frees what of that is held by dead writers of ours.
    fn obstacle(&self, request: i64, components: &[hms::LockComponent]) -> Result<String> {
        let mut ahead = Vec::new();
        for database in components.iter().map(|component| &component.database).unique() {
            let locks = self.writers.client.locks(Some(database), None)?.into_iter();
            ahead.extend(locks.filter(|lock| lock.id < request && components.iter().any(|own| may_block(lock, own))));
        }
        for owner in ahead.iter().filter_map(|lock| signer(lock.agent.as_ref()?)).unique() {
            if !self.writers.is_alive(owner)? {
                self.writers.bury(owner)?;
            }
        }
        let Some(lock) = ahead.into_iter().min_by_key(|lock| lock.id) else { return Ok("a table".to_owned()) };
        let hms::LockInfo { id, database, user, host, .. } = &lock;
        let object = match (&lock.table, &lock.partition) {
            (Some(table), Some(partition)) => format!("partition {partition} of {database}.{table}"),
            (Some(table), None) => format!("table {database}.{table}"),
            (None, _) => format!("database {database}"),
        };
        Ok(format!("{object}, on which {user}@{host} has lock {id} for: {}", lock.agent.as_deref().unwrap_or_default()))
    }

    fn component(&self, lock: &Lock) -> Option<hms::LockComponent> {
        let (database, table, partition, admits_readers) = match lock.in_hive_terms()? {
            HiveTerms::Directory(path) => {
                let name = format!("directory_{:08x}", crc32fast::hash(path.as_bytes()));
                return Some(own_component(hms::EXCLUSIVE, &name));
            }
            HiveTerms::Object { database, table, partition, admits_readers } => {
                (database, table, partition, admits_readers)
            }
        };
        let kind = match (admits_readers, self.writers.client.release) {
            (false, _) => hms::EXCLUSIVE,
            (true, Release::Four) => hms::EXCLUSIVE_WRITE,
            (true, _) => hms::SHARED_WRITE,
        };
        let (level, operation) = (level_of(&table, &partition), Some(hms::NOT_TRANSACTIONAL));
        Some(hms::LockComponent { kind, level, database, table, partition, operation, is_transactional: None })
    }
}

pub(super) fn level_of(table: &Option<String>, partition: &Option<String>) -> i32 {
    match (table, partition) {
        (None, _) => hms::DATABASE_LEVEL,
        (_, None) => hms::TABLE_LEVEL,
        _ => hms::PARTITION_LEVEL,
    }
}

fn may_block(lock: &hms::LockInfo, own: &hms::LockComponent) -> bool {
    let meet = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
    let is_harmless =
        lock.kind == hms::SHARED_READ && (own.kind != hms::EXCLUSIVE || lock.table.is_none() && own.table.is_some());
    lock.database == own.database
        && meet(&lock.table, &own.table)
        && meet(&lock.partition, &own.partition)
        && !is_harmless
}

impl Lease for HiveLease {
    fn owner(&self) -> &str {
        &self.owner
    }

    fn holds(&self, lock: &Lock) -> bool {
        self.held.lock().iter().any(|held| held.covers(lock))
    }

    fn try_acquire(&self, _: Phase, locks: &[Lock], _: &[String]) -> Result<Option<String>> {
        // Hive would have a request wait for its own maker's earlier one.
        let granted = self.granted.lock().clone();
        let is_granted = |new: &hms::LockComponent| {
            let is_within = |old: &Option<String>, new: &Option<String>| old.is_none() || old == new;
            granted.iter().any(|old| {
                old.database == new.database
                    && is_within(&old.table, &new.table)
                    && is_within(&old.partition, &new.partition)
            })
        };
        let components = locks.iter().filter_map(|lock| self.component(lock)).filter(|new| !is_granted(new));
        let components = components.dedup().collect_vec();
        let obstacle = if components.is_empty() { None } else { self.try_components(components)? };
        if obstacle.is_none() {
            self.held.lock().extend_from_slice(locks);
        }
        Ok(obstacle)
    }

    fn confirm(&self) -> Result<()> {
        let (age, client) = (self.vitals.confirmed.lock().elapsed(), &self.writers.client);
        if age.unwrap_or(Duration::MAX) < client.lock_timeout()? / 2 { Ok(()) } else { self.vitals.beat(client) }
    }
}

impl Drop for HiveLease {
    fn drop(&mut self) {
        self.writers.leases.lock().remove(&self.owner);
        let locks = std::mem::take(&mut *self.vitals.locks.lock());
        // If this fails, the file that stays tells the next process to do it.
        if locks.into_iter().try_for_each(|id| self.writers.client.unlock(id)).is_ok() {
            self.writers.withdraw(&self.owner);
        }
    }
}
