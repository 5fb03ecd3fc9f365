//! RCFiles: SequenceFiles in which a record is a group of rows, stored column by column.
//!
//! A record's key gives the number of rows and, for each column, its stored length, its plain length
//! and the lengths of its cells. There a negative number repeats the length before it. The value is
//! the columns end to end, each compressed alone.

mod read;
mod write;

use std::io::Write;
use std::sync::Arc;

use super::{no_batches, until_error};
use crate::Notices;
use crate::Result;
use crate::codec::columnar::Columnar;
use crate::format::{Batches, FileBytes, FileFormat, FileSpec, FileWriter, ReadRequest};

const MAGIC: &[u8; 4] = b"RCF\x01";
const COLUMN_COUNT: &str = "hive.io.rcfile.column.number";

#[derive(Debug)]
pub(crate) struct RcFormat {
    pub spec: FileSpec,
    pub serde: Columnar,
}

impl FileFormat for RcFormat {
    fn is_splittable(&self, _: &str) -> bool {
        true
    }

    fn read(&self, request: ReadRequest) -> Result<Batches> {
        if request.file.size() == 0 || request.range.is_empty() {
            return Ok(no_batches());
        }
        let Some(mut reader) = read::Reader::new(self, &request)? else { return Ok(no_batches()) };
        Ok(until_error(move || reader.batch(request.batch_size.max(1))))
    }

    fn check(&self, file: Arc<dyn FileBytes>) -> Result<()> {
        if file.size() == 0 { Ok(()) } else { read::open(&file).map(drop) }
    }

    fn extension(&self) -> &str {
        ""
    }

    fn writer(&self, out: Box<dyn Write + Send>, notices: &Notices) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(write::Writer::new(self, out, notices)?))
    }
}
