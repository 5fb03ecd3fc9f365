//! Runs the scripts of tests/scripts and tests/refusals, which are read at run time, locally and on a cluster.
//! See tests/README.md.

#[cfg(feature = "cluster")]
#[path = "../../../tests/support/cluster.rs"]
mod cluster;
mod recorded;
mod refusals;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let (arguments, local) = (Arguments::from_args(), trials("local", &[]));
    #[cfg(feature = "cluster")]
    {
        let cluster = cluster::Cluster::start();
        let all = local.into_iter().chain(trials("cluster", &cluster.flags())).collect();
        let conclusion = libtest_mimic::run(&arguments, all);
        let (tasks, ran_all) =
            (cluster.tasks_done(), !arguments.list && conclusion.num_filtered_out + conclusion.num_ignored == 0);
        assert!(!ran_all || tasks.iter().all(|done| *done > 100), "the executors ran only {tasks:?} tasks");
        conclusion.exit_code()
    }
    #[cfg(not(feature = "cluster"))]
    libtest_mimic::run(&arguments, local).exit_code()
}

/// Every script, run with `flags`.
fn trials(engine: &str, flags: &[String]) -> Vec<Trial> {
    let folders: [(_, Check); 2] = [("scripts", recorded::check), ("refusals", refusals::check)];
    folders.into_iter().flat_map(|(folder, check)| trials_in(folder, check, engine, flags)).collect()
}

type Check = fn(&Path, &[String]) -> Result<(), Failed>;

fn tests_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests")
}

fn trials_in(folder: &str, check: Check, engine: &str, flags: &[String]) -> Vec<Trial> {
    let root = tests_directory();
    let scripts =
        files_under(&root.join(folder)).into_iter().filter(|path| path.extension().is_some_and(|end| end == "hql"));
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        let flags = flags.to_vec();
        Trial::test(format!("{engine}/{name}"), move || check(&path, &flags))
    };
    scripts.map(trial).collect()
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Runs a script in an empty warehouse under `scratch`, with a private copy of the nearest data folder.
fn run(script: &Path, scratch: &Path, flags: &[String]) -> std::io::Result<Output> {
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
