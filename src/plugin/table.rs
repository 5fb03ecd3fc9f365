//! A Hive table or view, as plain SQL and the DataFrame API see it.
//!
//! Reading is the plan of HiveQL's `SELECT *`, which DataFusion inlines, so filters reach the same scan. Writing is
//! HiveQL's `INSERT` from the caller's rows, so it has the same casts, constraints and commit.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::datasource::ViewTable;
use datafusion::datasource::sink::{DataSink, DataSinkExec};
use datafusion::execution::{SendableRecordBatchStream, SessionState, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::dml::InsertOp;
use datafusion::logical_expr::{Expr, LogicalPlan, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::streaming::PartitionStream;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, EmptyRecordBatchStream, ExecutionPlan};
use futures::future::BoxFuture;
use hive_catalog::{TableName, Transaction};
use hive_dialect::ast::Statement;
use parking_lot::Mutex;

use super::export::exported;
use crate::async_method::async_method;
use crate::session::{Shared, StatementContext, worker};
use crate::{Error, HiveSession, statements};

/// Holds the snapshot in which it was looked up.
#[derive(Debug)]
struct HiveTable {
    target: Target,
    rows: ViewTable,
    /// For a view: the state that plans it, since the caller's knows nothing of HiveQL's own nodes and rules.
    view_state: Option<SessionState>,
}

#[derive(Debug, Clone)]
struct Target {
    shared: Arc<Shared>,
    snapshot: Transaction,
    /// As HiveQL.
    name: String,
}

pub(super) async fn load(shared: Arc<Shared>, name: TableName) -> crate::Result<Option<Arc<dyn TableProvider>>> {
    worker::run(move || async move {
        let snapshot = shared.snapshot()?;
        let Some(table) = snapshot.find_table(&name)? else { return Ok(None) };
        let name = [name.database, name.name].map(|part| format!("`{}`", part.replace('`', "``"))).join(".");
        let target = Target { shared, snapshot, name };
        let text = format!("SELECT * FROM {}", target.name);
        let cx = target.context(&text, SessionStateBuilder::new())?;
        let query = cx.resolve_query(&hive_dialect::parse_query(&text)?)?;
        let view_state = table.location.is_none().then(|| cx.state_for([&query.plan])).transpose()?;
        let rows = ViewTable::new(exported(query.plan, &query.columns, &cx.settings)?, None);
        Ok(Some(Arc::new(HiveTable { target, rows, view_state }) as _))
    })
    .await
}

impl Target {
    fn context(&self, text: &str, host: SessionStateBuilder) -> crate::Result<StatementContext> {
        let session = HiveSession::new(self.shared.clone(), host.build().into());
        StatementContext::new(&session, text, self.snapshot.clone())
    }
}

impl TableProvider for HiveTable {
    fn schema(&self) -> SchemaRef {
        self.rows.schema()
    }

    fn table_type(&self) -> TableType {
        if self.view_state.is_some() { TableType::View } else { TableType::Base }
    }

    fn get_logical_plan(&self) -> Option<Cow<'_, LogicalPlan>> {
        self.rows.get_logical_plan().filter(|_| self.view_state.is_none())
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        self.rows.supports_filters_pushdown(filters)
    }

    async_method! {
        fn scan<'a, 'b, 'c, 'd>(
            &'a self,
            state: &'b dyn Session,
            projection: Option<&'c Vec<usize>>,
            filters: &'d [Expr],
            limit: Option<usize>,
        ) -> Result<Arc<dyn ExecutionPlan>> = plan_scan
    }

    async_method! {
        fn insert_into<'a, 'b>(&'a self, state: &'b dyn Session, input: Arc<dyn ExecutionPlan>, operation: InsertOp)
            -> Result<Arc<dyn ExecutionPlan>> = plan_insert
    }
}

impl HiveTable {
    fn plan_scan<'a>(
        &'a self,
        state: &'a dyn Session,
        projection: Option<&'a Vec<usize>>,
        filters: &'a [Expr],
        limit: Option<usize>,
    ) -> BoxFuture<'a, Result<Arc<dyn ExecutionPlan>>> {
        self.rows.scan(self.view_state.as_ref().map_or(state, |own| own), projection, filters, limit)
    }

    fn plan_insert(
        &self,
        _: &dyn Session,
        input: Arc<dyn ExecutionPlan>,
        operation: InsertOp,
    ) -> BoxFuture<'static, Result<Arc<dyn ExecutionPlan>>> {
        let verb = match operation {
            InsertOp::Append => Ok("INSERT INTO"),
            InsertOp::Overwrite => Ok("INSERT OVERWRITE"),
            InsertOp::Replace => Err(Error::unsupported("REPLACE INTO on a Hive table").into()),
        };
        let sink = verb.map(|verb| Arc::new(HiveSink { target: self.target.clone(), verb, schema: self.schema() }));
        Box::pin(std::future::ready(sink.map(|sink| Arc::new(DataSinkExec::new(input, sink, None)) as _)))
    }
}

#[derive(Debug)]
struct HiveSink {
    target: Target,
    verb: &'static str,
    schema: SchemaRef,
}

impl DisplayAs for HiveSink {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "HiveSink: {} {}", self.verb, self.target.name)
    }
}

impl DataSink for HiveSink {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    async_method! {
        fn write_all<'a, 'b>(&'a self, rows: SendableRecordBatchStream, task: &'b Arc<TaskContext>) -> Result<u64> = insert
    }
}

impl HiveSink {
    fn insert(&self, rows: SendableRecordBatchStream, task: &Arc<TaskContext>) -> BoxFuture<'static, Result<u64>> {
        // No Hive database can have a name with a space, so no Hive table hides the caller's rows.
        let source = TableName::new("the caller", "rows");
        let text =
            format!("{} TABLE {} SELECT * FROM `{}`.`{}`", self.verb, self.target.name, source.database, source.name);
        let input = Arc::new(Input { schema: self.schema.clone(), rows: Mutex::new(Some(rows)) });
        let (target, host) = (self.target.clone(), SessionStateBuilder::new().with_runtime_env(task.runtime_env()));
        let insert = worker::run(move || async move {
            let table = StreamingTable::try_new(input.schema.clone(), vec![input])?;
            let cx = target.context(&text, host)?.with_table(source, Arc::new(table));
            let statement: Statement = hive_dialect::parse_statement(&text)?;
            let written = statements::run(&cx, &statement).await.inspect_err(|_| cx.warehouse.rollback())?;
            Ok(written.rows_written.unwrap_or_default())
        });
        Box::pin(async move { Ok(insert.await?) })
    }
}

/// The caller's rows, which can be read once.
struct Input {
    schema: SchemaRef,
    rows: Mutex<Option<SendableRecordBatchStream>>,
}

impl PartitionStream for Input {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        self.rows.lock().take().unwrap_or_else(|| Box::pin(EmptyRecordBatchStream::new(self.schema.clone())))
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}
