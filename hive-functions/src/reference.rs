//! The reference page, made from the table.

use itertools::Itertools;

use crate::{Function, Kind, SAMPLE_TABLE, SECTIONS};

impl Function {
    /// The query that prints [`Self::result`].
    pub fn example_query(&self) -> String {
        match self.kind() {
            Kind::Scalar | Kind::Table => format!("SELECT {}", self.example),
            Kind::Aggregate | Kind::Window => format!("SELECT {} FROM {SAMPLE_TABLE}", self.example),
        }
    }
}

/// The text of docs/functions.md.
pub fn reference_page() -> String {
    let sections = SECTIONS.iter().map(|(heading, groups)| {
        let rows = groups.iter().copied().flatten().map(row).join("\n");
        format!("## {heading}\n\n| Function | Meaning | Example | Result |\n|---|---|---|---|\n{rows}\n")
    });
    format!(
        "# Functions and operators\n\n\
         <!-- Made from the table in hive-functions. `UPDATE_DOCS=1 cargo test reference_page` writes it again. -->\n\n\
         `SHOW FUNCTIONS` and `DESCRIBE FUNCTION` read the same table as this page, and every example runs as a test.\n\
         A NULL argument gives NULL unless a row says otherwise, and aggregates skip NULLs. Every aggregate also works\n\
         with `OVER`. [Expressions](expressions.md) has the rules for casts, comparisons and decimal arithmetic.\n\n\
         The examples of aggregates and window functions read these rows:\n\n\
         ```sql\nFROM {SAMPLE_TABLE}\n```\n\n{}",
        sections.format("\n")
    )
}

fn row(function: &Function) -> String {
    let aliases = match function.aliases {
        [] => String::new(),
        aliases => format!(" Also {}.", aliases.iter().map(|alias| code(alias)).join(", ")),
    };
    let result = function.result.lines().map(|row| row.split('\t').map(code).join(" ")).join("<br>");
    let cells =
        [code(function.signature), format!("{}{aliases}", function.description), code(function.example), result];
    format!("| {} |", cells.iter().map(|cell| cell.replace('|', "\\|")).join(" | "))
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("`{text}`") }
}
