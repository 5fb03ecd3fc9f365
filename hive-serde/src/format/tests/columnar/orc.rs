use arrow::array::{Int32Array, Int64Array, StringViewArray};

use super::*;
use crate::orc::OrcFormat;

#[test]
fn columns_match_by_position_and_fields_by_name() {
    let file =
        stored(&spec("orc", None, "x:int,y:int,s:struct<p:int,q:int>", &[]), &[r#"{"x":1,"y":2,"s":{"p":3,"q":4}}"#]);
    let mut table = spec("orc", None, "y:string,x:bigint,s:struct<Q:double,z:int>,extra:date", &[]);
    assert_eq!(read_all(&table, &file).unwrap(), [r#"1|2|{"q":4.0,"z":null}|NULL"#]);
    table.settings = Arc::new([("orc.force.positional.evolution".to_owned(), "false".to_owned())].into());
    assert_eq!(read_all(&table, &file).unwrap(), [r#"2|1|{"q":4.0,"z":null}|NULL"#]);
    let error = read_all(&spec("orc", None, "x:date", &[]), &file).unwrap_err().to_string();
    assert_eq!(error, "cannot read 000000_0: in the column x, stored values of type int cannot be read as date");
}

#[test]
fn only_the_row_group_that_can_match_is_read() {
    let narrow = spec("orc", None, "n:int", &[("orc.row.index.stride", "10"), ("orc.stripe.row.count", "35")]);
    let rows = (0..100).map(|n| format!(r#"{{"n":{n}}}"#)).collect_vec();
    let file = stored(&narrow, &rows.iter().map(String::as_str).collect_vec());
    let wide = spec("orc", None, "n:bigint", &[]);
    let kept =
        read_where(&OrcFormat::new(wide.clone()).unwrap(), &wide, &file, 0, Arc::new(Int64Array::from(vec![57])));
    assert_eq!(kept, (55..65).map(|n| (n, n.to_string())).collect_vec());
}

#[test]
fn long_texts_are_within_their_rounded_bounds() {
    let (spec, text) = (spec("orc", None, "s:string", &[]), "é".repeat(5000));
    let file = stored(&spec, &[&format!(r#"{{"s":"{text}"}}"#)]);
    let format = OrcFormat::new(spec.clone()).unwrap();
    let count =
        |wanted: &str| read_where(&format, &spec, &file, 0, Arc::new(StringViewArray::from(vec![wanted]))).len();
    assert_eq!([count(&text), count("a"), count("ü")], [1, 0, 0]);
}

#[test]
fn events_are_nested_with_the_metadata_that_hive_reads() {
    let table = spec("orc", None, "n:int,s:string", &[("orc.compress", "none"), ("orc.stripe.row.count", "2")]);
    let flat = spec("orc", None, "n:int,s:string,op:int,first:bigint,bucket:int,id:bigint,current:bigint", &[]);
    let event =
        |op, id| format!(r#"{{"n":{id},"s":"x","op":{op},"first":7,"bucket":536870912,"id":{id},"current":8}}"#);
    let format = OrcFormat::for_acid(table.clone()).unwrap();
    let stored = tempfile::NamedTempFile::new().unwrap();
    let mut writer = format.writer(Box::new(stored.reopen().unwrap()), &Notices::default()).unwrap();
    writer.write(&batch(&flat, &[&event(0, 0), &event(2, 1), &event(0, 2)])).unwrap();
    writer.finish().unwrap();
    let file = file("bucket_00000", std::fs::read(stored.path()).unwrap());

    let text = String::from_utf8_lossy(&file.bytes);
    assert!(text.contains("7,536870912,1;7,536870912,2;") && text.contains("2,0,1"));
    let kept = read_where(&format, &flat, &file, 0, Arc::new(Int32Array::from(vec![0])));
    assert_eq!(kept, [(0, "0|x|0|7|536870912|0|8".to_owned()), (1, "NULL|NULL|2|7|536870912|1|8".to_owned())]);
    assert_eq!(read_all(&table, &file).unwrap(), ["0|x", "NULL|NULL", "2|x"]);
}

#[test]
fn what_cannot_be_written_is_refused() {
    let refusal = |columns, options: &[_], row| {
        let spec = spec("orc", None, columns, options);
        write(&spec, &[batch(&spec, &[row])], &Notices::default()).unwrap_err().to_string()
    };
    assert!(
        refusal("n:int", &[("orc.compress", "gzip")], "{}")
            .starts_with("orc.compress cannot be 'gzip': use one of NONE")
    );
    assert!(refusal("n:int", &[("orc.stripe.size", "0")], "{}").starts_with("orc.stripe.size cannot be '0'"));
    let instant = r#"{"t":"1969-12-31 23:59:59.5"}"#;
    assert!(refusal("t:timestamp with local time zone", &[], instant).contains("a second later"));
}
