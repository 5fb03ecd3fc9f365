//! `hive` on a terminal.

mod completion;
mod highlighting;
mod keywords;

use std::borrow::Cow;

use datafusion_hive::HiveSession;
use hive_dialect::split_script;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::{FileHistory, History};
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};

use crate::layout::Format;
use crate::runner::{Runner, Stop};
use crate::script::Script;

const HISTORY_ENTRIES: usize = 5000;

/// Only the user ends the shell: a failure or Ctrl-C ends one statement.
pub async fn run(runner: &mut Runner) -> Result<(), Stop> {
    if console::user_attended() {
        runner.format.get_or_insert(Format::Table);
    }
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .max_history_size(HISTORY_ENTRIES)
        .map_err(Stop::failed)?
        .build();
    let mut history = FileHistory::with_config(&config);
    // A shell works without its history file, as on first use or in a read-only home.
    let history_file = dirs::home_dir().unwrap_or_default().join(".hive_history");
    history.load(&history_file).ok();
    loop {
        let text = match read_statement(&runner.session, &config, &mut history) {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(Stop::failed(error)),
        };
        if !holds_secret(&text) && history.add(text.trim_end()).map_err(Stop::failed)? {
            history.append(&history_file).ok();
        }
        if let Err(stop @ (Stop::Quit | Stop::PipeClosed)) = runner.run(&Script::given(&text)).await {
            return Err(stop);
        }
    }
}

/// An editor takes Ctrl-C for as long as it lives, so none may while a statement runs.
fn read_statement(session: &HiveSession, config: &Config, history: &mut FileHistory) -> rustyline::Result<String> {
    let mut editor = Editor::with_history(config.clone(), std::mem::take(history))?;
    editor.set_helper(Some(Assistant(session.clone())));
    let text = editor.readline(&format!(
        "{} ({})> ",
        session.settings().get("hive.cli.prompt").unwrap_or_default(),
        session.database()
    ));
    *history = std::mem::take(editor.history_mut());
    text
}

fn holds_secret(text: &str) -> bool {
    datafusion_hive::without_secrets(text) != text
}

struct Assistant(HiveSession);

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Validator for Assistant {
    /// Enter starts a new line until the statement has its semicolon.
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let input = context.input().trim();
        let leaves = ["quit", "exit"].iter().any(|word| word.eq_ignore_ascii_case(input));
        let is_whole = leaves || split_script(input).all(|piece| piece.terminated);
        Ok(if is_whole { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        highlighting::colored(line)
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(completion::complete(&self.0, line, cursor))
    }
}
