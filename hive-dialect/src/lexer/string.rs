//! The values of string literals.

/// The value of a literal given with its quotes.
pub(crate) fn unescape(literal: &str) -> String {
    let mut rest = &literal[1..literal.len() - 1];
    let mut value = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        value.push_str(plain);
        rest = &escape[push_escape(escape, &mut value)..];
    }
    value + rest
}

/// Appends the meaning of the escape that follows a backslash, and returns its length.
fn push_escape(escape: &str, value: &mut String) -> usize {
    if let Some(unit) = code_unit(escape) {
        let low = escape[5..].strip_prefix('\\').and_then(code_unit);
        // Java writes half of a surrogate pair as a question mark.
        let c = char::decode_utf16([unit].into_iter().chain(low)).next().and_then(Result::ok).unwrap_or('?');
        value.push(c);
        return if c.len_utf16() == 2 { 11 } else { 5 };
    }
    if let [a @ b'0'..=b'1', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] = escape.as_bytes() {
        value.push(char::from((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0')));
        return 3;
    }
    let Some(c) = escape.chars().next() else { return 0 };
    // These keep their backslash, for LIKE.
    if matches!(c, '%' | '_') {
        value.push('\\');
    }
    value.push(match c {
        '0' => '\0',
        'b' => '\u{8}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'Z' => '\u{1a}',
        other => other,
    });
    c.len_utf8()
}

fn code_unit(escape: &str) -> Option<u16> {
    let digits = escape.strip_prefix('u')?.get(..4).filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
    u16::from_str_radix(digits, 16).ok()
}

/// `bytes` as text in the named character set, which the lexer has found to exist.
pub(crate) fn decode_charset(charset: &str, bytes: &[u8]) -> String {
    let encoding = encoding_rs::Encoding::for_label(charset.as_bytes()).unwrap_or(encoding_rs::UTF_8);
    encoding.decode_without_bom_handling(bytes).0.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_hives() {
        assert_eq!(unescape(r"'\u00e9\uD83D\uDE00\uD83D.'"), "é😀?.");
        assert_eq!(unescape(r"'\101\777\q\;\001\0\''"), "A777q;\u{1}\0'");
        assert_eq!(unescape(r#""\%\_\\\t\u12""#), "\\%\\_\\\tu12");
    }
}
