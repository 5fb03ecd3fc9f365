//! A client of any HiveServer2. Its calls block, so it must not be used on a thread of an asynchronous runtime.

mod channel;
mod url;

use std::io;

use datafusion_hive::{Access, HiveSession};

pub use url::Url;

use self::channel::Channel;
use crate::service::{Limits, Service};
use crate::thrift::columns::RowSet;
use crate::thrift::messages::*;
use crate::thrift::types::TypeId;
use crate::thrift::{CALL, EXCEPTION, Header, Wire, Wrapped};
use crate::transport::Credentials;

const FETCH_ROWS: i64 = 10_000;

type Result<T> = std::result::Result<T, ClientError>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ClientError {
    pub message: String,
    pub sql_state: String,
    pub code: i32,
}

impl ClientError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), sql_state: String::new(), code: 0 }
    }

    fn reported(message: Option<String>, sql_state: Option<String>, code: Option<i32>) -> Self {
        let message = message.unwrap_or_else(|| "the server gave no reason".into());
        Self { message, sql_state: sql_state.unwrap_or_default(), code: code.unwrap_or(0) }
    }

    fn of_link(doing: &str, cause: &io::Error) -> Self {
        let closed = cause.kind() == io::ErrorKind::UnexpectedEof;
        let cause = if closed { "the server closed the connection".into() } else { cause.to_string() };
        Self { sql_state: "08S01".into(), ..Self::new(format!("{doing}: {cause}")) }
    }
}

pub struct ResultColumn {
    pub name: String,
    pub ty: TypeId,
}

/// A statement that the server has taken. Pass it to [`Client::close`] when it is done with.
pub struct Statement {
    request: OperationRequest,
    /// Both are known once it has finished.
    pub has_rows: bool,
    pub rows_written: Option<u64>,
}

/// One session, which is closed when the client is dropped.
pub struct Client {
    channel: Channel,
    session: SessionHandle,
    sequence: i32,
}

impl Client {
    /// The URL's options `user` and `password` log in.
    pub fn connect(url: &Url) -> Result<Self> {
        let option = |name| url.option(name).unwrap_or("anonymous").to_owned();
        let channel = Channel::open(url, &Credentials { user: option("user"), password: option("password") });
        let (host, port) = url.address.clone().unwrap_or_default();
        Self::open(
            channel.map_err(|cause| ClientError::of_link(&format!("cannot connect to {host}:{port}"), &cause))?,
            url,
        )
    }

    /// A sibling of `root` in this process, with all of its rights. Statements run on `runtime`.
    pub fn embedded(root: HiveSession, url: &Url, runtime: &tokio::runtime::Handle) -> Result<Self> {
        let limits = Limits { sessions: 1, idle_session: None, idle_operation: None };
        Self::open(Channel::Embedded(Box::new(Service::new(root, Access::full(), limits, runtime.clone()))), url)
    }

    fn open(channel: Channel, url: &Url) -> Result<Self> {
        let settings = url.settings.iter().map(|(key, value)| (format!("set:hiveconf:{key}"), value.clone()));
        let variables = url.variables.iter().map(|(name, value)| (format!("set:hivevar:{name}"), value.clone()));
        let database =
            ("use:database".to_owned(), if url.database.is_empty() { "default".into() } else { url.database.clone() });
        let proxy = url.options.get_key_value("hive.server2.proxy.user").map(|(key, user)| (key.clone(), user.clone()));
        let configuration = settings.chain(variables).chain([database]).chain(proxy).collect();
        let mut client = Self { channel, session: SessionHandle::default(), sequence: 0 };
        let request = OpenRequest { version: VERSION_10, user: url.option("user").map(str::to_owned), configuration };
        client.session = client.call::<OpenResponse>("OpenSession", request)?.session.unwrap_or_default();
        Ok(client)
    }

