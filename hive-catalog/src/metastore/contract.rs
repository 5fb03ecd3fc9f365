//! What every metastore must do. A backend joins with one line at the end.

use std::ops::Bound::{Excluded, Included, Unbounded};

use hive_serde::HiveType;

use super::*;
use crate::acid::CompactionKind;
use crate::{DataFile, Error, Field, KeyFilter, KeyRanges};

fn at(path: &str) -> Location {
    Location::parse(path).unwrap()
}

fn table(id: i64, name: &str) -> Table {
    Table {
        id: TableId(id),
        name: TableName::new("db", name),
        location: Some(at("/warehouse").join(name)),
        partition_keys: vec![Field::new("n", HiveType::Int), Field::new("s", HiveType::String)],
        ..Table::default()
    }
}

fn put_partition(table: &Table, n: &str, s: &str) -> Change {
    let mut partition = Partition::new(table, vec![n.to_owned(), s.to_owned()]);
    let name = partition.name(table);
    partition.location = table.location.as_ref().map(|location| location.join(&name));
    Change::PutPartition { table: table.id, name, partition }
}

fn put_table(table: &Table) -> Change {
    Change::PutTable(table.clone().into())
}

fn applied(store: &dyn Metastore, changes: &[Change]) -> Version {
    store.apply(changes).unwrap();
    store.version().unwrap()
}

fn objects_come_back_as_they_were_put(store: &dyn Metastore) {
    let database = Database { name: "db".into(), location: Some(at("s3a://bucket/é %")), ..Database::default() };
    let function = Function { database: "db".into(), name: "f".into(), ..Function::default() };
    let mut table = table(1, "t");
    table.storage.columns.push(Field::new("a:b", "map<string,struct<x:decimal(9,2)>>".parse().unwrap()));
    let Change::PutPartition { name, partition, .. } = put_partition(&table, "1", "a/b=%41") else { unreachable!() };
    let changes = [
        Change::PutDatabase(database.clone()),
        Change::PutFunction(function.clone()),
        put_table(&table),
        put_partition(&table, "1", "a/b=%41"),
    ];
    let now = applied(store, &changes);
    assert_eq!(store.database(now, "db").unwrap(), Some(database));
    assert_eq!(store.functions(now, "db").unwrap(), [function]);
    assert_eq!(store.partitions(now, table.id, &["absent".to_owned(), name]).unwrap(), [partition]);
    assert_eq!(store.table(now, &table.name).unwrap(), Some(table));
    let now = applied(store, &[Change::DropDatabase("db".into())]);
    assert!(store.database_names(now).unwrap().is_empty() && store.functions(now, "db").unwrap().is_empty());
}

fn old_versions_stay_until_they_are_forgotten(store: &dyn Metastore) {
    let (old, all) = (table(1, "old"), PartitionFilter::default());
    let created = applied(store, &[put_table(&old), put_partition(&old, "1", "a")]);
    let renamed = applied(store, &[put_table(&table(1, "new"))]);
    let dropped = applied(store, &[Change::DropTable(old.id), Change::Forget(renamed)]);
    assert!(store.table_names(created, "db").unwrap().is_empty());
    assert_eq!(store.table_names(renamed, "db").unwrap(), ["new"]);
    assert_eq!(store.partition_names(renamed, old.id, &all).unwrap(), ["n=1/s=a"]);
    assert!(store.table_names(dropped, "db").unwrap().is_empty());
    assert!(store.partition_names(dropped, old.id, &all).unwrap().is_empty());
}

fn filters_find_exactly_the_partitions_that_they_accept(store: &dyn Metastore) {
    let table = table(1, "t");
    let numbers = (-3..150).map(|n| n.to_string()).chain(["007", "1970-01-08", "x"].map(String::from));
    let changes: Vec<_> = numbers.flat_map(|n| ["7", "a", "b"].map(|s| put_partition(&table, &n, s))).collect();
    let now = applied(store, &changes);
    let names = |tests: &[(usize, &KeyRanges)]| {
        let tests = tests.iter().map(|(key, ranges)| KeyFilter { key: *key, ranges: (*ranges).clone() });
        store.partition_names(now, table.id, &PartitionFilter(tests.collect())).unwrap()
    };
    let seven = KeyRanges::Number(vec![(Included(7), Included(7))]);
    let after_a = KeyRanges::Text(vec![(Excluded("a".into()), Unbounded)]);
    let before_a = KeyRanges::Text(vec![(Unbounded, Excluded("a".into()))]);
    let ends = KeyRanges::Number(vec![(Unbounded, Excluded(-2)), (Excluded(148), Unbounded)]);
    assert_eq!(names(&[(1, &after_a), (0, &seven)]), ["n=007/s=b", "n=1970-01-08/s=b", "n=7/s=b", "n=x/s=b"]);
    assert_eq!(names(&[(0, &ends), (1, &before_a)]), ["n=-3/s=7", "n=149/s=7", "n=x/s=7"]);
    assert_eq!(names(&[(1, &after_a), (0, &KeyRanges::Number(vec![(Unbounded, Unbounded)]))]).len(), 156);
    assert!(names(&[(1, &KeyRanges::Text(Vec::new()))]).is_empty());
}

