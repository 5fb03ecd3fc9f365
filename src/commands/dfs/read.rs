//! `-cat`, `-text` and `-getmerge`.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Arc;

use arrow::array::{ArrayBuilder, BinaryArray, BinaryBuilder};
use futures::{StreamExt, stream};
use hive_catalog::{Dfs, FileStatus};
use hive_serde::compression::Compression;
use hive_serde::format::FileBytes;

use super::{Call, complaint};
use crate::{Error, Output, Result};

/// Lines are handed on in batches of about this size, and a longer line in pieces.
const BATCH_BYTES: usize = 1 << 20;

pub(super) fn print(call: &Call, decompress: bool) -> Result<Output> {
    let files = call.find_all(&call.paths)?;
    if let Some(directory) = files.iter().find(|status| status.is_directory) {
        return Err(complaint(directory.location.path(), "Is a directory"));
    }
    let warehouse = call.session.warehouse();
    let batches = files.into_iter().flat_map(move |file| {
        let mut reader = Some(open(&warehouse.dfs(), &file, decompress));
        std::iter::from_fn(move || {
            let mut open = match reader.take()? {
                Ok(open) => open,
                Err(error) => return Some(Err(error)),
            };
            let batch = next_lines(&mut open).map_err(|error| complaint(file.location.path(), &error.to_string()));
            reader = batch.is_ok().then_some(Ok(open));
            batch.transpose()
        })
    });
    Ok(Output::file_lines("DFS Output", stream::iter(batches).boxed()))
}

fn open(dfs: &Dfs, file: &FileStatus, decompress: bool) -> Result<Box<dyn BufRead + Send>> {
    let path = file.location.path();
    let mut reader = BufReader::with_capacity(BATCH_BYTES, FromStart { file: dfs.open(&file.location)?, position: 0 });
    let start = reader.fill_buf()?;
    if decompress && (start.starts_with(b"SEQ\x06") || start.starts_with(b"Obj\x01")) {
        return Err(Error::unsupported(format!("dfs -text of a SequenceFile or Avro file ({path})")));
    }
    Ok(match Compression::of_path(path).filter(|_| decompress) {
        Some(compression) => Box::new(BufReader::new(compression.reader(reader)?)),
        None => Box::new(reader),
    })
}

struct FromStart {
    file: Arc<dyn FileBytes>,
    position: u64,
}

impl Read for FromStart {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let end = self.file.size().min(self.position + buffer.len() as u64);
        let bytes = self.file.read(self.position..end).map_err(std::io::Error::other)?;
        self.position = end;
        bytes.as_ref().read(buffer)
    }
}

fn next_lines(reader: &mut impl BufRead) -> std::io::Result<Option<BinaryArray>> {
    let (mut lines, mut line) = (BinaryBuilder::new(), Vec::new());
    while lines.values_slice().len() < BATCH_BYTES && reader.take(BATCH_BYTES as u64).read_until(b'\n', &mut line)? > 0
    {
        lines.append_value(&line);
        line.clear();
    }
    Ok((!lines.is_empty()).then(|| lines.finish()))
}

/// Joins files, and the files in directories, into one.
pub(super) fn merge(call: &Call) -> Result<Output> {
    let (sources, target) = call.paths.split_at(call.paths.len() - 1);
    let target = call.target(target[0])?;
    let mut files = Vec::new();
    for status in call.find_all(sources)? {
        files.extend(if status.is_directory { call.dfs.list(&status.location)? } else { vec![status] });
    }
    files.retain(|file| !file.is_directory && file.location != target);
    let path = target.local_path()?;
    let mut merged = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    for file in files {
        std::io::copy(&mut open(&call.dfs, &file, false)?, &mut merged)?;
        merged.write_all(if call.has("-nl") { b"\n" } else { b"" })?;
    }
    merged.persist(path).map_err(|error| complaint(target.path(), &error.error.to_string()))?;
    Ok(Output::none())
}
