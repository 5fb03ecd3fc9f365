//! Lets blocking code use asynchronous clients, from any thread, a runtime's own included.

use std::sync::{LazyLock, mpsc};

use tokio::runtime::{Builder, Runtime};

use crate::{Error, Result};

/// Its own threads drive the sockets, so a caller that blocks its whole runtime still gets an answer.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().thread_name("hive-network").enable_all().build());

pub(crate) fn runtime() -> Result<&'static Runtime> {
    RUNTIME.as_ref().map_err(|error| Error::invalid(format!("cannot start the network's threads: {error}")))
}

/// Runs `work` to its end. It must not call this function itself.
pub(crate) fn wait_for<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> Result<T> {
    let (sender, receiver) = mpsc::sync_channel(1);
    runtime()?.spawn(async move { sender.send(work.await) });
    receiver.recv().map_err(|_| Error::invalid("a network client failed unexpectedly"))
}