fn a_failed_requirement_fails_the_whole_change(store: &dyn Metastore) {
    let table = table(1, "t");
    let since = applied(store, &[put_table(&table), put_partition(&table, "1", "a")]);
    let now = applied(store, &[put_partition(&table, "2", "a")]);
    let requiring = |n: &str| {
        let filter = PartitionFilter::matching(&[Some(n.to_owned())]);
        let requirement = Change::RequireUnchanged { table: table.id, name: table.name.clone(), filter, since };
        store.apply(&[put_partition(&table, "3", "a"), requirement])
    };
    assert!(matches!(requiring("2"), Err(Error::Conflict(_))));
    assert_eq!(store.version().unwrap(), now);
    assert_eq!(store.partition_names(now + 1, table.id, &PartitionFilter::default()).unwrap().len(), 2);
    requiring("1").unwrap();
}

fn occupants_are_found_by_whole_names(store: &dyn Metastore) {
    let (inside, beside) = (table(1, "t"), table(2, "t2"));
    applied(store, &[put_table(&inside), put_table(&beside), put_partition(&inside, "1", "a")]);
    let found: Vec<_> = store.occupants(&at("/warehouse/t")).unwrap().iter().map(Occupant::to_string).collect();
    assert_eq!(found, ["table db.t", "partition n=1/s=a of db.t"]);
}

fn the_journal_hides_a_commit_from_older_versions(store: &dyn Metastore) {
    let (from, to) = (at("/warehouse/t/a"), at("/trash/a"));
    let file = DataFile { location: from.clone(), size: 1, modified: 2, id: u64::MAX };
    let intent = Intent {
        steps: vec![Step::MakeDirectory(at("/trash")), Step::Rename { from, to: to.clone() }],
        moves: vec![Move { entry: Entry { file, is_directory: false }, to }],
        trash: vec![TrashFolder { location: at("/trash"), expires: 10 }],
    };
    let (commit, before) = (store.begin_commit("owner", &intent).unwrap(), store.version().unwrap());
    assert_eq!(store.unfinished_commits().unwrap(), [(commit, "owner".to_owned())]);
    assert_eq!(store.steps(commit).unwrap(), intent.steps);
    let after = applied(store, &[Change::EndCommit(commit)]);
    applied(store, &[Change::EndCommit(commit), Change::Forget(before)]);
    assert!(store.unfinished_commits().unwrap().is_empty() && store.steps(commit).unwrap().is_empty());
    assert_eq!(store.moves(before, &at("/warehouse/t")).unwrap(), intent.moves);
    assert_eq!(store.moves(before, &at("/trash/a")).unwrap(), intent.moves);
    assert!(store.moves(after, &at("/warehouse/t")).unwrap().is_empty());
    assert!(store.expired_trash(before, 10).unwrap().is_empty() && store.expired_trash(after, 9).unwrap().is_empty());
    assert_eq!(store.expired_trash(after, 10).unwrap(), [at("/trash")]);
    store.forget_trash(&at("/trash")).unwrap();
    assert!(store.expired_trash(after, 10).unwrap().is_empty());
}

fn write_ids_rise_and_settle(store: &dyn Metastore) {
    let (table, record) = (TableId(1), TransactionRecord::default());
    applied(store, &[Change::RaiseWriteId { table, id: 5 }, Change::RaiseWriteId { table, id: 2 }]);
    let (first, first_ids) = store.open_transaction(&record, &[table, TableId(2)]).unwrap();
    let (second, second_ids) = store.open_transaction(&record, &[table]).unwrap();
    assert_eq!((first_ids, second_ids), (vec![6, 1], vec![7]));
    applied(store, &[Change::CommitTransaction(second)]);
    assert_eq!(store.settled_write_id(table).unwrap(), 5);
    assert!(store.abort_transaction(first).unwrap() && !store.abort_transaction(second).unwrap());
    assert!(matches!(store.apply(&[Change::CommitTransaction(first)]), Err(Error::Aborted(_))));
    assert_eq!(store.settled_write_id(table).unwrap(), 7);
    assert_eq!(store.transactions().unwrap(), [TransactionRecord { id: first, aborted: true, ..record }]);
    store.close_transaction(first).unwrap();
    assert!(store.transactions().unwrap().is_empty());
}

fn compactions_are_numbered_in_order(store: &dyn Metastore) {
    let record = |id, kind| CompactionRecord {
        id,
        table: TableName::new("db", "t"),
        partition: None,
        kind,
        automatic: false,
        refusal: None,
        started: 1,
        duration_millis: 2,
        highest_write_id: 3,
    };
    applied(
        store,
        &[CompactionKind::Minor, CompactionKind::Major].map(|kind| Change::RecordCompaction(record(0, kind))),
    );
    assert_eq!(store.compactions().unwrap(), [record(1, CompactionKind::Minor), record(2, CompactionKind::Major)]);
}

/// Runs every check on a new, empty metastore that `$open` makes in a scratch directory.
macro_rules! contract {
    ($backend:ident, $open:expr) => {
        contract!($backend, $open, [
            objects_come_back_as_they_were_put,
            old_versions_stay_until_they_are_forgotten,
            filters_find_exactly_the_partitions_that_they_accept,
            a_failed_requirement_fails_the_whole_change,
            occupants_are_found_by_whole_names,
            the_journal_hides_a_commit_from_older_versions,
            write_ids_rise_and_settle,
            compactions_are_numbered_in_order
        ]);
    };
    ($backend:ident, $open:expr, [$($check:ident),*]) => {
        mod $backend {
            $(#[test]
            fn $check() {
                let scratch = tempfile::tempdir().unwrap();
                super::$check(&$open(scratch.path()));
            })*
        }
    };
}

fn open_sqlite(scratch: &std::path::Path) -> SqlMetastore {
    SqlMetastore::open_file(scratch.join("metastore.db"), &at("/warehouse"), Durability::Volatile, &[]).unwrap()
}

contract!(sqlite, super::open_sqlite);
