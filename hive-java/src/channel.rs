//! A conversation with one instance of a function. Every request gets one reply, and so does the closing.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use hive_serde::{Error, Result};
use tokio::runtime::{Handle, RuntimeFlavor};

use crate::Statement;
use crate::installation::NEEDS_CLASSES;
use crate::jvm::Jvm;
use crate::wire::{Reply, Request};

/// The first byte of a reply. Any other is followed by a Java exception.
const DONE: u8 = 0;
const LACKS_CLASS: u8 = 2;

/// How often a wait looks at whether it should go on.
const TICK: Duration = Duration::from_millis(20);
/// How long a function may take to return after its statement has ended.
const GRACE: Duration = Duration::from_secs(1);
const TIME_TO_CLOSE: Duration = Duration::from_secs(10);

pub(crate) struct Channel {
    statement: Arc<Statement>,
    jvm: Arc<Jvm>,
    number: u32,
    replies: mpsc::Receiver<Vec<u8>>,
    /// What errors call the function.
    title: Arc<str>,
}

impl Channel {
    pub fn new(statement: &Arc<Statement>, jvm: &Arc<Jvm>, title: &Arc<str>) -> Self {
        let (number, replies) = jvm.listen();
        Self { statement: statement.clone(), jvm: jvm.clone(), number, replies, title: title.clone() }
    }

    /// After an error the channel is of no more use.
    pub fn ask(&mut self, request: &Request) -> Result<Reply> {
        self.exchange(request).map_err(|error| Error::invalid(format!("{} failed: {error}", self.title)))
    }

    fn exchange(&self, request: &Request) -> Result<Reply> {
        if self.statement.is_cancelled() {
            return Err(cancelled());
        }
        self.jvm.send(self.number, request.bytes())?;
        let mut cancelled_at = None;
        let mut reply = self.wait(|| {
            self.statement.is_cancelled() && cancelled_at.get_or_insert_with(Instant::now).elapsed() > GRACE
        })?;
        match reply.byte()? {
            DONE => Ok(reply),
            LACKS_CLASS => Err(Error::invalid(format!(
                "{}. Add the jar that has this class with ADD JAR; if it is one of Hive's or Hadoop's, {NEEDS_CLASSES}",
                reply.string()?
            ))),
            _ => Err(Error::invalid(reply.string()?)),
        }
    }

    fn wait(&self, mut gives_up: impl FnMut() -> bool) -> Result<Reply> {
        let next = || self.replies.recv_timeout(TICK).map(Reply::new);
        next().or_else(|_| {
            aside(|| {
                loop {
                    if let Ok(reply) = next() {
                        return Ok(reply);
                    }
                    if let Some(status) = self.jvm.exit_status() {
                        return Err(Error::invalid(format!(
                            "the JVM ended ({status}), perhaps by System.exit; what it printed is on standard error"
                        )));
                    }
                    if gives_up() {
                        self.statement.abandon(&self.jvm);
                        return Err(cancelled());
                    }
                }
            })
        })
    }
}

impl Drop for Channel {
    /// Waits, so that what a function does in `close` is done when its statement ends.
    fn drop(&mut self) {
        self.jvm.close(self.number);
        if self.jvm.is_sound() {
            let start = Instant::now();
            self.wait(|| start.elapsed() > TIME_TO_CLOSE).ok();
        }
        self.jvm.stop_listening(self.number);
    }
}

fn cancelled() -> Error {
    Error::invalid("the statement was cancelled")
}

/// Lets the runtime's other tasks go on while this one waits.
fn aside<T>(wait: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(wait),
        _ => wait(),
    }
}
