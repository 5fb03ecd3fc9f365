//! Runs the scripts of tests/scripts and tests/refusals, which are read at run time. See tests/README.md.

mod recorded;
mod refusals;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let mut trials = trials_in("scripts", recorded::check);
    trials.extend(trials_in("refusals", refusals::check));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn tests_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests")
}

fn trials_in(folder: &str, check: fn(&Path) -> Result<(), Failed>) -> Vec<Trial> {
    let root = tests_directory();
    let scripts =
        files_under(&root.join(folder)).into_iter().filter(|path| path.extension().is_some_and(|end| end == "hql"));
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        Trial::test(name, move || check(&path))
    };
    scripts.map(trial).collect()
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Runs a script in an empty warehouse under `scratch`, with a private copy of the nearest data folder.
fn run(script: &Path, scratch: &Path, flags: &[&str]) -> std::io::Result<Output> {
    let nearest =
        script.ancestors().map(|folder| folder.join("data")).take_while(|data| data.starts_with(tests_directory()));
    let data = nearest.into_iter().find(|data| data.is_dir()).unwrap_or_else(|| tests_directory().join("scripts/data"));
    for file in files_under(&data) {
        let copy = scratch.join("data").join(file.strip_prefix(&data).unwrap());
        fs::create_dir_all(copy.parent().unwrap())?;
        fs::write(copy, fs::read(file)?)?;
    }
    fs::create_dir(scratch.join("tmp"))?;
    let at = scratch.display();
    Command::new(env!("CARGO_BIN_EXE_hive"))
        .args(["--hiveconf", &format!("hive.metastore.warehouse.dir={at}/warehouse")])
        .args(["--hivevar", &format!("data={at}/data"), "--hivevar", &format!("tmp={at}/tmp")])
        .args(flags)
        .args(["-S", "-f"])
        .arg(script)
        .current_dir(scratch)
        .env("TZ", "UTC")
        .env("HOME", scratch.join("home"))
        .env_remove("HIVE_CONF_DIR")
        .env_remove("HADOOP_CONF_DIR")
        .env_remove("HADOOP_HOME")
        .output()
}
