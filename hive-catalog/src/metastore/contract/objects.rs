//! The checks for every backend.

use std::ops::Bound::{Excluded, Included, Unbounded};

use super::*;
use crate::{Bucketing, Constraint, ConstraintKind, DataFile, Error, KeyFilter, KeyRanges, Resource, Skew, SortColumn};

pub(super) fn objects_come_back_as_they_were_put(site: &Site) {
    let Site { store, database, .. } = site;
    let function = Function {
        database: database.clone(),
        name: "f".into(),
        class_name: "a.B".into(),
        resources: vec![Resource::Jar("file:/a.jar".into()), Resource::File("file:/b".into())],
        owner: owner(),
        create_time: 0,
    };
    let mut table = site.table(1, "t");
    let nested = Field::new("m", "map<string,struct<x:decimal(9,2)>>".parse().unwrap());
    table.storage.columns.push(Field { comment: Some("it's ä map".into()), ..nested });
    let sorted_by = vec![SortColumn { name: "c".into(), ascending: false }];
    table.storage.bucketing = Some(Bucketing { columns: vec!["c".into()], count: 4, sorted_by });
    table.storage.skew =
        Some(Skew { columns: vec!["c".into()], values: vec![vec!["1".into()]], stored_as_directories: false });
    table.storage.serde_properties.insert("field.delim".into(), "\u{1}".into());
    let Change::PutPartition { name, partition, .. } = put_partition(&table, "1", "a/b=%41") else { unreachable!() };
    let now = site.applied(&[
        Change::PutFunction(function.clone()),
        put_table(&table),
        put_partition(&table, "1", "a/b=%41"),
    ]);

    let found = store.database(now, database).unwrap().unwrap();
    assert_eq!(Database { create_time: 0, ..found }, site.own_database());
    let functions = store.functions(now, database).unwrap().into_iter();
    assert_eq!(functions.map(|found| Function { create_time: 0, ..found }).collect::<Vec<_>>(), [function]);
    let found = store.partitions(now, table.id, &["n=2/s=absent".to_owned(), name]).unwrap().into_iter();
    let found = found.map(|found| Partition { create_time: 0, properties: given(found.properties), ..found });
    assert_eq!(found.collect::<Vec<_>>(), [partition]);
    assert_eq!(site.stored(now, &table.name).as_ref(), Some(&table));
    assert_eq!(store.tables(now, database).unwrap().pop().unwrap().storage, table.storage);

    let now = site.applied(&[Change::DropTable(table.id), Change::DropDatabase(database.clone())]);
    assert!(!store.database_names(now).unwrap().contains(database));
    assert!(store.table(now, &table.name).unwrap().is_none() && store.functions(now, database).unwrap().is_empty());
}

pub(super) fn a_table_keeps_its_id_and_partitions_when_it_is_altered(site: &Site) {
    let key = |name: &str| {
        let (name, kind, columns) = (format!("{name}_{}", site.database), ConstraintKind::PrimaryKey, vec!["c".into()]);
        vec![Constraint { name, kind, columns, enabled: false, validated: false, rely: true }]
    };
    let mut old = Table { constraints: key("first"), ..site.table(1, "old") };
    old.properties.insert("unset".into(), "soon".into());
    let now = site.applied(&[put_table(&old), put_partition(&old, "1", "a"), put_partition(&old, "2", "a")]);
    assert_eq!(site.stored(now, &old.name).as_ref(), Some(&old));

    let mut new = Table { constraints: key("second"), ..site.table(1, "new") };
    new.storage.columns.push(Field::new("added", HiveType::Date));
    let dropped = Change::DropPartition { table: new.id, name: "n=2/s=a".into() };
    let now = site.applied(&[put_table(&new), put_partition(&new, "1", "a"), dropped]);
    assert_eq!(site.store.table_names(now, &site.database).unwrap(), ["new"]);
    assert_eq!(site.stored(now, &new.name).as_ref(), Some(&new));
    let names = site.store.partition_names(now, new.id, &PartitionFilter::default()).unwrap();
    assert_eq!(names, ["n=1/s=a"]);
    let partition = site.store.partitions(now, new.id, &names).unwrap().remove(0);
    assert_eq!((partition.location, &*partition.storage), (Some(site.root.join("new/n=1/s=a")), &new.storage));
}

