//! Runs the statements of `datafusion-hive` on Apache Ballista.
//!
//! ```no_run
//! use datafusion_hive::{HiveOptions, HiveSession};
//!
//! # async fn run() -> datafusion_hive::Result<()> {
//! let options = HiveOptions::new()
//!     .cluster(hive_cluster::Ballista::new())
//!     .setting("hive.ballista.scheduler", "10.0.0.5:50050")
//!     .setting("hive.execution.engine", "ballista");
//! HiveSession::open(options)?.execute("INSERT OVERWRITE TABLE totals SELECT day, sum(x) FROM sales GROUP BY day").await?;
//! # Ok(())
//! # }
//! ```
//!
//! Ballista places tasks, moves their rows, and repeats what an executor took with it. What a task does is not its
//! concern: `datafusion_hive::cluster` has cut the plan into stages of bytes, and `graph` shows Ballista their shape.

mod address;
mod blocks;
mod client;
mod executor;
mod graph;
mod ledger;
mod output;
mod protocol;
mod scheduler;
mod task;
mod watch;

pub use client::Ballista;
pub use executor::Executor;
pub use scheduler::Scheduler;

/// Is given a line for the operator.
type Log = std::sync::Arc<dyn Fn(&str) + Send + Sync>;
