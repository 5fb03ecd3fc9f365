//! The `beeline` command's flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches, Parser};

use crate::arguments::{assignment, with_two_dashes};
use crate::layout::{Format, Layout};

/// Flags that tune Beeline's display or driver, and change nothing here.
const WITHOUT_EFFECT: [&str; 8] = [
    "color",
    "fastConnect",
    "incremental",
    "incrementalBufferRows",
    "isolation",
    "maxWidth",
    "showNestedErrs",
    "showWarnings",
];

/// Runs HiveQL on a HiveServer2. With neither -e nor -f, it reads standard input.
#[derive(Debug, Parser)]
#[command(name = "beeline", version, args_override_self = true)]
pub struct Arguments {
    /// The server, as jdbc:hive2://HOST:PORT/DATABASE. With jdbc:hive2:// alone, statements run in this process
    #[arg(short = 'u', value_name = "URL")]
    pub url: Option<String>,

    /// Log in as this user
    #[arg(short = 'n', value_name = "USER")]
    pub user: Option<String>,

    /// Log in with this password
    #[arg(short = 'p', allow_hyphen_values = true)]
    pub password: Option<String>,

    /// Log in with the password in this file
    #[arg(short = 'w', long = "password-file", value_name = "FILE")]
    pub password_file: Option<PathBuf>,

    /// Run these statements
    #[arg(short = 'e', value_name = "HIVEQL", allow_hyphen_values = true, conflicts_with = "file")]
    pub execute: Vec<String>,

    /// Run the script in this file
    #[arg(short = 'f', value_name = "FILE")]
    pub file: Option<PathBuf>,

    /// Run this script first
    #[arg(short = 'i', value_name = "FILE")]
    pub init: Vec<PathBuf>,

    /// Set a setting
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub hiveconf: Vec<(String, String)>,

    /// Set a variable for ${NAME}
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub hivevar: Vec<(String, String)>,

    /// Leave out counts and timings
    #[arg(long)]
    pub silent: bool,

    /// Echo each statement before it runs
    #[arg(long)]
    pub verbose: bool,

    /// Go on after a statement fails
    #[arg(long)]
    pub force: bool,

    /// How rows are printed
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    outputformat: Format,

    /// Print the names of the columns
    #[arg(long = "showHeader", default_value_t = true)]
    show_header: bool,

    /// Repeat a table's header after so many rows
    #[arg(long = "headerInterval", value_name = "ROWS")]
    header_interval: Option<usize>,

    /// Pad a table's columns to this width at most
    #[arg(long = "maxColumnWidth", value_name = "WIDTH")]
    max_column_width: Option<usize>,

    /// Print NULL as nothing
    #[arg(long)]
    nullemptystring: bool,

    /// The delimiter of the format dsv
    #[arg(long = "delimiterForDSV", value_name = "CHARACTER")]
    delimiter: Option<char>,
}

impl Arguments {
    pub fn from_command_line() -> Self {
        let ignored =
            WITHOUT_EFFECT.map(|name| Arg::new(name).long(name).num_args(0..=1).require_equals(true).hide(true));
        let command =
            Self::command().mut_args(with_optional_value).args(ignored).arg(Arg::new("driver").short('d').hide(true));
        let names: Vec<_> = command.get_arguments().filter_map(Arg::get_long).map(str::to_owned).collect();
        let words = std::env::args_os().map(with_two_dashes).map(|word| in_known_case(word, &names));
        Self::from_arg_matches(&command.get_matches_from(words)).unwrap_or_else(|error| error.exit())
    }

    pub fn layout(&self) -> Layout {
        let usual = Layout::of(self.outputformat);
        Layout {
            shows_header: self.show_header,
            header_interval: self.header_interval.unwrap_or(usual.header_interval),
            max_column_width: self.max_column_width.unwrap_or(usual.max_column_width),
            null_text: if self.nullemptystring { "" } else { usual.null_text },
            delimiter: self.delimiter.unwrap_or(usual.delimiter),
            ..usual
        }
    }
}

/// Beeline's switches are written `--silent` or `--silent=true`.
fn with_optional_value(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::SetTrue) {
        return flag;
    }
    let flag = if flag.get_default_values().is_empty() { flag.default_value("false") } else { flag };
    flag.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .value_parser(BoolishValueParser::new())
}

/// Beeline takes its flags in any case.
fn in_known_case(word: OsString, names: &[String]) -> OsString {
    let respelled = word.to_str().and_then(|word| word.strip_prefix("--")).and_then(|flag| {
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        names.iter().find(|known| known.eq_ignore_ascii_case(name)).map(|known| format!("--{known}{value}"))
    });
    respelled.map_or(word, Into::into)
}
