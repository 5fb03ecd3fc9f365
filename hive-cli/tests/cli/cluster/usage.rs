//! What travels with a statement, what comes back, and what stays.

use super::Cluster;
use crate::sandbox::{Sandbox, errors, printed};
use crate::server::Server;

#[test]
fn settings_the_zone_and_the_time_travel_and_other_secrets_than_those_of_storage_do_not() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    sandbox.run("CREATE TABLE t AS SELECT 86400L AS n, 'yyyy' AS pattern");
    let times = "SELECT from_unixtime(n), cast(from_unixtime(n) AS TIMESTAMP WITH LOCAL TIME ZONE), \
                 unix_timestamp(current_timestamp + INTERVAL (n) SECOND) - unix_timestamp(current_timestamp) FROM t";
    let in_tokyo = printed(cluster.hive(&sandbox, times).env("TZ", "Asia/Tokyo"));
    assert_eq!(in_tokyo, "1970-01-02 09:00:00\t1970-01-02 09:00:00.0 Asia/Tokyo\t86400\n");
    let script = "SET my.value=tide; SET hive.some.password=hidden; SELECT TRANSFORM (n) USING 'env' AS line FROM t";
    let environment = cluster.run(&sandbox, script);
    assert!(environment.contains("my_value=tide") && environment.contains("TZ=Pacific/Chatham"), "{environment}");
    assert!(!environment.contains("hidden"), "{environment}");
    assert!(cluster.executors.iter().all(|executor| !executor.path(".local").exists()), "an executor made a warehouse");
}

#[test]
fn added_files_and_folders_reach_the_executors() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    sandbox.write("tools/words/greeting", "hello");
    std::os::unix::fs::symlink("words/greeting", sandbox.path().join("tools/link")).unwrap();
    sandbox.write("greet.sh", "#!/bin/sh\nread name; echo $(cat tools/link) $name; cd tools; pwd -P");
    let output = cluster.run(&sandbox, "ADD FILES greet.sh tools; SELECT TRANSFORM ('you') USING 'greet.sh' AS line");
    let (greeting, folder) = output.split_once('\n').unwrap();
    assert_eq!(greeting, "hello you");
    assert!(
        cluster.executors.iter().any(|executor| folder.starts_with(executor.path("").to_str().unwrap())),
        "{folder}"
    );
}

#[test]
fn warnings_and_errors_come_back_as_they_are_given_locally() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    sandbox.write("rows/all", "not a number, and a long line\n".repeat(100_000));
    sandbox.run(&format!("CREATE EXTERNAL TABLE t (n INT) LOCATION '{}/rows'", sandbox.path().display()));
    for (statement, text) in [
        ("SELECT count(n) FROM t", "100000"),
        ("SELECT assert_true(n IS NOT NULL) FROM t", "assertion failed"),
        ("SELECT n FROM t DISTRIBUTE BY assert_true(n IS NOT NULL)", "assertion failed"),
        ("SELECT TRANSFORM (n) USING 'false' FROM t", "the script 'false' failed"),
    ] {
        let said = errors(&cluster.hive(&sandbox, statement).output().unwrap());
        let local = errors(&sandbox.hive().args(["-S", "-e", statement]).output().unwrap());
        let line = |said: &str| said.lines().find(|line| line.contains(text)).map(str::to_owned);
        assert!(line(&said).is_some() && line(&said) == line(&local), "{said}\n{local}");
    }
}

#[test]
fn deep_expressions_and_long_chains_of_stages_travel() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    sandbox.run("CREATE TABLE numbers AS SELECT pos AS k FROM (SELECT posexplode(split(space(99), ' '))) numbered");
    let deep = (0..150).fold("k".to_owned(), |inner, level| format!("abs({inner} - {})", level % 3));
    let chain =
        (0..40).fold("numbers".to_owned(), |inner, _| format!("(SELECT k + 1 AS k FROM {inner} l DISTRIBUTE BY k)"));
    let script =
        format!("SET mapreduce.job.reduces=2; SELECT sum({deep}) FROM numbers; SELECT sum(k) FROM {chain} last");
    assert_eq!(cluster.run(&sandbox, &script), sandbox.run(&script));
    assert!(cluster.tasks_done().iter().sum::<usize>() > 80, "{:?}", cluster.tasks_done());
}

