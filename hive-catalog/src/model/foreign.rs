//! Tables that other engines keep in a metastore, and whose files mean more than Hive's layout says.

use hive_serde::HiveType;
use hive_serde::format::Container;

use super::Table;
use crate::{Error, Result};

const SPARK_PROVIDER: &str = "spark.sql.sources.provider";
const SPARK_BUCKETS: &str = "spark.sql.sources.schema.numBuckets";
const SPARK_PARTITIONS: &str = "spark.sql.partitionProvider";
const TABLE_FORMATS: [&str; 4] = ["iceberg", "delta", "hudi", "paimon"];

impl Table {
    /// Refuses a table whose rows are not those of the files in its directories.
    pub fn check_readable(&self) -> Result<()> {
        self.foreign_kind().map_or(Ok(()), |kind| Err(Error::Unsupported(format!("{}, which is {kind},", self.name))))
    }

    /// Also refuses one that its own engine could not read after we had written to it.
    pub(crate) fn check_writable(&self) -> Result<()> {
        self.check_readable()?;
        match self.spark_provider().is_some() && self.properties.contains_key(SPARK_BUCKETS) {
            true => Err(Error::Unsupported(format!("changing {}, which has Spark's kind of buckets,", self.name))),
            false => Ok(()),
        }
    }

    fn lowered(&self, key: &str) -> Option<String> {
        self.properties.get(key).map(|value| value.trim().to_lowercase())
    }

    /// The data source of a table that Spark reads with its own code.
    fn spark_provider(&self) -> Option<String> {
        self.lowered(SPARK_PROVIDER).filter(|provider| provider != "hive")
    }

    fn foreign_kind(&self) -> Option<String> {
        if let Some(format) = self.lowered("table_type").filter(|format| TABLE_FORMATS.contains(&format.as_str())) {
            return Some(format!("a table of the format {format}"));
        }
        if let Some(class) = self.properties.get("storage_handler") {
            return Some(format!("a table of the storage handler {class}"));
        }
        if self.lowered("presto_view").is_some_and(|value| value == "true") {
            return Some("a view in the SQL of Trino or Presto".to_owned());
        }
        let provider = self.spark_provider()?;
        let is_plain = matches!(
            (provider.as_str(), self.storage.format.container()),
            ("parquet", Some(Container::Parquet)) | ("orc", Some(Container::Orc)) | ("avro", Some(Container::Avro))
        );
        // Where Hive could not read a table, Spark gives it this one column and keeps the real ones to itself.
        let is_placeholder = matches!(&self.storage.columns[..],
            [only] if only.name == "col" && only.ty == HiveType::array(HiveType::String));
        let hides_partitions =
            self.is_partitioned() && self.lowered(SPARK_PARTITIONS).is_none_or(|keeper| keeper != "catalog");
        (!is_plain || is_placeholder || hides_partitions)
            .then(|| format!("a table of Spark's data source {provider}, described in Spark's own way"))
    }
}

#[cfg(test)]
mod tests {
    use hive_serde::format::StorageFormat;

    use super::*;

    /// Whether a Parquet table with these properties can be read, and written.
    fn verdicts(properties: &[(&str, &str)]) -> (bool, bool) {
        let properties = properties.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let mut table = Table { properties, ..Table::default() };
        table.storage.format = StorageFormat::named("parquet").unwrap();
        (table.check_readable().is_ok(), table.check_writable().is_ok())
    }

    #[test]
    fn tables_of_other_kinds_are_told_by_their_properties() {
        assert_eq!(verdicts(&[(SPARK_PROVIDER, "PARQUET"), ("table_type", "fact")]), (true, true));
        assert_eq!(verdicts(&[(SPARK_PROVIDER, "parquet"), (SPARK_BUCKETS, "4")]), (true, false));
        for property in [("table_type", "ICEBERG"), (SPARK_PROVIDER, "delta"), ("storage_handler", "a.B")] {
            assert_eq!(verdicts(&[property]), (false, false), "{property:?}");
        }
    }
}
