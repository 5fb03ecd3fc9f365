//! The commands that make, move and remove files. Each checks all its paths before it changes any.

use hive_catalog::{Dfs, FileStatus, Location, concurrently};

use super::{Call, complaint, lines};
use crate::{Output, Result};

/// Makes the parents with or without `-p`, as Hadoop's local file system does.
pub(super) fn mkdir(call: &Call) -> Result<Output> {
    let refuse = |status: &FileStatus| (!status.is_directory || !call.has("-p")).then_some("File exists");
    targets(call, refuse)?.iter().try_for_each(|directory| call.dfs.mkdir(directory))?;
    Ok(Output::none())
}

pub(super) fn touchz(call: &Call) -> Result<Output> {
    let refuse = |status: &FileStatus| (status.is_directory || status.size > 0).then_some("Not a zero-length file");
    targets(call, refuse)?.iter().try_for_each(|file| call.dfs.touch(file))?;
    Ok(Output::none())
}

/// The paths to make. `refuse` judges what is there already.
fn targets(call: &Call, refuse: impl Fn(&FileStatus) -> Option<&'static str>) -> Result<Vec<Location>> {
    let check = |path: &&str| {
        let location = call.target(path)?;
        call.dfs.status(&location)?.as_ref().and_then(&refuse).map_or(Ok(location), |cause| Err(complaint(path, cause)))
    };
    call.paths.iter().map(check).collect()
}

pub(super) fn rm(call: &Call) -> Result<Output> {
    let mut doomed = Vec::new();
    for pattern in &call.paths {
        for status in if call.has("-f") { call.glob(pattern)? } else { call.find(pattern)? } {
            if status.is_directory && !call.has("-r") && !call.has("-R") {
                return Err(complaint(status.location.path(), "Is a directory"));
            }
            doomed.push((call.shown(&status.location, pattern), status.location));
        }
    }
    doomed.iter().try_for_each(|(_, location)| call.dfs.remove(location))?;
    Ok(lines(doomed.iter().map(|(path, _)| format!("Deleted {path}")).collect()))
}

pub(super) fn rmdir(call: &Call) -> Result<Output> {
    let directories = call.find_all(&call.paths)?;
    for status in &directories {
        if !status.is_directory || !call.dfs.list(&status.location)?.is_empty() {
            return Err(complaint(status.location.path(), "Is not an empty directory"));
        }
    }
    directories.iter().try_for_each(|status| call.dfs.remove(&status.location))?;
    Ok(Output::none())
}

pub(super) fn mv(call: &Call) -> Result<Output> {
    transfers(call)?.iter().try_for_each(|(from, to)| call.dfs.rename(&from.location, to))?;
    Ok(Output::none())
}

pub(super) fn cp(call: &Call) -> Result<Output> {
    for (from, to) in transfers(call)? {
        if call.dfs.status(&to)?.is_none() {
            call.dfs.copy(&from.location, &to)?;
            continue;
        }
        // With `-f` files are replaced one by one, so that what else a directory holds stays.
        let (dfs, target) = (call.dfs, |entry: &FileStatus| entry.location.rebased(&from.location, &to));
        concurrently(&dfs.walk(&from)?, |_| &to, |entry| replace(dfs, entry, &target(entry).unwrap_or(to.clone())))?;
    }
    Ok(Output::none())
}

fn replace(dfs: Dfs, entry: &FileStatus, target: &Location) -> Result<()> {
    match (entry.is_directory, dfs.status(target)?) {
        (true, _) => dfs.mkdir(target)?,
        (false, None) => dfs.copy(&entry.location, target)?,
        (false, Some(old)) if old.is_directory || old.id == entry.id => {
            return Err(complaint(target.path(), "File exists"));
        }
        (false, Some(_)) => dfs.remove(target).and_then(|()| dfs.copy(&entry.location, target))?,
    }
    Ok(())
}

/// Each source with the name that it gets. Only `-get` may leave the target out.
fn transfers(call: &Call) -> Result<Vec<(FileStatus, Location)>> {
    let (sources, target) = match call.paths.split_last() {
        Some((target, sources @ [_, ..])) => (sources, *target),
        _ => (&call.paths[..], "."),
    };
    let (sources, destination) = (call.find_all(sources)?, call.target(target)?);
    let into_directory = call.dfs.status(&destination)?.is_some_and(|status| status.is_directory);
    if !into_directory && sources.len() > 1 {
        return Err(complaint(target, "Is not a directory"));
    }
    let pair = |source: FileStatus| {
        let to = if into_directory { destination.join(source.location.name()) } else { destination.clone() };
        if source.location.contains(&to) {
            return Err(complaint(to.path(), "Is the source, or lies inside it"));
        }
        if !call.has("-f") && call.dfs.status(&to)?.is_some() {
            return Err(complaint(to.path(), "File exists"));
        }
        Ok((source, to))
    };
    sources.into_iter().map(pair).collect()
}
