//! The `hive` and `beeline` commands.

mod arguments;
mod console;
mod hive;
mod runner;
mod script;

pub use hive::main as hive;
