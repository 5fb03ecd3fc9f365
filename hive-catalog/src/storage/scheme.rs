//! The kinds of storage, the settings of each, and the ways in which one place can be spelled.

use hive_serde::Properties;
use itertools::Itertools;

use super::hdfs;
use crate::{Error, Location, Result};

/// Among the settings of storage, keys with one of these words say where requests go, or how they are protected.
const ADDRESS_WORDS: [&str; 16] = [
    "address",
    "auth.type",
    "encryption",
    "endpoint",
    "failover",
    "file",
    "namenodes",
    "nameservices",
    "path.style",
    "permissions",
    "protection",
    "provider",
    "proxy",
    "root.url",
    "security",
    "ssl",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scheme {
    Local,
    Hdfs,
    S3,
    Google,
    Azure,
}

impl Scheme {
    const ALL: [Self; 5] = [Self::Local, Self::Hdfs, Self::S3, Self::Google, Self::Azure];

    pub fn of(location: &Location) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|scheme| scheme.names().contains(&location.scheme()));
        known.ok_or_else(|| Error::Unsupported(format!("the storage {}://", location.scheme())))
    }

    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Local => &["file"],
            Self::Hdfs => &["hdfs"],
            Self::S3 => &["s3a", "s3", "s3n"],
            Self::Google => &["gs"],
            Self::Azure => &["abfss", "abfs", "wasbs", "wasb"],
        }
    }

    /// Starts the names of a cloud's environment variables.
    fn variable_prefix(self) -> Option<&'static str> {
        match self {
            Self::Local | Self::Hdfs => None,
            Self::S3 => Some("AWS_"),
            Self::Google => Some("GOOGLE_"),
            Self::Azure => Some("AZURE_"),
        }
    }

    /// The cloud's variables in this process's environment.
    pub fn variables(self) -> Properties {
        let all = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        all.filter(|(name, _)| self.variable_prefix().is_some_and(|prefix| name.starts_with(prefix))).collect()
    }

    pub fn reads(self, key: &str) -> bool {
        let prefixes: &[&str] = match self {
            Self::Local => &[],
            Self::Hdfs => &["dfs.", "hadoop.security.authentication", "fs.permissions."],
            Self::S3 => &["fs.s3a.", "fs.s3.", "fs.s3n."],
            Self::Google => &["fs.gs.", "google.cloud.auth."],
            Self::Azure => &["fs.azure."],
        };
        prefixes.iter().any(|prefix| key.starts_with(prefix))
    }
}

impl Location {
    /// Whether the storage has no rename, so that a move is a copy and a deletion.
    pub(crate) fn is_on_object_store(&self) -> bool {
        matches!(Scheme::of(self), Ok(Scheme::S3 | Scheme::Google | Scheme::Azure))
    }
}

pub fn configures_storage(key: &str) -> bool {
    Scheme::ALL.iter().any(|scheme| scheme.reads(key))
}

/// Whether the setting could send a process's credentials or data somewhere else.
pub fn directs_storage(key: &str) -> bool {
    key == "fs.defaultFS" || (configures_storage(key) && ADDRESS_WORDS.iter().any(|word| key.contains(word)))
}

/// Every spelling of a location. All of them give the same first one.
pub(super) fn spellings(location: &Location, scheme: Scheme, settings: &Properties) -> Vec<Location> {
    let authority = location.authority();
    let origins = match scheme {
        Scheme::Local => Vec::new(),
        Scheme::Hdfs => hdfs::names_of(authority, settings).iter().map(|name| format!("hdfs://{name}")).collect(),
        Scheme::S3 | Scheme::Google => scheme.names().iter().map(|name| format!("{name}://{authority}")).collect(),
        Scheme::Azure => {
            let hosts = [authority.replacen(".blob.", ".dfs.", 1), authority.replacen(".dfs.", ".blob.", 1)];
            scheme.names().iter().cartesian_product(&hosts).map(|(name, host)| format!("{name}://{host}")).collect()
        }
    };
    let respelled = origins.iter().map(|origin| Location::from_stored(format!("{origin}{}", location.path())));
    respelled.chain([location.clone()]).unique().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_place_agree_on_the_first() {
        let settings = [("dfs.ha.namenodes.lake", "a, b"), ("dfs.namenode.rpc-address.lake.b", "two:8020")];
        let settings = settings.map(|(key, value)| (key.to_owned(), value.to_owned())).into();
        let first = |text: &str| {
            let location = Location::parse(text).unwrap();
            spellings(&location, Scheme::of(&location).unwrap(), &settings).remove(0).to_string()
        };
        assert_eq!(["s3://b/t", "s3n://b/t", "s3a://b/t"].map(first), ["s3a://b/t"; 3]);
        assert_eq!(["hdfs://lake/t", "hdfs://TWO:8020/t", "hdfs://two/t"].map(first), ["hdfs://lake/t"; 3]);
        assert_eq!(["hdfs://one/t", "hdfs://one:8020/t"].map(first), ["hdfs://one:8020/t"; 2]);
        assert_eq!(first("wasb://c@a.blob.core.windows.net/t"), "abfss://c@a.dfs.core.windows.net/t");
    }
}
