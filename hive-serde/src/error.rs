//! Errors, classed by what the user should do about them.

use arrow::error::ArrowError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A type, property or value is wrong: fix the statement or the table.
    #[error("{0}")]
    Invalid(String),
    /// Hive has this feature and we do not.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// A file is damaged or of another format: fix or remove the file.
    #[error("cannot read {path}: {reason}")]
    Corrupt { path: String, reason: String },
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Arrow(#[from] ArrowError),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn corrupt(path: &str, reason: impl ToString) -> Self {
        Self::Corrupt { path: path.to_owned(), reason: reason.to_string() }
    }
}
