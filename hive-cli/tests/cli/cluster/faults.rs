//! Processes that go away in the middle of a statement, and files that move.

use std::process::{Child, Command, Stdio};

use super::{Cluster, Service, wait_until};
use crate::sandbox::{Sandbox, errors};

const ROWS: usize = 120_000;
const WHOLE: &str = "120000\t120000\n";
const COUNT: &str = "SELECT count(*), count(DISTINCT n) FROM t";

/// A table `numbers` of two splits, a table `t` with one row, and a script that holds its rows back.
fn prepared() -> Sandbox {
    let sandbox = Sandbox::new();
    let at = sandbox.path().display();
    // It leaves a note, named after its executor, and with its own process id.
    sandbox.write(
        "gate.sh",
        format!(
            "echo $$ > {at}/at-gate-$PPID\nuntil [ -e {at}/open ]; do sleep 0.02; [ -d {at} ] || exit; done\nexec cat"
        ),
    );
    sandbox.write("numbers/rows", (0..ROWS).map(|number| format!("{number:020}\n")).collect::<String>());
    sandbox.run(&format!(
        "CREATE TABLE numbers (n INT); LOAD DATA LOCAL INPATH '{at}/numbers' INTO TABLE numbers; CREATE TABLE t AS SELECT -1 AS n"
    ));
    sandbox
}

fn gated(rows: &str) -> String {
    format!("(SELECT TRANSFORM (n) USING 'sh gate.sh' AS (n INT) FROM {rows}) gated")
}

