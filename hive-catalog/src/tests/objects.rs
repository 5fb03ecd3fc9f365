//! What is particular to object stores. The faults and the random statements run on them too.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::TryStreamExt;
use futures::executor::block_on;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};

use super::bucket::{LARGEST_COPY, PAGE, PART_BYTES};
use super::lab::{Lab, Storage, partitioned, plain};
use crate::*;

/// The keys below `top/warehouse`, as another engine sees them.
fn keys(lab: &Lab) -> Vec<String> {
    let objects = block_on(lab.cloud.bucket(&lab.top).list(None).try_collect::<Vec<_>>()).unwrap();
    let keys = objects.iter().filter_map(|object| object.location.as_ref().strip_prefix("top/warehouse/"));
    keys.filter(|key| !key.is_empty() && !key.starts_with('.')).map(str::to_owned).collect()
}

fn requests(lab: &Lab, work: impl FnOnce()) -> usize {
    let count = Arc::new(AtomicUsize::new(0));
    let counter = count.clone();
    *lab.files.hook.write() = Some(Box::new(move || counter.fetch_add(1, Ordering::SeqCst) < usize::MAX));
    work();
    *lab.files.hook.write() = None;
    count.load(Ordering::SeqCst)
}

#[test]
fn only_an_empty_directory_has_a_marker() {
    let lab = Lab::on(Storage::S3);
    lab.create(partitioned("t"));
    assert_eq!(keys(&lab), ["t/"]);
    lab.begin().insert("t", &["a1", "b1"]).unwrap();
    assert_eq!(keys(&lab), ["t/p=a/000000_0", "t/p=b/000000_0"]);
    let table = lab.begin().named("t").unwrap();
    lab.begin().truncate(&table, &PartitionFilter::matching(&[Some("a".to_owned())]), false).unwrap();
    lab.begin().rename("t", "u").unwrap();
    assert_eq!(keys(&lab), ["u/p=a/", "u/p=b/000000_0"]);
    lab.begin().drop_table(&lab.begin().named("u").unwrap(), true).unwrap();
    assert_eq!(keys(&lab), [""; 0]);
}

#[test]
fn the_markers_of_other_programs_are_no_files_and_go_with_their_table() {
    let lab = Lab::on(Storage::S3);
    lab.create(plain("t"));
    let (bucket, top) = (lab.cloud.bucket(&lab.top), Path::from("top/warehouse/t"));
    let sub = top.clone().join("sub");
    for (key, text) in [(sub.clone().join(""), ""), (sub.join("f"), "a1"), (top.join("empty").join(""), "")] {
        block_on(bucket.put(&key, text.into())).unwrap();
    }
    assert_eq!(lab.paths("warehouse/t"), ["empty", "sub", "sub/f"]);
    assert_eq!(lab.rows("t"), ["a1"]);
    lab.begin().drop_table(&lab.begin().named("t").unwrap(), false).unwrap();
    assert_eq!(keys(&lab), [""; 0]);
}

#[test]
fn a_listing_of_many_pages_is_whole() {
    let lab = Lab::on(Storage::S3);
    lab.create(plain("t"));
    let rows: Vec<_> = (100..100 + 3 * PAGE).map(|number| number.to_string()).collect();
    rows.iter().for_each(|row| drop(lab.put(&format!("warehouse/t/%20 #{row}"), row)));
    assert_eq!(lab.rows("t"), rows);
}

#[test]
fn an_object_too_large_for_one_request_is_sent_and_moved_in_parts() {
    let lab = Lab::on(Storage::S3);
    lab.create(plain("t"));
    for length in [PART_BYTES, PART_BYTES + 1, 2 * PART_BYTES, 3 * LARGEST_COPY] {
        let row: String = (0..)
            .flat_map(|number: u32| number.to_string().into_bytes())
            .map(char::from)
            .take(length as usize)
            .collect();
        lab.begin().overwrite("t", &[&row]).unwrap();
        assert_eq!(lab.rows("t"), [row]);
    }
}

