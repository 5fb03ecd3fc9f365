//! One statement, from its arrival to its last row.
//!
//! It counts as finished once its first rows are ready, so that most errors reach the client before any row does.
//! The rest of a long result is made while it is fetched, and can still be cancelled, time out or fail then.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use datafusion_hive::Error;
use hive_serde::{Column, Properties};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::cursor::{Cursor, MAX_FETCH_ROWS};
use super::failure::Failure;
use super::session::Session;
use crate::thrift::columns::RowSet;

#[derive(Clone, Default)]
pub struct Progress {
    /// Known once the statement is planned. Empty if it returns no table.
    pub columns: Option<Vec<Column>>,
    pub rows_written: Option<u64>,
    pub outcome: Option<(Result<(), Failure>, SystemTime)>,
}

pub struct Operation {
    pub session: Arc<Session>,
    pub started: SystemTime,
    progress: watch::Sender<Progress>,
    is_cancelled: watch::Sender<bool>,
    cursor: tokio::sync::Mutex<Option<Cursor>>,
    /// The time allowed, and how much of it has been spent waiting for the statement.
    budget: Mutex<(Option<Duration>, Duration)>,
    log: Mutex<Vec<String>>,
    last_used: Mutex<Instant>,
}

impl Operation {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            session,
            started: SystemTime::now(),
            progress: Default::default(),
            is_cancelled: Default::default(),
            cursor: Default::default(),
            budget: Default::default(),
            log: Default::default(),
            last_used: Mutex::new(Instant::now()),
        }
    }

    pub fn is_of(&self, session: &Arc<Session>) -> bool {
        Arc::ptr_eq(&self.session, session)
    }

    pub fn touch(&self) {
        *self.last_used.lock() = Instant::now();
        self.session.touch();
    }

    pub fn idle_time(&self) -> Duration {
        if self.progress.borrow().outcome.is_none() || self.cursor.try_lock().is_err() {
            self.touch();
        }
        self.last_used.lock().elapsed()
    }

    /// The progress once `is_far_enough` holds, the operation has ended, or `patience` is over.
    pub async fn wait(&self, patience: Duration, is_far_enough: impl Fn(&Progress) -> bool) -> Progress {
        let mut progress = self.progress.subscribe();
        let reached = progress.wait_for(|progress| progress.outcome.is_some() || is_far_enough(progress));
        tokio::time::timeout(patience, reached).await.ok();
        self.progress.borrow().clone()
    }

    pub async fn run(&self, statement: &str, overlay: &Properties, time_limit: Option<Duration>) {
        self.budget.lock().0 = time_limit;
        self.finish(self.execute(statement, overlay).await).await;
    }

    async fn execute(&self, statement: &str, overlay: &Properties) -> Result<Cursor, Failure> {
        let hive = &self.session.hive;
        let turn = self.unless_stopped(self.session.turn.lock()).await?;
        if *self.is_cancelled.borrow() {
            return Err(Error::cancelled().into());
        }
        let mut running = pin!(hive.execute_with(statement, overlay));
        let output = match self.unless_stopped(&mut running).await {
            Ok(output) => output?,
            // A statement that commits all the same is reported as finished.
            Err(stop) => {
                hive.cancel();
                running.await.map_err(|_| stop)?
            }
        };
        let rows_written = output.rows_written;
        let mut cursor = Cursor::of(output, &hive.settings())?;
        // A planned query has its snapshot, so later statements need not wait for its rows.
        drop(turn);
        self.progress.send_modify(|progress| {
            (progress.columns, progress.rows_written) = (Some(cursor.columns.clone()), rows_written)
        });
        if !cursor.columns.is_empty() {
            self.unless_stopped(cursor.fill(MAX_FETCH_ROWS)).await??;
        }
        Ok(cursor)
    }

    pub async fn finish(&self, result: Result<Cursor, Failure>) {
        let columns = result.as_ref().map(|cursor| cursor.columns.clone()).ok();
        let outcome = result.as_ref().map(drop).map_err(Failure::clone);
        *self.cursor.lock().await = result.ok();
        self.log.lock().extend(self.session.take_log());
        self.progress.send_modify(|progress| {
            progress.columns = columns.or(progress.columns.take());
            progress.outcome = Some((outcome, SystemTime::now()));
        });
    }

    /// Starts `work`, even if the operation is stopped already: work that has not begun cannot be told to stop.
    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let ((limit, spent), began) = (*self.budget.lock(), Instant::now());
        let limit = limit.unwrap_or(Duration::MAX);
        let mut is_cancelled = self.is_cancelled.subscribe();
        let result = tokio::select! {
            biased;
            result = work => Ok(result),
            _ = is_cancelled.wait_for(|is_cancelled| *is_cancelled) => Err(Error::cancelled().into()),
            () = tokio::time::sleep(limit.saturating_sub(spent)) => Err(Failure::TimedOut { seconds: limit.as_secs() }),
        };
        self.budget.lock().1 += began.elapsed();
        result
    }

    pub fn cancel(&self) {
        self.is_cancelled.send_replace(true);
        // A fetch that holds the cursor drops it when it sees the flag.
        if let Ok(mut cursor) = self.cursor.try_lock() {
            *cursor = None;
        }
    }

    /// The next rows, and whether more may follow.
    pub async fn fetch(&self, rows: usize, from_start: bool) -> Result<(RowSet, bool), Failure> {
        self.wait(Duration::MAX, |_| false).await.outcome.map_or(Ok(()), |(outcome, _)| outcome)?;
        let mut slot = self.cursor.lock().await;
        if from_start && slot.as_ref().is_some_and(|cursor| cursor.position > 0) {
            return Err(Failure::Call("FETCH_FIRST is not supported once rows have been fetched".into()));
        }
        let cursor = slot.take().filter(|_| !*self.is_cancelled.borrow());
        let fetched = async {
            let mut cursor = cursor.ok_or_else(Error::cancelled)?;
            self.unless_stopped(cursor.fill(rows)).await??;
            let set = cursor.take(rows)?;
            Ok((set, slot.insert(cursor).has_more()))
        };
        // A later fetch must not take the failure for the end of the rows.
        fetched.await.inspect_err(|failure: &Failure| {
            self.progress.send_modify(|progress| progress.outcome = Some((Err(failure.clone()), SystemTime::now())));
        })
    }

    pub fn take_log(&self) -> Vec<String> {
        let mut lines = std::mem::take(&mut *self.log.lock());
        lines.extend(self.session.take_log());
        lines
    }
}
