//! Java functions where there is no Java. tests/interop/java has those that run.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::sandbox::{Sandbox, errors};

/// `hive`, which finds no Java but that in the sandbox's `bin`, and no jars.
fn hive(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.hive();
    for variable in ["JAVA_HOME", "HIVE_HOME", "HADOOP_HOME", "HADOOP_CLASSPATH", "HIVE_AUX_JARS_PATH"] {
        command.env_remove(variable);
    }
    command.env("PATH", sandbox.path().join("bin"));
    command
}

/// Gives the sandbox a `java` that must never be started, and a folder `lib` that seems to have Hive.
fn pretend_to_install(sandbox: &Sandbox) {
    let java = sandbox.write("bin/java", format!("#!/bin/sh\n: > {}/ran", sandbox.path().display()));
    std::fs::set_permissions(java, std::fs::Permissions::from_mode(0o700)).unwrap();
    sandbox.write("lib/hive-exec-4.0.1.jar", "");
}

#[test]
fn the_message_says_what_is_missing() {
    let sandbox = Sandbox::new();
    let said = |flags: &[&str]| {
        let text = errors(&hive(&sandbox).args(flags).args(["-e", "SELECT reflect('a', 'b')"]).output().unwrap());
        ["install a JDK", "hive-exec:4.0.1", "need javac"].map(|advice| text.contains(advice))
    };
    assert_eq!(said(&[]), [true, true, false]);
    pretend_to_install(&sandbox);
    assert_eq!(said(&[]), [false, true, false]);
    assert_eq!(said(&["--auxpath", "lib"]), [true, false, true]);
}

#[test]
fn only_running_a_function_needs_java() {
    let sandbox = Sandbox::new();
    sandbox.write("own.jar", "");
    let script = "ADD JAR own.jar; LIST JARS; DELETE JAR own.jar; LIST JARS; RELOAD; SHOW FUNCTIONS LIKE 'reflect%';
        CREATE TEMPORARY FUNCTION up AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper'; SELECT up('a');
        DESCRIBE FUNCTION java_method";
    let printed = crate::sandbox::printed(hive(&sandbox).args(["-S", "-e", script]));
    assert!(printed.starts_with("own.jar\nreflect\nreflect2\nA\njava_method("), "{printed}");
}

#[test]
fn a_check_runs_no_java_and_reports_only_what_is_sure() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "job.hql",
        "CREATE TEMPORARY FUNCTION f AS 'harbour.Any' USING JAR 'absent.jar';
         CREATE TABLE t (s STRING);
         CREATE TABLE parsed AS SELECT s, f(s).host, f(s) whole FROM t;
         CREATE VIEW hosts AS SELECT whole.host FROM parsed;
         SELECT host FROM hosts;
         SELECT word FROM (SELECT f(s) FROM t) words;
         SELECT word, f(s) OVER () FROM t LATERAL VIEW f(s) words AS word;
         SELECT 1, f(z) FROM t;
         SELECT f(s) FROM t WHERE f(s) AND g(s);
         SELECT f(s) + 1 FROM t WHERE f(s) IN (SELECT s FROM absent);
         DROP VIEW hosts;",
    );
    let failing = |flags: &[&str]| {
        let report = hive(&sandbox).args(flags).args(["--check", "job.hql"]).output().unwrap().stdout;
        let report = String::from_utf8(report).unwrap();
        report.lines().filter_map(|line| line.split(':').nth(1)?.parse().ok()).collect::<Vec<u32>>()
    };
    assert_eq!(failing(&[]), [1, 3, 6, 7, 8, 9, 10]);
    pretend_to_install(&sandbox);
    assert_eq!(failing(&["--auxpath", "lib"]), [8, 9, 10]);
    assert!(!sandbox.path().join("ran").exists());
}
