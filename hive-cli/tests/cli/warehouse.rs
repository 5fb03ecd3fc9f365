//! The warehouse on disk: its guards, its trash, and the format of its metastore.

use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, errors, printed};

fn in_warehouse(sandbox: &Sandbox, script: &str) -> std::process::Command {
    let mut command = sandbox.hive();
    command.env("HOME", sandbox.path().join("users/me"));
    command.args(["--hiveconf", "hive.metastore.warehouse.dir=warehouse", "-S", "-e", script]);
    command
}

fn refusal(sandbox: &Sandbox, script: &str) -> String {
    let output = in_warehouse(sandbox, script).output().unwrap();
    assert!(!output.status.success());
    errors(&output)
}

/// A sandbox with a copy of the warehouse that format 1 wrote.
fn with_fixture() -> Sandbox {
    let (sandbox, fixtures) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures"));
    sandbox.run(&format!("dfs -cp '{}' warehouse", fixtures.join("format_1").display()));
    sandbox
}

#[test]
fn the_home_directory_and_what_holds_it_are_never_emptied() {
    let sandbox = Sandbox::new();
    let diary = sandbox.write("users/me/diary", "1\n");
    for path in ["users/me", "users", "users/me/x/.."] {
        assert!(
            refusal(&sandbox, &format!("INSERT OVERWRITE LOCAL DIRECTORY '{path}' SELECT 1"))
                .contains("the home directory")
        );
        let create = format!("CREATE TABLE t (n INT) LOCATION '{path}'; INSERT OVERWRITE TABLE t VALUES (2)");
        assert!(refusal(&sandbox, &create).contains("the home directory"));
        printed(&mut in_warehouse(&sandbox, "DROP TABLE t PURGE"));
    }
    assert_eq!(fs::read_to_string(diary).unwrap(), "1\n");
}

#[test]
fn a_dropped_table_comes_back_from_the_trash() {
    let sandbox = Sandbox::new();
    let create = "CREATE TABLE sales (n INT) PARTITIONED BY (day INT)";
    let script = format!(
        "{create}; INSERT INTO sales VALUES (7, 1); DROP TABLE sales;
         dfs -mv warehouse/.trash/*{}/warehouse/sales warehouse/sales;
         {create}; MSCK REPAIR TABLE sales; SELECT * FROM sales",
        sandbox.path().canonicalize().unwrap().display()
    );
    assert!(printed(&mut in_warehouse(&sandbox, &script)).ends_with("\n7\t1\n"));
}

#[test]
fn a_warehouse_of_format_1_opens_wherever_it_is_copied() {
    let script = "USE shop; INSERT INTO orders VALUES (4, 1.00, '2024-01-02'); UPDATE stock SET n = n + 1;
                  SELECT * FROM totals ORDER BY day; SELECT row__id.writeid, n FROM stock; SELECT shout('a')";
    let expected = "2024-01-01\t12.50\n2024-01-02\t8.25\n3\t7\nA\n";
    assert_eq!(printed(&mut in_warehouse(&with_fixture(), script)), expected);
}

#[test]
fn a_newer_metastore_is_refused_untouched() {
    let sandbox = with_fixture();
    let path = sandbox.path().join("warehouse/.hive/metastore.db");
    let mut bytes = fs::read(&path).unwrap();
    // The low byte of SQLite's user_version.
    bytes[63] = 99;
    fs::write(&path, &bytes).unwrap();
    assert!(refusal(&sandbox, "DROP DATABASE shop CASCADE").contains("has format version 99, which is newer"));
    assert_eq!(fs::read(&path).unwrap(), bytes);
}
