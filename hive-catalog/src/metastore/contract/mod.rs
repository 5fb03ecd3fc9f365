//! What every metastore must do. A backend joins with one line at the end.
//!
//! Each check has a database of its own, so that all can share a server.

mod history;
mod objects;
mod servers;

use std::path::Path;

use hive_serde::HiveType;
use hive_serde::format::StorageFormat;

use super::*;
use crate::{BasicStatistics, Field, LAST_DDL_TIME, Owner, StorageDescriptor, TableKind};

struct Site<'a> {
    store: &'a dyn Metastore,
    root: Location,
    database: String,
}

fn root_in(scratch: &Path) -> Location {
    Location::from_path(&scratch.canonicalize().unwrap()).unwrap().join("warehouse")
}

fn owner() -> Owner {
    Owner { name: "ada".into(), is_role: false }
}

impl<'a> Site<'a> {
    fn new(store: &'a dyn Metastore, scratch: &Path) -> Self {
        let site = Self { store, root: root_in(scratch), database: format!("db{}", rand::random::<u64>()) };
        site.applied(&[Change::PutDatabase(site.own_database())]);
        site
    }

    fn own_database(&self) -> Database {
        Database {
            name: self.database.clone(),
            location: Some(self.root.join("é %")),
            owner: owner(),
            ..Database::default()
        }
    }

    fn table(&self, id: i64, name: &str) -> Table {
        let columns = vec![Field::new("c", HiveType::Int)];
        Table {
            id: TableId(id),
            name: TableName::new(&self.database, name),
            kind: TableKind::External,
            owner: owner(),
            location: Some(self.root.join(name)),
            storage: StorageDescriptor { columns, format: StorageFormat::text(), ..StorageDescriptor::default() },
            partition_keys: vec![Field::new("n", HiveType::Int), Field::new("s", HiveType::String)],
            properties: [("EXTERNAL", "TRUE"), ("bucketing_version", "2")]
                .map(|(key, value)| (key.into(), value.into()))
                .into(),
            ..Table::default()
        }
    }

    fn applied(&self, changes: &[Change]) -> Version {
        self.store.apply(changes).unwrap();
        self.store.version().unwrap()
    }

    /// Without what Hive's metastore adds by itself.
    fn stored(&self, at: Version, name: &TableName) -> Option<Table> {
        let table = self.store.table(at, name).unwrap()?;
        Some(Table { create_time: 0, properties: given(table.properties), ..table })
    }
}

fn given(mut properties: hive_serde::Properties) -> hive_serde::Properties {
    BasicStatistics::default().write(&mut properties);
    properties.retain(|key, _| ![LAST_DDL_TIME, "numFilesErasureCoded"].contains(&key.as_str()));
    properties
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

/// Runs checks on a metastore that `$open` makes, or connects to, with a scratch directory.
///
/// Hive's metastore keeps no `history`. That of Hive 2, and our service, give no `write_ids` either.
macro_rules! contract {
    ($(#[$attribute:meta])? $backend:ident, $open:expr) => {
        contract!($(#[$attribute])? $backend, $open, [objects, write_ids, history]);
    };
    ($(#[$attribute:meta])? $backend:ident, $open:expr, [$($group:ident),*]) => {
        contract!(@groups [$($attribute)?] $backend, $open, $($group)*);
    };
    (@groups $attribute:tt $backend:ident, $open:expr, $($group:ident)*) => {
        mod $backend {
            $(contract!(@$group $attribute $open);)*
        }
    };
    (@objects $attribute:tt $open:expr) => {
        contract!(@each $attribute $open, objects:
            objects_come_back_as_they_were_put
            a_table_keeps_its_id_and_partitions_when_it_is_altered
            filters_find_exactly_the_partitions_that_they_accept
            a_failed_requirement_fails_the_whole_change
            occupants_are_found_by_whole_names
            the_journal_hides_a_commit_from_older_versions
        );
    };
    (@write_ids $attribute:tt $open:expr) => {
        contract!(@each $attribute $open, objects: write_ids_rise_and_settle);
    };
    (@history $attribute:tt $open:expr) => {
        contract!(@each $attribute $open, history:
            old_versions_stay_until_they_are_forgotten
            any_name_and_place_can_be_kept
            trash_waits_for_older_versions
            a_closed_transaction_is_forgotten
            compactions_are_numbered_in_order
        );
    };
    (@each $attribute:tt $open:expr, $file:ident: $($check:ident)*) => {
        $(contract!(@test $attribute $open, $file $check);)*
    };
    (@test [$($attribute:meta)?] $open:expr, $file:ident $check:ident) => {
        #[test]
        $(#[$attribute])?
        fn $check() {
            let scratch = tempfile::tempdir().unwrap();
            super::$file::$check(&super::Site::new($open(scratch.path()).as_ref(), scratch.path()));
        }
    };
}

fn open_sqlite(scratch: &Path) -> Arc<dyn Metastore> {
    Arc::new(
        SqlMetastore::open_file(scratch.join("metastore.db"), &root_in(scratch), Durability::Volatile, &[]).unwrap(),
    )
}

contract!(sqlite, super::open_sqlite);
contract!(
    #[ignore = "needs TEST_DATABASE_URL"]
    database_server,
    super::servers::database
);
contract!(our_service, super::servers::our_service, [objects]);
contract!(
    #[ignore = "needs HIVE_2_METASTORE"]
    hive_2,
    super::servers::apache_hive::<2>,
    [objects]
);
contract!(
    #[ignore = "needs HIVE_3_METASTORE"]
    hive_3,
    super::servers::apache_hive::<3>,
    [objects, write_ids]
);
contract!(
    #[ignore = "needs HIVE_4_METASTORE"]
    hive_4,
    super::servers::apache_hive::<4>,
    [objects, write_ids]
);
