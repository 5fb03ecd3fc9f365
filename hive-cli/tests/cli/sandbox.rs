//! A home directory and a warehouse of a test's own.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// `hive`, run in the sandbox, whose default warehouse is in it too.
    pub fn hive(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_hive"))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env("HOME", self.path()).env("TZ", "UTC");
        command
            .env_remove("XDG_DATA_HOME")
            .env_remove("HIVE_CONF_DIR")
            .env_remove("HADOOP_CONF_DIR")
            .env_remove("HADOOP_HOME");
        command
    }

    /// What the statements print. They must succeed.
    pub fn run(&self, script: &str) -> String {
        printed(self.hive().args(["-S", "-e", script]))
    }
}

/// The standard output of a command that must succeed.
pub fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}: {}", output.status, errors(&output));
    String::from_utf8(output.stdout).unwrap()
}

pub fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}
