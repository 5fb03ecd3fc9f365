//! `serialization.encoding`. Records are converted to and from UTF-8 around any text SerDe.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use encoding_rs::{EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::format::{DecodeRequest, Decoder, Encoder, FileSpec, Records, SerDe};
use crate::{Column, Error, Notices, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Charset {
    /// Java's ISO-8859-1. On the web, and so in encoding_rs, that name means windows-1252.
    Latin1,
    Other(&'static Encoding),
}

impl Charset {
    pub fn of(spec: &FileSpec) -> Result<Self> {
        let Some(name) = spec.property("serialization.encoding") else { return Ok(Self::Other(UTF_8)) };
        let label = name.trim().to_ascii_lowercase();
        let label = match label.replace(['-', '_'], "").as_str() {
            "iso88591" | "88591" | "latin1" | "l1" => return Ok(Self::Latin1),
            "utf16" => "utf-16be",
            "cp936" | "ms936" => "gbk",
            "cp932" => "shift_jis",
            "cp949" | "ms949" => "euc-kr",
            "cp950" | "ms950" => "big5",
            _ => &label,
        };
        let encoding = Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(Self::Other).ok_or_else(|| Error::Unsupported(format!("the encoding {name}")))
    }

    fn utf16(self) -> Option<&'static Encoding> {
        [UTF_16LE, UTF_16BE].into_iter().find(|encoding| self == Self::Other(encoding))
    }

    /// UTF-16 cannot be cut into lines by bytes, so the container converts it before the SerDe sees it.
    pub fn utf16_of_file(self, head: &[u8]) -> Option<&'static Encoding> {
        let marked = Encoding::for_bom(head).filter(|_| self == Self::Other(UTF_8));
        marked.map_or(self, |(encoding, _)| Self::Other(encoding)).utf16()
    }

    fn decode(self, bytes: &[u8]) -> (Cow<'_, str>, bool) {
        match self {
            Self::Latin1 => (encoding_rs::mem::decode_latin1(bytes), false),
            Self::Other(encoding) => encoding.decode_without_bom_handling(bytes),
        }
    }

    /// Writes `?` for each character that the encoding lacks, as Java does, and counts them.
    fn encode(self, mut text: &str, out: &mut Vec<u8>) -> u64 {
        let mut lacking = 0;
        let mut replace = || {
            lacking += 1;
            b'?'
        };
        match self {
            Self::Latin1 => out.extend(text.chars().map(|letter| u8::try_from(letter).unwrap_or_else(|_| replace()))),
            Self::Other(encoding) => {
                let mut encoder = encoding.new_encoder();
                loop {
                    out.reserve(text.len() + 16);
                    let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(text, out, true);
                    text = &text[read..];
                    match result {
                        EncoderResult::InputEmpty => break,
                        EncoderResult::OutputFull => {}
                        EncoderResult::Unmappable(_) => out.push(replace()),
                    }
                }
            }
        }
        lacking
    }
}

/// A SerDe of UTF-8 text, made to honour `serialization.encoding`.
#[derive(Debug)]
pub(crate) struct Transcoded<S>(pub S);

impl<S: SerDe + 'static> Transcoded<S> {
    pub fn shared(serde: S) -> Arc<dyn SerDe> {
        Arc::new(Self(serde))
    }
}

impl<S: SerDe> SerDe for Transcoded<S> {
    fn columns(&self, spec: &FileSpec) -> Result<Option<Vec<Column>>> {
        self.0.columns(spec)
    }

    fn decoder(&self, request: &DecodeRequest) -> Result<Box<dyn Decoder>> {
        let (charset, inner) = (Charset::of(request.spec)?, self.0.decoder(request)?);
        if charset == Charset::Other(UTF_8) || charset.utf16().is_some() {
            return Ok(inner);
        }
        let subject = request.path.to_owned();
        Ok(Box::new(Converter { charset, inner, subject, notices: request.notices.clone() }))
    }

    fn encoder(&self, spec: &FileSpec, notices: &Notices) -> Result<Box<dyn Encoder>> {
        let (charset, inner) = (Charset::of(spec)?, self.0.encoder(spec, notices)?);
        let subject = spec.property("serialization.encoding").unwrap_or_default().to_owned();
        match charset {
            _ if charset == Charset::Other(UTF_8) => Ok(inner),
            _ if charset.utf16().is_some() => Err(Error::Unsupported(format!("writing text in {subject}"))),
            _ => Ok(Box::new(Converter { charset, inner, subject, notices: notices.clone() })),
        }
    }
}

struct Converter<T> {
    charset: Charset,
    inner: T,
    /// What a notice names: the file that is read, or the encoding that is written.
    subject: String,
    notices: Notices,
}

impl Decoder for Converter<Box<dyn Decoder>> {
    fn skips_blank_records(&self) -> bool {
        self.inner.skips_blank_records()
    }

    fn decode(&mut self, records: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        let decoded: Vec<_> = records.iter().map(|record| self.charset.decode(record)).collect();
        let malformed = decoded.iter().filter(|(_, malformed)| *malformed).count();
        if malformed > 0 {
            let path = self.subject.clone();
            self.notices.tally("malformed text".into(), malformed as u64, move |count| {
                format!("{count} row(s), the first in {path}, are not in the table's serialization.encoding.")
            });
        }
        self.inner.decode(&decoded.iter().map(|(text, _)| text.as_bytes()).collect::<Vec<_>>())
    }
}

impl Encoder for Converter<Box<dyn Encoder>> {
    fn encode(&mut self, batch: &RecordBatch, records: &mut Records) -> Result<()> {
        let mut plain = Records::default();
        self.inner.encode(batch, &mut plain)?;
        let lacking =
            plain.iter().map(|record| records.push(|out| self.charset.encode(&String::from_utf8_lossy(record), out)));
        if let count @ 1.. = lacking.sum() {
            let name = self.subject.clone();
            self.notices.tally(format!("not in {name}"), count, move |count| {
                format!("{count} character(s) that {name} lacks were written as '?'.")
            });
        }
        Ok(())
    }
}

/// Reads a stream as UTF-8. A byte-order mark overrides the encoding, and is dropped.
pub(crate) struct Transcoder<R> {
    input: BufReader<R>,
    decoder: Option<encoding_rs::Decoder>,
    decoded: io::Cursor<String>,
}

impl<R: Read> Transcoder<R> {
    pub fn new(encoding: &'static Encoding, input: R) -> Self {
        Self { input: BufReader::new(input), decoder: Some(encoding.new_decoder()), decoded: io::Cursor::default() }
    }
}

impl<R: Read> Read for Transcoder<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty() {
            let Some(decoder) = &mut self.decoder else { break };
            let bytes = self.input.fill_buf()?;
            let (mut text, last) = (String::with_capacity(2 * bytes.len() + 16), bytes.is_empty());
            let (_, read, _) = decoder.decode_to_string(bytes, &mut text, last);
            self.input.consume(read);
            self.decoded = io::Cursor::new(text);
            self.decoder.take_if(|_| last);
        }
        self.decoded.read(out)
    }
}
