//! The `hive` and `beeline` commands.

mod arguments;
mod beeline;
mod console;
mod hive;
mod layout;
mod runner;
mod script;
mod server;

pub use beeline::main as beeline;
pub use hive::main as hive;
