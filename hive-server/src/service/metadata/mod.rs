//! The metadata calls, whose results have the columns of JDBC's `DatabaseMetaData`.

mod keys;
mod objects;
mod types;

use datafusion_hive::{Error, Result};
use hive_serde::text::parse_array;
use hive_serde::time::Zone;
use hive_serde::{Column, HiveType};
use regex::Regex;

pub use keys::{primary_keys, references};
pub use objects::{catalogs, columns, functions, schemas, table_types, tables};
pub use types::type_info;

use super::cursor::Cursor;
use super::failure::Failure;
use super::session::Session;
use crate::thrift::messages::{ColumnsRequest, InfoValue, ObjectsRequest, ReferencesRequest, SessionHandle};

pub trait Request {
    fn session(&self) -> &SessionHandle;
}

macro_rules! requests {
    ($($request:ty),*) => {$(
        impl Request for $request {
            fn session(&self) -> &SessionHandle {
                &self.session
            }
        }
    )*};
}

requests!(ObjectsRequest, ColumnsRequest, ReferencesRequest);

/// `kind` is ODBC's number for the fact.
pub fn info(kind: i32, session: &Session) -> Result<InfoValue, Failure> {
    let text = match kind {
        13 => "Hive",
        14 => "\\",
        17 => "Apache Hive",
        18 => "4.0.1",
        29 => "`",
        30 | 32 | 35 => return Ok(InfoValue { text: None, length: Some(128) }),
        47 => &session.user,
        10_006 => {
            "ANALYZE,BUCKET,BUCKETS,CLUSTER,CLUSTERED,CUBE,DATABASE,DATABASES,DELIMITED,DISTRIBUTE,EXPLAIN,EXPORT,\
             EXTENDED,FORMATTED,IMPORT,INPATH,LATERAL,LIMIT,LOAD,LOCATION,MACRO,MATERIALIZED,MERGE,MSCK,OVER,OVERWRITE,\
             PARTITION,PARTITIONED,PARTITIONS,PURGE,QUALIFY,REGEXP,RLIKE,ROLLUP,SEMI,SERDE,SERDEPROPERTIES,SHOW,SKEWED,\
             SORT,SORTED,STORED,TABLES,TABLESAMPLE,TBLPROPERTIES,TRANSFORM,TRUNCATE,USE,WINDOW"
        }
        _ => return Err(Failure::Call(format!("Unrecognized GetInfoType value: {kind}"))),
    };
    Ok(InfoValue { text: Some(text.to_owned()), length: None })
}

/// The values of a row that are not NULL, by the names of their columns.
#[derive(Default)]
struct Row(Vec<(&'static str, String)>);

impl Row {
    fn with(self, column: &'static str, value: impl ToString) -> Self {
        self.with_any(column, Some(value))
    }

    fn with_any(mut self, column: &'static str, value: Option<impl ToString>) -> Self {
        self.0.extend(value.map(|value| (column, value.to_string())));
        self
    }
}

/// `header` lists the columns as `NAME`, for a string, or `NAME:type`.
fn result(header: &str, rows: Vec<Row>) -> Result<Cursor> {
    let (mut columns, mut arrays) = (Vec::new(), Vec::new());
    for column in header.split_whitespace() {
        let (name, ty) = column.split_once(':').unwrap_or((column, "string"));
        let ty: HiveType = ty.parse()?;
        let cells =
            rows.iter().map(|row| row.0.iter().find(|(column, _)| *column == name).map(|(_, value)| value.as_str()));
        arrays.push(parse_array(cells, &ty, Zone::UTC)?);
        columns.push(Column::new(name, ty));
    }
    Ok(Cursor::over(columns, arrays))
}

/// JDBC's `%` and `_`, and also the `*`, `.` and `|` that Hive lets through. No pattern matches all names.
fn name_pattern(pattern: Option<&str>) -> Result<Regex> {
    let pattern = pattern.filter(|pattern| !pattern.is_empty()).unwrap_or("%");
    let (mut translated, mut symbols) = (String::new(), pattern.chars().peekable());
    while let Some(symbol) = symbols.next() {
        match symbol {
            '.' if symbols.peek() == Some(&'*') => {}
            '%' | '*' => translated.push_str(".*"),
            '_' | '.' => translated.push('.'),
            '|' => translated.push('|'),
            '\\' => translated.push_str(&regex::escape(&symbols.next().unwrap_or(symbol).to_string())),
            _ => translated.push_str(&regex::escape(&symbol.to_string())),
        }
    }
    Regex::new(&format!("(?is)^(?:{translated})$")).map_err(|_| Error::invalid("the pattern of names is too long"))
}
