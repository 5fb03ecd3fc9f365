//! A number as decimal digits, to be rounded as Java's formatters round.

use hive_serde::text::{write_double, written};

/// The value `0.digits × 10^point`. The digits have no zero at either end, so zero has none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Digits {
    pub is_negative: bool,
    digits: Vec<u8>,
    pub point: i64,
}

impl Digits {
    fn new(is_negative: bool, digits: &str, point: i64) -> Self {
        let digits = digits.trim_end_matches('0').as_bytes().to_vec();
        Self { is_negative, point: if digits.is_empty() { 0 } else { point }, digits }
    }

    pub fn of_decimal(unscaled: i128, scale: u8) -> Self {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(unscaled.unsigned_abs());
        Self::new(unscaled < 0, digits, digits.len() as i64 - i64::from(scale))
    }

    /// The digits that Java prints for a finite number. A large one has a few more than identify it.
    pub fn printed(number: f64) -> Self {
        let text = written(|out| write_double(out, number.abs()));
        let (mantissa, exponent) = text.split_once('E').unwrap_or((&text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or_default();
        let digits = [whole, fraction].concat();
        let digits = digits.trim_start_matches('0');
        let point = digits.len() as i64 - fraction.len() as i64 + exponent.parse().unwrap_or(0);
        Self::new(number.is_sign_negative(), digits, point)
    }

    /// Enough digits of a finite number's true value to tell it from every short decimal.
    pub fn exact(number: f64) -> Self {
        let text = format!("{:.60e}", number.abs());
        let (mantissa, exponent) = text.split_once('e').unwrap_or(("", "0"));
        Self::new(number.is_sign_negative(), &mantissa.replace('.', ""), exponent.parse().unwrap_or(0) + 1)
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// The number of significant digits.
    pub fn count(&self) -> i64 {
        self.digits.len() as i64
    }

    /// The digit at a place, where 0 is the first significant one.
    pub fn at(&self, place: i64) -> char {
        usize::try_from(place).ok().and_then(|place| self.digits.get(place)).map_or('0', |digit| char::from(*digit))
    }

    /// Whether the number lies halfway between two that have `kept` significant digits.
    pub fn is_tie(&self, kept: i64) -> bool {
        self.count() == kept + 1 && self.at(kept) == '5'
    }

    pub fn round_half_up(&mut self, kept: i64) {
        self.cut(kept, self.at(kept) >= '5');
    }

    pub fn round_half_even(&mut self, kept: i64) {
        let is_odd = self.at(kept - 1) as u8 % 2 == 1;
        self.cut(kept, if self.is_tie(kept) { is_odd } else { self.at(kept) >= '5' });
    }

    pub fn round_down(&mut self, kept: i64) {
        self.cut(kept, false);
    }

    fn cut(&mut self, kept: i64, carry: bool) {
        self.digits.truncate(usize::try_from(kept).unwrap_or(0));
        let dropped = if carry { b'9' } else { b'0' };
        while self.digits.pop_if(|digit| *digit == dropped).is_some() {}
        match (self.digits.last_mut(), carry) {
            (Some(last), true) => *last += 1,
            (None, true) => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            (None, false) => self.point = 0,
            (Some(_), false) => {}
        }
    }

    /// Writes at least `least` digits before the point, with a comma after each `group` of them unless that is 0.
    pub fn write_whole(&self, least: usize, group: usize, out: &mut String) {
        for remaining in (0..self.point.max(least as i64)).rev() {
            out.push(self.at(self.point - 1 - remaining));
            if remaining > 0 && remaining.checked_rem(group as i64) == Some(0) {
                out.push(',');
            }
        }
    }

    pub fn write_fraction(&self, places: usize, out: &mut String) {
        out.extend((self.point..).take(places).map(|place| self.at(place)));
    }

    /// The nearest double. A decimal has no negative zero.
    pub fn to_double(&self) -> f64 {
        let text = format!("0.{}0e{}", String::from_utf8_lossy(&self.digits), self.point);
        let size = text.parse().unwrap_or(f64::NAN);
        if self.is_negative && !self.is_zero() { -size } else { size }
    }
}
