//! HDFS, through its own protocol. It has true directories, and renames in one step.

mod cluster;
mod writer;

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use cluster::Cluster;
pub(super) use cluster::names_of;
use futures::FutureExt;
use hdfs_native::WriteOptions;
use hive_serde::Properties;
use writer::Writer;

use super::network::{SETTLING_TIME, block_on, file_id};
use super::remote_file::RemoteFile;
use super::{FileOwner, FileStatus, FileSystem, NewFile, OpenFile};
use crate::options::size_setting;
use crate::{Error, Location, Result};

const UMASK: &str = "fs.permissions.umask-mode";

pub(super) struct Hdfs {
    cluster: Arc<Cluster>,
    new_files: WriteOptions,
    directory_mode: u32,
}

impl std::fmt::Debug for Hdfs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.cluster.patience.address)
    }
}

fn describe(location: Location, found: hdfs_native::client::FileStatus) -> FileStatus {
    FileStatus {
        id: file_id((location.path(), found.modification_time, found.length)),
        location,
        is_directory: found.isdir,
        is_link: false,
        size: found.length as u64,
        modified: found.modification_time.cast_signed().saturating_mul(1_000_000),
        mode: u32::from(found.permission) & 0o7777,
        owner: FileOwner::Names { user: found.owner, group: found.group },
    }
}

fn if_present<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl Hdfs {
    pub fn connect(root: &Location, settings: &Properties) -> Result<Self> {
        let umask = settings.get(UMASK).map_or(Ok(0o022), |text| {
            u32::from_str_radix(text.trim(), 8).map_err(|_| Error::invalid(format!("{UMASK} must be like 022")))
        })?;
        let new_files = WriteOptions {
            block_size: size_setting(settings, "dfs.blocksize")?.or(size_setting(settings, "dfs.block.size")?),
            replication: size_setting(settings, "dfs.replication")?.map(|count| count as u32),
            permission: 0o666 & !umask,
            overwrite: false,
            create_parent: false,
        };
        Ok(Self { cluster: Arc::new(Cluster::connect(root, settings)?), new_files, directory_mode: 0o777 & !umask })
    }

    fn ask<T: Send + 'static, F>(
        &self,
        verb: &str,
        at: &Location,
        send: impl FnOnce(Arc<Cluster>, String) -> F,
    ) -> Result<T>
    where
        F: Future<Output = io::Result<T>> + Send + 'static,
    {
        block_on(send(self.cluster.clone(), at.path().to_owned())).map_err(Error::io(verb, at))
    }

    fn make_with_mode(&self, directory: &Location, mode: u32) -> Result<()> {
        self.ask("make the directory", directory, |hdfs, path| async move {
            hdfs.repeating(0, || hdfs.client.mkdirs(&path, mode, true)).await
        })
    }

    fn delete(&self, location: &Location, is_recursive: bool) -> Result<()> {
        let deleted = self.ask("remove", location, |hdfs, path| async move {
            hdfs.repeating(0, || hdfs.client.delete(&path, is_recursive)).await
        });
        if_present(deleted).map(drop)
    }
}

impl FileSystem for Hdfs {
    fn status(&self, location: &Location) -> Result<Option<FileStatus>> {
        let found = self.ask("look at", location, |hdfs, path| async move {
            hdfs.repeating(0, || hdfs.client.get_file_info(&path)).await
        });
        Ok(if_present(found)?.map(|found| describe(location.clone(), found)))
    }

    fn list(&self, directory: &Location) -> Result<Option<Vec<FileStatus>>> {
        // A million entries come in a thousand answers.
        const ALLOWANCE: u64 = 8 << 20;
        let found = self.ask("list", directory, |hdfs, path| async move {
            hdfs.repeating(ALLOWANCE, || hdfs.client.list_status(&path, false)).await
        });
        // The listing of a file is that file.
        let entries = if_present(found)?.filter(|entries| entries.iter().all(|entry| entry.path != directory.path()));
        let root = directory.root();
        Ok(entries.map(|entries| {
            let mut entries: Vec<_> =
                entries.into_iter().map(|entry| describe(root.join(&entry.path), entry)).collect();
            entries.sort_by(|a, b| a.location.cmp(&b.location));
            entries
        }))
    }

    /// The blocks of an open file stay readable wherever it moves.
    fn open(&self, location: &Location) -> Result<Option<OpenFile>> {
        let mut seen = self.status(location)?;
        while let Some(status) = seen.filter(|status| !status.is_directory) {
            let reader = self
                .ask("open", location, |hdfs, path| async move { hdfs.repeating(0, || hdfs.client.read(&path)).await });
            let Some(reader) = if_present(reader)?.map(Arc::new) else { break };
            // The blocks come without the file's status, so they are its own only if that is still the same.
            seen = self.status(location)?;
            if seen.as_ref().is_some_and(|now| now.id == status.id) {
                let (hdfs, size) = (self.cluster.clone(), status.size.min(reader.file_length() as u64));
                let fetch = move |range: Range<u64>| {
                    let (hdfs, reader, length) = (hdfs.clone(), reader.clone(), range.end - range.start);
                    async move { hdfs.repeating(length, || reader.read_range(range.start as usize, length as usize)).await }
                        .boxed()
                };
                let file = RemoteFile::open(location, size, Box::new(fetch)).map_err(Error::io("open", location))?;
                return Ok(Some((file, status.id)));
            }
        }
        Ok(None)
    }

    fn create(&self, file: &Location) -> Result<NewFile> {
        let options = self.new_files.clone();
        let created = self
            .ask("create", file, |hdfs, path| async move { hdfs.once(0, hdfs.client.create(&path, options)).await })?;
        Ok(NewFile::new(file, Writer::new(self.cluster.clone(), created)))
    }

    fn make_directory(&self, directory: &Location) -> Result<()> {
        self.make_with_mode(directory, self.directory_mode)
    }

    fn make_shared_directory(&self, directory: &Location) -> Result<()> {
        let nearest = (self as &dyn FileSystem).nearest_directory(directory)?;
        let above = if nearest == *directory { None } else { self.status(&nearest)? };
        above.map_or(Ok(()), |above| self.make_with_mode(directory, above.mode))
    }

    fn copy(&self, file: &Location, to: &Location) -> Result<()> {
        let (source, _) = self.open(file)?.ok_or_else(|| Error::io("open", file)(ErrorKind::NotFound.into()))?;
        self.create(to)?.finish_as_copy_of(source.as_ref())
    }

    fn link(&self, file: &Location, to: &Location) -> Result<()> {
        self.copy(file, to)
    }

    fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        let (hdfs, paths) = (self.cluster.clone(), (from.path().to_owned(), to.path().to_owned()));
        // If the first try was served after all, the second fails, and whoever undoes the failure looks where things are.
        let moved = block_on(async move { hdfs.repeating(0, || hdfs.client.rename(&paths.0, &paths.1, false)).await });
        moved.map_err(Error::io("move", &format_args!("{from} to {to}")))
    }

    fn can_rename(&self, _: &Location, _: &Location) -> bool {
        true
    }

    fn remove(&self, location: &Location) -> Result<()> {
        self.delete(location, true)
    }

    fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        let is_directory = self.status(directory)?.is_some_and(|status| status.is_directory);
        match if is_directory { self.delete(directory, false) } else { Ok(()) } {
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
            outcome => outcome,
        }
    }

    fn settling_time(&self, _: &Location, _: u64) -> Result<Duration> {
        Ok(SETTLING_TIME)
    }
}
