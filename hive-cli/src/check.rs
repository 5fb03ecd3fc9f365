//! `hive --check`: lists the statements of scripts that would not run.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use datafusion_hive::{Error, HiveOptions, HiveSession, Result};

use crate::arguments::Arguments;
use crate::runner::{MAX_SOURCE_DEPTH, Stop};
use crate::script::{Script, Step};

/// What a folder's scripts are called.
const EXTENSIONS: [&str; 6] = ["hql", "sql", "q", "hive", "ql", "ddl"];

/// The reason for each file and line that fails.
type Findings = BTreeMap<(String, usize), String>;

pub async fn run(arguments: &Arguments) -> Result<(), Stop> {
    let (findings, scripts) = check_all(arguments).await.map_err(Stop::failed)?;
    let lines = findings.iter().map(|((file, line), reason)| format!("{file}:{line}: {reason}\n"));
    let total = format!("{} statement(s) would not run, in {scripts} script(s) checked\n", findings.len());
    std::io::stdout().write_all(lines.chain([total]).collect::<String>().as_bytes()).map_err(|_| Stop::PipeClosed)?;
    if findings.is_empty() { Ok(()) } else { Err(Stop::Failed) }
}

async fn check_all(arguments: &Arguments) -> Result<(Findings, usize)> {
    let paths = scripts_in(&arguments.check)?;
    let warehouse = HiveSession::rehearsal(arguments.options()?)?;
    let mut failing = Vec::new();
    for path in &paths {
        failing.push((path, check_file(&warehouse, arguments, path).await?));
    }
    // A script may use tables that a later one creates, so only what fails twice counts.
    let mut findings = Findings::new();
    for (path, first) in failing.into_iter().filter(|(_, first)| !first.is_empty()) {
        findings.extend(
            check_file(&warehouse, arguments, path).await?.into_iter().filter(|(at, _)| first.contains_key(at)),
        );
    }
    Ok((findings, paths.len()))
}

fn scripts_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_script = |path: &Path| {
        path.extension().is_some_and(|end| EXTENSIONS.iter().any(|known| end.eq_ignore_ascii_case(known)))
    };
    let mut scripts = Vec::new();
    for entry in paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name()) {
        let entry = entry.map_err(|error| Error::invalid(error.to_string()))?;
        if entry.path().is_file() && (entry.depth() == 0 || is_script(entry.path())) {
            scripts.push(entry.into_path());
        }
    }
    Ok(scripts)
}

/// Each script gets a session of its own, as it would when run.
async fn check_file(warehouse: &HiveSession, arguments: &Arguments, path: &Path) -> Result<Findings> {
    let session = warehouse.sibling(arguments.with_variables(HiveOptions::new()))?;
    let mut findings = Findings::new();
    if let Some(statement) = arguments.use_statement() {
        session.execute(&statement.replacen("USE", "CREATE DATABASE", 1)).await?;
        session.execute(&statement).await?;
    }
    for path in arguments.init_scripts().iter().map(PathBuf::as_path).chain([path]) {
        check_script(&session, &Script::from_file(path)?, 0, &mut findings).await;
    }
    Ok(findings)
}

async fn check_script(session: &HiveSession, script: &Script, depth: usize, findings: &mut Findings) {
    for (piece, step) in script.steps() {
        let result = match step {
            Step::Quit => break,
            Step::Shell(_) => Ok(()),
            Step::Unreadable => Err(Error::invalid("the statement is not valid UTF-8")),
            Step::Source(_) if depth == MAX_SOURCE_DEPTH => Err(Error::invalid("scripts source each other too deeply")),
            Step::Source(path) => match session.substitute(path).and_then(|path| Script::from_file(Path::new(&path))) {
                Ok(sourced) => {
                    Box::pin(check_script(session, &sourced, depth + 1, findings)).await;
                    continue;
                }
                Err(error) => Err(error),
            },
            Step::Statement(text) => {
                session.execute(text).await.map(drop).map_err(|error| with_missing_variable(error, session, text))
            }
        };
        if let Err(error) = result {
            let error = error.in_script(piece);
            let place = (script.name().unwrap_or_default().to_owned(), error.line().unwrap_or(piece.line));
            findings.insert(place, error.message().replace('\n', " "));
        }
    }
}

/// A variable that a scheduler would supply is the likelier cause than what its name does to the statement.
fn with_missing_variable(error: Error, session: &HiveSession, statement: &str) -> Error {
    let text = session.substitute(&hive_dialect::strip_comments(statement)).unwrap_or_default();
    match text.split_once("${").and_then(|(_, rest)| rest.split_once('}')) {
        Some((name, _)) => error.with_advice(&format!("${{{name}}} has no value")),
        None => error,
    }
}
