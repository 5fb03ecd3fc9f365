//! Errors in the words and codes that Hive's clients look for.

use datafusion_hive::{Error, ErrorKind};

use crate::thrift::messages::{Status, state, status_code};

#[derive(Debug, Clone)]
pub enum Failure {
    Statement(Error),
    TimedOut {
        seconds: u64,
    },
    /// The call itself is wrong, whatever the statement.
    Call(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Statement(error)
    }
}

impl Failure {
    /// The state of an operation that has ended this way.
    pub fn state(&self) -> i32 {
        match self {
            Self::Statement(error) if error.kind == ErrorKind::Cancelled => state::CANCELED,
            Self::TimedOut { .. } => state::TIMED_OUT,
            _ => state::ERROR,
        }
    }

    pub fn status(&self) -> Status {
        let (sql_state, error_code, message) = match self {
            Self::Call(message) => ("HY000", 0, message.clone()),
            Self::TimedOut { seconds } => ("HYT00", 0, format!("Query timed out after {seconds} seconds")),
            Self::Statement(error) => {
                let (stage, sql_state, error_code) = match error.kind {
                    ErrorKind::TableNotFound => ("compiling", "42S02", 10_001),
                    ErrorKind::Syntax | ErrorKind::Invalid | ErrorKind::Unsupported | ErrorKind::Denied => {
                        ("compiling", "42000", 40_000)
                    }
                    ErrorKind::Cancelled => ("processing", "HY008", 1),
                    ErrorKind::Conflict => ("processing", "40001", 1),
                    _ => ("processing", "08S01", 1),
                };
                (
                    sql_state,
                    error_code,
                    format!("Error while {stage} statement: FAILED: {} {error}", error.hive_class()),
                )
            }
        };
        Status {
            code: status_code::ERROR,
            sql_state: Some(sql_state.into()),
            error_code: Some(error_code),
            message: Some(message),
        }
    }
}