#[test]
fn explain_says_what_runs_locally() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    sandbox.write("wanted", "b\n");
    sandbox.run("CREATE TABLE t AS SELECT explode(array('a', 'b')) AS s");
    let plan = |statement: &str| cluster.run(&sandbox, &format!("EXPLAIN {statement}"));
    let insert = plan("INSERT INTO t SELECT upper(s) FROM t");
    assert!(
        insert.contains("Stage 1: tasks=1, WriteExec: target=default.t") && !insert.contains("locally"),
        "{insert}"
    );
    for (statement, reason) in [
        ("SELECT in_file(s, 'wanted') FROM t", "executors cannot call in_file"),
        ("INSERT OVERWRITE LOCAL DIRECTORY 'out' SELECT s FROM t", "the directory is LOCAL"),
    ] {
        let plan = plan(statement);
        assert!(
            plan.contains(&format!("runs locally, because {reason}")) && plan.contains("ClusterExec: its own part"),
            "{plan}"
        );
    }
    assert!(plan("LOAD DATA LOCAL INPATH 'wanted' INTO TABLE t").contains("It runs locally"));
    assert_eq!(cluster.tasks_done(), [0, 0]);
    assert_eq!(cluster.run(&sandbox, "SELECT in_file(s, 'wanted') FROM t"), "false\ntrue\n");
    assert!(plan("ANALYZE SELECT s FROM t").contains("output_rows=2, shuffled_bytes="));
    for engine in ["mr", "tez", "spark"] {
        assert!(
            !cluster
                .run(&sandbox, &format!("SET hive.execution.engine={engine}; EXPLAIN SELECT s FROM t"))
                .contains("Cluster")
        );
    }
}

#[test]
fn a_client_of_the_server_can_choose_the_engine_but_not_the_scheduler() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    let setting = format!("<name>hive.ballista.scheduler</name><value>{}</value>", cluster.address);
    sandbox.write("conf/hive-site.xml", format!("<configuration><property>{setting}</property></configuration>"));
    let server = Server::start_with(sandbox.hive().env("HIVE_CONF_DIR", "conf"), &[]);
    let beeline = |script: &str| {
        let mut command = sandbox.command(env!("CARGO_BIN_EXE_beeline"));
        command.args(["-u", &server.urls[0], "--outputformat=tsv2", "--showHeader=false", "-e", script]);
        command
    };
    let script = "SET hive.execution.engine=ballista; CREATE TABLE t AS SELECT 7 AS n; SELECT n FROM t";
    assert_eq!(printed(&mut beeline(script)), "7\n");
    assert_eq!(cluster.tasks_done().iter().sum::<usize>(), 2);
    let refusal = errors(&beeline("SET hive.ballista.scheduler=127.0.0.1:1").output().unwrap());
    assert!(refusal.contains("not allowed to change hive.ballista.scheduler"), "{refusal}");
}

#[test]
fn a_service_that_cannot_start_says_why() {
    let (sandbox, cluster) = (Sandbox::new(), Cluster::start());
    let (scheduler, port) =
        (format!("hive.ballista.scheduler={}", cluster.address), cluster.address.rsplit(':').next().unwrap());
    for (arguments, text) in [
        (&["scheduler"][..], "cannot listen at"),
        (&["executor", "--port", port], "cannot listen at"),
        (&["executor", "--hiveconf", "hive.ballista.executor.cores=many"], "must be a positive whole number"),
    ] {
        let output = sandbox.hive().args(["--hiveconf", &scheduler, "--service"]).args(arguments).output().unwrap();
        assert!(!output.status.success() && errors(&output).contains(text), "{}", errors(&output));
    }
}
