//! Reaching one of the addresses of a metastore, and finding out which Hive it is.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use hive_serde::Properties;
use hive_thrift::Wire;
use hive_thrift::metastore::CATALOG;
use itertools::Itertools;
use parking_lot::Mutex;
use rand::seq::SliceRandom;

use super::connection::{Connection, Failure, NO_KERBEROS, Reply};
use crate::model::is_true;
use crate::options::{duration_setting, number_setting};
use crate::{Error, Result};

const DEFAULT_PORT: u16 = 9083;
const MAX_IDLE_CONNECTIONS: usize = 8;
const TRANSACTION_TIMEOUT: &str = "hive.txn.timeout";

/// Settings that ask for another way to talk, each with the value that does not.
const TRANSPORTS: [(&str, &str); 7] = [
    ("hive.metastore.use.SSL", "false"),
    ("hive.metastore.thrift.framed.transport.enabled", "false"),
    ("hive.metastore.thrift.compact.protocol.enabled", "false"),
    ("hive.metastore.client.thrift.transport.mode", "binary"),
    ("hive.metastore.client.auth.mode", "NOSASL"),
    ("hive.metastore.service.discovery.mode", ""),
    ("metastore.catalog.default", CATALOG),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Release {
    Two,
    Three,
    Four,
}

#[derive(Debug)]
pub(super) struct Client {
    addresses: Vec<String>,
    /// The address that answered last.
    preferred: AtomicUsize,
    idle: Mutex<Vec<Connection>>,
    patience: Duration,
    timeout: Option<Duration>,
    lock_timeout: OnceLock<Duration>,
    pub user: String,
    pub host: String,
    pub release: Release,
    /// The same for all who use this metastore, and fit for a file's name.
    pub id: String,
    /// The most partitions or tables in one call.
    pub page: usize,
}

impl Client {
    pub fn connect(uris: &str, settings: &Properties) -> Result<Self> {
        refuse_other_transports(uris, settings)?;
        let mut addresses: Vec<_> = uris.split(',').filter(|uri| !uri.trim().is_empty()).map(address).try_collect()?;
        let listed = addresses.iter().sorted().join(",");
        if settings.get("hive.metastore.uri.selection").is_none_or(|how| !how.eq_ignore_ascii_case("sequential")) {
            addresses.shuffle(&mut rand::rng());
        }
        let limit = |key, default| {
            duration_setting(settings, key, Duration::from_secs(default)).map(|at| Some(at).filter(|at| !at.is_zero()))
        };
        let mut client = Self {
            addresses,
            preferred: 0.into(),
            idle: Mutex::default(),
            patience: limit("hive.metastore.client.connection.timeout", 10)?.unwrap_or(Duration::from_secs(86_400)),
            timeout: limit("hive.metastore.client.socket.timeout", 600)?,
            lock_timeout: OnceLock::new(),
            user: std::env::var("HADOOP_USER_NAME").ok().or_else(|| whoami::username().ok()).unwrap_or_default(),
            host: whoami::hostname().unwrap_or_default(),
            release: Release::Two,
            id: String::new(),
            page: (number_setting(settings, "hive.metastore.batch.retrieve.max", 300.0)? as usize).max(1),
        };
        // No release answers a question for its version, but each has calls that the one before lacks.
        let uuid = client.offers::<String>("get_metastore_db_uuid")?;
        if uuid.is_some() {
            let is_four = client.offers::<Vec<String>>("get_dataconnectors")?.is_some();
            client.release = if is_four { Release::Four } else { Release::Three };
        }
        let name = uuid.filter(|uuid| !uuid.is_empty()).unwrap_or(listed);
        client.id = format!("{:08x}", crc32fast::hash(name.as_bytes()));
        Ok(client)
    }

    fn offers<T: Wire + Default>(&self, method: &str) -> Result<Option<T>> {
        match self.ask(method, &()) {
            Err(Failure::UnknownMethod(_)) => Ok(None),
            Err(Failure::Refused(..)) => Ok(Some(T::default())),
            reply => Ok(Some(reply?)),
        }
    }

    /// A call that does no harm if it is made twice. If its connection breaks, the other addresses get their turn.
    pub fn ask<T: Wire + Default>(&self, method: &str, arguments: &impl Wire) -> Reply<T> {
        let mut tries = 1..=self.addresses.len();
        loop {
            match self.call_on(self.connection()?, method, arguments) {
                Err(Failure::Broken(_)) if tries.next().is_some() => {}
                reply => return reply,
            }
        }
    }

    /// A call that is made only once.
    pub fn tell<T: Wire + Default>(&self, method: &str, arguments: &impl Wire) -> Reply<T> {
        self.call_on(self.connection()?, method, arguments)
    }

    fn call_on<T: Wire + Default>(&self, mut connection: Connection, method: &str, arguments: &impl Wire) -> Reply<T> {
        let reply = connection.call(method, arguments).map_err(|cause| self.give_up(&connection, method, &cause))?;
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_CONNECTIONS {
            idle.push(connection);
        }
        reply
    }

    fn give_up(&self, Connection { address, .. }: &Connection, method: &str, cause: &std::io::Error) -> Failure {
        self.idle.lock().retain(|other| other.address != *address);
        let position = self.addresses.iter().position(|known| known == address).unwrap_or_default();
        self.preferred.store(position + 1, Ordering::Relaxed);
        Failure::Broken(format!("thrift://{address}, during {method}: {cause}"))
    }

    fn connection(&self) -> Reply<Connection> {
        if let Some(connection) = std::iter::from_fn(|| self.idle.lock().pop()).find(Connection::is_usable) {
            return Ok(connection);
        }
        let mut causes = Vec::new();
        let in_turn = self.addresses.iter().enumerate().cycle().skip(self.preferred.load(Ordering::Relaxed));
        for (position, address) in in_turn.take(self.addresses.len()) {
            match Connection::open(address, &self.user, self.patience, self.timeout) {
                Ok(connection) => {
                    self.preferred.store(position, Ordering::Relaxed);
                    return Ok(connection);
                }
                Err(cause) => causes.push(format!("cannot use thrift://{address}: {cause}")),
            }
        }
        Err(Failure::Broken(causes.join("; ")))
    }

    /// How long the metastore lets a lock or transaction live without a heartbeat.
    pub fn lock_timeout(&self) -> Result<Duration> {
        if let Some(known) = self.lock_timeout.get() {
            return Ok(*known);
        }
        let value = self.ask("get_config_value", &(TRANSACTION_TIMEOUT.to_owned(), "300s".to_owned()))?;
        let timeout =
            duration_setting(&[(TRANSACTION_TIMEOUT.to_owned(), value)].into(), TRANSACTION_TIMEOUT, Duration::ZERO)?;
        Ok(*self.lock_timeout.get_or_init(|| timeout.max(Duration::from_secs(1))))
    }
}

fn address(uri: &str) -> Result<String> {
    let url = url::Url::parse(uri.trim()).ok().filter(|url| url.scheme() == "thrift");
    let address = url.and_then(|url| Some(format!("{}:{}", url.host_str()?, url.port().unwrap_or(DEFAULT_PORT))));
    address.ok_or_else(|| Error::invalid(format!("hive.metastore.uris has '{uri}', which is not thrift://HOST:PORT")))
}

fn refuse_other_transports(uris: &str, settings: &Properties) -> Result<()> {
    if is_true(settings, "hive.metastore.sasl.enabled") {
        return Err(Error::invalid(format!("cannot use {uris}: hive.metastore.sasl.enabled says that {NO_KERBEROS}")));
    }
    for (key, plain) in TRANSPORTS {
        let value = settings.get(key).map(|value| value.trim());
        if let Some(value) = value.filter(|value| !value.is_empty() && !value.eq_ignore_ascii_case(plain)) {
            return Err(Error::Unsupported(format!("{key}={value}")));
        }
    }
    Ok(())
}
