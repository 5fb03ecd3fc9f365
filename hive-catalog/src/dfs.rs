//! Plain file operations, as `dfs` offers them. They are not part of any transaction.

use std::io::ErrorKind;
use std::sync::Arc;

use glob::Pattern;
use hive_serde::format::FileBytes;

use crate::commit::{Guard, TRASH_PREFIX};
use crate::storage::concurrently;
use crate::{Error, FileStatus, Location, NewFile, Result, Warehouse};

/// Alternatives in braces multiply.
const MAX_ALTERNATIVES: usize = 100_000;

#[derive(Debug, Clone, Copy)]
pub struct Dfs<'a>(&'a Warehouse);

fn missing(verb: &str, location: &Location) -> Error {
    Error::io(verb, location)(std::io::Error::new(ErrorKind::NotFound, "No such file or directory"))
}

impl<'a> Dfs<'a> {
    pub(crate) fn new(warehouse: &'a Warehouse) -> Self {
        Self(warehouse)
    }

    /// What matches a pattern with `*`, `?`, `[a-z]`, `[^a]` and `{a,b}`, sorted. Hidden names match like any other,
    /// but a trash folder only by its dot: `out/*` must not find what `out` held before.
    ///
    /// A name that exists as it is written is no pattern.
    pub fn glob(&self, pattern: &Location) -> Result<Vec<FileStatus>> {
        if let Some(exact) = self.status(pattern)? {
            return Ok(vec![exact]);
        }
        // The search starts below the plain names, which the user may have no right to look at.
        let root = pattern.ancestors().find(|at| !at.path().contains(['*', '?', '[', '{'])).unwrap_or(pattern.root());
        let mut found = Vec::new();
        for path in expand_braces(pattern.relative_to(&root).unwrap_or_default())? {
            let mut level = Vec::from_iter(self.status(&root)?);
            for name in path.split('/').filter(|name| !name.is_empty()) {
                level = concurrently(&level, |parent| &parent.location, |parent| self.matches(parent, name))?.concat();
            }
            found.extend(level);
        }
        found.sort_by(|a, b| a.location.cmp(&b.location));
        found.dedup();
        Ok(found)
    }

    fn matches(&self, parent: &FileStatus, name: &str) -> Result<Vec<FileStatus>> {
        let exact = self.status(&parent.location.join(name))?;
        if exact.is_some() || !name.contains(['*', '?', '[']) {
            return Ok(Vec::from_iter(exact));
        }
        let mut spelling = name.replace("[^", "[!");
        while spelling.contains("**") {
            spelling = spelling.replace("**", "*");
        }
        let pattern = Pattern::new(&spelling).map_err(|error| Error::invalid(format!("'{name}': {}", error.msg)))?;
        let entries = self.0.files.list(&parent.location)?.unwrap_or_default();
        let is_wanted = |own: &str| pattern.matches(own) && (name.starts_with('.') || !own.starts_with(TRASH_PREFIX));
        Ok(entries.into_iter().filter(|entry| is_wanted(entry.location.name())).collect())
    }

    pub fn status(&self, location: &Location) -> Result<Option<FileStatus>> {
        self.0.files.status(location)
    }

    /// The location with its links resolved, and in the one spelling that all of its spellings share.
    pub fn resolve(&self, location: &Location) -> Result<Location> {
        self.0.files.resolve(location)
    }

    /// The entries of a directory, hidden ones too, sorted.
    pub fn list(&self, directory: &Location) -> Result<Vec<FileStatus>> {
        self.0.files.list(directory)?.ok_or_else(|| missing("list", directory))
    }

    /// `top` and everything below it, parents first.
    pub fn walk(&self, top: &FileStatus) -> Result<Vec<FileStatus>> {
        self.0.files.walk(top.clone(), &|_| true, &|_| true)
    }

    pub fn open(&self, file: &Location) -> Result<Arc<dyn FileBytes>> {
        Ok(self.0.files.open(file)?.ok_or_else(|| missing("open", file))?.0)
    }

    /// Makes a file that does not exist yet, and its parents.
    pub fn create(&self, file: &Location) -> Result<NewFile> {
        self.make_way(file)?;
        self.0.files.create(file)
    }

