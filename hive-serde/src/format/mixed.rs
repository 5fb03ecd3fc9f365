//! A table whose output format is not the counterpart of its input format.

use std::io::Write;
use std::sync::Arc;

use super::*;

#[derive(Debug)]
pub(super) struct Mixed {
    pub storage: StorageFormat,
    pub input: Arc<dyn FileFormat>,
    /// Or why nothing can be written. Such a table can still be read.
    pub output: Result<Arc<dyn FileFormat>, String>,
}

impl FileFormat for Mixed {
    fn is_splittable(&self, path: &str) -> bool {
        self.input.is_splittable(path)
    }

    fn read(&self, request: ReadRequest) -> Result<Batches> {
        self.input.read(request)
    }

    fn read_lazily(&self, request: ReadRequest) -> Result<Box<dyn LazyBatches>> {
        self.input.read_lazily(request)
    }

    fn summary(&self, file: Arc<dyn FileBytes>) -> Result<Option<FileSummary>> {
        self.input.summary(file)
    }

    fn check(&self, file: Arc<dyn FileBytes>) -> Result<()> {
        self.input.check(file)
    }

    fn extension(&self) -> &str {
        self.output.as_ref().map_or("", |output| output.extension())
    }

    fn writer(&self, out: Box<dyn Write + Send>, notices: &Notices) -> Result<Box<dyn FileWriter>> {
        let writer = self.output.as_ref().map_err(Error::invalid)?.writer(out, notices)?;
        let StorageFormat { input_format, output_format, .. } = &self.storage;
        notices.add(format!("The files are written by {output_format}, and {input_format} does not read them."));
        Ok(writer)
    }
}
