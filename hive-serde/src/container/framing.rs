//! Where the records of a text file end.

use std::ops::Range;

use memchr::{memchr2, memmem};

use crate::format::FileSpec;

#[derive(Debug, Clone)]
pub(super) enum Framing {
    /// Lines that end in LF, CRLF or CR.
    Lines,
    Delimiter(Vec<u8>),
}

/// A record's content, and where the search for the next one starts.
pub(super) struct Frame {
    pub record: Range<usize>,
    pub next: usize,
}

impl Framing {
    pub fn of(spec: &FileSpec) -> Self {
        const DELIMITER: &str = "textinputformat.record.delimiter";
        match spec.property(DELIMITER).or(spec.setting(DELIMITER)).filter(|delimiter| !delimiter.is_empty()) {
            Some(delimiter) => Self::Delimiter(delimiter.into()),
            None => Self::Lines,
        }
    }

    /// The first record of `bytes`, if they hold all of it. With `at_end`, nothing follows them.
    #[inline]
    pub fn first(&self, bytes: &[u8], at_end: bool) -> Option<Frame> {
        let frame = match self {
            Self::Lines => line(bytes, 0),
            Self::Delimiter(mark) => memmem::find(bytes, mark).map(|end| Frame { record: 0..end, next: end + mark.len() }),
        };
        match frame {
            // A last CR may be half of a CRLF.
            Some(frame) => (at_end || frame.next < bytes.len()).then_some(frame),
            None => (at_end && !bytes.is_empty()).then_some(Frame { record: 0..bytes.len(), next: bytes.len() }),
        }
    }

    pub fn terminator(&self) -> &[u8] {
        match self {
            Self::Delimiter(mark) => mark,
            _ => b"\n",
        }
    }

    /// Whether a reader that starts anywhere can find the next record without what came before.
    pub fn is_self_synchronizing(&self) -> bool {
        matches!(self, Self::Lines)
    }
}

/// The record that ends at the first line break from `from` on.
#[inline]
fn line(bytes: &[u8], from: usize) -> Option<Frame> {
    let end = from + memchr2(b'\n', b'\r', &bytes[from..])?;
    Some(Frame { record: 0..end, next: end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")) })
}
