//! The `hive` and `beeline` commands.

mod arguments;
mod beeline;
mod check;
mod console;
mod copy_catalog;
mod hive;
mod layout;
mod progress;
mod runner;
mod script;
mod server;
mod shell;

pub use beeline::main as beeline;
pub use hive::main as hive;
