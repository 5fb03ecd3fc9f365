//! One socket to one metastore, and a call on it.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use hive_thrift::metastore::Fault;
use hive_thrift::{ApplicationException, CALL, EXCEPTION, Header, Reader, UNKNOWN_METHOD, Wire, malformed};

use crate::Error;

const MAX_REPLY_BYTES: usize = 1 << 30;
/// The statuses with which a server that expects SASL turns down anything else.
const SASL_REFUSALS: [u8; 2] = [3, 4];
pub(super) const NO_KERBEROS: &str = "it is secured by Kerberos (SASL), which is not supported";

#[derive(Debug)]
pub(super) enum Failure {
    /// The metastore answered, and did not do it.
    Refused(Fault, String),
    UnknownMethod(String),
    /// Nobody knows whether it was done.
    Broken(String),
}

pub(super) type Reply<T> = Result<T, Failure>;

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(_, message) => Self::invalid(format!("Hive's metastore answers: {message}")),
            Failure::UnknownMethod(method) => Self::invalid(format!("this metastore does not offer the call {method}")),
            Failure::Broken(message) => Self::Metastore(message),
        }
    }
}

/// Takes "there is no such thing" for an answer.
pub(super) fn found<T>(reply: Reply<T>) -> Reply<Option<T>> {
    match reply {
        Err(Failure::Refused(Fault::NoSuchObject | Fault::NoSuchLock | Fault::NoSuchTransaction, _)) => Ok(None),
        reply => reply.map(Some),
    }
}

#[derive(Debug)]
pub(super) struct Connection {
    pub address: String,
    stream: BufReader<TcpStream>,
    sequence: i32,
}

impl Connection {
    /// Connects, and makes sure within `patience` that a metastore answers.
    pub fn open(address: &str, user: &str, patience: Duration, timeout: Option<Duration>) -> io::Result<Self> {
        let mut socket = Err(io::Error::other("its name has no address"));
        for candidate in address.to_socket_addrs()? {
            socket = socket.or_else(|_| TcpStream::connect_timeout(&candidate, patience));
        }
        let socket = socket?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(patience))?;
        socket.set_write_timeout(timeout)?;
        let mut connection = Self { address: address.to_owned(), stream: BufReader::new(socket), sequence: 0 };
        // The metastore makes directories in this user's name. It may also decline to, and that is no failure.
        let greeting = connection.call::<Vec<String>>("set_ugi", &(user.to_owned(), Vec::<String>::new()));
        let _ = greeting.map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => {
                io::Error::other("it hung up at once; if it needs Kerberos, TLS or HTTP, those are not supported")
            }
            _ => error,
        })?;
        connection.stream.get_ref().set_read_timeout(timeout)?;
        Ok(connection)
    }

    /// False if the other side has closed it since the last call.
    pub fn is_usable(&self) -> bool {
        let socket = self.stream.get_ref();
        let peeked = socket.set_nonblocking(true).and_then(|()| socket.peek(&mut [0]));
        peeked.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) && socket.set_nonblocking(false).is_ok()
    }

    /// After an `Err`, the connection is of no more use.
    pub fn call<T: Wire + Default>(&mut self, method: &str, arguments: &impl Wire) -> io::Result<Reply<T>> {
        self.sequence = self.sequence.wrapping_add(1);
        let header = Header { kind: CALL, method: method.to_owned(), sequence: self.sequence };
        self.stream.get_mut().write_all(&header.with(arguments))?;
        self.receive(method).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => io::Error::new(ErrorKind::TimedOut, "it did not answer in time"),
            _ => error,
        })
    }

    fn receive<T: Wire + Default>(&mut self, method: &str) -> io::Result<Reply<T>> {
        match self.stream.fill_buf()?.first() {
            None => return Err(io::Error::new(ErrorKind::UnexpectedEof, "it closed the connection")),
            Some(status) if SASL_REFUSALS.contains(status) => return Err(io::Error::other(NO_KERBEROS)),
            Some(_) => {}
        }
        let mut input = Reader::new(&mut self.stream, MAX_REPLY_BYTES);
        let header = Header::read(&mut input)?;
        if header.sequence != self.sequence {
            return Err(malformed("it answered another call"));
        }
        if header.kind == EXCEPTION {
            let ApplicationException { message, kind } = Wire::read(&mut input)?;
            return Ok(Err(match kind {
                UNKNOWN_METHOD => Failure::UnknownMethod(method.to_owned()),
                _ => Failure::Refused(Fault::Meta, message),
            }));
        }
        let (mut value, mut refusal) = (T::default(), None);
        input.fields(|input, id, kind| {
            let Some(position) = usize::try_from(id).ok().and_then(|id| id.checked_sub(1)) else {
                return input.field(kind, &mut value);
            };
            let mut exception = (String::new(),);
            input.field(kind, &mut exception)?;
            let fault = Fault::declared_by(method).get(position).copied().unwrap_or(Fault::Meta);
            // A Java stack trace may follow.
            refusal = Some(Failure::Refused(fault, exception.0.lines().next().unwrap_or_default().to_owned()));
            Ok(())
        })?;
        Ok(refusal.map_or(Ok(value), Err))
    }
}
