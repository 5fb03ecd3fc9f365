//! MySQL and MariaDB.

use std::path::PathBuf;
use std::sync::mpsc;

use mysql::prelude::Queryable;
use mysql::{Conn, DriverError, OptsBuilder, SslOpts};

use super::placeholders::translate;
use super::url::Encryption;
use super::{CONNECT_TIMEOUT, DatabaseUrl, Dialect, NO_ANSWER, PREFIX, SILENCE};
use crate::metastore::sql::connection::{Connection, Durability, Row, Value};
use crate::metastore::sql::schema::Types;
use crate::{Error, Result};

const UNKNOWN_DATABASE: u16 = 1049;
/// For a table and for an index. A process that was killed while it made the tables has left some.
const EXISTS_ALREADY: [u16; 2] = [1050, 1061];
const TABLES: &str = "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()";

/// An index holds 3,072 bytes, which a value and a partition's name must share.
pub(super) const DIALECT: Dialect = Dialect {
    connect,
    types: Types {
        serial: "BIGINT AUTO_INCREMENT PRIMARY KEY",
        integer: "BIGINT",
        name: "VARBINARY(1024)",
        path: "VARBINARY(2048)",
        value: "VARBINARY(1000)",
        json: "LONGBLOB",
        clustered: "",
        by_body: "(body(1024))",
    },
    all_tables: TABLES,
    own_tables: TABLES,
    lock: "SELECT GET_LOCK(CONCAT('#', ?), 86400)",
    unlock: "SELECT RELEASE_LOCK(CONCAT('#', ?))",
    is_held: "IS_USED_LOCK(CONCAT('#', lifeline)) IS NOT NULL",
    stay_open: "SET wait_timeout = 86400",
};

struct MySql {
    connection: Conn,
    server: String,
}

fn connect(url: &DatabaseUrl) -> Result<Box<dyn Connection>> {
    let mut failure = None;
    for (host, port) in &url.hosts {
        // The client's own time-out does not cover a server that accepts and then says nothing.
        let ((sender, receiver), own, host, port) = (mpsc::channel(), url.clone(), host.clone(), *port);
        std::thread::spawn(move || drop(sender.send(connect_to(&own, &host, port))));
        match receiver.recv_timeout(CONNECT_TIMEOUT) {
            Ok(Ok(connection)) => return Ok(Box::new(MySql { connection, server: url.to_string() })),
            Ok(Err(error)) => failure = Some(cause(error)),
            Err(_) => failure = Some(NO_ANSWER.to_owned()),
        }
    }
    Err(url.unreachable(failure.unwrap_or_default()))
}

fn connect_to(url: &DatabaseUrl, host: &str, port: u16) -> mysql::Result<Conn> {
    let plain = OptsBuilder::new()
        .ip_or_hostname(Some(host))
        .tcp_port(port)
        .prefer_socket(false)
        .user(Some(&url.user))
        .pass(url.password.as_ref())
        .tcp_connect_timeout(Some(CONNECT_TIMEOUT))
        .read_timeout(Some(SILENCE * 10))
        .tcp_keepalive_time_ms(Some((SILENCE / 2).as_millis() as u32))
        .stmt_cache_size(128);
    let tls = match &url.encryption {
        Encryption::Off => None,
        Encryption::IfOffered | Encryption::Required => Some(SslOpts::default().with_danger_accept_invalid_certs(true)),
        Encryption::Verified(authority) => {
            Some(SslOpts::default().with_root_cert_path(authority.clone().map(PathBuf::from)))
        }
    };
    let mut connection = match Conn::new(plain.clone().ssl_opts(tls)) {
        Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) if url.encryption == Encryption::IfOffered => {
            Conn::new(plain)
        }
        other => other,
    }?;
    let database = format!("`{}`", url.database.replace('`', "``"));
    match connection.query_drop(format!("USE {database}")) {
        Err(mysql::Error::MySqlError(error)) if error.code == UNKNOWN_DATABASE && url.creates_database => {
            connection.query_drop(format!("CREATE DATABASE IF NOT EXISTS {database}"))?;
            connection.query_drop(format!("USE {database}"))
        }
        other => other,
    }?;
    // Whatever the server's defaults: text is UTF-8 and never cut short, and a silent client is given up.
    connection.query_drop(format!(
        "SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1,
         default_storage_engine = InnoDB, innodb_lock_wait_timeout = 300, wait_timeout = {}",
        SILENCE.as_secs()
    ))?;
    connection.query_drop("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")?;
    Ok(connection)
}

/// The client's own text wraps each cause in the name of its type.
fn cause(error: mysql::Error) -> String {
    match error {
        mysql::Error::IoError(cause) => cause.to_string(),
        mysql::Error::MySqlError(cause) => cause.message,
        mysql::Error::DriverError(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

impl MySql {
    fn failure(&self, error: mysql::Error) -> Error {
        Error::Metastore(format!("{}: {}", self.server, cause(error)))
    }
}

impl Connection for MySql {
    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>> {
        let (sql, numbers) = translate(sql, |_| "?".to_owned());
        let params = numbers.iter().map(|number| match params.get(number - 1) {
            Some(Value::Integer(number)) => mysql::Value::Int(*number),
            Some(Value::Text(text)) => text.into(),
            Some(Value::Null) | None => mysql::Value::NULL,
        });
        let cell = |value| match value {
            mysql::Value::NULL => Ok(Value::Null),
            mysql::Value::Bytes(_) => mysql::from_value_opt(value).map(Value::Text),
            _ => mysql::from_value_opt(value).map(Value::Integer),
        };
        let rows = self.connection.exec::<mysql::Row, _, _>(sql, Vec::from_iter(params));
        let read = |row: mysql::Row| row.unwrap().into_iter().map(cell).collect::<Result<_, _>>().map(Row);
        let rows = rows.and_then(|rows| Ok(rows.into_iter().map(read).collect::<Result<_, _>>()?));
        rows.map_err(|error| self.failure(error))
    }

    fn insert(&mut self, sql: &str, params: &[Value]) -> Result<i64> {
        self.query(sql, params).map(|_| self.connection.last_insert_id().cast_signed())
    }

    fn run(&mut self, sql: &str) -> Result<()> {
        match self.connection.query_drop(sql.replace('#', PREFIX)) {
            Err(mysql::Error::MySqlError(error)) if EXISTS_ALREADY.contains(&error.code) => Ok(()),
            other => other.map_err(|error| self.failure(error)),
        }
    }

    fn begin_write(&mut self, _: Durability) -> Result<()> {
        self.run("BEGIN")?;
        self.query("SELECT latest FROM #version FOR UPDATE", &[]).map(drop)
    }
}
