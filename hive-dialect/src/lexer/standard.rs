//! Standard SQL's quoting, in which double quotes enclose a name.

use super::{comment_length, line_length, quoted_length};

/// `text` with its double-quoted names in backticks. What is stored of it then reads the same under any setting.
pub fn backtick_names(mut text: &str) -> String {
    let mut converted = String::with_capacity(text.len());
    while let Some(first) = text.chars().next() {
        let length = match text.as_bytes() {
            [b'"', ..] => name_length(text),
            [b'\'' | b'`', ..] => quoted_length(text),
            [b'-', b'-', ..] => Some(line_length(text)),
            [b'/', b'*', ..] => comment_length(text),
            _ => Some(first.len_utf8()),
        };
        let (part, rest) = text.split_at(length.unwrap_or(text.len()));
        match length {
            Some(length) if first == '"' => {
                converted.extend(["`", &part[1..length - 1].replace("\"\"", "\"").replace('`', "``"), "`"]);
            }
            _ => converted.push_str(part),
        }
        text = rest;
    }
    converted
}

fn name_length(text: &str) -> Option<usize> {
    let mut length = 0;
    while text[length..].starts_with('"') {
        length += text[length + 1..].find('"')? + 2;
    }
    Some(length)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_names_change() {
        let converted = super::backtick_names(r#"select "a""`b", '"c"' /* "d" */ from "t"."u" "open"#);
        assert_eq!(converted, r#"select `a"``b`, '"c"' /* "d" */ from `t`.`u` "open"#);
    }
}
