//! The helper's Java source, compiled on first use.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use hive_serde::{Error, Result};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::installation::{Installation, NEEDS_CLASSES};

pub(crate) const MAIN_CLASS: &str = "datafusion.hive.Helper";

macro_rules! sources {
    ($($class:literal)*) => { &[$((concat!($class, ".java"), include_str!(concat!("../java/", $class, ".java")))),*] };
}

const SOURCES: &[(&str, &str)] = sources!(
    "Aggregate" "Call" "Channel" "ColumnReader" "ColumnWriter" "Evaluators" "Helper" "Input" "Instance"
    "Output" "Packing" "Refusal" "Resources" "Scalar" "Table" "Types" "Window"
);

/// The folder of the compiled classes. It is in the user's cache, or in `scratch` for a user who has none.
pub(crate) fn classes(installation: &Installation, scratch: &Path) -> Result<PathBuf> {
    let cache = dirs::cache_dir().map(|cache| cache.join("datafusion-hive").join("java"));
    let cache = cache.filter(|cache| DirBuilder::new().recursive(true).mode(0o700).create(cache).is_ok());
    let cache = cache.as_deref().unwrap_or(scratch);
    let classes = cache.join(fingerprint(installation)?);
    if !classes.is_dir() {
        let draft = tempfile::tempdir_in(cache)?;
        compile(installation, draft.path())?;
        // Another process may have been quicker.
        fs::rename(draft.path(), &classes).or_else(|error| if classes.is_dir() { Ok(()) } else { Err(error) })?;
    }
    Ok(classes)
}

fn fingerprint(installation: &Installation) -> Result<String> {
    let mut digest = Sha256::new();
    SOURCES.iter().for_each(|(_, source)| digest.update(source));
    for file in [&installation.java, &installation.hive_exec] {
        let status = file.metadata()?;
        digest.update(format!("{file:?} {} {:?}", status.len(), status.modified()?));
    }
    Ok(hex::encode(&digest.finalize()[..16]))
}

fn compile(installation: &Installation, folder: &Path) -> Result<()> {
    SOURCES.iter().try_for_each(|(name, source)| fs::write(folder.join(name), source))?;
    let outcome = Command::new(installation.javac()?)
        .args(["-J-XX:+IgnoreUnrecognizedVMOptions", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn"])
        .args(["-sourcepath", ".", "-d", ".", "-cp"])
        .arg(installation.class_path(folder)?)
        .args(SOURCES.iter().map(|(name, _)| name))
        .current_dir(folder)
        .output()?;
    if outcome.status.success() {
        return Ok(());
    }
    let complaints = String::from_utf8_lossy(&outcome.stderr);
    Err(Error::invalid(format!(
        "Java functions need classes of Hive 4 and Hadoop 3 that were not found: {NEEDS_CLASSES}. With {}, javac said: {}",
        installation.hive_exec.display(),
        complaints.lines().take(2).map(str::trim).join(" ")
    )))
}
