//! Reads a file's footer, and checks what the crate would trust.

use std::ops::Range;

use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};

use super::MAGIC;
use crate::format::FileBytes;
use crate::reading::{damaged, unrecognized};
use crate::{Error, Result};

/// The footer's length and the magic.
const TRAILER: u64 = 8;

pub(super) fn read(file: &dyn FileBytes) -> Result<ParquetMetaData> {
    let end = file.size().saturating_sub(TRAILER);
    let trailer = file.read(end..file.size())?;
    let start = match trailer.split_first_chunk() {
        Some((length, MAGIC)) => end.checked_sub(u32::from_le_bytes(*length).into()),
        Some((_, b"PARE")) => return Err(Error::Unsupported(format!("the encrypted Parquet of {}", file.path()))),
        _ => None,
    };
    let start = start.ok_or_else(|| unrecognized(file, MAGIC, "Parquet"))?;
    let footer = ParquetMetaDataReader::decode_metadata(&file.read(start..end)?);
    let footer = footer.map_err(|error| damaged(format!("its footer is damaged ({error})")))?;

    let groups = footer.row_groups();
    let rows =
        groups.iter().try_fold(0, |rows: i64, group| rows.checked_add(group.num_rows()).filter(|sum| *sum >= rows));
    let chunks_fit = groups.iter().flat_map(|group| group.columns()).all(|chunk| byte_range(chunk).end <= start);
    match chunks_fit && rows == Some(footer.file_metadata().num_rows()) {
        true => Ok(footer),
        false => Err(damaged("its list of row groups does not match the file")),
    }
}

/// A negative offset or size gives a range that no file holds.
pub(super) fn byte_range(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) as u64;
    start..start.saturating_add(chunk.compressed_size() as u64)
}
