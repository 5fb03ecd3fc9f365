//! Where the records of a text file end.

use std::ops::Range;

use memchr::{memchr2, memmem};

use crate::codec::csv::{self, Dialect};
use crate::format::{Container, FileSpec};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(super) enum Framing {
    /// Lines that end in LF, CRLF or CR.
    Lines,
    Delimiter(Vec<u8>),
    /// Lines, but a quoted field may span several.
    Csv(Dialect),
    /// From a start tag to the next end tag. What lies between records is skipped.
    Tags(Vec<u8>, Vec<u8>),
}

/// A record's content, and where the search for the next one starts.
pub(super) struct Frame {
    pub record: Range<usize>,
    pub next: usize,
}

impl Framing {
    pub fn of(spec: &FileSpec) -> Result<Self> {
        let option = |name| spec.property(name).or(spec.setting(name)).filter(|value| !value.is_empty()).map(Vec::from);
        if spec.storage.container() == Some(Container::Xml) {
            let tags = option("xmlinput.start").zip(option("xmlinput.end")).map(|(start, end)| Self::Tags(start, end));
            return tags
                .ok_or_else(|| Error::invalid("XmlInputFormat needs the properties xmlinput.start and xmlinput.end"));
        }
        Ok(match option("textinputformat.record.delimiter") {
            Some(delimiter) => Self::Delimiter(delimiter),
            None if spec.storage.serde == csv::CLASS => Self::Csv(Dialect::of(spec)?),
            None => Self::Lines,
        })
    }

    /// The first record of `bytes`, if they hold all of it. With `at_end`, nothing follows them.
    #[inline]
    pub fn first(&self, bytes: &[u8], at_end: bool) -> Option<Frame> {
        let frame = match self {
            Self::Lines => line(bytes, 0),
            Self::Csv(dialect) => line(bytes, dialect.last_line_start(bytes, at_end)?),
            Self::Tags(start, end) => Some(element(bytes, start, end)?),
            Self::Delimiter(mark) => {
                memmem::find(bytes, mark).map(|end| Frame { record: 0..end, next: end + mark.len() })
            }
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

/// An element that is never closed runs to the end, so that the SerDe refuses it.
fn element(bytes: &[u8], start_tag: &[u8], end_tag: &[u8]) -> Option<Frame> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(byte);
    // `<row` must not find `<rows>`.
    let is_bare_name = start_tag[1..].iter().all(is_name);
    let mut starts = memmem::find_iter(bytes, start_tag);
    let start = starts.find(|start| !is_bare_name || !bytes.get(start + start_tag.len()).is_some_and(is_name))?;
    let inside = start + start_tag.len();
    let end = memmem::find(&bytes[inside..], end_tag).map_or(bytes.len(), |length| inside + length + end_tag.len());
    Some(Frame { record: start..end, next: end })
}
