//! From the text of a pattern to its items.

use std::iter::Peekable;
use std::str::Chars;

use super::names::Width;
use super::{Field, Flavor, Item, Number, OffsetStyle};

type Letters<'a> = Peekable<Chars<'a>>;

const MAX_DIGITS: usize = 19;
const MAX_DEPTH: usize = 100;

pub fn compile(pattern: &str, flavor: Flavor) -> Result<Vec<Item>, String> {
    section(&mut pattern.chars().peekable(), flavor, 0)
}

fn section(letters: &mut Letters, flavor: Flavor, depth: usize) -> Result<Vec<Item>, String> {
    let mut items = Vec::new();
    while let Some(letter) = letters.next() {
        match (letter, flavor) {
            ('\'', _) => items.extend(quoted(letters)?.chars().map(Item::Literal)),
            ('[', Flavor::DateTime) if depth < MAX_DEPTH => {
                items.push(Item::Optional(section(letters, flavor, depth + 1)?))
            }
            (']', Flavor::DateTime) if depth > 0 => break,
            ('[' | ']' | '{' | '}' | '#', Flavor::DateTime) => {
                return Err(format!("this '{letter}' must be in quotes"));
            }
            ('p', Flavor::DateTime) => {
                let width = run_length(letters, letter);
                let padded = letters.next().ok_or("'p' has nothing to pad")?;
                items.push(Item::Padded(width, Box::new(field(letters, padded, flavor)?)));
            }
            ('a'..='z' | 'A'..='Z', _) => items.push(field(letters, letter, flavor)?),
            _ => items.push(Item::Literal(letter)),
        }
    }
    Ok(items)
}

fn run_length(letters: &mut Letters, letter: char) -> usize {
    1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count()
}

/// Two quotes stand for one, inside quotes and outside.
fn quoted(letters: &mut Letters) -> Result<String, String> {
    if letters.next_if_eq(&'\'').is_some() {
        return Ok("'".into());
    }
    let mut text = String::new();
    loop {
        match letters.next().ok_or("a quote is not closed")? {
            '\'' if letters.next_if_eq(&'\'').is_none() => return Ok(text),
            letter => text.push(letter),
        }
    }
}

fn field(letters: &mut Letters, letter: char, flavor: Flavor) -> Result<Item, String> {
    let count = run_length(letters, letter);
    let item = match flavor {
        Flavor::DateTime => date_time_field(letter, count),
        Flavor::Simple => simple_field(letter, count),
    };
    item.ok_or_else(|| format!("'{}' has no meaning", letter.to_string().repeat(count)))
}

/// The letters that stand for the same number in both flavors.
fn common_number(letter: char) -> Option<Field> {
    Some(match letter {
        'y' => Field::YearOfEra,
        'Y' => Field::WeekYear,
        'M' | 'L' => Field::Month,
        'w' => Field::WeekOfYear,
        'W' => Field::WeekOfMonth,
        'D' => Field::DayOfYear,
        'd' => Field::Day,
        'H' => Field::Hour,
        'k' => Field::Hour1To24,
        'K' => Field::Hour0To11,
        'h' => Field::Hour1To12,
        'm' => Field::Minute,
        's' => Field::Second,
        _ => return None,
    })
}

fn date_time_field(letter: char, count: usize) -> Option<Item> {
    let name =
        |field| Some(Item::Name(field, *[Width::Short, Width::Full, Width::Narrow].get(count.saturating_sub(3))?));
    let number = |field, longest: usize| {
        let most = if count == 1 || matches!(field, Field::DayOfYear | Field::MilliOfDay | Field::NanoOfDay) {
            MAX_DIGITS
        } else {
            count
        };
        (count <= longest).then_some(Item::Number(Number {
            field,
            width: (count, most),
            reduced: false,
            signed_when_wide: false,
        }))
    };
    let year = |field| {
        let width = (count, if count == 2 { 2 } else { MAX_DIGITS });
        (count <= MAX_DIGITS).then_some(Item::Number(Number {
            field,
            width,
            reduced: count == 2,
            signed_when_wide: count >= 4,
        }))
    };
    match (letter, count) {
        ('u', _) => year(Field::Year),
        ('y' | 'Y', _) => year(common_number(letter)?),
        ('G', _) => name(Field::Era),
        ('M' | 'L', 3..) => name(Field::Month),
        ('Q' | 'q', 3..) => name(Field::Quarter),
        ('Q' | 'q', _) => number(Field::Quarter, 2),
        ('E', _) | ('e' | 'c', 3..) => name(Field::Weekday),
        ('e', _) | ('c', 1) => number(Field::LocalWeekday, 2),
        ('F', _) => number(Field::AlignedWeekday, 1),
        ('W', _) => number(Field::WeekOfMonth, 1),
        ('D', _) => number(Field::DayOfYear, 3),
        ('a', 1) => name(Field::AmPm),
        ('S', ..=9) => Some(Item::Fraction(count)),
        ('n', _) => number(Field::Nano, MAX_DIGITS),
        ('N', _) => number(Field::NanoOfDay, MAX_DIGITS),
        ('A', _) => number(Field::MilliOfDay, MAX_DIGITS),
        ('V', 2) => Some(Item::ZoneId),
        ('z', ..=4) => Some(Item::ZoneName(if count == 4 { Width::Full } else { Width::Short })),
        ('Z' | 'O' | 'X' | 'x', _) => offset(letter, count),
        _ => number(common_number(letter)?, 2),
    }
}

fn simple_field(letter: char, count: usize) -> Option<Item> {
    let width = if count >= 4 { Width::Full } else { Width::Short };
    let field = match (letter, count) {
        ('G', _) => return Some(Item::Name(Field::Era, Width::Short)),
        ('M' | 'L', 3..) => return Some(Item::Name(Field::Month, width)),
        ('E', _) => return Some(Item::Name(Field::Weekday, width)),
        ('a', _) => return Some(Item::Name(Field::AmPm, width)),
        ('z', _) => return Some(Item::ZoneName(width)),
        ('Z', _) => return offset('Z', 1),
        ('X', 1) => {
            return Some(Item::Offset(OffsetStyle {
                prefix: "",
                zero: Some("Z"),
                hour_digits: 2,
                colon: false,
                parts: (1, 1),
            }));
        }
        ('X', 2 | 3) => return offset('X', count),
        ('u', _) => Field::Weekday,
        ('F', _) => Field::WeekdayInMonth,
        ('S', _) => Field::Milli,
        _ => common_number(letter)?,
    };
    let reduced = count == 2 && matches!(letter, 'y' | 'Y');
    Some(Item::Number(Number { field, width: (count, MAX_DIGITS), reduced, signed_when_wide: false }))
}

fn offset(letter: char, count: usize) -> Option<Item> {
    let zero = (letter != 'x').then_some("Z");
    let plain = |colon, parts| OffsetStyle { prefix: "", zero, hour_digits: 2, colon, parts };
    let localized =
        |hour_digits| OffsetStyle { prefix: "GMT", zero: Some(""), hour_digits, colon: true, parts: (hour_digits, 3) };
    Some(Item::Offset(match (letter, count) {
        ('Z', ..=3) => OffsetStyle { zero: None, ..plain(false, (2, 2)) },
        ('O', 1) => localized(1),
        ('Z' | 'O', 4) => localized(2),
        ('X' | 'x', 1) => plain(false, (1, 2)),
        ('X' | 'x', 2 | 3) => plain(count == 3, (2, 2)),
        ('X' | 'x' | 'Z', 4 | 5) => plain(count == 5, (2, 3)),
        _ => return None,
    }))
}
