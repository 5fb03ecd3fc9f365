//! ADD, LIST and DELETE of files, archives and jars.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hive_catalog::Resource;
use indexmap::IndexMap;
use itertools::Itertools;

use super::archive::{self, Unpacked};
use crate::{Error, HiveSession, Output, Result};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Verb {
    Add,
    List,
    Delete,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    File,
    Archive,
    Jar,
}

impl Verb {
    pub(super) fn named(word: &str) -> Option<Self> {
        match word {
            "add" => Some(Self::Add),
            "list" => Some(Self::List),
            "delete" => Some(Self::Delete),
            _ => None,
        }
    }
}

impl Kind {
    pub(super) fn named(word: &str) -> Option<Self> {
        match word.strip_suffix('s').unwrap_or(word) {
            "file" => Some(Self::File),
            "archive" => Some(Self::Archive),
            "jar" => Some(Self::Jar),
            _ => None,
        }
    }
}

/// What a session has added: for each kind, the names as given, with the local paths of those that have one yet.
#[derive(Debug, Default)]
pub(crate) struct Resources(BTreeMap<Kind, IndexMap<String, Option<PathBuf>>>, Vec<Unpacked>);

impl Resources {
    /// The files and unpacked archives that a TRANSFORM script or a Java function finds in its working directory.
    pub fn files(&self) -> Vec<PathBuf> {
        let added = [Kind::File, Kind::Archive].into_iter().filter_map(|kind| self.0.get(&kind));
        added.flat_map(IndexMap::values).flatten().cloned().collect()
    }

    fn of(&mut self, kind: Kind) -> &mut IndexMap<String, Option<PathBuf>> {
        self.0.entry(kind).or_default()
    }
}

pub(super) fn run(session: &HiveSession, verb: Verb, kind: Kind, names: &[String]) -> Result<Output> {
    let chosen = |name: &String| names.is_empty() || names.contains(name);
    match verb {
        Verb::Add if names.is_empty() => return Err(Error::invalid("ADD needs a path")),
        Verb::Add => {
            let found: Vec<_> = names.iter().map(|name| find(session, kind, name)).collect::<Result<_>>()?;
            session.choices().resources.of(kind).extend(names.iter().cloned().zip(found));
        }
        Verb::Delete => session.choices().resources.of(kind).retain(|name, _| !chosen(name)),
        Verb::List => {
            let mut choices = session.choices();
            let added = choices.resources.of(kind).keys();
            return Ok(Output::lines("resource", added.filter(|name| chosen(name)).cloned()));
        }
    }
    // Scripts and `in_file` read the list from here, as in Hive.
    let choices = &mut *session.choices();
    let files = choices.resources.files().iter().map(|path| path.display()).join(",");
    choices.variables.settings.set("hive.added.files.path", &files)?;
    Ok(Output::none())
}

/// Adds what a Java function is USING, as Hive does, and gives the session's jars with the function's own first.
pub(crate) fn add_for(session: &HiveSession, resources: &[Resource]) -> Result<Vec<PathBuf>> {
    for resource in resources {
        let (kind, name) = match resource {
            Resource::Jar(name) => (Kind::Jar, name),
            Resource::File(name) => (Kind::File, name),
            Resource::Archive(name) => (Kind::Archive, name),
        };
        if !session.choices().resources.of(kind).contains_key(name) {
            run(session, Verb::Add, kind, std::slice::from_ref(name))?;
        }
    }
    let added = session.choices().resources.of(Kind::Jar).clone();
    let mut jars = Vec::new();
    for (name, path) in added.into_iter().sorted_by_key(|(name, _)| !resources.contains(&Resource::Jar(name.clone()))) {
        // Of the jars whose formats we have, only this one also has functions.
        if path.is_none() && (!is_built_in(&name) || name.contains("contrib")) {
            let path = local_file(session, &name).ok();
            session.choices().resources.of(Kind::Jar).insert(name, path.clone());
            jars.extend(path);
        }
        jars.extend(path);
    }
    Ok(jars)
}

/// Makes the next Java function fetch its jars again.
pub(crate) fn forget_copies(session: &HiveSession) {
    session.choices().resources.of(Kind::Jar).values_mut().for_each(|path| *path = None);
}

fn find(session: &HiveSession, kind: Kind, name: &str) -> Result<Option<PathBuf>> {
    match kind {
        Kind::Archive => return unpacked(session, name),
        Kind::Jar if is_built_in(name) => return Ok(None),
        Kind::Jar => session.shared.access.check_code("load a jar")?,
        Kind::File => {}
    }
    local_file(session, name).map(Some)
}

pub(crate) fn local_file(session: &HiveSession, name: &str) -> Result<PathBuf> {
    let path = session.local_copy(name)?;
    if session.shared.scratch.is_none() {
        path.metadata().map_err(|error| Error::invalid(format!("cannot add {name}: {error}")))?;
    }
    Ok(path)
}

/// `path#alias` gives the directory another name than the archive's.
fn unpacked(session: &HiveSession, name: &str) -> Result<Option<PathBuf>> {
    session.shared.access.check_code("unpack an archive")?;
    let (name, alias) = name.rsplit_once('#').map_or((name, None), |(name, alias)| (name, Some(alias)));
    let Some(path) = find(session, Kind::File, name)?.filter(|_| session.shared.scratch.is_none()) else {
        return Ok(None);
    };
    let files = archive::unpack(&path, alias)?;
    let directory = files.directory.clone();
    session.choices().resources.1.push(files);
    Ok(Some(directory))
}

/// Whether we have the classes of this jar, so that a distribution's path to it need not exist.
fn is_built_in(jar: &str) -> bool {
    const JARS: [&str; 8] = [
        "hive-hcatalog-core",
        "hcatalog-core",
        "hive-contrib",
        "hive_contrib",
        "hive-serde",
        "hive-exec",
        "json-serde",
        "hivexmlserde",
    ];
    let name = jar.rsplit('/').next().unwrap_or_default();
    JARS.iter().any(|prefix| name.starts_with(prefix))
}
