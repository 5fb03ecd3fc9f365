//! Finds delimiters. Fields are short, so a mask of 64 bytes at a time beats a search for each.

use memchr::{memchr, memchr2, memmem};

/// Has a bit for each byte of `block` that is `mark`.
#[inline]
fn mask(block: &[u8; 64], mark: u8) -> u64 {
    // The comparison compiles to vector instructions, and the product gathers eight of its flags.
    let flags = block.map(|byte| u8::from(byte == mark));
    let words = flags.as_chunks::<8>().0.iter().enumerate();
    words.fold(0, |mask, (index, word)| {
        mask | (u64::from_le_bytes(*word).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * index)
    })
}

/// Fills `ends` with the positions of the first occurrences of `mark`, and returns how many there are.
#[inline]
pub fn find_marks(row: &[u8], mark: u8, ends: &mut [usize]) -> usize {
    let (mut found, mut start) = (0, 0);
    while start < row.len() && found < ends.len() {
        let mut marks = match (row[start..].first_chunk(), row.last_chunk()) {
            (Some(block), _) => mask(block, mark),
            (None, Some(last)) => mask(last, mark) >> (start + 64 - row.len()),
            (None, None) => {
                let mut padded = [!mark; 64];
                padded[..row.len()].copy_from_slice(row);
                mask(&padded, mark)
            }
        };
        while marks != 0 && found < ends.len() {
            ends[found] = start + marks.trailing_zeros() as usize;
            (found, marks) = (found + 1, marks & (marks - 1));
        }
        start += 64;
    }
    found
}

/// The position of the first `delimiter` that is not escaped.
#[inline]
pub fn find(bytes: &[u8], delimiter: &[u8], escape: Option<u8>) -> Option<usize> {
    let Some(escape) = escape else {
        return if let [mark] = delimiter { memchr(*mark, bytes) } else { memmem::find(bytes, delimiter) };
    };
    let mut at = 0;
    loop {
        at += memchr2(delimiter[0], escape, bytes.get(at..)?)?;
        if bytes[at..].starts_with(delimiter) {
            return Some(at);
        }
        at += if bytes[at] == escape { 2 } else { 1 };
    }
}

/// What is before the first separator and, if there is one, what is after it.
#[inline]
pub fn cut(bytes: &[u8], separator: u8, escape: Option<u8>) -> (&[u8], Option<&[u8]>) {
    find(bytes, &[separator], escape).map_or((bytes, None), |at| (&bytes[..at], Some(&bytes[at + 1..])))
}

/// The elements of an array or map. Empty text has none.
pub fn items(bytes: &[u8], separator: u8, escape: Option<u8>) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(bytes).filter(|bytes| !bytes.is_empty());
    std::iter::from_fn(move || {
        let item;
        (item, rest) = cut(rest?, separator, escape);
        Some(item)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_find_every_mark_at_any_length() {
        for length in 0..200 {
            let row: Vec<u8> = (0..length).map(|at| if at * at % 7 < 2 { b'|' } else { b'x' }).collect();
            let mut ends = [0; 200];
            let found = find_marks(&row, b'|', &mut ends);
            assert_eq!(ends[..found], memchr::memchr_iter(b'|', &row).collect::<Vec<_>>());
        }
    }
}
