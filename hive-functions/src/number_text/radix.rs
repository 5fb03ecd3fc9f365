//! Conversion between bases, with MySQL's rules for signs and overflow.

/// Reads digits up to the first that the base lacks. A number past 64 bits becomes the largest.
pub(super) fn convert(text: &str, from: i32, to: i32, out: &mut String) -> Option<()> {
    let (from, base) = (u32::try_from(from).ok()?, to.unsigned_abs());
    if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&base) {
        return None;
    }
    let (mut is_negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let mut value = digits
        .chars()
        .map_while(|digit| digit.to_digit(from))
        .fold(0_u64, |value, digit| value.saturating_mul(from.into()).saturating_add(digit.into()));
    let is_high = value.cast_signed() < 0;
    if to > 0 && is_negative {
        value = if is_high { u64::MAX } else { value.wrapping_neg() };
    } else if to < 0 && is_high {
        (value, is_negative) = (value.wrapping_neg(), true);
    }
    if to < 0 && is_negative {
        out.push('-');
    }
    let base = u64::from(base);
    for place in (0..=value.checked_ilog(base).unwrap_or(0)).rev() {
        out.push(char::from_digit((value / base.pow(place) % base) as u32, 36)?.to_ascii_uppercase());
    }
    Some(())
}
