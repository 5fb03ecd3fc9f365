//! A session's JVM, and one statement's use of it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchReceiverStream;
use datafusion::prelude::SessionConfig;
use futures::StreamExt;
use hive_serde::Result;
use parking_lot::Mutex;

use crate::Installation;
use crate::jvm::Jvm;

/// Each session has a JVM of its own, so that what a function does to it stays there.
#[derive(Default)]
pub struct Java(Mutex<Option<Arc<Jvm>>>);

pub struct Statement {
    session: Arc<Java>,
    jvm: Mutex<Option<Arc<Jvm>>>,
    cancelled: Mutex<Arc<AtomicBool>>,
    pub(crate) is_stateful: AtomicBool,
}

impl Statement {
    /// Starts nothing.
    pub fn new(session: &Arc<Java>) -> Arc<Self> {
        let (jvm, cancelled, is_stateful) = Default::default();
        Arc::new(Self { session: session.clone(), jvm, cancelled, is_stateful })
    }

    pub fn uses_java(&self) -> bool {
        self.jvm.lock().is_some()
    }

    /// From now on, calls fail once `flag` is set.
    pub fn cancel_by(&self, flag: Arc<AtomicBool>) {
        *self.cancelled.lock() = flag;
    }

    /// From now on, calls fail once the result is dropped.
    pub fn cancel_on_drop(&self) -> impl Send + use<> {
        struct Guard(Arc<AtomicBool>);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        let guard = Guard(Arc::default());
        self.cancel_by(guard.0.clone());
        guard
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.lock().load(Ordering::Relaxed)
    }

    /// Plans so that functions see rows as they do in Hive, and leaves the statement in `config` as an extension.
    pub fn configure(self: &Arc<Self>, config: &mut SessionConfig) {
        if !self.uses_java() {
            return;
        }
        // Many functions keep state from row to row without saying so, and count on DISTRIBUTE BY and SORT BY.
        config.options_mut().optimizer.enable_round_robin_repartition = false;
        if self.is_stateful.load(Ordering::Relaxed) {
            config.options_mut().execution.target_partitions = 1;
        }
        config.set_extension(self.clone());
    }

    /// The session's JVM, or a new one if that has ended, is stuck or has another class path.
    pub(crate) fn jvm(&self, auxiliary: &[PathBuf]) -> Result<Arc<Jvm>> {
        let mut own = self.jvm.lock();
        if let Some(jvm) = &*own {
            return Ok(jvm.clone());
        }
        let installation = Installation::find(auxiliary)?;
        let mut shared = self.session.0.lock();
        let jvm = match shared.take().filter(|jvm| jvm.is_sound() && jvm.installation == installation) {
            Some(jvm) => jvm,
            None => Arc::new(Jvm::start(installation)?),
        };
        (*shared, *own) = (Some(jvm.clone()), Some(jvm.clone()));
        Ok(jvm)
    }

    /// Lets a JVM end in which a function does not return.
    pub(crate) fn abandon(&self, jvm: &Arc<Jvm>) {
        jvm.mark_stuck();
        self.session.0.lock().take_if(|shared| Arc::ptr_eq(shared, jvm));
    }
}

impl fmt::Debug for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Statement").finish_non_exhaustive()
    }
}

/// A call of a function blocks. This keeps the one who reads `rows` free to drop them meanwhile.
pub fn on_own_task(mut rows: SendableRecordBatchStream) -> SendableRecordBatchStream {
    let mut channel = RecordBatchReceiverStream::builder(rows.schema(), 1);
    let sender = channel.tx();
    channel.spawn(async move {
        while let Some(batch) = rows.next().await
            && sender.send(Ok(batch?)).await.is_ok()
        {}
        Ok(())
    });
    channel.build()
}
