//! A script must succeed, and print what Apache Hive printed.

use std::path::Path;

use libtest_mimic::Failed;

pub fn check(script: &Path, flags: &[String]) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let output = super::run(script, scratch.path(), flags)?;
    if !output.status.success() {
        return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into());
    }
    let printed =
        lines(&String::from_utf8_lossy(&output.stdout).replace(scratch.path().to_str().unwrap(), "${scratch}"));
    let expected = lines(&std::fs::read_to_string(script.with_extension("out"))?);
    match (0..expected.len().max(printed.len())).find(|&at| expected.get(at) != printed.get(at)) {
        Some(at) => {
            Err(format!("line {}\nexpected {:?}\n printed {:?}", at + 1, expected.get(at), printed.get(at)).into())
        }
        None => Ok(()),
    }
}

/// Without the spaces at the end of a field, with which Hive pads some.
fn lines(text: &str) -> Vec<String> {
    let trim = |line: &str| line.split('\t').map(|field| field.trim_end_matches(' ')).collect::<Vec<_>>().join("\t");
    text.split('\n').map(trim).collect()
}
