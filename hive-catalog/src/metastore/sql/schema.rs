//! The catalog's tables, in the types of each database.

use crate::{Error, Result};

/// The version of `schema.sql` and of the JSON bodies. Raising it needs a migration and a new fixture.
pub(super) const FORMAT_VERSION: i64 = 1;

/// What a database calls each of the placeholders in `schema.sql`. Text must compare byte by byte.
pub(super) struct Types {
    pub serial: &'static str,
    pub integer: &'static str,
    /// Of a database, table or function.
    pub name: &'static str,
    /// A location, or the name of a partition.
    pub path: &'static str,
    /// A partition's value, which may hold any character.
    pub value: &'static str,
    pub json: &'static str,
    /// Ends a table that is stored in the order of its key.
    pub clustered: &'static str,
    /// Lets a descriptor be found by its body, which may be too long for an ordinary index.
    pub by_body: &'static str,
}

impl Types {
    /// The statements of `script`, in these types.
    pub fn statements(&self, script: &str) -> Vec<String> {
        let Self { serial, integer, name, path, value, json, clustered, by_body } = self;
        let words = [
            ("{serial}", serial),
            ("{integer}", integer),
            ("{name}", name),
            ("{path}", path),
            ("{value}", value),
            ("{json}", json),
            ("{clustered}", clustered),
            ("{by_body}", by_body),
        ];
        let code: String = script.lines().filter(|line| !line.starts_with("--")).collect();
        let code = words.iter().fold(code, |code, (word, meaning)| code.replace(word, meaning));
        code.split_terminator(';').map(str::to_owned).collect()
    }
}

pub(super) const TABLES: &str = include_str!("schema.sql");

pub(super) fn check_format(version: i64, metastore: &dyn std::fmt::Display) -> Result<()> {
    match version {
        FORMAT_VERSION => Ok(()),
        newer if newer > FORMAT_VERSION => Err(Error::invalid(format!(
            "the metastore {metastore} has format version {newer}, which is newer than this program's \
             version {FORMAT_VERSION}; upgrade the program"
        ))),
        _ => Err(Error::invalid(format!("{metastore} is not a metastore"))),
    }
}
