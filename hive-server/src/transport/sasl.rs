//! Thrift's SASL transport with the PLAIN mechanism: a short exchange, and then frames that each begin with their length.

use std::io::{self, Read};

use super::{Credentials, Stream, read_bytes, send};
use crate::thrift::malformed;

pub const START: u8 = 1;
const OK: u8 = 2;
const BAD: u8 = 3;
const COMPLETE: u8 = 5;

const MECHANISM: &[u8] = b"PLAIN";
const MAX_STEP_BYTES: usize = 16 << 10;

fn send_step(stream: &mut Stream, status: u8, payload: &[u8]) -> io::Result<()> {
    send(stream, &[&[status], &(payload.len() as u32).to_be_bytes(), payload])
}

fn read_step(stream: &mut Stream) -> io::Result<(u8, Vec<u8>)> {
    let mut head = [0; 5];
    stream.read_exact(&mut head)?;
    let [status, length @ ..] = head;
    let (length, mut payload) = (u32::from_be_bytes(length) as usize, Vec::new());
    if length > MAX_STEP_BYTES {
        return Err(malformed("the peer does not speak SASL"));
    }
    read_bytes(stream, length, &mut payload).map(|()| (status, payload))
}

/// The server's side. Gives the name of a user whom `admits` has accepted.
pub fn accept(stream: &mut Stream, admits: impl Fn(&Credentials) -> bool) -> io::Result<String> {
    let (_, mechanism) = read_step(stream)?;
    if mechanism != MECHANISM {
        return refuse(stream, &format!("Unsupported mechanism type {}", mechanism.escape_ascii()));
    }
    let (_, response) = read_step(stream)?;
    let credentials = match str::from_utf8(&response).unwrap_or_default().split('\0').collect::<Vec<_>>()[..] {
        [_, user, password] => Credentials { user: user.to_owned(), password: password.to_owned() },
        _ => return refuse(stream, "Invalid message format"),
    };
    if !admits(&credentials) {
        return refuse(stream, "Error validating the login");
    }
    send_step(stream, COMPLETE, &[]).map(|()| credentials.user)
}

fn refuse<T>(stream: &mut Stream, reason: &str) -> io::Result<T> {
    send_step(stream, BAD, reason.as_bytes())?;
    Err(io::Error::new(io::ErrorKind::PermissionDenied, reason))
}

/// The client's side.
pub fn log_in(stream: &mut Stream, Credentials { user, password }: &Credentials) -> io::Result<()> {
    send_step(stream, START, MECHANISM)?;
    send_step(stream, OK, format!("\0{user}\0{password}").as_bytes())?;
    match read_step(stream)? {
        (COMPLETE, _) => Ok(()),
        (_, reason) => Err(io::Error::new(io::ErrorKind::PermissionDenied, String::from_utf8_lossy(&reason))),
    }
}

pub fn send_frame(stream: &mut Stream, message: &[u8]) -> io::Result<()> {
    send(stream, &[&(message.len() as u32).to_be_bytes(), message])
}

/// The bytes of one message, which may span frames.
pub struct Frames<'a> {
    stream: &'a mut Stream,
    left_in_frame: usize,
}

impl<'a> Frames<'a> {
    pub fn of(stream: &'a mut Stream) -> Self {
        Self { stream, left_in_frame: 0 }
    }
}

impl Read for Frames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left_in_frame == 0 && !buffer.is_empty() {
            let mut length = [0; 4];
            self.stream.read_exact(&mut length)?;
            self.left_in_frame = u32::from_be_bytes(length) as usize;
        }
        let read = self.stream.take(self.left_in_frame as u64).read(buffer)?;
        self.left_in_frame -= read;
        Ok(read)
    }
}
