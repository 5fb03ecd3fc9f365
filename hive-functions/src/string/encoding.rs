//! Between text and bytes.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use hive_serde::{Error, HiveType, Result};

use super::{MAX_GENERATED_BYTES, Octets, check_generated};
use crate::bind::{BIGINT, BYTES, Call, DOUBLE, Prepared, TEXT};
use crate::{Function, TypedExpr};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::scalar("ascii", "UDFAscii", |call| {
        call.map(TEXT, |text| text.bytes().next().map_or(0, |byte| i32::from(byte as i8)))
    })
    .doc("ascii(text)", "The first byte of the text, as a signed number, or 0 if the text is empty.")
    .example("ascii('Ab')", "65"),
    Function::scalar("chr", "UDFChr", |call| match call.arg(0)?.ty.is_integer() {
        true => call.map_text(BIGINT, |code, out| out.extend(character(code < 0, code as i16))),
        false => call.map_text(DOUBLE, |code, out| out.extend(character(code < 0.0, code as i32 as i16))),
    })
    .doc("chr(n)", "The character whose code is n modulo 256, or an empty string if n is negative.")
    .example("chr(65)", "A"),
    Function::scalar("hex", "UDFHex", hex)
        .doc("hex(value)", "An integer in base 16, or two such digits for each byte of a string or binary value.")
        .example("hex(255)", "FF"),
    Function::scalar("unhex", "UDFUnhex", |call| {
        call.map_bytes(TEXT, |digits, out| {
            // Each pair is read as a number, which may have a sign.
            let (odd, pairs) = digits.as_bytes().as_rchunks();
            let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
            for [high, low] in odd.iter().map(|low| [b'0', *low]).chain(pairs.iter().copied()) {
                out.push(match high {
                    b'+' => digit(low)?,
                    b'-' => digit(low)?.wrapping_neg(),
                    _ => digit(high)? * 16 + digit(low)?,
                });
            }
            Some(())
        })
    })
    .doc("unhex(digits)", "The bytes that pairs of digits in base 16 stand for, or NULL.")
    .example("decode(unhex('48697665'), 'UTF-8')", "Hive"),
    Function::scalar("base64", "UDFBase64", |call| {
        call.map_text(Octets, |bytes, out| STANDARD.encode_string(bytes, out))
    })
    .doc("base64(bytes)", "The bytes in Base64.")
    .example("base64(encode('Hive', 'UTF-8'))", "SGl2ZQ=="),
    Function::scalar("unbase64", "UDFUnbase64", |call| call.map_bytes(TEXT, unbase64))
        .doc("unbase64(text)", "The bytes that Base64 stands for. Characters of neither of its alphabets are skipped.")
        .example("decode(unbase64('SGl2ZQ=='), 'UTF-8')", "Hive"),
    Function::scalar("encode", "GenericUDFEncode", |call| {
        call.map_bytes((TEXT, Prepared::by(Charset::named)), |(text, charset), out| charset.encode(text, out))
    })
    .doc("encode(text, charset)", "The text as bytes of a character set, such as UTF-8, UTF-16 or ISO-8859-1.")
    .example("hex(encode('ø', 'ISO-8859-1'))", "F8"),
    Function::scalar("decode", "GenericUDFDecode", |call| {
        call.expect(0, |ty| *ty == HiveType::Binary, "binary")?;
        call.map_text((BYTES, Prepared::by(Charset::named)), |(bytes, charset), out| charset.decode(bytes, out))
    })
    .doc("decode(bytes, charset)", "The text that bytes of a character set stand for.")
    .example("decode(unhex('F8'), 'ISO-8859-1')", "ø"),
    Function::scalar("deserialize", "GenericUDFDeserialize", |call| {
        call.map_text((TEXT, TEXT), |(message, format), out| deserialize(message, format, out))
    })
    .doc("deserialize(message, format)", "The text of a metastore message in the format json-0.2 or gzip(json-2.0).")
    .example("deserialize('H4sIAAAAAAAA/ytJLS4BAAx+f9gEAAAA', 'gzip(json-2.0)')", "test"),
];

/// Hive narrows the code to 16 bits first.
fn character(is_negative: bool, code: i16) -> Option<char> {
    (!is_negative && code >= 0).then(|| char::from(code as u8))
}

