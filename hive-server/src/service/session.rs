//! A client's session.

use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion_hive::{Error, ErrorKind, HiveOptions, HiveSession, Result};
use hive_serde::Properties;
use parking_lot::Mutex;

use super::Service;

const PROXY_USER: &str = "hive.server2.proxy.user";

pub struct Session {
    pub hive: HiveSession,
    pub user: String,
    /// Held while a statement runs. It is fair, so statements run in the order of their arrival.
    pub turn: tokio::sync::Mutex<()>,
    /// What the running statement has said about waiting for others.
    waits: Arc<Mutex<Vec<String>>>,
    last_used: Mutex<Instant>,
}

impl Session {
    /// Where a password has proved who the user is, they cannot act as another.
    pub async fn open(
        service: &Service,
        mut user: String,
        is_proved: bool,
        configuration: &Properties,
    ) -> Result<Self> {
        let waits = Arc::<Mutex<Vec<String>>>::default();
        let listener = Arc::clone(&waits);
        let mut options = HiveOptions::new()
            .access(service.access.clone())
            .on_wait(move |wait| listener.lock().push(wait.to_owned()));
        let mut database = None;
        for (key, value) in configuration {
            if key == PROXY_USER {
                if is_proved && *value != user {
                    return Err(Error::new(ErrorKind::Denied, format!("{user} may not act as {value}")));
                }
                user.clone_from(value);
            } else if key.starts_with("use:") {
                database = Some(value).filter(|name| !name.is_empty());
            } else if let Some(name) = key.strip_prefix("set:hivevar:") {
                options = options.variable(name, value);
            } else {
                options = options.setting(key.trim_start_matches("set:").trim_start_matches("hiveconf:"), value);
            }
        }
        let hive = service.root.sibling(options.user(&user))?;
        if let Some(database) = database {
            hive.execute(&format!("USE `{}`", database.replace('`', "``"))).await?;
        }
        Ok(Self { hive, user, turn: Default::default(), waits, last_used: Mutex::new(Instant::now()) })
    }

    pub fn touch(&self) {
        *self.last_used.lock() = Instant::now();
    }

    pub fn idle_time(&self) -> Duration {
        if self.turn.try_lock().is_err() {
            self.touch();
        }
        self.last_used.lock().elapsed()
    }

    /// Removes and returns what statements have had to say besides rows.
    pub fn take_log(&self) -> Vec<String> {
        let waits = std::mem::take(&mut *self.waits.lock()).into_iter().map(|wait| format!("INFO  : {wait}"));
        waits.chain(self.hive.take_notices().into_iter().map(|notice| format!("WARN  : {notice}"))).collect()
    }
}
