//! The steps of a commit on an object store, where a move is a copy and a deletion.
//!
//! Each step there moves one object, and many run at once, in three rounds:
//!
//! ```text
//! 1. copy what departs    t/000000_0 => .trash/x/t/000000_0
//! 2. delete it            t/000000_0
//! 3. copy what arrives    staging/a  => t/000000_0
//! ```
//!
//! So old and new files are never side by side, and each old one is whole somewhere at every moment. Staged files go
//! with their workspace. Copies in the trash stay even if the commit is undone: what is put back is a new object, and
//! a reader that listed the old one can be sure of it only there.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;

use itertools::Itertools;

use super::{Commit, MayGoOn, Workspace};
use crate::metastore::{Entry, Move, Step};
use crate::storage::{FileSystem, concurrently};
use crate::{Error, FileStatus, Location, Result, Warehouse};

type Pair<'a> = (&'a Location, &'a Location);

pub(super) struct Copies<'a> {
    warehouse: &'a Warehouse,
    files: &'a (dyn FileSystem + 'static),
    made: BTreeSet<&'a Location>,
    /// Files and empty directories, to the trash or to another table.
    departures: Vec<Pair<'a>>,
    /// Staged files.
    arrivals: Vec<Pair<'a>>,
}

impl Step {
    pub(super) fn is_on_object_store(&self) -> bool {
        self.locations().into_iter().any(Location::is_on_object_store)
    }
}

impl Commit<'_> {
    /// Plans the steps for the moves of a file, or of a directory and all below it.
    pub(super) fn plan_copies(&mut self, moves: &[Move]) {
        let parents: HashSet<_> = moves.iter().filter_map(|step| step.entry.file.location.parent()).collect();
        for Move { entry: Entry { file, is_directory }, to } in moves {
            let from = &file.location;
            if !is_directory || !(parents.contains(from) || self.workspace.contains(from)) {
                self.intent.steps.push(Step::Rename { from: from.clone(), to: to.clone() });
            } else if !self.warehouse.is_trash(to) && self.made.insert(to.clone()) {
                self.intent.steps.push(Step::MakeDirectory(to.clone()));
            }
        }
    }

    /// Plans a directory that appears with the files that are then moved into it. Older readers do not see it.
    pub(crate) fn plan_directory(&mut self, staged: Location, to: &Location) {
        let moves = [Move { entry: FileStatus::directory(staged).into(), to: to.clone() }];
        self.plan_copies(&moves);
        self.intent.moves.extend(moves);
    }
}

impl<'a> Copies<'a> {
    pub fn new(warehouse: &'a Warehouse, owner: &str, steps: &'a [Step]) -> Self {
        let (files, (made, departures, arrivals)) = (warehouse.files.as_ref(), Default::default());
        let mut copies = Self { warehouse, files, made, departures, arrivals };
        for step in steps.iter().filter(|step| step.is_on_object_store()) {
            match step {
                Step::MakeDirectory(directory) => drop(copies.made.insert(directory)),
                Step::Rename { from, to } if Workspace::is_staging(owner, from) => copies.arrivals.push((from, to)),
                Step::Rename { from, to } => copies.departures.push((from, to)),
            }
        }
        copies
    }

    /// `departing` is every entry that goes, directories too.
    pub fn run(&self, departing: &[FileStatus], may_go_on: MayGoOn) -> Result<()> {
        let directories: HashSet<_> = departing.iter().filter(|at| at.is_directory).map(|at| &at.location).collect();
        let copy = |(from, to): &Pair| {
            may_go_on()?;
            if directories.contains(*from) { self.files.make_directory(to) } else { self.files.copy(from, to) }
        };
        concurrently(&self.departures, |pair| pair.0, copy)?;
        if !departing.is_empty() {
            may_go_on().and_then(|()| self.files.remove_entries(departing))?;
        }
        concurrently(&self.arrivals, |pair| pair.0, copy)?;
        let filled: HashSet<_> = self.destinations().filter_map(Location::parent).collect();
        let empty = self.made.iter().filter(|made| !filled.contains(**made)).map(|made| (*made).clone());
        self.keep(self.holders().filter(|holder| !directories.contains(holder)).chain(empty).collect())
    }

