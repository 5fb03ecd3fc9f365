//! `hive.execution.engine=ballista`. The test `scripts` runs all scripts on a cluster too, and tests/interop/lake kills
//! executors during writes to each kind of storage.

mod answers;
mod faults;
#[path = "../../../../tests/support/generator.rs"]
mod generator;
#[path = "../../../../tests/support/cluster.rs"]
mod processes;
mod usage;

use std::process::Command;

use processes::{Cluster, Service, wait_until};

use crate::sandbox::{Sandbox, printed};

impl Cluster {
    fn hive(&self, sandbox: &Sandbox, script: &str) -> Command {
        let mut command = sandbox.hive();
        command.args(self.flags()).args(["-S", "-e", script]);
        command
    }

    fn run(&self, sandbox: &Sandbox, script: &str) -> String {
        printed(&mut self.hive(sandbox, script))
    }
}
