//! Round trips at any split size, and damaged files.

use arrow::array::AsArray;
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::*;
use crate::text::{write_date, write_decimal, write_timestamp, written};
use crate::time::NANOS_PER_DAY;

const EVERY_TYPE: &str = "b:boolean,ti:tinyint,si:smallint,i:int,bi:bigint,f:float,d:double,m:decimal(38,10),s:string,\
    v:varchar(3),c:char(4),bin:binary,dt:date,ts:timestamp,tz:timestamp with local time zone,\
    deep:array<struct<k:string,ys:map<int,array<date>>>>,u:uniontype<int,string>";
const STRINGS: &str = "a:string,b:string,c:string";
const CODECS: [&str; 7] = ["", "deflate", "gzip", "bzip2", "snappy", "lz4", "zstd"];

fn formats(codec: &str) -> Vec<FileSpec> {
    let with = |options: &[(&str, &str)], stored_as, serde: &str, columns| {
        let compress = (!codec.is_empty()).to_string();
        let common = [
            ("escape.delim", "\\"),
            ("hive.exec.compress.output", compress.as_str()),
            ("mapreduce.output.fileoutputformat.compress.codec", codec),
        ];
        let serde = format!("org.apache.hadoop.hive.serde2.{serde}");
        spec(stored_as, Some(&serde), columns, &[&common, options].concat())
    };
    let in_blocks = [("mapreduce.output.fileoutputformat.compress.type", "BLOCK")];
    let skipping = [("skip.header.line.count", "2"), ("skip.footer.line.count", "3")];
    vec![
        with(&[("field.delim", ",")], "textfile", "lazy.LazySimpleSerDe", EVERY_TYPE),
        with(&skipping, "textfile", "lazy.LazySimpleSerDe", EVERY_TYPE),
        with(
            &[("field.delim", "|~"), ("serialization.encoding", "GB18030")],
            "textfile",
            "MultiDelimitSerDe",
            EVERY_TYPE,
        ),
        with(&[], "textfile", "JsonSerDe", EVERY_TYPE),
        with(&skipping, "textfile", "OpenCSVSerde", STRINGS),
        with(&[("separatorChar", "é"), ("escapeChar", "\\")], "textfile", "OpenCSVSerde", STRINGS),
        with(&[], "sequencefile", "JsonSerDe", EVERY_TYPE),
        with(&in_blocks, "sequencefile", "lazy.LazySimpleSerDe", EVERY_TYPE),
        with(&in_blocks, "sequencefile", "lazybinary.LazyBinarySerDe", EVERY_TYPE),
        with(&[], "rcfile", "columnar.ColumnarSerDe", EVERY_TYPE),
        with(&[], "rcfile", "columnar.LazyBinaryColumnarSerDe", EVERY_TYPE),
    ]
}

/// Never NULL. Some formats cannot tell NULL from empty text, or an array of one NULL from none.
fn value(random: &mut StdRng, ty: &HiveType) -> Value {
    let days = random.random_range(-719_162..=2_932_896);
    let count = random.random_range(1..4);
    match ty {
        HiveType::Boolean => json!(random.random::<bool>()),
        HiveType::TinyInt => json!(random.random::<i8>()),
        HiveType::SmallInt => json!(random.random::<i16>()),
        HiveType::Int => json!(random.random::<i32>() >> random.random_range(0..32)),
        HiveType::BigInt => json!(random.random::<i64>() >> random.random_range(0..64)),
        HiveType::Float => json!(f32::from_bits(random.random()).to_string()),
        HiveType::Double => json!(f64::from_bits(random.random()).to_string()),
        HiveType::Decimal(_, scale) => {
            json!(written(|out| write_decimal(out, random.random::<i128>() >> random.random_range(2..128), *scale)))
        }
        HiveType::Binary => json!(["AA==", "/wAK", "DQoB"].choose(random)),
        HiveType::Date => json!(written(|out| write_date(out, days))),
        HiveType::Timestamp | HiveType::TimestampLocalTz => {
            json!(written(|out| write_timestamp(
                out,
                i128::from(days) * NANOS_PER_DAY + random.random_range(0..NANOS_PER_DAY)
            )))
        }
        HiveType::Array(element) => (0..count).map(|_| value(random, element)).collect(),
        HiveType::Map(key, item) => (0..count).map(|_| (value(random, key).to_string(), value(random, item))).collect(),
        HiveType::Struct(fields) => fields.iter().map(|field| (field.name.clone(), value(random, &field.ty))).collect(),
        HiveType::Union(types) => json!({ (count % 2).to_string(): value(random, &types[count % 2]) }),
        _ => json!(
            (0..2 * count)
                .flat_map(|_| ["a", "N", "é", "🐝", ",", "|", "\"", "\\", "\n", "\r", "\x01", "\x02"].choose(random))
                .join("")
        ),
    }
}

