//! A file while it is written.

use std::io::{self, Write};
use std::sync::Arc;

use hive_serde::format::FileBytes;
use parking_lot::Mutex;

use crate::{Error, Location, Result};

pub(super) trait Sink: Write + Send {
    fn finish(&mut self) -> io::Result<()>;
}

/// A file that is whole only after [`finish`](Self::finish). Clones write to the same file.
#[derive(Clone)]
pub struct NewFile {
    location: Location,
    sink: Arc<Mutex<dyn Sink>>,
}

impl NewFile {
    pub(super) fn new(location: &Location, sink: impl Sink + 'static) -> Self {
        Self { location: location.clone(), sink: Arc::new(Mutex::new(sink)) }
    }

    pub fn finish(self) -> Result<()> {
        self.sink.lock().finish().map_err(Error::io("write", &self.location))
    }

    /// Writes the last bytes, and finishes.
    pub fn finish_with(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(Error::io("write", &self.location))?;
        self.finish()
    }

    /// Writes the whole of another file, and finishes.
    pub fn finish_as_copy_of(mut self, source: &dyn FileBytes) -> Result<()> {
        const STEP: u64 = 8 << 20;
        for start in (0..source.size()).step_by(STEP as usize) {
            let bytes = source.read(start..source.size().min(start + STEP))?;
            self.write_all(&bytes).map_err(Error::io("write", &self.location))?;
        }
        self.finish()
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.lock().flush()
    }
}
