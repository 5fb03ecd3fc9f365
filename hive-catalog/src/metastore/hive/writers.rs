//! Who holds Hive's locks, and whether they live.
//!
//! A lock of Hive's outlives its process, for good if the metastore runs no housekeeping. So each of our leases holds a
//! lock on a name of its own, and whoever finds that one without a recent heartbeat frees all the lease's locks. On the
//! lease's own machine a file lock tells of its death at once.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Instant;

use hive_thrift::metastore as hms;
use itertools::Itertools;
use parking_lot::Mutex;

use super::client::Client;
use super::connection::{Reply, found};
use super::lease::{HiveLease, Vitals};
use crate::locks::{HiveLock, Hold, Lease, Writers};
use crate::model::now_millis;
use crate::{Error, LockRecord, Result};

/// No such database exists. Locks on its tables stand for what Hive has no locks for.
const OWN_DATABASE: &str = "datafusion_hive";
const AGENT: &str = "datafusion-hive";

#[derive(Debug, Clone)]
pub(crate) struct HiveWriters {
    pub(super) client: Arc<Client>,
    /// Has a file for each lease of this user on this machine.
    folder: Option<PathBuf>,
    pub(super) leases: Arc<Mutex<HashMap<String, Weak<Vitals>>>>,
}

/// How a lease signs its locks and transactions.
pub(super) fn signature(owner: &str) -> String {
    format!("{AGENT} {owner} {}", std::process::id())
}

pub(super) fn signer(text: &str) -> Option<&str> {
    text.split(' ').skip_while(|word| *word != AGENT).nth(1).filter(|owner| is_owner(owner))
}

fn is_owner(name: &str) -> bool {
    name.len() == 32 && name.bytes().all(|digit| digit.is_ascii_hexdigit())
}

pub(super) fn own_component(kind: i32, name: &str) -> hms::LockComponent {
    let (database, table) = (OWN_DATABASE.to_owned(), Some(name.to_owned()));
    let operation = Some(hms::NOT_TRANSACTIONAL);
    hms::LockComponent { kind, level: hms::TABLE_LEVEL, database, table, operation, ..Default::default() }
}

impl Client {
    pub fn lock_request(&self, user: &str, owner: &str, components: Vec<hms::LockComponent>) -> hms::LockRequest {
        let user = if user.is_empty() { &self.user } else { user }.to_owned();
        hms::LockRequest { components, transaction: None, user, host: self.host.clone(), agent: Some(signature(owner)) }
    }

    pub fn locks(&self, database: Option<&str>, table: Option<&str>) -> Reply<Vec<hms::LockInfo>> {
        self.ask("show_locks", &((database.map(str::to_owned), table.map(str::to_owned)),)).map(|(locks,)| locks)
    }

    pub fn unlock(&self, id: i64) -> Reply<()> {
        found(self.ask::<()>("unlock", &((id,),))).map(drop)
    }
}

impl HiveWriters {
    pub(super) fn new(client: Arc<Client>) -> Self {
        let folder =
            dirs::cache_dir().map(|cache| cache.join(AGENT).join("leases").join(&client.host).join(&client.id));
        let writers = Self { client, folder, leases: Arc::default() };
        // The locks of a killed process would hold up Hive too.
        for entry in writers.folder.iter().flat_map(fs::read_dir).flatten().flatten() {
            let _ = entry.file_name().to_str().filter(|owner| writers.has_died_here(owner)).map(|at| writers.bury(at));
        }
        writers
    }

    /// Makes the file whose lock says that `owner` lives. Without one, only heartbeats do.
    pub(super) fn announce(&self, owner: &str) -> Option<File> {
        let folder = self.folder.as_ref()?;
        let make = || {
            let unnamed = folder.join(format!(".{owner}"));
            let file = fs::create_dir_all(folder).and_then(|()| File::create_new(&unnamed))?;
            file.lock()?;
            fs::rename(unnamed, folder.join(owner)).map(|()| file)
        };
        io::Result::ok(make())
    }

    pub(super) fn withdraw(&self, owner: &str) {
        let _ = self.folder.as_ref().map(|folder| fs::remove_file(folder.join(owner)));
    }

