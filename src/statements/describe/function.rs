//! DESCRIBE FUNCTION, from the table of functions.

use hive_dialect::ast::ObjectName;
use hive_dialect::resolver::UserFunction;
use hive_functions::{Function, Kind, SAMPLE_TABLE, lookup, lookup_class};
use itertools::Itertools;

use crate::session::StatementContext;
use crate::{Output, Result};

pub(super) fn run(cx: &StatementContext, name: &ObjectName, extended: bool) -> Result<Output> {
    let (function, origin) = match find(cx, name)? {
        Some(found) => found,
        None => return Ok(Output::lines("tab_name", [format!("Function '{name}' does not exist.")])),
    };
    let mut lines = match function {
        Some(function) => vec![format!("{} - {}", function.signature, function.description)],
        None => vec![format!("There is no documentation for function '{name}'")],
    };
    if extended {
        lines.extend(function.map(|function| details(function, &name.name)).unwrap_or_default());
        lines.push(format!("Function type:{origin}"));
    }
    Ok(Output::lines("tab_name", lines))
}

/// The built-in function behind a name, if there is one, and Hive's word for where the name comes from.
fn find(cx: &StatementContext, name: &ObjectName) -> Result<Option<(Option<&'static Function>, &'static str)>> {
    if name.database.is_none() {
        match cx.session.choices().functions.get(&name.name) {
            Some(UserFunction::Alias(built_in)) => return Ok(Some((lookup(built_in), "TEMPORARY"))),
            Some(_) => return Ok(Some((None, "TEMPORARY"))),
            None if lookup(&name.name).is_some() => return Ok(Some((lookup(&name.name), "BUILTIN"))),
            None => {}
        }
    }
    let name = cx.table_name(name);
    let stored = cx.warehouse.find_function(&name.database, &name.name)?;
    Ok(stored.map(|function| (lookup_class(&function.class_name), "PERSISTENT")))
}

fn details(function: &Function, asked: &str) -> Vec<String> {
    let synonyms = function.names().filter(|name| *name != asked).join(", ");
    let mut lines = Vec::from_iter((!synonyms.is_empty()).then(|| format!("Synonyms: {synonyms}")));
    let reads_rows = matches!(function.kind(), Kind::Aggregate | Kind::Window);
    let from = if reads_rows { format!(" FROM {SAMPLE_TABLE}") } else { String::new() };
    lines.extend(["Example:".to_owned(), format!("  > SELECT {}{from};", function.example)]);
    lines.extend(function.result.lines().map(|row| format!("  {row}")));
    lines.push(format!("Function class:{}", function.java_class()));
    lines
}
