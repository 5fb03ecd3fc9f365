//! Writes names, strings and types so that the parser reads them back.

use std::fmt::Write;

use hive_serde::HiveType;
use itertools::Itertools;

pub(crate) fn name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub(crate) fn names<'a>(names: impl IntoIterator<Item = &'a String>, separator: &str) -> String {
    names.into_iter().map(|each| name(each)).join(separator)
}

/// The semicolon is escaped for command lines that cut a script at every one.
pub(crate) fn string(text: &str) -> String {
    format!("'{}'", escape(text, |c| c.is_control(), &['\'', ';']))
}

pub(crate) fn data_type(ty: &HiveType) -> String {
    match ty {
        HiveType::Array(element) => format!("array<{}>", data_type(element)),
        HiveType::Map(key, value) => format!("map<{},{}>", data_type(key), data_type(value)),
        HiveType::Struct(fields) => {
            let mut fields = fields.iter().map(|field| format!("{}:{}", name(&field.name), data_type(&field.ty)));
            format!("struct<{}>", fields.join(", "))
        }
        HiveType::Union(alternatives) => format!("uniontype<{}>", alternatives.iter().map(data_type).join(", ")),
        primitive => primitive.to_string(),
    }
}

/// Puts a backslash before backslashes and `marks`, and spells out the characters that `is_unprintable`.
pub(crate) fn escape(text: &str, is_unprintable: impl Fn(char) -> bool, marks: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if c == '\\' || marks.contains(&c) => escaped.extend(['\\', c]),
            _ if !is_unprintable(c) => escaped.push(c),
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            '\t' => escaped.push_str("\\t"),
            _ => c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(escaped, "\\u{unit:04X}")),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use hive_dialect::ast::{ExprKind, Literal};
    use hive_dialect::parse_expression;

    use super::*;

    #[test]
    fn the_parser_reads_back_what_is_quoted() {
        let text = "it's; \\% `a` \"\u{1}7\0\t\r\né😀";
        assert_eq!(parse_expression(&string(text)).unwrap().kind, ExprKind::Literal(Literal::String(text.into())));
        let ExprKind::Column(column) = parse_expression(&name(text)).unwrap().kind else { panic!("not a column") };
        assert_eq!(column.name, text);
    }
}
