//! The calls of TCLIService.

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hive_dialect::ast::Statement;

use super::Service;
use super::cursor::{Cursor, MAX_FETCH_ROWS};
use super::failure::Failure;
use super::metadata;
use super::operation::{Operation, Progress};
use super::session::Session;
use crate::config::duration;
use crate::thrift::columns::{Column, RowSet};
use crate::thrift::messages::*;
use crate::thrift::types::{ColumnDescription, Schema, TypeDescription};
use crate::thrift::{EXCEPTION, Header, REPLY, Reader, Wire, Wrapped};

type Answer<T> = Result<T, Failure>;

/// JDBC asks for the status again without a pause, so the answer waits for news.
const LONG_POLL: Duration = Duration::from_millis(500);
/// How long an asynchronous statement may take and still have its errors reported by the call that starts it.
const QUICK_START: Duration = Duration::from_millis(100);
const DEFAULT_FETCH_SIZE: (&str, &str) = ("hive.server2.thrift.resultset.default.fetch.size", "10000");

/// Whoever is on one connection. Its calls block their thread.
pub struct Caller<'a> {
    service: &'a Service,
    user: Option<String>,
    is_proved: bool,
    /// The sessions to close when the caller goes away, if they are to be closed.
    opened: Option<Vec<Id>>,
}

impl<'a> Caller<'a> {
    pub fn new(service: &'a Service, user: Option<String>, is_proved: bool) -> Self {
        Self { service, user, is_proved, opened: None }
    }

    pub fn closing_its_sessions(mut self) -> Self {
        self.opened = Some(Vec::new());
        self
    }

    /// Reads a call, and gives the reply. After an error the connection is of no more use.
    pub fn answer(&mut self, input: &mut Reader<'_>) -> io::Result<Vec<u8>> {
        let header = Header { kind: REPLY, ..Header::read(input)? };
        let mut exchange = Exchange { header: &header, input, service: self.service };
        match header.method.as_str() {
            "OpenSession" => exchange.plain(async |request| self.open_session(request).await),
            "CloseSession" => exchange.reply(async |request| self.close_session(request)),
            "SetClientInfo" => exchange.reply(async |request: SessionRequest| self.session(&request.session).map(done)),
            "GetInfo" => exchange.plain(async |request| self.info(request)),
            "ExecuteStatement" => exchange.reply(async |request| self.execute(request).await),
            "GetOperationStatus" => exchange.reply(async |request| self.progress(request).await),
            "GetResultSetMetadata" => exchange.reply(async |request| self.schema(request).await),
            "FetchResults" => exchange.reply(async |request| self.fetch(request).await),
            "CancelOperation" => {
                exchange.reply(async |request| self.operation(&request).map(|found| found.cancel()).map(done))
            }
            "CloseOperation" => exchange.reply(async |request| self.close_operation(request)),
            "GetQueryId" => exchange.plain(async |request: OperationRequest| QueryIdResponse {
                id: hex::encode(request.operation.id.guid.0),
            }),
            "GetTypeInfo" => exchange.reply(async |request| self.describe(1, request, metadata::type_info).await),
            "GetCatalogs" => exchange.reply(async |request| self.describe(2, request, metadata::catalogs).await),
            "GetSchemas" => exchange.reply(async |request| self.describe(3, request, metadata::schemas).await),
            "GetTables" => exchange.reply(async |request| self.describe(4, request, metadata::tables).await),
            "GetTableTypes" => exchange.reply(async |request| self.describe(5, request, metadata::table_types).await),
            "GetColumns" => exchange.reply(async |request| self.describe(6, request, metadata::columns).await),
            "GetFunctions" => exchange.reply(async |request| self.describe(7, request, metadata::functions).await),
            "GetPrimaryKeys" => exchange.reply(async |request| self.describe(7, request, metadata::primary_keys).await),
            "GetCrossReference" => {
                exchange.reply(async |request| self.describe(7, request, metadata::references).await)
            }
            "GetDelegationToken" | "CancelDelegationToken" | "RenewDelegationToken" | "UploadData" | "DownloadData" => {
                exchange.reply(async |_: SessionRequest| {
                    Err::<StatusResponse, _>(Failure::Call(format!("{} is not supported", header.method)))
                })
            }
            method => {
                Wrapped::<1, SessionRequest>::read(exchange.input)?;
                let exception =
                    ApplicationException { message: format!("Invalid method name: '{method}'"), kind: UNKNOWN_METHOD };
                Ok(Header { kind: EXCEPTION, method: method.to_owned(), ..header }.with(&exception))
            }
        }
    }

    fn owns(&self, session: &Session) -> bool {
        !self.is_proved || self.user.as_ref() == Some(&session.user)
    }

