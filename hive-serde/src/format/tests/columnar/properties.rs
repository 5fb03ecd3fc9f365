//! Round trips at any split size, pruning that loses no row, and damaged files.

use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::*;

const COMMON_TYPES: &str = "b:boolean,ti:tinyint,si:smallint,i:int,bi:bigint,f:float,d:double,money:decimal(9,2),\
    wide:decimal(38,10),s:string,v:varchar(3),c:char(4),bin:binary,dt:date,ts:timestamp,\
    deep:array<struct<k:string,at:timestamp,ys:map<string,array<date>>>>";
const UNION: &str = "u:uniontype<int,string,array<double>>";

/// Each option takes one of its values.
fn random_spec(random: &mut StdRng, format: &str) -> FileSpec {
    let (columns, choices): (String, &[(&str, &[&str])]) = match format {
        "orc" => (
            format!("{COMMON_TYPES},tz:timestamp with local time zone,{UNION}"),
            &[
                ("orc.compress", &["none", "zlib", "snappy", "lz4", "zstd"]),
                ("orc.compress.size", &["100", "1000", ""]),
                ("orc.row.index.stride", &["0", "7", "100", ""]),
                ("orc.stripe.row.count", &["250", ""]),
                ("orc.write.format", &["0.11", "", ""]),
                ("orc.encoding.strategy", &["speed", "compression", ""]),
                ("orc.bloom.filter.columns", &["*", ""]),
            ],
        ),
        "parquet" => (
            COMMON_TYPES.to_owned(),
            &[
                ("parquet.compression", &["", "snappy", "gzip", "zstd", "lz4"]),
                ("parquet.page.row.count.limit", &["50", ""]),
                ("parquet.writer.version", &["v1", "v2"]),
                ("parquet.enable.dictionary", &["true", "true", "false"]),
                ("parquet.dictionary.page.size", &["40", ""]),
                ("parquet.bloom.filter.columns", &["i,bi,ti,s", ""]),
            ],
        ),
        _ => (
            format!("{COMMON_TYPES},{UNION}"),
            &[
                ("hive.exec.compress.output", &["true"]),
                ("avro.output.codec", &["null", "null", "deflate", "snappy", "bzip2", "zstandard"]),
            ],
        ),
    };
    let options = choices.iter().map(|(name, values)| (*name, *values.choose(random).unwrap())).collect_vec();
    spec(format, None, &columns, &options)
}

/// Slices, so that offsets do not start at zero.
fn random_batches(random: &mut StdRng, spec: &FileSpec, most_rows: usize) -> Vec<RecordBatch> {
    let tick = if spec.storage.is_avro() { 1_000_000 } else { *[1, 1000].choose(random).unwrap() };
    let batches = (0..3).map(|_| {
        let rows = random.random_range(0..most_rows);
        let columns =
            spec.columns.iter().map(|column| random::array(random, &column.ty, rows + 3, tick).slice(2, rows));
        RecordBatch::try_new(crate::types::schema_of(&spec.columns), columns.collect()).unwrap()
    });
    batches.collect()
}

fn sample(seed: u64, format: &str, most_rows: usize) -> (StdRng, FileSpec, Vec<RecordBatch>, MemoryFile) {
    let mut random = StdRng::seed_from_u64(seed);
    let spec = random_spec(&mut random, format);
    let batches = random_batches(&mut random, &spec, most_rows);
    let file = write(&spec, &batches, &Notices::default()).unwrap();
    (random, spec, batches, file)
}

