//! Tests of the `hive` process itself. One binary, since each costs a link.

mod beeline;
mod check;
#[cfg(feature = "cluster")]
mod cluster;
mod concurrency;
mod flags;
mod java;
mod sandbox;
mod server;
mod tour;
mod warehouse;
