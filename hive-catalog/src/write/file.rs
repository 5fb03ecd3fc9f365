//! One staged file, while it is written.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::{RecordBatch, RecordBatchOptions};
use hive_serde::format::{FileFormat, FileWriter, StorageFormat};
use uuid::Uuid;

use super::job::Job;
use super::statistics::uncounted;
use crate::statistics::RowProfile;
use crate::{Error, FileName, Location, NewFile, Result, StagedFile};

const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct OpenFile {
    location: Location,
    number: u32,
    extension: String,
    writer: Box<dyn FileWriter>,
    file: NewFile,
    bytes: Arc<AtomicU64>,
    rows: u64,
    pub profile: Option<RowProfile>,
}

impl OpenFile {
    pub fn create(job: &Job, format: &dyn FileFormat, number: u32) -> Result<Self> {
        let location = job.staging.join(&Uuid::new_v4().simple().to_string());
        let bytes = Arc::new(AtomicU64::new(0));
        let file = job.context.create(&location)?;
        let out = Counted { out: BufWriter::with_capacity(BUFFER_BYTES, file.clone()), bytes: Arc::clone(&bytes) };
        let writer = format.writer(Box::new(out), job.context.notices()).map_err(failed(job))?;
        let profile = job.gathers_statistics.then(|| RowProfile::new(&job.stored)).transpose().map_err(uncounted)?;
        Ok(Self { location, number, extension: format.extension().to_owned(), writer, file, bytes, rows: 0, profile })
    }

    pub fn write(&mut self, job: &Job, payload: &RecordBatch) -> Result<()> {
        let arrays = job.content.file_arrays(&job.stored, payload, self.number, self.rows)?;
        let options = RecordBatchOptions::new().with_row_count(Some(payload.num_rows()));
        let batch = RecordBatch::try_new_with_options(Arc::clone(&job.file_schema), arrays, &options);
        self.rows += payload.num_rows() as u64;
        self.profile.iter_mut().try_for_each(|it| it.add(payload.columns(), payload.num_rows())).map_err(uncounted)?;
        self.writer.write(&batch.map_err(hive_serde::Error::from)?).map_err(failed(job))
    }

    /// The bytes that have left the writer.
    pub fn written(&self) -> u64 {
        self.bytes.load(Ordering::Relaxed)
    }

    pub fn buffered(&self) -> usize {
        self.writer.buffered_bytes()
    }

    pub fn flush(&mut self, job: &Job) -> Result<()> {
        self.writer.flush().map_err(failed(job))
    }

    pub fn finish(self, job: &Job, partition: Vec<Option<String>>) -> Result<StagedFile> {
        self.writer.finish().map_err(failed(job))?;
        self.file.finish()?;
        job.context.hand_over(&self.location)?;
        let is_plain_text = job.table.storage.format == StorageFormat::text() && self.extension.is_empty();
        Ok(StagedFile {
            location: self.location,
            partition,
            name: FileName::Numbered { number: self.number, extension: self.extension },
            rows: Some(self.rows),
            raw_bytes: is_plain_text.then(|| self.bytes.load(Ordering::Relaxed).saturating_sub(self.rows)),
            column_statistics: Default::default(),
        })
    }
}

fn failed(job: &Job) -> impl FnOnce(hive_serde::Error) -> Error {
    move |error| match error {
        hive_serde::Error::Io(source) => Error::io("write", &job.target)(source),
        other => other.into(),
    }
}

struct Counted<W> {
    out: W,
    bytes: Arc<AtomicU64>,
}

impl<W: Write> Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.bytes.fetch_add(written as u64, Ordering::Relaxed);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