fn batches(spec: &FileSpec, seed: u64) -> Vec<RecordBatch> {
    let (mut random, ty) = (StdRng::seed_from_u64(seed), HiveType::Struct(spec.columns.clone().into()));
    let batches = (0..3).map(|_| {
        let rows = (0..random.random_range(0..6)).map(|_| {
            let mut row = value(&mut random, &ty);
            row.as_object_mut().unwrap().retain(|_, _| spec.storage.serde == CSV || random.random_ratio(5, 6));
            row.to_string()
        });
        let rows = crate::json::parse_array(rows.collect_vec().iter().map(|row| Some(&**row)), &ty, Zone::UTC).unwrap();
        rows.as_struct().into()
    });
    batches.collect()
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn rows_come_back_at_any_split_size(seed: u64, split in 3u64..300, codec in 0..2 * CODECS.len()) {
        for spec in formats(CODECS.get(codec).unwrap_or(&"")) {
            let (batches, notices) = (batches(&spec, seed), Notices::default());
            let file = write(&spec, &batches, &Notices::default()).unwrap();
            for split in [split, u64::MAX] {
                prop_assert_eq!(read(&spec, &file, split, &notices).unwrap(), rows_of(&spec, &batches), "{:?}", spec.storage);
            }
            prop_assert_eq!(notices.take(), Vec::<String>::new());
        }
    }

    #[test]
    fn damage_is_an_error_that_names_the_file(seed: u64, codec in 0..2 * CODECS.len()) {
        let mut random = StdRng::seed_from_u64(seed);
        for spec in formats(CODECS.get(codec).unwrap_or(&"")) {
            let whole = write(&spec, &batches(&spec, seed), &Notices::default()).unwrap();
            for _ in 0..20 {
                let mut bytes = whole.bytes.to_vec();
                if let Some(at) = (!bytes.is_empty()).then(|| random.random_range(0..bytes.len())) {
                    bytes[at] = *[0, 0x7f, 0x88, 0xff, random.random()].choose(&mut random).unwrap();
                    bytes.truncate(if random.random_ratio(1, 4) { at } else { usize::MAX });
                }
                if let Err(error) = read(&spec, &file(&whole.path, bytes), 500, &Notices::default()) {
                    prop_assert!(matches!(&error, Error::Corrupt { path, .. } if *path == whole.path), "{error}");
                }
            }
        }
    }
}

#[test]
fn a_cut_file_fails_and_an_empty_one_has_no_rows() {
    for spec in CODECS[1..].iter().flat_map(|codec| formats(codec)) {
        let whole = write(&spec, &batches(&spec, 3), &Notices::default()).unwrap();
        let read = |bytes: &[u8]| read(&spec, &file(&whole.path, bytes), u64::MAX, &Notices::default());
        assert!(read(&whole.bytes[..whole.bytes.len() - 1]).is_err(), "{spec:?}");
        assert_eq!(read(b"").unwrap(), [""; 0]);
    }
}

#[test]
fn files_of_many_windows_and_sync_marks_split_cleanly() {
    for spec in formats("").into_iter().filter(|spec| !spec.storage.serde.contains("MultiDelimit")) {
        let spec = FileSpec { columns: super::spec("textfile", None, STRINGS, &[]).columns, ..spec };
        let text = |row: usize| Some(format!("{row}\n{}", "x".repeat(row * 37 % 3000)));
        let column: ArrayRef = Arc::new((0..300).map(text).collect::<arrow::array::StringViewArray>());
        let batch = RecordBatch::try_new(crate::types::schema_of(&spec.columns), vec![column; 3]).unwrap();
        let batches: Vec<_> = (0..10).map(|part| batch.slice(30 * part, 30)).collect();
        let file = write(&spec, &batches, &Notices::default()).unwrap();
        for split in [250_000, u64::MAX] {
            assert!(read(&spec, &file, split, &Notices::default()).unwrap() == rows_of(&spec, &batches), "{spec:?}");
        }
    }
}
