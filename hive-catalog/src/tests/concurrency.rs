//! Statements that run beside each other. Most are interleaved by hand, with a lock time-out of zero.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use super::lab::{Lab, partitioned, plain, retrying};
use crate::*;

const IMPATIENT: &[(&str, &str)] = &[("hive.lock.numretries", "0")];

fn lab_with(table: Table, rows: &[&str]) -> Lab {
    let (lab, name) = (Lab::new(), table.name.name.clone());
    lab.create(table);
    lab.begin().insert(&name, rows).unwrap();
    lab
}

/// Overwrites `target` with the greatest number in `source`, plus one.
fn increment(transaction: &Transaction, source: &str, target: &str, letter: &str) -> Result<()> {
    let write = transaction.prepare(target, WriteMode::Overwrite)?;
    let greatest = transaction.rows(source)?.iter().map(|row| row[1..].parse::<u32>().unwrap()).max().unwrap();
    transaction.commit(vec![transaction.stage(write, &[format!("{letter}{}", greatest + 1)])?])
}

fn in_threads(count: usize, work: impl Fn(usize) + Sync) {
    let work = &work;
    thread::scope(|scope| (0..count).for_each(|number| drop(scope.spawn(move || work(number)))));
}

#[test]
fn sixteen_increments_add_sixteen() {
    for (table, target) in [(plain("t"), "t"), (partitioned("t"), "t/a"), (partitioned("t"), "t")] {
        let lab = lab_with(table, &["a0"]);
        in_threads(16, |_| retrying(lab.begin(), |transaction| increment(transaction, "t", target, "a")).unwrap());
        assert_eq!(lab.rows("t"), ["a16"]);
    }
}

#[test]
fn overwrites_that_read_each_others_partitions_run_one_after_the_other() {
    let lab = lab_with(partitioned("t"), &["a0", "b0"]);
    let slow = lab.begin();
    let write = slow.prepare("t/a", WriteMode::Overwrite).unwrap();
    assert_eq!(slow.rows("t/b").unwrap(), ["b0"]);
    increment(&lab.begin_with(IMPATIENT), "t/a", "t/b", "b").unwrap();
    assert!(matches!(slow.commit(vec![slow.stage(write, &["a1"]).unwrap()]), Err(Error::Conflict(_))));
    increment(&slow.restart().unwrap(), "t/b", "t/a", "a").unwrap();
    assert_eq!(lab.rows("t"), ["a2", "b1"]);
}

#[test]
fn files_listed_before_the_lock_must_still_be_current() {
    let lab = lab_with(plain("t"), &["a0"]);
    let late = lab.begin();
    late.rows("t").unwrap();
    lab.begin().insert("t", &["a1"]).unwrap();
    assert!(matches!(late.overwrite("t", &["a0"]), Err(Error::Conflict(_))));
    assert_eq!(lab.rows("t"), ["a0", "a1"]);
}

#[test]
fn writers_to_different_partitions_do_not_wait() {
    let lab = lab_with(partitioned("t"), &["a0", "b0"]);
    let (fixed, dynamic) = (lab.begin_with(IMPATIENT), lab.begin_with(IMPATIENT));
    let writes =
        [fixed.prepare("t/a", WriteMode::Overwrite).unwrap(), dynamic.prepare("t", WriteMode::Overwrite).unwrap()];
    assert_eq!(fixed.rows("t/a").unwrap(), ["a0"]);
    increment(&lab.begin_with(IMPATIENT), "t/b", "t/b", "b").unwrap();
    lab.begin_with(IMPATIENT).insert("t", &["d1"]).unwrap();
    assert!(matches!(lab.begin_with(IMPATIENT).insert("t", &["a5"]), Err(Error::LockTimeout(_))));
    let [first, second] = writes;
    dynamic.commit(vec![dynamic.stage(second, &["c1"]).unwrap()]).unwrap();
    fixed.commit(vec![fixed.stage(first, &["a1"]).unwrap()]).unwrap();
    assert_eq!(lab.rows("t"), ["a1", "b1", "c1", "d1"]);
}

