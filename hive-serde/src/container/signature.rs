//! Tells a file's format by its first and last bytes, to refuse one that is in the wrong table.

use crate::format::FileBytes;
use crate::{Error, Result};

/// What a binary file is, given its first bytes. Text that merely starts with `ORC` or `PAR1` is not named.
pub(crate) fn identify(file: &dyn FileBytes, head: &[u8]) -> Result<Option<&'static str>> {
    let tail = || file.read(file.size().saturating_sub(4)..file.size());
    Ok(Some(match head {
        [b'O', b'R', b'C', ..] if head.contains(&0) || tail()?.starts_with(b"ORC") => "an ORC file",
        [b'P', b'A', b'R', b'1', next, ..] if *next == 0x15 || tail()?.starts_with(b"PAR1") => "a Parquet file",
        [b'O', b'b', b'j', 1, rest @ ..] if memchr::memmem::find(rest, b"avro.").is_some() => "an Avro file",
        [b'R', b'C', b'F', 1, 0 | 1, ..] => "an RCFile",
        [b'S', b'E', b'Q', 4..=6, ..] => "a SequenceFile",
        [0x1f, 0x8b, 8, ..] => "compressed with gzip (to be read as text, its name must end in .gz)",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => {
            "compressed with bzip2 (to be read as text, its name must end in .bz2)"
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "compressed with zstd (to be read as text, its name must end in .zst)",
        [b'P', b'K', 3, 4, ..] => "a ZIP archive or a spreadsheet",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "an Excel workbook",
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => "compressed with xz, which is not supported",
        [0x89, b'L', b'Z', b'O', 0, ..] => "compressed with LZO, which is not supported",
        _ => return Ok(None),
    }))
}

pub(crate) fn wrong_format(file: &dyn FileBytes, found: Option<&str>, stored_as: &str) -> Error {
    let found = found.unwrap_or("of another format");
    Error::corrupt(file.path(), format!("the table is stored as {stored_as}, but this file is {found}"))
}
