//! The backend for Hive's metastore, with our own service in Hive's place.

use std::io::{BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hive_serde::Properties;

use super::lab::{Lab, TestFiles, partitioned, plain, retrying};
use crate::backend::Backend;
use crate::metastore::Durability;
use crate::storage::FileSystem;
use crate::*;

/// Gives each connection to `answer`, and returns the address.
fn listen(answer: impl Fn(TcpStream) + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let uri = format!("thrift://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let answer = answer.clone();
            std::thread::spawn(move || answer(socket));
        }
    });
    uri
}

fn service(root: &Location) -> MetastoreService {
    let files = Arc::new(TestFiles::default());
    let backend = Backend::embedded(root, files.as_ref(), Durability::Volatile).unwrap();
    let warehouse = Warehouse::open_with(root, files, backend);
    MetastoreService::new(&warehouse, &Properties::new(), "test".into(), Box::new(|_| Ok(()))).unwrap()
}

/// Serves a new warehouse at `root`, and returns its address.
pub fn serve(root: &Location) -> String {
    let service = service(root);
    listen(move |socket| drop(service.serve(&mut BufReader::new(&socket), &mut &socket, usize::MAX)))
}

fn open(root: &Location, uris: &str, files: Arc<dyn FileSystem>) -> Result<Warehouse> {
    let settings = [("uris", uris), ("uri.selection", "SEQUENTIAL")];
    let settings = settings.map(|(key, value)| (format!("hive.metastore.{key}"), value.to_owned())).into();
    Ok(Warehouse::open_with(root, files.clone(), Backend::open(root, &settings, &files)?))
}

/// The tables are in `tables`, and the lab's own warehouse holds only the journal, the trash and staged files.
struct Lake {
    lab: Lab,
    uri: String,
}

impl Lake {
    fn new() -> Self {
        let mut lab = Lab::new();
        let uri = serve(&lab.top.join("tables"));
        lab.warehouse = open(&lab.top.join("warehouse"), &uri, lab.files.clone()).unwrap();
        lab.session = lab.warehouse.session();
        for (name, table) in [("t", plain("t")), ("p", partitioned("p"))] {
            lab.create(table);
            lab.begin().insert(name, &["a1", "b1"]).unwrap();
        }
        Self { lab, uri }
    }

    /// A statement of another process, whose warehouse directory is `root`.
    fn begin_in(&self, root: &str) -> Transaction {
        let warehouse = open(&self.lab.top.join(root), &self.uri, Arc::new(TestFiles::default())).unwrap();
        warehouse.session().begin(TransactionOptions::default()).unwrap()
    }

    /// Runs a statement whose process stops once `is_late` has said so.
    fn kill(&self, is_late: impl Fn() -> bool + Send + Sync + 'static, statement: Statement) -> Result<()> {
        *self.lab.files.hook.write() = Some(Box::new(move || !is_late()));
        let outcome = statement(&self.lab.begin());
        *self.lab.files.hook.write() = None;
        outcome
    }
}

type Statement = fn(&Transaction) -> Result<()>;

/// Kills a statement at each of its file operations. It must then be whole or absent, for a reader at once, and on the
/// disk after a writer has come.
fn survives(statement: Statement) {
    let state = |lake: &Lake| (lake.lab.begin().contents(), lake.lab.tree("tables"));
    let mut lake = Lake::new();
    let old = state(&lake);
    statement(&lake.lab.begin()).unwrap();
    let new = state(&lake);
    assert_ne!(old, new);
    for nth in 0.. {
        if lake.lab.begin().contents() != old.0 {
            lake = Lake::new();
        }
        let count = Arc::new(AtomicUsize::new(0));
        let counter = count.clone();
        let outcome = lake.kill(move || counter.fetch_add(1, Ordering::SeqCst) >= nth, statement);
        let context = format!("a kill at operation {nth} gave {outcome:?}");
        let stranger = lake.begin_in("elsewhere");
        let seen = stranger.contents();
        assert!(seen == new.0 || seen == old.0 && outcome.is_err(), "{context}: {seen:?}");
        // A process with another warehouse directory finds the intent in the tables. Others find it as they start.
        let next = if nth % 2 == 0 { stranger } else { lake.begin_in("warehouse") };
        next.change_records(Vec::new(), || Ok(Vec::new())).unwrap();
        let mut after = state(&lake);
        after.1.retain(|path, _| !path.ends_with(".hive-commits"));
        assert!(after == new || after == old && seen == old.0, "{context}: {after:?}");
        lake.begin_in("warehouse");
        assert_eq!(state(&lake), after, "{context}");
        if count.load(Ordering::SeqCst) <= nth {
            return;
        }
    }
}

#[test]
fn a_killed_multi_insert_is_whole_or_absent() {
    survives(|transaction| {
        let targets = vec![transaction.target("t", WriteMode::Append)?, transaction.target("p", WriteMode::Overwrite)?];
        let staged =
            transaction.prepare_writes(targets)?.into_iter().map(|write| transaction.stage(write, &["a9", "c9"]));
        transaction.commit(staged.collect::<Result<_>>()?)
    });
}

