//! The statement after each `-- fails: TEXT` line must fail with that text in its message, and no other may fail.

use std::collections::BTreeMap;
use std::path::Path;

use libtest_mimic::Failed;

pub fn check(script: &Path, flags: &[String]) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let goes_on = ["--hiveconf", "hive.cli.errors.ignore=true"].map(str::to_owned);
    let output = super::run(script, scratch.path(), &[flags, &goes_on].concat())?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let mut failures = failures_by_line(&errors, script);
    let mut faults = Vec::new();
    for (index, line) in std::fs::read_to_string(script)?.lines().enumerate() {
        let Some(wanted) = line.strip_prefix("-- fails: ") else { continue };
        match failures.remove(&(index + 2)) {
            Some(message) if message.contains(wanted) && !message.contains("a fault in datafusion-hive") => {}
            other => {
                faults.push(format!("line {}: expected '{wanted}', got: {}", index + 2, other.unwrap_or("success")))
            }
        }
    }
    faults.extend(failures.iter().map(|(line, message)| format!("line {line} should not fail: {message}")));
    if errors.contains("a fault in datafusion-hive") || output.status.code().is_none() {
        faults.push(format!("{}\n{errors}", output.status));
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

/// The message of each failure, without the excerpt of the statement, which could hold the wanted text by chance.
fn failures_by_line<'a>(errors: &'a str, script: &Path) -> BTreeMap<usize, &'a str> {
    let place = format!("\n  in the statement at {}:", script.display());
    let parse = |report: &'a str| {
        let (message, rest) = report.split_once(&place)?;
        let message = if message.ends_with('^') { message.rsplitn(3, '\n').last()? } else { message };
        Some((rest.lines().next()?.parse().ok()?, message))
    };
    errors.split("FAILED: ").filter_map(parse).collect()
}
