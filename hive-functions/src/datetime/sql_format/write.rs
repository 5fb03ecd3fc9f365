//! A timestamp through a pattern.

use hive_serde::time::{Civil, days_from_civil, iso_weekday};

use super::pattern::{Field, FieldToken, Pattern, Token};
use crate::datetime::iso_week;

impl Pattern {
    pub fn write(&self, nanos: i128, out: &mut String) {
        let time = Civil::from_nanos(nanos);
        for token in &self.tokens {
            match token {
                Token::Separators(text) | Token::Text(text) => out.push_str(text),
                Token::Field(token) => out.push_str(&spelled(token, value_of(token.field, &time))),
            }
        }
    }
}

fn value_of(field: Field, time: &Civil) -> i64 {
    let days_into_year = || time.days() - days_from_civil(time.year, 1, 1);
    i64::from(match field {
        Field::Year => return time.year,
        Field::IsoYear => return iso_week(time.days()).0,
        Field::IsoWeek => return iso_week(time.days()).1,
        Field::WeekOfYear => return days_into_year() / 7 + 1,
        Field::DayOfYear => return days_into_year() + 1,
        Field::Quarter => time.month.div_ceil(3),
        Field::Month => time.month,
        Field::WeekOfMonth => time.day.div_ceil(7),
        Field::Day => time.day,
        Field::DayFromSunday => iso_weekday(time.days()) % 7 + 1,
        Field::IsoWeekday => iso_weekday(time.days()),
        Field::Meridiem => time.hour / 12,
        Field::Hour12 => (time.hour + 11) % 12 + 1,
        Field::Hour24 => time.hour,
        Field::Minute => time.minute,
        Field::Second => time.second,
        Field::SecondOfDay => (time.hour * 60 + time.minute) * 60 + time.second,
        Field::Fraction => time.nano,
        Field::ZoneHour | Field::ZoneMinute => 0,
    })
}

fn spelled(token: &FieldToken, value: i64) -> String {
    let (width, spelling) = (token.width, token.spelling.as_bytes());
    if let Some(names) = token.names() {
        let name = format!("{:1$.width$}", names[value as usize - 1], if token.is_trimmed { 0 } else { width });
        return match spelling {
            [b'a'..=b'z', ..] => name.to_lowercase(),
            [_, b'A'..=b'Z', ..] => name.to_uppercase(),
            _ => name,
        };
    }
    let text = match token.field {
        Field::Meridiem => {
            let mark = [["am", "pm"], ["a.m.", "p.m."]][usize::from(width == 4)][value as usize];
            if spelling[0].is_ascii_uppercase() { mark.to_uppercase() } else { mark.to_owned() }
        }
        Field::Fraction if spelling.len() == 2 => format!("{value:09}").trim_end_matches('0').to_owned(),
        Field::Fraction => format!("{value:09}")[..width].to_owned(),
        _ => format!("{:01$}", value % 10_i64.pow(width as u32), if token.is_trimmed { 0 } else { width }),
    };
    if text.is_empty() { "0".to_owned() } else { text }
}
