//! Thrift's JSON protocol, in which a struct is `{"1": {"str": "a"}, "2": {"lst": ["i32", 2, 7, 8]}}`.

use hive_serde::Properties;
use serde_json::{Map, Value, json};

/// A value with the name of its type.
pub(super) struct Typed(&'static str, pub Value);

pub(super) fn text(value: impl ToString) -> Typed {
    Typed("str", value.to_string().into())
}

pub(super) fn int(value: i64) -> Typed {
    Typed("i32", value.into())
}

pub(super) fn flag(value: bool) -> Typed {
    Typed("tf", u8::from(value).into())
}

pub(super) fn record(fields: impl IntoIterator<Item = (u8, Typed)>) -> Typed {
    let fields = fields.into_iter().map(|(id, Typed(tag, value))| (id.to_string(), json!({ tag: value })));
    Typed("rec", Map::from_iter(fields).into())
}

pub(super) fn list(tag: &'static str, items: impl ExactSizeIterator<Item = Typed>) -> Typed {
    Typed(
        "lst",
        [tag.into(), items.len().into()].into_iter().chain(items.map(|item| item.1)).collect::<Vec<Value>>().into(),
    )
}

pub(super) fn texts(items: &[String]) -> Typed {
    list("str", items.iter().map(text))
}

/// A map from `key_tag` to text.
pub(super) fn map(key_tag: &'static str, entries: &Properties) -> Typed {
    Typed("map", json!([key_tag, "str", entries.len(), entries]))
}

/// Reads a value. What is absent, or of another type, reads as empty.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a Value);

impl<'a> Reader<'a> {
    pub fn field(self, id: u8) -> Self {
        Self(self.0[id.to_string()].as_object().and_then(|typed| typed.values().next()).unwrap_or(&Value::Null))
    }

    pub fn text(self) -> Option<String> {
        self.0.as_str().map(str::to_owned)
    }

    pub fn int(self) -> i64 {
        self.0.as_i64().unwrap_or_default()
    }

    pub fn items(self) -> impl Iterator<Item = Self> + 'a {
        self.0.as_array().into_iter().flatten().skip(2).map(Self)
    }

    pub fn texts(self) -> Vec<String> {
        self.items().filter_map(Self::text).collect()
    }

    pub fn map(self) -> Properties {
        let entries = self.0[3].as_object().into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.clone(), Self(value).text()?))).collect()
    }
}
