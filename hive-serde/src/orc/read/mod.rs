//! Reads ORC files.

mod bounds;
mod column;
mod decimals;
mod integers;
mod layout;
mod runs;
mod scan;
mod shares;
mod stream;
mod stripe;
mod tail;
mod values;

use std::sync::Arc;

use arrow::array::UInt64Array;
use orc_rust::proto::ColumnStatistics;

use super::OrcFormat;
use super::schema::Node;
use crate::format::{ColumnBounds, FileBytes, FileSummary};
use crate::{Column, Result};
use layout::{Place, row_fields};
pub(super) use scan::Scan;
pub(super) use tail::Defaults;
use tail::Tail;

/// A file whose footer is read and matched with the table.
pub(super) struct OpenFile {
    format: OrcFormat,
    tail: Arc<Tail>,
    /// For each of the format's columns.
    places: Vec<Option<Place>>,
}

impl OpenFile {
    pub fn new(format: OrcFormat, file: Arc<dyn FileBytes>, defaults: Defaults) -> Result<Self> {
        let tail = Arc::new(Tail::read(file, defaults)?);
        Ok(Self { places: Place::of_columns(&format, &tail.root)?, format, tail })
    }

    pub fn stored_columns(&self) -> &[Column] {
        row_fields(&self.tail.root)
    }

    pub fn summary(&self) -> Result<FileSummary> {
        let footer = &self.tail.footer;
        let rows = UInt64Array::from(vec![footer.number_of_rows()]);
        let bounds = |column| self.bounds(column, &rows, |id| vec![footer.statistics.get(id)]).map(Some);
        Ok(FileSummary { rows: rows.value(0), bounds: (0..self.places.len()).map(bounds).collect::<Result<_>>()? })
    }

    fn node(&self, column: usize) -> Option<&Node> {
        Some(self.places[column]?.node(&self.tail.root))
    }

    /// A column's bounds in the table's type. `statistics` gives those of each chunk for a number in the file's types.
    fn bounds<'a>(
        &self,
        column: usize,
        rows: &UInt64Array,
        statistics: impl FnOnce(usize) -> Vec<Option<&'a ColumnStatistics>>,
    ) -> Result<ColumnBounds> {
        let ty = &self.format.spec.columns[column].ty;
        let Some(node) = self.node(column) else { return Ok(ColumnBounds::all_null(ty, rows)) };
        bounds::bounds(&self.tail, &node.ty, &statistics(node.id), rows)?.convert(&node.ty, ty, &self.format.rules())
    }
}
