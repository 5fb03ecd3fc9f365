//! SHOW and DESCRIBE under `hive.ddl.output.format=json`, where the result is one object on one line.

use hive_catalog::Field;
use serde_json::{Value, json};

use crate::Output;
use crate::session::StatementContext;

pub(super) fn is_wanted(cx: &StatementContext) -> bool {
    cx.settings.get("hive.ddl.output.format").is_some_and(|format| format.eq_ignore_ascii_case("json"))
}

pub(super) fn output(column: &str, object: Value) -> Output {
    Output::lines(column, [without_nulls(object).to_string()])
}

pub(super) fn fields<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Value {
    let field = |field: &Field| json!({ "name": field.name, "type": field.ty.to_string(), "comment": field.comment });
    fields.into_iter().map(field).collect()
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        other => other,
    }
}
