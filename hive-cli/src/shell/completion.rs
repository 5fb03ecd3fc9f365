//! Completes keywords, functions, databases, tables, and the columns of the tables that the statement names.

use std::collections::BTreeSet;

use datafusion_hive::{HiveSession, Result};
use hive_catalog::TableName;

use super::keywords::keywords;

/// Where the word before the cursor starts, and what it could become.
pub fn complete(session: &HiveSession, line: &str, cursor: usize) -> (usize, Vec<String>) {
    let before = line[..cursor].trim_end_matches(is_name_character);
    let typed = &line[before.len()..cursor];
    let qualifier = before.strip_suffix('.').and_then(|text| text.rsplit(|c| !is_name_character(c)).next());
    let mut words = catalog_names(session, line, qualifier).unwrap_or_default();
    if qualifier.is_none() && !typed.is_empty() {
        let in_typed_case = if typed.starts_with(char::is_uppercase) { str::to_uppercase } else { str::to_lowercase };
        let functions = session.function_names().unwrap_or_default();
        words.extend(keywords().map(in_typed_case).chain(functions.iter().map(|name| in_typed_case(name))));
    }
    let fits = |word: &String| word.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed));
    (before.len(), words.into_iter().filter(fits).collect())
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn catalog_names(session: &HiveSession, line: &str, qualifier: Option<&str>) -> Result<BTreeSet<String>> {
    let (catalog, current) = (session.snapshot()?, session.database());
    let mut names = BTreeSet::new();
    match qualifier {
        Some(database) if catalog.find_database(database)?.is_some() => {
            return Ok(catalog.table_names(database)?.into_iter().collect());
        }
        Some(_) => {}
        None => names.extend(catalog.database_names()?.into_iter().chain(catalog.table_names(&current)?)),
    }
    for word in line.split(|c| !is_name_character(c) && c != '.').collect::<BTreeSet<_>>() {
        let (database, name) = word.split_once('.').unwrap_or((&current, word));
        let table = catalog.find_table(&TableName::new(database, name))?;
        names.extend(table.iter().flat_map(|table| table.fields()).map(|field| field.name.clone()));
    }
    Ok(names)
}
