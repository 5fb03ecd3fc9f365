//! Java's `DecimalFormat` in the US locale: `prefix #,##0.00#E0 suffix;negative prefix # suffix`.

use std::iter::Peekable;
use std::str::Chars;

use hive_serde::{Error, Result};

use super::Digits;

#[derive(Debug, Default)]
pub(super) struct DecimalFormat {
    positive: Affixes,
    negative: Option<Affixes>,
    /// The power of ten by which `%` and `‰` multiply.
    shift: i64,
    whole: Places,
    fraction: Places,
    group: usize,
    always_point: bool,
    /// The least digits of the exponent, in scientific notation.
    exponent: Option<usize>,
}

#[derive(Debug, Default)]
struct Affixes {
    prefix: String,
    suffix: String,
}

#[derive(Debug, Default, Clone, Copy)]
struct Places {
    least: usize,
    most: usize,
}

impl Places {
    fn of(symbols: &str) -> Self {
        let least = symbols.matches('0').count();
        Self { least, most: least + symbols.matches('#').count() }
    }
}

impl DecimalFormat {
    /// `#,##0.00` with so many places.
    pub fn grouped(places: usize) -> Self {
        let (whole, fraction) = (Places { least: 1, most: 1 }, Places { least: places, most: places });
        Self { whole, fraction, group: 3, ..Self::default() }
    }

    pub fn parse(pattern: &str) -> Result<Self> {
        let mut symbols = pattern.chars().peekable();
        let mut format = Self::parse_part(&mut symbols);
        if let Some(format) = &mut format
            && symbols.next_if_eq(&';').is_some()
            && symbols.peek().is_some()
        {
            format.negative = Self::parse_part(&mut symbols).map(|negative| negative.positive);
        }
        format
            .filter(|_| symbols.next().is_none())
            .ok_or_else(|| Error::invalid(format!("format_number: '{pattern}' is not a number pattern")))
    }

    fn parse_part(symbols: &mut Peekable<Chars<'_>>) -> Option<Self> {
        let mut format = Self::default();
        format.positive.prefix = format.parse_affix(symbols)?;
        let number: String = std::iter::from_fn(|| symbols.next_if(is_number_symbol)).collect();
        let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
        if whole.replace(',', "").contains("0#") || fraction.contains(['.', ',']) || whole.ends_with(',') {
            return None;
        }
        (format.whole, format.fraction) = (Places::of(whole), Places::of(fraction));
        if !number.contains('0') && number.contains('.') {
            // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
            let places = if whole.is_empty() { &mut format.fraction } else { &mut format.whole };
            places.least = places.most.min(1);
        }
        format.group = whole.rsplit_once(',').map_or(0, |(_, last)| last.len());
        format.always_point = number.starts_with('.') || number.ends_with('.');
        if !number.is_empty() && symbols.next_if_eq(&'E').is_some() {
            format.exponent = Some(std::iter::from_fn(|| symbols.next_if_eq(&'0')).count());
        }
        format.positive.suffix = format.parse_affix(symbols)?;
        (format.exponent != Some(0) && !fraction.contains("#0")).then_some(format)
    }

    fn parse_affix(&mut self, symbols: &mut Peekable<Chars<'_>>) -> Option<String> {
        let (mut affix, mut is_quoted) = (String::new(), false);
        while let Some(symbol) = symbols.next_if(|symbol| is_quoted || !(is_number_symbol(symbol) || *symbol == ';')) {
            match symbol {
                '\'' if symbols.next_if_eq(&'\'').is_none() => is_quoted = !is_quoted,
                '¤' if !is_quoted => affix.push_str(if symbols.next_if_eq(&'¤').is_some() { "USD" } else { "$" }),
                '%' | '‰' if !is_quoted => {
                    self.shift = if symbol == '%' { 2 } else { 3 };
                    affix.push(symbol);
                }
                _ => affix.push(symbol),
            }
        }
        (!is_quoted).then_some(affix)
    }

    pub fn write(&self, mut number: Digits, out: &mut String) {
        if !number.is_zero() {
            number.point += self.shift;
        }
        self.write_signed(number.is_negative, out, |out| self.write_digits(number, out));
    }

    pub fn write_double(&self, number: f64, out: &mut String) {
        let scaled = number * 10_f64.powi(self.shift as i32);
        if scaled.is_nan() {
            return out.push(char::REPLACEMENT_CHARACTER);
        }
        self.write_signed(scaled.is_sign_negative(), out, |out| {
            if scaled.is_infinite() {
                return out.push('∞');
            }
            let short = Digits::printed(scaled);
            self.write_digits(if short.is_tie(self.kept(&short)) { Digits::exact(scaled) } else { short }, out);
        });
    }

    fn write_signed(&self, is_negative: bool, out: &mut String, write_size: impl FnOnce(&mut String)) {
        let affixes = self.negative.as_ref().filter(|_| is_negative).unwrap_or(&self.positive);
        if is_negative && self.negative.is_none() {
            out.push('-');
        }
        out.push_str(&affixes.prefix);
        write_size(out);
        out.push_str(&affixes.suffix);
    }

    /// How many significant digits the pattern shows.
    fn kept(&self, number: &Digits) -> i64 {
        self.fraction.most as i64 + if self.exponent.is_some() { self.whole.most as i64 } else { number.point }
    }

    fn write_digits(&self, mut number: Digits, out: &mut String) {
        number.round_half_even(self.kept(&number));
        let Some(width) = self.exponent else { return self.write_plain(&number, self.group, out) };
        let Places { least, most } = self.whole;
        let exponent = match most as i64 {
            _ if number.is_zero() => 0,
            // Engineering notation: the exponent is a multiple of the number of whole digits.
            step @ 2.. if most > least => (number.point - 1).div_euclid(step) * step,
            _ => number.point - least as i64,
        };
        number.point -= exponent;
        self.write_plain(&number, 0, out);
        out.push_str(&format!("E{}{:0width$}", if exponent < 0 { "-" } else { "" }, exponent.abs()));
    }

    fn write_plain(&self, number: &Digits, group: usize, out: &mut String) {
        let places = self.fraction.least.max(crate::string::at_least_zero(number.count() - number.point));
        number.write_whole(self.whole.least.max(usize::from(places == 0)), group, out);
        if places > 0 || self.always_point {
            out.push('.');
        }
        number.write_fraction(places, out);
    }
}

fn is_number_symbol(symbol: &char) -> bool {
    matches!(symbol, '#' | '0' | ',' | '.')
}
