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
fn only_columns_that_need_no_conversion_are_direct() {
    let columns = "n:int,c:char(3),v:varchar(3),old:date,new:date,t:timestamp,w:int";
    let hybrid = spec("parquet", None, columns, &[("hive.parquet.date.proleptic.gregorian", "false")]);
    let file = stored(&hybrid, &[r#"{"old":"1500-01-01","new":"2000-01-01"}"#]);
    let table =
        spec("parquet", None, "new:date,old:date,n:int,c:char(3),v:varchar(2),t:timestamp,w:bigint,gone:int", &[]);
    let direct = ParquetFormat::new(table.clone()).unwrap().direct_fields(&footer(&file));
    assert_eq!(direct, [Some(4), None, Some(0), Some(1), None, None, None, None]);
    assert!(read_all(&table, &file).unwrap()[0].starts_with("2000-01-01|1500-01-01|"));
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
