//! The one error type of a session. Every other crate's errors are converted here, once.

use std::error::Error as StdError;
use std::fmt;

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use hive_dialect::Piece;
use hive_dialect::ast::Span;

use crate::settings::without_passwords;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller should do about an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not HiveQL.
    Syntax,
    /// The statement asks for something wrong: fix it.
    Invalid,
    /// The statement names a table that does not exist.
    TableNotFound,
    PartitionNotFound,
    /// Hive has this feature and we do not.
    Unsupported,
    /// The session's [`Access`](crate::Access) forbids it.
    Denied,
    /// Other statements got in the way, and nothing was changed: try again.
    Conflict,
    Cancelled,
    /// The data, a file or a script failed.
    Execution,
    /// A fault of ours: please report it.
    Internal,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    message: String,
    place: Option<Box<Place>>,
}

#[derive(Debug, Clone)]
struct Place {
    span: Span,
    statement: Option<String>,
    first_line: usize,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: without_passwords(&message.into()).into_owned(), place: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn unsupported(feature: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format!("{feature} is not supported"))
    }

    pub fn execution(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Execution, message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the statement was cancelled")
    }

    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Internal,
            format!("a fault in datafusion-hive stopped this statement; please report it: {cause}"),
        )
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Marks `span` of the statement as the cause, unless something is marked already.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.place.get_or_insert_with(|| Box::new(Place { span, statement: None, first_line: 1 }));
        self
    }

    /// Supplies the text that the marked span is in.
    pub(crate) fn in_statement(mut self, text: &str) -> Self {
        if let Some(place) = &mut self.place {
            place.statement.get_or_insert_with(|| without_passwords(text).into_owned());
        }
        self
    }

    /// Counts lines and columns as in the script of which the statement is this piece.
    pub fn in_script(mut self, piece: &Piece) -> Self {
        if let Some(Place { span, statement: Some(text), first_line }) = self.place.as_deref_mut() {
            text.insert_str(0, &" ".repeat(piece.indent));
            *span = Span::new(span.start + piece.indent, span.end + piece.indent);
            *first_line = piece.line;
        }
        self
    }

    pub fn with_advice(self, advice: &str) -> Self {
        Self { message: format!("{} ({advice})", self.message), ..self }
    }

    /// The line of the marked text, if some is.
    pub fn line(&self) -> Option<usize> {
        let place = self.place.as_ref()?;
        Some(place.first_line + place.statement.as_ref()?.get(..place.span.start)?.matches('\n').count())
    }

    /// The cause alone, without its place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The words with which Hive starts such an error. Clients match them.
    pub fn hive_class(&self) -> &'static str {
        match self.kind {
            ErrorKind::Syntax => "ParseException",
            ErrorKind::Invalid | ErrorKind::PartitionNotFound | ErrorKind::Unsupported => "SemanticException",
            ErrorKind::TableNotFound => "SemanticException [Error 10001]:",
            ErrorKind::Denied => "HiveAccessControlException",
            ErrorKind::Conflict | ErrorKind::Cancelled | ErrorKind::Execution | ErrorKind::Internal => {
                "Execution Error:"
            }
        }
    }

    /// Finds an error of ours that DataFusion or Arrow has wrapped.
    fn from_cause(cause: &(dyn StdError + 'static)) -> Option<Self> {
        std::iter::successors(Some(cause), |&cause| cause.source()).find_map(|cause| {
            let catalog = || cause.downcast_ref().map(Self::from_catalog);
            let format = || cause.downcast_ref::<hive_serde::Error>().map(|error| Self::execution(error.to_string()));
            cause.downcast_ref::<Self>().cloned().or_else(catalog).or_else(format)
        })
    }

    fn from_catalog(error: &hive_catalog::Error) -> Self {
        use hive_catalog::{Error as E, ObjectKind};
        let kind = match error {
            E::NotFound { kind: ObjectKind::Table, name } => {
                return Self::new(ErrorKind::TableNotFound, format!("Table not found {name}"));
            }
            E::NotFound { kind: ObjectKind::Partition, .. } => ErrorKind::PartitionNotFound,
            E::NotFound { .. } | E::AlreadyExists { .. } | E::Invalid(_) => ErrorKind::Invalid,
            E::Unsupported(_) => ErrorKind::Unsupported,
            E::Conflict(_) => ErrorKind::Conflict,
            E::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Execution,
        };
        Self::new(kind, error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place.as_deref() {
            Some(Place { span, statement: Some(text), first_line }) => {
                f.write_str(&hive_dialect::Error::new(&self.message, *span).render(text, *first_line))
            }
            _ => f.write_str(&self.message),
        }
    }
}

impl StdError for Error {}

impl From<hive_dialect::Error> for Error {
    fn from(error: hive_dialect::Error) -> Self {
        error.span.into_iter().fold(Self::invalid(error.message), Self::at)
    }
}

impl From<hive_serde::Error> for Error {
    fn from(error: hive_serde::Error) -> Self {
        let kind = match error {
            hive_serde::Error::Invalid(_) => ErrorKind::Invalid,
            hive_serde::Error::Unsupported(_) => ErrorKind::Unsupported,
            _ => ErrorKind::Execution,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<hive_catalog::Error> for Error {
    fn from(error: hive_catalog::Error) -> Self {
        Self::from_catalog(&error)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::execution(error.to_string())
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        use DataFusionError as E;
        Self::from_cause(&error).unwrap_or_else(|| match error.find_root() {
            E::ResourcesExhausted(_) => Self::execution(format!(
                "the statement needs more memory than it may use; raise {}",
                crate::settings::MEMORY_LIMIT
            )),
            cause @ (E::Internal(_) | E::Plan(_) | E::SchemaError(..) | E::NotImplemented(_)) => {
                Self::internal(cause.message().lines().next().unwrap_or_default())
            }
            cause => Self::execution(cause.message()),
        })
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}
