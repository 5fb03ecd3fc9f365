//! Tests of the row formats through the registry, on files in memory.

mod columnar;
mod examples;
mod properties;

use std::io::{Read, Seek};

use itertools::Itertools;

use super::*;
use crate::HiveType;
use crate::text::Printer;

const CSV: &str = "org.apache.hadoop.hive.serde2.OpenCSVSerde";
const OPENX: &str = "org.openx.data.jsonserde.JsonSerDe";

/// `columns` are spelled as a struct's fields. A name that starts with `hive.` or `mapreduce.` is a setting.
fn spec(stored_as: &str, serde: Option<&str>, columns: &str, options: &[(&str, &str)]) -> FileSpec {
    let Ok(HiveType::Struct(columns)) = format!("struct<{columns}>").parse() else { panic!("{columns}") };
    let mut spec = FileSpec::new(StorageFormat::named(stored_as).unwrap(), columns.to_vec());
    spec.storage.serde = serde.map_or(spec.storage.serde, str::to_owned);
    let options = options.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    let (settings, properties) =
        options.partition(|(name, _)| name.starts_with("hive.") || name.starts_with("mapreduce."));
    FileSpec { settings: Arc::new(settings), properties, ..spec }
}

fn file(path: &str, bytes: impl AsRef<[u8]>) -> MemoryFile {
    MemoryFile { path: path.into(), bytes: Bytes::copy_from_slice(bytes.as_ref()) }
}

/// Flushes after each batch, so that small files have several blocks.
fn write(spec: &FileSpec, batches: &[RecordBatch], notices: &Notices) -> Result<MemoryFile> {
    let (format, mut stored) = (Formats::default().bind(spec.clone())?, tempfile::tempfile()?);
    let mut writer = format.writer(Box::new(stored.try_clone()?), notices)?;
    for batch in batches {
        writer.write(batch)?;
        writer.flush()?;
    }
    writer.finish()?;
    let mut bytes = Vec::new();
    stored.rewind()?;
    stored.read_to_end(&mut bytes)?;
    Ok(file(&format!("000000_0{}", format.extension()), bytes))
}

fn rows_of(spec: &FileSpec, batches: &[RecordBatch]) -> Vec<String> {
    let rows = batches.iter().flat_map(|batch| {
        let printers = batch
            .columns()
            .iter()
            .zip(&spec.columns)
            .map(|(array, column)| Printer::new(array, &column.ty, spec.time_zone));
        let printers: Vec<_> = printers.collect::<Result<_>>().unwrap();
        (0..batch.num_rows()).map(move |row| printers.iter().map(|printer| printer.text(row)).join("|"))
    });
    rows.collect()
}

/// The printed rows of a file, read in splits of the given size.
fn read(spec: &FileSpec, file: &MemoryFile, split: u64, notices: &Notices) -> Result<Vec<String>> {
    let (format, mut batches) = (Formats::default().bind(spec.clone())?, Vec::new());
    let whole = ReadRequest::new(Arc::new(file.clone()), (0..spec.columns.len()).collect());
    for start in (0..file.size().max(1)).step_by(split as usize) {
        let range = start..file.size().min(start.saturating_add(split));
        let request =
            ReadRequest { range, batch_size: 1 + split as usize % 1000, notices: notices.clone(), ..whole.clone() };
        batches.extend(format.read(request)?.collect::<Result<Vec<_>>>()?);
    }
    Ok(rows_of(spec, &batches))
}
