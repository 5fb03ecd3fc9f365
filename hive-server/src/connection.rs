//! One connection: who is on it, and then its calls in turn.

use std::io::{self, BufRead, BufReader, Read};
use std::net::TcpStream;

use crate::config::{Config, Mode};
use crate::service::{Caller, Service};
use crate::thrift::{Reader, malformed};
use crate::transport::http::{Head, send_message};
use crate::transport::{Credentials, Stream, sasl, send, tls};

/// The first byte of a message in Thrift's binary protocol.
const UNFRAMED: u8 = 0x80;

pub fn serve(socket: TcpStream, mode: Mode, config: &Config, service: &Service) -> io::Result<()> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(config.login_timeout)?;
    socket.set_write_timeout(config.limits.idle_session)?;
    let stream = BufReader::new(match &config.tls {
        Some(tls) => tls::accept(socket.try_clone()?, tls)?,
        None => Box::new(socket.try_clone()?),
    });
    let mut connection = Connection { socket, stream, config, service };
    match mode {
        Mode::Binary => connection.serve_binary(),
        Mode::Http => connection.serve_http(),
    }
}

struct Connection<'a> {
    socket: TcpStream,
    stream: Stream,
    config: &'a Config,
    service: &'a Service,
}

impl Connection<'_> {
    /// The next byte, unless the client has left or stays silent.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        use io::ErrorKind::{ConnectionReset, TimedOut, UnexpectedEof, WouldBlock};
        match self.stream.fill_buf() {
            Err(cause) if matches!(cause.kind(), ConnectionReset | TimedOut | UnexpectedEof | WouldBlock) => Ok(None),
            bytes => Ok(bytes?.first().copied()),
        }
    }

    fn has_logged_in(&self) -> io::Result<()> {
        self.socket.set_read_timeout(self.config.limits.idle_session)
    }

    fn serve_binary(&mut self) -> io::Result<()> {
        let config = self.config;
        let user = match self.peek()? {
            None => return Ok(()),
            Some(sasl::START) => Some(sasl::accept(&mut self.stream, |credentials| admits(config, Some(credentials)))?),
            Some(UNFRAMED) if admits(config, None) => None,
            Some(UNFRAMED) => return Err(malformed("NOSASL carries no password")),
            Some(_) => return Err(malformed("the client speaks neither SASL nor Thrift's binary protocol")),
        };
        self.has_logged_in()?;
        let is_framed = user.is_some();
        let mut caller = Caller::new(self.service, user, config.passwords.is_some()).closing_its_sessions();
        let mut answer = |input: &mut dyn Read| caller.answer(&mut Reader::new(input, config.max_message_bytes));
        while self.peek()?.is_some() {
            if is_framed {
                let reply = answer(&mut sasl::Frames::of(&mut self.stream))?;
                sasl::send_frame(&mut self.stream, &reply)?;
            } else {
                let reply = answer(&mut self.stream)?;
                send(&mut self.stream, &[&reply])?;
            }
        }
        Ok(())
    }

    fn serve_http(&mut self) -> io::Result<()> {
        while self.peek()?.is_some() {
            let head = Head::read(&mut self.stream)?;
            let credentials = head.credentials();
            if let Some(status) = self.http_refusal(&head, credentials.as_ref()) {
                return self.refuse(&head, status);
            }
            self.has_logged_in()?;
            if head.has("Expect", "100-continue") {
                send(&mut self.stream, &[b"HTTP/1.1 100 Continue\r\n\r\n"])?;
            }
            let body = head.read_body(&mut self.stream, self.config.max_message_bytes)?;
            let user = credentials.map(|credentials| credentials.user);
            let mut caller = Caller::new(self.service, user, self.config.passwords.is_some());
            let reply = caller.answer(&mut Reader::new(&mut &body[..], body.len()))?;
            send_message(&mut self.stream, "HTTP/1.1 200 OK", &reply)?;
            if head.has("Connection", "close") || head.first_line.ends_with("HTTP/1.0") {
                break;
            }
        }
        Ok(())
    }

    fn http_refusal(&self, head: &Head, credentials: Option<&Credentials>) -> Option<&'static str> {
        let mut words = head.first_line.split(' ');
        let (method, target) = (words.next(), words.next().unwrap_or_default());
        let path = target.split('?').next().unwrap_or_default().trim_matches('/');
        match method {
            // Only browsers send this header, and a web page must not reach a server on its visitor's machine.
            _ if head.header("Origin").is_some() => Some("403 Forbidden"),
            Some("POST") if path != self.config.http_path => Some("404 Not Found"),
            Some("POST") => (!admits(self.config, credentials)).then_some("401 Unauthorized"),
            _ => Some("405 Method Not Allowed"),
        }
    }

    fn refuse(&mut self, head: &Head, status: &str) -> io::Result<()> {
        const MAX_DRAINED_BYTES: usize = 64 << 10;
        send_message(&mut self.stream, &format!("HTTP/1.1 {status}\r\nConnection: close"), &[])?;
        // Closing with bytes unread would reset the connection before the client has seen the status.
        head.read_body(&mut self.stream, MAX_DRAINED_BYTES).ok();
        Err(io::Error::other(status))
    }
}

fn admits(config: &Config, credentials: Option<&Credentials>) -> bool {
    config
        .passwords
        .as_ref()
        .is_none_or(|passwords| credentials.is_some_and(|credentials| passwords.admit(credentials)))
}
