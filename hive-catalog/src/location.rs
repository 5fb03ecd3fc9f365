//! The address of a file or directory.

use std::fmt;
use std::path::{Path, PathBuf};

use hive_serde::Properties;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const LOCAL: &str = "file:";

/// An absolute, normalized path as Hadoop writes it: `file:/a/b` or `hdfs://host/a/b`.
///
/// It is not a URL: `%`, `#`, `?` and spaces stand for themselves.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Location(String);

impl Location {
    /// Reads a path or URI as a user writes it. A relative path starts at the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        if text.is_empty() || text.contains('\0') {
            return Err(Error::invalid(format!("'{}' is not a path", text.escape_default())));
        }
        let Some((scheme, rest)) = split_scheme(text) else { return Self::from_path(Path::new(text)) };
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        match (scheme.to_ascii_lowercase().as_str(), authority) {
            ("file", "" | "localhost") => Ok(Self::normalized(LOCAL, path)),
            ("file", _) => Err(Error::invalid(format!("'{text}' names a host; a local path starts with file:///"))),
            (scheme, _) if has_password(authority, path) => Err(Error::invalid(format!(
                "a {scheme}:// location cannot hold credentials, since the catalog would show them; give them in settings"
            ))),
            (scheme, _) => Ok(Self::normalized(&format!("{scheme}://{authority}"), path)),
        }
    }

    /// Reads a path or URI as Hadoop does: what it lacks comes from `fs.defaultFS`, where a relative path starts at
    /// the user's home.
    pub fn qualified(text: &str, settings: &Properties, user: &str) -> Result<Self> {
        let default = settings.get("fs.defaultFS").map(|name| name.trim()).filter(|name| !name.is_empty());
        let Some(default) = default.map(Self::parse).transpose()?.filter(|default| !default.is_local()) else {
            return Self::parse(text);
        };
        let (parsed, origin) = (Self::parse(text)?, default.split().0);
        Ok(match split_scheme(text) {
            Some(_) if parsed.scheme() != default.scheme() || !parsed.authority().is_empty() => parsed,
            None if !text.starts_with('/') => {
                let user = std::env::var("HADOOP_USER_NAME").unwrap_or_else(|_| user.to_owned());
                Self::normalized(origin, &format!("user/{user}/{text}"))
            }
            _ => Self::normalized(origin, parsed.path()),
        })
    }

    pub fn from_path(path: &Path) -> Result<Self> {
        let absolute = std::path::absolute(path).map_err(Error::io("resolve", &path.display()))?;
        let text = absolute.to_str().ok_or_else(|| Error::invalid(format!("{} is not UTF-8", path.display())))?;
        Ok(Self::normalized(LOCAL, text))
    }

    fn normalized(origin: &str, path: &str) -> Self {
        let mut names = Vec::new();
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()),
                name => names.push(name),
            }
        }
        Self(format!("{origin}/{}", names.join("/")))
    }

    /// Takes back what [`as_str`](Self::as_str) gave.
    pub(crate) fn from_stored(text: String) -> Self {
        Self(text)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The scheme and authority, and the path that follows them.
    fn split(&self) -> (&str, &str) {
        let after_scheme = self.0.find(':').map_or(0, |colon| colon + 1);
        let authority = self.0[after_scheme..].strip_prefix("//").and_then(|rest| rest.find('/'));
        self.0.split_at(after_scheme + authority.map_or(0, |length| length + 2))
    }

    pub fn scheme(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    /// The bucket, or the host and port. A local path has none.
    pub fn authority(&self) -> &str {
        self.split().0.split_once("://").map_or("", |(_, authority)| authority)
    }

    /// The top directory of the same storage.
    pub fn root(&self) -> Self {
        Self(format!("{}/", self.split().0))
    }

    pub fn is_local(&self) -> bool {
        self.0.starts_with(LOCAL)
    }

    /// The path without scheme and authority. It starts with a slash.
    pub fn path(&self) -> &str {
        self.split().1
    }

    /// The path on this machine, or the refusal of another kind of storage.
    pub fn local_path(&self) -> Result<PathBuf> {
        match self.split() {
            (LOCAL, path) => Ok(path.into()),
            _ => Err(Error::invalid(format!("{self} is not on this machine, and a local path is needed"))),
        }
    }

    /// The last name of the path; empty for a root.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn parent(&self) -> Option<Self> {
        let (origin, path) = self.split();
        let (parent, name) = path.rsplit_once('/')?;
        (!name.is_empty()).then(|| Self(format!("{origin}{}", if parent.is_empty() { "/" } else { parent })))
    }

    /// This location, its parent, and so on to the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    /// Appends a relative path, which never climbs above `self`.
    pub fn join(&self, relative: &str) -> Self {
        let Self(below) = Self::normalized("", relative);
        if below == "/" { self.clone() } else { Self(format!("{}{below}", self.0.trim_end_matches('/'))) }
    }

    /// The path from `ancestor` down to here; empty if the two are equal.
    pub fn relative_to(&self, ancestor: &Self) -> Option<&str> {
        match self.0.strip_prefix(ancestor.0.trim_end_matches('/'))? {
            "" => Some(""),
            rest => rest.strip_prefix('/'),
        }
    }

    /// Whether `other` is this location or lies below it.
    pub fn contains(&self, other: &Self) -> bool {
        other.relative_to(self).is_some()
    }

    /// Where this location is after the directory `from` has moved to `to`.
    pub fn rebased(&self, from: &Self, to: &Self) -> Option<Self> {
        self.relative_to(from).map(|relative| to.join(relative))
    }
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let is_scheme = |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
    text.split_once(':').filter(|(name, rest)| is_scheme(name) && rest.starts_with('/'))
}

