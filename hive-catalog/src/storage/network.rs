//! What the clients of remote storage share: waiting, retrying, and telling versions of a file apart.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::RemoteHandle;

use crate::background::{runtime, wait_for};

/// A request that a process sent just before it died is served within this time.
pub(super) const SETTLING_TIME: Duration = Duration::from_secs(2);
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const SLOWEST_BYTES_PER_SECOND: u64 = 128 << 10;
const FIRST_PAUSE: Duration = Duration::from_millis(250);

pub(super) fn block_on<T: Send + 'static>(work: impl Future<Output = io::Result<T>> + Send + 'static) -> io::Result<T> {
    wait_for(work).map_err(io::Error::other)?
}

/// Starts `work`, which is given up if its handle is dropped.
pub(super) fn start<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> io::Result<RemoteHandle<T>> {
    let (task, handle) = work.remote_handle();
    runtime().map_err(io::Error::other)?.spawn(task);
    Ok(handle)
}

/// Remote storage gives a file no id that moves with it. This one holds for one version at one path.
pub(super) fn file_id(version: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    version.hash(&mut hasher);
    hasher.finish()
}

pub(super) struct Failure {
    pub error: io::Error,
    pub outlook: Outlook,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlook {
    /// The service has refused, and would again.
    Lasting,
    /// The service has asked for another try.
    Passing,
    Unanswered,
}

/// Repeats requests that may yet succeed. A service that has never answered gets one try, so that a wrong address
/// fails soon.
#[derive(Debug)]
pub(super) struct Patience {
    pub address: String,
    /// For an answer, besides the time that its bytes take.
    pub timeout: Duration,
    pub retries: u32,
    has_answered: AtomicBool,
}

impl Patience {
    pub fn new(address: String) -> Self {
        Self { address, timeout: Duration::from_secs(20), retries: 6, has_answered: AtomicBool::new(false) }
    }

    /// The longest that a request may take to carry `bytes`.
    pub fn deadline(&self, bytes: u64) -> Duration {
        self.timeout.saturating_add(Duration::from_secs(bytes / SLOWEST_BYTES_PER_SECOND))
    }

    pub async fn once<T>(&self, bytes: u64, request: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let deadline = self.deadline(bytes);
        let outcome = tokio::time::timeout(deadline, request).await.unwrap_or_else(|_| {
            let error = io::Error::new(ErrorKind::TimedOut, format!("{} gave no answer in {deadline:?}", self.address));
            Err(Failure { error, outlook: Outlook::Unanswered })
        });
        if !matches!(outcome, Err(Failure { outlook: Outlook::Unanswered, .. })) {
            self.has_answered.store(true, Ordering::Relaxed);
        }
        outcome
    }

    /// For a request that does no harm if it is served twice.
    pub async fn repeating<T, F>(&self, bytes: u64, send: impl Fn() -> F) -> io::Result<T>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let (began, mut tries) = (Instant::now(), 0);
        loop {
            let Failure { error, outlook } = match self.once(bytes, send()).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            if outlook == Outlook::Lasting || !self.has_answered.load(Ordering::Relaxed) {
                return Err(error);
            }
            if tries >= self.retries || began.elapsed() / 2 > self.deadline(bytes) {
                self.has_answered.store(false, Ordering::Relaxed);
                return Err(error);
            }
            tokio::time::sleep((FIRST_PAUSE * (1 << tries.min(5))).mul_f64(rand::random_range(0.75..1.25))).await;
            tries += 1;
        }
    }
}
