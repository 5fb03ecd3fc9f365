//! Finds wanted rows among the values of a column that stores nothing for a NULL, as ORC's and Parquet's do.

use std::borrow::Cow;

use arrow::buffer::{BooleanBuffer, NullBuffer};

pub(crate) struct Picks<'a> {
    /// The place of each row's value, unless all rows are wanted and all have one. A NULL gets the next value's place,
    /// which spares every loop a branch.
    places: Option<Cow<'a, [u32]>>,
    /// Of the wanted rows.
    pub nulls: Option<NullBuffer>,
}

impl<'a> Picks<'a> {
    pub const ALL: Self = Self { places: None, nulls: None };

    /// `nulls` are those of all the rows.
    pub fn new(nulls: Option<&NullBuffer>, wanted: Option<&'a [u32]>) -> Self {
        let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0) else {
            return Self { places: wanted.map(Cow::Borrowed), nulls: None };
        };
        let (words, mut next) = (nulls.inner().bit_chunks(), 0);
        let Some(wanted) = wanted else {
            let mut places = vec![0; nulls.len()];
            for (places, mut word) in places.chunks_mut(64).zip(words.iter_padded()) {
                for place in places {
                    (*place, next, word) = (next, next + (word & 1) as u32, word >> 1);
                }
            }
            return Self { places: Some(places.into()), nulls: Some(nulls.clone()) };
        };
        let counted = words.iter_padded().map(|word| {
            next += word.count_ones();
            (word, next)
        });
        let counted: Vec<(u64, u32)> = counted.collect();
        // The bits from a row to the end of its word, and the number of values up to that end.
        let from = |row: u32| {
            let (word, through) = counted[row as usize / 64];
            (word >> (row % 64), through)
        };
        let places = wanted.iter().map(|&row| from(row)).map(|(rest, through)| through - rest.count_ones());
        let nulls = NullBuffer::new(BooleanBuffer::collect_bool(wanted.len(), |index| from(wanted[index]).0 & 1 == 1));
        Self { places: Some(places.collect()), nulls: (nulls.null_count() > 0).then_some(nulls) }
    }

    pub fn places(&self) -> Option<&[u32]> {
        self.places.as_deref()
    }

    /// A value for each wanted row, from those of all the rows that are not NULL.
    #[inline]
    pub fn gather<S: Copy, T: Default>(&self, stored: &[S], change: impl Fn(S) -> T) -> Vec<T> {
        match self.places() {
            None => stored.iter().map(|value| change(*value)).collect(),
            Some(places) => {
                let value = |place: &u32| stored.get(*place as usize).map_or_else(T::default, |value| change(*value));
                places.iter().map(value).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_finds_its_own_value_past_the_nulls() {
        let rows: Vec<Option<u32>> = (0..200).map(|row| (row % 7 > 1 && row < 190).then_some(row)).collect();
        let rows = &rows[3..];
        let nulls = NullBuffer::from_iter([true; 3].into_iter().chain(rows.iter().map(Option::is_some)));
        let stored: Vec<u32> = rows.iter().flatten().copied().collect();
        let picked = |wanted: Option<&[u32]>| -> Vec<Option<u32>> {
            let picks = Picks::new(Some(&nulls.slice(3, rows.len())), wanted);
            let values = picks.gather(&stored, |value| value).into_iter().zip(picks.nulls.as_ref().unwrap());
            values.map(|(value, is_present)| is_present.then_some(value)).collect()
        };
        assert_eq!(picked(None), rows);
        let wanted = [0, 4, 63, 64, 130, 196];
        assert_eq!(picked(Some(&wanted)), wanted.map(|row| rows[row as usize]));
    }
}
