//! The tokens of a pattern, and which of them may stand together. An error completes "the pattern ...".

use itertools::Itertools;

use self::Field::*;

pub(super) const SEPARATORS: [char; 8] = ['-', ':', ' ', '.', '/', ';', '\'', ','];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field {
    Year,
    Quarter,
    Month,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    Day,
    DayFromSunday,
    IsoYear,
    IsoWeek,
    IsoWeekday,
    Meridiem,
    Hour12,
    Hour24,
    Minute,
    Second,
    SecondOfDay,
    Fraction,
    ZoneHour,
    ZoneMinute,
}

/// Each spelling with its field and width. A spelling comes before any that it begins with.
#[rustfmt::skip]
const SPELLINGS: [(&str, Field, usize); 45] = [
    ("yyyy", Year, 4), ("yyy", Year, 3), ("yy", Year, 2), ("y", Year, 1), ("rrrr", Year, 4), ("rr", Year, 2),
    ("q", Quarter, 1), ("month", Month, 9), ("mon", Month, 3), ("mm", Month, 2), ("ww", WeekOfYear, 2),
    ("w", WeekOfMonth, 1), ("day", IsoWeekday, 9), ("dy", IsoWeekday, 3), ("ddd", DayOfYear, 3), ("dd", Day, 2),
    ("d", DayFromSunday, 1), ("iyyy", IsoYear, 4), ("iyy", IsoYear, 3), ("iy", IsoYear, 2), ("iw", IsoWeek, 2),
    ("id", IsoWeekday, 2), ("i", IsoYear, 1), ("a.m.", Meridiem, 4), ("p.m.", Meridiem, 4), ("am", Meridiem, 2),
    ("pm", Meridiem, 2), ("hh24", Hour24, 2), ("hh12", Hour12, 2), ("hh", Hour12, 2), ("mi", Minute, 2),
    ("sssss", SecondOfDay, 5), ("ss", Second, 2), ("ff1", Fraction, 1), ("ff2", Fraction, 2), ("ff3", Fraction, 3),
    ("ff4", Fraction, 4), ("ff5", Fraction, 5), ("ff6", Fraction, 6), ("ff7", Fraction, 7), ("ff8", Fraction, 8),
    ("ff9", Fraction, 9), ("ff", Fraction, 9), ("tzh", ZoneHour, 2), ("tzm", ZoneMinute, 2),
];

pub(super) enum Token {
    Field(FieldToken),
    Separators(String),
    Text(String),
}

pub(super) struct FieldToken {
    pub field: Field,
    /// As the user wrote it: its case is that of the output.
    pub spelling: String,
    pub width: usize,
    /// After FM: no padding.
    pub is_trimmed: bool,
}

impl FieldToken {
    /// The names that stand for the values from 1 up, where the token is no number.
    pub fn names(&self) -> Option<&'static [&'static str]> {
        match (self.field, self.width) {
            (Month, 3..) => Some(&super::MONTH_NAMES),
            (IsoWeekday, 3..) => Some(&super::DAY_NAMES),
            _ => None,
        }
    }
}

pub(super) struct Pattern {
    pub tokens: Vec<Token>,
    /// After FX: the input must have the pattern's widths and separators.
    pub is_exact: bool,
}

pub(super) fn strip_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

impl Pattern {
    pub fn parse(mut text: &str) -> Result<Self, &'static str> {
        let mut pattern = Self { tokens: Vec::new(), is_exact: false };
        while !text.is_empty() {
            if let Some(rest) = strip_any_case(text, "fx") {
                (pattern.is_exact, text) = (true, rest);
                continue;
            }
            let (token, rest) = match strip_any_case(text, "fm") {
                Some(rest) => field(rest, true).ok_or("has FM before something that is no field")?,
                None => field(text, false).or_else(|| literal(text)).ok_or("has an unknown token or an open quote")?,
            };
            pattern.tokens.push(token);
            text = rest;
        }
        Ok(pattern)
    }

    fn fields(&self) -> impl Iterator<Item = Field> {
        self.tokens.iter().filter_map(|token| if let Token::Field(token) = token { Some(token.field) } else { None })
    }

    fn has(&self, any_of: &[Field]) -> bool {
        self.fields().any(|field| any_of.contains(&field))
    }

    pub fn check_writable(&self) -> Result<(), &'static str> {
        if self.has(&[ZoneHour, ZoneMinute]) { Err("has a time zone, which the value lacks") } else { Ok(()) }
    }

    pub fn check_readable(&self) -> Result<(), &'static str> {
        let has = |field| self.has(&[field]);
        let is_gregorian = self.has(&[Year, Month, Day, DayOfYear]);
        let has_day = match is_gregorian {
            true => has(DayOfYear) || (has(Month) && has(Day)),
            false => has(IsoWeek) && has(IsoWeekday),
        };
        let faults = [
            (self.has(&[Quarter, WeekOfYear, WeekOfMonth, DayFromSunday]), "has Q, WW, W or D, which cannot be read"),
            (is_gregorian && self.has(&[IsoYear, IsoWeek, IsoWeekday]), "mixes weeks or weekdays with calendar dates"),
            (!self.has(&[Year, IsoYear]), "has no year"),
            (!has_day, "does not name a day"),
            (!self.fields().all_unique(), "has a field twice"),
            (has(Meridiem) && !has(Hour12), "has AM or PM without HH12"),
            (has(Hour12) && has(Hour24), "has both HH12 and HH24"),
            (has(DayOfYear) && self.has(&[Month, Day]), "has DDD with a month or day"),
            (
                has(SecondOfDay) && self.has(&[Hour12, Hour24, Minute, Second]),
                "has SSSSS with an hour, minute or second",
            ),
            (has(ZoneMinute) && !has(ZoneHour), "has TZM without TZH"),
        ];
        faults.into_iter().find(|(found, _)| *found).map_or(Ok(()), |(_, fault)| Err(fault))
    }
}

fn field(text: &str, is_trimmed: bool) -> Option<(Token, &str)> {
    SPELLINGS.iter().find_map(|&(spelling, field, width)| {
        let rest = strip_any_case(text, spelling)?;
        Some((Token::Field(FieldToken { field, spelling: text[..spelling.len()].to_owned(), width, is_trimmed }), rest))
    })
}

fn literal(text: &str) -> Option<(Token, &str)> {
    if let Some(quoted) = text.strip_prefix('"') {
        let (end, _) = quoted.match_indices('"').find(|(at, _)| !quoted[..*at].ends_with('\\'))?;
        return Some((Token::Text(quoted[..end].replace('\\', "")), &quoted[end + 1..]));
    }
    if let Some(rest) = text.strip_prefix(['t', 'T', 'z', 'Z']) {
        return Some((Token::Text(text[..1].to_ascii_uppercase()), rest));
    }
    let (separators, rest) = split_separators(text)?;
    Some((Token::Separators(separators.to_owned()), rest))
}

/// The separators that the text begins with, if any, and the rest.
pub(super) fn split_separators(text: &str) -> Option<(&str, &str)> {
    Some(text.split_at(text.len() - text.trim_start_matches(SEPARATORS).len())).filter(|(found, _)| !found.is_empty())
}
