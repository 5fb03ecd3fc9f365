//! What is known of a column's values in a row group, a stripe or a file.

use orc_rust::proto;

use crate::HiveType;
use crate::text::{write_decimal_trimmed, written};

/// Longer texts are rounded outwards, to keep footers small.
const MAX_TEXT_BOUND: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Statistics {
    pub count: u64,
    pub has_null: bool,
    /// Of integers, days, unscaled decimals or nanoseconds.
    exact_range: Option<(i128, i128)>,
    /// Of integers, unscaled decimals, lengths or true values.
    sum: i128,
    sum_overflowed: bool,
    float_range: Option<(f64, f64)>,
    float_sum: f64,
    text_range: Option<(String, String)>,
}

impl Statistics {
    fn add_range(&mut self, range: Option<(i128, i128)>) {
        self.exact_range = self.exact_range.into_iter().chain(range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    pub fn add_to_sum(&mut self, amount: Option<i128>) {
        match amount.and_then(|amount| self.sum.checked_add(amount)) {
            Some(sum) => self.sum = sum,
            None => self.sum_overflowed = true,
        }
    }

    pub fn add_integers(&mut self, values: impl Iterator<Item = i64>) {
        let (min, max, sum) = values.fold((i64::MAX, i64::MIN, 0), |(min, max, sum), value| {
            (min.min(value), max.max(value), sum + i128::from(value))
        });
        self.add_range((min <= max).then_some((min.into(), max.into())));
        self.add_to_sum(Some(sum));
    }

    pub fn add_wide(&mut self, values: &[i128]) {
        let range = values.iter().fold((i128::MAX, i128::MIN), |(min, max), value| (min.min(*value), max.max(*value)));
        self.add_range((!values.is_empty()).then_some(range));
        self.add_to_sum(values.iter().try_fold(0, |sum: i128, value| sum.checked_add(*value)));
    }

    /// A NaN shows only in the sum, which is where readers look for it.
    pub fn add_floats(&mut self, values: impl Iterator<Item = f64>) {
        let (min, max) = self.float_range.unwrap_or((f64::INFINITY, f64::NEG_INFINITY));
        let (min, max, sum) = values.fold((min, max, self.float_sum), |(min, max, sum), value| {
            (if value < min { value } else { min }, if value > max { value } else { max }, sum + value)
        });
        (self.float_range, self.float_sum) = ((min <= max).then_some((min, max)), sum);
    }

    #[inline]
    pub fn add_text(&mut self, text: &str) {
        let (min, max) = self.text_range.get_or_insert_with(|| (text.to_owned(), text.to_owned()));
        // Most texts differ from the bounds in their first byte, which spares a call to compare them.
        let first = |text: &str| text.as_bytes().first().copied();
        if first(text) <= first(min) && text < min.as_str() {
            text.clone_into(min);
        } else if first(text) >= first(max) && text > max.as_str() {
            text.clone_into(max);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.has_null |= other.has_null;
        self.add_range(other.exact_range);
        self.add_to_sum((!other.sum_overflowed).then_some(other.sum));
        self.float_range =
            self.float_range.into_iter().chain(other.float_range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.float_sum += other.float_sum;
        other.text_range.iter().flat_map(|(min, max)| [min, max]).for_each(|text| self.add_text(text));
    }

    pub fn to_proto(&self, ty: &HiveType) -> proto::ColumnStatistics {
        let mut out = proto::ColumnStatistics {
            number_of_values: Some(self.count),
            has_null: Some(self.has_null),
            ..Default::default()
        };
        let (min, max) = self.exact_range.unzip();
        let exact_sum = (!self.sum_overflowed).then_some(self.sum);
        let long = |number: Option<i128>| i64::try_from(number?).ok();
        let sum = long(exact_sum);
        match *ty {
            HiveType::Boolean => out.bucket_statistics = Some(proto::BucketStatistics { count: vec![self.sum as u64] }),
            HiveType::Float | HiveType::Double => {
                // Readers compare the two zeros as different numbers.
                let widened = |bound: f64, zero| if bound == 0.0 { zero } else { bound };
                let (minimum, maximum) =
                    self.float_range.map(|(min, max)| (widened(min, -0.0), widened(max, 0.0))).unzip();
                out.double_statistics = Some(proto::DoubleStatistics { minimum, maximum, sum: Some(self.float_sum) });
            }
            HiveType::Decimal(_, scale) => {
                let text = |number: Option<i128>| {
                    number.map(|number| written(|out| write_decimal_trimmed(out, number, scale)))
                };
                let sum = text(exact_sum.filter(|sum| sum.unsigned_abs() < 10_u128.pow(38)));
                out.decimal_statistics = Some(proto::DecimalStatistics { minimum: text(min), maximum: text(max), sum });
            }
            HiveType::Date => {
                let [minimum, maximum] = [min, max].map(|day| day.map(|day| day as i32));
                out.date_statistics = Some(proto::DateStatistics { minimum, maximum });
            }
            HiveType::Timestamp | HiveType::TimestampLocalTz => {
                let [minimum_utc, maximum_utc] = [min, max].map(|nanos| long(Some(nanos?.div_euclid(1_000_000))));
                // One more than the nanoseconds past the millisecond, so that zero can mean unknown.
                let [minimum_nanos, maximum_nanos] =
                    [min, max].map(|nanos| Some(nanos?.rem_euclid(1_000_000) as i32 + 1));
                let range = proto::TimestampStatistics {
                    minimum_utc,
                    maximum_utc,
                    minimum_nanos,
                    maximum_nanos,
                    ..Default::default()
                };
                out.timestamp_statistics = Some(range);
            }
            HiveType::Binary => out.binary_statistics = Some(proto::BinaryStatistics { sum }),
            _ if ty.is_integer() => {
                out.int_statistics = Some(proto::IntegerStatistics { minimum: long(min), maximum: long(max), sum });
            }
            _ if ty.is_text() => {
                out.string_statistics = self.text_bounds().map(|bounds| proto::StringStatistics { sum, ..bounds })
            }
            _ => {}
        }
        out
    }

    /// `None` if no short text is above the largest one.
    fn text_bounds(&self) -> Option<proto::StringStatistics> {
        let mut bounds = proto::StringStatistics::default();
        let Some((min, max)) = &self.text_range else { return Some(bounds) };
        let start = |text: &str| text[..text.floor_char_boundary(MAX_TEXT_BOUND)].to_owned();
        match min.len() > MAX_TEXT_BOUND {
            true => bounds.lower_bound = Some(start(min)),
            false => bounds.minimum = Some(min.clone()),
        }
        match max.len() > MAX_TEXT_BOUND {
            true => bounds.upper_bound = Some(successor(&start(max))?),
            false => bounds.maximum = Some(max.clone()),
        }
        Some(bounds)
    }
}

/// A text that is greater than all that start with `prefix`.
fn successor(prefix: &str) -> Option<String> {
    let raised =
        |(at, letter): (usize, char)| Some(format!("{}{}", &prefix[..at], char::from_u32(u32::from(letter) + 1)?));
    prefix.char_indices().rev().find_map(raised)
}
