//! Runs a script's statements in turn, and decides what a failure ends.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use datafusion_hive::{Error, ErrorKind, HiveSession, Output};
use futures::TryStreamExt;
use hive_dialect::Piece;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::console::{LaidOut, PlainText, ResultText, tell};
use crate::layout::Format;
use crate::progress;
use crate::script::{Script, Step, StreamedScript};

pub const MAX_SOURCE_DEPTH: usize = 64;

/// Why a script ended early. What there is to say about it has been said.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Failed,
    Interrupted,
    /// Nobody reads our standard output any more.
    PipeClosed,
    Quit,
}

impl Stop {
    pub fn failed(cause: impl std::fmt::Display) -> Self {
        tell(&format!("FAILED: {cause}"));
        Self::Failed
    }

    pub fn exit_code(self) -> ExitCode {
        // 128 and the signal's number, as a shell reports a process that the signal ended.
        ExitCode::from(match self {
            Self::Quit => 0,
            Self::Failed => 1,
            Self::Interrupted => 130,
            Self::PipeClosed => 141,
        })
    }
}

/// How one step went wrong.
enum Failure {
    Statement(Error),
    Stopped(Stop),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Statement(error)
    }
}

pub struct Runner {
    pub session: HiveSession,
    pub reports_progress: bool,
    /// In place of Hive's plain text.
    pub format: Option<Format>,
    echoes: bool,
    interrupts: Signal,
    depth: usize,
}

impl Runner {
    pub fn new(session: HiveSession, echoes: bool) -> Result<Self, Stop> {
        let interrupts = signal(SignalKind::interrupt()).map_err(Stop::failed)?;
        Ok(Self { session, reports_progress: false, format: None, echoes, interrupts, depth: 0 })
    }

    /// With `hive.cli.errors.ignore`, the result is that of the last statement, as in Hive.
    pub async fn run(&mut self, script: &Script) -> Result<(), Stop> {
        let mut last = Ok(());
        for (piece, step) in script.steps() {
            let result = self.run_step(&step).await;
            self.session.take_notices().iter().for_each(|notice| tell(&format!("WARNING: {notice}")));
            last = result.map_err(|failure| self.report(failure, script, piece));
            if !self.goes_on_after(last) {
                break;
            }
        }
        last
    }

    /// Runs each statement of standard input as soon as it has come, so that a program can converse with us.
    pub async fn run_input(&mut self) -> Result<(), Stop> {
        let (mut input, mut last) = (StreamedScript::from_stdin(), Ok(()));
        while self.goes_on_after(last) {
            let script = tokio::select! {
                script = input.next() => script.map_err(Stop::failed)?,
                _ = self.interrupts.recv() => return Err(Stop::Interrupted),
            };
            let Some(script) = script else { break };
            last = self.run(&script).await;
        }
        last
    }

    fn goes_on_after(&self, result: Result<(), Stop>) -> bool {
        result.is_ok() || (result == Err(Stop::Failed) && self.session.settings().flag("hive.cli.errors.ignore"))
    }

    fn report(&self, failure: Failure, script: &Script, piece: &Piece) -> Stop {
        let error = match failure {
            Failure::Stopped(stop) => return stop,
            Failure::Statement(error) => error.in_script(piece),
        };
        tell(&format!("FAILED: {} {error}", error.hive_class()));
        if let Some(name) = script.name() {
            tell(&format!("  in the statement at {name}:{}", piece.line));
        }
        if error.kind == ErrorKind::Cancelled { Stop::Interrupted } else { Stop::Failed }
    }

    async fn run_step(&mut self, step: &Step<'_>) -> Result<(), Failure> {
        match step {
            Step::Quit => Err(Failure::Stopped(Stop::Quit)),
            Step::Unreadable => {
                Err(Error::invalid("the statement is not valid UTF-8: save the script as UTF-8").into())
            }
            Step::Source(path) => self.source(Path::new(&self.session.substitute(path)?)).await,
            Step::Shell(command) => self.shell(&self.session.substitute(command)?).await,
            Step::Statement(text) => self.statement(text).await,
        }
    }

    async fn source(&mut self, path: &Path) -> Result<(), Failure> {
        if self.depth == MAX_SOURCE_DEPTH {
            return Err(Error::invalid(format!("scripts source each other over {MAX_SOURCE_DEPTH} levels deep")).into());
        }
        let script = Script::from_file(path)?;
        self.depth += 1;
        let result = Box::pin(self.run(&script)).await;
        self.depth -= 1;
        result.map_err(Failure::Stopped)
    }

    /// As in Hive there is no shell: the words are the program and its arguments.
    async fn shell(&mut self, command: &str) -> Result<(), Failure> {
        let mut words = command.split_whitespace();
        let mut process =
            tokio::process::Command::new(words.next().ok_or_else(|| Error::invalid("! needs a command"))?);
        process.args(words).stdin(std::process::Stdio::null()).kill_on_drop(true);
        let status = tokio::select! {
            status = process.status() => status.map_err(|error| Error::execution(format!("cannot run '{command}': {error}")))?,
            _ = self.interrupts.recv() => return Err(Error::cancelled().into()),
        };
        if status.success() { Ok(()) } else { Err(Error::execution(format!("'{command}' failed ({status})")).into()) }
    }

    async fn statement(&mut self, text: &str) -> Result<(), Failure> {
        if self.echoes {
            print(format!("{}\n", datafusion_hive::without_secrets(text.trim())).as_bytes())?;
        }
        let started = Instant::now();
        let mut running =
            std::pin::pin!(progress::watch(&self.session, self.reports_progress, self.session.execute(text)));
        let output = tokio::select! {
            biased;
            output = &mut running => output?,
            _ = self.interrupts.recv() => {
                self.session.cancel();
                running.await?;
                tell("The statement had finished before it could be cancelled.");
                return Err(Failure::Stopped(Stop::Interrupted));
            }
        };
        let is_command = output.from_command;
        let rows = tokio::select! {
            rows = print_rows(output, &self.session, self.format, self.reports_progress) => rows?,
            _ = self.interrupts.recv() => return Err(Error::cancelled().into()),
        };
        if self.reports_progress && !is_command {
            let fetched = if rows > 0 { format!(", Fetched: {rows} row(s)") } else { String::new() };
            tell(&format!("OK\nTime taken: {:.3} seconds{fetched}", started.elapsed().as_secs_f64()));
        }
        Ok(())
    }
}

async fn print_rows(
    output: Output,
    session: &HiveSession,
    format: Option<Format>,
    shows_progress: bool,
) -> Result<usize, Failure> {
    let settings = session.settings();
    let mut text: Box<dyn ResultText> = match format.filter(|_| !output.from_command && !output.columns.is_empty()) {
        Some(format) => Box::new(LaidOut::new(&output, &settings, format)?),
        None => Box::new(PlainText::new(&output, &settings)?),
    };
    let (mut batches, mut count) = (output.stream(), 0);
    while let Some(batch) = progress::watch(session, shows_progress, batches.try_next()).await? {
        count += batch.num_rows();
        print(&text.rows(&batch)?)?;
        // Lets an interrupt be seen while batches are always ready.
        tokio::task::yield_now().await;
    }
    print(&text.finish())?;
    Ok(count)
}

fn print(text: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::Stopped(Stop::PipeClosed),
        _ => Error::execution(format!("cannot write to standard output: {error}")).into(),
    })
}
