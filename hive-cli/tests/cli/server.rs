//! `hive --service hiveserver2`, through our own client. Other people's clients are in tests/interop/clients.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use hive_server::{Client, ClientError, Url, hash_password};

use crate::sandbox::{Sandbox, errors};

const ENDLESS: &str = "WITH t AS (SELECT posexplode(split(space(9999), ' ')) AS (n, s)) \
                       SELECT max(hash(a.n, b.n, c.n)) FROM t a, t b, t c";

pub struct Server {
    process: Child,
    /// For the binary transport, and for HTTP.
    pub urls: [String; 2],
}

impl Server {
    pub fn start(sandbox: &Sandbox, settings: &[&str]) -> Self {
        Self::start_with(&mut sandbox.hive(), settings)
    }

    pub fn start_with(hive: &mut Command, settings: &[&str]) -> Self {
        let mut process = serving(hive, settings).env("TIDE", "spring").stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
        let urls = [(); 2].map(|()| log.next().unwrap().replace("Listening at ", ""));
        Self { process, urls }
    }

    fn connect_with(&self, options: &str) -> Result<Client, ClientError> {
        Client::connect(&format!("{}{options}", self.urls[0]).parse()?)
    }

    fn connect(&self) -> Client {
        self.connect_with("").unwrap()
    }

    /// What the server answers to these bytes before it closes the connection.
    fn answer(&self, transport: usize, bytes: &[u8]) -> String {
        let mut socket = TcpStream::connect(self.urls[transport].parse::<Url>().unwrap().address.unwrap()).unwrap();
        socket.write_all(bytes).unwrap();
        let mut answer = Vec::new();
        socket.read_to_end(&mut answer).ok();
        String::from_utf8_lossy(&answer).into_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn serving<'a>(command: &'a mut Command, settings: &[&str]) -> &'a mut Command {
    command.args(["--service", "hiveserver2"]);
    for setting in ["transport.mode=all", "thrift.port=0", "thrift.http.port=0"].iter().chain(settings) {
        command.arg("--hiveconf").arg(format!("hive.server2.{setting}"));
    }
    command
}

/// The first column of the result.
fn run(client: &mut Client, text: &str) -> Result<Vec<String>, ClientError> {
    let (mut statement, mut values) = (client.start(text)?, Vec::new());
    while !client.poll(&mut statement)? {}
    while let rows = client.fetch(&statement)?
        && !rows.is_empty()
    {
        values.extend(rows.into_iter().map(|mut row| String::from_utf8(row.remove(0).unwrap_or_default()).unwrap()));
    }
    client.close(statement).map(|()| values)
}

#[track_caller]
fn assert_fails<T>(result: Result<T, ClientError>, words: &str) {
    let error = result.err().expect("it must fail");
    assert!(error.message.contains(words), "{error}");
}

#[test]
fn every_transport_streams_a_long_result() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let expected: Vec<_> = (0..25_000).map(|number| number.to_string()).collect();
    for url in [server.urls[0].clone(), format!("{};auth=noSasl", server.urls[0]), server.urls[1].clone()] {
        let mut client = Client::connect(&url.parse().unwrap()).unwrap();
        assert_eq!(
            run(&mut client, "SELECT posexplode(split(space(24999), ' ')) AS (n, s) ORDER BY n").unwrap(),
            expected
        );
    }
}

#[test]
fn sessions_keep_their_own_settings_variables_and_temporary_tables() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let (mut first, mut second) = (server.connect_with("?pier=4#line=north").unwrap(), server.connect());
    run(&mut first, "CREATE TEMPORARY TABLE mine AS SELECT '${hiveconf:pier} ${line}' s").unwrap();
    assert_eq!(run(&mut first, "SELECT s FROM mine").unwrap(), ["4 north"]);
    assert_fails(run(&mut second, "SELECT s FROM mine"), "Table not found");
    assert_eq!(run(&mut second, "SET pier").unwrap(), ["pier is undefined"]);
}

#[test]
fn a_statement_can_be_cancelled_or_time_out() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let mut client = server.connect();
    for text in [format!("CREATE TABLE never AS {ENDLESS}"), ENDLESS.to_owned()] {
        let mut statement = client.start(&text).unwrap();
        client.cancel(&statement).unwrap();
        assert_fails(
            std::iter::repeat_with(|| client.poll(&mut statement)).find(|state| !matches!(state, Ok(false))).unwrap(),
            "cancelled",
        );
    }
    assert!(run(&mut client, "SHOW TABLES").unwrap().is_empty());
    run(&mut client, "SET hive.query.timeout.seconds=1s").unwrap();
    assert_fails(run(&mut client, ENDLESS), "timed out");
}

#[test]
fn a_failure_among_later_rows_is_not_taken_for_their_end() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let mut client = server.connect();
    let late = "SELECT assert_true(n < 90000) FROM (SELECT posexplode(split(space(99999), ' ')) AS (n, s)) t";
    assert_fails(run(&mut client, late), "assertion failed");
    assert_eq!(run(&mut client, "SELECT 1").unwrap(), ["1"]);
}

