//! Functions of JSON text.

mod document;
mod path;

use arrow::array::AsArray;
use hive_serde::{HiveType, Result};

use self::document::Document;
use self::path::Path;
use crate::bind::{Call, Prepared, TEXT};
use crate::string::tuple::{Cells, tuple};
use crate::{Function, TypedExpr};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::scalar("get_json_object", "UDFJson", |call| {
        call.map_text((TEXT, Prepared::by(|path| Ok(Path::parse(path)))), |(text, path), out| {
            path.as_ref()?.write_found(Document::parse(text)?.root(), out)
        })
    })
    .doc(
        "get_json_object(json, path)",
        "The text at a path made of $, .key, [n] and [*]. NULL if there is none, or if the JSON is malformed.",
    )
    .example(r#"get_json_object('{"legs": [{"to": "Oslo"}, {"to": "Kiel"}]}', '$.legs[1].to')"#, "Kiel"),
    Function::scalar("json_read", "GenericUDFJsonRead", json_read)
        .doc("json_read(json, type)", "The JSON as a value of the named type. JSON that does not fit is an error.")
        .example(
            r#"json_read('{"pier": 4, "tags": ["a"]}', 'struct<pier:int,tags:array<string>>')"#,
            r#"{"pier":4,"tags":["a"]}"#,
        ),
    Function::table("json_tuple", "GenericUDTFJSONTuple", |call| tuple(call, members))
        .doc("json_tuple(json, key, ...)", "One row with the text of each key of a JSON object.")
        .example(r#"json_tuple('{"pier": 4, "to": "Oslo"}', 'to', 'pier')"#, "Oslo\t4"),
];

fn members(text: &str, cells: &mut Cells<'_>) {
    if let Some(document) = Document::parse(text) {
        cells.fill(|key, out| document.root().member(key).map(|value| value.write_text(out)));
    }
}

fn json_read(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(2..=2)?;
    let name = call.constant(1, &HiveType::String)?;
    let ty: HiveType = name.as_str().ok_or_else(|| call.wrong_type(1, "the name of a type"))?.parse()?;
    let zone = call.context.time_zone;
    call.kernel(vec![call.converted(0, &HiveType::String)?], ty.clone(), move |inputs| {
        let texts = inputs.array(0)?;
        hive_serde::json::parse_array(
            texts.as_string_view().iter().map(|text| text.filter(|text| !text.trim().is_empty())),
            &ty,
            zone,
        )
    })
}
