//! Files on this machine.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::Arc;

use bytes::Bytes;
use hive_serde::format::FileBytes;

use super::new_file::Sink;
use super::{FileOwner, FileStatus, FileSystem, NewFile, OpenFile};
use crate::{Error, Location, Result};

#[derive(Debug)]
pub(crate) struct LocalFileSystem;

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

fn describe(location: Location, own: Metadata) -> Result<FileStatus> {
    let is_link = own.is_symlink();
    let metadata = if is_link { fs::metadata(location.local_path()?).unwrap_or(own) } else { own };
    Ok(FileStatus {
        location,
        is_directory: metadata.is_dir(),
        is_link,
        size: metadata.len(),
        modified: metadata.mtime().saturating_mul(1_000_000_000).saturating_add(metadata.mtime_nsec()),
        id: metadata.ino(),
        mode: metadata.mode() & 0o7777,
        owner: FileOwner::Ids { user: metadata.uid(), group: metadata.gid() },
    })
}

impl FileSystem for LocalFileSystem {
    fn status(&self, location: &Location) -> Result<Option<FileStatus>> {
        let own = if_present(fs::symlink_metadata(location.local_path()?)).map_err(Error::io("look at", location))?;
        own.map(|own| describe(location.clone(), own)).transpose()
    }

    fn list(&self, directory: &Location) -> Result<Option<Vec<FileStatus>>> {
        let Some(entries) = if_present(fs::read_dir(directory.local_path()?)).map_err(Error::io("list", directory))?
        else {
            return Ok(None);
        };
        let mut found = Vec::new();
        for entry in entries {
            let entry = entry.map_err(Error::io("list", directory))?;
            let location = Location::from_path(&entry.path())?;
            if let Some(own) = if_present(entry.metadata()).map_err(Error::io("look at", &location))? {
                found.push(describe(location, own)?);
            }
        }
        found.sort_by(|a, b| a.location.cmp(&b.location));
        Ok(Some(found))
    }

    fn open(&self, location: &Location) -> Result<Option<OpenFile>> {
        let opened = File::open(location.local_path()?).and_then(|file| Ok((file.metadata()?, file)));
        Ok(if_present(opened).map_err(Error::io("open", location))?.map(|(metadata, file)| {
            (Arc::new(LocalFile { file, location: location.clone(), size: metadata.len() }) as _, metadata.ino())
        }))
    }

    fn create(&self, location: &Location) -> Result<NewFile> {
        let file = File::create_new(location.local_path()?).map_err(Error::io("create", location))?;
        Ok(NewFile::new(location, file))
    }

    fn make_directory(&self, directory: &Location) -> Result<()> {
        fs::create_dir_all(directory.local_path()?).map_err(Error::io("make the directory", directory))
    }

    fn copy(&self, file: &Location, to: &Location) -> Result<()> {
        let mut source = File::open(file.local_path()?).map_err(Error::io("open", file))?;
        let mut target = File::create_new(to.local_path()?).map_err(Error::io("create", to))?;
        io::copy(&mut source, &mut target).map(drop).map_err(Error::io("copy", file))
    }

    fn link(&self, file: &Location, to: &Location) -> Result<()> {
        match fs::hard_link(self.resolve(file)?.local_path()?, to.local_path()?) {
            Ok(()) => Ok(()),
            Err(_) => self.copy(file, to),
        }
    }

    fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        let outcome = match self.status(to)? {
            Some(_) => Err(ErrorKind::AlreadyExists.into()),
            None => fs::rename(from.local_path()?, to.local_path()?),
        };
        outcome.map_err(Error::io("move", &format_args!("{from} to {to}")))
    }

    fn can_rename(&self, from: &Location, to: &Location) -> bool {
        let (Ok(from), Ok(to)) = (from.local_path(), to.local_path()) else { return false };
        let device = |path| fs::metadata(path).map(|metadata| metadata.dev()).ok();
        // Two mounts may share a device. Linux reports them even for a file that does not exist.
        let absent = format!(".{}", uuid::Uuid::new_v4());
        let crosses = fs::rename(from.join(&absent), to.join(&absent));
        device(&from) == device(&to) && !crosses.is_err_and(|error| error.kind() == ErrorKind::CrossesDevices)
    }

    fn remove(&self, location: &Location) -> Result<()> {
        let path = location.local_path()?;
        let removed = fs::symlink_metadata(&path)
            .and_then(|own| if own.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) });
        if_present(removed).map(drop).map_err(Error::io("remove", location))
    }

    fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        match if_present(fs::remove_dir(directory.local_path()?)) {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
            other => other.map(drop).map_err(Error::io("remove", directory)),
        }
    }

    fn sync(&self, location: &Location) -> Result<()> {
        let synced = File::open(location.local_path()?).and_then(|file| file.sync_all());
        if_present(synced).map(drop).map_err(Error::io("sync", location))
    }

    fn resolve(&self, location: &Location) -> Result<Location> {
        for ancestor in location.ancestors() {
            let real = if_present(fs::canonicalize(ancestor.local_path()?)).map_err(Error::io("resolve", &ancestor))?;
            if let Some(real) = real {
                return Ok(Location::from_path(&real)?.join(location.relative_to(&ancestor).unwrap_or_default()));
            }
        }
        Ok(location.clone())
    }
}

impl Sink for File {
    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct LocalFile {
    file: File,
    location: Location,
    size: u64,
}

impl FileBytes for LocalFile {
    fn path(&self) -> &str {
        self.location.as_str()
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> hive_serde::Result<Bytes> {
        super::check_range(self, &range)?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let read = self.file.read_exact_at(&mut bytes, range.start);
        read.map_err(|error| hive_serde::Error::corrupt(self.path(), error))?;
        Ok(bytes.into())
    }
}
