//! Java's regular expressions, translated for the `regex` crate, or `fancy-regex` where they backtrack.
//!
//! Java's `$` also matches before a last line break, which takes a look-ahead to say, and look-aheads
//! are slow. So a pattern with anchors is translated twice, and the exact form runs only on text
//! that has a line break.

mod classes;
mod translate;

use std::ops::Range;
use std::sync::OnceLock;

use translate::{Anchors, translate};

use crate::{Error, Result};

const SIZE_LIMIT: usize = 64 << 20;
const BACKTRACK_LIMIT: usize = 10_000_000;

#[derive(Debug, Clone, Copy, Default)]
pub struct RegexOptions {
    pub case_insensitive: bool,
    pub dot_all: bool,
    /// The pattern must match all of the text, as with `Matcher.matches`.
    pub whole: bool,
}

#[derive(Debug, Clone)]
pub struct JavaRegex {
    pattern: String,
    group_names: Vec<Option<String>>,
    usual: Engine,
    /// The translation for text with line breaks, if it differs, and its compiled form.
    exact: Option<(String, OnceLock<Result<Engine, String>>)>,
}

#[derive(Debug, Clone)]
enum Engine {
    Automaton(regex::Regex),
    Backtracking(fancy_regex::Regex),
}

impl Engine {
    fn new(translated: &str) -> Result<Self, String> {
        match regex::RegexBuilder::new(translated).size_limit(SIZE_LIMIT).build() {
            Ok(regex) => Ok(Self::Automaton(regex)),
            Err(regex::Error::CompiledTooBig(_)) => Err("it is too large".into()),
            Err(_) => {
                let mut builder = fancy_regex::RegexBuilder::new(translated);
                let regex = builder.backtrack_limit(BACKTRACK_LIMIT).delegate_size_limit(SIZE_LIMIT).build();
                regex.map(Self::Backtracking).map_err(|error| error.to_string())
            }
        }
    }
}

impl JavaRegex {
    pub fn new(pattern: &str) -> Result<Self> {
        Self::with_options(pattern, RegexOptions::default())
    }

    pub fn with_options(pattern: &str, options: RegexOptions) -> Result<Self> {
        let invalid = |reason| invalid(pattern, reason);
        let (usual, group_names) = translate(pattern, options, Anchors::OneLine).map_err(invalid)?;
        let (exact, _) = translate(pattern, options, Anchors::Exact).map_err(invalid)?;
        let exact = (exact != usual).then(|| (exact, OnceLock::new()));
        Ok(Self { pattern: pattern.to_owned(), group_names, usual: Engine::new(&usual).map_err(invalid)?, exact })
    }

    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// Does not count group 0, the whole match.
    pub fn group_count(&self) -> usize {
        self.group_names.len()
    }

    pub fn group_index(&self, name: &str) -> Option<usize> {
        self.group_names.iter().position(|group| group.as_deref() == Some(name)).map(|index| index + 1)
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self.engine(text)? {
            Engine::Automaton(regex) => Ok(regex.is_match(text)),
            Engine::Backtracking(regex) => regex.is_match(text).map_err(|_| self.too_slow()),
        }
    }

    /// Finds one match after another in `text`.
    pub fn matcher<'a>(&'a self, text: &'a str) -> Result<Matcher<'a>> {
        Ok(Matcher { regex: self, engine: self.engine(text)?, text, from: Some(0) })
    }

    fn engine(&self, text: &str) -> Result<&Engine> {
        match &self.exact {
            Some((exact, engine))
                if text.is_empty() || text.contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']) =>
            {
                engine
                    .get_or_init(|| Engine::new(exact))
                    .as_ref()
                    .map_err(|reason| invalid(&self.pattern, reason.clone()))
            }
            _ => Ok(&self.usual),
        }
    }

    fn too_slow(&self) -> Error {
        Error::invalid(format!("the regular expression '{}' backtracks too much", self.pattern))
    }
}

fn invalid(pattern: &str, reason: String) -> Error {
    Error::invalid(format!("'{pattern}' cannot be used as a regular expression: {reason}"))
}

/// Like Java's, it finds an empty match right after one that is not empty.
pub struct Matcher<'a> {
    regex: &'a JavaRegex,
    engine: &'a Engine,
    text: &'a str,
    from: Option<usize>,
}

/// Where the groups of a match lie. Reuse one to spare allocations.
#[derive(Debug, Default)]
pub struct Groups {
    ranges: Vec<Option<Range<usize>>>,
    /// With the translation that they were made for.
    locations: Option<(String, regex::CaptureLocations)>,
}

impl Groups {
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        self.ranges.get(group)?.clone()
    }
}