#[test]
fn a_wait_is_reported_and_can_be_cancelled() {
    let lab = lab_with(plain("t"), &["a0"]);
    let holder = lab
        .session
        .begin(TransactionOptions { statement: "INSERT\n  OVERWRITE t".into(), ..Default::default() })
        .unwrap();
    holder.prepare("t", WriteMode::Overwrite).unwrap();
    let ((sender, messages), cancelled) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
    let on_wait: WaitListener = Arc::new(move |message| sender.send(message.to_owned()).unwrap());
    let options = TransactionOptions { on_wait: Some(on_wait), cancelled: cancelled.clone(), ..Default::default() };
    let waiter = lab.session.begin(options).unwrap();
    let dropping = thread::spawn(move || waiter.drop_table(&waiter.named("t")?, false));
    let process = std::process::id();
    let message =
        format!("Waiting for a lock on table default.t, which process {process} has locked for: INSERT OVERWRITE t");
    assert_eq!(messages.recv().unwrap(), message);
    let mut locks: Vec<_> = holder.locks().unwrap().iter().map(|lock| (lock.kind, lock.acquired.is_some())).collect();
    locks.sort();
    assert_eq!(locks, [("EXCLUSIVE", false), ("EXCL_WRITE", true), ("SHARED_WRITE", true)]);
    cancelled.store(true, Ordering::Relaxed);
    assert!(matches!(dropping.join().unwrap(), Err(Error::Cancelled)));
    holder.rollback();
    assert!(holder.locks().unwrap().is_empty());
}

#[test]
fn multi_inserts_in_opposite_orders_do_not_deadlock_and_are_seen_whole() {
    let lab = lab_with(partitioned("t"), &["a0"]);
    lab.create(partitioned("u"));
    lab.begin().insert("u", &["a0"]).unwrap();
    in_threads(8, |number| {
        for round in 0..10 {
            if number >= 6 {
                let reader = lab.begin();
                assert_eq!(reader.rows("t").unwrap(), reader.rows("u").unwrap());
                continue;
            }
            let names = [["t/a", "u"], ["u/a", "t"], ["t", "u"]][number % 3];
            let mode = if round % 2 == 0 { WriteMode::Overwrite } else { WriteMode::Append };
            let transaction = lab.begin_with(&[("hive.lock.numretries", "1")]);
            let writes = transaction.prepare_writes(names.map(|name| transaction.target(name, mode).unwrap()).into());
            let stage = |write| transaction.stage(write, &[format!("a{number}{round}")]).unwrap();
            transaction.commit(writes.unwrap().into_iter().map(stage).collect()).unwrap();
        }
    });
}

#[test]
fn one_of_many_creates_the_warehouse_and_one_the_table() {
    let scratch = tempfile::tempdir().unwrap();
    let (root, (sender, outcomes)) = (Location::from_path(scratch.path()).unwrap(), mpsc::channel());
    in_threads(8, |_| {
        let transaction = Warehouse::open(&root, &Default::default())
            .unwrap()
            .session()
            .begin(TransactionOptions::default())
            .unwrap();
        match retrying(transaction, |transaction| transaction.create_table(plain("t"))) {
            Err(Error::AlreadyExists { .. }) => {}
            outcome => sender.send(outcome).unwrap(),
        }
    });
    assert!(matches!(outcomes.try_iter().collect::<Vec<_>>()[..], [Ok(())]));
}

#[test]
fn purged_files_go_when_their_last_reader_has() {
    let lab = lab_with(plain("t"), &["a0"]);
    let reader = lab.begin();
    let files = reader.files(reader.named("t").unwrap().directory().unwrap()).unwrap().unwrap();
    lab.begin().rename("t", "u").unwrap();
    lab.begin().drop_table(&lab.begin().named("u").unwrap(), true).unwrap();
    assert_eq!(reader.lines(&files).unwrap(), ["a0"]);
    drop(reader);
    lab.reopen();
    assert_eq!(lab.paths("warehouse/.trash"), [""; 0]);
}

#[test]
fn temporary_tables_are_private_and_go_with_their_session() {
    let lab = lab_with(plain("t"), &["shared"]);
    let session = lab.reopen();
    let begin = || session.begin(TransactionOptions::default()).unwrap();
    begin().create_table(Table { temporary: true, ..plain("t") }).unwrap();
    begin().create_table(Table { temporary: true, location: Some(lab.top.join("placed")), ..plain("u") }).unwrap();
    begin().overwrite("t", &["private"]).unwrap();
    assert_eq!((begin().rows("t").unwrap(), lab.rows("t")), (vec!["private".into()], vec!["shared".into()]));
    drop(session);
    assert_eq!(lab.paths(""), ["abroad", "warehouse", "warehouse/t", "warehouse/t/000000_0"]);
    assert_eq!(lab.paths("warehouse/.hive/scratch"), [""; 0]);
}
