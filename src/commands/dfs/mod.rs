//! `dfs`: the everyday part of Hadoop's file shell.

mod change;
mod listing;
mod read;

use hive_catalog::{Dfs, FileStatus, Location};

use crate::{Error, ErrorKind, HiveSession, Output, Result};

pub(super) fn run(session: &HiveSession, words: &[String]) -> Result<Output> {
    let Some((name, rest)) = words.split_first() else {
        return Err(Error::invalid("dfs needs a command, such as -ls"));
    };
    let warehouse = session.warehouse();
    let call = |allowed, least| Call::new(session, warehouse.dfs(), name, rest, allowed, least);
    let result = match name.as_str() {
        "-ls" => listing::ls(&call(&["-C", "-d", "-h", "-R", "-r", "-S", "-t"], 0)?),
        "-lsr" => listing::ls(&call(&[], 0)?.with("-R")),
        "-du" => listing::du(&call(&["-s", "-h"], 0)?),
        "-dus" => listing::du(&call(&[], 0)?.with("-s")),
        "-count" => listing::count(&call(&["-h"], 1)?),
        "-test" => listing::test(&call(&["-d", "-e", "-f", "-s", "-z"], 1)?),
        "-cat" => read::print(&call(&[], 1)?, false),
        "-text" => read::print(&call(&[], 1)?, true),
        "-getmerge" => read::merge(&call(&["-nl"], 2)?.local(Side::Target)),
        "-mkdir" => change::mkdir(&call(&["-p"], 1)?),
        "-touchz" => change::touchz(&call(&[], 1)?),
        "-rm" => change::rm(&call(&["-f", "-r", "-R", "-skipTrash"], 1)?),
        "-rmr" => change::rm(&call(&["-f", "-skipTrash"], 1)?.with("-r")),
        "-rmdir" => change::rmdir(&call(&[], 1)?),
        "-mv" => change::mv(&call(&[], 2)?),
        "-moveFromLocal" => change::mv(&call(&[], 2)?.local(Side::Sources)),
        "-cp" => change::cp(&call(&["-f"], 2)?),
        "-put" | "-copyFromLocal" => change::cp(&call(&["-f"], 2)?.local(Side::Sources)),
        "-get" | "-copyToLocal" => change::cp(&call(&["-f"], 1)?.local(Side::Target)),
        _ => Err(Error::unsupported(format!("dfs {name}"))),
    };
    match result {
        // A rehearsal sees none of the real files.
        Err(error) if error.kind == ErrorKind::Execution && session.shared.scratch.is_some() => Ok(Output::none()),
        result => result,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Sources,
    Target,
}

/// One command's flags and paths.
struct Call<'a> {
    session: &'a HiveSession,
    dfs: Dfs<'a>,
    flags: Vec<&'a str>,
    paths: Vec<&'a str>,
    /// Where plain paths are on this machine, whatever the default file system is.
    local: Option<Side>,
}

impl<'a> Call<'a> {
    fn new(
        session: &'a HiveSession,
        dfs: Dfs<'a>,
        name: &str,
        words: &'a [String],
        allowed: &[&str],
        least_paths: usize,
    ) -> Result<Self> {
        let (flags, mut paths): (Vec<_>, Vec<_>) =
            words.iter().map(String::as_str).partition(|word| word.starts_with('-'));
        if let Some(flag) = flags.iter().find(|flag| !allowed.contains(flag)) {
            return Err(Error::unsupported(format!("dfs {name} {flag}")));
        }
        if paths.len() < least_paths {
            return Err(Error::invalid(format!(
                "dfs {name} needs {}",
                ["a path", "a source and a target"][least_paths - 1]
            )));
        }
        if paths.is_empty() {
            paths.push(".");
        }
        Ok(Self { session, dfs, flags, paths, local: None })
    }

    fn with(mut self, flag: &'a str) -> Self {
        self.flags.push(flag);
        self
    }

    fn local(self, side: Side) -> Self {
        Self { local: Some(side), ..self }
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    fn location(&self, path: &str, side: Side) -> Result<Location> {
        if self.local == Some(side) { self.session.local_location(path) } else { self.session.location(path) }
    }

    fn target(&self, path: &str) -> Result<Location> {
        self.location(path, Side::Target)
    }

    /// The location as Hadoop prints it: with a scheme only if the pattern had one, and relative if that was.
    fn shown(&self, location: &Location, pattern: &str) -> String {
        let here =
            || Some(".").filter(|_| !pattern.starts_with('/')).and_then(|here| self.session.qualified(here).ok());
        match pattern.contains(":/") {
            true if location.is_local() => format!("file://{}", location.path()),
            true => location.to_string(),
            false => here().and_then(|here| location.relative_to(&here)).unwrap_or(location.path()).to_owned(),
        }
    }

    /// What the pattern matches, which may be nothing.
    fn glob(&self, pattern: &str) -> Result<Vec<FileStatus>> {
        let found = self.dfs.glob(&self.location(pattern, Side::Sources)?)?;
        found.iter().try_for_each(|status| self.session.location(status.location.as_str()).map(drop))?;
        Ok(found)
    }

    /// What the pattern matches, which must be something.
    fn find(&self, pattern: &str) -> Result<Vec<FileStatus>> {
        Some(self.glob(pattern)?)
            .filter(|found| !found.is_empty())
            .ok_or_else(|| complaint(pattern, "No such file or directory"))
    }

    fn find_all(&self, patterns: &[&str]) -> Result<Vec<FileStatus>> {
        Ok(patterns.iter().map(|pattern| self.find(pattern)).collect::<Result<Vec<_>>>()?.concat())
    }
}

fn complaint(path: &str, cause: &str) -> Error {
    Error::execution(format!("`{path}': {cause}"))
}

fn lines(lines: Vec<String>) -> Output {
    Output::lines("DFS Output", lines)
}
