//! Beeline's own commands, which begin with `!`.

use std::path::Path;
use std::process::{Command, Stdio};

use clap::ValueEnum;

use super::{Beeline, failed};
use crate::layout::Format;
use crate::runner::Stop;

const COMMANDS: [&str; 10] = ["close", "connect", "exit", "outputformat", "q", "quit", "run", "set", "sh", "tables"];

/// A command ends with its line. This gives it the semicolon that a statement has.
pub fn with_commands_ended(script: &str) -> String {
    let ended =
        |line: &str| match line.trim_start().strip_prefix('!').and_then(|command| command.split_whitespace().next()) {
            // Those in a URL do not end it.
            Some(word) if COMMANDS.contains(&word) => {
                format!("{};", line.trim_end().trim_end_matches(';').replace(';', "\\;"))
            }
            _ => line.to_owned(),
        };
    script.split('\n').map(ended).collect::<Vec<_>>().join("\n")
}

impl Beeline {
    pub(super) fn run_command(&mut self, command: &str) -> Result<(), Stop> {
        let words: Vec<_> = command.split_whitespace().collect();
        match words[..] {
            ["q" | "quit" | "exit"] => return Err(Stop::Quit),
            ["connect", url, ref login @ ..] => {
                let word = |index: usize| login.get(index).map(|word| word.trim_matches(['"', '\'']).to_owned());
                self.connect(url, word(0), word(1))?;
            }
            ["close"] => self.client = None,
            ["run", path] => self.run_file(Path::new(path))?,
            ["tables"] => self.run_statement("SHOW TABLES")?,
            ["outputformat", name] => self.set("outputformat", name)?,
            ["set", option, value] => self.set(option, value)?,
            ["sh", program, ref arguments @ ..] => {
                match Command::new(program).args(arguments).stdin(Stdio::null()).status() {
                    Ok(status) if status.success() => {}
                    Ok(status) => return Err(failed(format_args!("{program} failed ({status})"))),
                    Err(cause) => return Err(failed(format_args!("cannot run {program}: {cause}"))),
                }
            }
            _ => {
                let name = words.first().unwrap_or(&"");
                return Err(failed(format_args!(
                    "!{name} with these arguments is not supported; the commands are !{}",
                    COMMANDS.join(", !")
                )));
            }
        }
        Ok(())
    }

    fn set(&mut self, option: &str, value: &str) -> Result<(), Stop> {
        let bad_value = || failed(format_args!("{option} cannot be '{value}'"));
        let flag = || value.to_ascii_lowercase().parse::<bool>().map_err(|_| bad_value());
        match option.to_ascii_lowercase().as_str() {
            "outputformat" => self.layout.format = Format::from_str(value, true).map_err(|_| bad_value())?,
            "showheader" => self.layout.shows_header = flag()?,
            "headerinterval" => self.layout.header_interval = value.parse().map_err(|_| bad_value())?,
            "nullemptystring" => self.layout.null_text = if flag()? { "" } else { "NULL" },
            "delimiterfordsv" => self.layout.delimiter = value.parse().map_err(|_| bad_value())?,
            "silent" => self.arguments.silent = flag()?,
            "verbose" => self.arguments.verbose = flag()?,
            "force" => self.arguments.force = flag()?,
            _ => return Err(failed(format_args!("!set {option} is not supported"))),
        }
        Ok(())
    }
}
