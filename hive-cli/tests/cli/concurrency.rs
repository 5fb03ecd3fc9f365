//! Many processes on one warehouse.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::sandbox::{Sandbox, errors};

fn sixteen(sandbox: &Sandbox, script: impl Fn(usize) -> String + Sync) {
    let script = &script;
    std::thread::scope(|scope| (0..16).for_each(|number| drop(scope.spawn(move || sandbox.run(&script(number))))));
}

/// A process whose statement runs until it is killed, and the first line with `sign` that `show` prints about it.
fn stuck(sandbox: &Sandbox, target: &str, show: &str, sign: &str) -> (Child, String) {
    // The script ends by itself once the process that reads its output is gone.
    let script = sandbox.write("stuck.sh", "while echo 1; do sleep 0.05; done");
    let rows = format!("SELECT TRANSFORM (1) USING 'sh {}' AS n FROM (SELECT 1) one", script.display());
    let statement = format!("INSERT OVERWRITE TABLE {target} {rows}");
    let mut child = sandbox.hive().args(["-S", "-e", &statement]).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if let Some(line) = sandbox.run(show).lines().find(|line| line.contains(sign)) {
            return (child, line.to_owned());
        }
    }
    panic!("the statement ended with {}", child.wait().unwrap());
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn sixteen_processes_make_one_warehouse_and_lose_no_insert() {
    let sandbox = Sandbox::new();
    sixteen(&sandbox, |number| {
        format!(
            "CREATE TABLE IF NOT EXISTS plain (n INT) PARTITIONED BY (p INT);
             CREATE TRANSACTIONAL TABLE IF NOT EXISTS acid (n INT) STORED AS ORC;
             INSERT INTO plain VALUES ({number}, {number} % 2); INSERT INTO acid VALUES ({number})"
        )
    });
    let totals = sandbox.run("SELECT count(*), sum(n) FROM plain; SELECT count(*), sum(n) FROM acid");
    assert_eq!(totals, "16\t120\n16\t120\n");
}

#[test]
fn sixteen_processes_that_each_add_one_add_sixteen() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "CREATE TABLE t AS SELECT 0 AS n;
         CREATE TRANSACTIONAL TABLE acid (n INT) PARTITIONED BY (p INT) STORED AS ORC; INSERT INTO acid VALUES (0, 1)",
    );
    sixteen(&sandbox, |_| "INSERT OVERWRITE t SELECT n + 1 FROM t; UPDATE acid SET n = n + 1".to_owned());
    assert_eq!(sandbox.run("SELECT n FROM t; SELECT n FROM acid"), "16\n16\n");
}

#[test]
fn of_sixteen_processes_that_make_a_missing_partition_one_does() {
    let sandbox = Sandbox::new();
    sandbox.run("CREATE TABLE t (n INT) PARTITIONED BY (p INT); CREATE TABLE seen (n INT)");
    sixteen(&sandbox, |number| {
        format!("INSERT OVERWRITE t PARTITION (p = 1) IF NOT EXISTS SELECT {number}; INSERT INTO seen SELECT n FROM t")
    });
    assert_eq!(sandbox.run("SELECT count(*), count(DISTINCT n) FROM seen"), "16\t1\n");
}

#[test]
fn a_lock_holds_up_only_its_own_writers_and_dies_with_its_process() {
    let sandbox = Sandbox::new();
    sandbox.run("CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (10, 1)");
    let (holder, _) = stuck(&sandbox, "t PARTITION (p = 1)", "SHOW LOCKS t", "ACQUIRED");
    let impatient = "SET hive.lock.numretries=0; INSERT OVERWRITE TABLE t PARTITION";
    assert_eq!(sandbox.run(&format!("{impatient} (p = 2) VALUES (20); SELECT sum(n) FROM t")), "30\n");
    let timed_out = sandbox.hive().args(["-e", &format!("{impatient} (p = 1) VALUES (11)")]).output().unwrap();
    assert!(!timed_out.status.success() && errors(&timed_out).contains("timed out"), "{}", errors(&timed_out));

    let mut waiter =
        sandbox.hive().args(["-S", "-e", "INSERT INTO t VALUES (12, 1)"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(waiter.stderr.take().unwrap()).lines();
    assert!(messages.any(|line| line.unwrap().contains("Waiting for a lock on partition p=1 of default.t")));
    kill(holder);
    assert!(waiter.wait().unwrap().success());
    assert_eq!(sandbox.run("SELECT sum(n) FROM t"), "42\n");
}

#[test]
fn a_transaction_is_shown_and_can_be_aborted() {
    let sandbox = Sandbox::new();
    sandbox.run("CREATE TRANSACTIONAL TABLE t (n INT) STORED AS ORC");
    let (holder, line) = stuck(&sandbox, "t", "SHOW TRANSACTIONS", "\tOPEN\t");
    let (id, _) = line.split_once('\t').unwrap();
    let after = sandbox.run(&format!("ABORT TRANSACTIONS {id}; INSERT INTO t VALUES (7); SHOW TRANSACTIONS"));
    assert!(after.contains(&format!("{id}\tABORTED")), "{after}");
    kill(holder);
    assert_eq!(sandbox.run("SHOW TRANSACTIONS").lines().count(), 1);
    assert_eq!(sandbox.run("SELECT n FROM t"), "7\n");
}
