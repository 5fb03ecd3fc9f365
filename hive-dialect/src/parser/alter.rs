//! ALTER statements.

use super::Parser;
use super::statement::{DATABASE, OBJECT_KINDS, ddl, transaction};
use crate::ast::{
    AlterDatabase, AlterTable, ColumnChange, ColumnPosition, Compact, Ddl, Msck, ObjectKind, PartitionSpec, Principal,
    Statement, StorageChange, TableChange, TablePartition, Text, TransactionStatement,
};
use crate::{Error, Result};

impl Parser<'_> {
    pub fn alter(&mut self) -> Result<Statement> {
        if self.eat_any(&DATABASE) {
            let name = self.ident_for("a database name")?;
            return Ok(ddl(Ddl::AlterDatabase { name, change: self.database_change()? }));
        }
        let kind =
            self.choose(&OBJECT_KINDS).ok_or_else(|| self.expected("TABLE, VIEW, MATERIALIZED VIEW or DATABASE"))?;
        let name = self.object_name()?;
        let change = match kind {
            ObjectKind::MaterializedView if self.eat("REBUILD") => return Ok(Statement::RebuildMaterializedView(name)),
            ObjectKind::MaterializedView => {
                let rewrite = self.choose(&[("ENABLE REWRITE", true), ("DISABLE REWRITE", false)]);
                TableChange::SetRewrite(
                    rewrite.ok_or_else(|| self.expected("REBUILD, ENABLE REWRITE or DISABLE REWRITE"))?,
                )
            }
            ObjectKind::View => self.view_change()?,
            ObjectKind::Table if self.eat("RECOVER PARTITIONS") => {
                return Ok(Statement::Msck(Box::new(Msck {
                    repair: true,
                    table: name,
                    add: true,
                    drop: false,
                    filter: None,
                })));
            }
            ObjectKind::Table => {
                let partition = self.optional_partition()?;
                if self.eat("CONCATENATE") {
                    return Ok(Statement::Concatenate(TablePartition { table: name, partition }));
                }
                if self.eat("COMPACT") {
                    return self.compact(TablePartition { table: name, partition });
                }
                self.table_change(partition)?
            }
        };
        Ok(ddl(Ddl::AlterTable(Box::new(AlterTable { kind, name, change }))))
    }

    fn database_change(&mut self) -> Result<AlterDatabase> {
        self.expect("SET")?;
        if self.eat("DBPROPERTIES") {
            self.properties().map(AlterDatabase::SetProperties)
        } else if self.eat("OWNER") {
            self.principal().map(AlterDatabase::SetOwner)
        } else if self.eat("LOCATION") {
            self.text().map(AlterDatabase::SetLocation)
        } else if self.eat("MANAGEDLOCATION") {
            self.text().map(AlterDatabase::SetManagedLocation)
        } else {
            Err(self.expected("DBPROPERTIES, OWNER, LOCATION or MANAGEDLOCATION"))
        }
    }

    fn principal(&mut self) -> Result<Principal> {
        let kind = self.expect_choice(&["USER", "GROUP", "ROLE"].map(|kind| (kind, kind)))?;
        Ok(Principal { kind, name: self.word_as_written()? })
    }

    fn view_change(&mut self) -> Result<TableChange> {
        if self.eat("AS") {
            return Ok(TableChange::SetQuery(Box::new(self.with_source(Self::query)?)));
        }
        let change = self.shared_change()?;
        change.ok_or_else(|| self.expected("AS, RENAME TO, SET TBLPROPERTIES, UNSET TBLPROPERTIES, ADD or DROP"))
    }

    /// The changes that tables and views both take.
    fn shared_change(&mut self) -> Result<Option<TableChange>> {
        Ok(Some(if self.eat("RENAME TO") {
            TableChange::Rename(self.object_name()?)
        } else if self.eat("SET TBLPROPERTIES") {
            TableChange::SetProperties(self.properties()?)
        } else if self.eat("UNSET TBLPROPERTIES") {
            TableChange::UnsetProperties { if_exists: self.eat("IF EXISTS"), keys: self.property_keys()? }
        } else if self.eat("SET OWNER") {
            TableChange::SetOwner(self.principal()?)
        } else if self.at("ADD PARTITION") || self.at("ADD IF") {
            self.add_partitions()?
        } else if self.at("DROP PARTITION") || self.at("DROP IF") {
            self.expect("DROP")?;
            let if_exists = self.eat("IF EXISTS");
            let selectors = self.list(|p| p.expect("PARTITION").and_then(|()| p.partition_selector()))?;
            TableChange::DropPartitions { selectors, if_exists, purge: self.eat("PURGE") }
        } else {
            return Ok(None);
        }))
    }

    /// Hive takes `'key' = 'value'` here too, and unsets the key whatever its value.
    fn property_keys(&mut self) -> Result<Vec<Text>> {
        self.paren_list(|p| {
            let key = p.text()?;
            p.clause("=", Self::string)?;
            Ok(key)
        })
    }

    fn add_partitions(&mut self) -> Result<TableChange> {
        self.expect("ADD")?;
        let if_not_exists = self.eat("IF NOT EXISTS");
        let mut partitions = Vec::new();
        while partitions.is_empty() || self.eat(",") || self.at("PARTITION") {
            partitions.push((self.partition()?, self.clause("LOCATION", Self::text)?));
        }
        Ok(TableChange::AddPartitions { partitions, if_not_exists })
    }

    fn table_change(&mut self, partition: Option<PartitionSpec>) -> Result<TableChange> {
        self.refuse_unbuilt_change()?;
        if let Some(change) = self.column_change()? {
            return Ok(TableChange::Columns { partition, change: Box::new(change), cascade: self.cascade() });
        }
        if let Some(change) = self.storage_change()? {
            return Ok(TableChange::Storage { partition, change });
        }
        if self.eat("UPDATE STATISTICS") {
            let column = self.eat_any(&["FOR COLUMN", "FOR"]).then(|| self.ident()).transpose()?;
            self.expect("SET")?;
            return Ok(TableChange::SetStatistics { partition, column, values: self.properties()? });
        }
        let change = match partition {
            Some(from) => {
                self.clause("RENAME TO", Self::partition)?.map(|to| TableChange::RenamePartition { from, to })
            }
            None => self.whole_table_change()?,
        };
        change.ok_or_else(|| self.expected("a change, such as ADD COLUMNS, CHANGE COLUMN, RENAME TO or SET LOCATION"))
    }

    fn whole_table_change(&mut self) -> Result<Option<TableChange>> {
        Ok(Some(if let Some(change) = self.shared_change()? {
            change
        } else if self.eat("ADD") {
            if !self.at_table_constraint() {
                return Err(self.expected("COLUMNS, PARTITION or CONSTRAINT"));
            }
            TableChange::AddConstraint(Box::new(self.constraint(None)?))
        } else if self.eat("DROP CONSTRAINT") {
            TableChange::DropConstraint(self.ident()?)
        } else if self.at("DROP COLUMN") {
            return Err(Error::new(
                "Hive has no DROP COLUMN; list the columns to keep in REPLACE COLUMNS",
                self.here(),
            ));
        } else if self.eat("PARTITION COLUMN") {
            TableChange::RetypePartitionColumn(self.in_parens(Self::column)?)
        } else if self.eat("EXCHANGE") {
            let partition = self.partition()?;
            self.expect("WITH TABLE")?;
            TableChange::ExchangePartitions { partition, source: self.object_name()? }
        } else if self.eat("CONVERT TO ACID") {
            let full = [("transactional", "true"), ("transactional_properties", "default")];
            let given = self.list_clause("TBLPROPERTIES", Self::properties)?;
            TableChange::SetProperties(
                full.map(|(key, value)| (key.into(), value.into())).into_iter().chain(given).collect(),
            )
        } else if self.eat("TOUCH") {
            TableChange::Touch(self.optional_partition()?)
        } else if self.eat("SKEWED BY") {
            TableChange::SetSkew(Some(self.skew()?))
        } else if self.eat("NOT SKEWED") {
            TableChange::SetSkew(None)
        } else if self.eat("NOT STORED AS DIRECTORIES") {
            TableChange::NotStoredAsDirectories
        } else {
            return Ok(None);
        }))
    }

    fn column_change(&mut self) -> Result<Option<ColumnChange>> {
        Ok(Some(if self.eat("ADD COLUMNS") {
            ColumnChange::Add(self.paren_list(Self::column)?)
        } else if self.eat("REPLACE COLUMNS") {
            ColumnChange::Replace(self.paren_list(Self::column)?)
        } else if self.eat("UPDATE COLUMNS") {
            ColumnChange::Update
        } else if self.eat_any(&["CHANGE COLUMN", "CHANGE"]) {
            let mut constraints = Vec::new();
            let (old, new) = (self.ident_for("a column name")?, self.constrained_column(&mut constraints)?);
            let position = match self.eat("FIRST") {
                true => Some(ColumnPosition::First),
                false => self.clause("AFTER", Self::ident)?.map(ColumnPosition::After),
            };
            ColumnChange::Change { old, new: Box::new(new), constraints, position }
        } else {
            return Ok(None);
        }))
    }

    fn storage_change(&mut self) -> Result<Option<StorageChange>> {
        Ok(Some(if self.eat("SET FILEFORMAT") {
            StorageChange::FileFormat(self.file_format()?)
        } else if self.eat("SET LOCATION") {
            StorageChange::Location(self.text()?)
        } else if self.eat("SET SERDE") {
            let class = self.text()?;
            StorageChange::SerDe { class, properties: self.list_clause("WITH SERDEPROPERTIES", Self::properties)? }
        } else if self.eat("SET SERDEPROPERTIES") {
            StorageChange::SetSerDeProperties(self.properties()?)
        } else if self.eat("UNSET SERDEPROPERTIES") {
            StorageChange::UnsetSerDeProperties(self.property_keys()?)
        } else if self.eat("CLUSTERED BY") {
            StorageChange::Buckets(self.buckets()?)
        } else if self.eat("INTO") {
            StorageChange::BucketCount(self.bucket_count()?)
        } else {
            return Ok(self
                .choose(&[("NOT CLUSTERED", StorageChange::NotClustered), ("NOT SORTED", StorageChange::NotSorted)]));
        }))
    }

    fn compact(&mut self, target: TablePartition) -> Result<Statement> {
        let kind = self.text()?;
        let compact = Compact {
            target,
            kind,
            wait: self.eat("AND WAIT"),
            pool: self.clause("POOL", Self::string)?,
            properties: self.list_clause("WITH OVERWRITE TBLPROPERTIES", Self::properties)?,
        };
        if self.peek().is_any(&["CLUSTERED", "ORDER"]) {
            return Err(Error::unsupported("a compaction that rebalances or reorders rows", self.here()));
        }
        Ok(transaction(TransactionStatement::Compact(compact)))
    }
}
