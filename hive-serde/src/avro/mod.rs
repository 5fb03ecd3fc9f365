//! Avro container files.
//!
//! A file holds its writer's schema, and then blocks of rows, each followed by the file's marker. The table has a
//! schema too, given or made from its columns, and rows are resolved from one to the other by field name.
//!
//! The encoding itself is a few lines. Most of the work is Hive's view of it: its types for a schema, unions as tagged
//! values, zones and calendars from the header, the order of a map's keys, and defaults that Avro's own rules would
//! refuse. That is why arrow-avro, which has a different view of each, is not used.

mod columns;
mod container;
mod cursor;
mod decode;
mod default;
mod encode;
mod leaf;
mod scan;
mod schema;
mod write;

use std::io::Write;
use std::sync::Arc;

use crate::container::no_batches;
use crate::format::{Batches, FileBytes, FileFormat, FileSpec, FileWriter, ReadRequest};
use crate::reading::{batches_of, in_file};
use crate::{Column, Error, Notices, Result};
use container::Header;
use scan::Scan;
use schema::Schema;

/// Holds the table's schema. Whoever can read `avro.schema.url` puts what is there in this property.
pub const SCHEMA_LITERAL: &str = "avro.schema.literal";
pub const SCHEMA_URL: &str = "avro.schema.url";

/// Keys of a file's metadata.
const WRITER_ZONE: &str = "writer.time.zone";
const WRITER_PROLEPTIC: &str = "writer.proleptic";
const WRITER_LEGACY: &str = "writer.zone.conversion.legacy";

/// The columns that Hive sees in a schema, each with its comment.
pub fn columns_of(schema: &str) -> Result<Vec<(Column, Option<String>)>> {
    let schema = Schema::of_table(schema)?;
    Ok(schema.fields().iter().map(|field| (field.column(), field.doc.clone())).collect())
}

/// The columns that a table has in Avro: those of its schema, or else its own with INT for TINYINT and SMALLINT.
pub fn columns(spec: &FileSpec) -> Result<Vec<Column>> {
    Ok(columns_of(&schema_text(spec)?)?.into_iter().map(|(column, _)| column).collect())
}

fn schema_text(spec: &FileSpec) -> Result<String> {
    let given = |name| spec.property(name).filter(|value| *value != "none");
    match (given(SCHEMA_LITERAL), given(SCHEMA_URL)) {
        (Some(text), _) => Ok(text.to_owned()),
        (None, Some(url)) => Err(Error::invalid(format!("the Avro schema at {url} has not been read"))),
        (None, None) => columns::schema_for(spec),
    }
}

#[derive(Debug, Clone)]
pub struct AvroFormat {
    spec: Arc<FileSpec>,
    schema: Arc<Schema>,
}

impl AvroFormat {
    pub fn new(spec: FileSpec) -> Result<Self> {
        Ok(Self { schema: Schema::of_table(&schema_text(&spec)?)?, spec: Arc::new(spec) })
    }
}

impl FileFormat for AvroFormat {
    fn is_splittable(&self, _path: &str) -> bool {
        true
    }

    fn read(&self, request: ReadRequest) -> Result<Batches> {
        let file = request.file.clone();
        if file.size() == 0 {
            return Ok(no_batches());
        }
        let mut scan = in_file(&*file, || Scan::new(self, request))?;
        Ok(batches_of(file, move || scan.next_batch()))
    }

    fn check(&self, file: Arc<dyn FileBytes>) -> Result<()> {
        if file.size() == 0 { Ok(()) } else { in_file(&*file, || Header::read(&file).map(|_| ())) }
    }

    fn extension(&self) -> &str {
        ""
    }

    fn writer(&self, out: Box<dyn Write + Send>, _notices: &Notices) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(write::Writer::new(self, &schema_text(&self.spec)?, out)?))
    }
}
