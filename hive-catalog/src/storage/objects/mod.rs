//! An object store as a file system, laid out as Hadoop's connectors lay it out.
//!
//! A directory exists if a key lies below it, or a marker stands for it. Only an empty one gets a marker, since
//! older versions of Hadoop take a marked directory for empty.

mod azure;
mod bucket;
mod configuration;
mod failure;
mod google;
mod s3;
mod upload;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use bucket::{Bucket, Markers};
use futures::FutureExt;
use hive_serde::Properties;
use hive_serde::format::FileBytes;
use itertools::Itertools;
use object_store::ObjectMeta;
use object_store::path::Path;
use upload::Upload;

use super::network::block_on;
use super::remote_file::RemoteFile;
use super::scheme::Scheme;
use super::{DataFile, FileStatus, FileSystem, NewFile, OpenFile, concurrently};
use crate::{Error, Location, Result};

/// EMR and the old S3 connector keep such an object beside each directory.
const OLD_MARKER_SUFFIX: &str = "_$folder$";
/// How fast a service surely copies within itself.
const COPIED_BYTES_PER_SECOND: u64 = 32 << 20;

pub(crate) struct Objects(pub Arc<Bucket>);

impl std::fmt::Debug for Objects {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.patience.address)
    }
}

/// What one request tells of a directory.
struct Glimpse {
    has_marker: bool,
    has_entries: bool,
}

fn key_of(location: &Location) -> Result<Path> {
    let refuse = |_| Error::invalid(format!("{location:?} cannot name an object, since it has a control character"));
    Path::parse(location.path()).map_err(refuse)
}

impl Objects {
    pub(super) fn connect(scheme: Scheme, root: &Location, settings: &Properties) -> Result<Self> {
        let environment = scheme.variables();
        let bucket = match scheme {
            Scheme::Google => google::connect(root, settings, &environment),
            Scheme::Azure => azure::connect(root, settings, &environment),
            _ => s3::connect(root, settings, &environment),
        };
        Ok(Self(Arc::new(bucket?)))
    }

    fn ask<T: Send + 'static, F>(
        &self,
        verb: &str,
        at: &Location,
        send: impl FnOnce(Arc<Bucket>, Path) -> F,
    ) -> Result<T>
    where
        F: Future<Output = io::Result<T>> + Send + 'static,
    {
        block_on(send(self.0.clone(), key_of(at)?)).map_err(Error::io(verb, at))
    }

    fn describe(&self, location: Location, object: &ObjectMeta) -> FileStatus {
        let modified = object.last_modified.timestamp_nanos_opt().unwrap_or_default();
        let (size, id) = (object.size, self.0.id_of(object));
        FileStatus { is_directory: false, size, modified, id, mode: 0o666, ..FileStatus::directory(location) }
    }

    /// The file, or the directory if Azure has an object for it.
    fn head(&self, location: &Location) -> Result<Option<FileStatus>> {
        let found = if location.parent().is_some() { self.ask("look at", location, Bucket::head)? } else { None };
        Ok(found.map(|(object, is_folder)| match is_folder {
            true => FileStatus::directory(location.clone()),
            false => self.describe(location.clone(), &object),
        }))
    }

    fn glimpse(&self, directory: &Location) -> Result<Glimpse> {
        let (key, found) =
            (key_of(directory)?, self.ask("look at", directory, |bucket, key| bucket.list(key, Some(2)))?);
        // The client drops the slash from a marker's key.
        let (markers, files): (Vec<_>, Vec<_>) = found.objects.iter().partition(|object| object.location == key);
        Ok(Glimpse { has_marker: !markers.is_empty(), has_entries: files.len() + found.common_prefixes.len() > 0 })
    }

    fn unmark(&self, directory: &Location) -> Result<()> {
        self.remove_entries(&[FileStatus::directory(directory.clone())])
    }

    /// A directory outlives its last entry.
    fn keep_parent(&self, location: &Location) -> Result<()> {
        location.parent().map_or(Ok(()), |parent| self.make_directory(&parent))
    }

    fn reader(&self, location: &Location, size: u64, id: u64) -> Result<Arc<dyn FileBytes>> {
        let (bucket, key) = (self.0.clone(), key_of(location)?);
        let fetch = move |range| bucket.clone().get(key.clone(), id, range).boxed();
        RemoteFile::open(location, size, Box::new(fetch)).map_err(Error::io("open", location))
    }
}

impl FileSystem for Objects {
    fn status(&self, location: &Location) -> Result<Option<FileStatus>> {
        let object = self.head(location);
        match &object {
            Ok(Some(status)) if status.is_directory || status.size > 0 => return object,
            // The right to a directory's keys may not reach its own, and only a listing's refusal gives a reason.
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::PermissionDenied => {}
            Err(_) => return object,
            Ok(_) => {}
        }
        let Glimpse { has_marker, has_entries } = self.glimpse(location)?;
        let is_directory = has_marker || has_entries || location.parent().is_none();
        if is_directory { Ok(Some(FileStatus::directory(location.clone()))) } else { object }
    }

