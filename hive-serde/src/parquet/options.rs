//! The `parquet.*` properties and `hive.parquet.*` settings of a writer.

use parquet::basic::{Compression, Encoding, TimeUnit, Type as Physical};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};
use parquet::schema::types::SchemaDescriptor;

use super::{TEXT_TYPE_PREFIX, WRITER_LEGACY, WRITER_NAME, WRITER_PROLEPTIC, WRITER_ZONE};
use crate::calendar::Calendar;
use crate::format::FileSpec;
use crate::options::Given;
use crate::{HiveType, Result};

/// Pages store their size in 32 bits.
const PAGE_SIZES: std::ops::RangeInclusive<usize> = 1..=i32::MAX as usize;

pub(super) struct Options {
    /// Of INT64 timestamps. Without one they are INT96.
    pub time_unit: Option<TimeUnit>,
    pub calendar: Calendar,
    pub group_bytes: usize,
}

impl Options {
    pub fn new(spec: &FileSpec) -> Result<Self> {
        let option = |name| Given::option(spec, &[name]);
        let units = [("millis", TimeUnit::MILLIS), ("micros", TimeUnit::MICROS), ("nanos", TimeUnit::NANOS)];
        let unit = option("hive.parquet.timestamp.time.unit").choice(TimeUnit::MICROS, &units)?;
        Ok(Self {
            time_unit: option("hive.parquet.write.int64.timestamp").flag(false).then_some(unit),
            // Hive's default is the hybrid calendar, which lacks ten days and which few other readers know.
            calendar: Calendar::proleptic_if(option("hive.parquet.date.proleptic.gregorian").flag(true)),
            group_bytes: option("parquet.block.size").number(128 << 20, 1..)?,
        })
    }

    pub fn properties(&self, spec: &FileSpec, schema: &SchemaDescriptor) -> Result<WriterProperties> {
        let option = |name| Given::option(spec, &[name]);
        let codecs = [
            ("UNCOMPRESSED", Compression::UNCOMPRESSED),
            ("SNAPPY", Compression::SNAPPY),
            ("GZIP", Compression::GZIP(Default::default())),
            ("ZSTD", Compression::ZSTD(Default::default())),
            ("LZ4", Compression::LZ4),
            ("LZ4_RAW", Compression::LZ4_RAW),
            ("BROTLI", Compression::BROTLI(Default::default())),
        ];
        let (first, second) = (WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0);
        let versions = [("v1", first), ("PARQUET_1_0", first), ("v2", second), ("PARQUET_2_0", second)];
        let mut properties = WriterProperties::builder()
            .set_created_by(format!("{WRITER_NAME} version {}", env!("CARGO_PKG_VERSION")))
            .set_key_value_metadata(Some(self.metadata(spec)))
            .set_compression(option("parquet.compression").choice(Compression::UNCOMPRESSED, &codecs)?)
            .set_writer_version(option("parquet.writer.version").choice(first, &versions)?)
            .set_dictionary_enabled(option("parquet.enable.dictionary").flag(true))
            .set_dictionary_page_size_limit(option("parquet.dictionary.page.size").number(1 << 20, PAGE_SIZES)?)
            .set_data_page_size_limit(option("parquet.page.size").number(1 << 20, PAGE_SIZES)?)
            .set_data_page_row_count_limit(option("parquet.page.row.count.limit").number(20_000, PAGE_SIZES)?);
        let filtered: Vec<_> = Given::option(spec, &["parquet.bloom.filter.columns"]).list().collect();
        for column in schema.columns() {
            let path = || column.path().clone();
            if column.physical_type() == Physical::INT96 {
                // It has no order, and none of the other encodings of bytes.
                properties = properties.set_column_statistics_enabled(path(), EnabledStatistics::None);
                properties = properties.set_column_encoding(path(), Encoding::PLAIN);
            } else if option("parquet.bloom.filter.enabled").flag(false)
                || filtered.iter().any(|name| name.eq_ignore_ascii_case(&column.path().string()))
            {
                properties = properties.set_column_bloom_filter_enabled(path(), true);
            }
        }
        Ok(properties.build())
    }

    /// Times are stored as if in UTC, the one zone that skips no hour.
    fn metadata(&self, spec: &FileSpec) -> Vec<KeyValue> {
        let is_proleptic = if self.calendar == Calendar::Proleptic { "true" } else { "false" };
        let clock = [(WRITER_ZONE, "UTC"), (WRITER_PROLEPTIC, is_proleptic), (WRITER_LEGACY, "false")];
        let limited =
            spec.columns.iter().filter(|column| matches!(column.ty, HiveType::Varchar(_) | HiveType::Char(_)));
        let types =
            limited.map(|column| KeyValue::new(format!("{TEXT_TYPE_PREFIX}{}", column.name), column.ty.to_string()));
        clock.map(|(key, value)| KeyValue::new(key.to_owned(), value.to_owned())).into_iter().chain(types).collect()
    }
}
