//! Functions of JSON text.

mod document;
mod path;

use self::document::Document;
use self::path::Path;
use crate::Function;
use crate::bind::{Prepared, TEXT};
use crate::string::tuple::{Cells, tuple};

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
    Function::table("json_tuple", "GenericUDTFJSONTuple", |call| tuple(call, members))
        .doc("json_tuple(json, key, ...)", "One row with the text of each key of a JSON object.")
        .example(r#"json_tuple('{"pier": 4, "to": "Oslo"}', 'to', 'pier')"#, "Oslo\t4"),
];

fn members(text: &str, cells: &mut Cells<'_>) {
    if let Some(document) = Document::parse(text) {
        cells.fill(|key, out| document.root().member(key).map(|value| value.write_text(out)));
    }
}