    fn has_died_here(&self, owner: &str) -> bool {
        let file =
            self.folder.as_ref().filter(|_| is_owner(owner)).and_then(|folder| File::open(folder.join(owner)).ok());
        file.is_some_and(|file| file.try_lock_shared().is_ok())
    }

    fn is_overdue(&self, heartbeat: i64) -> Result<bool> {
        let deadline = heartbeat.saturating_add(self.client.lock_timeout()?.as_millis() as i64);
        if now_millis() <= deadline {
            return Ok(false);
        }
        // Only the metastore's own clock may condemn, and a new lock shows it.
        let probe = HiveLease::open(self, "")?;
        Ok(self.client.locks(Some(OWN_DATABASE), Some(probe.owner()))?.iter().any(|lock| lock.heartbeat > deadline))
    }

    /// Frees the locks of a dead lease, oldest first: the one that says that it lives.
    pub(super) fn bury(&self, owner: &str) -> Result<()> {
        let locks = self.client.locks(None, None)?;
        let own = locks.iter().filter(|lock| lock.agent.as_deref().and_then(signer) == Some(owner));
        for (id, transaction) in own.map(|lock| (lock.id, lock.transaction.filter(|id| *id > 0))).sorted().dedup() {
            transaction
                .map_or_else(|| self.client.unlock(id), |transaction| self.client.abort(transaction).map(drop))?;
        }
        self.withdraw(owner);
        Ok(())
    }

    pub(super) fn vitals(&self, owner: &str) -> Option<Arc<Vitals>> {
        self.leases.lock().get(owner)?.upgrade()
    }

    /// Fails if the lease has lost its locks. Otherwise they are good for a whole time-out more.
    pub(super) fn require(&self, owner: &str) -> Result<()> {
        self.vitals(owner).map_or(Ok(()), |vitals| vitals.beat(&self.client))
    }
}

impl Writers for HiveWriters {
    fn lease(&self, user: &str, _: &str) -> Result<Box<dyn Lease>> {
        Ok(Box::new(HiveLease::open(self, user)?))
    }

    /// What is not one of our leases is Hive's to judge.
    fn is_alive(&self, owner: &str) -> Result<bool> {
        if !is_owner(owner) {
            return Ok(true);
        }
        let Some(lock) = self.client.locks(Some(OWN_DATABASE), Some(owner))?.pop() else { return Ok(false) };
        if self.has_died_here(owner) || self.is_overdue(lock.heartbeat)? {
            return self.bury(owner).map(|()| false);
        }
        Ok(true)
    }

    fn locks(&self) -> Result<Vec<LockRecord>> {
        let record = |lock: hms::LockInfo| LockRecord {
            owner: lock.agent.as_deref().and_then(signer).unwrap_or_default().to_owned(),
            database: lock.database,
            table: lock.table,
            partition: lock.partition,
            kind: match lock.kind {
                hms::SHARED_READ => "SHARED_READ",
                hms::SHARED_WRITE => "SHARED_WRITE",
                hms::EXCLUSIVE_WRITE => "EXCL_WRITE",
                _ => "EXCLUSIVE",
            },
            acquired: (lock.state == hms::ACQUIRED).then(|| lock.acquired.unwrap_or_default()),
            user: lock.user,
            process: 0,
            statement: lock.agent.unwrap_or_default(),
            in_hive: Some(HiveLock {
                id: format!("{}.{}", lock.id, lock.component.unwrap_or_default()),
                blocked_by: lock.blocked_by.filter(|id| *id > 0),
                transaction: lock.transaction.filter(|id| *id > 0),
                heartbeat: lock.heartbeat,
                host: lock.host,
            }),
        };
        Ok(self
            .client
            .locks(None, None)?
            .into_iter()
            .filter(|lock| lock.database != OWN_DATABASE)
            .map(record)
            .collect())
    }

    fn take_recovery_turn(&self) -> Result<Hold> {
        let (lease, began) = (HiveLease::open(self, "")?, Instant::now());
        while let Some(obstacle) = lease.try_components(vec![own_component(hms::EXCLUSIVE, "recovery")])? {
            if began.elapsed() > 2 * self.client.lock_timeout()? {
                return Err(Error::LockTimeout(format!("an interrupted write is still being undone: {obstacle}")));
            }
        }
        Ok(Box::new(lease))
    }
}
