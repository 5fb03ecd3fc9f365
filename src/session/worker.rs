//! A thread of its own for each statement.
//!
//! Statements wait for locks and sync files, which must not stall the caller's runtime; they plan recursively, which
//! needs more stack than the caller may have; and a panic must end only the statement.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::{Error, Result};

/// Address space only: pages are taken as they are used.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work`, which is given a flag that is raised if the caller goes away.
pub(crate) async fn run<T, F>(work: impl FnOnce(Arc<AtomicBool>) -> F + Send + 'static) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>>,
{
    run_until(std::future::pending(), work).await
}

/// Cancels `work` at `interrupt`, but still waits for it: a commit under way finishes, and is reported as done.
pub(crate) async fn run_until<T, F>(
    interrupt: impl Future<Output = ()>,
    work: impl FnOnce(Arc<AtomicBool>) -> F + Send + 'static,
) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>>,
{
    let runtime = Handle::try_current().map_err(|_| Error::invalid("statements must run inside a Tokio runtime"))?;
    let (reply, mut answer) = oneshot::channel();
    let (stop, stopped) = oneshot::channel::<()>();
    let cancel = CancelOnDrop { flag: Arc::default(), _stop: stop };
    let flag = cancel.flag.clone();
    std::thread::Builder::new().name("hive-statement".into()).stack_size(STACK_BYTES).spawn(move || {
        let until_stopped = async {
            tokio::select! {
                biased;
                result = work(flag) => result,
                _ = stopped => Err(Error::cancelled()),
            }
        };
        let result = catch_unwind(AssertUnwindSafe(|| runtime.block_on(until_stopped)));
        // Nobody listens if the caller has gone away.
        reply.send(result.unwrap_or_else(|panic| Err(panic_error(&*panic)))).ok();
    })?;
    let result = tokio::select! {
        result = &mut answer => result,
        () = interrupt => {
            drop(cancel);
            answer.await
        }
    };
    result.map_err(Error::internal)?
}

struct CancelOnDrop {
    /// For code that is waiting synchronously.
    flag: Arc<AtomicBool>,
    _stop: oneshot::Sender<()>,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.flag.store(true, Ordering::Relaxed);
    }
}

pub(crate) fn panic_error(panic: &(dyn Any + Send)) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::internal(message.unwrap_or("a panic"))
}