#[test]
fn a_session_is_confined_to_the_warehouse() {
    let sandbox = Sandbox::new();
    let private = sandbox.write("private/notes.txt", "secret\n");
    let server = Server::start(&sandbox, &[]);
    let (mut client, file, folder) = (server.connect(), private.display(), private.parent().unwrap().display());
    run(&mut client, "CREATE TABLE t (s string)").unwrap();
    for statement in [
        format!("LOAD DATA LOCAL INPATH '{file}' INTO TABLE t"),
        format!("CREATE EXTERNAL TABLE e (s string) LOCATION '{folder}'"),
        format!("CREATE DATABASE d LOCATION '{folder}'"),
        format!("ALTER TABLE t SET LOCATION '{folder}'"),
        format!("ALTER TABLE t SET SERDEPROPERTIES ('avro.schema.url'='{file}')"),
        format!("SELECT * FROM t('avro.schema.url'='{file}')"),
        format!("CREATE TABLE a STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='{file}')"),
        format!("INSERT OVERWRITE LOCAL DIRECTORY '{folder}' SELECT 1"),
        format!("EXPORT TABLE t TO '{folder}/copy'"),
        format!("SELECT in_file('secret', '{file}')"),
        format!("dfs -cat {file}"),
        format!("ADD FILE {file}"),
        format!("ADD JAR {file}"),
        "SELECT TRANSFORM(s) USING 'cat' FROM t".to_owned(),
        "SET hive.server2.allow.code=true".to_owned(),
    ] {
        assert_fails(run(&mut client, &statement), "not allowed");
    }
    assert!(!format!("{:?}", [run(&mut client, "SELECT '${env:TIDE}'"), run(&mut client, "SET")]).contains("spring"));
    assert_fails(server.connect_with("?hive.server2.allow.code=true"), "not allowed");
    assert_eq!(std::fs::read_to_string(&private).unwrap(), "secret\n");
}

#[test]
fn the_operator_may_allow_more() {
    let sandbox = Sandbox::new();
    let folder = sandbox.write("landing/rows.txt", "ebb\n").parent().unwrap().display().to_string();
    let server =
        Server::start(&sandbox, &[&format!("allow.paths={folder}"), "allow.code=true", "allow.environment=true"]);
    let mut client = server.connect();
    run(&mut client, &format!("CREATE EXTERNAL TABLE t (s string) LOCATION '{folder}'")).unwrap();
    assert_eq!(
        run(&mut client, "SELECT TRANSFORM(concat(s, ' ${env:TIDE}')) USING 'cat' AS s FROM t").unwrap(),
        ["ebb spring"]
    );
    assert_fails(run(&mut client, &format!("dfs -ls {}", sandbox.path().display())), "not allowed");
}

#[test]
fn passwords_are_checked_on_every_transport() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("passwords", format!("# crew\r\nann:{}\r\n", hash_password("tide").unwrap()));
    let server = Server::start(&sandbox, &[&format!("password.file={}", file.display())]);
    let over_http = |login: &str| Client::connect(&format!("{}{login}", server.urls[1]).parse().unwrap());
    assert_eq!(
        run(&mut server.connect_with(";user=ann;password=tide").unwrap(), "SELECT current_user()").unwrap(),
        ["ann"]
    );
    assert!(over_http(";user=ann;password=tide").is_ok());
    assert_fails(over_http(";user=ann;password=ebb"), "401");
    assert_fails(server.connect_with(";user=bob;password=tide"), "Error validating the login");
    assert_fails(server.connect_with(";user=ann;password=tide;auth=noSasl"), "OpenSession failed");
    assert_fails(server.connect_with(";user=ann;password=tide;hive.server2.proxy.user=bob"), "may not act as bob");
}

#[test]
fn unsafe_settings_stop_the_start() {
    let sandbox = Sandbox::new();
    sandbox.write("plain", "ann:tide\n");
    for (setting, words) in [
        ("thrift.bind.host=0.0.0.0", "needs passwords"),
        ("authentication=KERBEROS", "KERBEROS is not supported"),
        ("use.SSL=true", "TLS needs"),
        ("password.file=plain", "plain:1: expected USER:HASH"),
    ] {
        let output = serving(&mut sandbox.hive(), &[setting]).output().unwrap();
        assert!(!output.status.success() && errors(&output).contains(words), "{}", errors(&output));
    }
    sandbox.write("nobody", "");
    let reachable = ["password.file=nobody", &format!("allow.paths={}", sandbox.path().display())];
    assert!(errors(&serving(&mut sandbox.hive(), &reachable).output().unwrap()).contains("must be kept elsewhere"));
}

#[test]
fn bad_input_ends_only_its_own_connection() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &["thrift.max.message.size=10000"]);
    let mut client = server.connect();
    for garbage in [&b"hello\r\n"[..], b"\x01\xff\xff\xff\xff", b"\x80\x01\x00\x01\x7f\xff\xff\xff"] {
        assert_eq!(server.answer(0, garbage), "");
    }
    assert!(server.answer(1, b"GET / HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 405"));
    assert!(server.answer(1, b"POST /cliservice HTTP/1.1\r\nOrigin: null\r\n\r\n").starts_with("HTTP/1.1 403"));
    assert_fails(run(&mut server.connect(), &format!("SELECT '{}'", "x".repeat(10_000))), "ExecuteStatement failed");
    assert_eq!(run(&mut client, "SELECT 1").unwrap(), ["1"]);
}

#[test]
fn idle_sessions_make_room_for_others() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &["limit.sessions=1", "idle.session.timeout=2s"]);
    let mut idle = Client::connect(&server.urls[1].parse().unwrap()).unwrap();
    let mut refusals = 0;
    while let Err(error) = server.connect_with("") {
        assert_fails::<()>(Err(error), "which is the limit");
        refusals += 1;
        std::thread::sleep(Duration::from_millis(200));
    }
    assert!(refusals > 0 && run(&mut idle, "SELECT 1").is_err());
}
