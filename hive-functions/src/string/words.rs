//! Words: how they sound, how far apart they are, and where they end.

use std::sync::{Arc, LazyLock};

use arrow::array::{ListBuilder, StringViewBuilder};
use hive_serde::{HiveType, Result};
use regex::Regex;

use crate::bind::{Call, Param, TEXT};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("levenshtein", "GenericUDFLevenshtein", |call| {
        call.map((TEXT, TEXT), |(a, b)| strsim::levenshtein(a, b) as i32)
    })
    .doc(
        "levenshtein(a, b)",
        "How many characters must be added, dropped or changed to turn one string into the other.",
    )
    .example("levenshtein('ferry', 'fairy')", "2"),
    Function::scalar("soundex", "GenericUDFSoundex", |call| call.map_text(TEXT, soundex))
        .doc("soundex(text)", "The American Soundex code, or NULL if the text has a letter outside A to Z.")
        .example("soundex('Harbour')", "H616"),
    Function::scalar("sentences", "GenericUDFSentences", sentences)
        .doc("sentences(text[, language[, country]])", "The sentences of the text, each as an array of its words.")
        .example(
            "sentences('Cast off! The tide turns at 6.15.')",
            r#"[["Cast","off"],["The","tide","turns","at","6.15"]]"#,
        ),
];

fn soundex(text: &str, out: &mut String) -> Option<()> {
    const CODES: &[u8; 26] = b"01230120022455012623010202";
    let mut last = None;
    for letter in text.chars().filter(|letter| letter.is_alphabetic()).flat_map(char::to_uppercase) {
        let code = *CODES.get((letter as usize).wrapping_sub('A' as usize))?;
        match last {
            None => out.push(letter),
            Some(_) if matches!(letter, 'H' | 'W') => continue,
            Some(last) if code != b'0' && code != last => out.push(code.into()),
            Some(_) => {}
        }
        last = Some(code);
        if out.len() == 4 {
            break;
        }
    }
    if !out.is_empty() {
        out.push_str(&"0000"[out.len()..]);
    }
    Some(())
}

/// Java breaks text by the same rules in every language but Thai.
fn sentences(call: Call<'_>) -> Result<TypedExpr> {
    call.arity(1..=3)?;
    if call.args.get(1).and_then(TypedExpr::as_str).is_some_and(|language| language.eq_ignore_ascii_case("th")) {
        return Err(hive_serde::Error::Unsupported("sentences() in Thai".to_owned()));
    }
    let ty = HiveType::array(HiveType::array(HiveType::String));
    call.kernel(vec![call.converted(0, &HiveType::String)?], ty, |inputs| {
        let mut texts = TEXT.reader(&mut inputs.iter());
        let mut builder = ListBuilder::new(ListBuilder::new(StringViewBuilder::new()));
        for row in 0..inputs.rows() {
            let text = TEXT.read(&mut texts, row)?;
            for sentence in text.into_iter().flat_map(split_sentences) {
                builder.values().append_value(words(sentence).map(Some));
            }
            builder.append(text.is_some());
        }
        Ok(Arc::new(builder.finish()))
    })
}

/// A full stop ends a sentence only before a capital, or before punctuation and a letter.
fn split_sentences(mut text: &str) -> impl Iterator<Item = &str> {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        let (space, closing) = (r"[\t\r\f\n\u2028\p{Zs}]", r#"\p{Pe}\p{Pf}"'"#);
        let (stop, mark) = (r".\uff0e", r"!?\u3002\uff01\uff1f");
        let opening = format!(r#"["'[^\p{{L}}\p{{N}}\p{{Mn}}\p{{Me}}\p{{Cf}}\u2029{space}{closing}{stop}{mark}]]"#);
        let stopped = format!("[{stop}][{stop}{closing}]*");
        let ends = [
            format!(r"({stopped}{space}+)[\p{{L}}--\p{{Ll}}]"),
            format!(r"({stopped}{space}*){opening}+\p{{L}}"),
            format!(r"([{mark}][{mark}{stop}{closing}]*{space}*\u2029?|[\u0964\u0965]{space}*|\u2029)"),
        ];
        Regex::new(&ends.join("|")).expect("the pattern is valid")
    });
    std::iter::from_fn(move || {
        let end = END.captures(text).and_then(|groups| groups.iter().flatten().last());
        let sentence;
        (sentence, text) = text.split_at(end.map_or(text.len(), |end| end.end()));
        Some(sentence).filter(|sentence| !sentence.is_empty())
    })
}

/// Runs of letters and numbers, with the punctuation inside them. An amount such as `$5` is no word.
fn words(sentence: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let (kanji, marks) = (r"\u3005\u4e00-\u9fa5\uf900-\ufa2d", r"\u3099-\u309c\u30fb\u30fc");
        let (katakana, hiragana) = (r"\u30a1-\u30fa\u30fd\u30fe", r"\u3041-\u3094\u309d\u309e");
        let letters =
            format!(r"(?:[\p{{L}}\p{{Mc}}--[{kanji}{marks}{katakana}{hiragana}]][\p{{Mn}}\p{{Me}}\p{{Cf}}]*)+");
        let word = format!(r#"{letters}(?:[\p{{Pd}}\p{{Pc}}\u2027"'.]{letters})*[\u0964\u0965]?"#);
        let (number, unit) = (r#"\p{N}+(?:["',.\u066b]\p{N}+)*"#, r"[%&\u00a2\u066a\u2030\u2031]");
        let mixed = format!(r"(?:{word}|[\p{{Sc}}#.--\u00a2]|{number}{word})(?:{number}{word})*(?:{number}{unit}?)?");
        let tokens = format!("{mixed}|{number}{unit}?|[{katakana}{marks}]+|[{hiragana}{marks}]+|[{kanji}]+");
        Regex::new(&tokens).expect("the pattern is valid")
    });
    TOKEN.find_iter(sentence).map(|token| token.as_str()).filter(|token| token.starts_with(char::is_alphanumeric))
}
