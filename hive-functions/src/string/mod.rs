//! Functions of text. Lengths and positions count code points, so no function splits a character.

mod case;
mod concat;
mod edit;
mod encoding;
mod params;
mod search;
mod slice;
pub(crate) mod tuple;
mod words;

use std::ops::Range;

use hive_serde::{Error, Result};

pub(crate) use params::{Octets, Texts};

pub(crate) const GROUPS: &[&[crate::Function]] = &[
    slice::FUNCTIONS,
    concat::FUNCTIONS,
    case::FUNCTIONS,
    edit::FUNCTIONS,
    search::FUNCTIONS,
    words::FUNCTIONS,
    encoding::FUNCTIONS,
];

/// The longest value that a function makes because a number asks for it.
const MAX_GENERATED_BYTES: usize = 256 << 20;

/// Refuses to make `count` pieces of `size` bytes if they are too many.
pub(crate) fn check_generated(count: usize, size: usize) -> Result<()> {
    match count.saturating_mul(size) <= MAX_GENERATED_BYTES {
        true => Ok(()),
        false => {
            Err(Error::invalid(format!("a function would make a string of over {} MiB", MAX_GENERATED_BYTES >> 20)))
        }
    }
}

/// Where the character `index` begins, or the length of the text if it has fewer.
pub(crate) fn byte_offset(text: &str, index: usize) -> usize {
    text.char_indices().nth(index).map_or(text.len(), |(offset, _)| offset)
}

/// The characters of `range` that the text has.
fn slice_chars(text: &str, range: Range<usize>) -> &str {
    let rest = &text[byte_offset(text, range.start)..];
    if range.len() >= rest.len() { rest } else { &rest[..byte_offset(rest, range.len())] }
}

/// A count from the user, of which a negative one is none.
pub(crate) fn at_least_zero(count: impl TryInto<usize>) -> usize {
    count.try_into().unwrap_or(0)
}