/// As in `s3a://key:secret@bucket`, where the secret may have slashes.
fn has_password(authority: &str, path: &str) -> bool {
    let after_host = authority.rsplit(']').next().unwrap_or_default().split_once(':');
    after_host.is_some_and(|(_, rest)| rest.contains('@') || (rest.parse::<u16>().is_err() && path.contains('@')))
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Location {
        Location::parse(text).unwrap()
    }

    #[test]
    fn spellings_of_one_path_are_equal() {
        for text in ["/a/b%20c", "file:/a/b%20c/", "file:///a//x/../b%20c", "FILE://localhost/../a/./b%20c"] {
            assert_eq!(at(text).as_str(), "file:/a/b%20c");
        }
        assert_eq!(at("hdfs://name:8020").as_str(), "hdfs://name:8020/");
        assert_eq!(at("hdfs:///a").path(), "/a");
    }

    #[test]
    fn the_default_file_system_supplies_what_a_path_lacks() {
        let settings = Properties::from([("fs.defaultFS".into(), "hdfs://lake".into())]);
        let qualified = |text| Location::qualified(text, &settings, "ann").unwrap().0;
        assert_eq!(["/a", "hdfs:///a", "hdfs:/a", "../../a"].map(qualified), ["hdfs://lake/a"; 4]);
        assert_eq!(["file:/a", "hdfs://other/a"].map(qualified), ["file:/a", "hdfs://other/a"]);
    }

    #[test]
    fn credentials_are_refused_without_being_quoted() {
        for text in ["s3a://id:hush@bucket/a", "s3a://id:hush/more@bucket/a"] {
            assert!(!Location::parse(text).unwrap_err().to_string().contains("hush"));
        }
        assert_eq!(at("hdfs://name:8020/mail=a@b").authority(), "name:8020");
    }

    #[test]
    fn ancestors_end_at_the_root() {
        let names = |text| at(text).ancestors().map(|location| location.0).collect::<Vec<_>>();
        assert_eq!(names("/a/b"), ["file:/a/b", "file:/a", "file:/"]);
        assert_eq!(names("s3a://bucket/a"), ["s3a://bucket/a", "s3a://bucket/"]);
    }

    #[test]
    fn containment_follows_whole_names() {
        assert!(at("/").contains(&at("/a")) && at("/a").contains(&at("/a")) && at("/").contains(&at("/")));
        assert!(!at("/a").contains(&at("/ab")));
        assert_eq!(at("/a/b").join("../../c"), at("/a/b/c"));
    }
}