#[test]
fn a_killed_rename_is_whole_or_absent() {
    survives(|transaction| transaction.rename("p", "q"));
}

#[test]
fn a_killed_drop_is_whole_or_absent() {
    survives(|transaction| transaction.drop_table(&transaction.named("t")?, false));
}

#[test]
fn what_another_engine_wrote_after_a_kill_is_not_undone() {
    let lake = Lake::new();
    let file = lake.lab.top.join("tables/t/000000_0").local_path().unwrap();
    let watched = file.clone();
    let is_placed = move || std::fs::read(&watched).is_ok_and(|text| text == b"half");
    lake.kill(is_placed, |transaction| transaction.overwrite("t", &["half"])).unwrap_err();
    std::fs::write(file, "written by Hive").unwrap();
    assert_eq!(lake.begin_in("warehouse").rows("t").unwrap(), ["written by Hive"]);
    assert_eq!(lake.lab.paths("tables/t"), ["000000_0"]);
}

#[test]
fn a_reader_keeps_its_rows_while_they_are_overwritten() {
    let Lake { lab, .. } = Lake::new();
    let reader = lab.begin();
    let listed = reader.files(reader.named("t").unwrap().directory().unwrap()).unwrap().unwrap();
    lab.begin().overwrite("t", &["new"]).unwrap();
    lab.begin().overwrite("p", &["a2", "c2"]).unwrap();
    assert_eq!(reader.lines(&listed).unwrap(), ["a1", "b1"]);
    assert_eq!(reader.rows("p").unwrap(), ["a1", "b1"]);
    assert_eq!(lab.rows("p"), ["a2", "b1", "c2"]);
}

#[test]
fn writers_that_read_their_target_lose_nothing() {
    let Lake { lab, .. } = Lake::new();
    let lengthen = |transaction: &Transaction| {
        let write = transaction.prepare("p", WriteMode::Overwrite)?;
        let rows: Vec<_> = transaction.rows("p")?.iter().map(|row| format!("{row}+")).collect();
        transaction.commit(vec![transaction.stage(write, &rows)?])
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..3).for_each(|_| retrying(lab.begin(), lengthen).unwrap()));
        }
    });
    assert_eq!(lab.rows("p"), ["a1++++++++++++", "b1++++++++++++"]);
    assert!(lab.begin().locks().unwrap().is_empty());
}

/// Hangs up instead of sending its `nth` answer.
struct Forgetful<'a>(&'a TcpStream, &'a AtomicUsize);

impl Write for Forgetful<'_> {
    fn write(&mut self, answer: &[u8]) -> std::io::Result<usize> {
        match self.1.fetch_sub(1, Ordering::SeqCst) {
            0 => Err(std::io::ErrorKind::BrokenPipe.into()),
            _ => self.0.write_all(answer).map(|()| answer.len()),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_statement_goes_on_at_another_address_whichever_answer_is_lost() {
    let (lab, nth) = (Lab::new(), Arc::new(AtomicUsize::new(usize::MAX)));
    let service = Arc::new(service(&lab.top.join("tables")));
    let address = |_| {
        let (service, nth) = (service.clone(), nth.clone());
        listen(move |socket| {
            drop(service.serve(&mut BufReader::new(&socket), &mut Forgetful(&socket, &nth), usize::MAX))
        })
    };
    let uris = format!("{},{}", listen(drop), [1, 2].map(address).join(","));
    let session = open(&lab.top.join("warehouse"), &uris, lab.files.clone()).unwrap().session();
    let begin = || session.begin(TransactionOptions::default()).unwrap();
    begin().create_table(partitioned("p")).unwrap();
    for lost in 0..40 {
        nth.store(lost, Ordering::SeqCst);
        begin().insert("p", &["a".to_owned(), char::from(b'0' + lost as u8).to_string()]).unwrap();
        nth.store(usize::MAX, Ordering::SeqCst);
        assert_eq!(begin().rows("p").unwrap().len(), 2 * (lost + 1));
        assert!(begin().locks().unwrap().is_empty());
    }
}

#[test]
fn a_metastore_that_cannot_be_used_is_named_with_the_cause() {
    let lab = Lab::new();
    let failure = |uris: &str| open(&lab.top, uris, lab.files.clone()).unwrap_err().to_string();
    let answering = |bytes: &'static [u8]| {
        listen(move |mut socket| drop(socket.read(&mut [0; 256]).and_then(|_| socket.write_all(bytes))))
    };
    let (secured, web) = (answering(b"\x04\0\0\0\x13Invalid status -128"), answering(b"HTTP/1.1 400 Bad Request\r\n"));
    let message = failure(&format!("{secured}, {web}"));
    assert!(message.contains(&format!("{secured}: it is secured by Kerberos")), "{message}");
    assert!(message.contains(&format!("{web}: the peer does not speak Thrift")), "{message}");
    assert!(failure("localhost").contains("is not thrift://HOST:PORT"));
}