    /// An object store needs no parents, and would replace what is there.
    fn make_way(&self, location: &Location) -> Result<()> {
        match location.parent().filter(|_| !location.is_on_object_store()) {
            Some(parent) => self.mkdir(&parent),
            None if self.status(location)?.is_some_and(|status| !status.is_directory) => {
                Err(Error::io("create", location)(ErrorKind::AlreadyExists.into()))
            }
            None => Ok(()),
        }
    }

    /// Lets an object store's directory know that it is no longer empty.
    fn note_arrival(&self, location: &Location) -> Result<()> {
        location.parent().filter(|_| location.is_on_object_store()).map_or(Ok(()), |parent| self.mkdir(&parent))
    }

    /// Makes a directory and its parents, unless they exist.
    pub fn mkdir(&self, directory: &Location) -> Result<()> {
        self.0.files.make_directory(directory)
    }

    /// Makes an empty file, unless there is one.
    pub fn touch(&self, file: &Location) -> Result<()> {
        match self.status(file)? {
            Some(status) if status.is_directory || status.size > 0 => {
                Err(Error::invalid(format!("{file} exists, and is not an empty file")))
            }
            Some(_) => Ok(()),
            None => self.create(file)?.finish().and_then(|()| self.note_arrival(file)),
        }
    }

    /// Copies a file or a whole directory to exactly `to`. No file is replaced.
    pub fn copy(&self, from: &Location, to: &Location) -> Result<()> {
        let top = self.status(from)?.ok_or_else(|| missing("copy", from))?;
        self.refuse_nesting("copy", from, to)?;
        self.make_way(to)?;
        self.0.files.copy_entries(&self.walk(&top)?, from, to)?;
        self.note_arrival(to)
    }

    /// Moves a file or directory to exactly `to`, which must not exist.
    pub fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        self.refuse_protected("move", from)?;
        self.refuse_nesting("move", from, to)?;
        match self.0.files.rename(from, to) {
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::CrossesDevices => {
                self.copy(from, to).and_then(|()| self.0.files.remove(from))
            }
            outcome => outcome,
        }
    }

    /// Removes a file or a whole directory for good, unless it is or holds the warehouse, a home or the like.
    pub fn remove(&self, location: &Location) -> Result<()> {
        self.refuse_protected("remove", location)?;
        self.0.files.remove(location)
    }

    fn refuse_nesting(&self, verb: &str, from: &Location, to: &Location) -> Result<()> {
        match self.0.files.resolve(from)?.contains(&self.0.files.resolve(to)?) {
            true => Err(Error::invalid(format!("cannot {verb} {from} into itself"))),
            false => Ok(()),
        }
    }

    fn refuse_protected(&self, verb: &str, location: &Location) -> Result<()> {
        let status = self.status(location)?.ok_or_else(|| missing(verb, location))?;
        // Data is got back from the trash by moving it, and a link goes without what it points to.
        if self.0.trash_folder().contains(location) || (status.is_link && !location.contains(self.0.root())) {
            return Ok(());
        }
        let protection = Guard::new(self.0).protection(location)?;
        protection.map_or(Ok(()), |reason| Err(Error::invalid(format!("cannot {verb} {location}: {reason}"))))
    }
}

/// `a{b,c{d,e}}` gives `ab`, `acd` and `ace`.
fn expand_braces(pattern: &str) -> Result<Vec<String>> {
    let mut pending = vec![pattern.to_owned()];
    let mut expanded = Vec::new();
    while let Some(text) = pending.pop() {
        match text.rfind('{').and_then(|open| Some((open, open + text[open..].find('}')?))) {
            Some((open, close)) => {
                let (before, after) = (&text[..open], &text[close + 1..]);
                pending.extend(text[open + 1..close].split(',').map(|choice| format!("{before}{choice}{after}")));
            }
            None => expanded.push(text),
        }
        if expanded.len() > MAX_ALTERNATIVES {
            return Err(Error::invalid(format!("the pattern has more than {MAX_ALTERNATIVES} alternatives")));
        }
    }
    Ok(expanded)
}
