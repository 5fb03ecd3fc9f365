//! Finds where the parts of well-formed JSON end, a word at a time. Anything else gives `None`, and is left to a parser
//! that can say what is wrong with it.

/// Deeper values are left to the parser too.
const DEEPEST: usize = 64;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Visits the key, with its quotes, and the value of each entry of an object, or just each element of an array, and
/// returns where it ends. `start` is at its `open` bracket.
#[inline]
pub(super) fn items<'a>(
    text: &'a str,
    (start, open): (usize, u8),
    depth: usize,
    mut visit: impl FnMut(&'a str, &'a str) -> Option<()>,
) -> Option<usize> {
    let (bytes, close) = (text.as_bytes(), if open == b'{' { b'}' } else { b']' });
    let after = |at: usize, byte: u8| (bytes.get(at) == Some(&byte)).then(|| skip_spaces(bytes, at + 1));
    let mut at = after(start, open).filter(|_| depth < DEEPEST)?;
    if *bytes.get(at)? == close {
        return Some(at + 1);
    }
    loop {
        let mut key = "";
        if open == b'{' {
            (*bytes.get(at)? == b'"').then_some(())?;
            key = text.get(at..string_end(bytes, at + 1)?)?;
            at = after(skip_spaces(bytes, at + key.len()), b':')?;
        }
        let end = if *bytes.get(at)? == b'"' { string_end(bytes, at + 1) } else { other_end(text, at, depth) }?;
        visit(key, text.get(at..end)?)?;
        at = skip_spaces(bytes, end);
        if *bytes.get(at)? == close {
            return Some(at + 1);
        }
        at = after(at, b',')?;
    }
}

#[inline]
pub(super) fn skip_spaces(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\t' | b'\n' | b'\r')) {
        at += 1;
    }
    at
}

fn other_end(text: &str, at: usize, depth: usize) -> Option<usize> {
    match &text.as_bytes()[at..] {
        [open @ (b'{' | b'['), ..] => items(text, (at, *open), depth + 1, |_, _| Some(())),
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(at + 4),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(at + 5),
        _ => number_end(text.as_bytes(), at),
    }
}

fn number_end(bytes: &[u8], at: usize) -> Option<usize> {
    let after = |at: usize, any: &[u8]| bytes.get(at).filter(|byte| any.contains(byte)).map(|_| at + 1);
    let digits = |at: usize| {
        Some(at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|end| *end > at)
    };
    let start = after(at, b"-").unwrap_or(at);
    let end = after(start, b"0").or_else(|| digits(start))?;
    let end = after(end, b".").map_or(Some(end), digits)?;
    let end = after(end, b"eE").map_or(Some(end), |at| digits(after(at, b"+-").unwrap_or(at)))?;
    digits(end).is_none().then_some(end)
}

/// `at` is after the opening quote.
#[inline]
fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        while let Some(word) = bytes.get(at..)?.first_chunk().map(|word| u64::from_le_bytes(*word)) {
            let below = |word: u64, limit: u64| word.wrapping_sub(EACH_BYTE * limit) & !word;
            let equal = |byte: u8| below(word ^ (EACH_BYTE * u64::from(byte)), 1);
            let special = (equal(b'"') | equal(b'\\') | below(word, 0x20)) & (EACH_BYTE * 0x80);
            if special != 0 {
                at += special.trailing_zeros() as usize / 8;
                break;
            }
            at += 8;
        }
        at += match bytes.get(at..)? {
            [b'"', ..] => return Some(at + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
            [] | [b'\\' | ..0x20, ..] => return None,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_what_a_parser_takes_is_taken() {
        let whole = r#"[{"a\u00e9\n" : [1, -0.5e+3, true, null], "naïve and long": {}}, "", false, 10]"#;
        for (at, old) in whole.char_indices() {
            for new in ["", "\"", "\\", ",", ":", "0", "-", ".", "e", " ", "\t", "]", "}", "x"] {
                let text = format!("{}{new}{}", &whole[..at], &whole[at + old.len_utf8()..]);
                let end = items(&text, (skip_spaces(text.as_bytes(), 0), b'['), 0, |_, _| Some(()));
                let is_array = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(&text).is_ok();
                assert_eq!(end == Some(text.len()), is_array, "{text}");
            }
        }
    }
}
