//! Collects the values of a pattern's fields from text.

use chrono::Datelike;

use super::fields::FIELD_COUNT;
use super::names::{Width, ZONE_NAMES, names};
use super::{DatePattern, Field, Flavor, Item, Number, OffsetStyle};
use crate::text::Scanner;
use crate::time::Zone;

#[derive(Clone, Default)]
pub struct Parsed {
    values: [Option<i64>; FIELD_COUNT],
    pub zone: Option<Zone>,
}

impl Parsed {
    pub fn get(&self, field: Field) -> Option<i64> {
        self.values[field as usize]
    }
}

/// `SimpleDateFormat` ignores what follows the pattern.
pub fn parse(pattern: &DatePattern, text: &str) -> Option<Parsed> {
    let simple = pattern.flavor == Flavor::Simple;
    let mut parser = Parser { text: Scanner(text.as_bytes()), parsed: Parsed::default(), simple };
    parser.items(&pattern.items)?;
    (simple || parser.text.is_done()).then_some(parser.parsed)
}

#[derive(Clone)]
struct Parser<'a> {
    text: Scanner<'a>,
    parsed: Parsed,
    simple: bool,
}

impl Parser<'_> {
    fn items(&mut self, items: &[Item]) -> Option<()> {
        items.iter().enumerate().try_for_each(|(index, item)| self.item(item, &items[index + 1..]))
    }

    fn item(&mut self, item: &Item, following: &[Item]) -> Option<()> {
        while self.simple && !matches!(item, Item::Literal(_)) && (self.text.eat(b' ') || self.text.eat(b'\t')) {}
        match item {
            Item::Literal(letter) => self.word(letter.encode_utf8(&mut [0; 4]))?,
            Item::Number(number) if self.simple => self.lenient_number(number, following)?,
            Item::Number(number) => self.number(number, following)?,
            Item::Name(field, width) => {
                let widths = if self.simple { [Width::Full, Width::Short] } else { [*width; 2] };
                let (value, _) = widths
                    .into_iter()
                    .flat_map(|width| names(*field, width))
                    .find(|name| self.word(name.1).is_some())?;
                self.set(*field, value)?;
            }
            Item::Fraction(digits) => {
                let nanos = self.text.nanos(*digits, *digits)?;
                self.set(Field::Nano, nanos.into())?;
            }
            Item::Offset(style) if !self.simple || style.zero.is_some() => {
                self.parsed.zone = Some(Zone::Fixed(self.offset(style)?, ""))
            }
            Item::Offset(_) | Item::ZoneId | Item::ZoneName(_) => self.parsed.zone = Some(self.zone()?),
            Item::Optional(items) => {
                let mut attempt = self.clone();
                if attempt.items(items).is_some() {
                    *self = attempt;
                }
            }
            Item::Padded(width, item) => {
                let (padded, rest) = self.text.0.split_at_checked(*width)?;
                self.text.0 = padded.trim_ascii_start();
                self.item(item, &[]).filter(|_| self.text.is_done())?;
                self.text.0 = rest;
            }
        }
        Some(())
    }

    fn set(&mut self, field: Field, value: i64) -> Option<()> {
        let earlier = self.parsed.values[field as usize].replace(value);
        (self.simple || earlier.is_none_or(|earlier| earlier == value)).then_some(())
    }

    fn word(&mut self, word: &str) -> Option<()> {
        let (found, rest) = self.text.0.split_at_checked(word.len())?;
        found.eq_ignore_ascii_case(word.as_bytes()).then(|| self.text.0 = rest)
    }

    /// A number of any width leaves enough digits for the fixed ones right after it, as in `yyyyMMdd`.
    fn number(&mut self, number: &Number, following: &[Item]) -> Option<()> {
        let (least, mut most) = number.width;
        let negative = least < most && self.text.eat(b'-');
        let positive = number.signed_when_wide && !negative && self.text.eat(b'+');
        if least < most {
            let fixed_widths = following.iter().map_while(|item| match item {
                Item::Number(Number { width: (least, most), .. }) if least == most => Some(*least),
                Item::Number(Number { field: Field::DayOfYear, width: (3, _), .. }) => Some(3),
                Item::Fraction(digits) => Some(*digits),
                _ => None,
            });
            let available = { self.text }.digits(usize::MAX).len();
            most = available.saturating_sub(fixed_widths.sum()).clamp(least, most);
        }
        let size = self.text.number(least, most)?;
        if number.signed_when_wide && !negative && positive != (most > least) {
            return None;
        }
        self.set(
            number.field,
            if number.reduced {
                2000 + size
            } else if negative {
                -size
            } else {
                size
            },
        )
    }

    /// A number has any width, unless another field comes right after it.
    fn lenient_number(&mut self, number: &Number, following: &[Item]) -> Option<()> {
        let abuts = following.first().is_some_and(|next| {
            !matches!(next, Item::Literal(_) | Item::Offset(_) | Item::ZoneName(_) | Item::Name(..))
        });
        let (negative, before) = (self.text.eat(b'-'), self.text.0.len());
        let mut value = self.text.number(1, if abuts { number.width.0 } else { usize::MAX })?;
        let is_year = matches!(number.field, Field::YearOfEra | Field::WeekYear);
        if is_year && number.width.0 <= 2 && before - self.text.0.len() == 2 && !negative {
            // Two digits mean a year from 80 years ago to 20 years ahead.
            let earliest = i64::from(chrono::Utc::now().year()) - 80;
            value = earliest + (value - earliest).rem_euclid(100);
        }
        self.set(number.field, i32::try_from(if negative { -value } else { value }).ok()?.into())
    }

    fn offset(&mut self, style: &OffsetStyle) -> Option<i32> {
        self.word(style.prefix)?;
        let negative = self.text.eat(b'-');
        if !negative && !self.text.eat(b'+') {
            return self.word(style.zero?).map(|()| 0);
        }
        let mut size = self.text.number(style.hour_digits, 2)? * 3600;
        for (part, unit) in [60, 1].into_iter().enumerate().take(style.parts.1 - 1) {
            let mut text = self.text;
            match (!style.colon || text.eat(b':')).then(|| text.number(2, 2)).flatten().filter(|value| *value < 60) {
                Some(value) => (size, self.text) = (size + value * unit, text),
                None if part + 1 < style.parts.0 => return None,
                None => break,
            }
        }
        (size <= 18 * 3600).then_some(if negative { -size } else { size } as i32)
    }

    /// Takes the longest id, offset or name.
    fn zone(&mut self) -> Option<Zone> {
        let text = self.text.0;
        let could_be_id =
            text.iter().take(40).take_while(|byte| byte.is_ascii_alphanumeric() || b"/_+-:".contains(byte)).count();
        let id = (1..=could_be_id)
            .rev()
            .find_map(|length| Some((length, Zone::parse(str::from_utf8(&text[..length]).ok()?)?)));
        let named =
            ZONE_NAMES.iter().rev().flat_map(|name| [(name.full, name), (name.short, name)]).filter(|(spelled, _)| {
                text.get(..spelled.len()).is_some_and(|found| found.eq_ignore_ascii_case(spelled.as_bytes()))
            });
        let named = named.map(|(spelled, name)| {
            (spelled.len(), if self.simple { Zone::Fixed(name.offset, "") } else { name.region.into() })
        });
        let (length, zone) = id.into_iter().chain(named).max_by_key(|(length, _)| *length)?;
        self.text.0 = &text[length..];
        Some(zone)
    }
}
