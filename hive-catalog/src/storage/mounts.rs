//! Chooses the file system by a location's scheme and authority, and connects to it on first use.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Weak};
use std::time::Duration;

use hive_serde::Properties;
use hive_serde::format::FileBytes;
use itertools::Itertools;
use parking_lot::Mutex;

use super::hdfs::Hdfs;
use super::objects::Objects;
use super::scheme::{Scheme, spellings};
use super::{DataFile, FileStatus, FileSystem, LocalFileSystem, NewFile, OpenFile, Survey, concurrently};
use crate::{Error, Location, Result};

/// A server's sessions may bring ever new credentials.
const MAX_CLIENTS: usize = 256;

/// Makes the client for the root of a bucket or cluster, from the settings of its scheme.
pub(crate) type Connector = dyn Fn(&Location, &Properties) -> Result<Arc<dyn FileSystem>> + Send + Sync;

/// What all the statements of a warehouse share.
struct Clients {
    /// Those with which the warehouse was opened.
    settings: Properties,
    connect: Box<Connector>,
    /// A client serves only statements whose settings are the very ones that it was made from.
    connected: Mutex<HashMap<(Location, Properties), Arc<dyn FileSystem>>>,
}

pub(crate) struct Mounts {
    clients: Arc<Clients>,
    /// A statement's own, which go before those of the warehouse.
    settings: Arc<Properties>,
    /// By root.
    mounted: Mutex<HashMap<Location, Arc<dyn FileSystem>>>,
    survey: Mutex<Weak<Survey>>,
}

impl std::fmt::Debug for Mounts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The settings hold secrets.
        f.write_str("Mounts")
    }
}

fn connect(root: &Location, settings: &Properties) -> Result<Arc<dyn FileSystem>> {
    Ok(match Scheme::of(root)? {
        Scheme::Hdfs => Arc::new(Hdfs::connect(root, settings)?),
        scheme => Arc::new(Objects::connect(scheme, root, settings)?),
    })
}

impl Mounts {
    #[allow(clippy::new_ret_no_self)]
    pub fn new(settings: &Properties) -> Result<Arc<dyn FileSystem>> {
        Ok(Self::with_connector(settings, Box::new(connect)))
    }

    pub fn with_connector(settings: &Properties, connect: Box<Connector>) -> Arc<dyn FileSystem> {
        let clients = Clients { settings: settings.clone(), connect, connected: Mutex::default() };
        Self::over(Arc::new(clients), Arc::default())
    }

    fn over(clients: Arc<Clients>, settings: Arc<Properties>) -> Arc<dyn FileSystem> {
        Arc::new(Self { clients, settings, mounted: Mutex::default(), survey: Mutex::default() })
    }

