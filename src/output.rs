//! What a statement returns.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray, RecordBatch, StringViewArray};
use datafusion::logical_expr::LogicalPlan;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use hive_dialect::resolver::{OutputColumn, ResolvedQuery};
use hive_serde::types::schema_of;
use hive_serde::{Column, HiveType};

use crate::engine::Engine;
use crate::optimizer::with_second_try;
use crate::physical::result_stream;
use crate::session::worker;
use crate::{Error, ErrorKind, Result};

/// Batches with an array for each [`Output::columns`], of the type that `HiveType::arrow` gives.
/// Dropping the stream stops the query.
pub type Rows = BoxStream<'static, Result<RecordBatch>>;

/// The result of a statement. A query has not run yet: it runs while its rows are read.
pub struct Output {
    /// Empty if the statement returns no table.
    pub columns: Vec<OutputColumn>,
    /// Whether this is the text of a command such as SET or `dfs`, above which Hive prints no header.
    pub from_command: bool,
    /// Whether the one column is BINARY and holds a file's lines, each with its own line ending.
    pub verbatim: bool,
    /// The rows that an INSERT, UPDATE, DELETE or MERGE has written.
    pub rows_written: Option<u64>,
    pub(crate) source: Source,
}

pub(crate) enum Source {
    Plan(Box<Engine>, Box<LogicalPlan>),
    Rows(Rows),
}

impl Output {
    pub(crate) fn none() -> Self {
        Self::new(Vec::new(), stream::empty().boxed())
    }

    /// A table of strings. A short row ends in NULLs.
    pub(crate) fn text(names: &[&str], rows: Vec<Vec<Option<String>>>) -> Self {
        let columns: Vec<_> = names.iter().map(|name| Column::new(*name, HiveType::String)).collect();
        let array = |index| -> ArrayRef {
            Arc::new(rows.iter().map(|row| row.get(index).and_then(Option::as_deref)).collect::<StringViewArray>())
        };
        let batch = RecordBatch::try_new(schema_of(&columns), (0..names.len()).map(array).collect());
        Self::new(columns, stream::iter([batch.map_err(Error::from)]).boxed())
    }

    /// A table of one column of strings.
    pub(crate) fn lines(name: &str, lines: impl IntoIterator<Item = String>) -> Self {
        Self::text(&[name], lines.into_iter().map(|line| vec![Some(line)]).collect())
    }

    pub(crate) fn file_lines(name: &str, lines: BoxStream<'static, Result<BinaryArray>>) -> Self {
        let columns = vec![Column::new(name, HiveType::Binary)];
        let schema = schema_of(&columns);
        let batches = lines.map(move |lines| Ok(RecordBatch::try_new(schema.clone(), vec![Arc::new(lines?)])?));
        Self { verbatim: true, ..Self::new(columns, batches.boxed()) }
    }

    pub(crate) fn query(engine: Engine, query: ResolvedQuery) -> Self {
        Self { columns: query.columns, source: Source::Plan(Box::new(engine), Box::new(query.plan)), ..Self::none() }
    }

    fn new(columns: Vec<Column>, rows: Rows) -> Self {
        let columns =
            columns.into_iter().map(|Column { name, ty }| OutputColumn { name, qualifier: None, ty }).collect();
        Self { columns, from_command: false, verbatim: false, rows_written: None, source: Source::Rows(rows) }
    }

    pub fn stream(self) -> Rows {
        match self.source {
            Source::Rows(rows) => rows,
            Source::Plan(engine, plan) => {
                let java =
                    engine.state.config().get_extension::<hive_java::Statement>().map(|java| java.cancel_on_drop());
                let uses_java = java.is_some();
                let started = worker::run(move || async move {
                    // Once a row has been handed on, it is too late for another try.
                    let start = || async {
                        let rows = result_stream(engine.plan(&plan).await?, engine.state.task_ctx())?;
                        let mut rows = if uses_java { hive_java::on_own_task(rows) } else { rows }.fuse();
                        Ok(stream::iter(rows.try_next().await?.map(Ok)).chain(rows))
                    };
                    let mut outcome = with_second_try(&engine.state, start).await.map_err(Error::from);
                    // A cluster has lost the rows of a finished job.
                    if outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Conflict) {
                        outcome = with_second_try(&engine.state, start).await.map_err(Error::from);
                    }
                    Ok(outcome?.err_into::<Error>())
                });
                let rows = AssertUnwindSafe(stream::once(started).try_flatten()).catch_unwind();
                let rows = rows.map(move |batch| {
                    let _dropped_with_the_rows = &java;
                    batch.unwrap_or_else(|panic| Err(worker::panic_error(&*panic)))
                });
                rows.boxed()
            }
        }
    }
}
