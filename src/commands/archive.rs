//! Unpacks what ADD ARCHIVE names, with the system's `tar` and `unzip`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Error, Result};

/// An archive's files, which are removed when this is dropped.
#[derive(Debug)]
pub(super) struct Unpacked {
    /// Has the name by which scripts know the archive.
    pub directory: PathBuf,
    _parent: TempDir,
}

pub(super) fn unpack(archive: &Path, alias: Option<&str>) -> Result<Unpacked> {
    let name = alias.map_or(archive, Path::new).file_name();
    let parent = tempfile::Builder::new().prefix("hive-archive-").tempdir()?;
    let directory = parent.path().join(name.ok_or_else(|| Error::invalid("an archive needs a name"))?);
    std::fs::create_dir(&directory)?;
    let is_zip = archive.extension().is_some_and(|ext| ["zip", "jar"].iter().any(|zip| ext.eq_ignore_ascii_case(zip)));
    let (program, flags) = if is_zip { ("unzip", "-qo") } else { ("tar", "-xf") };
    run(Command::new(program).arg(flags).arg(archive).current_dir(&directory))?;
    // As under Hadoop, its files can be run whatever their own modes.
    run(Command::new("chmod").args(["-R", "u+rwx"]).arg(&directory))?;
    Ok(Unpacked { directory, _parent: parent })
}

fn run(command: &mut Command) -> Result<()> {
    let complaint = match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::execution(format!("cannot unpack the archive with {}: {complaint}", command.get_program().display())))
}
