use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array};
use arrow::buffer::OffsetBuffer;

use super::*;
use crate::text::{Printer, parse_array};

const DIALECTS: [Dialect; 3] = [Dialect::Serde, Dialect::Orc, Dialect::Parquet];

fn converted(array: &ArrayRef, from: &str, to: &str, dialect: Dialect) -> String {
    let to: HiveType = to.parse().unwrap();
    let array = convert(array, &from.parse().unwrap(), &to, &Rules { dialect, time_zone: Zone::UTC }).unwrap();
    assert_eq!(*array.data_type(), to.arrow());
    Printer::new(&array, &to, Zone::UTC).unwrap().text(0)
}

fn value(text: &str, ty: &str) -> ArrayRef {
    parse_array([Some(text)], &ty.parse().unwrap(), Zone::UTC).unwrap()
}

#[test]
fn each_converter_has_its_own_edges() {
    for (text, from, to, expected) in [
        ("300", "int", "tinyint", ["44", "NULL", "NULL"]),
        ("1.5", "double", "int", ["1", "1", "NULL"]),
        ("1e30", "double", "bigint", ["9223372036854775807", "NULL", "NULL"]),
        ("1.5", "string", "int", ["1", "NULL", "NULL"]),
        ("1.50", "decimal(5,2)", "string", ["1.50", "1.5", "1.5"]),
        ("999.99", "decimal(5,2)", "decimal(4,1)", ["NULL", "NULL", "NULL"]),
        ("0.1", "float", "string", ["0.1", "0.10000000149011612", "0.1"]),
        ("ab", "binary", "string", ["ab", "61 62", "ab"]),
        ("true", "boolean", "char(3)", ["TRU", "TRU", "tru"]),
        ("1969-12-31 23:00:00", "timestamp", "date", ["1969-12-31", "1969-12-31", "1969-12-31"]),
    ] {
        let results = DIALECTS.map(|dialect| converted(&value(text, from), from, to, dialect));
        assert_eq!(results, expected, "{text} from {from} to {to}");
    }
}

#[test]
fn struct_fields_match_by_position_or_by_name() {
    let from = "struct<a:int,B:int>";
    let array = struct_array(&from.parse().unwrap(), vec![value("1", "int"), value("2", "int")], None, 1).unwrap();
    let to = "struct<b:string,c:bigint>";
    assert_eq!(converted(&array, from, to, Dialect::Serde), r#"{"b":"1","c":2}"#);
    assert_eq!(converted(&array, from, to, Dialect::Orc), r#"{"b":"2","c":null}"#);
}

#[test]
fn a_key_that_does_not_fit_takes_its_entry_away() {
    let numbers: ArrayRef = Arc::new(Int32Array::from(vec![700, 7, 300, 8]));
    let maps = map_array(OffsetBuffer::from_lengths([2, 2]), numbers.clone(), numbers, None).unwrap();
    assert_eq!(converted(&maps.slice(1, 1), "map<int,int>", "map<tinyint,int>", Dialect::Orc), "{8:8}");
}

#[test]
fn types_that_never_fit_are_refused() {
    let error = convert(&value("2024-01-01", "date"), &HiveType::Date, &HiveType::Int, &Rules::partition(Zone::UTC));
    assert_eq!(error.unwrap_err().to_string(), "stored values of type date cannot be read as int");
}