fn hex(call: Call<'_>) -> Result<TypedExpr> {
    match call.arg(0)?.ty.is_integer() {
        true => call.map(BIGINT, |number| format!("{number:X}")),
        false => call.map(Octets, |bytes| hex::encode_upper(bytes)),
    }
}

fn unbase64(text: &str, out: &mut Vec<u8>) -> Option<()> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let standard = |symbol: u8| match symbol {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => symbol.is_ascii_alphanumeric().then_some(symbol),
    };
    let mut symbols: Vec<u8> = text.bytes().take_while(|symbol| *symbol != b'=').filter_map(standard).collect();
    if symbols.len() % 4 == 1 {
        symbols.pop();
    }
    LENIENT.decode_vec(symbols, out).ok()
}

fn deserialize(message: &str, format: &str, out: &mut String) -> Result<()> {
    match format {
        "json-0.2" => out.push_str(message),
        "gzip" | "gzip(json-2.0)" => {
            let damaged =
                |cause: &dyn std::error::Error| Error::invalid(format!("deserialize: damaged message: {cause}"));
            let packed = STANDARD.decode(message).map_err(|cause| damaged(&cause))?;
            let mut unpacked = flate2::read::GzDecoder::new(&packed[..]).take(MAX_GENERATED_BYTES as u64 + 1);
            check_generated(unpacked.read_to_string(out).map_err(|cause| damaged(&cause))?, 1)?;
        }
        _ => return Err(Error::invalid(format!("deserialize: unknown message format '{format}'"))),
    }
    Ok(())
}

struct Charset {
    name: String,
    kind: CharsetKind,
}

/// `encoding_rs` follows the web, where the first two kinds mean Windows-1252 and little-endian.
enum CharsetKind {
    /// One byte for each of the code points up to this one.
    Direct(u8),
    /// UTF-16 with a byte-order mark, big-endian by default.
    Marked,
    Other(&'static Encoding),
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        let kind = match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "USASCII" | "ASCII" => CharsetKind::Direct(0x7f),
            "ISO88591" | "LATIN1" => CharsetKind::Direct(0xff),
            "UTF16" | "UNICODE" => CharsetKind::Marked,
            _ => CharsetKind::Other(
                Encoding::for_label_no_replacement(name.as_bytes())
                    .ok_or_else(|| Error::invalid(format!("unknown character set '{name}'")))?,
            ),
        };
        Ok(Self { name: name.to_owned(), kind })
    }

    fn encode(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        let unmappable = || Error::invalid(format!("encode: {} lacks a character of '{text}'", self.name));
        match self.kind {
            CharsetKind::Direct(last) => {
                for letter in text.chars() {
                    out.push(u8::try_from(letter).ok().filter(|byte| *byte <= last).ok_or_else(unmappable)?);
                }
            }
            CharsetKind::Marked if text.is_empty() => {}
            CharsetKind::Marked => {
                out.extend([0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes))
            }
            CharsetKind::Other(encoding) if encoding == UTF_16BE => {
                out.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
            }
            CharsetKind::Other(encoding) if encoding == UTF_16LE => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            CharsetKind::Other(encoding) => match encoding.encode(text) {
                (bytes, _, false) => out.extend_from_slice(&bytes),
                _ => return Err(unmappable()),
            },
        }
        Ok(())
    }

    fn decode(&self, bytes: &[u8], out: &mut String) -> Result<()> {
        let strictly = Encoding::decode_without_bom_handling_and_without_replacement;
        let text = match (&self.kind, bytes) {
            (CharsetKind::Direct(last), _) => {
                bytes.iter().all(|byte| byte <= last).then(|| encoding_rs::mem::decode_latin1(bytes))
            }
            (CharsetKind::Marked, [0xff, 0xfe, rest @ ..]) => strictly(UTF_16LE, rest),
            (CharsetKind::Marked, [0xfe, 0xff, rest @ ..] | rest) => strictly(UTF_16BE, rest),
            (CharsetKind::Other(encoding), _) => strictly(encoding, bytes),
        };
        out.push_str(&text.ok_or_else(|| Error::invalid(format!("decode: the bytes are not valid {}", self.name)))?);
        Ok(())
    }
}