pub(super) fn filters_find_exactly_the_partitions_that_they_accept(site: &Site) {
    let table = site.table(1, "t");
    let numbers = (-3..20).map(|n| n.to_string()).chain(["007", "1970-01-08", "x"].map(String::from));
    let partitions = numbers.flat_map(|n| ["7", "a", "b"].map(|s| put_partition(&table, &n, s)));
    let now = site.applied(&[put_table(&table)].into_iter().chain(partitions).collect::<Vec<_>>());
    let names = |tests: &[(usize, &KeyRanges)]| {
        let tests = tests.iter().map(|(key, ranges)| KeyFilter { key: *key, ranges: (*ranges).clone() });
        site.store.partition_names(now, table.id, &PartitionFilter(tests.collect())).unwrap()
    };
    let one_of = |values: &[&str]| {
        KeyRanges::Text(values.iter().map(|value| (Included(value.to_string()), Included(value.to_string()))).collect())
    };
    let seven = KeyRanges::Number(vec![(Included(7), Included(7))]);
    let after_a = KeyRanges::Text(vec![(Excluded("a".into()), Unbounded)]);
    let before_a = KeyRanges::Text(vec![(Unbounded, Excluded("a".into()))]);
    let ends = KeyRanges::Number(vec![(Unbounded, Excluded(-2)), (Excluded(18), Unbounded)]);
    assert_eq!(names(&[(1, &after_a), (0, &seven)]), ["n=007/s=b", "n=1970-01-08/s=b", "n=7/s=b", "n=x/s=b"]);
    assert_eq!(names(&[(0, &ends), (1, &before_a)]), ["n=-3/s=7", "n=19/s=7", "n=x/s=7"]);
    assert_eq!(names(&[(0, &one_of(&["1", "X"])), (1, &one_of(&["b", "7", "."]))]), ["n=1/s=7", "n=1/s=b"]);
    assert_eq!(names(&[(1, &one_of(&["a"]))]).len(), 26);
    assert_eq!(names(&[(1, &after_a), (0, &KeyRanges::Number(vec![(Unbounded, Unbounded)]))]).len(), 26);
    assert!(names(&[(1, &one_of(&[]))]).is_empty());
    let all = names(&[]);
    let found = site.store.partitions(now, table.id, &all).unwrap();
    assert_eq!((all.len(), found.iter().map(|partition| partition.name(&table)).collect()), (78, all));
}

pub(super) fn a_failed_requirement_fails_the_whole_change(site: &Site) {
    let (store, table) = (site.store, site.table(1, "t"));
    let only = |n: &str| PartitionFilter::matching(&[Some(n.to_owned())]);
    let since = site.applied(&[put_table(&table), put_partition(&table, "1", "a")]);
    assert!(store.partition_names(since, table.id, &only("2")).unwrap().is_empty());
    site.applied(&[put_partition(&table, "2", "a")]);
    let requiring = |n: &str| {
        let requirement =
            Change::RequireUnchanged { table: table.id, name: table.name.clone(), filter: only(n), since };
        store.apply(&[put_partition(&table, "3", "a"), requirement])
    };
    let count =
        || store.partition_names(store.version().unwrap(), table.id, &PartitionFilter::default()).unwrap().len();
    assert!(matches!(requiring("2"), Err(Error::Conflict(_))));
    assert_eq!(count(), 2);
    requiring("1").unwrap();
    assert_eq!(count(), 3);
}

