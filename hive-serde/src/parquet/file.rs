//! Finds the table's columns in a file, and tells what must be done to their values and bounds.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, StructArray, UInt64Array};
use arrow::compute::nullif;
use arrow::datatypes::{DataType, Schema, SchemaRef};

use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::Type as Physical;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::file::statistics::Statistics;
use parquet::schema::types::{ColumnDescPtr, SchemaDescPtr, SchemaDescriptor};

use super::clock::{Clock, Metadata};
use super::schema::{with_string_views, without_int96};
use super::{TEXT_TYPE_PREFIX, WRITER_NAME};
use crate::evolve::{self, Dialect, Rules, position_of};
use crate::format::{ColumnBounds, FileSpec};
use crate::options::Given;
use crate::reading::damaged;

use crate::{Column, HiveType, Result};

pub(super) struct Layout {
    pub spec: Arc<FileSpec>,
    /// What the crate is shown, and what it makes of that.
    pub shown_schema: SchemaDescPtr,
    pub arrow_schema: SchemaRef,
    stored_schema: SchemaDescPtr,
    /// For each of the table's columns.
    pub fields: Vec<Option<StoredField>>,
    clock: Clock,
}

pub(super) struct StoredField {
    pub index: usize,
    /// The file's primitive columns within it.
    pub leaves: Range<usize>,
    /// The CHAR or VARCHAR that its values are known to fit.
    text_type: Option<HiveType>,
}

impl Layout {
    pub fn new(spec: Arc<FileSpec>, footer: &ParquetMetaData) -> Result<Self> {
        let header = footer.file_metadata();
        let stored_schema = header.schema_descr_ptr();
        let shown_schema =
            Arc::new(SchemaDescriptor::new(without_int96(&stored_schema.root_schema_ptr()).map_err(damaged)?));
        let arrow_schema = parquet_to_arrow_schema(&shown_schema, None).map_err(damaged)?;
        let arrow_schema =
            Arc::new(Schema::new(arrow_schema.fields().iter().map(with_string_views).collect::<Vec<_>>()));
        let stored = stored_schema.root_schema().get_fields();
        if arrow_schema.fields().len() != stored.len() {
            return Err(damaged("it has a column without values"));
        }
        let pairs = header.key_value_metadata().into_iter().flatten();
        let metadata: Metadata = pairs.filter_map(|pair| Some((pair.key.as_str(), pair.value.as_deref()?))).collect();
        // Other programs copy metadata to files with other values.
        let is_ours = header.created_by().is_some_and(|writer| writer.starts_with(WRITER_NAME));
        let roots: Vec<usize> =
            (0..stored_schema.num_columns()).map(|leaf| stored_schema.get_column_root_idx(leaf)).collect();
        let field = |index: usize| StoredField {
            index,
            leaves: roots.partition_point(|root| *root < index)..roots.partition_point(|root| *root <= index),
            text_type: metadata
                .get(format!("{TEXT_TYPE_PREFIX}{}", stored[index].name()).as_str())
                .and_then(|name| name.parse().ok())
                .filter(|ty: &HiveType| {
                    is_ours && ty.is_text() && *arrow_schema.field(index).data_type() == DataType::Utf8View
                }),
        };
        let by_position = Given::option(&spec, &["parquet.column.index.access"]).flag(false);
        let fields = spec.columns.iter().enumerate().map(|(position, column)| match by_position {
            true => (position < stored.len()).then(|| field(position)),
            false => position_of(stored.iter().map(|field| field.name()), &column.name).map(field),
        });
        let (fields, clock) =
            (fields.collect(), Clock::of_file(&spec, header.created_by().unwrap_or_default(), &metadata)?);
        Ok(Self { spec, shown_schema, arrow_schema, stored_schema, fields, clock })
    }

    /// As Hive infers them: an instant is a TIMESTAMP, and plain bytes are BINARY unless a setting says STRING.
    pub fn stored_columns(&self) -> Result<Vec<Column>> {
        let choices = [("binary", false), ("string", true)];
        let bytes_are_text = Given::setting(&self.spec, &["hive.parquet.infer.binary.as"]).choice(false, &choices)?;
        let rows: ArrayRef = Arc::new(StructArray::new_null(self.arrow_schema.fields().clone(), 0));
        let (_, ty) = self.clock.decode(&rows, self.stored_schema.columns(), &HiveType::Void)?;
        let HiveType::Struct(columns) = inferred(&ty, bytes_are_text) else { return Ok(Vec::new()) };
        Ok(columns.to_vec())
    }

