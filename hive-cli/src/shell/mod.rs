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
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};

use crate::layout::Format;
use crate::runner::{Runner, Stop};
use crate::script::Script;

const HISTORY_ENTRIES: usize = 5000;

/// Only the user ends the shell: a failure or Ctrl-C ends one statement.
pub async fn run(runner: &mut Runner) -> Result<(), Stop> {
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .max_history_size(HISTORY_ENTRIES)
        .map_err(Stop::failed)?;
    let mut editor = Editor::<_, FileHistory>::with_config(config.build()).map_err(Stop::failed)?;
    editor.set_helper(Some(Assistant(runner.session.clone())));
    // A shell works without its history, as on first use or in a read-only home.
    let history = dirs::home_dir().unwrap_or_default().join(".hive_history");
    editor.load_history(&history).ok();
    if console::user_attended() {
        runner.format.get_or_insert(Format::Table);
    }
    loop {
        let name = runner.session.settings().get("hive.cli.prompt").unwrap_or_default().to_owned();
        let text = match editor.readline(&format!("{name} ({})> ", runner.session.database())) {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(Stop::failed(error)),
        };
        if !holds_secret(&text) && editor.add_history_entry(text.trim_end()).map_err(Stop::failed)? {
            editor.append_history(&history).ok();
        }
        if let Err(stop @ (Stop::Quit | Stop::PipeClosed)) = runner.run(&Script::given(&text)).await {
            return Err(stop);
        }
    }
}

fn holds_secret(text: &str) -> bool {
    text.split('=').filter_map(|before| before.split_whitespace().last()).any(datafusion_hive::Settings::is_secret)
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
