//! Write ids, directories and compaction.

use super::lab::{Lab, partitioned, plain, transactional};
use crate::acid::CompactionKind;
use crate::*;

fn directories(lab: &Lab, path: &str) -> Vec<String> {
    lab.paths(path).into_iter().filter(|path| !path.contains('/')).collect()
}

fn lab() -> Lab {
    let lab = Lab::new();
    lab.create(transactional(plain("t")));
    lab
}

#[test]
fn an_update_makes_hives_directories() {
    let lab = lab();
    lab.begin().overwrite("t", &["old", "same"]).unwrap();
    let update = lab.begin();
    let targets = [WriteMode::Delete, WriteMode::Append].map(|mode| update.target("t", mode).unwrap());
    let writes = update.prepare_writes(targets.into()).unwrap().into_iter().zip(["old", "new"]);
    update.commit(writes.map(|(write, row)| update.stage(write, &[row]).unwrap()).collect()).unwrap();
    assert_eq!(
        directories(&lab, "warehouse/t"),
        ["base_0000001", "delete_delta_0000002_0000002_0000", "delta_0000002_0000002_0001"]
    );
    assert_eq!(lab.paths("warehouse/t/base_0000001"), ["_orc_acid_version", "bucket_00000_0"]);
    assert_eq!(BasicStatistics::read(&lab.begin().named("t").unwrap().properties).rows, Some(2));
}

#[test]
fn a_compaction_stops_short_of_a_write_that_is_still_open() {
    let (lab, kinds) = (lab(), [CompactionKind::Minor, CompactionKind::Major]);
    ["a", "b"].iter().for_each(|row| lab.begin().insert("t", &[row]).unwrap());
    let slow = lab.begin();
    let write = slow.prepare("t", WriteMode::Append).unwrap();
    lab.begin().insert("t", &["d"]).unwrap();
    for (kind, name) in kinds.into_iter().zip(["delta_0000001_0000002", "base_0000002"]) {
        lab.begin().compact("t", &[], kind).unwrap();
        assert_eq!(directories(&lab, "warehouse/t"), [name, "delta_0000004_0000004_0000"]);
    }
    slow.commit(vec![slow.stage(write, &["c"]).unwrap()]).unwrap();
    assert_eq!(lab.rows("t"), ["a", "b", "c", "d"]);
}

#[test]
fn an_insert_is_not_hidden_by_a_base_that_overtook_it() {
    let lab = lab();
    let slow = lab.begin();
    let write = slow.prepare("t", WriteMode::Append).unwrap();
    lab.begin().overwrite("t", &["a"]).unwrap();
    assert!(matches!(slow.commit(vec![slow.stage(write, &["b"]).unwrap()]), Err(Error::Conflict(_))));
    slow.restart().unwrap().insert("t", &["b"]).unwrap();
    assert_eq!(lab.rows("t"), ["a", "b"]);
}

#[test]
fn of_two_deletes_in_one_partition_the_later_conflicts() {
    let lab = Lab::new();
    lab.create(transactional(partitioned("t")));
    lab.begin().insert("t", &["a1", "b1"]).unwrap();
    let deletes = ["a", "a", "b"].map(|value| {
        let transaction = lab.begin();
        let write = transaction.prepare("t", WriteMode::Delete).unwrap();
        let manifest = transaction.stage(write, &transaction.rows(&format!("t/{value}")).unwrap()).unwrap();
        (transaction, manifest)
    });
    let outcomes = deletes.map(|(transaction, manifest)| transaction.commit(vec![manifest]));
    assert!(matches!(outcomes, [Ok(()), Err(Error::Conflict(_)), Ok(())]));
}

#[test]
fn an_aborted_transaction_loses_its_locks_and_cannot_commit() {
    let lab = lab();
    let stuck = lab.begin();
    let write = stuck.prepare("t", WriteMode::Overwrite).unwrap();
    lab.begin().abort(lab.begin().transactions().unwrap()[0].id).unwrap();
    lab.begin_with(&[("hive.lock.numretries", "0")]).insert("t", &["a"]).unwrap();
    assert!(matches!(stuck.commit(vec![stuck.stage(write, &["b"]).unwrap()]), Err(Error::Aborted(_))));
    assert_eq!(lab.rows("t"), ["a"]);
    assert!(lab.begin().transactions().unwrap().is_empty());
}

#[test]
fn write_ids_go_on_from_adopted_directories() {
    let lab = Lab::new();
    lab.put("warehouse/t/base_0000041_v0000007/bucket_00000", "found");
    let creation = lab.begin();
    creation.create_table(transactional(plain("t"))).unwrap();
    assert!(creation.notices().take()[0].contains("an aborted write cannot be told from a committed one"));
    lab.begin().insert("t", &["new"]).unwrap();
    assert_eq!(directories(&lab, "warehouse/t"), ["base_0000041_v0000007", "delta_0000042_0000042_0000"]);
}

#[test]
fn conversion_gives_loaded_files_hives_names() {
    let lab = Lab::new();
    lab.create(plain("t"));
    lab.begin().insert("t", &["a"]).unwrap();
    lab.put("warehouse/t/loaded.orc", "b");
    let table = lab.begin().named("t").unwrap();
    lab.begin().alter_table(&table, transactional(table.clone()), Vec::new()).unwrap();
    lab.begin().insert("t", &["c"]).unwrap();
    assert_eq!(directories(&lab, "warehouse/t"), ["000000_0", "000000_0_copy_1", "delta_10000001_10000001_0000"]);
}

#[test]
fn hives_thresholds_call_for_compactions() {
    let lab = lab();
    let due = |settings: &[(&str, &str)]| {
        let transaction = lab.begin_with(settings);
        transaction.prepare_due_compaction(&transaction.named("t").unwrap(), &[]).unwrap().map(|due| due.kind)
    };
    lab.begin().overwrite("t", &["x".repeat(1000)]).unwrap();
    (0..10).for_each(|_| lab.begin().insert("t", &["a"]).unwrap());
    assert_eq!(due(&[]), None);
    assert_eq!(due(&[("hive.compactor.delta.pct.threshold", "0.001")]), None);
    let at_once = [("hive.compactor.delta.pct.threshold", "0.001"), ("hive.compactor.check.interval", "0s")];
    assert_eq!(due(&at_once), Some(CompactionKind::Major));
    lab.begin().insert("t", &["a"]).unwrap();
    assert_eq!(due(&[]), Some(CompactionKind::Minor));
    let writer = lab.begin();
    writer.prepare("t", WriteMode::Delete).unwrap();
    assert_eq!(due(&[]), None);
}