    fn destinations(&self) -> impl Iterator<Item = &Location> {
        let moved = self.arrivals.iter().chain(&self.departures).map(|(_, to)| *to);
        moved.filter(|to| !self.warehouse.is_trash(to)).chain(self.made.iter().copied())
    }

    /// The directories that were there before, and gain or lose an entry.
    fn holders(&self) -> impl Iterator<Item = Location> {
        let entries = self.destinations().chain(self.departures.iter().map(|(from, _)| *from));
        entries.filter_map(Location::parent).unique().filter(|parent| !self.made.contains(parent))
    }

    /// Marks the directories that are empty, and unmarks the others.
    fn keep(&self, directories: Vec<Location>) -> Result<()> {
        concurrently(&directories, |at| at, |directory| self.files.make_directory(directory)).map(drop)
    }

    /// The size of the largest file that may be on its way to where readers look.
    pub fn largest_under_way(&self) -> Result<u64> {
        let visible = self.arrivals.iter().chain(&self.departures).filter(|(_, to)| !self.warehouse.is_trash(to));
        let sources = visible.map(|(from, _)| *from).collect_vec();
        let found = concurrently(&sources, |at| *at, |source| self.files.status(source))?;
        Ok(found.into_iter().flatten().map(|status| status.size).max().unwrap_or(0))
    }

    /// Takes back what was done, from any point of a run or of an earlier undoing.
    pub fn undo(&self) -> Result<()> {
        let vacated: HashMap<_, _> = self.departures.iter().copied().collect();
        let arrived = concurrently(&self.arrivals, |pair| pair.1, |(staged, to)| self.arrived(staged, to, &vacated))?;
        let made = self.made.iter().filter(|made| !vacated.contains_key(**made));
        let made = made.map(|made| FileStatus::directory((*made).clone())).collect_vec();
        self.files.remove_entries(&arrived.into_iter().flatten().collect_vec())?;
        let spare = concurrently(&self.departures, |pair| pair.0, |(from, to)| self.put_back(from, to))?;
        self.files.remove_entries(&made.into_iter().chain(spare.into_iter().flatten()).collect_vec())?;
        self.keep(self.holders().collect())
    }

    /// The file at `to`, if it came from this commit.
    fn arrived(
        &self,
        staged: &Location,
        to: &Location,
        vacated: &HashMap<&Location, &Location>,
    ) -> Result<Option<FileStatus>> {
        let Some(placed) = self.files.status(to)?.filter(|placed| !placed.is_directory) else { return Ok(None) };
        // If the old file of that name has not reached the trash, it is still the one at `to`.
        let was_vacated = vacated.get(to).map_or(Ok(true), |trash| self.files.exists(trash))?;
        let is_own = was_vacated && self.files.status(staged)?.is_none_or(|staged| staged.size == placed.size);
        Ok(is_own.then_some(placed))
    }

    /// Makes sure of the entry at `from`. Gives its copy, if that is to be removed.
    fn put_back(&self, from: &Location, to: &Location) -> Result<Option<FileStatus>> {
        let Some(copy) = self.files.status(to)? else { return Ok(None) };
        match self.files.status(from)? {
            _ if copy.is_directory => self.files.make_directory(from)?,
            Some(there) if !there.is_directory && there.size == copy.size => {}
            // Another program has since put something there. To go on would leave data to expire.
            Some(there) if !there.is_directory => {
                return Err(Error::io("move", &format_args!("{to} to {from}"))(ErrorKind::AlreadyExists.into()));
            }
            _ => self.files.copy(to, from)?,
        }
        Ok((!self.warehouse.is_trash(to)).then_some(copy))
    }
}