#[test]
fn an_open_file_is_followed_between_two_reads() {
    let lab = Lab::on(Storage::S3);
    lab.create(plain("t"));
    let size = 2 << 20;
    let directory = lab.put("warehouse/t/000000_0", &"a".repeat(size)).parent().unwrap();
    let reader = lab.begin();
    let file = reader.open(&reader.files(&directory).unwrap().unwrap()[0]).unwrap();
    assert_eq!(file.read(0..1).unwrap(), "a");
    lab.begin().rename("t", "u").unwrap();
    lab.begin().overwrite("u", &["b".repeat(size)]).unwrap();
    lab.begin().rename("u", "t").unwrap();
    assert_eq!(file.read(size as u64 - 1..size as u64).unwrap(), "a");
}

#[test]
fn a_file_that_another_program_replaces_is_not_mixed_with_the_new_one() {
    for replacement in ["b1", "b"] {
        let lab = Lab::on(Storage::S3);
        lab.create(plain("t"));
        let location = lab.put("warehouse/t/f", "a1");
        let reader = lab.begin();
        let listed = reader.files(&location).unwrap().unwrap();
        block_on(lab.cloud.bucket(&lab.top).put(&location.path().into(), replacement.into())).unwrap();
        assert!(reader.lines(&listed).unwrap_err().to_string().contains("another program"));
    }
}

#[test]
fn a_file_that_another_program_puts_there_after_a_kill_is_not_undone() {
    let lab = Lab::on(Storage::S3);
    lab.create(plain("t"));
    lab.begin().insert("t", &["a1"]).unwrap();
    let (bucket, key) = (lab.cloud.bucket(&lab.top), Path::from("top/warehouse/t/000000_0"));
    let (watched, watched_key) = (bucket.clone(), key.clone());
    *lab.files.hook.write() = Some(Box::new(move || block_on(watched.head(&watched_key)).is_ok()));
    lab.begin().overwrite("t", &["b1"]).unwrap_err();
    *lab.files.hook.write() = None;
    block_on(bucket.put(&key, "foreign".into())).unwrap();
    assert!(lab.begin().insert("t", &["c1"]).unwrap_err().to_string().contains("could not be undone"));
    assert_eq!(lab.tree("warehouse/t")["000000_0"].as_deref(), Some("foreign"));
    assert_eq!(lab.rows("t"), ["a1"]);
}

#[test]
fn requests_grow_only_with_what_is_read_or_written() {
    let lab = Lab::on(Storage::S3);
    lab.create(partitioned("t"));
    let rows: Vec<_> = ('a'..='z').map(|letter| format!("{letter}1")).collect();
    let writing = requests(&lab, || lab.begin().insert("t", &rows).unwrap());
    assert!(writing < 10 * rows.len(), "{writing}");
    assert_eq!(requests(&lab, || assert_eq!(lab.rows("t/q"), ["q1"])), 2);
}

#[test]
fn the_guards_know_every_spelling() {
    let lab = Lab::on(Storage::S3);
    lab.create(plain("t"));
    lab.begin().insert("t", &["kept"]).unwrap();
    lab.put("other/.hive/scratch/f", "");
    lab.create(Table { location: Some(Location::parse("s3n://near/data/u").unwrap()), ..plain("u") });
    lab.begin().insert("u", &["kept"]).unwrap();
    for path in ["", "top", "top/warehouse", "data", "top/warehouse/.hive", "top/warehouse/.trash", "top/other"] {
        let destination = Destination::Directory(Location::parse(&format!("s3://near/{path}")).unwrap());
        let refusal = lab.begin().write(WriteTarget { destination, mode: WriteMode::Overwrite }, &["x"]).unwrap_err();
        assert!(refusal.to_string().starts_with("cannot overwrite"), "{path}: {refusal}");
    }
    lab.create(Table {
        location: Some(Location::parse("s3n://near/top/warehouse/t/inner").unwrap()),
        ..plain("inner")
    });
    lab.begin().insert("inner", &["spared"]).unwrap();
    lab.begin().drop_table(&lab.begin().named("t").unwrap(), true).unwrap();
    assert_eq!(keys(&lab), ["t/inner/000000_0"]);
}
