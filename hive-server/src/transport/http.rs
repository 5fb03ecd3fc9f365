//! As much of HTTP/1.1 as carries one Thrift message in each POST and each reply.

use std::io::{self, BufRead, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Credentials, Stream, read_bytes, send};
use crate::thrift::malformed;

const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 100;

/// The first line of a request or reply, and its headers.
pub struct Head {
    pub first_line: String,
    headers: Vec<(String, String)>,
}

impl Head {
    pub fn read(stream: &mut Stream) -> io::Result<Self> {
        let (first_line, mut block) = (read_line(stream)?, Vec::new());
        let mut limited = stream.take(MAX_HEAD_BYTES);
        // The empty line ends the head.
        while limited.read_until(b'\n', &mut block)? > 2 {}
        let mut slots = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let Ok(httparse::Status::Complete((_, headers))) = httparse::parse_headers(&block, &mut slots) else {
            return Err(malformed("the peer does not speak HTTP"));
        };
        let owned = |header: &httparse::Header<'_>| {
            (header.name.to_owned(), String::from_utf8_lossy(header.value).into_owned())
        };
        Ok(Self { first_line, headers: headers.iter().map(owned).collect() })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.header(name).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    pub fn credentials(&self) -> Option<Credentials> {
        let (_, encoded) =
            self.header("Authorization")?.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Basic"))?;
        let text = String::from_utf8(STANDARD.decode(encoded.trim()).ok()?).ok()?;
        text.split_once(':')
            .map(|(user, password)| Credentials { user: user.to_owned(), password: password.to_owned() })
    }

    pub fn read_body(&self, stream: &mut Stream, limit: usize) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        let mut append = |stream: &mut Stream, digits: &str, base| {
            let length =
                usize::from_str_radix(digits.trim(), base).map_err(|_| malformed("an HTTP length is no number"))?;
            if length > limit - body.len() {
                return Err(malformed(format!("a message is longer than {limit} bytes")));
            }
            read_bytes(stream, length, &mut body).map(|()| length)
        };
        if !self.has("Transfer-Encoding", "chunked") {
            append(stream, self.header("Content-Length").unwrap_or("0"), 10)?;
            return Ok(body);
        }
        loop {
            let size = read_line(stream)?;
            let length = append(stream, size.split(';').next().unwrap_or_default(), 16)?;
            read_line(stream)?;
            if length == 0 {
                return Ok(body);
            }
        }
    }
}

fn read_line(stream: &mut Stream) -> io::Result<String> {
    let mut line = String::new();
    match stream.take(MAX_HEAD_BYTES).read_line(&mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(line.trim_end().to_owned()),
    }
}

/// `head` is the first line and any headers besides those of the body.
pub fn send_message(stream: &mut Stream, head: &str, body: &[u8]) -> io::Result<()> {
    let head = format!("{head}\r\nContent-Type: application/x-thrift\r\nContent-Length: {}\r\n\r\n", body.len());
    send(stream, &[head.as_bytes(), body])
}

pub fn authorization(Credentials { user, password }: &Credentials) -> String {
    format!("Authorization: Basic {}", STANDARD.encode(format!("{user}:{password}")))
}
