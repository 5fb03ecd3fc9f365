//! A bounded set of connections, each with one user at a time.

use std::fmt;

use parking_lot::{Condvar, Mutex};

use super::connection::{Connection, Connector, Durability};
use crate::{Error, Result};

pub(super) struct Pool {
    connector: Box<dyn Connector>,
    /// `None` is a connection that is yet to be made.
    idle: Mutex<Vec<Option<Box<dyn Connection>>>>,
    returned: Condvar,
}

/// A place in the pool. Only a connection that is known to be sound goes back with it.
struct Place<'a> {
    pool: &'a Pool,
    sound: Option<Box<dyn Connection>>,
}

impl Pool {
    pub fn new(connector: impl Connector + 'static, size: usize, first: Box<dyn Connection>) -> Self {
        let idle: Vec<_> = (1..size).map(|_| None).chain([Some(first)]).collect();
        Self { connector: Box::new(connector), idle: idle.into(), returned: Condvar::new() }
    }

    /// Runs `work`, which can safely be run twice, outside any transaction.
    pub fn read<T>(&self, work: impl Fn(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let mut place = self.take_place();
        let (connection, outcome) = self.first_use(&mut place, work)?;
        place.sound = Some(connection);
        outcome
    }

    /// Runs `work` in a transaction, while nobody else writes.
    pub fn write<T>(&self, durability: Durability, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let mut place = self.take_place();
        let (mut connection, begun) = self.first_use(&mut place, |connection| connection.begin_write(durability))?;
        let outcome = begun.and_then(|()| work(connection.as_mut()));
        match outcome {
            Ok(_) => connection.run("COMMIT")?,
            Err(_) if connection.run("ROLLBACK").is_ok() => {}
            Err(_) => return outcome,
        }
        place.sound = Some(connection);
        outcome
    }

    /// A server may have closed a connection while it was idle, so a failure of such a one is tried on a new one.
    fn first_use<T>(
        &self,
        place: &mut Place,
        work: impl Fn(&mut dyn Connection) -> Result<T>,
    ) -> Result<(Box<dyn Connection>, Result<T>)> {
        if let Some(mut old) = place.sound.take() {
            let outcome = work(old.as_mut());
            if !matches!(outcome, Err(Error::Metastore(_))) {
                return Ok((old, outcome));
            }
        }
        let mut new = self.connector.connect()?;
        let outcome = work(new.as_mut());
        Ok((new, outcome))
    }

    fn take_place(&self) -> Place<'_> {
        let mut idle = self.idle.lock();
        self.returned.wait_while(&mut idle, |idle| idle.is_empty());
        Place { pool: self, sound: idle.pop().flatten() }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.pool.idle.lock().push(self.sound.take());
        self.pool.returned.notify_one();
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.connector.fmt(f)
    }
}
