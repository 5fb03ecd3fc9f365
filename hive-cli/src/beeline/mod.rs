//! The `beeline` command.

mod arguments;
mod commands;
mod statement;

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion_hive::HiveSession;
use hive_dialect::split_script;
use hive_server::{Client, ClientError, Url};
use rustyline::error::ReadlineError;
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};

use self::arguments::Arguments;
use self::commands::with_commands_ended;
use crate::arguments::site_options;
use crate::console::tell;
use crate::layout::Layout;
use crate::runner::{MAX_SOURCE_DEPTH, Stop};
use crate::script::{Script, Step};

/// Beeline's status for a failed statement or connection.
const FAILED: u8 = 2;

pub fn main() -> ExitCode {
    let arguments = Arguments::from_command_line();
    let result = crate::hive::runtime().map_err(failed).and_then(|runtime| {
        let result = Beeline::new(arguments, runtime.handle().clone()).and_then(Beeline::run_all);
        runtime.shutdown_background();
        result
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Failed) => FAILED.into(),
        Err(stop) => stop.exit_code(),
    }
}

fn failed(cause: impl std::fmt::Display) -> Stop {
    tell(&format!("Error: {cause}"));
    Stop::Failed
}

fn refused(error: ClientError) -> Stop {
    failed(format_args!("{error} (state={},code={})", error.sql_state, error.code))
}

struct Beeline {
    arguments: Arguments,
    layout: Layout,
    runtime: Handle,
    client: Option<Client>,
    is_interrupted: Arc<AtomicBool>,
    depth: usize,
}

impl Beeline {
    fn new(arguments: Arguments, runtime: Handle) -> Result<Self, Stop> {
        let mut interrupts = runtime.block_on(async { signal(SignalKind::interrupt()) }).map_err(failed)?;
        let is_interrupted = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&is_interrupted);
        runtime.spawn(async move {
            while interrupts.recv().await.is_some() {
                // The first interrupt has gone unanswered, so the server is not replying.
                if flag.swap(true, Ordering::Relaxed) {
                    std::process::exit(130);
                }
            }
        });
        Ok(Self { layout: arguments.layout(), arguments, runtime, client: None, is_interrupted, depth: 0 })
    }

    fn run_all(mut self) -> Result<(), Stop> {
        if let Some(url) = self.arguments.url.clone() {
            let stored = self.arguments.password_file.as_deref().map(read_password).transpose()?;
            self.connect(&url, self.arguments.user.clone(), stored.or(self.arguments.password.clone()))?;
        }
        for path in self.arguments.init.clone() {
            self.run_file(&path)?;
        }
        match (self.arguments.execute.clone(), self.arguments.file.clone()) {
            (_, Some(path)) => self.run_file(&path),
            (texts, None) if texts.is_empty() => self.run_input(),
            (texts, None) => self.run(&Script::given(&with_commands_ended(&texts.join("\n;\n")))),
        }
    }

    fn connect(&mut self, url: &str, user: Option<String>, password: Option<String>) -> Result<(), Stop> {
        self.client = None;
        let mut url: Url = url.parse().map_err(failed)?;
        url.options.extend(user.map(|user| ("user".to_owned(), user)));
        url.options.extend(password.map(|password| ("password".to_owned(), password)));
        url.settings.extend(self.arguments.hiveconf.iter().cloned());
        url.variables.extend(self.arguments.hivevar.iter().cloned());
        let client = match url.address {
            Some(_) => Client::connect(&url),
            None => {
                // These settings may choose the warehouse, which only the first session can.
                let settings = std::mem::take(&mut url.settings).into_iter();
                let options =
                    settings.fold(site_options().map_err(failed)?, |options, (key, value)| options.setting(key, value));
                Client::embedded(HiveSession::open(options).map_err(failed)?, &url, &self.runtime)
            }
        };
        self.client = Some(client.map_err(refused)?);
        Ok(())
    }

    fn run_file(&mut self, path: &Path) -> Result<(), Stop> {
        if self.depth == MAX_SOURCE_DEPTH {
            return Err(failed(format_args!("scripts run each other over {MAX_SOURCE_DEPTH} levels deep")));
        }
        let script = Script::from_file_with(path, with_commands_ended).map_err(failed)?;
        self.depth += 1;
        let result = self.run(&script);
        self.depth -= 1;
        result
    }

    /// With `--force`, the result is that of the last statement, as in Beeline.
    fn run(&mut self, script: &Script) -> Result<(), Stop> {
        let mut last = Ok(());
        for (_, step) in script.steps() {
            last = match step {
                _ if self.is_interrupted.swap(false, Ordering::Relaxed) => Err(Stop::Interrupted),
                Step::Statement(text) => self.run_statement(text),
                Step::Source(path) => self.run_file(Path::new(path)),
                Step::Shell(command) => self.run_command(command),
                Step::Quit => Err(Stop::Quit),
                Step::Unreadable => Err(failed("the statement is not valid UTF-8: save the script as UTF-8")),
            };
            if !self.goes_on_after(last) {
                break;
            }
        }
        last
    }

    fn goes_on_after(&self, result: Result<(), Stop>) -> bool {
        result.is_ok() || (result == Err(Stop::Failed) && self.arguments.force)
    }

    /// On a terminal nothing but the user ends the session.
    fn run_input(&mut self) -> Result<(), Stop> {
        let is_terminal = std::io::stdin().is_terminal();
        let (mut history, mut last) = (Vec::new(), Ok(()));
        while self.goes_on_after(last) {
            let text = read_statements(is_terminal, &history)
                .map_err(|error| failed(format_args!("cannot read standard input: {error}")))?;
            let Some(text) = text else { break };
            last = match self.run(&Script::given(&text)) {
                Err(Stop::Failed | Stop::Interrupted) if is_terminal => Ok(()),
                result => result,
            };
            if is_terminal && !text.contains("!connect") {
                history.push(text);
            }
        }
        last
    }
}

/// Reads lines until they end a statement. An editor takes Ctrl-C for itself, so none lives while statements run.
fn read_statements(is_terminal: bool, history: &[String]) -> Result<Option<String>, ReadlineError> {
    let (mut editor, mut text) = (rustyline::DefaultEditor::new()?, String::new());
    for entry in history {
        editor.add_history_entry(entry.trim_end())?;
    }
    loop {
        let prompt = if text.is_empty() { "beeline> " } else { ". . . .> " };
        match editor.readline(if is_terminal { prompt } else { "" }) {
            Ok(line) => {
                let line = with_commands_ended(&line);
                text.extend([&line, "\n"]);
                if line.contains(';') && split_script(&text).all(|piece| piece.terminated) {
                    return Ok(Some(text));
                }
            }
            Err(ReadlineError::Interrupted) => text.clear(),
            Err(ReadlineError::Eof) => return Ok(split_script(&text).next().is_some().then(|| text.clone())),
            Err(error) => return Err(error),
        }
    }
}

fn read_password(path: &Path) -> Result<String, Stop> {
    let text = std::fs::read_to_string(path)
        .map_err(|cause| failed(format_args!("cannot read {}: {cause}", path.display())))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}
