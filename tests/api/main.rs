//! Tests that need a whole session. One binary, since each costs a link.

mod access;
mod ddl;
mod functions;
#[path = "../support/generator.rs"]
mod generator;
mod lake;
mod layout;
mod operators;
mod plugin;
mod random_queries;

#[path = "../../examples/embed.rs"]
mod embed;
#[path = "../../examples/own_serde.rs"]
mod own_serde;

#[test]
fn the_examples_run() {
    embed::main().unwrap();
    own_serde::main().unwrap();
}