fn spawn(cluster: &Cluster, sandbox: &Sandbox, script: &str) -> Child {
    let mut command = cluster.hive(sandbox, &format!("ADD FILE gate.sh; {script}"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The id of the script, once the executor runs it.
fn script_of(executor: &Service, sandbox: &Sandbox) -> Option<String> {
    let note = std::fs::read_to_string(sandbox.path().join(format!("at-gate-{}", executor.process.id())));
    Some(note.ok()?.strip_suffix('\n')?.to_owned())
}

fn both_at_gate(cluster: &Cluster, sandbox: &Sandbox) -> Vec<String> {
    let scripts = || cluster.executors.iter().filter_map(|executor| script_of(executor, sandbox)).collect::<Vec<_>>();
    wait_until("both executors are at the gate", || scripts().len() == 2);
    scripts()
}

fn signal(name: &str, process: &str) -> bool {
    let mut command = Command::new("sh");
    command.args(["-c", r#"kill -s "$0" "$1""#, name, process]).stderr(Stdio::null()).status().unwrap().success()
}

fn success(statement: Child) -> String {
    let output = statement.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", errors(&output));
    String::from_utf8(output.stdout).unwrap()
}

/// One reducer has finished when the other's executor is lost, with part of their input. Gives the scheduler's log.
fn lose_the_second_reducer(key: &str, order: &str) -> String {
    let (sandbox, mut cluster) = (prepared(), Cluster::start());
    let first = sandbox.path().join("first").display().to_string();
    let gate = std::fs::read_to_string(sandbox.path().join("gate.sh")).unwrap();
    sandbox.write("gate.sh", format!("mkdir {first} 2>/dev/null && exec cat\n{gate}"));
    let rows = gated(&format!("(SELECT n FROM numbers DISTRIBUTE BY {key}) spread"));
    let insert = format!("SET mapreduce.job.reduces=2; INSERT OVERWRITE t SELECT n FROM {rows} {order}");
    let statement = spawn(&cluster, &sandbox, &insert);
    wait_until("three tasks are done", || cluster.tasks_done().iter().sum::<usize>() == 3);
    wait_until("one is at the gate", || cluster.executors.iter().any(|it| script_of(it, &sandbox).is_some()));
    cluster.executors.iter_mut().find(|it| script_of(it, &sandbox).is_some()).unwrap().kill();
    sandbox.write("open", "");
    success(statement);
    assert_eq!(sandbox.run(COUNT), WHOLE);
    cluster.scheduler.log()
}

#[test]
fn rows_that_were_routed_at_random_are_not_doubled_by_a_lost_executor() {
    let log = lose_the_second_reducer("rand()", "");
    assert!(log.contains("Repeated"), "{log}");
}

#[test]
fn a_stage_that_starts_over_gives_the_next_its_rows_once() {
    let log = lose_the_second_reducer("n", "ORDER BY n");
    assert!(!log.contains("Repeated"), "{log}");
}

#[test]
fn the_core_of_a_task_that_is_dropped_with_its_stage_is_used_again() {
    let (sandbox, mut cluster) = (prepared(), Cluster::start());
    let rows = gated("(SELECT n FROM numbers DISTRIBUTE BY n) spread");
    let statement =
        spawn(&cluster, &sandbox, &format!("SET mapreduce.job.reduces=2; INSERT OVERWRITE t SELECT n FROM {rows}"));
    let scripts = both_at_gate(&cluster, &sandbox);
    cluster.executors[0].kill();
    let is_running_again = || script_of(&cluster.executors[1], &sandbox).is_some_and(|script| script != scripts[1]);
    wait_until("the other executor has started over", is_running_again);
    sandbox.write("open", "");
    success(statement);
    assert_eq!(sandbox.run(COUNT), WHOLE);
}

#[test]
fn a_multi_insert_runs_again_when_its_source_is_lost() {
    lose_the_source_of_a_multi_insert("KILL");
}

#[test]
fn an_executor_that_falls_silent_counts_as_lost() {
    lose_the_source_of_a_multi_insert("STOP");
}

fn lose_the_source_of_a_multi_insert(signal_name: &str) {
    let (sandbox, cluster) = (prepared(), Cluster::start());
    let inserts = "INSERT OVERWRITE TABLE u SELECT TRANSFORM (n) USING 'sh gate.sh' AS (n INT) WHERE r < 0.5 \
                   INSERT OVERWRITE TABLE t SELECT n WHERE r >= 0.5";
    let statement = spawn(
        &cluster,
        &sandbox,
        &format!("CREATE TABLE u LIKE t; FROM (SELECT n, rand() r FROM numbers) s {inserts}"),
    );
    both_at_gate(&cluster, &sandbox);
    assert!(signal(signal_name, &cluster.executors[0].process.id().to_string()));
    sandbox.write("open", "");
    success(statement);
    assert_eq!(sandbox.run(&COUNT.replace("FROM t", "FROM (SELECT n FROM t UNION ALL SELECT n FROM u) tu")), WHOLE);
}

#[test]
fn losing_the_scheduler_fails_the_statement_and_executors_find_the_next() {
    let (sandbox, mut cluster) = (prepared(), Cluster::start());
    let insert = format!("INSERT OVERWRITE t SELECT n FROM {}", gated("numbers"));
    let statement = spawn(&cluster, &sandbox, &insert);
    let scripts = both_at_gate(&cluster, &sandbox);
    cluster.scheduler.kill();
    let output = statement.wait_with_output().unwrap();
    assert!(output.status.code() > Some(0) && errors(&output).contains("lost the scheduler"), "{}", errors(&output));
    assert_eq!(sandbox.run("SELECT n FROM t; SHOW LOCKS"), sandbox.run("SELECT -1; SHOW LOCKS"));
    let unreachable = errors(&cluster.hive(&sandbox, COUNT).output().unwrap());
    assert!(unreachable.contains(&format!("cannot reach the scheduler at {}", cluster.address)), "{unreachable}");

    wait_until("the scripts have been stopped", || !scripts.iter().any(|script| signal("0", script)));
    cluster.scheduler = Service::scheduler(&cluster.address).0;
    sandbox.write("open", "");
    success(spawn(&cluster, &sandbox, &insert));
    assert_eq!(sandbox.run(COUNT), WHOLE);
}

#[test]
fn an_interrupted_or_killed_coordinator_takes_its_job_with_it() {
    let (sandbox, cluster) = (prepared(), Cluster::start());
    for name in ["INT", "KILL"] {
        let statement = spawn(&cluster, &sandbox, &format!("INSERT INTO t SELECT n FROM {}", gated("numbers")));
        let scripts = both_at_gate(&cluster, &sandbox);
        assert!(signal(name, &statement.id().to_string()));
        assert!(!statement.wait_with_output().unwrap().status.success());
        wait_until("the scripts have been stopped", || !scripts.iter().any(|script| signal("0", script)));
        for executor in &cluster.executors {
            std::fs::remove_file(sandbox.path().join(format!("at-gate-{}", executor.process.id()))).unwrap();
        }
        assert_eq!(cluster.run(&sandbox, "SELECT n FROM t; SELECT count(*) FROM numbers"), format!("-1\n{ROWS}\n"));
    }
    let blocks = |executor: &Service| {
        let entries = walkdir::WalkDir::new(executor.path("")).min_depth(2).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).count()
    };
    wait_until("no block is left", || cluster.executors.iter().map(blocks).sum::<usize>() == 0);
}

#[test]
fn a_query_reads_its_snapshot_of_a_table_that_is_overwritten_meanwhile() {
    let (sandbox, cluster) = (prepared(), Cluster::start());
    let query = format!("SELECT max(n) FROM t WHERE n < (SELECT count(*) FROM {})", gated("numbers"));
    let statement = spawn(&cluster, &sandbox, &query);
    both_at_gate(&cluster, &sandbox);
    sandbox.run("INSERT OVERWRITE t SELECT -2");
    sandbox.write("open", "");
    assert_eq!(success(statement), "-1\n");
    assert!(cluster.scheduler.log().contains("MovedFile"), "{}", cluster.scheduler.log());
}

#[test]
fn losing_every_executor_fails_the_statement() {
    let (sandbox, mut cluster) = (prepared(), Cluster::start());
    let statement = spawn(&cluster, &sandbox, &format!("INSERT INTO t SELECT n FROM {}", gated("numbers")));
    both_at_gate(&cluster, &sandbox);
    cluster.executors.iter_mut().for_each(Service::kill);
    let said = errors(&statement.wait_with_output().unwrap());
    assert!(said.contains("all executors were lost"), "{said}");
    assert_eq!(sandbox.run("SELECT n FROM t"), "-1\n");
}
