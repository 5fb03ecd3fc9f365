//! The one call that a coordinator makes to the scheduler, beside Ballista's own service.
//!
//! A job and its result live for as long as that call. With Ballista's calls, a coordinator that is killed would leave
//! its job running, and one that reads slowly would lose its result to a timer.

use std::time::Duration;

use datafusion_hive::cluster::{Block, Failure, Job, pack, unpack};
use datafusion_hive::{Error, ErrorKind};
use serde::{Deserialize, Serialize};
use tonic::transport::Endpoint;

pub(crate) const PATH: &str = "/datafusion.hive.Cluster/Call";
/// A job holds the names of all its files, and all added files.
pub(crate) const MOST_MESSAGE_BYTES: usize = 1 << 30;
/// How often each end of a call checks on the other, and how long it waits for the answer.
pub(crate) const PING: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(20));
/// Plans travel in a form that only the same version reads.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FAILURE_MARK: &str = "hive-failure:";

pub(crate) type Codec = tonic_prost::ProstCodec<Vec<u8>, Vec<u8>>;

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Cores { version: String },
    Run(Job),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// Of each executor.
    Cores(Vec<usize>),
    Finished {
        blocks: Vec<Block>,
        reports: Vec<Vec<String>>,
    },
    Failed(Failure),
}

/// A machine that loses power closes no connection.
pub(crate) fn with_timeouts(peer: Endpoint) -> Endpoint {
    peer.connect_timeout(CONNECT_TIMEOUT).http2_keep_alive_interval(PING.0).keep_alive_timeout(PING.1)
}

pub(crate) fn check_version(of_what: &str, version: &str) -> Result<(), Failure> {
    let message = || format!("{of_what} has version {version}, where {VERSION} is needed; all must run the same build");
    (version == VERSION).then_some(()).ok_or_else(|| Failure::Error(ErrorKind::Execution, message()))
}

/// Ballista passes a task's error on only as text, quoted within its own.
pub(crate) fn failure_as_text(failure: &Failure) -> String {
    format!("{FAILURE_MARK}{}", hex::encode(pack(failure).unwrap_or_default()))
}

pub(crate) fn failure_in(text: &str) -> Failure {
    let marked = || {
        let digits = text.split_once(FAILURE_MARK)?.1.split(|letter: char| !letter.is_ascii_hexdigit()).next()?;
        unpack(&hex::decode(digits).ok()?).ok()
    };
    marked().unwrap_or_else(|| Error::execution(format!("the cluster could not finish the job: {text}")).into())
}