    fn list(&self, directory: &Location) -> Result<Option<Vec<FileStatus>>> {
        let (key, found) = (key_of(directory)?, self.ask("list", directory, |bucket, key| bucket.list(key, None))?);
        let may_be_marked = self.0.markers == Markers::Attribute;
        if found.objects.is_empty() && found.common_prefixes.is_empty() && !key.is_root() {
            let own = if may_be_marked { self.head(directory)? } else { None };
            return Ok(own.filter(|own| own.is_directory).map(|_| Vec::new()));
        }
        let place = |key: &Path| directory.join(key.filename().unwrap_or_default());
        let directories: HashSet<_> = found.common_prefixes.iter().filter(|prefix| **prefix != key).collect();
        let is_marker = |object: &ObjectMeta| {
            let is_beside =
                directories.contains(&object.location) || object.location.as_ref().ends_with(OLD_MARKER_SUFFIX);
            object.location == key || (object.size == 0 && is_beside)
        };
        let files = found.objects.iter().filter(|object| !is_marker(object));
        let (unsure, mut entries): (Vec<_>, Vec<_>) = files
            .map(|object| self.describe(place(&object.location), object))
            .partition(|file| may_be_marked && file.size == 0);
        entries.extend(concurrently(&unsure, |at| &at.location, |at| self.head(&at.location))?.into_iter().flatten());
        entries.extend(directories.iter().map(|prefix| FileStatus::directory(place(prefix))));
        entries.sort_by(|a, b| a.location.cmp(&b.location));
        Ok(Some(entries))
    }

    fn open(&self, location: &Location) -> Result<Option<OpenFile>> {
        let file = self.head(location)?.filter(|status| !status.is_directory);
        file.map(|file| Ok((self.reader(location, file.size, file.id)?, file.id))).transpose()
    }

    fn reopen(&self, file: &DataFile) -> Result<Option<Arc<dyn FileBytes>>> {
        self.reader(&file.location, file.size, file.id).map(Some)
    }

    fn create(&self, file: &Location) -> Result<NewFile> {
        Ok(NewFile::new(file, Upload::new(self.0.clone(), key_of(file)?)))
    }

    /// Also takes the marker from a directory that is no longer empty.
    fn make_directory(&self, directory: &Location) -> Result<()> {
        if directory.parent().is_none() {
            return Ok(());
        }
        match self.glimpse(directory)? {
            Glimpse { has_marker: true, has_entries: true } => self.unmark(directory),
            Glimpse { has_marker: false, has_entries: false } => match self.head(directory)? {
                None => self.ask("make the directory", directory, Bucket::mark),
                Some(status) if status.is_directory || status.size == 0 => Ok(()),
                Some(_) => Err(Error::io("make the directory", directory)(ErrorKind::AlreadyExists.into())),
            },
            _ => Ok(()),
        }
    }

    fn copy(&self, file: &Location, to: &Location) -> Result<()> {
        let source = self.head(file)?.ok_or_else(|| Error::io("copy", file)(ErrorKind::NotFound.into()))?;
        if source.size > self.0.largest_copy {
            return self.create(to)?.finish_as_copy_of(self.reader(file, source.size, source.id)?.as_ref());
        }
        let copied = block_on(self.0.clone().copy(key_of(file)?, key_of(to)?, source.size));
        copied.map_err(Error::io("copy", &format_args!("{file} to {to}")))
    }

    fn link(&self, file: &Location, to: &Location) -> Result<()> {
        self.copy(file, to)
    }

    fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        let refusal = |kind: ErrorKind| Error::io("move", &format_args!("{from} to {to}"))(kind.into());
        let entries = (self as &dyn FileSystem).tree(from, &|_| true)?;
        if entries.is_empty() || self.status(to)?.is_some() {
            return Err(refusal(if entries.is_empty() { ErrorKind::NotFound } else { ErrorKind::AlreadyExists }));
        }
        (self as &dyn FileSystem).copy_entries(&entries, from, to)?;
        self.remove_entries(&entries)?;
        self.keep_parent(from).and_then(|()| self.keep_parent(to))
    }

    fn can_rename(&self, _: &Location, _: &Location) -> bool {
        true
    }

    fn remove(&self, location: &Location) -> Result<()> {
        let entries = (self as &dyn FileSystem).tree(location, &|_| true)?;
        if entries.is_empty() {
            Ok(())
        } else {
            self.remove_entries(&entries).and_then(|()| self.keep_parent(location))
        }
    }

    fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        let Glimpse { has_marker, has_entries } = self.glimpse(directory)?;
        if has_entries || !(has_marker || self.head(directory)?.is_some_and(|own| own.is_directory)) {
            return Ok(());
        }
        self.unmark(directory).and_then(|()| self.keep_parent(directory))
    }

    fn remove_entries(&self, entries: &[FileStatus]) -> Result<()> {
        // Files first, and then directories from the deepest up.
        let round =
            |entry: &&FileStatus| entry.is_directory.then(|| Reverse(entry.location.path().matches('/').count()));
        let rounds = entries.iter().filter(|entry| entry.location.parent().is_some()).into_group_map_by(round);
        for (_, entries) in rounds.into_iter().sorted_by_key(|(round, _)| *round) {
            let key = |entry: &&FileStatus| {
                key_of(&entry.location).map(|key| if entry.is_directory { self.0.marker_of(key) } else { key })
            };
            let keys: Vec<_> = entries.iter().map(key).try_collect()?;
            self.ask("remove", &entries[0].location, |bucket, _| bucket.delete(keys))?;
        }
        Ok(())
    }

    fn settling_time(&self, _: &Location, bytes: u64) -> Result<Duration> {
        let copying =
            Duration::from_secs(if bytes > self.0.largest_copy { 0 } else { bytes / COPIED_BYTES_PER_SECOND });
        Ok(self.0.settling_time + copying)
    }
}
