//! Calls and their replies.

use std::io;

use crate::wire::{STOP, STRUCT};
use crate::{Reader, Wire, malformed, structs};

const VERSION_1: u32 = 0x8001_0000;

pub const CALL: u8 = 1;
pub const REPLY: u8 = 2;
pub const EXCEPTION: u8 = 3;
/// The kind of [`ApplicationException`] by which a server says that it lacks a method.
pub const UNKNOWN_METHOD: i32 = 1;

structs! {
    ApplicationException { 1 message: String, 2 kind: i32 }
}

/// What precedes the arguments of a call, or its result.
pub struct Header {
    pub kind: u8,
    pub method: String,
    pub sequence: i32,
}

impl Header {
    pub fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        let word = i32::read(input)?.cast_unsigned();
        if word & 0xffff_0000 != VERSION_1 {
            return Err(malformed("the peer does not speak Thrift's binary protocol"));
        }
        Ok(Self { kind: word as u8, method: String::read(input)?, sequence: i32::read(input)? })
    }

    /// A whole message.
    pub fn with(&self, body: &impl Wire) -> Vec<u8> {
        let mut out = (VERSION_1 | u32::from(self.kind)).to_be_bytes().to_vec();
        self.method.write(&mut out);
        self.sequence.write(&mut out);
        body.write(&mut out);
        out
    }
}

/// A struct of one field. A call's request is field 1 of one, and its response field 0.
#[derive(Default)]
pub struct Wrapped<const ID: i16, T>(pub T);

impl<const ID: i16, T: Wire + Default> Wire for Wrapped<ID, T> {
    const KIND: u8 = STRUCT;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        let mut value = T::default();
        input.fields(|input, id, kind| if id == ID { input.field(kind, &mut value) } else { input.skip(kind) })?;
        Ok(Self(value))
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.0.write_field(ID, out);
        out.push(STOP);
    }
}
