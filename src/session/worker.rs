//! A thread of its own for each statement.
//!
//! Statements wait for locks and sync files, which must not stall the caller's runtime; they plan recursively, which
//! needs more stack than the caller may have; and a panic must end only the statement.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};

use crate::{Error, Result};

/// Address space only: pages are taken as they are used.
const STACK_BYTES: usize = 256 << 20;

/// Tells work that its caller has gone away, or has cancelled it.
#[derive(Clone)]
pub(crate) struct Interrupt {
    /// For code that waits synchronously.
    pub flag: Arc<AtomicBool>,
    /// Closes at the interrupt.
    channel: watch::Receiver<()>,
}

impl Interrupt {
    /// Runs `work` until the interrupt.
    pub async fn stops<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut channel = self.channel.clone();
        tokio::select! {
            biased;
            result = work => result,
            _ = channel.changed() => Err(Error::cancelled()),
        }
    }
}

struct InterruptOnDrop {
    flag: Arc<AtomicBool>,
    _channel: watch::Sender<()>,
}

impl Drop for InterruptOnDrop {
    fn drop(&mut self) {
        self.flag.store(true, Ordering::Relaxed);
    }
}

/// Runs `work` to its end, or until the caller goes away.
pub(crate) async fn run<T, F>(work: impl FnOnce() -> F + Send + 'static) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>>,
{
    run_until(std::future::pending(), |interrupt| async move { interrupt.stops(work()).await }).await
}

/// Interrupts `work` at `cancel`, but still waits for it: a commit under way finishes, and is reported as done.
pub(crate) async fn run_until<T, F>(
    cancel: impl Future<Output = ()>,
    work: impl FnOnce(Interrupt) -> F + Send + 'static,
) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>>,
{
    let runtime = Handle::try_current().map_err(|_| Error::invalid("statements must run inside a Tokio runtime"))?;
    let (reply, mut answer) = oneshot::channel();
    let (sender, channel) = watch::channel(());
    let interrupt = Interrupt { flag: Arc::default(), channel };
    let guard = InterruptOnDrop { flag: interrupt.flag.clone(), _channel: sender };
    std::thread::Builder::new().name("hive-statement".into()).stack_size(STACK_BYTES).spawn(move || {
        let result = catch_unwind(AssertUnwindSafe(|| runtime.block_on(work(interrupt))));
        // Nobody listens if the caller has gone away.
        reply.send(result.unwrap_or_else(|panic| Err(panic_error(&*panic)))).ok();
    })?;
    let result = tokio::select! {
        result = &mut answer => result,
        () = cancel => {
            drop(guard);
            answer.await
        }
    };
    result.map_err(Error::internal)?
}

pub(crate) fn panic_error(panic: &(dyn Any + Send)) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::internal(message.unwrap_or("a panic"))
}
