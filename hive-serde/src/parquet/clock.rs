//! How a file counts time, which depends on the program that wrote it.

use foldhash::HashMap;

use super::{WRITER_LEGACY, WRITER_NAME, WRITER_PROLEPTIC, WRITER_ZONE};
use crate::Result;
use crate::calendar::{Calendar, WriterZone};
use crate::format::{FileSpec, is_true};
use crate::options::Given;
use crate::time::Zone;

pub(super) type Metadata<'a> = HashMap<&'a str, &'a str>;

#[derive(Debug, Clone, Copy)]
pub(super) struct Clock {
    pub dates: Calendar,
    /// These two are of INT96 timestamps.
    pub timestamps: Calendar,
    pub zone: WriterZone,
}

impl Clock {
    pub fn of_file(spec: &FileSpec, writer: &str, metadata: &Metadata) -> Result<Self> {
        let setting = |name, default| Given::setting(spec, &[name]).flag(default);
        let flag = |key| metadata.get(key).map(|value| is_true(Some(value)));

        // Java's writers store instants, in the machine's zone unless they name one. Others store local times.
        let zone = match metadata.get(WRITER_ZONE) {
            _ if !writer.starts_with("parquet-mr") && setting("hive.parquet.timestamp.skip.conversion", true) => {
                Zone::UTC
            }
            Some(id) => WriterZone::named(id)?,
            None => spec.time_zone,
        };
        let is_legacy = flag(WRITER_LEGACY).unwrap_or_else(|| {
            !metadata.contains_key(WRITER_ZONE) && setting("hive.parquet.timestamp.legacy.conversion.enabled", true)
        });

        // Hive assumes the hybrid calendar of every file. Only Hive, and Spark unless it says otherwise, ever used it.
        let is_as_hive =
            writer.starts_with("parquet-mr version") || writer == "parquet-mr" || writer.starts_with(WRITER_NAME);
        let spark_version =
            metadata.get("org.apache.spark.version").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        let is_proleptic = |legacy_key| !is_as_hive || (spark_version >= Some(3) && !metadata.contains_key(legacy_key));
        let dates = flag(WRITER_PROLEPTIC).unwrap_or_else(|| {
            setting("hive.parquet.date.proleptic.gregorian.default", false)
                || is_proleptic("org.apache.spark.legacyDateTime")
        });
        Ok(Self {
            dates: Calendar::proleptic_if(dates),
            timestamps: Calendar::proleptic_if(is_proleptic("org.apache.spark.legacyINT96")),
            zone: WriterZone { zone, is_legacy },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::StorageFormat;

    #[test]
    fn the_writer_tells_the_calendar_of_a_file_that_does_not() {
        let (hybrid, proleptic, java) = (Calendar::Hybrid, Calendar::Proleptic, "parquet-mr version 1.13.1");
        let calendars = |writer, metadata: &[(&str, &str)]| {
            let spec = FileSpec::new(StorageFormat::text(), Vec::new());
            let clock = Clock::of_file(&spec, writer, &metadata.iter().copied().collect()).unwrap();
            [clock.dates, clock.timestamps]
        };
        let spark = ("org.apache.spark.version", "3.5.1");
        assert_eq!(calendars(java, &[]), [hybrid, hybrid]);
        assert_eq!(calendars(java, &[(WRITER_PROLEPTIC, "true")]), [proleptic, hybrid]);
        assert_eq!(calendars(java, &[spark]), [proleptic, proleptic]);
        assert_eq!(calendars(java, &[spark, ("org.apache.spark.legacyDateTime", "")]), [hybrid, proleptic]);
        assert_eq!(calendars("parquet-cpp-arrow version 27.0.0", &[]), [proleptic, proleptic]);
    }
}
