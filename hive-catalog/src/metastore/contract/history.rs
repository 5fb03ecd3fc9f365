//! The checks for the backends that are wholly ours.

use super::objects::intent_in;
use super::*;
use crate::Error;
use crate::acid::CompactionKind;

pub(super) fn old_versions_stay_until_they_are_forgotten(site: &Site) {
    let Site { store, database, .. } = site;
    let (old, all) = (site.table(1, "old"), PartitionFilter::default());
    let created = site.applied(&[put_table(&old), put_partition(&old, "1", "a")]);
    let renamed = site.applied(&[put_table(&site.table(1, "new"))]);
    let dropped = site.applied(&[Change::DropTable(old.id), Change::Forget(renamed)]);
    assert!(matches!(store.table_names(created, database).as_deref(), Ok([]) | Err(Error::Invalid(_))));
    assert_eq!(store.table_names(renamed, database).unwrap(), ["new"]);
    assert_eq!(store.partition_names(renamed, old.id, &all).unwrap(), ["n=1/s=a"]);
    assert!(store.table_names(dropped, database).unwrap().is_empty());
    assert!(store.partition_names(dropped, old.id, &all).unwrap().is_empty());
}

pub(super) fn any_name_and_place_can_be_kept(site: &Site) {
    let mut table = Table { location: Location::parse("s3a://bucket/é %").ok(), create_time: 7, ..site.table(1, "t") };
    table.storage.columns.push(Field::new("a:b", HiveType::Int));
    assert_eq!(site.store.table(site.applied(&[put_table(&table)]), &table.name).unwrap(), Some(table));
}

pub(super) fn trash_waits_for_older_versions(site: &Site) {
    let commit = site.store.begin_commit("owner", &intent_in(&site.root), &[]).unwrap();
    let (before, after) = (site.store.version().unwrap(), site.applied(&[Change::EndCommit(commit)]));
    assert!(site.store.expired_trash(before, 10).unwrap().is_empty());
    assert_eq!(site.store.expired_trash(after, 10).unwrap().len(), 1);
}

pub(super) fn a_closed_transaction_is_forgotten(Site { store, .. }: &Site) {
    let record = TransactionRecord { owner: "owner".into(), started: 7, ..TransactionRecord::default() };
    let (id, _) = store.open_transaction(&record, &[TableId(1)]).unwrap();
    assert_eq!(store.transactions().unwrap(), [TransactionRecord { id, ..record }]);
    store.close_transaction(id).unwrap();
    assert!(store.transactions().unwrap().is_empty());
}

pub(super) fn compactions_are_numbered_in_order(site: &Site) {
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
        in_hive: None,
    };
    site.applied(&[CompactionKind::Minor, CompactionKind::Major].map(|kind| Change::RecordCompaction(record(0, kind))));
    assert_eq!(site.store.compactions().unwrap(), [record(1, CompactionKind::Minor), record(2, CompactionKind::Major)]);
}
