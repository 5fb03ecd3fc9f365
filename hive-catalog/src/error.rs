//! Errors, classed by what the caller should do about them.

use std::fmt;
use std::io;

use datafusion::error::DataFusionError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObjectKind {
    Database,
    Table,
    Partition,
    Function,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{kind} {name} does not exist")]
    NotFound { kind: ObjectKind, name: String },
    #[error("{kind} {name} already exists")]
    AlreadyExists { kind: ObjectKind, name: String },
    /// The statement is wrong, or would harm data that is not its own.
    #[error("{0}")]
    Invalid(String),
    /// Hive has this feature and we do not.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// Nothing was changed: call [`Transaction::restart`](crate::Transaction::restart) and run the statement again.
    #[error("{0} was changed by another statement while this one ran; run it again")]
    Conflict(String),
    /// A wait for a lock ran out of time.
    #[error("{0}")]
    LockTimeout(String),
    #[error("the statement was cancelled")]
    Cancelled,
    #[error("transaction {0} was aborted")]
    Aborted(i64),
    #[error("cannot {action}: {source}")]
    Io { action: String, source: io::Error },
    #[error("the metastore failed: {0}")]
    Metastore(String),
    #[error(transparent)]
    Format(#[from] hive_serde::Error),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn not_found(kind: ObjectKind, name: impl ToString) -> Self {
        Self::NotFound { kind, name: name.to_string() }
    }

    pub fn already_exists(kind: ObjectKind, name: impl ToString) -> Self {
        Self::AlreadyExists { kind, name: name.to_string() }
    }

    /// For `map_err`: words an I/O error as "cannot `verb` `object`: cause".
    pub fn io<'a>(verb: &'a str, object: &'a dyn fmt::Display) -> impl FnOnce(io::Error) -> Self + 'a {
        move |source| Self::Io { action: format!("{verb} {object}"), source }
    }
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Database => "database",
            Self::Table => "table",
            Self::Partition => "partition",
            Self::Function => "function",
        })
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}