    pub fn rules(&self) -> Rules {
        Rules { dialect: Dialect::Parquet, time_zone: self.spec.time_zone }
    }

    fn leaves(&self, field: &StoredField) -> &[ColumnDescPtr] {
        &self.stored_schema.columns()[field.leaves.clone()]
    }

    /// From what Arrow's reader gives to the Hive type that is stored.
    pub fn decode(&self, array: &ArrayRef, field: &StoredField, wanted: &HiveType) -> Result<(ArrayRef, HiveType)> {
        let (array, ty) = self.clock.decode(array, self.leaves(field), wanted)?;
        Ok((array, field.text_type.clone().unwrap_or(ty)))
    }

    /// A column's bounds in the table's type.
    pub fn bounds(&self, column: usize, groups: &[&RowGroupMetaData]) -> Result<ColumnBounds> {
        let ty = &self.spec.columns[column].ty;
        let Some(field) = &self.fields[column] else { return Ok(ColumnBounds::all_null(ty, &row_counts(groups))) };
        let arrow_field = self.arrow_schema.field(field.index);
        let has_bounds = HiveType::for_arrow(arrow_field.data_type()).is_some_and(|stored| stored.is_primitive());
        if !has_bounds || self.leaves(field)[0].physical_type() == Physical::INT96 {
            return Ok(ColumnBounds::unknown(ty, groups.len()));
        }
        let converter = StatisticsConverter::from_column_index(field.leaves.start, arrow_field, &self.stored_schema);
        let converter = converter.map_err(damaged)?.with_missing_null_counts_as_zero(false);
        let each = || groups.iter().copied();
        let misordered: BooleanArray =
            each().map(|group| Some(is_misordered(group.column(field.leaves.start)))).collect();
        let decode = |bound: parquet::errors::Result<ArrayRef>| {
            self.decode(&nullif(&bound.map_err(damaged)?, &misordered)?, field, ty)
        };
        let ((min, stored), (max, _)) =
            (decode(converter.row_group_mins(each()))?, decode(converter.row_group_maxes(each()))?);
        let null_counts = converter.row_group_null_counts(each()).map_err(damaged)?;
        ColumnBounds { min, max, null_counts }.convert(&stored, ty, &self.rules())
    }

    pub fn convert(&self, array: &ArrayRef, column: usize, field: &StoredField, path: &str) -> Result<ArrayRef> {
        let column = &self.spec.columns[column];
        let converted = self
            .decode(array, field, &column.ty)
            .and_then(|(array, ty)| evolve::convert(&array, &ty, &column.ty, &self.rules()));
        converted.map_err(|error| evolve::in_column(column, path, &error))
    }
}

fn inferred(ty: &HiveType, bytes_are_text: bool) -> HiveType {
    let part = |ty: &HiveType| inferred(ty, bytes_are_text);
    match ty {
        HiveType::TimestampLocalTz => HiveType::Timestamp,
        HiveType::Binary if bytes_are_text => HiveType::String,
        HiveType::Array(element) => HiveType::array(part(element)),
        HiveType::Map(key, value) => HiveType::map(part(key), part(value)),
        HiveType::Struct(fields) => {
            HiveType::Struct(fields.iter().map(|field| Column::new(&field.name, part(&field.ty))).collect())
        }
        _ => ty.clone(),
    }
}

pub(super) fn row_counts(groups: &[&RowGroupMetaData]) -> UInt64Array {
    groups.iter().map(|group| group.num_rows() as u64).collect()
}

/// Writers before Parquet 1.10 compared bytes as signed, and let a NaN spoil the bounds.
fn is_misordered(chunk: &ColumnChunkMetaData) -> bool {
    chunk.statistics().is_some_and(|bounds| match bounds {
        Statistics::Float(range) => {
            [range.min_opt(), range.max_opt()].into_iter().flatten().any(|bound| bound.is_nan())
        }
        Statistics::Double(range) => {
            [range.min_opt(), range.max_opt()].into_iter().flatten().any(|bound| bound.is_nan())
        }
        Statistics::ByteArray(_) | Statistics::FixedLenByteArray(_) => bounds.is_min_max_deprecated(),
        _ => false,
    })
}
