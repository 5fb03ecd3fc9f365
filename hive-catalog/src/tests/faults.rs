//! Every kind of statement, with each of its file operations failing in turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::lab::{Contents, Lab, Storage, partitioned, plain, transactional};
use crate::acid::CompactionKind;
use crate::*;

type Statement = fn(&Lab, &Transaction) -> Result<()>;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    /// One operation fails.
    Error,
    /// The process stops there: no later operation happens, not even to clean up.
    Kill,
    /// One operation fails, and the process stops a few operations into undoing the others.
    KillWhileUndoing,
    Cancel,
}

fn furnished(storage: Storage) -> Lab {
    let lab = Lab::on(storage);
    let abroad = Table { location: Some(lab.abroad.join("far")), ..plain("far") };
    for table in [plain("t"), partitioned("p"), transactional(plain("acid")), abroad] {
        let name = table.name.name.clone();
        lab.create(table);
        lab.begin().insert(&name, &["a1", "b1"]).unwrap();
    }
    lab.create(partitioned("empty"));
    lab.begin().insert("acid", &["a2"]).unwrap();
    lab.put("inbox/000000_0", "loaded");
    lab
}

/// What the tables hold, and the files. A failed write uses up a write id, so the ids in names are left out.
type State = (Contents, Vec<(String, Option<String>)>);

fn state(lab: &Lab, reader: &Transaction) -> State {
    let without_ids = |(path, text): (String, _)| match path.contains("delta_") {
        true => (path.replace(|c: char| c.is_ascii_digit(), ""), text),
        false => (path, text),
    };
    (reader.contents(), lab.tree("").into_iter().chain(lab.tree_at(lab.abroad.clone())).map(without_ids).collect())
}

/// Runs `statement` with a fault at its `nth` file operation. Returns its outcome, and whether it got that far.
fn strike(lab: &Lab, statement: Statement, fault: Fault, nth: usize) -> (Result<()>, bool) {
    let (count, cancelled) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    let transaction =
        lab.session.begin(TransactionOptions { cancelled: cancelled.clone(), ..Default::default() }).unwrap();
    let counter = count.clone();
    *lab.files.hook.write() = Some(Box::new(move || {
        let now = counter.fetch_add(1, Ordering::SeqCst);
        cancelled.fetch_or(fault == Fault::Cancel && now == nth, Ordering::SeqCst);
        match fault {
            Fault::Error => now != nth,
            Fault::Kill => now < nth,
            Fault::KillWhileUndoing => now != nth && now < nth + 3 + nth % 7,
            Fault::Cancel => true,
        }
    }));
    let outcome = statement(lab, &transaction);
    drop(transaction);
    *lab.files.hook.write() = None;
    (outcome, count.load(Ordering::SeqCst) > nth)
}

fn survives(statement: Statement) {
    survives_on(Storage::Local, statement);
    survives_on(Storage::S3, statement);
}

fn survives_on(storage: Storage, statement: Statement) {
    let unharmed = furnished(storage);
    let old = state(&unharmed, &unharmed.begin());
    statement(&unharmed, &unharmed.begin()).unwrap();
    let new = state(&unharmed, &unharmed.begin());
    assert_ne!(old, new);
    for (fault, step) in [(Fault::Kill, 1), (Fault::Error, 1), (Fault::KillWhileUndoing, 2), (Fault::Cancel, 5)] {
        let mut lab = furnished(storage);
        for nth in (0..).step_by(step) {
            let older_reader = lab.begin();
            let (outcome, was_struck) = strike(&lab, statement, fault, nth);
            let context = format!("on {storage:?}, {fault:?} at operation {nth} gave {outcome:?}");
            let expected = if outcome.is_ok() { &new } else { &old };
            assert_eq!(lab.begin().contents(), expected.0, "before recovery: {context}");
            let next = lab.reopen().begin(TransactionOptions::default()).unwrap();
            assert_eq!(&state(&lab, &next), expected, "after recovery: {context}");
            assert_eq!(older_reader.contents(), old.0, "an older reader: {context}");
            assert!(
                lab.paths("warehouse/.hive/scratch").is_empty() && next.transactions().unwrap().is_empty(),
                "{context}"
            );
            // Past the commit point, only a kill and an error differ from a run with no fault.
            if !was_struck || (outcome.is_ok() && step > 1) {
                break;
            }
            if outcome.is_ok() {
                lab = furnished(storage);
            }
        }
    }
}

