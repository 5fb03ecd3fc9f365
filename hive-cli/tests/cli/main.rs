//! Tests of the `hive` process itself. One binary, since each costs a link.

mod beeline;
mod check;
mod concurrency;
mod flags;
mod java;
mod sandbox;
mod server;
mod tour;
mod warehouse;
