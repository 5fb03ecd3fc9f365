//! Files as people save them, and the SerDes that Apache Hive does not ship.

use super::*;

const COMMAS: [(&str, &str); 1] = [("field.delim", ",")];

/// The rows and the notices, which must be the same for every split size.
fn rows_and_notices(spec: &FileSpec, bytes: impl AsRef<[u8]>) -> (Vec<String>, String) {
    let [whole, rest @ ..] = [u64::MAX, 1, 7].map(|split| {
        let notices = Notices::default();
        (read(spec, &file("/data/f", &bytes), split, &notices).unwrap(), notices.take().into_iter().sorted().join("\n"))
    });
    assert_eq!(rest, [whole.clone(), whole.clone()]);
    whole
}

fn rows(spec: &FileSpec, bytes: impl AsRef<[u8]>) -> Vec<String> {
    rows_and_notices(spec, bytes).0
}

#[test]
fn byte_order_marks_and_line_endings_change_nothing() {
    let delimited = spec("textfile", None, "a:int,b:string", &COMMAS);
    let (csv, json) =
        (spec("textfile", Some(CSV), "a:string,b:string", &[]), spec("jsonfile", None, "a:int,b:string", &[]));
    let lines = [["1,é", "2,x"], ["\"1\",\"é\"", "2,\"x\""], [r#"{"a":1,"b":"é"}"#, r#"{"A":2,"b":"x"}"#]];
    for (spec, lines) in [delimited, csv, json].iter().zip(lines) {
        for (ending, last) in [("\n", ""), ("\r\n", "\r\n"), ("\r", "\r")] {
            let text = format!("\u{feff}{}{last}", lines.join(ending));
            let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            for bytes in [text.into_bytes(), utf16] {
                assert_eq!(rows_and_notices(spec, bytes), (vec!["1|é".into(), "2|x".into()], String::new()));
            }
        }
    }
}

#[test]
fn a_field_that_does_not_fit_is_named_with_its_likely_cause() {
    let spec = spec("textfile", None, "id:int,day:date,note:string", &COMMAS);
    let cases: [(&[u8], &str); _] = [
        (b"x,,\n1,,\ny,,\n", "Column id: 2 values did not fit int and read as NULL. The first is 'x' in /data/f."),
        (b"id,day,note\n", "skip.header.line.count"),
        (b"1\t2024-01-02\tx\n", "try FIELDS TERMINATED BY '\\t'"),
        (b"1,02/01/2024,x\n", "another date spelling"),
        (b"1,2024-01-02,caf\xe9\n", "serialization.encoding"),
        (b"1;2024-01-02;7,5\n", "try FIELDS TERMINATED BY ';'"),
        (b"1,,\n\n", "1 row held nothing"),
        (b"3000000000,,\n", "outside what the type holds"),
        (b"NULL,,\n", "NULL DEFINED AS 'NULL'"),
        (b"\"1\",,\n", "OpenCSVSerde"),
    ];
    for (bytes, expected) in cases {
        let (_, notices) = rows_and_notices(&spec, bytes);
        assert!(notices.contains(expected), "{notices}");
    }
    assert_eq!(rows_and_notices(&spec, ",\\N,\n7\n").1, "");
}

#[test]
fn a_file_of_another_format_is_refused_by_name() {
    let formats = ["textfile", "sequencefile", "rcfile"].map(|name| spec(name, None, "a:string", &[]));
    let files = [
        file("f", "ORCHARD\nPAR1\n"),
        write(&formats[1], &[], &Notices::default()).unwrap(),
        write(&formats[2], &[], &Notices::default()).unwrap(),
    ];
    for ((index, spec), (other, file)) in formats.iter().enumerate().cartesian_product(files.iter().enumerate()) {
        let checked = Formats::default().bind(spec.clone()).unwrap().check(Arc::new(file.clone()));
        assert_eq!(
            (checked.is_ok(), read(spec, file, 5, &Notices::default()).is_ok()),
            (index == other, index == other)
        );
    }
}

#[test]
fn csv_keeps_line_breaks_and_stray_quotes() {
    let spec = spec("textfile", Some(CSV), "a:string,b:string", &[]);
    let (rows, notices) =
        rows_and_notices(&spec, "\"two\r\n\"\"lines\"\"\",x\r\n5\" nail,y\r\n\"C:\\\",z\r\n1,\"open\r\n\"2\",w\r\n");
    assert_eq!(rows, ["two\r\n\"lines\"|x", "5\" nail|y", "C:\\|z", "1|NULL", "2|w"]);
    assert!(notices.starts_with("1 row had a quote that is never closed"), "{notices}");
}

#[test]
fn json_values_that_do_not_fit_are_null_and_malformed_lines_fail() {
    let spec = spec("jsonfile", None, "i:tinyint,xs:array<int>,m:decimal(38,2)", &[]);
    let (rows, notices) = rows_and_notices(&spec, "{\"i\":300,\"xs\":7,\"m\":123456789012345678901.25}\n\n");
    assert_eq!((rows, notices.lines().count()), (vec!["NULL|NULL|123456789012345678901.25".into()], 2));
    let error = read(&spec, &file("f", "{\n\"i\":1}"), 99, &Notices::default()).unwrap_err();
    assert!(error.to_string().starts_with("cannot read f: the line '{' is not one JSON object"), "{error}");
}

#[test]
fn openx_json_has_mappings_and_lenient_values() {
    let options = [("mapping.ts", "timestamp"), ("dots.in.keys", "true"), ("ignore.malformed.json", "true")];
    let spec = spec("textfile", Some(OPENX), "ts:timestamp,a_b:array<int>,m:map<string,string>", &options);
    let lines = [
        r#"{"Timestamp":1700000000.5,"a.b":7,"m":{"Key":1.50}}"#,
        r#"{"timestamp":"2024-01-01T01:00:00+01:00"}"#,
        r#"[1700000000000,[1]]"#,
        "{oops",
    ];
    let expected = [
        r#"2023-11-14 22:13:20.5|[7]|{"key":"1.50"}"#,
        "2024-01-01 00:00:00|NULL|NULL",
        "2023-11-14 22:13:20|[1]|NULL",
        "NULL|NULL|NULL",
    ];
    assert_eq!(rows(&spec, lines.join("\n")), expected);
}

#[test]
fn xml_records_lie_between_tags_and_fill_any_type() {
    let columns = "id:int,name:string,tags:array<string>,sizes:map<string,double>,maker:struct<city:string,since:date>,raw:string";
    let options = [
        ("xmlinput.start", "<item"),
        ("xmlinput.end", "</item>"),
        ("column.xpath.id", "/item/@id"),
        ("column.xpath.NAME", "/item/name/text()"),
        ("column.xpath.tags", "/item/tag/text() | /item/x:tag/text()"),
        ("column.xpath.sizes", "/item/size"),
        ("xml.map.specification.size", "@of->#content"),
        ("column.xpath.maker", "/item/maker/*"),
        ("column.xpath.raw", "/item/size[1]"),
    ];
    let mut spec = spec("textfile", Some("com.ibm.spss.hive.serde2.xml.XmlSerDe"), columns, &options);
    spec.storage.input_format = "com.ibm.spss.hive.serde2.xml.XmlInputFormat".into();
    let document = "<?xml version='1.0'?>\n<items>\n<item id='1'>\n <name> Salt &amp; <![CDATA[<rope>]]> </name><tag>a</tag><tag>b</tag>\n\
        <size of='w'>1.5</size><maker><city>Oslo</city><since>1999-01-02</since></maker></item>\n<item id='2'></item></items>\n";
    let first = r#"1|Salt & <rope>|["a","b"]|{"w":1.5}|{"city":"Oslo","since":"1999-01-02"}|<size of="w">1.5</size>"#;
    assert_eq!(rows(&spec, document), [first, "2|NULL|NULL|NULL|NULL|NULL"]);
    assert!(read(&spec, &file("f", &document[..70]), 99, &Notices::default()).is_err());
}

#[test]
fn text_that_will_not_read_back_gets_a_notice() {
    let spec = spec("textfile", None, "a:string", &COMMAS);
    let column: ArrayRef = Arc::new(arrow::array::StringViewArray::from(vec!["a,b", "fine", "c\nd"]));
    let notices = Notices::default();
    write(&spec, &[RecordBatch::try_from_iter([("a", column)]).unwrap()], &notices).unwrap();
    assert!(notices.take()[0].starts_with("Column a: 2 value(s) hold a delimiter or a line break"));
}

#[test]
fn a_header_is_written_unless_the_rows_bring_their_own() {
    let spec = spec("textfile", None, "town:string", &[("skip.header.line.count", "1")]);
    for (rows, expected) in [(vec!["Oslo"], "town\nOslo\n"), (vec!["TOWN", "Oslo"], "TOWN\nOslo\n"), (vec![], "")] {
        let column: ArrayRef = Arc::new(arrow::array::StringViewArray::from(rows));
        let batch = RecordBatch::try_from_iter([("town", column)]).unwrap();
        assert_eq!(write(&spec, &[batch], &Notices::default()).unwrap().bytes, expected);
    }
}
