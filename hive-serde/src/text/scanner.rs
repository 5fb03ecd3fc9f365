//! A cursor over text, for the small grammars of dates and numbers.

/// Holds the text that is still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a>(pub &'a [u8]);

impl<'a> Scanner<'a> {
    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.0.first() == Some(&byte);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    pub fn expect(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    /// Takes up to `most` digits.
    pub fn digits(&mut self, most: usize) -> &'a [u8] {
        let count = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        digits
    }

    /// Takes a number of `least` to `most` digits.
    pub fn number(&mut self, least: usize, most: usize) -> Option<i64> {
        let digits = Some(self.digits(most)).filter(|digits| digits.len() >= least)?;
        digits.iter().try_fold(0i64, |number, digit| number.checked_mul(10)?.checked_add(i64::from(digit - b'0')))
    }

    /// Takes the digits after a point, as nanoseconds. Those past the ninth are dropped.
    pub fn nanos(&mut self, least: usize, most: usize) -> Option<u32> {
        let digits = Some(self.digits(most)).filter(|digits| digits.len() >= least)?;
        Some((0..9).fold(0, |nanos, place| nanos * 10 + digits.get(place).map_or(0, |digit| u32::from(digit - b'0'))))
    }
}
