//! Tests of ORC, Parquet and Avro.

mod avro;
mod orc;
mod parquet;
mod properties;
mod random;

use arrow::array::{Array, AsArray};
use arrow::compute::kernels::cmp::{gt_eq, lt_eq};

use super::*;

/// A batch from rows in JSON.
fn batch(spec: &FileSpec, rows: &[&str]) -> RecordBatch {
    let ty = HiveType::Struct(spec.columns.clone().into());
    crate::json::parse_array(rows.iter().copied().map(Some), &ty, Zone::UTC).unwrap().as_struct().into()
}

fn stored(spec: &FileSpec, rows: &[&str]) -> MemoryFile {
    write(spec, &[batch(spec, rows)], &Notices::default()).unwrap()
}

fn read_all(spec: &FileSpec, file: &MemoryFile) -> Result<Vec<String>> {
    read(spec, file, u64::MAX, &Notices::default())
}

/// Keeps the chunks in which a column may have a value.
struct Equals {
    column: [usize; 1],
    value: ArrayRef,
}

impl ChunkPruner for Equals {
    fn columns(&self) -> &[usize] {
        &self.column
    }

    fn keep(&self, rows: &UInt64Array, bounds: &[ColumnBounds]) -> Vec<bool> {
        let (bounds, value) = (&bounds[0], arrow::array::Scalar::new(&self.value));
        let (above, below) = (lt_eq(&bounds.min, &value).unwrap(), gt_eq(&bounds.max, &value).unwrap());
        let is_all_null =
            |chunk| bounds.null_counts.is_valid(chunk) && bounds.null_counts.value(chunk) == rows.value(chunk);
        let sides = above.iter().zip(&below).enumerate();
        sides
            .map(|(chunk, (above, below))| above != Some(false) && below != Some(false) && !is_all_null(chunk))
            .collect()
    }

    fn sought(&self, _: usize) -> Option<ArrayRef> {
        Some(self.value.clone())
    }
}

/// The number and the text of each row in the chunks that may have `value` in `column`.
fn read_where(
    format: &dyn FileFormat,
    spec: &FileSpec,
    file: &MemoryFile,
    column: usize,
    value: ArrayRef,
) -> Vec<(usize, String)> {
    let whole = ReadRequest::new(Arc::new(file.clone()), (0..spec.columns.len()).collect());
    let request = ReadRequest { positions: true, pruner: Some(Arc::new(Equals { column: [column], value })), ..whole };
    let batches: Vec<_> = format.read(request).unwrap().collect::<Result<_>>().unwrap();
    let numbers = batches
        .iter()
        .flat_map(|batch| batch.column(spec.columns.len()).as_primitive::<arrow::datatypes::Int64Type>().values());
    numbers.map(|number| *number as usize).zip(rows_of(spec, &batches)).collect()
}
