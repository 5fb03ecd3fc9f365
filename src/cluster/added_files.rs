//! What ADD FILE and ADD ARCHIVE gave a session, on its way to the scripts that executors run.

use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use walkdir::{DirEntry, WalkDir};

/// Every task gets a copy, by way of the scheduler.
pub(super) const MOST_ADDED_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct AddedFile {
    /// From the script's directory.
    path: PathBuf,
    content: Content,
}

#[derive(Serialize, Deserialize)]
enum Content {
    Bytes(ByteBuf),
    Directory,
    Link(PathBuf),
}

fn entries(added: &[PathBuf]) -> impl Iterator<Item = io::Result<(&PathBuf, DirEntry)>> {
    added.iter().flat_map(|root| WalkDir::new(root).into_iter().map(move |entry| Ok((root, entry?))))
}

pub(super) fn size(added: &[PathBuf]) -> u64 {
    entries(added).filter_map(|entry| Some(entry.ok()?.1.metadata().ok()?.len())).sum()
}

pub(super) fn read(added: &[PathBuf]) -> io::Result<Vec<AddedFile>> {
    let read = |entry: io::Result<(&PathBuf, DirEntry)>| {
        let (root, entry) = entry?;
        let content = match entry.path() {
            path if entry.depth() > 0 && entry.path_is_symlink() => Content::Link(path.read_link()?),
            path if path.is_dir() => Content::Directory,
            path => Content::Bytes(std::fs::read(path)?.into()),
        };
        let inside = entry.path().strip_prefix(root).map_err(io::Error::other)?;
        let path = Path::new(root.file_name().unwrap_or_default()).components().chain(inside.components()).collect();
        Ok(AddedFile { path, content })
    };
    entries(added).map(read).collect()
}

/// Returns the paths that stand for those that were added.
pub(super) fn write(files: &[AddedFile], directory: &Path) -> io::Result<Vec<PathBuf>> {
    for AddedFile { path, content } in files {
        let path = directory.join(path);
        match content {
            Content::Directory => std::fs::create_dir_all(path)?,
            Content::Link(target) => symlink(target, path)?,
            Content::Bytes(bytes) => {
                std::fs::write(&path, bytes)?;
                std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o700))?;
            }
        }
    }
    directory.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}
