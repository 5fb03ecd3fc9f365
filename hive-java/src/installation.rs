//! Finds Java, and the classes of Hive and Hadoop.

use std::env;
use std::path::{Path, PathBuf};

use hive_serde::{Error, Result};
use itertools::Itertools;

const HADOOP_FOLDERS: [&str; 6] = [
    "share/hadoop/common",
    "share/hadoop/common/lib",
    "share/hadoop/hdfs",
    "share/hadoop/mapreduce",
    "share/hadoop/yarn",
    "lib",
];

const NEEDS_JDK: &str = "install a JDK, version 8 or later, and put it on PATH or set JAVA_HOME";
pub(crate) const NEEDS_CLASSES: &str = "set HIVE_HOME and HADOOP_HOME to Apache Hive 4 and Hadoop 3, or name in \
    --auxpath or HIVE_AUX_JARS_PATH a folder with these jars from Maven Central: org.apache.hive:hive-exec:4.0.1, \
    org.apache.hadoop:hadoop-client-api:3.3.6, org.apache.hadoop:hadoop-client-runtime:3.3.6, \
    org.slf4j:slf4j-api:1.7.30, commons-logging:commons-logging:1.1.3, commons-codec:commons-codec:1.15, \
    org.apache.commons:commons-math3:3.6.1 and ch.qos.reload4j:reload4j:1.2.22";

/// All that a JVM is started with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    pub(crate) java: PathBuf,
    /// It comes first, since it has its own versions of some libraries.
    pub(crate) hive_exec: PathBuf,
    class_path: Vec<PathBuf>,
}

impl Installation {
    /// `auxiliary` are jars, and folders of jars. The error says what to install. Nothing is run.
    pub fn find(auxiliary: &[PathBuf]) -> Result<Self> {
        let hive = directory_in("HIVE_HOME").into_iter().flat_map(|home| [home.join("lib"), home.join("auxlib")]);
        let hadoop = directory_in("HADOOP_HOME").into_iter().flat_map(|home| HADOOP_FOLDERS.map(|at| home.join(at)));
        let listed = paths_in("HADOOP_CLASSPATH").into_iter().chain(directory_in("HADOOP_CONF_DIR"));
        let class_path = hive.chain(auxiliary.iter().cloned()).chain(hadoop).flat_map(entries).chain(listed);
        let class_path: Vec<_> = class_path.map(std::path::absolute).try_collect()?;
        match (find_java(), class_path.iter().flat_map(|entry| jars_of(entry)).find(|jar| is_hive_exec(jar))) {
            (Some(java), Some(hive_exec)) => Ok(Self { java, hive_exec, class_path }),
            (None, Some(_)) => Err(Error::invalid(format!("Java functions need Java: {NEEDS_JDK}"))),
            (Some(_), None) => Err(Error::invalid(format!("Java functions need Hive's classes: {NEEDS_CLASSES}"))),
            (None, None) => Err(Error::invalid(format!(
                "Java functions need Java and Hive's classes: {NEEDS_JDK}; then {NEEDS_CLASSES}"
            ))),
        }
    }

    /// The jars that a jar or a folder of jars stands for.
    pub fn jars_in(path: PathBuf) -> Vec<PathBuf> {
        entries(path).iter().flat_map(|entry| jars_of(entry)).collect()
    }

    /// The compiler of the same JDK. Java 8 keeps `java` one level deeper, in `jre`.
    pub(crate) fn javac(&self) -> Result<PathBuf> {
        let found = self.java.ancestors().skip(2).take(2).map(|home| home.join("bin/javac")).find(|at| at.is_file());
        found.ok_or_else(|| {
            Error::invalid(format!("Java functions need javac, and {} has none: {NEEDS_JDK}", self.java.display()))
        })
    }

    pub(crate) fn class_path(&self, first: &Path) -> Result<std::ffi::OsString> {
        let entries = [first, &self.hive_exec].into_iter().chain(self.class_path.iter().map(PathBuf::as_path));
        env::join_paths(entries).map_err(|error| Error::invalid(format!("cannot make Java's class path: {error}")))
    }
}

fn find_java() -> Option<PathBuf> {
    let folders = directory_in("JAVA_HOME").map(|home| home.join("bin")).into_iter().chain(paths_in("PATH"));
    folders.map(|folder| folder.join("java")).find(|java| java.is_file())?.canonicalize().ok()
}

fn directory_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_dir())
}

/// An empty entry would stand for the working directory.
fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// A folder is left for Java to list, since the length of a command is limited.
fn entries(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { vec![path.join("*")] } else { Vec::from_iter(path.exists().then_some(path)) }
}

fn jars_of(entry: &Path) -> Vec<PathBuf> {
    match entry.parent().filter(|_| entry.ends_with("*")) {
        Some(folder) => {
            let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
            files.filter(|file| file.extension().is_some_and(|end| end == "jar")).sorted().collect()
        }
        None => vec![entry.to_owned()],
    }
}

fn is_hive_exec(jar: &Path) -> bool {
    let name = jar.file_stem().unwrap_or_default().to_string_lossy();
    name.starts_with("hive-exec") && !["-sources", "-javadoc", "-tests"].iter().any(|end| name.ends_with(end))
}
