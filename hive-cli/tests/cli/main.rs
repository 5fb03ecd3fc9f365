//! Tests of the `hive` process itself. One binary, since each costs a link.

mod flags;
mod sandbox;
mod tour;
