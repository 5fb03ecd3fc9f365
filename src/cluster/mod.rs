//! Runs plans on a cluster. The crate `hive-cluster` binds this to Apache Ballista, and is what a program calls.
//!
//! The session is the *coordinator*. It plans as it would for one machine, and then cuts the plan into *stages*
//! wherever rows move between partitions (`cut`). A stage has one *task* for each of its partitions:
//!
//! ```text
//! SELECT k, count(*) FROM t GROUP BY k
//!
//! stage 1, 4 tasks   scan a quarter of t's splits, count, route the groups by k into 4 shares
//! stage 2, 4 tasks   receive one share from every task of stage 1, add the counts up
//! coordinator        fetch the output of stage 2
//! ```
//!
//! A stage travels as a *program*, the same for all its tasks, and a *ticket* for each task with its splits (`encode`).
//! To the [`Cluster`] both are bytes: it sees only the shape of the job. A [`Worker`] makes a plan of them (`decode`).
//! A node that cannot travel stays on the coordinator, with all that is above it.

mod added_files;
mod coordinator;
mod cut;
mod decode;
mod display;
mod encode;
mod exchange;
mod functions;
mod job;
mod program;
mod received;
mod sieve;
mod stage;
mod tickets;
mod worker;
mod writes;

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::Result as PlanResult;
use datafusion::physical_plan::ExecutionPlan;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub(crate) use coordinator::Coordinator;
pub use program::{pack, unpack};
pub use worker::{Numbering, Routing, Task, Worker};

use crate::{ErrorKind, Result};

type Plan = Arc<dyn ExecutionPlan>;

/// What schedules tasks and moves their rows. `scheduler` is the value of `hive.ballista.scheduler`, if it has one.
pub trait Cluster: Debug + Send + Sync {
    /// How many tasks each executor runs at once. There is at least one executor.
    fn cores<'a>(&'a self, scheduler: Option<&'a str>) -> BoxFuture<'a, Result<Vec<usize>>>;

    /// Dropping the future cancels the job.
    fn run<'a>(&'a self, scheduler: Option<&'a str>, job: Job) -> BoxFuture<'a, Result<Finished, Failure>>;

    fn blocks(&self) -> Arc<dyn Blocks>;
}

/// Where some of a task's output is kept, in the cluster's own terms.
pub type Block = ByteBuf;

pub trait Blocks: Debug + Send + Sync {
    fn read(&self, block: &Block) -> BoxFuture<'static, PlanResult<BoxStream<'static, PlanResult<RecordBatch>>>>;
}

/// Stages, each after its inputs. The last one's output is the result.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job(pub Vec<StageOrder>);

#[derive(Serialize, Deserialize)]
pub struct StageOrder {
    pub program: ByteBuf,
    /// One for each task.
    pub tickets: Vec<ByteBuf>,
    pub inputs: Vec<Input>,
    /// Into how many shares each task routes its rows, if it does.
    pub shares: Option<usize>,
    /// False if a task may give other rows a second time, while some of its readers keep those of the first.
    pub may_repeat: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Input {
    pub stage: usize,
    /// The task that reads the first share, if the stage routes its rows. If not, every task reads all of them.
    pub first_reader: Option<usize>,
}

pub struct Finished {
    /// The output of each task of the last stage.
    pub blocks: Vec<Block>,
    /// For each stage, the [report](Task::report) of each task whose output counts.
    pub reports: Vec<Vec<String>>,
    /// The blocks are kept for as long as this is.
    pub lease: Box<dyn Any + Send + Sync>,
}

/// Why a task or a job failed, by what the coordinator does next.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Failure {
    /// A task that may not be repeated would have been, or repeating has gone wrong. The whole job runs again.
    Repeated,
    /// A commit has moved a file since it was listed. The job runs again, with the file's new place.
    MovedFile(String),
    /// The statement is planned again, to hold less.
    OutOfMemory(String),
    Error(ErrorKind, String),
}

impl Failure {
    /// The output of a finished job has gone with its executor. Only the whole statement can run again.
    pub fn lost_rows(cause: impl std::fmt::Display) -> Self {
        let message = format!("an executor was lost with some of the statement's rows ({cause}); run it again");
        Self::Error(ErrorKind::Conflict, message)
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Error(error.kind, error.message().to_owned())
    }
}

impl From<Failure> for datafusion::common::DataFusionError {
    fn from(failure: Failure) -> Self {
        let error = match failure {
            Failure::OutOfMemory(message) => return Self::ResourcesExhausted(message),
            Failure::Repeated => crate::Error::execution("executors were lost each time that the job ran"),
            Failure::MovedFile(cause) => crate::Error::execution(format!(
                "an executor cannot find a file that the coordinator has; all must see the same storage: {cause}"
            )),
            Failure::Error(kind, message) => crate::Error::new(kind, message),
        };
        error.into()
    }
}

impl Debug for StageOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The program may hold credentials for storage.
        f.debug_struct("StageOrder").field("tasks", &self.tickets.len()).field("inputs", &self.inputs).finish()
    }
}