    fn session(&self, handle: &SessionHandle) -> Answer<Arc<Session>> {
        let session = self.service.open.lock().sessions.get(&handle.id).cloned().filter(|session| self.owns(session));
        session
            .inspect(|session| session.touch())
            .ok_or_else(|| Failure::Call("Invalid SessionHandle: it is closed, or was idle too long".into()))
    }

    fn operation(&self, request: &OperationRequest) -> Answer<Arc<Operation>> {
        let operation = self.service.open.lock().operations.get(&request.operation.id).cloned();
        let operation =
            operation.filter(|operation| self.owns(&operation.session)).inspect(|operation| operation.touch());
        operation.ok_or_else(|| Failure::Call("Invalid OperationHandle: it is closed, or was idle too long".into()))
    }

    /// Even a refusal carries a version and a configuration, since clients read them before the status.
    async fn open_session(&mut self, request: OpenRequest) -> OpenResponse {
        let (key, default) = DEFAULT_FETCH_SIZE;
        let fetch_size = self.service.root.settings().get(key).unwrap_or(default).to_owned();
        let configuration = [(key.to_owned(), fetch_size)].into();
        let response =
            OpenResponse { version: request.version.clamp(0, VERSION_10), configuration, ..Default::default() };
        match self.new_session(request).await {
            Ok(id) => OpenResponse { session: Some(SessionHandle { id }), ..response },
            Err(failure) => OpenResponse { status: failure.status(), ..response },
        }
    }

    async fn new_session(&mut self, request: OpenRequest) -> Answer<Id> {
        if request.version < VERSION_6 {
            return Err(Failure::Call("protocol versions before 6 (Hive 0.13) are not supported".into()));
        }
        let user =
            self.user.clone().or(request.user).filter(|user| !user.is_empty()).unwrap_or_else(|| "anonymous".into());
        let session = Session::open(self.service, user, self.is_proved, &request.configuration).await;
        let id = session.and_then(|session| self.service.add_session(session));
        let id = id.map_err(|error| Failure::Call(format!("Failed to open new session: {}", error.message())))?;
        self.opened.iter_mut().for_each(|opened| opened.push(id.clone()));
        Ok(id)
    }

    fn close_session(&mut self, request: SessionRequest) -> Answer<StatusResponse> {
        self.session(&request.session)?;
        self.opened.iter_mut().for_each(|opened| opened.retain(|id| *id != request.session.id));
        Ok(done(self.service.close(|id, _| *id == request.session.id, |_, _| false)))
    }

    fn close_operation(&self, request: OperationRequest) -> Answer<StatusResponse> {
        self.operation(&request)?;
        Ok(done(self.service.close(|_, _| false, |id, _| *id == request.operation.id)))
    }

    fn info(&self, request: InfoRequest) -> InfoResponse {
        match self.session(&request.session).and_then(|session| metadata::info(request.kind, &session)) {
            Ok(value) => InfoResponse { value, ..Default::default() },
            Err(failure) => {
                InfoResponse { status: failure.status(), value: InfoValue { text: Some(String::new()), length: None } }
            }
        }
    }

    async fn execute(&self, request: ExecuteRequest) -> Answer<OperationResponse> {
        let session = self.session(&request.session)?;
        let asked = (request.timeout_seconds > 0).then(|| Duration::from_secs(request.timeout_seconds.unsigned_abs()));
        let time_limit =
            duration(&session.hive.settings(), "hive.query.timeout.seconds", "0", "s")?.into_iter().chain(asked).min();
        let (id, operation) = self.service.add_operation(session)?;
        let (running, statement) = (Arc::clone(&operation), Arc::<str>::from(request.statement));
        let text = Arc::clone(&statement);
        tokio::spawn(async move { running.run(&text, &request.overlay.unwrap_or_default(), time_limit).await });

        let is_planned = |progress: &Progress| request.is_async && progress.columns.is_some();
        let mut progress = operation.wait(if request.is_async { QUICK_START } else { Duration::MAX }, is_planned).await;
        // The handle says whether there will be rows, and only a plan can tell for sure.
        if progress.columns.is_none() && progress.outcome.is_none() && only_reads(&operation.session, &statement) {
            progress = operation.wait(Duration::MAX, is_planned).await;
        }
        self.handle_of(id, 0, progress)
    }

    /// An operation that has failed already is closed, and its error is the call's.
    fn handle_of(&self, id: Id, kind: i32, progress: Progress) -> Answer<OperationResponse> {
        if let Some((Err(failure), _)) = progress.outcome {
            self.service.close(|_, _| false, |open, _| *open == id);
            return Err(failure);
        }
        let has_result_set = progress.columns.is_some_and(|columns| !columns.is_empty());
        Ok(OperationResponse { operation: Some(OperationHandle { id, kind, has_result_set }), ..Default::default() })
    }