pub(super) fn occupants_are_found_by_whole_names(site: &Site) {
    let (inside, beside) = (site.table(1, "t"), site.table(2, "t2"));
    let now = site.applied(&[put_table(&inside), put_table(&beside), put_partition(&inside, "1", "a")]);
    site.store.tables(now, &site.database).unwrap();
    let found: Vec<_> = site.store.occupants(&site.root.join("t")).unwrap().iter().map(Occupant::to_string).collect();
    assert_eq!(found, [format!("table {}", inside.name), format!("partition n=1/s=a of {}", inside.name)]);
}

pub(super) fn intent_in(root: &Location) -> Intent {
    let (from, to) = (root.join("t/a"), root.join("trash/a"));
    let file = DataFile { location: from.clone(), size: 1, modified: 2, id: u64::MAX };
    Intent {
        steps: vec![Step::MakeDirectory(root.join("trash")), Step::Rename { from, to: to.clone() }],
        moves: vec![Move { entry: Entry { file, is_directory: false }, to }],
        trash: vec![TrashFolder { location: root.join("trash"), expires: 10 }],
    }
}

pub(super) fn the_journal_hides_a_commit_from_older_versions(Site { store, root, .. }: &Site) {
    let intent = intent_in(root);
    let (commit, before) = (store.begin_commit("owner", &intent, &[]).unwrap(), store.version().unwrap());
    assert_eq!(store.unfinished_commits().unwrap(), [(commit, "owner".to_owned())]);
    assert_eq!(store.steps(commit).unwrap(), intent.steps);
    assert_eq!(store.moves(before, &root.join("t")).unwrap(), intent.moves);
    store.apply(&[Change::EndCommit(commit)]).unwrap();
    let after = store.version().unwrap();
    store.apply(&[Change::EndCommit(commit), Change::Forget(before)]).unwrap();
    assert!(store.unfinished_commits().unwrap().is_empty() && store.steps(commit).unwrap().is_empty());
    assert_eq!(store.moves(before, &root.join("t")).unwrap(), intent.moves);
    assert_eq!(store.moves(before, &root.join("trash/a")).unwrap(), intent.moves);
    assert!(store.moves(after, &root.join("t")).unwrap().is_empty());
    assert!(store.expired_trash(after, 9).unwrap().is_empty());
    assert_eq!(store.expired_trash(after, 10).unwrap(), [root.join("trash")]);
    store.forget_trash(&root.join("trash")).unwrap();
    assert!(store.expired_trash(after, 10).unwrap().is_empty());
}

pub(super) fn write_ids_rise_and_settle(site: &Site) {
    let (store, table, record) =
        (site.store, TableId(1), TransactionRecord { user: "ada".into(), ..Default::default() });
    site.applied(&[put_table(&site.table(1, "t")), put_table(&site.table(2, "u"))]);
    site.applied(&[Change::RaiseWriteId { table, id: 5 }, Change::RaiseWriteId { table, id: 2 }]);
    let (first, first_ids) = store.open_transaction(&record, &[table, TableId(2)]).unwrap();
    let (second, second_ids) = store.open_transaction(&record, &[table]).unwrap();
    assert_eq!((first_ids, second_ids), (vec![6, 1], vec![7]));
    site.applied(&[Change::CommitTransaction(second)]);
    assert_eq!(store.settled_write_id(table).unwrap(), 5);
    assert!(store.abort_transaction(first).unwrap() && !store.abort_transaction(second).unwrap());
    assert!(matches!(store.apply(&[Change::CommitTransaction(first)]), Err(Error::Aborted(_))));
    assert_eq!(store.settled_write_id(table).unwrap(), 7);
    let listed = store.transactions().unwrap().into_iter().filter(|open| [first, second].contains(&open.id));
    assert_eq!(listed.map(|open| (open.id, open.aborted, open.user)).collect::<Vec<_>>(), [(first, true, record.user)]);
}
