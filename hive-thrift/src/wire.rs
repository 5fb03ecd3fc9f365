//! Values on the wire.

use std::collections::BTreeMap;
use std::io::{self, Read};

use crate::malformed;

pub const STOP: u8 = 0;
pub const STRING: u8 = 11;
pub const STRUCT: u8 = 12;
pub const MAP: u8 = 13;
pub const SET: u8 = 14;
pub const LIST: u8 = 15;

const MAX_SKIPPED_DEPTH: usize = 32;

pub trait Wire: Sized {
    /// Thrift's code for the type.
    const KIND: u8;
    fn read(input: &mut Reader<'_>) -> io::Result<Self>;
    fn write(&self, out: &mut Vec<u8>);

    fn write_field(&self, id: i16, out: &mut Vec<u8>) {
        out.push(Self::KIND);
        id.write(out);
        self.write(out);
    }

    fn from_bytes(mut bytes: &[u8]) -> io::Result<Self> {
        let limit = bytes.len();
        Self::read(&mut Reader::new(&mut bytes, limit))
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }
}

/// Reads one message.
pub struct Reader<'a> {
    input: &'a mut dyn Read,
    limit: usize,
    consumed: usize,
    depth: usize,
    /// Gets a copy of all that is read.
    tap: Option<Vec<u8>>,
}

impl<'a> Reader<'a> {
    pub fn new(input: &'a mut dyn Read, limit: usize) -> Self {
        Self { input, limit, consumed: 0, depth: 0, tap: None }
    }

    fn spend(&mut self, bytes: usize) -> io::Result<()> {
        self.consumed = self.consumed.saturating_add(bytes);
        match self.consumed <= self.limit {
            true => Ok(()),
            false => Err(malformed(format!("a message is longer than {} bytes", self.limit))),
        }
    }

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        self.spend(N)?;
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes)?;
        self.tap.iter_mut().for_each(|tap| tap.extend(bytes));
        Ok(bytes)
    }

    fn byte(&mut self) -> io::Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    fn length(&mut self) -> io::Result<usize> {
        usize::try_from(i32::read(self)?).map_err(|_| malformed("a length is negative"))
    }

    /// Appends the bytes of a string.
    pub fn string_into(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        let length = self.length()?;
        self.spend(length)?;
        if self.input.take(length as u64).read_to_end(out)? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.tap.iter_mut().for_each(|tap| tap.extend(&out[out.len() - length..]));
        Ok(())
    }

    /// The size of a list or map whose items must be of these kinds.
    pub fn collection<const N: usize>(&mut self, kinds: [u8; N]) -> io::Result<usize> {
        let (found, size) = (self.array()?, self.length()?);
        if found == kinds || size == 0 { Ok(size) } else { Err(malformed("a collection has items of another type")) }
    }

    /// Has `field` read or skip each field of a struct, given its id and kind.
    pub fn fields(&mut self, mut field: impl FnMut(&mut Self, i16, u8) -> io::Result<()>) -> io::Result<()> {
        loop {
            let kind = self.byte()?;
            if kind == STOP {
                return Ok(());
            }
            let id = i16::read(self)?;
            field(self, id, kind)?;
        }
    }

    /// A field of another kind is skipped, as every Thrift reader skips it.
    pub fn field<T: Wire>(&mut self, kind: u8, value: &mut T) -> io::Result<()> {
        if kind == T::KIND { T::read(self).map(|read| *value = read) } else { self.skip(kind) }
    }

    /// The bytes of the next value.
    pub fn capture(&mut self, kind: u8) -> io::Result<Vec<u8>> {
        self.tap = Some(Vec::new());
        let skipped = self.skip(kind);
        let bytes = self.tap.take().unwrap_or_default();
        skipped.map(|()| bytes)
    }

    /// Passes over a field that its struct does not declare, or adds it to `rest` as it is.
    pub fn undeclared(&mut self, id: i16, kind: u8, rest: Option<&mut Vec<u8>>) -> io::Result<()> {
        let Some(rest) = rest else { return self.skip(kind) };
        rest.push(kind);
        id.write(rest);
        self.capture(kind).map(|value| rest.extend(value))
    }

    pub fn skip(&mut self, kind: u8) -> io::Result<()> {
        self.depth += 1;
        match kind {
            _ if self.depth > MAX_SKIPPED_DEPTH => Err(malformed("a message is nested too deeply")),
            bool::KIND | i8::KIND => self.byte().map(drop),
            i16::KIND => i16::read(self).map(drop),
            i32::KIND => i32::read(self).map(drop),
            i64::KIND | f64::KIND => i64::read(self).map(drop),
            STRING => self.string_into(&mut Vec::new()),
            STRUCT => self.fields(|input, _, kind| input.skip(kind)),
            MAP => self.skip_items::<2>(),
            SET | LIST => self.skip_items::<1>(),
            _ => Err(malformed(format!("a value has the unknown type {kind}"))),
        }?;
        self.depth -= 1;
        Ok(())
    }

    fn skip_items<const N: usize>(&mut self) -> io::Result<()> {
        let kinds = self.array::<N>()?;
        (0..self.length()?).flat_map(|_| kinds).try_for_each(|kind| self.skip(kind))
    }
}

pub fn write_length(length: usize, out: &mut Vec<u8>) {
    (length as i32).write(out);
}

macro_rules! numbers {
    ($($number:ty = $kind:literal),*) => {$(
        impl Wire for $number {
            const KIND: u8 = $kind;

            fn read(input: &mut Reader<'_>) -> io::Result<Self> {
                input.array().map(Self::from_be_bytes)
            }

            fn write(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_be_bytes());
            }
        }
    )*};
}

numbers!(i8 = 3, f64 = 4, i16 = 6, i32 = 8, i64 = 10);

impl Wire for bool {
    const KIND: u8 = 2;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        Ok(input.byte()? != 0)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Bytes(pub Vec<u8>);

impl Wire for Bytes {
    const KIND: u8 = STRING;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        let mut bytes = Vec::new();
        input.string_into(&mut bytes).map(|()| Self(bytes))
    }

    fn write(&self, out: &mut Vec<u8>) {
        write_length(self.0.len(), out);
        out.extend_from_slice(&self.0);
    }
}

impl Wire for String {
    const KIND: u8 = STRING;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        Self::from_utf8(Bytes::read(input)?.0).map_err(|_| malformed("a string is not UTF-8"))
    }

    fn write(&self, out: &mut Vec<u8>) {
        write_length(self.len(), out);
        out.extend_from_slice(self.as_bytes());
    }
}

/// An optional field.
impl<T: Wire> Wire for Option<T> {
    const KIND: u8 = T::KIND;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        T::read(input).map(Some)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.write(out));
    }

    fn write_field(&self, id: i16, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.write_field(id, out));
    }
}

impl<T: Wire> Wire for Vec<T> {
    const KIND: u8 = LIST;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        (0..input.collection([T::KIND])?).map(|_| T::read(input)).collect()
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(T::KIND);
        write_length(self.len(), out);
        self.iter().for_each(|item| item.write(out));
    }
}

impl<K: Wire + Ord, T: Wire> Wire for BTreeMap<K, T> {
    const KIND: u8 = MAP;

    fn read(input: &mut Reader<'_>) -> io::Result<Self> {
        (0..input.collection([K::KIND, T::KIND])?).map(|_| Ok((K::read(input)?, T::read(input)?))).collect()
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend([K::KIND, T::KIND]);
        write_length(self.len(), out);
        for (key, value) in self {
            key.write(out);
            value.write(out);
        }
    }
}
