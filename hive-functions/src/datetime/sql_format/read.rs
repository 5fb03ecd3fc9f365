//! Text through a pattern. Whatever does not fit gives `None`.

use hive_serde::time::{NANOS_PER_DAY, checked_days, civil_from_days, days_from_civil, iso_weekday, join_second};

use super::pattern::{Field, FieldToken, Pattern, Token, split_separators, strip_any_case};
use crate::datetime::iso_week;

/// The value that was read for each field.
struct Values([Option<i64>; Field::ZoneMinute as usize + 1]);

impl Pattern {
    /// `today` supplies the digits that a short year lacks. A zone is checked, and then ignored.
    pub fn read(&self, mut text: &str, today: i64) -> Option<i128> {
        let mut values = Values([None; _]);
        for token in &self.tokens {
            text = match token {
                Token::Text(literal) => strip_any_case(text, literal)?,
                Token::Separators(wanted) => {
                    let (found, rest) = split_separators(text)?;
                    // The minus of a zone may follow.
                    (!self.is_exact || found == wanted || found.strip_suffix('-') == Some(wanted)).then_some(rest)?
                }
                Token::Field(token) => {
                    let (value, rest) = self.read_field(token, text, today)?;
                    values.0[token.field as usize] = Some(value);
                    rest
                }
            };
        }
        text.is_empty().then_some(())?;
        Some(i128::from(values.days()?) * NANOS_PER_DAY + values.clock()?)
    }

    fn read_field<'a>(&self, token: &FieldToken, text: &'a str, today: i64) -> Option<(i64, &'a str)> {
        if let Some(names) = token.names() {
            let shortened = names.iter().map(|name| &name[..name.len().min(token.width)]);
            return (1..).zip(shortened).find_map(|(value, name)| Some((value, strip_any_case(text, name)?)));
        }
        if token.field == Field::Meridiem {
            let marks = [("am", 0), ("pm", 1), ("a.m.", 0), ("p.m.", 1)];
            let mut allowed = marks.into_iter().filter(|(mark, _)| !self.is_exact || mark.len() == token.width);
            return allowed.find_map(|(mark, value)| Some((value, strip_any_case(text, mark)?)));
        }
        let text = text.strip_prefix(['+', '-']).filter(|_| token.field == Field::ZoneHour).unwrap_or(text);
        let length = text.bytes().take(token.width).take_while(u8::is_ascii_digit).count();
        if self.is_exact && length != token.width && !token.is_trimmed && token.field != Field::Fraction {
            return None;
        }
        let (number, length): (i64, _) = (text[..length].parse().ok()?, length as u32);
        let value = match token.field {
            Field::Year if length == 2 && token.spelling.starts_with(['r', 'R']) => {
                (civil_from_days(today).0 + if number < 50 { 50 } else { -50 }) / 100 * 100 + number
            }
            Field::Year => completed(number, length, civil_from_days(today).0),
            Field::IsoYear => completed(number, length, iso_week(today).0),
            Field::Fraction => number * 10_i64.pow(9 - length),
            _ => number,
        };
        Some((value, &text[length as usize..]))
    }
}

fn completed(last_digits: i64, length: u32, this_year: i64) -> i64 {
    this_year - this_year % 10_i64.pow(length) + last_digits
}

impl Values {
    fn get(&self, field: Field) -> Option<i64> {
        self.0[field as usize]
    }

    fn days(&self) -> Option<i64> {
        if let Some(year) = self.get(Field::IsoYear) {
            let (week, weekday) = (self.get(Field::IsoWeek)?, self.get(Field::IsoWeekday)?);
            let in_first_week = days_from_civil(year, 1, 4);
            let days = in_first_week - i64::from(iso_weekday(in_first_week)) + (week - 1) * 7 + weekday;
            return (iso_week(days) == (year, week)).then_some(days);
        }
        let year = self.get(Field::Year)?;
        match self.get(Field::DayOfYear) {
            Some(day) => Some(days_from_civil(year, 1, 1) + day - 1).filter(|days| civil_from_days(*days).0 == year),
            None => checked_days(year, self.get(Field::Month)? as u32, self.get(Field::Day)? as u32),
        }
    }

    fn clock(&self) -> Option<i128> {
        let below = |field, limit| Some(self.get(field).unwrap_or(0)).filter(|value| *value < limit);
        below(Field::ZoneHour, 16).and(below(Field::ZoneMinute, 60))?;
        let hour = below(Field::Hour24, 24)? + below(Field::Hour12, 13)? % 12 + below(Field::Meridiem, 2)? * 12;
        let seconds = (hour * 60 + below(Field::Minute, 60)?) * 60 + below(Field::Second, 60)?;
        let nanos = self.get(Field::Fraction).unwrap_or(0) as u32;
        (self.get(Field::Hour12) != Some(0)).then_some(join_second(seconds + below(Field::SecondOfDay, 86_400)?, nanos))
    }
}
