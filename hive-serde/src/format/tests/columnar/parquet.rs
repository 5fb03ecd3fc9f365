use ::parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use super::*;
use crate::parquet::ParquetFormat;

fn footer(file: &MemoryFile) -> ParquetMetaData {
    ParquetMetaDataReader::new().parse_and_finish(&file.bytes).unwrap()
}

#[test]
fn columns_match_by_name_unless_the_table_says_position() {
    let file = stored(&spec("parquet", None, "X:int,y:decimal(3,1)", &[]), &[r#"{"x":1,"y":2.5}"#]);
    let read = |options| read_all(&spec("parquet", None, "y:double,x:bigint,z:string", options), &file).unwrap();
    assert_eq!(read(&[]), ["2.5|1|NULL"]);
    assert_eq!(read(&[("parquet.column.index.access", "true")]), ["1.0|NULL|NULL"]);
}

#[test]
fn a_dictionary_is_converted_like_other_values() {
    for dictionary in ["true", "false"] {
        let options = [("hive.parquet.date.proleptic.gregorian", "false"), ("parquet.enable.dictionary", dictionary)];
        let hybrid = spec("parquet", None, "v:varchar(3),old:date,n:int", &options);
        let file = stored(&hybrid, &[r#"{"v":"abc","old":"1500-01-01","n":7}"#, "{}"]);
        let table = spec("parquet", None, "old:date,v:varchar(2),n:bigint,gone:int", &[]);
        assert_eq!(read_all(&table, &file).unwrap(), ["1500-01-01|ab|7|NULL", "NULL|NULL|NULL|NULL"]);
    }
}

#[test]
fn the_splits_of_a_local_file_share_a_large_row_group() {
    let spec = spec("parquet", None, "b:boolean", &[]);
    let flags: ArrayRef = Arc::new(arrow::array::BooleanArray::from_iter((0..600_001).map(|n| Some(n % 7 == 0))));
    let batch = RecordBatch::try_new(crate::types::schema_of(&spec.columns), vec![flags]).unwrap();
    let file = write(&spec, std::slice::from_ref(&batch), &Notices::default()).unwrap();
    let (format, whole) = (ParquetFormat::new(spec).unwrap(), ReadRequest::new(Arc::new(file.clone()), vec![0]));
    let splits = (0..5).map(|split| {
        let range = file.size() * split / 5..file.size() * (split + 1) / 5;
        let batches = format.read(ReadRequest { range, is_local: true, ..whole.clone() }).unwrap();
        batches.collect::<Result<Vec<_>>>().unwrap()
    });
    let splits = splits.filter(|batches| !batches.is_empty()).collect_vec();
    assert_eq!(splits.len(), 3);
    assert!(arrow::compute::concat_batches(&batch.schema(), splits.iter().flatten()).unwrap() == batch);
}

#[test]
fn timestamps_are_int96_unless_a_unit_is_asked_for() {
    let row = [r#"{"t":"9999-12-31 23:59:59.999999999"}"#];
    let with = |options: &[_]| spec("parquet", None, "t:timestamp", options);
    let stored_as = |file| footer(file).row_group(0).column(0).column_type().to_string();
    let int64 = ("hive.parquet.write.int64.timestamp", "true");
    let (plain, micros) = (stored(&with(&[]), &row), stored(&with(&[int64]), &row));
    assert_eq!([stored_as(&plain), stored_as(&micros)], ["INT96", "INT64"]);
    assert_eq!(read_all(&with(&[]), &micros).unwrap(), ["9999-12-31 23:59:59.999999"]);
    let nanos = with(&[int64, ("hive.parquet.timestamp.time.unit", "nanos")]);
    assert!(
        write(&nanos, &[batch(&nanos, &row)], &Notices::default())
            .unwrap_err()
            .to_string()
            .contains("does not fit 64 bits")
    );
}

#[test]
fn decimals_of_every_precision_keep_their_extremes() {
    let columns = (1..=38).map(|precision| format!("d{precision}:decimal({precision},0)")).join(",");
    let row = |sign| {
        format!("{{{}}}", (1..=38).map(|digits| format!(r#""d{digits}":"{sign}{}""#, "9".repeat(digits))).join(","))
    };
    let (spec, rows) = (spec("parquet", None, &columns, &[]), [row(""), row("-")]);
    let rows = [rows[0].as_str(), rows[1].as_str()];
    assert_eq!(read_all(&spec, &stored(&spec, &rows)).unwrap(), rows_of(&spec, &[batch(&spec, &rows)]));
}

#[test]
fn a_file_tells_its_columns() {
    let table = spec("parquet", None, "m:map<string,array<timestamp>>,b:binary,d:decimal(5,2)", &[]);
    let format = ParquetFormat::new(spec("parquet", None, "", &[])).unwrap();
    assert_eq!(format.file_columns(Arc::new(stored(&table, &[]))).unwrap(), table.columns);
}

#[test]
fn a_list_of_pairs_reads_as_a_map() {
    let file = stored(
        &spec("parquet", None, "m:array<struct<a:int,b:string>>", &[]),
        &[r#"{"m":[{"a":1,"b":"w"},{"a":1,"b":"x"},null]}"#],
    );
    assert_eq!(read_all(&spec("parquet", None, "m:map<bigint,string>", &[]), &file).unwrap(), [r#"{1:"x"}"#]);
}
