//! The values that an aggregate has collected, each under a number. Equal values can share one.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{ArrayBuilder, ArrayRef, AsArray, StringViewBuilder};
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, Rows};
use datafusion::common::exec_err;
use datafusion::error::Result;
use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};

/// A string of up to this many bytes lies within its view.
const INLINE_BYTES: u32 = 12;

#[derive(Debug)]
pub(super) struct Pool {
    values: Values,
    /// `None` if each value gets a number of its own.
    index: Option<Index>,
}

#[derive(Debug)]
enum Values {
    Texts(StringViewBuilder),
    Rows(Arc<RowConverter>, Rows),
}

#[derive(Debug, Default)]
struct Index {
    by_view: HashMap<u128, u32, RandomState>,
    /// Each number after half of its value's hash.
    by_bytes: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl Pool {
    pub fn new(ty: &DataType, converter: &Arc<RowConverter>, shares_numbers: bool) -> Self {
        let values = match ty {
            DataType::Utf8View => Values::Texts(StringViewBuilder::with_capacity(0)),
            _ => Values::Rows(Arc::clone(converter), converter.empty_rows(0, 0)),
        };
        Self { values, index: shares_numbers.then(Index::default) }
    }

    pub fn len(&self) -> usize {
        match &self.values {
            Values::Texts(texts) => texts.len(),
            Values::Rows(_, rows) => rows.num_rows(),
        }
    }

    /// Tells `found` the number of the value in each of `rows`.
    pub fn add(
        &mut self,
        array: &ArrayRef,
        rows: impl Iterator<Item = usize>,
        mut found: impl FnMut(usize, u32),
    ) -> Result<()> {
        if self.len() + array.len() > i32::MAX as usize {
            return exec_err!("an aggregate cannot collect more than {} values at once", i32::MAX);
        }
        match &mut self.values {
            Values::Texts(texts) => {
                let array = array.as_string_view();
                for row in rows {
                    let (view, next) = (array.views()[row], texts.len() as u32);
                    let number = match &mut self.index {
                        Some(index) if view as u32 <= INLINE_BYTES => *index.by_view.entry(view).or_insert(next),
                        Some(index) => index.number(array.value(row).as_bytes(), next, |at| texts.get_value(at)),
                        None => next,
                    };
                    if number == next {
                        texts.append_value(array.value(row));
                    }
                    found(row, number);
                }
            }
            Values::Rows(converter, held) => {
                let encoded = converter.convert_columns(std::slice::from_ref(array))?;
                for row in rows {
                    let (value, next) = (encoded.row(row), held.num_rows() as u32);
                    let known = |index: &mut Index| index.number(value.data(), next, |at| held.row(at).data());
                    let number = self.index.as_mut().map_or(next, known);
                    if number == next {
                        held.push(value);
                    }
                    found(row, number);
                }
            }
        }
        Ok(())
    }

    /// All the values, by their numbers.
    pub fn to_array(&self) -> Result<ArrayRef> {
        Ok(match &self.values {
            Values::Texts(texts) => Arc::new(texts.finish_cloned()),
            Values::Rows(converter, rows) => converter.convert_rows(rows)?.swap_remove(0),
        })
    }

    pub fn size(&self) -> usize {
        let index = self.index.as_ref().map_or(0, |it| it.by_view.allocation_size() + it.by_bytes.allocation_size());
        index
            + match &self.values {
                Values::Texts(texts) => texts.allocated_size(),
                Values::Rows(_, rows) => rows.size(),
            }
    }
}

impl Index {
    /// The number of an equal value, or else `next`, which this one then has.
    fn number<'a>(&mut self, bytes: &[u8], next: u32, bytes_of: impl Fn(usize) -> &'a [u8]) -> u32 {
        let (half, whole) = (self.hasher.hash_one(bytes) as u32, |half: u32| u64::from(half) << 32 | u64::from(half));
        let is_equal = |&(other, number): &(u32, u32)| other == half && bytes_of(number as usize) == bytes;
        self.by_bytes.entry(whole(half), is_equal, |&(half, _)| whole(half)).or_insert((half, next)).get().1
    }
}
