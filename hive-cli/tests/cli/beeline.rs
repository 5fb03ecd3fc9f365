//! The `beeline` command, and the output formats that `hive` shares with it.

use std::process::Command;

use crate::sandbox::{Sandbox, errors, printed};
use crate::server::Server;

const TRIPS: &str = "SELECT stack(2, 1, 'Ærø, \"east\"', 20, CAST(NULL AS string)) AS (id, port)";

fn beeline(sandbox: &Sandbox, url: &str) -> Command {
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_beeline"));
    command.args(["-u", url]);
    command
}

#[test]
fn both_commands_print_each_format() {
    let sandbox = Sandbox::new();
    let table = "+-----+--------------+\n| id  |     port     |\n+-----+--------------+\n\
                 | 1   | Ærø, \"east\"  |\n| 20  | NULL         |\n+-----+--------------+\n";
    for (format, expected) in [
        ("table", table),
        ("vertical", "id    1\nport  Ærø, \"east\"\n\nid    20\nport  NULL\n\n"),
        ("tsv2", "id\tport\n1\tÆrø, \"east\"\n20\tNULL\n"),
        ("dsv", "id|port\n1|Ærø, \"east\"\n20|NULL\n"),
        ("json", "{\"resultset\":[{\"id\":1,\"port\":\"Ærø, \\\"east\\\"\"},{\"id\":20,\"port\":null}]}\n"),
    ] {
        for mut command in [beeline(&sandbox, "jdbc:hive2://"), sandbox.hive()] {
            assert_eq!(printed(command.args([&format!("--outputformat={format}"), "-e", TRIPS])), expected);
        }
    }
}

#[test]
fn separated_values_are_quoted_on_request() {
    let sandbox = Sandbox::new();
    let mut command = beeline(&sandbox, "jdbc:hive2://");
    command.args(["--outputFormat=csv2", "--showheader=false", "--nullemptystring", "-e", TRIPS]);
    assert!(errors(&command.output().unwrap()).contains("some values hold the delimiter"));
    command.env("HADOOP_CLIENT_OPTS", "-Ddisable.quoting.for.sv=false");
    assert_eq!(printed(&mut command), "1,\"Ærø, \"\"east\"\"\"\n20,\n");
}

#[test]
fn airflows_command_line_works() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let script =
        sandbox.write("task.hql", "USE default;\n!set outputformat csv2\nSELECT '${hiveconf:airflow.ctx.dag_id}' dag");
    let mut command = beeline(&sandbox, &format!("\"{};auth=noSasl\"", server.urls[0]));
    command.args([
        "-n",
        "ann",
        "-p",
        "any",
        "-hiveconf",
        "airflow.ctx.dag_id=nightly",
        "-hiveconf",
        "tez.queue.name=etl",
        "-f",
    ]);
    assert_eq!(printed(command.arg(script)), "dag\nnightly\n");
}

#[test]
fn a_failure_ends_the_script_unless_it_is_forced() {
    let sandbox = Sandbox::new();
    let init = sandbox.write("init.hql", "SET hivevar:n=2;");
    let mut command = beeline(&sandbox, "jdbc:hive2://");
    command.args(["--outputformat=csv2", "-e", "SELECT * FROM missing", "-e", "SELECT ${n} n", "-i"]).arg(init);
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert!(errors(&output).contains("(state=42S02,code=10001)"));
    assert_eq!(printed(command.arg("--force=true")), "n\n2\n");
}

#[test]
fn standard_input_may_connect() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let input = sandbox
        .write("input", format!("!connect {} ann any\nSELECT\n current_user() u;\n!quit\nSELECT 2;", server.urls[1]));
    let mut command = beeline(&sandbox, "jdbc:hive2://");
    assert_eq!(printed(command.arg("--outputformat=tsv2").stdin(std::fs::File::open(input).unwrap())), "u\nann\n");
}
