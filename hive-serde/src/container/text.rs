//! Text files.
//!
//! A split owns the records that start inside it, and reads past its end to finish the last. To find
//! its first record it skips to the next line break. Where that is not enough (a CSV field may hold
//! line breaks) it walks from the nearest record start that another split has passed. A record is
//! given out only once as many follow it as the table has footer lines. A compressed or UTF-16
//! file belongs whole to the split that holds its first byte.

use std::collections::{BTreeSet, HashMap};
use std::io::{Read, Write};
use std::sync::Arc;

use parking_lot::Mutex;

use super::framing::Framing;
use super::input::Input;
use super::line_writer::{LineWriter, Margins};
use super::lines::Lines;
use super::{BlockDecoder, no_batches, signature};
use crate::codec::charset::{self, Charset};
use crate::compression::Compression;
use crate::format::*;
use crate::{Error, Notices, Result};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const MAX_SKIPPED_LINES: usize = 1_000_000;
const HEAD_LENGTH: usize = 64;

type RecordStarts = Arc<Mutex<BTreeSet<u64>>>;

#[derive(Debug)]
pub(crate) struct TextFormat {
    spec: FileSpec,
    serde: Arc<dyn SerDe>,
    framing: Framing,
    header: usize,
    footer: usize,
    /// By path and size.
    known_starts: Mutex<HashMap<(String, u64), RecordStarts>>,
}

impl TextFormat {
    pub fn new(spec: FileSpec, serde: Arc<dyn SerDe>) -> Result<Self> {
        let count = |name: &str| match spec.property(name) {
            None => Ok(0),
            Some(count) => count.trim().parse().ok().filter(|count| *count <= MAX_SKIPPED_LINES).ok_or_else(|| {
                Error::invalid(format!("{name} must be a number from 0 to {MAX_SKIPPED_LINES}, not '{count}'"))
            }),
        };
        let (header, footer) = (count("skip.header.line.count")?, count("skip.footer.line.count")?);
        Ok(Self { framing: Framing::of(&spec)?, spec, serde, header, footer, known_starts: Mutex::default() })
    }

    pub fn read_stream(
        &self,
        name: &str,
        stream: Box<dyn Read + Send>,
        batch_size: usize,
        notices: &Notices,
    ) -> Result<Batches> {
        let projection: Vec<_> = (0..self.spec.columns.len()).collect();
        let request = DecodeRequest { spec: &self.spec, projection: &projection, path: name, notices };
        let mut lines = self.lines(Input::of_stream(name, stream), u64::MAX);
        Ok(BlockDecoder::new(&*self.serde, &request, false)?.batches(move || lines.block(batch_size)))
    }

    pub fn write_stream(&self, out: Box<dyn Write + Send>, notices: &Notices) -> Result<Box<dyn FileWriter>> {
        self.line_writer(out, None, Margins::default(), notices)
    }

    fn line_writer(
        &self,
        out: Box<dyn Write + Send>,
        compression: Option<Compression>,
        margins: Margins,
        notices: &Notices,
    ) -> Result<Box<dyn FileWriter>> {
        let encoder = (self.serde.encoder(&self.spec, notices)?, self.serde.is_binary());
        Ok(Box::new(LineWriter::new(out, compression, encoder, self.framing.terminator(), margins)?))
    }

    fn lines(&self, input: Input, end: u64) -> Lines {
        Lines { input, framing: self.framing.clone(), end, footer: self.footer }
    }

    /// The file as plain bytes from its start, and whether they are the stored ones.
    fn open(&self, file: &Arc<dyn FileBytes>, goal: u64) -> Result<(Input, bool)> {
        let mut input = Input::of_file(file, 0, goal);
        let compression = Compression::of_path(file.path());
        if let Some(compression) = compression {
            input = Input::of_stream(file.path(), compression.reader(input)?);
        }
        let head = input.fill(HEAD_LENGTH)?;
        // Binary rows may start like anything.
        let head = head.slice(..head.len().min(if self.serde.is_binary() { 0 } else { HEAD_LENGTH }));
        if let Some(found) = signature::identify(&**file, &head)? {
            return Err(signature::wrong_format(&**file, Some(found), "text"));
        }
        let utf16 = Charset::of(&self.spec)?.utf16_of_file(&head);
        if let Some(encoding) = utf16 {
            input = Input::of_stream(file.path(), Box::new(charset::Transcoder::new(encoding, input)));
        } else if head.starts_with(BYTE_ORDER_MARK) {
            input.advance(BYTE_ORDER_MARK.len());
        }
        Ok((input, compression.is_none() && utf16.is_none()))
    }

    fn split(&self, request: &ReadRequest) -> Result<Option<Lines>> {
        let ReadRequest { file, range, .. } = request;
        if range.start >= range.end.min(file.size()) || (range.start > 0 && Compression::of_path(file.path()).is_some())
        {
            return Ok(None);
        }
        let (input, as_stored) = self.open(file, if range.start == 0 { range.end } else { 0 })?;
        if range.start > 0 && !as_stored {
            return Ok(None);
        }
        let mut lines = self.lines(input, if as_stored { range.end } else { u64::MAX });
        lines.skip(self.header)?;
        if lines.input.offset() >= range.start {
            return Ok(Some(lines));
        }
        if self.framing.is_self_synchronizing() {
            lines.input = Input::of_file(file, range.start - 1, range.end);
            lines.skip(1)?;
        } else {
            let starts = self.known_starts.lock().entry((file.path().to_owned(), file.size())).or_default().clone();
            let mut starts = starts.lock();
            let known = starts.range(..=range.start).next_back().copied().unwrap_or(lines.input.offset());
            lines.input = Input::of_file(file, known, range.end);
            lines.walk_to(range.start, &mut starts)?;
        }
        Ok(Some(lines))
    }
}

impl FileFormat for TextFormat {
    fn is_splittable(&self, path: &str) -> bool {
        Compression::of_path(path).is_none()
    }

    fn read(&self, request: ReadRequest) -> Result<Batches> {
        let decoder = BlockDecoder::for_file(&*self.serde, &self.spec, &request)?;
        let Some(mut lines) = self.split(&request)? else { return Ok(no_batches()) };
        Ok(decoder.batches(move || lines.block(request.batch_size)))
    }

    fn check(&self, file: Arc<dyn FileBytes>) -> Result<()> {
        if file.size() == 0 { Ok(()) } else { self.open(&file, 0).map(drop) }
    }

    fn extension(&self) -> &str {
        Compression::for_output(&self.spec.settings).ok().flatten().map_or("", Compression::extension)
    }

    fn writer(&self, out: Box<dyn Write + Send>, notices: &Notices) -> Result<Box<dyn FileWriter>> {
        let margins = Margins::new(&self.spec, &*self.serde, self.header, self.footer)?;
        self.line_writer(out, Compression::for_output(&self.spec.settings)?, margins, notices)
    }
}
