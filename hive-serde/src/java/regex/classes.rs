//! Java's named sets of characters, as the contents of a class of the `regex` crate.

/// Each name, its ASCII set, and its set under `(?U)`.
const POSIX: [(&str, &str, &str); 13] = [
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("ASCII", r"\x00-\x7F", r"\x00-\x7F"),
    ("Alpha", "a-zA-Z", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\d"),
    ("Alnum", "a-zA-Z0-9", r"\p{Alphabetic}\d"),
    ("Punct", r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E", r"\p{P}"),
    ("Graph", r"\x21-\x7E", r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", r"\x20-\x7E", r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]"),
    ("Blank", r"\x20\t", r"\p{Zs}\t"),
    ("Cntrl", r"\x00-\x1F\x7F", r"\p{Cc}"),
    ("XDigit", "0-9a-fA-F", r"\d\p{Hex_Digit}"),
    ("Space", r"\x20\t-\r", r"\s"),
];

const OTHERS: [(&str, &str); 12] = [
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaIdeographic", r"\p{Ideographic}"),
    ("javaDigit", r"\d"),
    ("javaLetter", r"\p{L}"),
    ("javaLetterOrDigit", r"\p{L}\d"),
    ("javaSpaceChar", r"\p{Z}"),
    ("javaISOControl", r"\p{Cc}"),
    ("javaWhitespace", r"\t-\r\x1C-\x1F[\p{Z}&&[^\xA0\x{2007}\x{202F}]]"),
    ("L1", r"\x00-\xFF"),
    ("Cs", NOTHING),
];

/// The `regex` crate knows scripts but no blocks. These are the ones that cleaning of text uses.
const BLOCKS: [(&str, u32, u32); 22] = [
    ("basiclatin", 0, 0x7f),
    ("latin1supplement", 0x80, 0xff),
    ("latinextendeda", 0x100, 0x17f),
    ("latinextendedb", 0x180, 0x24f),
    ("combiningdiacriticalmarks", 0x300, 0x36f),
    ("greek", 0x370, 0x3ff),
    ("cyrillic", 0x400, 0x4ff),
    ("hebrew", 0x590, 0x5ff),
    ("arabic", 0x600, 0x6ff),
    ("devanagari", 0x900, 0x97f),
    ("thai", 0xe00, 0xe7f),
    ("generalpunctuation", 0x2000, 0x206f),
    ("currencysymbols", 0x20a0, 0x20cf),
    ("miscellaneoussymbols", 0x2600, 0x26ff),
    ("cjksymbolsandpunctuation", 0x3000, 0x303f),
    ("hiragana", 0x3040, 0x309f),
    ("katakana", 0x30a0, 0x30ff),
    ("cjkunifiedideographs", 0x4e00, 0x9fff),
    ("hangulsyllables", 0xac00, 0xd7af),
    ("halfwidthandfullwidthforms", 0xff00, 0xffef),
    ("miscellaneoussymbolsandpictographs", 0x1f300, 0x1f5ff),
    ("emoticons", 0x1f600, 0x1f64f),
];

pub const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

/// The set of `\d`, `\s`, `\w`, `\h` or `\v`.
pub fn shorthand(letter: char, unicode: bool) -> Option<&'static str> {
    Some(match (letter, unicode) {
        ('d', false) => "0-9",
        ('s', false) => r"\x20\t-\r",
        ('w', false) => "a-zA-Z0-9_",
        ('d', true) => r"\d",
        ('s', true) => r"\s",
        ('w', true) => r"\w",
        ('h', _) => r"\t\x{180E}\p{Zs}",
        ('v', _) => r"\n-\r\x85\x{2028}\x{2029}",
        _ => return None,
    })
}

/// The set of `\p{name}`.
pub fn named(name: &str, unicode: bool) -> Option<String> {
    if let Some(block) = ["In", "block=", "blk="].iter().find_map(|prefix| name.strip_prefix(prefix)) {
        let block = block.to_ascii_lowercase().replace([' ', '_', '-'], "");
        return BLOCKS.iter().find(|known| known.0 == block).map(|(_, first, last)| range(*first, *last));
    }
    let bare = name.strip_prefix("Is").unwrap_or(name);
    if let Some((_, ascii, wide)) = POSIX.iter().find(|known| known.0 == bare) {
        return Some((if unicode || bare != name { wide } else { ascii }).to_string());
    }
    if let Some((_, set)) = OTHERS.iter().find(|known| known.0 == bare) {
        return Some(set.to_string());
    }
    let set = format!(r"\p{{{bare}}}");
    regex::Regex::new(&set).is_ok().then_some(set)
}

/// Surrogates are left out, since no text holds one alone.
pub fn range(first: u32, last: u32) -> String {
    let is_surrogate = |code| (0xd800..0xe000).contains(&code);
    let (first, last) =
        (if is_surrogate(first) { 0xe000 } else { first }, if is_surrogate(last) { 0xd7ff } else { last });
    if first > last { NOTHING.into() } else { format!(r"\x{{{first:X}}}-\x{{{last:X}}}") }
}

/// A range, and the other case of the ASCII letters in it.
pub fn range_in_any_case(first: u32, last: u32) -> String {
    let mut set = range(first, last);
    for start in [b'a', b'A'].map(u32::from) {
        let (first, last) = (first.max(start), last.min(start + 25));
        if first <= last {
            set += &range(first ^ 0x20, last ^ 0x20);
        }
    }
    set
}
