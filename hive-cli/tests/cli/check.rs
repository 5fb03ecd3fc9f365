//! `hive --check`.

use crate::sandbox::{Sandbox, printed};

#[test]
fn it_lists_what_would_not_run_and_follows_ddl_across_scripts() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "jobs/a_report.hql",
        "SELECT n FROM made_later;\nSELECT 1,\n  m FROM made_later;\nSELECT * FROM t_${day};",
    );
    sandbox.write("jobs/ddl/tables.sql", "CREATE TABLE made_later AS SELECT 1 AS n;\nGRANT SELECT ON t TO USER u;");
    sandbox.write("jobs/notes.txt", "not a script");
    let output = sandbox.hive().args(["--check", "jobs"]).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    let places: Vec<_> = report.lines().map(|line| line.split(": ").next().unwrap()).collect();
    let total = "3 statement(s) would not run, in 2 script(s) checked";
    assert_eq!(places, ["jobs/a_report.hql:3", "jobs/a_report.hql:4", "jobs/ddl/tables.sql:2", total], "{report}");
    assert!(report.contains("${day} has no value"), "{report}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn it_knows_the_warehouses_tables_and_touches_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("CREATE TABLE t AS SELECT 1 AS n");
    let kept = sandbox.write("export/kept", "7\n");
    sandbox.write(
        "job.hql",
        "INSERT OVERWRITE DIRECTORY 'export' SELECT TRANSFORM (n) USING 'touch ${system:user.dir}/ran' FROM t;
         LOAD DATA INPATH 'export/kept' OVERWRITE INTO TABLE t;
         CREATE TABLE e (n INT) LOCATION 'export'; DROP TABLE e;
         dfs -rm -r export; !touch ran; DROP TABLE t;",
    );
    assert_eq!(
        printed(sandbox.hive().args(["--check", "job.hql"])),
        "0 statement(s) would not run, in 1 script(s) checked\n"
    );
    assert!(kept.exists() && !sandbox.path().join("ran").exists());
    assert_eq!(sandbox.run("SELECT * FROM t"), "1\n");
}