    fn settings_of(&self, scheme: Scheme) -> Properties {
        let all = self.clients.settings.iter().chain(self.settings.iter());
        all.filter(|(key, _)| scheme.reads(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    fn with<T>(&self, location: &Location, work: impl FnOnce(&dyn FileSystem) -> Result<T>) -> Result<T> {
        if location.is_local() { work(&LocalFileSystem) } else { work(self.mount(location.root())?.as_ref()) }
    }

    fn changing<T>(&self, location: &Location, work: impl FnOnce(&dyn FileSystem) -> Result<T>) -> Result<T> {
        self.survey_of(location).inspect(|survey| survey.forget(location));
        self.with(location, work)
    }

    fn mount(&self, root: Location) -> Result<Arc<dyn FileSystem>> {
        let mut mounted = self.mounted.lock();
        if let Some(files) = mounted.get(&root) {
            return Ok(files.clone());
        }
        let key = (root.clone(), self.settings_of(Scheme::of(&root)?));
        let known = self.clients.connected.lock().get(&key).cloned();
        let files = known.map_or_else(|| (self.clients.connect)(&key.0, &key.1), Ok)?;
        let mut connected = self.clients.connected.lock();
        if connected.len() > MAX_CLIENTS {
            connected.clear();
        }
        connected.insert(key, files.clone());
        mounted.insert(root, files.clone());
        Ok(files)
    }

    fn survey_of(&self, location: &Location) -> Option<Arc<Survey>> {
        self.survey.lock().upgrade().filter(|_| !location.is_local())
    }

    fn is_one_mount(&self, a: &Location, b: &Location) -> bool {
        a.root() == b.root() || self.spellings(&a.root()).contains(&b.root())
    }

    /// Takes the bytes through this process.
    fn carry(&self, file: &Location, to: &Location) -> Result<()> {
        if !file.is_local() {
            let (source, _) = self.open(file)?.ok_or_else(|| Error::io("open", file)(ErrorKind::NotFound.into()))?;
            return self.create(to)?.finish_as_copy_of(source.as_ref());
        }
        // It may be a pipe, which has no size.
        let source = File::open(file.local_path()?).map_err(Error::io("open", file))?;
        let mut target = self.create(to)?;
        let copied = io::copy(&mut io::BufReader::with_capacity(1 << 20, source), &mut target);
        copied.map_err(Error::io("copy", &format_args!("{file} to {to}")))?;
        target.finish()
    }
}

impl FileSystem for Mounts {
    fn status(&self, location: &Location) -> Result<Option<FileStatus>> {
        let ask = || self.with(location, |files| files.status(location));
        self.survey_of(location).map_or_else(ask, |survey| survey.status(location, ask))
    }

    fn list(&self, directory: &Location) -> Result<Option<Vec<FileStatus>>> {
        let ask = || self.with(directory, |files| files.list(directory));
        self.survey_of(directory).map_or_else(ask, |survey| survey.list(directory, ask))
    }

    fn open(&self, file: &Location) -> Result<Option<OpenFile>> {
        self.with(file, |files| files.open(file))
    }

    fn reopen(&self, file: &DataFile) -> Result<Option<Arc<dyn FileBytes>>> {
        self.with(&file.location, |files| files.reopen(file))
    }

    fn create(&self, file: &Location) -> Result<NewFile> {
        self.changing(file, |files| files.create(file))
    }

    fn make_directory(&self, directory: &Location) -> Result<()> {
        self.changing(directory, |files| files.make_directory(directory))
    }

    fn make_shared_directory(&self, directory: &Location) -> Result<()> {
        self.changing(directory, |files| files.make_shared_directory(directory))
    }

    fn copy(&self, file: &Location, to: &Location) -> Result<()> {
        if self.is_one_mount(file, to) { self.changing(to, |files| files.copy(file, to)) } else { self.carry(file, to) }
    }

    fn link(&self, file: &Location, to: &Location) -> Result<()> {
        if self.is_one_mount(file, to) { self.changing(to, |files| files.link(file, to)) } else { self.carry(file, to) }
    }

    fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        if !self.is_one_mount(from, to) {
            return Err(Error::io("move", &format_args!("{from} to {to}"))(ErrorKind::CrossesDevices.into()));
        }
        self.changing(from, |_| self.changing(to, |files| files.rename(from, to)))
    }

    fn can_rename(&self, from: &Location, to: &Location) -> bool {
        self.is_one_mount(from, to) && (!from.is_local() || LocalFileSystem.can_rename(from, to))
    }

    fn remove(&self, location: &Location) -> Result<()> {
        self.changing(location, |files| files.remove(location))
    }

    fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        self.changing(directory, |files| files.remove_if_empty(directory))
    }

    fn remove_entries(&self, entries: &[FileStatus]) -> Result<()> {
        for (root, entries) in entries.iter().cloned().into_group_map_by(|entry| entry.location.root()) {
            self.changing(&root, |files| files.remove_entries(&entries))?;
        }
        Ok(())
    }

    fn sync(&self, location: &Location) -> Result<()> {
        if location.is_local() { LocalFileSystem.sync(location) } else { Ok(()) }
    }

    fn resolve(&self, location: &Location) -> Result<Location> {
        match Scheme::of(location)? {
            Scheme::Local => LocalFileSystem.resolve(location),
            _ => Ok(self.spellings(location).swap_remove(0)),
        }
    }

    fn spellings(&self, location: &Location) -> Vec<Location> {
        match Scheme::of(location) {
            Ok(Scheme::Hdfs) => spellings(location, Scheme::Hdfs, &self.settings_of(Scheme::Hdfs)),
            scheme => spellings(location, scheme.unwrap_or(Scheme::Local), &Properties::new()),
        }
    }

    fn settling_time(&self, location: &Location, bytes: u64) -> Result<Duration> {
        self.with(location, |files| files.settling_time(location, bytes))
    }

    fn is_at_hand(&self, location: &Location) -> bool {
        let is_configured = |scheme: Scheme| !self.settings_of(scheme).is_empty() || !scheme.variables().is_empty();
        !location.is_on_object_store()
            || self.mounted.lock().contains_key(&location.root())
            || Scheme::of(location).is_ok_and(is_configured)
    }

    fn with_settings(&self, settings: &Arc<Properties>) -> Option<Arc<dyn FileSystem>> {
        Some(Self::over(self.clients.clone(), settings.clone()))
    }

    fn survey(&self, directories: &[Location]) -> Result<Arc<Survey>> {
        let survey = Arc::default();
        *self.survey.lock() = Arc::downgrade(&survey);
        let remote = directories.iter().filter(|directory| !directory.is_local()).unique().collect_vec();
        concurrently(&remote, |at| *at, |at| self.list(at).and_then(|_| self.status(at)))?;
        Ok(survey)
    }
}