#[test]
fn a_multi_insert() {
    survives(|_, transaction| {
        let targets = [("t", WriteMode::Append), ("p", WriteMode::Overwrite), ("acid", WriteMode::Append)];
        let targets = targets.iter().map(|(name, mode)| transaction.target(name, *mode)).collect::<Result<_>>()?;
        let staged =
            transaction.prepare_writes(targets)?.into_iter().map(|write| transaction.stage(write, &["a9", "c9"]));
        transaction.commit(staged.collect::<Result<_>>()?)
    });
}

#[test]
fn an_overwrite_on_another_mount() {
    survives(|_, transaction| transaction.overwrite("far", &["new"]));
}

#[test]
fn a_load_that_moves_its_file() {
    survives(|lab, transaction| {
        let (source, write) = (lab.top.join("inbox/000000_0"), transaction.prepare("t", WriteMode::Overwrite)?);
        let files = vec![transaction.stage_file(&write, &source, source.name(), true)?];
        transaction.commit_with(
            vec![Manifest { write, files }],
            CommitExtras { moved_files: vec![source], ..Default::default() },
        )
    });
}

#[test]
fn a_table_created_with_its_rows() {
    survives(|_, transaction| {
        let destination = Destination::NewTable(partitioned("new").into());
        transaction.write(WriteTarget { destination, mode: WriteMode::Overwrite }, &["a1"])
    });
}

#[test]
fn a_rename() {
    survives(|_, transaction| transaction.rename("p", "q"));
    survives_on(Storage::Azure, |_, transaction| transaction.rename("p", "q"));
}

#[test]
fn an_exchange() {
    survives(|_, transaction| {
        transaction.exchange_partitions(&transaction.named("p")?, &transaction.named("empty")?, &[])
    });
}

#[test]
fn a_drop_with_purge() {
    survives(|_, transaction| transaction.drop_table(&transaction.named("p")?, true));
}

#[test]
fn a_compaction() {
    survives(|_, transaction| transaction.compact("acid", &[], CompactionKind::Major));
}

#[test]
fn a_metastore_that_fails_at_either_of_its_writes() {
    for event in ["INSERT ON commits", "INSERT ON tables"] {
        let lab = furnished(Storage::Local);
        let (old, tree) = (lab.begin().contents(), lab.tree(""));
        let database = rusqlite::Connection::open(lab.top.join("warehouse/.hive/metastore.db").path()).unwrap();
        database
            .execute_batch(&format!("CREATE TRIGGER f BEFORE {event} BEGIN SELECT RAISE(FAIL, 'full'); END"))
            .unwrap();
        assert!(matches!(lab.begin().overwrite("t", &["new"]), Err(Error::Metastore(_))));
        assert_eq!((lab.begin().contents(), lab.tree("")), (old, tree));
    }
}

#[test]
fn data_that_cannot_be_put_back_is_not_purged() {
    let lab = furnished(Storage::Local);
    let directory = lab.top.join("warehouse/t").local_path().unwrap();
    let watched = directory.clone();
    *lab.files.hook.write() = Some(Box::new(move || watched.exists()));
    lab.begin().drop_table(&lab.begin().named("t").unwrap(), true).unwrap_err();
    *lab.files.hook.write() = None;
    lab.put("warehouse/t/intruder", "");
    assert!(lab.begin().insert("t", &["c1"]).unwrap_err().to_string().contains("could not be undone"));
    lab.begin().insert("p", &["c1"]).unwrap();
    std::fs::remove_file(directory.join("intruder")).unwrap();
    lab.begin().insert("t", &["c1"]).unwrap();
    assert_eq!(lab.rows("t"), ["a1", "b1", "c1"]);
}

#[test]
fn a_writer_undoes_a_dead_one_before_it_writes() {
    let lab = furnished(Storage::Local);
    let (survivor, old_file) = (lab.reopen(), lab.top.join("warehouse/t/000000_0"));
    *lab.files.hook.write() = Some(Box::new(move || old_file.local_path().unwrap().exists()));
    lab.begin().overwrite("t", &["lost"]).unwrap_err();
    survivor.begin(TransactionOptions::default()).unwrap().insert("t", &["c1"]).unwrap();
    *lab.files.hook.write() = None;
    assert_eq!(lab.rows("t"), ["a1", "b1", "c1"]);
}
