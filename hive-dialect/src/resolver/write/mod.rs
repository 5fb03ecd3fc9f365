//! Statements that write rows.

mod change;
mod insert;
mod merge;
mod partition;
mod share;
mod target;
