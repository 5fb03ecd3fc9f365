//! PostgreSQL.

use std::collections::HashMap;
use std::error::Error as StdError;
use std::sync::Arc;

use bytes::BytesMut;
use futures::TryStreamExt;
use itertools::Itertools;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Config, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::placeholders::translate;
use super::url::Encryption;
use super::{CONNECT_TIMEOUT, DatabaseUrl, Dialect, NO_ANSWER, PREFIX, SILENCE, tls};
use crate::background::wait_for;
use crate::metastore::sql::connection::{Connection, Durability, Row, Value, values};
use crate::metastore::sql::db::missing_row;
use crate::metastore::sql::schema::Types;
use crate::{Error, Result};

type Failure = Box<dyn StdError + Send + Sync>;

pub(super) const DIALECT: Dialect = Dialect {
    connect,
    types: Types {
        serial: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        integer: "BIGINT",
        name: "TEXT COLLATE \"C\"",
        path: "TEXT COLLATE \"C\"",
        value: "BYTEA",
        json: "TEXT",
        clustered: "",
        by_body: "USING hash (body)",
    },
    all_tables: "SELECT tablename FROM pg_catalog.pg_tables",
    own_tables: "SELECT tablename FROM pg_catalog.pg_tables WHERE schemaname = ANY (current_schemas(false))",
    lock: "SELECT 1 FROM pg_advisory_lock(?)",
    unlock: "SELECT pg_advisory_unlock(?)",
    is_held: "NOT pg_try_advisory_xact_lock_shared(lifeline)",
    stay_open: "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'",
};

struct Postgres {
    client: Arc<Client>,
    prepared: HashMap<String, Statement>,
    server: String,
}

fn connect(url: &DatabaseUrl) -> Result<Box<dyn Connection>> {
    let mut config = Config::new();
    config.dbname(&url.database).user(&url.user).application_name("datafusion-hive");
    config.connect_timeout(CONNECT_TIMEOUT).keepalives_idle(SILENCE / 2).tcp_user_timeout(SILENCE);
    config.keepalives_interval(SILENCE / 6);
    config.ssl_mode(match url.encryption {
        Encryption::Off => SslMode::Disable,
        Encryption::IfOffered => SslMode::Prefer,
        Encryption::Required | Encryption::Verified(_) => SslMode::Require,
    });
    for (host, port) in &url.hosts {
        config.host(host).port(*port);
    }
    if url.hosts.len() > 1 {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    if let Some(password) = &url.password {
        config.password(password);
    }
    let tls = MakeRustlsConnect::new(tls::client_config(&url.encryption).map_err(|cause| url.unreachable(cause))?);
    let patience = CONNECT_TIMEOUT * url.hosts.len() as u32;
    let client = wait_for(async move {
        let (client, connection) =
            tokio::time::timeout(patience, config.connect(tls)).await.map_err(|_| NO_ANSWER)??;
        tokio::spawn(connection);
        Ok::<_, Failure>(client)
    })?;
    let client = client.map_err(|error| url.unreachable(causes(error.as_ref())))?;
    let mut postgres = Postgres { client: client.into(), prepared: HashMap::new(), server: url.to_string() };
    // The server is to notice a machine that has vanished, and to plan for the values at hand.
    postgres.run(&format!(
        "SET tcp_keepalives_idle = {}; SET tcp_keepalives_interval = {}; SET tcp_keepalives_count = 3;
         SET default_transaction_isolation = 'read committed'; SET plan_cache_mode = force_custom_plan; SET jit = off",
        (SILENCE / 2).as_secs(),
        (SILENCE / 6).as_secs()
    ))?;
    if let Some(schema) = &url.schema {
        postgres.query("SELECT set_config('search_path', ?, false)", &values![schema])?;
    }
    Ok(Box::new(postgres))
}

fn causes(error: &(dyn StdError + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).join(": ")
}

impl Postgres {
    fn call<T: Send + 'static, F>(&self, work: impl FnOnce(Arc<Client>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, tokio_postgres::Error>> + Send + 'static,
    {
        let outcome = wait_for(work(self.client.clone()))?;
        outcome.map_err(|error| Error::Metastore(format!("{}: {}", self.server, causes(&error))))
    }

    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.prepared.get(sql) {
            return Ok(statement.clone());
        }
        let (text, _) = translate(sql, |number| format!("${number}"));
        let statement = self.call(|client| async move { client.prepare(&text).await })?;
        Ok(self.prepared.entry(sql.to_owned()).or_insert(statement).clone())
    }
}

impl Connection for Postgres {
    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>> {
        let (statement, params) = (self.prepare(sql)?, params.to_vec());
        self.call(|client| async move {
            let rows: Vec<_> = client.query_raw(&statement, params).await?.try_collect().await?;
            let read =
                |row: &tokio_postgres::Row| (0..row.len()).map(|column| row.try_get(column)).try_collect().map(Row);
            rows.iter().map(read).collect()
        })
    }

    fn insert(&mut self, sql: &str, params: &[Value]) -> Result<i64> {
        self.query(&format!("{sql} RETURNING id"), params)?.first().ok_or_else(missing_row)?.get(0)
    }

    fn run(&mut self, sql: &str) -> Result<()> {
        let sql = sql.replace('#', PREFIX);
        self.call(|client| async move { client.batch_execute(&sql).await })
    }

    fn begin_write(&mut self, durability: Durability) -> Result<()> {
        let later = if durability == Durability::Synced { "" } else { "SET LOCAL synchronous_commit = off;" };
        self.run(&format!("BEGIN; {later} SELECT latest FROM #version FOR UPDATE"))
    }
}

impl ToSql for Value {
    fn to_sql(&self, ty: &Type, out: &mut BytesMut) -> Result<IsNull, Failure> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(ty, out),
            Self::Text(text) => text.as_bytes().to_sql(ty, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Value {
    fn from_sql(ty: &Type, raw: &[u8]) -> Result<Self, Failure> {
        Ok(match *ty {
            Type::BOOL => bool::from_sql(ty, raw)?.into(),
            Type::INT4 => i64::from(i32::from_sql(ty, raw)?).into(),
            Type::INT8 => i64::from_sql(ty, raw)?.into(),
            _ => std::str::from_utf8(raw)?.into(),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, Failure> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
