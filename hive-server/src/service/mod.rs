//! TCLIService without its sockets.
//!
//! A *session* wraps a `HiveSession`, and runs its statements one at a time, in the order of their arrival. An
//! *operation* is one statement or metadata call, with a cursor over its rows. Clients name both by 32 random bytes.

mod calls;
mod cursor;
mod failure;
mod metadata;
mod operation;
mod session;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use datafusion_hive::{Access, Error, HiveSession, Result};
use parking_lot::Mutex;
use tokio::runtime::Handle;

pub use calls::Caller;

use self::operation::Operation;
use self::session::Session;
use crate::thrift::Bytes;
use crate::thrift::messages::Id;

const MAX_OPERATIONS_IN_SESSION: usize = 1000;
const EXPIRY_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub sessions: usize,
    pub idle_session: Option<Duration>,
    pub idle_operation: Option<Duration>,
}

pub struct Service {
    root: HiveSession,
    access: Access,
    limits: Limits,
    runtime: Handle,
    open: Mutex<Open>,
}

#[derive(Default)]
struct Open {
    sessions: HashMap<Id, Arc<Session>>,
    operations: HashMap<Id, Arc<Operation>>,
}

fn new_id() -> Id {
    let random = || Bytes(rand::random::<[u8; 16]>().to_vec());
    Id { guid: random(), secret: random() }
}

impl Service {
    pub fn new(root: HiveSession, access: Access, limits: Limits, runtime: Handle) -> Self {
        Self { root, access, limits, runtime, open: Mutex::default() }
    }

    fn add_session(&self, session: Session) -> Result<Id> {
        let (mut open, id) = (self.open.lock(), new_id());
        if open.sessions.len() >= self.limits.sessions {
            let limit = self.limits.sessions;
            return Err(Error::execution(format!(
                "{limit} sessions are open, which is the limit (hive.server2.limit.sessions)"
            )));
        }
        open.sessions.insert(id.clone(), Arc::new(session));
        Ok(id)
    }

    fn add_operation(&self, session: Arc<Session>) -> Result<(Id, Arc<Operation>)> {
        let (mut open, id) = (self.open.lock(), new_id());
        if open.operations.values().filter(|operation| operation.is_of(&session)).count() >= MAX_OPERATIONS_IN_SESSION {
            return Err(Error::execution(format!(
                "a session may have {MAX_OPERATIONS_IN_SESSION} statements open; close some"
            )));
        }
        let operation = Arc::new(Operation::new(session));
        open.operations.insert(id.clone(), Arc::clone(&operation));
        Ok((id, operation))
    }

    /// Removes the sessions that are picked, and cancels their operations and those that are picked.
    fn close(
        &self,
        session: impl Fn(&Id, &Session) -> bool,
        operation: impl Fn(&Id, &Operation) -> bool,
    ) -> Vec<Arc<Session>> {
        let mut open = self.open.lock();
        let sessions: Vec<_> =
            open.sessions.extract_if(|id, open| session(id, open)).map(|(_, closed)| closed).collect();
        let is_closed = |id: &Id, open: &mut Arc<Operation>| {
            operation(id, open) || sessions.iter().any(|closed| open.is_of(closed))
        };
        let operations: Vec<_> = open.operations.extract_if(is_closed).collect();
        // Dropping a session deletes its temporary tables, for which nobody else should wait.
        drop(open);
        operations.iter().for_each(|(_, operation)| operation.cancel());
        sessions
    }

    /// Never ends.
    pub async fn expire_idle(&self) {
        let is_over = |idle: Duration, limit: Option<Duration>| limit.is_some_and(|limit| idle > limit);
        loop {
            tokio::time::sleep(EXPIRY_INTERVAL).await;
            self.close(
                |_, session| is_over(session.idle_time(), self.limits.idle_session),
                |_, operation| is_over(operation.idle_time(), self.limits.idle_operation),
            );
        }
    }

    pub async fn shut_down(&self) {
        for session in self.close(|_, _| true, |_, _| true) {
            drop(session.turn.lock().await);
        }
    }
}