    /// `kind` is Thrift's `TOperationType`.
    async fn describe<R: metadata::Request>(
        &self,
        kind: i32,
        request: R,
        rows: fn(&Session, &R) -> datafusion_hive::Result<Cursor>,
    ) -> Answer<OperationResponse> {
        let (id, operation) = self.service.add_operation(self.session(request.session())?)?;
        operation.finish(rows(&operation.session, &request).map_err(Failure::from)).await;
        self.handle_of(id, kind, operation.wait(Duration::ZERO, |_| true).await)
    }

    async fn progress(&self, request: OperationRequest) -> Answer<ProgressResponse> {
        let operation = self.operation(&request)?;
        let Progress { columns, rows_written, outcome } = operation.wait(LONG_POLL, |_| false).await;
        let millis = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
        let (state, failure) = match &outcome {
            None => (state::RUNNING, Status::default()),
            Some((Ok(()), _)) => (state::FINISHED, Status::default()),
            Some((Err(failure), _)) => (failure.state(), failure.status()),
        };
        Ok(ProgressResponse {
            status: Status::default(),
            state: Some(state),
            sql_state: failure.sql_state,
            error_code: failure.error_code,
            message: failure.message,
            started: Some(millis(operation.started)),
            completed: outcome.as_ref().map(|(_, time)| millis(*time)),
            // JDBC polls until this is set, whatever the state.
            has_result_set: columns.map(|columns| !columns.is_empty()).or(outcome.map(|_| false)),
            rows_written: Some(rows_written.map_or(-1, u64::cast_signed)),
        })
    }

    async fn schema(&self, request: OperationRequest) -> Answer<SchemaResponse> {
        let progress = self.operation(&request)?.wait(Duration::MAX, |progress| progress.columns.is_some()).await;
        progress.outcome.map_or(Ok(()), |(outcome, _)| outcome)?;
        let described = |(column, position): (hive_serde::Column, i32)| ColumnDescription {
            ty: TypeDescription::of(&column.ty),
            name: column.name,
            position,
        };
        let columns = progress.columns.into_iter().flatten().zip(1..).map(described).collect();
        Ok(SchemaResponse { schema: Some(Schema { columns }), ..Default::default() })
    }

    async fn fetch(&self, request: FetchRequest) -> Answer<FetchResponse> {
        let operation = self.operation(&OperationRequest { operation: request.operation })?;
        let wanted =
            usize::try_from(request.max_rows).ok().filter(|rows| *rows > 0).unwrap_or(usize::MAX).min(MAX_FETCH_ROWS);
        let (rows, has_more) = match (request.kind, request.orientation) {
            (FETCH_LOG, _) => {
                (RowSet { columns: vec![Column::of_lines(&operation.take_log())], ..Default::default() }, false)
            }
            (_, FETCH_NEXT | FETCH_FIRST) => operation.fetch(wanted, request.orientation == FETCH_FIRST).await?,
            _ => return Err(Failure::Call("only FETCH_NEXT and FETCH_FIRST are supported".into())),
        };
        Ok(FetchResponse { rows: Some(rows), has_more, ..Default::default() })
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        if let Some(opened) = &self.opened {
            let _runtime = self.service.runtime.enter();
            self.service.close(|id, _| opened.contains(id), |_, _| false);
        }
    }
}

fn done<T>(_: T) -> StatusResponse {
    StatusResponse::default()
}

fn only_reads(session: &Session, statement: &str) -> bool {
    let parsed = session.hive.substitute(statement).ok().and_then(|text| hive_dialect::parse_statement(&text).ok());
    matches!(
        parsed,
        Some(Statement::Query { .. } | Statement::Show { .. } | Statement::Describe { .. } | Statement::Explain { .. })
    )
}

/// A call whose header has been read.
struct Exchange<'a, 'b> {
    header: &'a Header,
    input: &'a mut Reader<'b>,
    service: &'a Service,
}

impl Exchange<'_, '_> {
    fn plain<Q: Wire + Default, R: Wire + Default>(&mut self, call: impl AsyncFnOnce(Q) -> R) -> io::Result<Vec<u8>> {
        let Wrapped::<1, Q>(request) = Wire::read(self.input)?;
        Ok(self.header.with(&Wrapped::<0, R>(self.service.runtime.block_on(call(request)))))
    }

    /// A failure becomes the status of an empty response.
    fn reply<Q: Wire + Default, R: Response>(&mut self, call: impl AsyncFnOnce(Q) -> Answer<R>) -> io::Result<Vec<u8>> {
        self.plain(async |request| {
            call(request).await.unwrap_or_else(|failure| {
                let mut response = R::default();
                *response.status() = failure.status();
                response
            })
        })
    }
}