proptest! {
    #![proptest_config(crate::seeded(10))]

    #[test]
    fn rows_come_back_at_any_split_size(seed: u64, splits in 1u64..12) {
        for format in ["orc", "parquet", "avro"] {
            let (_, spec, batches, file) = sample(seed, format, 400);
            let rows = read(&spec, &file, file.size() / splits + 1, &Notices::default()).unwrap();
            let difference = rows.into_iter().zip_longest(rows_of(&spec, &batches)).find(|pair| pair.as_ref().left() != pair.as_ref().right());
            prop_assert_eq!(difference, None, "{} {:?}", format, spec.properties);
        }
    }

    #[test]
    fn any_rows_of_any_columns_can_be_picked(seed: u64) {
        for format in ["orc", "parquet"] {
            let (mut random, spec, batches, file) = sample(seed, format, 400);
            let all = arrow::compute::concat_batches(&batches[0].schema(), &batches).unwrap();
            let whole = ReadRequest::new(Arc::new(file), (0..spec.columns.len()).collect());
            let request = ReadRequest { batch_size: random.random_range(20..200), is_local: true, ..whole };
            let (mut lazy, mut first) = (Formats::default().bind(spec.clone()).unwrap().read_lazily(request).unwrap(), 0);
            while let Some(rows) = lazy.advance().unwrap() {
                for (index, column) in spec.columns.iter().enumerate() {
                    let Some(&Some(share)) = [None, Some(0.02), Some(0.1), Some(0.9)].choose(&mut random) else { continue };
                    let wanted = (0..rows as u32).filter(|_| random.random_bool(share)).collect_vec();
                    let picked = lazy.field(index, Some(&wanted)).unwrap().to_array().unwrap();
                    let [picked, all] = [&picked, all.column(index)].map(|array| Printer::new(array, &column.ty, spec.time_zone).unwrap());
                    let is_same = |(place, row): (usize, &u32)| picked.text(place) == all.text(first + *row as usize);
                    prop_assert!(wanted.iter().enumerate().all(is_same), "{} {:?} {:?}", format, column, spec.properties);
                }
                first += rows;
            }
            prop_assert_eq!(first, all.num_rows());
        }
    }

    #[test]
    fn pruning_keeps_the_wanted_row_and_the_rows_numbers(seed: u64) {
        for format in ["orc", "parquet"] {
            let (mut random, spec, batches, file) = sample(seed, format, 60);
            let (format, rows) = (Formats::default().bind(spec.clone()).unwrap(), rows_of(&spec, &batches));
            let all = arrow::compute::concat_batches(&batches[0].schema(), &batches).unwrap();
            for (index, column) in all.columns().iter().enumerate().filter(|(index, _)| spec.columns[*index].ty.is_primitive()) {
                let Some(&row) = (0..rows.len()).filter(|row| column.is_valid(*row)).collect_vec().choose(&mut random) else { continue };
                let kept = read_where(&*format, &spec, &file, index, column.slice(row, 1));
                prop_assert!(kept.iter().any(|(number, _)| *number == row), "{} in {:?}", rows[row], spec.columns[index]);
                prop_assert!(kept.iter().all(|(number, text)| *text == rows[*number]));
            }
        }
    }

    #[test]
    fn damage_is_an_error_that_names_the_file(seed: u64) {
        for format in ["orc", "parquet", "avro"] {
            let (mut random, spec, _, whole) = sample(seed, format, 8);
            for _ in 0..25 {
                let mut bytes = whole.bytes.to_vec();
                let at = random.random_range(0..bytes.len());
                bytes[at] = *[0, 0x7f, 0x80, 0xff, random.random()].choose(&mut random).unwrap();
                if let Err(error) = read(&spec, &file("damaged", bytes), whole.size() / 2 + 1, &Notices::default()) {
                    prop_assert!(error.to_string().contains("damaged"), "{error}");
                }
            }
            let cut = file("cut", &whole.bytes[..random.random_range(4..whole.bytes.len() - 1) | 1]);
            if let Ok(rows) = read_all(&spec, &cut) {
                prop_assert!(format == "avro" && read_all(&spec, &whole).unwrap().starts_with(&rows));
            }
        }
    }

    #[test]
    fn long_runs_of_integers_come_back(seed: u64) {
        let mut random = StdRng::seed_from_u64(seed);
        let spec = FileSpec { columns: vec![Column::new("n", HiveType::BigInt)], ..random_spec(&mut random, "orc") };
        let numbers: ArrayRef = Arc::new(arrow::array::Int64Array::from(random::integers(&mut random, 30_000)));
        let batches = [RecordBatch::try_new(crate::types::schema_of(&spec.columns), vec![numbers]).unwrap()];
        let file = write(&spec, &batches, &Notices::default()).unwrap();
        prop_assert!(read_all(&spec, &file).unwrap() == rows_of(&spec, &batches));
    }
}

#[test]
fn an_empty_file_has_no_rows_and_one_of_another_format_is_named() {
    let specs = ["orc", "parquet", "avro"].map(|format| spec(format, None, "n:int", &[]));
    for (index, spec) in specs.iter().enumerate() {
        assert_eq!(read_all(spec, &file("empty", "")).unwrap(), [""; 0]);
        assert_eq!(read_all(spec, &write(spec, &[], &Notices::default()).unwrap()).unwrap(), [""; 0]);
        let error = read_all(spec, &stored(&specs[(index + 1) % 3], &[r#"{"n":1}"#])).unwrap_err().to_string();
        assert!(error.ends_with(["a Parquet file", "an Avro file", "an ORC file"][index]), "{error}");
    }
}

#[test]
fn the_days_and_the_second_that_hive_loses_are_kept() {
    let rows = [
        r#"{"d":"1582-10-10","t":"1582-10-10 01:02:03.5"}"#,
        r#"{"d":"0001-01-01","t":"1969-12-31 23:59:59.999"}"#,
        r#"{"d":"9999-12-31","t":"1969-12-31 22:59:59.5"}"#,
    ];
    for format in ["orc", "parquet", "avro"] {
        let spec = spec(format, None, "d:date,t:timestamp", &[]);
        assert_eq!(read_all(&spec, &stored(&spec, &rows)).unwrap(), rows_of(&spec, &[batch(&spec, &rows)]), "{format}");
    }
}
