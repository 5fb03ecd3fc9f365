//! No DROP or OVERWRITE reaches outside its own table, partition or directory.

use std::os::unix::fs::symlink;

use super::lab::{Lab, partitioned, plain};
use crate::*;

fn placed(lab: &Lab, table: Table, path: &str) {
    lab.create(Table { location: Some(lab.top.join(path)), ..table });
}

fn drop_table(lab: &Lab, name: &str) -> Vec<String> {
    let transaction = lab.begin();
    transaction.drop_table(&transaction.named(name).unwrap(), true).unwrap();
    transaction.notices().take()
}

fn export(lab: &Lab, path: &str) -> Result<()> {
    let target = WriteTarget { destination: Destination::Directory(lab.top.join(path)), mode: WriteMode::Overwrite };
    lab.begin().write(target, &["exported"])
}

fn link(lab: &Lab, path: &str, target: &str) {
    symlink(lab.top.join(target).path(), lab.top.join(path).path()).unwrap();
}

#[test]
fn the_warehouse_and_what_holds_it_are_never_emptied() {
    let lab = Lab::new();
    lab.create(plain("t"));
    lab.begin().insert("t", &["kept"]).unwrap();
    link(&lab, "abroad/link", "warehouse");
    Warehouse::open(&lab.top.join("other"), &Default::default()).unwrap();
    let tree = lab.tree("");
    for path in ["warehouse", "other", "", "abroad/link", "warehouse/.hive", "abroad/link/.hive/readers"] {
        assert!(export(&lab, path).unwrap_err().to_string().contains("warehouse"), "{path}");
        placed(&lab, plain("over"), path);
        lab.begin().overwrite("over", &["x"]).unwrap_err();
        lab.begin().truncate(&lab.begin().named("over").unwrap(), &PartitionFilter::default(), true).unwrap_err();
        assert!(drop_table(&lab, "over")[0].contains("were not removed"));
    }
    assert_eq!((lab.tree(""), lab.rows("t")), (tree, vec!["kept".to_owned()]));
}

#[test]
fn names_and_values_cannot_climb() {
    let lab = Lab::new();
    lab.begin().create_table(plain("..")).unwrap_err();
    lab.create(partitioned("a/b"));
    let (transaction, table) = (lab.begin(), lab.begin().named("a/b").unwrap());
    transaction.add_partitions(&table, vec![Partition::new(&table, vec!["../..".into()])], false).unwrap();
    assert_eq!(lab.paths("warehouse"), ["a-47-b", "a-47-b/p=..%2F.."]);
}

#[test]
fn a_table_inside_another_survives_it() {
    let lab = Lab::new();
    placed(&lab, plain("outer"), "data");
    placed(&lab, plain("inner"), "data/deep/inner");
    lab.put("data/deep/own", "own");
    lab.begin().insert("inner", &["kept"]).unwrap();
    link(&lab, "abroad/link", "data");
    for refusal in [lab.begin().overwrite("outer", &["x"]), export(&lab, "data/deep"), export(&lab, "abroad/link")] {
        assert!(refusal.unwrap_err().to_string().contains("it holds table default."));
    }
    assert!(drop_table(&lab, "outer")[0].contains("table default.inner"));
    assert_eq!(lab.paths("data"), ["deep", "deep/inner", "deep/inner/000000_0"]);
}

#[test]
fn a_shared_directory_goes_only_with_the_table_whose_own_it_is() {
    let lab = Lab::new();
    lab.create(plain("owner"));
    lab.begin().insert("owner", &["kept"]).unwrap();
    placed(&lab, plain("guest"), "warehouse/owner");
    placed(&lab, Table { kind: TableKind::External, ..plain("onlooker") }, "warehouse/owner");
    drop_table(&lab, "guest");
    assert_eq!(lab.rows("owner"), ["kept"]);
    assert!(drop_table(&lab, "owner").is_empty() && lab.paths("warehouse").is_empty());
}

#[test]
fn links_go_without_what_they_point_to() {
    let lab = Lab::new();
    lab.put("elsewhere/file", "kept");
    lab.create(plain("t"));
    link(&lab, "warehouse/t/link", "elsewhere");
    lab.begin().overwrite("t", &["new"]).unwrap();
    link(&lab, "warehouse/t/link", "elsewhere");
    assert_eq!(lab.rows("t"), ["kept", "new"]);
    drop_table(&lab, "t");
    link(&lab, "warehouse/t", "elsewhere");
    lab.create(plain("t"));
    drop_table(&lab, "t");
    assert_eq!(lab.paths(""), ["abroad", "elsewhere", "elsewhere/file", "warehouse"]);
}

#[test]
fn a_database_takes_only_its_managed_tables_with_it() {
    let lab = Lab::new();
    lab.begin().create_database(Database { name: "db".into(), ..Database::default() }).unwrap();
    for (name, kind) in [("managed", TableKind::Managed), ("external", TableKind::External)] {
        lab.create(Table { name: TableName::new("db", name), kind, ..Table::default() });
    }
    lab.put("warehouse/db.db/notes", "kept");
    lab.begin().drop_database("db", false).unwrap_err();
    lab.begin().drop_database("DB", true).unwrap();
    assert_eq!(lab.paths("warehouse/db.db"), ["external", "notes"]);
}

#[test]
fn overwritten_files_stay_in_the_trash_for_the_stated_time() {
    let lab = Lab::new();
    lab.create(plain("t"));
    lab.put("warehouse/t/_SUCCESS", "");
    lab.begin().insert("t", &["first"]).unwrap();
    lab.begin().overwrite("t", &["second"]).unwrap();
    lab.begin_with(&[("fs.trash.interval", "0")]).overwrite("t", &["third"]).unwrap();
    assert_eq!(lab.tree("warehouse/.trash").into_values().flatten().collect::<Vec<_>>(), ["first"]);
    assert_eq!(lab.paths("warehouse/t"), ["000000_0", "_SUCCESS"]);
}