    fn call<R: Response>(&mut self, method: &str, request: impl Wire + Default) -> Result<R> {
        self.sequence = self.sequence.wrapping_add(1);
        let call =
            Header { kind: CALL, method: method.to_owned(), sequence: self.sequence }.with(&Wrapped::<1, _>(request));
        let reply = self.channel.exchange(&call, |input| match Header::read(input)?.kind {
            EXCEPTION => Err(io::Error::other(ApplicationException::read(input)?.message)),
            _ => Wrapped::<0, R>::read(input),
        });
        let mut response = reply.map_err(|cause| ClientError::of_link(&format!("the call {method} failed"), &cause))?.0;
        match std::mem::take(response.status()) {
            Status { code: ..=status_code::SUCCESS_WITH_INFO, .. } => Ok(response),
            Status { message, sql_state, error_code, .. } => Err(ClientError::reported(message, sql_state, error_code)),
        }
    }

    pub fn start(&mut self, statement: &str) -> Result<Statement> {
        let request = ExecuteRequest {
            session: self.session.clone(),
            statement: statement.to_owned(),
            is_async: true,
            ..Default::default()
        };
        let operation = self.call::<OperationResponse>("ExecuteStatement", request)?.operation.unwrap_or_default();
        Ok(Statement {
            has_rows: operation.has_result_set,
            rows_written: None,
            request: OperationRequest { operation },
        })
    }

    /// Whether the statement has finished. The server waits a little for that.
    pub fn poll(&mut self, statement: &mut Statement) -> Result<bool> {
        let progress: ProgressResponse = self.call("GetOperationStatus", statement.request.clone())?;
        statement.has_rows = progress.has_result_set.unwrap_or(statement.has_rows);
        statement.rows_written = progress.rows_written.and_then(|rows| rows.try_into().ok());
        let message = match progress.state {
            Some(state::CANCELED | state::CLOSED) => Some("Query was cancelled".into()),
            Some(state::TIMED_OUT) => progress.message.or(Some("Query timed out".into())),
            Some(state::ERROR) => progress.message,
            state => return Ok(state == Some(state::FINISHED)),
        };
        Err(ClientError::reported(message, progress.sql_state, progress.error_code))
    }

    pub fn columns(&mut self, statement: &Statement) -> Result<Vec<ResultColumn>> {
        let schema =
            self.call::<SchemaResponse>("GetResultSetMetadata", statement.request.clone())?.schema.unwrap_or_default();
        Ok(schema.columns.into_iter().map(|column| ResultColumn { ty: column.ty.id(), name: column.name }).collect())
    }

    /// The next rows, with each value as text or as its bytes. There are none at the end.
    pub fn fetch(&mut self, statement: &Statement) -> Result<Vec<Vec<Option<Vec<u8>>>>> {
        let mut columns: Vec<_> =
            self.fetch_kind(statement, 0)?.columns.iter().map(|column| column.cells().into_iter()).collect();
        let rows = columns.first().map_or(0, ExactSizeIterator::len);
        Ok((0..rows).map(|_| columns.iter_mut().map(|column| column.next().flatten()).collect()).collect())
    }

    /// The lines that the statement has logged since the last call.
    pub fn log(&mut self, statement: &Statement) -> Result<Vec<String>> {
        let lines =
            self.fetch_kind(statement, FETCH_LOG)?.columns.first().map(|column| column.cells()).unwrap_or_default();
        Ok(lines.into_iter().flatten().map(|line| String::from_utf8_lossy(&line).into_owned()).collect())
    }

    fn fetch_kind(&mut self, statement: &Statement, kind: i16) -> Result<RowSet> {
        let request = FetchRequest {
            operation: statement.request.operation.clone(),
            orientation: FETCH_NEXT,
            max_rows: FETCH_ROWS,
            kind,
        };
        Ok(self.call::<FetchResponse>("FetchResults", request)?.rows.unwrap_or_default())
    }

    pub fn cancel(&mut self, statement: &Statement) -> Result<()> {
        self.call::<StatusResponse>("CancelOperation", statement.request.clone()).map(drop)
    }

    pub fn close(&mut self, statement: Statement) -> Result<()> {
        self.call::<StatusResponse>("CloseOperation", statement.request).map(drop)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // The server also closes a session whose client is gone.
        self.call::<StatusResponse>("CloseSession", SessionRequest { session: self.session.clone() }).ok();
    }
}
