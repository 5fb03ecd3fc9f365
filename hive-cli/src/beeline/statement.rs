//! Running one statement on the server, and printing its result.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use hive_server::{Client, Statement, TypeId};

use super::{Beeline, failed, refused};
use crate::console::tell;
use crate::layout::{Layout, Writer};
use crate::runner::Stop;

impl Beeline {
    pub(super) fn run_statement(&mut self, text: &str) -> Result<(), Stop> {
        let client =
            self.client.as_mut().ok_or_else(|| failed("there is no connection: use -u URL, or !connect URL"))?;
        if self.arguments.verbose {
            tell(&datafusion_hive::without_secrets(text));
        }
        let started = Instant::now();
        let statement = client.start(text).map_err(refused)?;
        let mut running =
            Running { client, statement, is_silent: self.arguments.silent, is_interrupted: &self.is_interrupted };
        let summary = running.wait().and_then(|()| running.print(&self.layout));
        running.show_log();
        // The statement's outcome is known, and a broken connection will fail the next one.
        running.client.close(running.statement).ok();
        if !self.arguments.silent {
            tell(&format!(
                "{} ({:.3} seconds)",
                summary.as_ref().map_err(|stop| *stop)?,
                started.elapsed().as_secs_f64()
            ));
        }
        summary.map(drop)
    }
}

struct Running<'a> {
    client: &'a mut Client,
    statement: Statement,
    is_silent: bool,
    is_interrupted: &'a AtomicBool,
}

impl Running<'_> {
    fn wait(&mut self) -> Result<(), Stop> {
        while !self.client.poll(&mut self.statement).map_err(refused)? {
            self.show_log();
            if self.is_interrupted.swap(false, Ordering::Relaxed) {
                return Err(self.cancel());
            }
        }
        Ok(())
    }

    /// Waits for the server's word, since a write may have been too far along to stop.
    fn cancel(&mut self) -> Stop {
        let mut outcome = self.client.cancel(&self.statement).map(|()| false);
        while let Ok(false) = outcome {
            outcome = self.client.poll(&mut self.statement);
        }
        tell(
            &outcome.map_or_else(
                |error| error.message,
                |_| "The statement had finished before it could be cancelled.".into(),
            ),
        );
        Stop::Interrupted
    }

    /// Gives the words for how many rows there were.
    fn print(&mut self, layout: &Layout) -> Result<String, Stop> {
        if !self.statement.has_rows {
            return Ok(counted(self.statement.rows_written.unwrap_or(0), "affected"));
        }
        let columns = self.client.columns(&self.statement).map_err(refused)?;
        let are_times: Vec<_> = columns.iter().map(|column| column.ty == TypeId::Timestamp).collect();
        let (mut writer, mut count) = (Writer::new(layout.clone(), columns), 0);
        loop {
            if self.is_interrupted.swap(false, Ordering::Relaxed) {
                return Err(Stop::Interrupted);
            }
            let mut rows = self.client.fetch(&self.statement).map_err(refused)?;
            if rows.is_empty() {
                print(&writer.finish())?;
                writer.warning().into_iter().for_each(tell);
                return Ok(counted(count, "selected"));
            }
            count += rows.len() as u64;
            // Java's timestamps always show a fraction.
            let times = rows.iter_mut().flat_map(|row| row.iter_mut().zip(&are_times)).filter(|(_, is_time)| **is_time);
            times.flat_map(|(time, _)| time).filter(|time| !time.contains(&b'.')).for_each(|time| time.extend(b".0"));
            print(&writer.rows(rows))?;
        }
    }

    /// A server may keep no log, which is no reason to fail.
    fn show_log(&mut self) {
        let lines = self.client.log(&self.statement).unwrap_or_default();
        lines.iter().filter(|line| !self.is_silent || line.starts_with("WARN")).for_each(|line| tell(line));
    }
}

fn counted(rows: u64, what: &str) -> String {
    match rows {
        0 => format!("No rows {what}"),
        1 => format!("1 row {what}"),
        _ => format!("{rows} rows {what}"),
    }
}

fn print(text: &[u8]) -> Result<(), Stop> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::PipeClosed,
        _ => failed(format_args!("cannot write to standard output: {error}")),
    })
}
