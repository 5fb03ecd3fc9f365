//! Writes an instant by a pattern.

use super::names::{Width, ZONE_NAMES, names};
use super::{Flavor, Item, Number, OffsetStyle};
use crate::calendar::Calendar;
use crate::text::write_padded;
use crate::time::{Civil, Zone, civil_from_days, split_second};

pub struct Formatter {
    time: Civil,
    days: i64,
    zone: Zone,
    seconds: i64,
}

impl Formatter {
    pub fn new(instant: i128, zone: Zone, flavor: Flavor) -> Self {
        let mut time = Civil::from_nanos(zone.to_local(instant));
        let days = time.days();
        if flavor == Flavor::Simple {
            (time.year, time.month, time.day) = civil_from_days(Calendar::Hybrid.read_day(days));
        }
        Self { time, days, zone, seconds: split_second(instant).0 }
    }

    pub fn write_all(&self, out: &mut String, items: &[Item]) {
        items.iter().for_each(|item| self.write(out, item));
    }

    fn write(&self, out: &mut String, item: &Item) {
        match item {
            Item::Literal(letter) => out.push(*letter),
            Item::Number(number) => write_number(out, number, number.field.of(&self.time, self.days)),
            Item::Name(field, width) => {
                let value = field.of(&self.time, self.days);
                out.extend(names(*field, *width).find(|name| name.0 == value).map(|name| name.1));
            }
            Item::Fraction(digits) => {
                write_padded(out, (self.time.nano / 10u32.pow(9 - *digits as u32)).into(), *digits)
            }
            Item::Offset(style) => write_offset(out, style, self.zone.offset_at(self.seconds)),
            Item::ZoneId => out.push_str(&self.zone.to_string()),
            Item::ZoneName(width) => out.push_str(&self.zone_name(*width)),
            Item::Optional(items) => self.write_all(out, items),
            Item::Padded(width, item) => {
                let start = out.len();
                self.write(out, item);
                out.insert_str(start, &" ".repeat(width.saturating_sub(out.len() - start)));
            }
        }
    }

    /// Java knows a zone's present names, for winter and summer, and uses them for all time.
    fn zone_name(&self, width: Width) -> String {
        const JANUARY_AND_JULY_2024: [i64; 2] = [1_704_067_200, 1_719_792_000];
        let is_summer = self.zone.is_summer_time(self.seconds);
        let like_today = JANUARY_AND_JULY_2024.into_iter().find(|&day| self.zone.is_summer_time(day) == is_summer);
        let instant = like_today.unwrap_or(self.seconds);
        let (short, offset) = (self.zone.abbreviation(instant), self.zone.offset_at(instant));
        let known = ZONE_NAMES
            .iter()
            .find(|name| name.offset == offset && (name.short == short || self.zone == name.region.into()));
        known.map_or(short, |name| if width == Width::Full { name.full } else { name.short }.to_owned())
    }
}

fn write_number(out: &mut String, number: &Number, value: i64) {
    let size = if number.reduced { value.unsigned_abs() % 100 } else { value.unsigned_abs() };
    if value < 0 && !number.reduced {
        out.push('-');
    } else if number.signed_when_wide && size.checked_ilog10().is_some_and(|log| log as usize >= number.width.0) {
        out.push('+');
    }
    write_padded(out, size, number.width.0);
}

fn write_offset(out: &mut String, style: &OffsetStyle, offset: i32) {
    out.push_str(style.prefix);
    if let Some(zero) = style.zero.filter(|_| offset == 0) {
        return out.push_str(zero);
    }
    let size = u64::from(offset.unsigned_abs());
    let parts = [size / 3600, size / 60 % 60, size % 60];
    let shown = (1 + parts[..style.parts.1].iter().rposition(|part| *part != 0).unwrap_or(0)).max(style.parts.0);
    out.push(if offset < 0 { '-' } else { '+' });
    write_padded(out, parts[0], style.hour_digits);
    for part in &parts[1..shown] {
        out.extend(style.colon.then_some(':'));
        write_padded(out, *part, 2);
    }
}
