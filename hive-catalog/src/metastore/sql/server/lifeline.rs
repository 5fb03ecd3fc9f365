//! A connection that holds a lock for as long as this process lives. The server frees the lock when it ends.

use std::fmt;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{DatabaseUrl, SILENCE};
use crate::Result;
use crate::metastore::sql::connection::{Connection, Connector};

pub(super) struct Lifeline {
    pub url: DatabaseUrl,
    held: Mutex<Option<(Box<dyn Connection>, i64)>>,
}

impl Lifeline {
    pub fn new(url: DatabaseUrl) -> Arc<Self> {
        let lifeline = Arc::new(Self { url, held: Mutex::new(None) });
        let weak = Arc::downgrade(&lifeline);
        std::thread::spawn(move || keep_alive(&weak));
        lifeline
    }

    /// The key of a lock that is held now. If the connection has broken, it is a new one.
    pub fn key(&self) -> Result<i64> {
        let mut held = self.held.lock();
        if let Some((connection, key)) = held.as_mut()
            && connection.run("SELECT 1").is_ok()
        {
            return Ok(*key);
        }
        *held = None;
        let (mut connection, key) = (self.url.connect()?, rand::random());
        self.url.lock(connection.as_mut(), key)?;
        *held = Some((connection, key));
        Ok(key)
    }

    /// Ends every entry that this process has in the roster.
    pub fn cut(&self) {
        *self.held.lock() = None;
    }
}

/// Keeps the server from closing the connection as idle.
fn keep_alive(lifeline: &Weak<Lifeline>) {
    loop {
        std::thread::sleep(SILENCE / 6);
        let Some(lifeline) = lifeline.upgrade() else { return };
        // The next statement reports a server that stays away.
        let _ = lifeline.key();
    }
}

impl fmt::Debug for Lifeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.url)
    }
}
