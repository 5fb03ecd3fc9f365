use super::*;

fn with_fields(fields: &str) -> FileSpec {
    let schema = format!(r#"{{"type":"record","name":"r","fields":[{fields}]}}"#);
    let spec = spec("avro", None, "", &[("avro.schema.literal", &schema)]);
    FileSpec { columns: crate::avro::columns(&spec).unwrap(), ..spec }
}

#[test]
fn fields_resolve_by_name_alias_and_default() {
    let old = with_fields(
        r#"{"name":"a","type":"int"},{"name":"gone","type":{"type":"array","items":"string"}},{"name":"u","type":"int"}"#,
    );
    let file = stored(&old, &[r#"{"a":1,"gone":["x"],"u":5}"#]);
    let new = with_fields(
        r#"{"name":"u","type":["null","string","long"]},
        {"name":"b","aliases":["a"],"type":["null","double"]},
        {"name":"m","type":{"type":"map","values":["null","int"]},"default":{"z":1,"a":null}},
        {"name":"e","type":{"type":"enum","name":"e","symbols":["P","Q"]},"default":"Q"}"#,
    );
    assert_eq!(read_all(&new, &file).unwrap(), [r#"{1:5}|1.0|{"a":null,"z":1}|Q"#]);
    let error = read_all(&with_fields(r#"{"name":"new","type":"int"}"#), &file).unwrap_err().to_string();
    assert_eq!(error, "cannot read 000000_0: it lacks the field new, which has no default in the table's schema");
}

#[test]
fn the_writers_unit_decides_what_a_timestamp_is() {
    let micros = with_fields(r#"{"name":"t","type":{"type":"long","logicalType":"timestamp-micros"}}"#);
    let file = stored(&micros, &[r#"{"t":1500000}"#]);
    assert_eq!(read_all(&spec("avro", None, "t:timestamp", &[]), &file).unwrap(), ["1970-01-01 00:00:01.5"]);
}

#[test]
fn a_value_that_the_schema_forbids_is_refused() {
    let spec = with_fields(r#"{"name":"e","type":{"type":"enum","name":"e","symbols":["P"]}}"#);
    let refusal = |row| write(&spec, &[batch(&spec, &[row])], &Notices::default()).unwrap_err().to_string();
    assert_eq!(refusal("{}"), "the table's Avro schema does not allow NULL in the column e");
    assert_eq!(refusal(r#"{"e":"R"}"#), "the table's Avro schema does not allow 'R' in the column e");
}

#[test]
fn schemas_without_a_hive_type_are_refused() {
    let refusal = |fields: &str| {
        crate::avro::columns_of(&format!(r#"{{"type":"record","name":"t0","fields":[{fields}]}}"#))
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(r#"{"name":"next","type":["null","t0"]}"#).contains("t0 is recursive"));
    let doubling = (1..40).map(|level| {
        let inner = if level == 1 { "int".to_owned() } else { format!("t{}", level - 1) };
        let fields = format!(r#"[{{"name":"a","type":"{inner}"}},{{"name":"b","type":"{inner}"}}]"#);
        format!(r#"{{"name":"f{level}","type":{{"type":"record","name":"t{level}","fields":{fields}}}}}"#)
    });
    assert!(refusal(&doubling.collect_vec().join(",")).contains("parts"));
}