impl Matcher<'_> {
    /// The next match. This is faster than finding its groups too.
    pub fn find(&mut self) -> Result<Option<Range<usize>>> {
        let Some(from) = self.from else { return Ok(None) };
        let found = match self.engine {
            Engine::Automaton(regex) => regex.find_at(self.text, from).map(|found| found.range()),
            Engine::Backtracking(regex) => {
                regex.find_from_pos(self.text, from).map_err(|_| self.regex.too_slow())?.map(|found| found.range())
            }
        };
        self.move_past(found.clone());
        Ok(found)
    }

    /// Puts the next match in `groups`, if there is one.
    pub fn find_groups(&mut self, groups: &mut Groups) -> Result<bool> {
        groups.ranges.clear();
        let Some(from) = self.from else { return Ok(false) };
        match self.engine {
            Engine::Automaton(regex) => {
                groups.locations.take_if(|(made_for, _)| made_for != regex.as_str());
                let (_, locations) =
                    groups.locations.get_or_insert_with(|| (regex.as_str().to_owned(), regex.capture_locations()));
                if regex.captures_read_at(locations, self.text, from).is_some() {
                    groups
                        .ranges
                        .extend((0..locations.len()).map(|group| locations.get(group).map(|(start, end)| start..end)));
                }
            }
            Engine::Backtracking(regex) => {
                if let Some(found) = regex.captures_from_pos(self.text, from).map_err(|_| self.regex.too_slow())? {
                    groups.ranges.extend(found.iter().map(|group| group.map(|group| group.range())));
                }
            }
        }
        self.move_past(groups.get(0));
        Ok(!groups.ranges.is_empty())
    }

    fn move_past(&mut self, found: Option<Range<usize>>) {
        self.from = found.and_then(|found| match found.is_empty() {
            true => self.text[found.end..].chars().next().map(|letter| found.end + letter.len_utf8()),
            false => Some(found.end),
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn matches(pattern: &str, text: &str) -> Vec<String> {
        let regex = JavaRegex::new(pattern).unwrap();
        let mut matcher = regex.matcher(text).unwrap();
        std::iter::from_fn(|| matcher.find().unwrap()).map(|found| text[found].to_owned()).collect()
    }

    #[test]
    fn patterns_mean_what_they_mean_in_java() {
        let cases: [(&str, &str, &[&str]); _] = [
            (r"\w+", "naïve", &["na", "ve"]),
            (r"a*", "baa", &["", "aa", ""]),
            (r"b$", "ab\n", &["b"]),
            (r"(?m)^.", "a\r\nb\rc", &["a", "b", "c"]),
            (r".+", "a\rb", &["a", "b"]),
            (r"(?i)é[a-c]", "éB Éb", &["éB"]),
            (r"(?iu)é", "É", &["É"]),
            (r"\Q.*\E+", "a.**", &[".**"]),
            (r"[a-z&&[^aeiou]]+", "strength", &["str", "ngth"]),
            (r"[]\w-.~~]+", "a-]~. ", &["a-]~."]),
            (r"\p{Alpha}\p{IsHan}\p{Punct}", "a中!", &["a中!"]),
            (r"(?<=\$)\d++", "$12 34", &["12"]),
            (r"(?<twice>.)\k<twice>\11", "aaa1", &["aaa1"]),
            (r"\<\'\0101\x42\u0043\cA", "<'ABC\x01", &["<'ABC\x01"]),
            (r"[\ud83d\ude00-\ud83d\ude4f]|[\ud800-\udfff]", "a😀", &["😀"]),
            (r"(?x) a \  b # comment", "a b", &["a b"]),
            (r"(?<=^|=\s{0,2})\d", "1 2=3 =  4 =   5", &["1", "3", "4"]),
            (r"a}]", "a}]", &["a}]"]),
            (r"x()*|^*y", "xy", &["x", "y"]),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(matches(pattern, text), expected, "{pattern}");
        }
    }

    #[test]
    fn what_java_refuses_is_refused() {
        for pattern in
            ["*a", "a**", "(", ")", "[a", "a{", "a{2,1}", "[z-a]", r"\y", "\\", r"\p{Nope}", &"(".repeat(100_000)]
        {
            assert!(JavaRegex::new(pattern).is_err());
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn no_pattern_panics(pattern in r"[\\\[\]()?*+{}^$|&<>=!:,.a-eikpuxQE0-2é-]{0,12}") {
            if let Ok(regex) = JavaRegex::new(&pattern) {
                let found = regex.matcher("aé\n1").and_then(|mut matcher| matcher.find());
                prop_assert_eq!(found.ok().map(|found| found.is_some()), regex.is_match("aé\n1").ok());
            }
        }
    }
}
