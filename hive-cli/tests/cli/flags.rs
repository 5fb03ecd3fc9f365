//! The command's flags, streams and exit status.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::sandbox::{Sandbox, errors, printed};

#[test]
fn variables_and_settings_come_from_every_kind_of_flag() {
    let flags = ["-hiveconf", "a=1", "--hiveconf", "b=x=y", "--hivevar", "c=3", "-d", "d=4", "--define", "e=5"];
    let query = "-- a comment first\nSELECT '${hiveconf:a} ${hiveconf:b} ${c} ${hivevar:d} ${e} ${env:TZ}'";
    assert_eq!(printed(Sandbox::new().hive().args(flags).args(["--service", "cli", "-e", query])), "1 x=y 3 4 5 UTC\n");
}

#[test]
fn init_files_run_in_order_and_replace_hiverc() {
    let sandbox = Sandbox::new();
    sandbox.write(".hiverc", "SET hivevar:who=hiverc;");
    sandbox.write("first.hql", "SET hivevar:who=first;");
    sandbox.write("second.hql", "SET hivevar:who=${who} second;");
    assert_eq!(sandbox.run("SELECT '${who}'"), "hiverc\n");
    let flags = ["-i", "first.hql", "-i", "second.hql", "-e", "SELECT '${who}'"];
    assert_eq!(printed(sandbox.hive().args(flags)), "first second\n");
}

#[test]
fn the_site_file_gives_settings_that_flags_override_and_secrets_stay_hidden() {
    let sandbox = Sandbox::new();
    let settings = [
        ("hive.metastore.warehouse.dir", "${user.home}/lake"),
        ("a", "site"),
        ("b", "site"),
        ("fs.s3a.secret.key", "hush"),
    ];
    let properties =
        settings.map(|(name, value)| format!("<property><name>{name}</name><value>{value}</value></property>"));
    sandbox.write("conf/hive-site.xml", format!("\u{feff}<configuration>{}</configuration>", properties.concat()));
    let run =
        |script| printed(sandbox.hive().env("HIVE_CONF_DIR", "conf").args(["--hiveconf", "b=flag", "-e", script]));
    assert_eq!(run("CREATE TABLE t (n INT); SET a; SET b=later; RESET b; SET b"), "a=site\nb=flag\n");
    assert!(sandbox.path().join("lake/t").is_dir());
    assert!(!run("SET; SET -v; SET fs.s3a.secret.key; SELECT '${hiveconf:fs.s3a.secret.key}'").contains("hush"));
}

#[test]
fn the_database_flag_chooses_where_names_are_looked_up() {
    let sandbox = Sandbox::new();
    sandbox.run("CREATE DATABASE shop; CREATE TABLE shop.tills (n INT)");
    assert_eq!(printed(sandbox.hive().args(["--database", "shop", "-e", "SHOW TABLES"])), "tills\n");
    let output = sandbox.hive().args(["--database", "shap", "-e", "SHOW TABLES"]).output().unwrap();
    assert!(!output.status.success() && errors(&output).contains("did you mean 'shop'"), "{}", errors(&output));
}

#[test]
fn the_first_failure_ends_the_script_and_is_placed_in_it() {
    let sandbox = Sandbox::new();
    sandbox.write("job.hql", "SELECT 1;\n\nSELECT 2,\n  uper('a');\nSELECT 3;");
    let output = sandbox.hive().args(["-S", "-f", "job.hql"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"1\n"[..]));
    let message = errors(&output);
    assert!(
        message.starts_with("FAILED: ") && message.contains("line 4:3") && message.contains("'upper'"),
        "{message}"
    );
    assert_eq!(printed(sandbox.hive().args(["--hiveconf", "hive.cli.errors.ignore=true", "-f", "job.hql"])), "1\n3\n");
}

#[test]
fn columns_count_from_the_start_of_the_line() {
    let output = Sandbox::new().hive().args(["-e", "SELECT 'é'; SELECT nothing"]).output().unwrap();
    assert!(errors(&output).contains("line 1:20 "), "{}", errors(&output));
}

#[test]
fn only_rows_go_to_standard_output() {
    let sandbox = Sandbox::new();
    let output = sandbox.hive().args(["-e", "SELECT 1"]).output().unwrap();
    assert_eq!(output.stdout, b"1\n");
    assert!(errors(&output).starts_with("OK\nTime taken: "));
    assert_eq!(errors(&sandbox.hive().args(["-S", "-e", "SELECT 1"]).output().unwrap()), "");
    assert_eq!(printed(sandbox.hive().args(["-v", "-e", "SELECT 1"])), "SELECT 1\n1\n");
}

#[test]
fn scripts_read_alike_however_they_were_saved() {
    let sandbox = Sandbox::new();
    let script = "-- Café\nSET hivevar:word=é;\nSELECT\n'${word}';\n";
    let utf16: Vec<u8> = format!("\u{feff}{script}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        format!("\u{feff}{}", script.replace('\n', "\r\n")).into_bytes(),
        script.replace('\n', "\r").into_bytes(),
        utf16,
    ] {
        assert_eq!(printed(sandbox.hive().arg("-f").arg(sandbox.write("job.hql", bytes))), "é\n");
    }
    let output = sandbox
        .hive()
        .arg("-f")
        .arg(sandbox.write("job.hql", b"-- Caf\xe9\nSELECT 1; SELECT '\xe9'"))
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"1\n");
    assert!(errors(&output).contains("not valid UTF-8"));
}

#[test]
fn piped_statements_are_answered_as_they_come() {
    let sandbox = Sandbox::new();
    let mut hive = sandbox.hive().arg("-S").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (hive.stdin.take().unwrap(), BufReader::new(hive.stdout.take().unwrap()).lines());
    writeln!(input, "SELECT 'a;\nb' = 'c'; SELECT").unwrap();
    assert_eq!(output.next().unwrap().unwrap(), "false");
    write!(input, "2").unwrap();
    drop(input);
    assert_eq!(output.next().unwrap().unwrap(), "2");
    assert!(hive.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_the_script_quietly() {
    let sandbox = Sandbox::new();
    let script = "SELECT explode(split(space(200000), ' ')); CREATE TABLE never (n INT)";
    let mut hive =
        sandbox.hive().args(["-S", "-e", script]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(hive.stdout.take());
    let output = hive.wait_with_output().unwrap();
    assert_eq!((output.status.code(), errors(&output).as_str()), (Some(141), ""));
    assert_eq!(sandbox.run("SHOW TABLES"), "");
}

#[test]
fn a_script_that_sources_itself_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("loop.hql", "source loop.hql;");
    assert!(errors(&sandbox.hive().args(["-f", "loop.hql"]).output().unwrap()).contains("levels deep"));
}

#[test]
fn a_timestamp_is_hashed_in_the_zone_of_the_machine() {
    let query = "SET hive.local.time.zone=Asia/Bangkok; SELECT hash(TIMESTAMP '2024-07-01 10:00:00')";
    let sandbox = Sandbox::new();
    // As Hive 4.0.1 prints it in that zone.
    assert_eq!(printed(sandbox.hive().env("TZ", "America/Los_Angeles").args(["-S", "-e", query])), "429963300\n");
}
