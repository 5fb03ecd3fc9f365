//! The way to a service.

use std::io::{self, BufReader, Read};
use std::net::TcpStream;

use super::Url;
use crate::service::{Caller, Service};
use crate::thrift::Reader;
use crate::transport::http::{Head, authorization, send_message};
use crate::transport::{Credentials, Stream, sasl, send, tls};

const MAX_REPLY_BYTES: usize = i32::MAX as usize;

pub enum Channel {
    Embedded(Box<Service>),
    Unframed(Stream),
    Sasl(Stream),
    /// Each call has a connection of its own unless the server keeps the last one open.
    Http {
        url: Box<Url>,
        head: String,
        kept: Option<Stream>,
    },
}

impl Channel {
    pub fn open(url: &Url, credentials: &Credentials) -> io::Result<Self> {
        let mut stream = connect(url)?;
        if url.has("transportmode", "http") {
            let (host, port) = url.address.clone().unwrap_or_default();
            let path = url.option("httppath").unwrap_or("cliservice").trim_start_matches('/');
            let host = if host.contains(':') { format!("[{host}]") } else { host };
            // Hive's filter against cross-site requests wants the last header.
            let head = format!(
                "POST /{path} HTTP/1.1\r\nHost: {host}:{port}\r\n{}\r\nX-XSRF-HEADER: true",
                authorization(credentials)
            );
            return Ok(Self::Http { url: Box::new(url.clone()), head, kept: Some(stream) });
        }
        if url.has("auth", "nosasl") {
            return Ok(Self::Unframed(stream));
        }
        sasl::log_in(&mut stream, credentials).map(|()| Self::Sasl(stream))
    }

    /// Sends a call, and has `read` read the reply.
    pub fn exchange<T>(&mut self, call: &[u8], read: impl FnOnce(&mut Reader<'_>) -> io::Result<T>) -> io::Result<T> {
        let read_from = |input: &mut dyn Read| read(&mut Reader::new(input, MAX_REPLY_BYTES));
        match self {
            Self::Embedded(service) => {
                let reply = Caller::new(service, None, false).answer(&mut Reader::new(&mut &*call, call.len()))?;
                read_from(&mut &reply[..])
            }
            Self::Unframed(stream) => send(stream, &[call]).and_then(|()| read_from(stream)),
            Self::Sasl(stream) => {
                sasl::send_frame(stream, call).and_then(|()| read_from(&mut sasl::Frames::of(stream)))
            }
            Self::Http { url, head, kept } => {
                let mut stream = kept.take().map_or_else(|| connect(url), Ok)?;
                send_message(&mut stream, head, call)?;
                let reply = Head::read(&mut stream)?;
                if reply.first_line.split(' ').nth(1) != Some("200") {
                    return Err(io::Error::other(reply.first_line));
                }
                let body = reply.read_body(&mut stream, MAX_REPLY_BYTES)?;
                *kept = (!reply.has("Connection", "close")).then_some(stream);
                read_from(&mut &body[..])
            }
        }
    }
}

fn connect(url: &Url) -> io::Result<Stream> {
    let (host, port) = url.address.as_ref().ok_or_else(|| io::Error::other("the URL names no host"))?;
    let socket = TcpStream::connect((host.as_str(), *port))?;
    socket.set_nodelay(true)?;
    Ok(BufReader::new(match url.has("ssl", "true") {
        true => tls::connect(socket, host, url.option("ssltruststore"))?,
        false => Box::new(socket),
    }))
}
